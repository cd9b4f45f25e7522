/* Errors and warnings, in gawk's form. */
#include "common/message.h"

#include "awk/input.h"
#include "awk/lexer.h"
#include "awk/streams.h"
#include "awk/variables.h"

char *describe_location(location where) {
    if (!where.line) return nc_duplicate("", 0);
    return nc_format("%s:%d: ", where.source ? where.source : "cmd. line", where.line);
}

static void report(location where, const char *severity, const char *format, va_list args) {
    char *prefix = describe_location(where);
    nc_buffer text = {0};
    if (to_number(globals[VAR_FNR]) > 0 && has_text(globals[VAR_FILENAME]))
        nc_buffer_addf(&text, "(FILENAME=%s FNR=%lld) ", string_in(globals[VAR_FILENAME])->text,
                       (long long)to_integer(globals[VAR_FNR]));
    nc_buffer_addf(&text, "%s: ", severity);
    nc_buffer_addv(&text, format, args);
    nc_warn("%s%s", prefix, nc_buffer_string(&text));
    free(prefix), free(text.ptr);
}

static location here(void) { return current_landmark() ? current_landmark()->where : lex.where; }

void warning(const char *format, ...) {
    va_list args;
    va_start(args, format);
    report(here(), "warning", format, args);
    va_end(args);
}

void fatal(const char *format, ...) {
    va_list args;
    va_start(args, format);
    report(here(), "fatal", format, args);
    va_end(args);
    end_inplace(false);
    close_all_streams();
    nc_exit(2);
}

void program_error(location where, const char *format, ...) {
    va_list args;
    va_start(args, format);
    report(where, "error", format, args);
    va_end(args);
    nc_exit(1);
}
