/* cd, pwd and the stack of folders. */
#include "sh/builtins/builtin.h"

sh_list sh_folder_stack(void) {
    sh_list folders = {0};
    sh_push(&folders, sh_copy(sh.folder));
    for (size_t i = 0; i < sh.folder_stack.count; i++) sh_push(&folders, sh_copy(sh.folder_stack.items[i]));
    return folders;
}

/* Takes out "." and "..", without following links. Returns NULL if ".." comes after what is not a folder. */
static const char *logical_path(const char *path) {
    sh_text out = {0};
    char *rest = *path == '/' ? sh_copy(path) : sh_format("%s/%s", sh.folder, path);
    for (const char *name; (name = strsep(&rest, "/")) != NULL;) {
        if (sh_equal(name, "..") && out.len) {
            if (!sh_equal(sh_string(&out), sh.folder) && sh_file_type(out.ptr) != NC_TYPE_DIRECTORY) return NULL;
            out.len = (size_t)(strrchr(out.ptr, '/') - out.ptr);
        } else if (*name && !sh_equal(name, ".") && !sh_equal(name, "..")) {
            sh_addc(&out, '/');
            sh_adds(&out, name);
        }
    }
    /* POSIX lets two leading slashes mean something else than one, so they are kept. */
    return sh_format("%s%s", strspn(path, "/") == 2 ? "/" : "", out.len ? sh_string(&out) : "/");
}

static int64_t enter(const char *path, bool is_physical) {
    const char *folder = is_physical ? NULL : logical_path(path);
    if (!folder || sh_sys(NC_SYS_CHDIR, nc_text(folder)) < 0) {
        int64_t result = sh_sys(NC_SYS_CHDIR, nc_text(path));
        if (result < 0) return result;
        folder = sh_real_path(".");
    }
    const char *old = sh_get("PWD");
    if (old)
        sh_set("OLDPWD", old);
    else
        sh_unset("OLDPWD");
    sh_replace(&sh.folder, folder ? folder : path);
    sh_set("PWD", sh.folder);
    return 0;
}

static bool enter_along_path(const char *name, bool is_physical) {
    const char *setting = sh_get("CDPATH");
    size_t dots = strspn(name, ".");
    if (!setting || *name == '/' || (dots && dots <= 2 && (!name[dots] || name[dots] == '/'))) return false;
    for (char *rest = sh_copy(setting), *folder; (folder = strsep(&rest, ":")) != NULL;) {
        if (enter(sh_format("%s/%s", *folder ? folder : ".", name), is_physical) < 0) continue;
        if (*folder) sh_put_line(sh.folder);
        return true;
    }
    return false;
}

static int change_folder(const char *name, bool is_physical) {
    if (sh.options[SH_RESTRICTED]) return sh_fail("restricted");
    if (!*name || enter_along_path(name, is_physical)) return 0;
    int64_t result = enter(name, is_physical);
    if (result >= 0) return 0;
    const char *value = sh.options[SH_CDABLE_VARS] ? sh_get(name) : NULL;
    if (!value || enter(sh_copy(value), is_physical) < 0) return sh_fail("%s: %s", name, sh_reason(result));
    sh_put_line(sh.folder);
    return 0;
}

static bool wants_physical(const sh_call *call) {
    return call->last_letter != 'L' && (sh_has(call, 'P') || sh.options[SH_PHYSICAL]);
}

static bool is_readonly(const char *name) {
    const sh_variable *variable = sh_intern(name)->variable;
    return variable && (variable->flags & SH_READONLY);
}

static int run_cd(sh_call *call) {
    if (call->count > 1) return sh_fail("too many arguments");
    bool goes_back = call->count && sh_equal(call->args[0], "-");
    const char *variable = goes_back ? "OLDPWD" : "HOME",
               *name = call->count && !goes_back ? call->args[0] : sh_get(variable);
    if (!name) return sh_fail("%s not set", variable);
    name = sh_copy(name);
    int status = change_folder(name, wants_physical(call));
    if (goes_back && !status) sh_put_line(name);
    return status || is_readonly("PWD") || is_readonly("OLDPWD");
}

static int run_pwd(sh_call *call) {
    const char *folder = wants_physical(call) ? sh_real_path(".") : sh.folder;
    if (!folder) return sh_fail("error retrieving current directory: %s", strerror(ENOENT));
    sh_put_line(folder);
    return 0;
}

static void print_stack(void) {
    sh_list folders = sh_folder_stack();
    for (size_t i = 0; i < folders.count; i++) folders.items[i] = (char *)sh_abbreviate_home(folders.items[i]);
    sh_put_line(sh_join(folders.items, folders.count, " "));
}

static bool is_position(const char *word) { return sh_is_one_of(*word, "+-") && word[1]; }

