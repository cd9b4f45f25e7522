/* Fuzz targets. Each takes any bytes, and aborts if the code under test breaks a promise. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "base/json.h"

typedef void fuzz_fn(nacre_str input);

void fuzz_register(const char *name, fuzz_fn *run);
/* Exits if there is no such target. */
fuzz_fn *fuzz_find(nacre_str name);
_Noreturn void fuzz_fail(const char *file, int line, const char *what);

#define FUZZ(name)                                                                         \
    static fuzz_fn target;                                                                 \
    __attribute__((constructor)) static void enrol(void) { fuzz_register(#name, target); } \
    static void target(nacre_str input)

#define MUST(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
/* For a call whose last argument is &fuzz_error. */
#define MUST_WORK(call) ((call) == NACRE_OK ? (void)0 : fuzz_fail(__FILE__, __LINE__, fuzz_error.message))
extern nacre_error fuzz_error;

/* Takes the next line, which is empty past the last. */
nacre_str fuzz_line(nacre_str *input);
bool fuzz_is_json(nacre_str text);
/* Checks that the bytes are JSON, and frees them. */
void fuzz_take_json(nacre_bytes *bytes);

/* A folder that lasts as long as the process. It has the file "outside", and the folder "inside" with links to that. */
const char *fuzz_folder(void);
#define FUZZ_OUTSIDE "\x01not for guests\x02"
bool fuzz_has_outside(nacre_str text);
/* Replaces a file there, and gives its path, which lasts until the next call. */
nacre_str fuzz_file(const char *name, nacre_str content);

/* writable.c. Gives a puppet's sandbox whose /workspace is an rw mount of a new folder. Ending frees it, and checks
 * that nothing outside has changed and that what is inside keeps the promises of docs/files.md. */
nacre_sandbox *writable_begin(void);
void writable_end(nacre_sandbox *sandbox);

/* puppet.c. The tool `echo` is granted, and `pay` needs approval. /over and /ro show the folder "inside". */
nacre_sandbox *puppet_sandbox(void);
/* Resumes if the code's pointer is NULL. A run that would sleep is cancelled. */
nacre_run_status puppet_run(nacre_sandbox *sandbox, nacre_str code, nacre_verdict verdict);
/* Uses the files that a sandbox has come to have, in a fork and in a child. */
void puppet_probe(nacre_sandbox *sandbox);

#endif
