/* Messages on standard error, worded as GNU's are: "NAME: what happened: why". */
#ifndef NC_COMMON_MESSAGE_H
#define NC_COMMON_MESSAGE_H

#include "common/buffer.h"

extern const char *nc_program; /* the NAME in messages */
extern int nc_failure;         /* what the functions that exit exit with; it starts as the command's row says */
extern int nc_status;          /* 0 until nc_fail() makes it 1; most commands return it */

/* The _errno forms add ": " and strerror(errno). */
void nc_warn(const char *format, ...) NC_PRINTF(1);
void nc_warn_errno(const char *format, ...) NC_PRINTF(1);
/* These warn, set nc_status, and return false. */
bool nc_fail(const char *format, ...) NC_PRINTF(1);
bool nc_fail_errno(const char *format, ...) NC_PRINTF(1);
_Noreturn void nc_die(const char *format, ...) NC_PRINTF(1);
_Noreturn void nc_die_errno(const char *format, ...) NC_PRINTF(1);
/* Also prints "Try 'NAME --help' for more information." */
_Noreturn void nc_die_usage(const char *format, ...) NC_PRINTF(1);
/* Writes to standard error with nothing added. */
void nc_eprintf(const char *format, ...) NC_PRINTF(1);
/* Flushes nc_stdout and exits. */
_Noreturn void nc_exit(int status);

/* These keep errno. Each result lasts for three more calls. */
const char *nc_quote(const char *name);           /* 'a', for a file name in a sentence */
const char *nc_quote_if_needed(const char *name); /* a or 'a b', for a file name before a colon */
const char *nc_quote_value(const char *text);     /* ‘a’, for anything else */

/* In the order of nc_quoting_names, which ends in NULL. */
typedef enum {
    NC_QUOTE_LITERAL,
    NC_QUOTE_SHELL,
    NC_QUOTE_SHELL_ALWAYS,
    NC_QUOTE_SHELL_ESCAPE,
    NC_QUOTE_SHELL_ESCAPE_ALWAYS,
    NC_QUOTE_C,
    NC_QUOTE_C_MAYBE,
    NC_QUOTE_ESCAPE,
    NC_QUOTE_LOCALE,
    NC_QUOTE_CLOCALE
} nc_quoting;
extern const char *const nc_quoting_names[];
void nc_buffer_add_quoted(nc_buffer *out, const char *text, nc_quoting style);

#endif