/* Reads +N or -N. Returns 0 or the status to fail with. */
static int read_position(size_t *out, const sh_call *call, const char *word) {
    int64_t place, count = sh.folder_stack.count + 1;
    if (!sh_is_digits(word + 1) || !sh_parse_integer(&place, word + 1))
        return sh_fail("%s: invalid number", word), sh_usage(call);
    if (place >= count)
        return count == 1 ? sh_fail("directory stack empty")
                          : sh_fail("%s: directory stack index out of range", word + (*call->builtin->name == 'd'));
    *out = (size_t)(*word == '+' ? place : count - 1 - place);
    return 0;
}

static int run_dirs(sh_call *call) {
    bool is_long = false, has_lines = false, has_numbers = false;
    size_t only = SIZE_MAX;
    for (const char *word; (word = sh_shift(call)) != NULL && !sh_equal(word, "--");) {
        if (sh_equal(word, "-c")) return sh_arguments_set(&sh.folder_stack, NULL, 0), 0;
        if (!is_position(word)) return sh_bad_option(call, word);
        is_long |= sh_equal(word, "-l");
        has_lines |= sh_equal(word, "-p") || sh_equal(word, "-v");
        has_numbers |= sh_equal(word, "-v");
        int status = *word == '-' && sh_is_one_of(word[1], "lpv") && !word[2] ? 0 : read_position(&only, call, word);
        if (status) return status;
    }
    sh_list folders = sh_folder_stack();
    for (size_t i = 0; i < folders.count; i++) {
        if (only != SIZE_MAX && i != only) continue;
        if (has_numbers) sh_printf("%2zu  ", i);
        sh_printf("%s%c", is_long ? folders.items[i] : sh_abbreviate_home(folders.items[i]),
                  has_lines || i == only || i + 1 == folders.count ? '\n' : ' ');
    }
    return 0;
}

/* Goes to the first folder, unless it `stays`, and keeps the others. */
static int adopt_stack(sh_list folders, bool stays) {
    if (!folders.count) return 1;
    if (!stays && change_folder(folders.items[0], sh.options[SH_PHYSICAL])) return 1;
    sh_arguments_set(&sh.folder_stack, folders.items + 1, folders.count - 1);
    print_stack();
    return 0;
}

static bool take_stay_option(sh_call *call) {
    bool stays = call->count && sh_equal(call->args[0], "-n");
    if (stays) sh_shift(call);
    return stays;
}

static int run_pushd(sh_call *call) {
    bool stays = take_stay_option(call), has_dashes = call->count && sh_equal(call->args[0], "--");
    sh_list old = sh_folder_stack(), folders = {0};
    size_t first = 0;
    sh_skip_dashes(call);
    const char *word = sh_shift(call);
    if (!word) {
        if (stays) return 0;
        if (old.count < 2) return sh_fail("no other directory");
        sh_push(&folders, old.items[1]);
        old.items[1] = old.items[0];
        old = (sh_list){old.items + 1, old.count - 1};
    } else if (!has_dashes && is_position(word)) {
        int status = read_position(&first, call, word);
        if (status) return status;
    } else {
        if (call->count) return sh_fail("too many arguments");
        if (sh_equal(word, "-") && !sh_get("OLDPWD")) return sh_fail("OLDPWD not set");
        sh_push(&folders, sh_equal(word, "-") ? sh_copy(sh_get("OLDPWD")) : word);
        if (stays) old.items[0] = (char *)word;
    }
    for (size_t i = 0; i < old.count; i++) sh_push(&folders, old.items[(first + i) % old.count]);
    return adopt_stack(folders, stays);
}

static int run_popd(sh_call *call) {
    bool stays = take_stay_option(call);
    sh_list old = sh_folder_stack(), folders = {0};
    size_t removed = 0;
    sh_skip_dashes(call);
    if (call->count && !is_position(call->args[0]))
        return sh_fail("%s: invalid argument", call->args[0]), sh_usage(call);
    int status = call->count ? read_position(&removed, call, call->args[0]) : 0;
    if (status) return status;
    if (old.count < 2) return sh_fail("directory stack empty");
    for (size_t i = 0; i < old.count; i++)
        if (i != removed) sh_push(&folders, old.items[i]);
    return adopt_stack(folders, stays || removed);
}

const sh_builtin sh_folder_builtins[] = {
    {"cd", run_cd, "LPe", "cd [-L|[-P [-e]] [-@]] [dir]", "Change the working folder."},
    {"pwd", run_pwd, "LP", "pwd [-LP]", "Print the working folder.", SH_HAS_NO_EFFECT},
    {"dirs", run_dirs, NULL, "dirs [-clpv] [+N] [-N]", "Show the stack of folders."},
    {"pushd", run_pushd, NULL, "pushd [-n] [+N | -N | dir]",
     "Change folder and remember the last, or rotate the stack."},
    {"popd", run_popd, NULL, "popd [-n] [+N | -N]", "Go back to the folder that pushd left."},
    {0},
};
