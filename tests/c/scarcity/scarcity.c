/* The linker sends the libraries' calls here; see mk/test.mk. */
#include "scarcity.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sha256.h"

enum { MOST_OUTPUTS = 64, MOST_DESCRIPTORS = 64 };

typedef struct {
    long blocks, mapped_bytes, descriptors;
} holdings;

/* Shared, so that a trial in a process of its own can tell. */
static struct {
    nc_digest outputs[MOST_OUTPUTS];
    holdings usual;
    long count;
} *known;

static atomic_long blocks, mapped_bytes, count;
static atomic_bool is_armed, has_tripped;
static long failing;
static bool keeps_failing, fails_only_mappings, has_setback;
static size_t output_count;

static bool refuses(bool is_mapping) {
    if (!is_armed || (fails_only_mappings && !is_mapping)) return false;
    long number = ++count;
    if (!failing || number < failing || (number > failing && !keeps_failing)) return false;
    has_tripped = true;
    errno = ENOMEM;
    return true;
}

#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

WRAP(void *, malloc, size_t size) { return refuses(false) ? NULL : counted(__real_malloc(size)); }
/* Only the engine uses calloc(), and only beside a new mapping. */
WRAP(void *, calloc, size_t items, size_t size) { return refuses(true) ? NULL : counted(__real_calloc(items, size)); }

WRAP(void *, realloc, void *block, size_t size) {
    if (refuses(false)) return NULL;
    return block ? __real_realloc(block, size) : counted(__real_realloc(NULL, size));
}

WRAP(void, free, void *block) {
    blocks -= block != NULL;
    __real_free(block);
}

WRAP(char *, realpath, const char *path, char *room) {
    if (refuses(false)) return NULL;
    return room ? __real_realpath(path, room) : counted(__real_realpath(path, NULL));
}

/* What _FORTIFY_SOURCE makes of it. */
WRAP(char *, __realpath_chk, const char *path, char *room, size_t size) {
    return refuses(false) ? NULL : __real___realpath_chk(path, room, size);
}

WRAP(DIR *, fdopendir, int fd) { return refuses(false) ? NULL : __real_fdopendir(fd); }
WRAP(FILE *, fopen, const char *path, const char *mode) { return refuses(false) ? NULL : __real_fopen(path, mode); }

WRAP(int, pthread_create, pthread_t *out, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    return refuses(false) ? EAGAIN : __real_pthread_create(out, attributes, run, argument);
}

WRAP(void *, mmap, void *place, size_t size, int access, int flags, int fd, off_t offset) {
    void *start = refuses(true) ? MAP_FAILED : __real_mmap(place, size, access, flags, fd, offset);
    if (start != MAP_FAILED && !(flags & MAP_FIXED)) mapped_bytes += (long)size;
    return start;
}

WRAP(int, munmap, void *start, size_t size) {
    mapped_bytes -= (long)size;
    return __real_munmap(start, size);
}

WRAP(int, mprotect, void *start, size_t size, int access) {
    return refuses(true) ? -1 : __real_mprotect(start, size, access);
}

WRAP(int, madvise, void *start, size_t size, int advice) {
    return refuses(true) ? -1 : __real_madvise(start, size, advice);
}

/* Nothing here needs to outlast a power cut, and the waits would take minutes. */
int __wrap_fsync(int fd) { return fd < 0 ? -1 : 0; }

void scarcity_begin(void) { is_armed = true; }
void scarcity_end(void) { is_armed = false; }

void scarcity_setback(const char *file, int line, const char *why) {
    if (!has_tripped) check_fail(file, line, "with no allocation refused: %s", why);
    has_setback = true;
}

bool scarcity_step(const char *file, int line, nacre_status status) {
    if (status == NACRE_OK) return true;
    bool names_cause = status == NACRE_ESYSTEM || strstr(check_error.message, "memory");
    if (!*check_error.message || !(has_setback || names_cause))
        check_fail(file, line, "the status is %d, with the message \"%s\"", status, check_error.message);
    scarcity_setback(file, line, check_error.message);
    return false;
}

void scarcity_output(const char *file, int line, nacre_str text, const char *want) {
    if (has_setback) return;
    if (*want) check_text(file, line, "the output", text, want, false);
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, text);
    CHECK(output_count < MOST_OUTPUTS);
    nc_digest digest = nc_sha256_hex(&hash), *usual = &known->outputs[output_count++];
    if (!failing) *usual = digest;
    if (strcmp(usual->digits, digest.digits) != 0)
        check_fail(file, line, "no error was reported, but the output changed to %.*s", (int)text.len, text.ptr);
}

static holdings count_holdings(void) {
    holdings now = {blocks, mapped_bytes};
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) now.descriptors += fcntl(fd, F_GETFD) >= 0;
    return now;
}

static void play(void (*scenario)(void)) {
    count = 0;
    output_count = 0;
    has_tripped = has_setback = false;
    scenario();
    scarcity_end();
}

/* What the pool keeps counts as usual. */
static void rehearse(void *scenario) {
    failing = 0;
    play((void (*)(void))scenario);
    known->count = count;
    play((void (*)(void))scenario);
    if (!fails_only_mappings) known->count = count;
    known->usual = count_holdings();
}

static void try_once(void *scenario) {
    play((void (*)(void))scenario);
    if (fails_only_mappings) {
        failing = LONG_MAX; /* Whatever went back into the pool must still be sound. */
        play((void (*)(void))scenario);
    }
    holdings now = count_holdings();
    CHECK_INT(now.descriptors, known->usual.descriptors);
    CHECK_INT(NC_MAX(now.blocks, known->usual.blocks), known->usual.blocks);
    CHECK_INT(NC_MAX(now.mapped_bytes, known->usual.mapped_bytes), known->usual.mapped_bytes);
}

static void here(void (*run)(void *), void *argument) { run(argument); }

static void try_all(void *scenario) {
    void (*place)(void (*)(void *), void *) = fails_only_mappings ? check_in_child : here;
    place(rehearse, scenario);
    CHECK(known->count > 0);
    for (long trial = 0; trial < 2 * known->count; trial++) {
        keeps_failing = trial >= known->count;
        failing = 1 + trial % known->count;
        check_row("allocation %ld of %ld%s", failing, known->count, keeps_failing ? ", and all after it" : "");
        place(try_once, scenario);
    }
    if (getenv("V")) printf("%ld allocations\n", known->count);
}

void fail_each_allocation(void (*scenario)(void), bool is_cold) {
    if (!known) known = __real_mmap(NULL, sizeof *known, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(known != MAP_FAILED);
    fails_only_mappings = is_cold;
    check_in_child(try_all, (void *)scenario);
}
