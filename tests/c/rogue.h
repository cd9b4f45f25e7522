/* Runs the misbehaving guest of tests/guests/rogue. */
#ifndef TESTS_C_ROGUE_H
#define TESTS_C_ROGUE_H

#include "engine/engine.h"

extern const nc_guest nc_guest_rogue;

/* Every tool call is answered with its arguments. Returns NULL, and sets `err`, on an error of the API. */
nacre_result *rogue_run(nacre_sandbox *sandbox, const char *act, nacre_error *err);

/* For ctypes. Runs an act in a new sandbox, and returns the exit code. */
__attribute__((visibility("default"))) int rogue_exit_code(const char *act);

#endif
