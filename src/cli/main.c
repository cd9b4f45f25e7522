#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buf.h"
#include "cli/language.h"

static nacre_error err;

static _Noreturn void die(const char *what, const char *detail) {
    (void)fprintf(stderr, "nacre: %s%s\n", what, detail);
    exit(125);
}

static void must(nacre_status status) {
    if (status != NACRE_OK) die(err.message, "");
}

static void put(int fd, nacre_str data) {
    for (ssize_t done; data.len; data = nc_str_from(data, (size_t)done))
        if ((done = write(fd, data.ptr, data.len)) < 0) die("cannot write: ", strerror(errno));
}

static nacre_str read_script(const char *path) {
    static char block[1 << 16];
    nc_buf code = nc_buf_make(NULL, SIZE_MAX);
    int fd = strcmp(path, "-") ? open(path, O_RDONLY) : 0;
    if (fd < 0) die("cannot open ", path);
    for (ssize_t got; (got = read(fd, block, sizeof block)) > 0;) nc_buf_add(&code, (nacre_str){block, (size_t)got});
    return nc_buf_str(&code);
}

static void apply(nacre_sandbox *sandbox, const char *option, const char *value) {
    nacre_str rest = nacre_cstr(value), name;
    nc_str_split(&name, &rest, '=');
    if (!strcmp(option, "--allow"))
        must(nacre_sandbox_allow(sandbox, nacre_cstr(value), &err));
    else if (!strcmp(option, "--env") && rest.ptr)
        must(nacre_sandbox_set_env(sandbox, name, rest, &err));
    else if (!strcmp(option, "--limit") && rest.ptr)
        must(nacre_sandbox_set_limit(sandbox, name, nc_str_is(rest, "none") ? NACRE_UNLIMITED : atoll(rest.ptr), &err));
    else
        die("bad option ", option);
}

static nacre_result *drive(nacre_sandbox *sandbox) {
    static char block[1 << 16];
    for (const nacre_event *event;;) {
        must(nacre_run_next(&event, sandbox, NACRE_UNLIMITED, &err));
        if (event->type == NACRE_EVENT_DONE) return event->result;
        if (event->type == NACRE_EVENT_OUTPUT) put(event->stream, event->data);
        if (event->type == NACRE_EVENT_WAIT) nacre_run_wait(sandbox, event->timeout_ns);
        if (event->type != NACRE_EVENT_INPUT) continue;
        ssize_t got = read(0, block, sizeof block);
        must(nacre_run_input(sandbox, (nacre_str){block, got > 0 ? (size_t)got : 0}, &err));
    }
}

int main(int argc, char **argv) {
    const nc_language *language = NULL;
    for (size_t i = 0; argc > 1 && i < NC_COUNT(nc_languages); i++)
        if (!strcmp(argv[1], nc_languages[i].name)) language = &nc_languages[i];
    if (!language) die("usage: nacre js [OPTION...] (FILE | -e CODE | -) [ARG...]", "");
    nacre_sandbox *sandbox;
    must(nacre_sandbox_new(&sandbox, NULL, &err));
    nacre_run_options run = {.size = sizeof run, .language = language->id, .output_events = true, .input_events = true};
    int next = 2;
    for (; next < argc && !strncmp(argv[next], "--", 2); next++) {
        if (!strcmp(argv[next], "--json"))
            run.output_events = false;
        else if (++next < argc)
            apply(sandbox, argv[next - 1], argv[next]);
    }
    const char *source = next < argc ? argv[next++] : "-";
    bool is_code = !strcmp(source, language->code_option) && next < argc;
    run.code = is_code ? nacre_cstr(argv[next++]) : read_script(source);
    if (source[0] != '-') run.name = nacre_cstr(source);
    nacre_str *args = nc_alloc(NULL, (size_t)argc * sizeof *args);
    for (run.args = args; next < argc; next++) args[run.arg_count++] = nacre_cstr(argv[next]);
    must(nacre_run_start(sandbox, &run, &err));
    nacre_result *result = drive(sandbox);
    nacre_bytes json = {0};
    if (!run.output_events) must(nacre_result_json(&json, result, &err));
    nacre_str shown = json.len ? (nacre_str){json.ptr, json.len} : nacre_result_shown_value(result);
    put(1, shown);
    if (shown.len && shown.ptr[shown.len - 1] != '\n') put(1, NC_LIT("\n"));
    const nacre_failure *error = nacre_result_error(result);
    if (error && !json.len && !nacre_result_error_printed(result))
        (void)fprintf(stderr, "nacre: %s\n", error->message.ptr);
    return nacre_result_exit_code(result);
}
