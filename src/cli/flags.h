/* Options that are one command's own. */
#ifndef NC_CLI_FLAGS_H
#define NC_CLI_FLAGS_H

#include "base/buf.h"

enum { NC_FLAG_REPEATS = 64 };

typedef struct {
    const char *name;
    bool is_switch, may_repeat;
} nc_flag;

/* What was given for one. */
typedef struct {
    size_t count;
    const char *values[NC_FLAG_REPEATS]; /* NULL after the last */
} nc_flag_values;

/* Takes these flags, as "--name value" or "--name=value", out of the words and leaves the rest in order. This and the
 * next return 0, or the exit status once they have complained. */
int nc_flags_take(nc_flag_values *out, const nc_flag *flags, size_t count, char **words);
/* Complains of any option that is left. */
int nc_flags_refuse_rest(const nc_flag *flags, size_t count, char **words, const char *command);

/* Reads a time such as 250ms, 90s, 15m, 12h or 30d, in milliseconds. */
bool nc_parse_duration(int64_t *out, nacre_str text);

#endif
