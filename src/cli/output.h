/* Standard output and standard error. A reader that stalls cannot hold the program past a deadline or a signal. */
#ifndef NC_CLI_OUTPUT_H
#define NC_CLI_OUTPUT_H

#include "base/buf.h"

/* Fills any of the three standard descriptors that is closed, so that no other file takes its number. */
void nc_output_open(void);

/* Once `deadline` has passed or a signal is caught, a write is given up if no byte is taken for `patience_ns`. */
void nc_output_limit(int64_t deadline, int64_t patience_ns);

/* Returns false if the stream is broken or the write was given up. */
bool nc_output_write(nacre_stream stream, nacre_str data);
/* The same, with a newline added if the text lacks one. */
bool nc_output_line(nacre_stream stream, nacre_str text);
/* Ends the line that was left open on a terminal, if any. */
void nc_output_end_line(void);
/* Notes that the terminal has ended that line by itself, by echoing Enter. */
void nc_output_note_echo(void);

/* Writes one line to standard error, after "nacre: ". */
void nc_say(const char *format, ...) NC_PRINTF(1);
#define nc_complain(...) (nc_say(__VA_ARGS__), NC_EXIT_OWN_ERROR)

/* Appends text that a terminal will show and not obey: control characters and stray bytes become escapes. */
void nc_add_escaped(nc_buf *out, nacre_str text, bool keeps_lines);

/* Writes a command's whole output, disposes of it, and returns `status`. */
int nc_output_finish(nc_buf *text, int status);
/* True if standard output can take no more, or a reader has gone. */
bool nc_output_is_broken(void);
/* Returns the exit status to use in place of `status`, given what became of the output, and explains it. */
int nc_output_settle(int status);

#endif
