/* The files and commands that print and getline are redirected to. */
#ifndef NC_AWK_STREAMS_H
#define NC_AWK_STREAMS_H

#include "awk/value.h"

typedef enum { NOT_REDIRECTED, TO_FILE, TO_END_OF_FILE, TO_COMMAND, FROM_FILE, FROM_COMMAND, COPROCESS } redirection;

extern bool output_is_terminal;

/* With no values, it prints the record. */
void print_values(const value *values, size_t count, redirection kind, value target);
void print_formatted(value *args, size_t count, redirection kind, value target);
/* Returns what getline does. The record lasts until the next read. */
int read_redirected(nc_span *record, redirection kind, value target);

/* These return what the functions of the language do. `end` is "to", "from" or NULL. */
int close_stream(const string *name, const char *end);
int flush_stream(const string *name);
int run_system_command(const char *command);

/* Waits for the commands among them. */
void close_all_streams(void);

#endif
