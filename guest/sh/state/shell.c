#include "sh/state/shell.h"

#include <stdarg.h>
#include <stdio.h>

#include "sh/expand/expand.h"
#include "sh/run/run.h"

enum { FIRST_READ = 256, KEPT_OUTPUT = 64 << 10 };

sh_state sh = {.out.is_owned = true, .last_argument.is_owned = true};

int sh_unwind(sh_unwinding how, int status) {
    if (how <= sh.unwind) return status;
    sh.unwind = how;
    return sh.status = status;
}

int sh_fatal_status(void) {
    return sh.input_flag == 'c' && !sh.is_forked && !sh.options[SH_ERREXIT] ? SH_NOT_FOUND : 1;
}

int sh_abandon_arithmetic(void) { return sh.options[SH_POSIX] ? sh_abandon(1) : sh_unwind(SH_DISCARD, 1); }

int sh_abandon(int status) {
    if (sh.options[SH_POSIX] && !sh.is_interactive) return sh_unwind(SH_EXIT, sh_fatal_status());
    return sh_unwind(sh.options[SH_ERREXIT] ? SH_EXIT : SH_DISCARD, status);
}

bool sh_is_too_deep(void) {
    if (!sh_stack_is_low()) return false;
    if (sh.frame && sh.frame->is_function)
        sh_error("%s: maximum function nesting level exceeded (%d)", sh.frame->name, sh.function_depth);
    else
        sh_error("maximum nesting level exceeded");
    sh_unwind(SH_EXIT, 1);
    return true;
}

void sh_arguments_set(sh_arguments *arguments, char *const *items, size_t count) {
    size_t size = (count + 1) * sizeof *items;
    for (size_t i = 0; i < count; i++) size += strlen(items[i]) + 1;
    char **copies = (char **)sh_resize(NULL, size), *text = (char *)(copies + count + 1);
    for (size_t i = 0; i < count; i++) text = stpcpy(copies[i] = text, items[i]) + 1;
    copies[count] = NULL;
    free(arguments->block);
    *arguments = (sh_arguments){copies, count, (void *)copies};
}

int64_t sh_syscall(uint32_t number, int64_t a, int64_t b, int64_t c) {
    for (;;) {
        int64_t result = nc_syscall(number, a, b, c, 0);
        if (result == -NC_ECANCELED) sh_unwind(SH_HALT, 1);
        if (result != -NC_EINTR && result != -NC_EPIPE) return result;
        sh_take_signals();
        if (result == -NC_EPIPE || sh.unwind >= SH_EXIT) return result;
    }
}

int64_t sh_write(int fd, const char *bytes, size_t len) {
    for (size_t done = 0; done < len;) {
        int64_t result = sh_sys(NC_SYS_WRITE, fd, nc_bytes(bytes + done, len - done), -1);
        if (result < 0) return result;
        done += (size_t)result;
    }
    return 0;
}

int64_t sh_read_all(sh_text *out, int fd) {
    for (;;) {
        char *room = sh_text_reserve(out, FIRST_READ);
        int64_t result = sh_sys(NC_SYS_READ, fd, nc_bytes(room, out->capacity - out->len - 1), -1);
        if (result <= 0) return result;
        out->len += (size_t)result;
    }
}

int64_t sh_read_file(sh_text *out, const char *path) {
    int64_t fd = sh_sys(NC_SYS_OPEN, nc_text(path), NC_O_READ | NC_O_CLOEXEC);
    if (fd < 0) return fd;
    int64_t result = sh_read_all(out, (int)fd);
    sh_sys(NC_SYS_CLOSE, fd);
    return result;
}

bool sh_stat(nc_stat *out, const char *path, int flags) {
    return sh_sys(NC_SYS_STAT, nc_text(path), flags, nc_bytes(out, sizeof *out)) == 0;
}

int sh_file_type(const char *path) {
    nc_stat status = {0};
    return sh_stat(&status, path, 0) ? (int)status.type : 0;
}

char *sh_real_path(const char *path) {
    size_t size;
    char *real = nc_sys_fetch(&size, NC_SYS_REALPATH, (int64_t[]){nc_text(path)}, 1),
         *copy = real ? sh_copy(real) : NULL;
    free(real);
    return copy;
}

const char *sh_source_name(void) { return sh.frame ? sh.frame->source : sh.name; }

static void report(const char *prefix, const char *format, va_list args) {
    char *message = NULL;
    if (sh.unwind == SH_HALT || sh_gives_up() || vasprintf(&message, format, args) < 0) return;
    const char *line = sh_format("%s%s\n", prefix, message);
    free(message);
    sh_flush();
    sh_write(2, line, strlen(line));
}

static const char *where(const char *builtin) {
    if (sh.is_program) return sh_format("%s: ", sh.name);
    return sh_format(sh.options[SH_GNU_ERRFMT] ? "%s:%d: %s%s" : "%s: line %d: %s%s", sh_source_name(), sh.line,
                     builtin ? builtin : "", builtin ? ": " : "");
}

#define REPORT(prefix)            \
    va_list args;                 \
    va_start(args, format);       \
    report(prefix, format, args); \
    va_end(args)

int sh_error(const char *format, ...) {
    REPORT(where(NULL));
    return 1;
}

int sh_fail(const char *format, ...) {
    REPORT(where(sh.builtin));
    return 1;
}

void sh_print_error(const char *format, ...) { REPORT(""); }

void sh_put_line(const char *text) {
    sh_adds(&sh.out, text);
    sh_addc(&sh.out, '\n');
}

void sh_flush(void) {
    if (!sh.out.len || sh.is_capturing) return;
    size_t len = sh.out.len;
    sh.out.len = 0;
    int64_t result = sh_write(1, sh.out.ptr, len);
    if (sh.out.capacity > KEPT_OUTPUT) {
        free(sh.out.ptr);
        sh.out = (sh_text){.is_owned = true};
    }
    if (result == 0) return;
    if (!sh.has_write_error && sh.unwind < SH_EXIT) sh_fail("write error: %s", sh_reason(result));
    sh.has_write_error = true;
}

void sh_trace(const char *text) {
    const char *prompt = sh_get("PS4"), *target = sh_get("BASH_XTRACEFD");
    int status = sh.status, substitution_status = sh.substitution_status;
    int64_t fd = 2;
    sh_text line = {0};
    if (target && sh_parse_integer(&fd, target) && sh_sys(NC_SYS_FD_FLAGS, fd, -1) < 0) fd = 2;
    sh.options[SH_XTRACE] = false;
    const char *source = sh_copy(prompt ? prompt : "");
    prompt = sh_expand_prompt(source);
    if (sh.unwind) prompt = source;
    sh.options[SH_XTRACE] = true;
    if (sh.unwind != SH_HALT) sh.unwind = SH_RUNNING;
    sh.status = status;
    sh.substitution_status = substitution_status;
    for (int i = 0; *prompt && i < sh.trace_depth; i++) sh_add(&line, prompt, sh_char_size(prompt));
    sh_addf(&line, "%s%s\n", prompt, text);
    sh_write((int)fd, line.ptr, line.len);
}
