/* Putting together the command line and the environment of a provider's program. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "exec/job.h"

void nc_exec_add(nc_exec_words *words, const char *word) {
    if (!word || !nc_reserve(NULL, (void *)&words->items, &words->capacity, words->count + 2, sizeof word)) {
        words->lacks_memory = true;
        return;
    }
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void nc_exec_add_all(nc_exec_words *words, const char *const *list) {
    while (list && *list) nc_exec_add(words, *list++);
}

const char *nc_exec_format(nc_exec_job *job, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int len = vasprintf(&text, format, arguments);
    va_end(arguments);
    const char *kept = len < 0 ? NULL : nc_arena_copy(&job->arena, (nacre_str){text, (size_t)len}).ptr;
    if (len >= 0) free(text);
    if (!kept) job->argv.lacks_memory = true;
    return kept ? kept : "";
}

static bool starts_with_any(const char *variable, const char *const *prefixes) {
    for (; prefixes && *prefixes; prefixes++)
        if (strncmp(variable, *prefixes, strlen(*prefixes)) == 0) return true;
    return false;
}

void nc_exec_inherit(nc_exec_job *job, const char *const *prefixes) {
    static const char *const usual[] = {"PATH=", "HOME=", "LANG=", "LC_ALL=", "TZ=", "TMPDIR=", NULL};
    for (char **variable = environ; variable && *variable; variable++)
        if (starts_with_any(*variable, usual) || starts_with_any(*variable, prefixes))
            nc_exec_add(&job->env, nc_exec_format(job, "%s", *variable));
    if (!getenv("PATH")) nc_exec_add(&job->env, "PATH=" NC_EXEC_PATH);
}

nacre_status nc_exec_find_program(char path[PATH_MAX], const nc_exec_settings *settings, nacre_error *err) {
    const char *argv[] = {settings->program ? settings->program : settings->provider->program, NULL};
    const char *folders = getenv("PATH");
    nc_buf variable = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&variable, "PATH=%s", folders ? folders : NC_EXEC_PATH);
    nacre_error problem;
    nacre_status status =
        nc_program_find(path, &(nc_program){argv, (const char *[]){variable.ptr, NULL}, "/"}, &problem);
    nc_buf_dispose(&variable);
    if (status == NACRE_OK) return status;
    return nc_fail(err, status, "the provider %s cannot work: %s", settings->provider->name, problem.message);
}

nacre_status nc_exec_add_program(nc_exec_job *job, nacre_error *err) {
    char path[PATH_MAX];
    nacre_status status = nc_exec_find_program(path, job->settings, err);
    if (status == NACRE_OK) nc_exec_add(&job->argv, nc_exec_format(job, "%s", path));
    return status;
}
