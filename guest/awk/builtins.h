/* The built-in functions. builtins.c has the table. */
#ifndef NC_AWK_BUILTINS_H
#define NC_AWK_BUILTINS_H

#include "awk/program.h"

typedef value builtin_function(value *args, size_t count);

/* For a call through @. */
value call_builtin_named(const char *name, value *args, size_t count);
/* `position` counts from 0. */
array *array_argument(const char *function_name, value *args, size_t position);

/* text.c */
builtin_function do_length, do_substr, do_index, do_split, do_patsplit, do_match, do_gensub;
/* sub() and gsub(). `args` are the regex and the replacement. */
size_t substitute(value *target, value *args, bool is_global);

/* random.c */
builtin_function do_rand, do_srand;

/* clock.c */
builtin_function do_systime, do_strftime, do_mktime;

#endif
