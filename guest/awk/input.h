/* Reading records, and going through the files that ARGV names. */
#ifndef NC_AWK_INPUT_H
#define NC_AWK_INPUT_H

#include "awk/value.h"
#include "common/input.h"

typedef struct {
    nc_reader reader;
    bool has_begun;
} source;

/* "-" and /dev/stdin are standard input. On failure it sets errno. */
bool open_source(source *in, const char *path);
void attach_source(source *in, int fd);
void close_source(source *in);

void choose_record_separator(void);
/* Sets RT too. The record lasts until the next read. */
bool read_record(source *in, nc_span *record);

/* Also counts it in NR and FNR, and runs BEGINFILE and ENDFILE on the way. */
bool read_main_record(nc_span *record);
/* Does nothing if no file is open. */
void finish_main_file(void);
/* For `exit`: there is no more input, and ENDFILE does not run. */
void abandon_main_input(void);

/* inplace.c: with -i inplace, what is printed while a file is read replaces that file. */
void enable_inplace(void);
void begin_inplace(const char *path);
/* Without `succeeded`, the file stays as it was. */
void end_inplace(bool succeeded);

#endif
