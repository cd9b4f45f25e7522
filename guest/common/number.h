/* Numbers and sizes in arguments and in output. */
#ifndef NC_COMMON_NUMBER_H
#define NC_COMMON_NUMBER_H

#include "common/buffer.h"

/* These take the whole of `text`. On failure errno is EINVAL, or EOVERFLOW with the nearest value in `out`. */
bool nc_parse_integer(int64_t *out, const char *text);
/* Not negative, with GNU's suffixes: b (512), K or KiB (1024), KB (1000), M, G and so on. "K" alone is 1K. */
bool nc_parse_size(int64_t *out, const char *text);
/* A fraction with s, m, h or d, as for sleep. It saturates. */
bool nc_parse_duration(int64_t *nanoseconds, const char *text);

/* These exit with "WHAT: ‘text’", where `what` is such as "invalid number of lines". */
int64_t nc_integer_argument(const char *text, int64_t least, int64_t most, const char *what);
int64_t nc_size_argument(const char *text, int64_t least, int64_t most, const char *what);

enum { NC_NUMBER_MAX = 24 };
/* Writes the digits so that they end just before `end`, and returns their start. */
char *nc_format_digits(char *end, uint64_t number);
/* As ls -h does, rounding up: 1023, 1.0K, 15M. `base` is 1024 or 1000. Returns `out`. */
char *nc_format_size(char out[NC_NUMBER_MAX], uint64_t size, unsigned base);

#endif
