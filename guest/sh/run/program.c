/* Finding and starting programs. */
#include <unistd.h>

#include "sh/run/run.h"

enum { EXECUTABLE = 0100 };

bool sh_is_executable(const char *path) {
    nc_stat status;
    return sh_stat(&status, path, 0) && status.type != NC_TYPE_DIRECTORY && (status.mode & EXECUTABLE);
}

const char *sh_next_on_path(const char **path, const char *name) {
    while (*path && *name) {
        const char *folder = *path;
        size_t len = strcspn(folder, ":");
        *path = folder[len] ? folder + len + 1 : NULL;
        char *file = sh_join((char *[]){len ? sh_slice(folder, len) : ".", (char *)name}, 2,
                             len && folder[len - 1] == '/' ? "" : "/");
        int type = sh_file_type(file);
        if (type && type != NC_TYPE_DIRECTORY) return file;
    }
    return NULL;
}

const char *sh_search_path(const char *name, const char *path) {
    const char *first = NULL;
    if (!path) path = sh_get("PATH");
    if (!path) path = "";
    for (const char *file; (file = sh_next_on_path(&path, name)) != NULL;) {
        if (sh_starts_with(file, "/usr/bin/") || sh_is_executable(file)) return file;
        if (!first) first = file;
    }
    return first;
}

void sh_forget_commands(void) {
    for (sh_symbol *symbol = sh_newest_symbol; symbol; symbol = symbol->older)
        if (symbol->hashed_path) sh_replace(&symbol->hashed_path, NULL);
}

static const char *find_program(const char *name) {
    if (strchr(name, '/')) return sh_copy(name);
    sh_symbol *symbol = sh_intern(name);
    if (symbol->hashed_path && sh.options[SH_CHECKHASH] && !sh_is_executable(symbol->hashed_path))
        sh_replace(&symbol->hashed_path, NULL);
    return symbol->hashed_path ? symbol->hashed_path : sh_search_path(name, NULL);
}

static int explain_missing(const char *name) {
    const char *advice = sh_advice_for(name);
    const char *folders = sh_get("PATH");
    sh_error("%s: %s", sh_has_unprintable(name) ? sh_quote_always(name) : name,
             folders && *folders ? "command not found" : strerror(ENOENT));
    if (advice) sh_print_error("%s", advice);
    return SH_NOT_FOUND;
}

static const char *interpreter_of(const char *path) {
    sh_text text = {0};
    sh_read_file(&text, path);
    const char *line = sh_string(&text);
    if (!sh_starts_with(line, "#!")) return "";
    line += 2 + strspn(line + 2, " \t");
    return sh_slice(line, strcspn(line, " \t\r\n"));
}

static int explain_failure(const char *path, int error) {
    int type = sh_file_type(path);
    const char *reason = strerror(type == NC_TYPE_DIRECTORY ? EISDIR : error), *missing = path;
    if (error == ENOEXEC) reason = "cannot execute binary file: Exec format error";
    if (error == ENOENT && type) {
        reason = "cannot execute: required file not found";
        missing = interpreter_of(path);
    }
    sh_error("%s: %s", path, reason);
    const char *slash = strrchr(missing, '/'), *advice = error == ENOENT && slash ? sh_advice_for(slash + 1) : NULL;
    if (advice) sh_print_error("%s", advice);
    return error == ENOENT ? SH_NOT_FOUND : SH_CANNOT_RUN;
}

sh_child sh_launch_program(sh_launch how, const char *path, char **words, sh_list environment) {
    char *name = words[0];
    if (sh.options[SH_RESTRICTED] && strchr(name, '/'))
        return (sh_child){.status = sh_error("%s: restricted: cannot specify `/' in command names", name)};
    if (!path) path = find_program(name);
    if (!path) return (sh_child){.status = explain_missing(name)};
    words[0] = (char *)path;
    if (environment.count) sh_push(&environment, sh_join((char *[]){"_", words[0]}, 2, "="));
    environ = environment.items;
    int pid = how == SH_REPLACE ? execve(words[0], words, environ) : nc_spawn(words, NULL), error = errno;
    environ = NULL;
    words[0] = name;
    if (pid > 0) return (sh_child){pid};
    if (error == ECANCELED) sh_unwind(SH_HALT, 1);
    return (sh_child){.status = explain_failure(path, error)};
}

static int call_handler(const void *words) {
    sh_symbol *handler = sh_intern("command_not_found_handle");
    return sh_call_function(handler, (char **)words, sh_count(words));
}

static void remember(const char *name, const char *path) {
    sh_symbol *symbol = sh_intern(name);
    const sh_variable *search = sh_intern("PATH")->variable;
    if (!sh.options[SH_HASHALL] || (search && search->scope && search->scope->is_temporary)) return;
    symbol->hits = symbol->hashed_path ? symbol->hits + 1 : 1;
    if (!symbol->hashed_path) symbol->hashed_path = sh_duplicate(path);
}

int sh_run_program(char **words, bool is_last) {
    if (sh_gives_up()) return 1;
    const char *name = words[0], *path = find_program(name);
    sh_child child;
    if (path && !strchr(name, '/')) remember(name, path);
    if (!path && sh_intern("command_not_found_handle")->function)
        child = sh_fork(call_handler, (const void *)words, -1, -1);
    else
        child = sh_launch_program(is_last && !sh.is_session && !sh_has_traps() ? SH_REPLACE : SH_START, path, words,
                                  sh_export_environment());
    return sh_wait_for(&child);
}
