/* The C tests' harness. Each NAME_test.c is a program; give it a word to run only the tests whose names have it. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include "base/str.h"

void check_register(const char *name, void (*run)(void));
/* Reports the failure and ends the test. */
_Noreturn void check_fail(const char *file, int line, const char *format, ...) NC_PRINTF(3);
/* Ends the test without a verdict. */
_Noreturn void check_skip(const char *why);
/* Names the row that a table test has reached, for the report of a failure. */
void check_row(const char *format, ...) NC_PRINTF(1);
/* Runs a part of the test in a process of its own, which may fail or crash. */
void check_in_child(void (*run)(void *argument), void *argument);
void check_int(const char *file, int line, const char *what, int64_t got, int64_t want);
void check_text(const char *file, int line, const char *what, nacre_str got, const char *want, bool is_whole);

#define TEST(name)                                                                                  \
    static void name(void);                                                                         \
    __attribute__((constructor)) static void register_##name(void) { check_register(#name, name); } \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_INT(got, want) check_int(__FILE__, __LINE__, #got, (int64_t)(got), (int64_t)(want))
/* `got` is a nacre_str and `want` a C string. */
#define CHECK_STR(got, want) check_text(__FILE__, __LINE__, #got, got, want, true)
#define CHECK_HAS(got, want) check_text(__FILE__, __LINE__, #got, got, want, false)
/* For a call whose last argument is &check_error. */
#define CHECK_OK(call) \
    ((call) == NACRE_OK ? (void)0 : check_fail(__FILE__, __LINE__, "%s: %s", #call, check_error.message))
extern _Thread_local nacre_error check_error;

/* A seeded number below `bound`. */
uint32_t check_random(uint64_t *state, uint32_t bound);

/* These fail the test on an error of the API. `policy` may be NULL. */
nacre_sandbox *new_sandbox(const char *policy);
nacre_result *run_js(nacre_sandbox *sandbox, const char *code);
nacre_result *run_sh(nacre_sandbox *sandbox, const char *code);
/* Checks that what a model would be shown contains `want`, and frees the result. */
#define CHECK_SHOWS(result, want) check_shown(__FILE__, __LINE__, result, want)
void check_shown(const char *file, int line, nacre_result *result, const char *want);

#endif
