/* ECMA-262 regular expressions over code points, in time linear in the text. */
#ifndef NC_GATE_REGEX_H
#define NC_GATE_REGEX_H

#include "gate/work.h"

typedef struct nc_regex nc_regex;

/* Returns what is wrong with the pattern, or NULL. */
const char *nc_regex_compile(nc_regex **out, nacre_str pattern, nc_work *work);
bool nc_regex_search(const nc_regex *regex, nacre_str text, nc_work *work);

#endif
