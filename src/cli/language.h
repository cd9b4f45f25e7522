/* The languages that the program can run, each as a command of its own. */
#ifndef NC_CLI_LANGUAGE_H
#define NC_CLI_LANGUAGE_H

#include "base/str.h"

typedef struct {
    const char *name, *title;
    const char *code_option;
    nacre_language id;
} nc_language;

static const nc_language nc_languages[] = {
    {"js", "JavaScript", "-e", NACRE_JS},
    {"sh", "a bash script", "-c", NACRE_SH},
};

#endif
