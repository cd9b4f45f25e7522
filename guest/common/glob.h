/* Matching one name against a wildcard pattern, as GNU's fnmatch() does. */
#ifndef NC_COMMON_GLOB_H
#define NC_COMMON_GLOB_H

#include <stdbool.h>

enum {
    NC_GLOB_PATHNAME = 1,    /* only a slash matches a slash */
    NC_GLOB_PERIOD = 2,      /* only a dot matches a leading dot */
    NC_GLOB_NOESCAPE = 4,    /* a backslash is itself */
    NC_GLOB_LEADING_DIR = 8, /* the pattern may end just before a slash */
    NC_GLOB_CASEFOLD = 16
};

bool nc_glob_matches(const char *pattern, const char *name, int flags);

#endif
