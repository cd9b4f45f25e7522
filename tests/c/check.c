#include "check.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TESTS = 256, LONGEST_SHOWN = 2000 };
enum { PASSED, FAILED, SKIPPED };

static struct {
    const char *name;
    void (*run)(void);
} tests[MOST_TESTS];
static size_t test_count, current;
static jmp_buf end_of_test;
static char row[512];
_Thread_local nacre_error check_error;

void check_register(const char *name, void (*run)(void)) {
    if (test_count == MOST_TESTS) abort();
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void check_row(const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)vsnprintf(row, sizeof row, format, args);
    va_end(args);
}

void check_fail(const char *file, int line, const char *format, ...) {
    printf("FAIL %s%s%s\n%s:%d: ", tests[current].name, *row ? ": " : "", row, file, line);
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    putchar('\n');
    if (syscall(SYS_gettid) != getpid()) _exit(FAILED); /* Another thread cannot jump to the harness. */
    longjmp(end_of_test, FAILED);
}

void check_skip(const char *why) {
    printf("SKIP %s: %s\n", tests[current].name, why);
    longjmp(end_of_test, SKIPPED);
}

void check_in_child(void (*run)(void *argument), void *argument) {
    pid_t child = fork();
    if (child == 0) {
        if (setjmp(end_of_test)) _exit(FAILED);
        run(argument);
        exit(PASSED); /* Not _exit(), which would skip the search for leaks and the record of coverage. */
    }
    int status = -1;
    CHECK_INT(waitpid(child, &status, 0), child);
    CHECK_INT(status, 0);
}

void check_int(const char *file, int line, const char *what, int64_t got, int64_t want) {
    if (got != want) check_fail(file, line, "%s is %" PRId64 ", not %" PRId64, what, got, want);
}

void check_text(const char *file, int line, const char *what, nacre_str got, const char *want, bool is_whole) {
    if (is_whole ? nc_str_is(got, want) : got.len && memmem(got.ptr, got.len, want, strlen(want))) return;
    check_fail(file, line, "%s is\n\"%.*s\"\nand should %s\n\"%s\"", what, (int)NC_MIN(got.len, LONGEST_SHOWN),
               got.len ? got.ptr : "", is_whole ? "be" : "contain", want);
}

uint32_t check_random(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

nacre_sandbox *new_sandbox(const char *policy) {
    nacre_sandbox *sandbox;
    CHECK_OK(nacre_sandbox_new(&sandbox, &(nacre_options){sizeof(nacre_options), nacre_cstr(policy)}, &check_error));
    return sandbox;
}

nacre_result *run_js(nacre_sandbox *sandbox, const char *code) {
    nacre_result *result;
    nacre_run_options options = {.size = sizeof options, .language = NACRE_JS, .code = nacre_cstr(code)};
    CHECK_OK(nacre_run(&result, sandbox, &options, &check_error));
    return result;
}

nacre_result *run_sh(nacre_sandbox *sandbox, const char *code) {
    nacre_result *result;
    nacre_run_options options = {.size = sizeof options, .language = NACRE_SH, .code = nacre_cstr(code)};
    CHECK_OK(nacre_run(&result, sandbox, &options, &check_error));
    return result;
}

void check_shown(const char *file, int line, nacre_result *result, const char *want) {
    nacre_bytes text;
    CHECK_OK(nacre_result_text(&text, result, &check_error));
    check_text(file, line, "the result", (nacre_str){text.ptr, text.len}, want, false);
    nacre_bytes_free(&text);
    nacre_result_free(result);
}

static int run_current(void) {
    *row = 0;
    switch (setjmp(end_of_test)) {
    case 0: tests[current].run(); return PASSED;
    case SKIPPED: return SKIPPED;
    default: return FAILED;
    }
}

int main(int argc, char **argv) {
    size_t counts[3] = {0};
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    for (; current < test_count; current++)
        if (argc < 2 || strstr(tests[current].name, argv[1])) counts[run_current()]++;
    printf("%s: %zu passed, %zu failed, %zu skipped\n", strrchr(argv[0], '/') ? strrchr(argv[0], '/') + 1 : argv[0],
           counts[PASSED], counts[FAILED], counts[SKIPPED]);
    return counts[FAILED] || counts[PASSED] + counts[SKIPPED] == 0;
}
