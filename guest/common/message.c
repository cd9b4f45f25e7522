#include "common/message.h"

#include <errno.h>
#include <stdlib.h>

#include "common/output.h"

const char *nc_program = "";
int nc_failure = 1, nc_status;

static void emit(nc_buffer *text) {
    nc_flush();
    nc_write_all(2, text->ptr, text->len);
    free(text->ptr);
}

static void report(bool has_errno, const char *format, va_list args) {
    int error = errno;
    nc_buffer text = {0};
    nc_buffer_addf(&text, "%s: ", nc_program);
    nc_buffer_addv(&text, format, args);
    if (has_errno) nc_buffer_addf(&text, ": %s", strerror(error));
    nc_buffer_addc(&text, '\n');
    emit(&text);
    errno = error;
}

#define REPORT(has_errno)                \
    do {                                 \
        va_list args;                    \
        va_start(args, format);          \
        report(has_errno, format, args); \
        va_end(args);                    \
    } while (0)

void nc_warn(const char *format, ...) { REPORT(false); }
void nc_warn_errno(const char *format, ...) { REPORT(true); }

bool nc_fail(const char *format, ...) {
    REPORT(false);
    nc_status = NC_MAX(nc_status, 1);
    return false;
}

bool nc_fail_errno(const char *format, ...) {
    REPORT(true);
    nc_status = NC_MAX(nc_status, 1);
    return false;
}

void nc_die(const char *format, ...) {
    REPORT(false);
    nc_exit(nc_failure);
}

void nc_die_errno(const char *format, ...) {
    REPORT(true);
    nc_exit(nc_failure);
}

void nc_die_usage(const char *format, ...) {
    REPORT(false);
    nc_eprintf("Try '%s --help' for more information.\n", nc_program);
    nc_exit(nc_failure);
}

void nc_eprintf(const char *format, ...) {
    nc_buffer text = {0};
    va_list args;
    va_start(args, format);
    nc_buffer_addv(&text, format, args);
    va_end(args);
    emit(&text);
}

void nc_exit(int status) {
    nc_flush();
    exit(status);
}
