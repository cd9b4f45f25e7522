/* Changes to an input that keep its shape, since random bytes seldom get past a parser. */
#ifndef TESTS_FUZZ_MUTATE_H
#define TESTS_FUZZ_MUTATE_H

#include "base/buf.h"

/* Each appends a changed copy of `input`, or nothing if it finds no place for a change. */
typedef void mutate_fn(nc_buf *out, nacre_str input, unsigned *seed);

/* Adds, replaces or drops a line of a puppet's script. */
mutate_fn mutate_script;
/* Replaces a JSON value anywhere in the input, or adds a member to an object. */
mutate_fn mutate_json;
/* Gives mutate_json() its keys and strings: the plain words of a libFuzzer dictionary. */
void mutate_learn(const char *path);

#endif
