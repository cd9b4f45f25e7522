#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

nacre_error fuzz_error;

static struct {
    const char *name;
    fuzz_fn *run;
} targets[64];
static size_t target_count;
static char folder[] = "/tmp/nacre-fuzz-XXXXXX";

void fuzz_register(const char *name, fuzz_fn *run) {
    targets[target_count].name = name;
    targets[target_count++].run = run;
}

fuzz_fn *fuzz_find(nacre_str name) {
    for (size_t i = 0; i < target_count; i++)
        if (nc_str_is(name, targets[i].name)) return targets[i].run;
    (void)fprintf(stderr, "there is no fuzz target \"%.*s\"\n", NC_FMT(name));
    exit(2);
}

void fuzz_fail(const char *file, int line, const char *what) {
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, what);
    setfsuid(geteuid()); /* writable.c may have changed it, and then the input could not be kept. */
    abort();
}

nacre_str fuzz_line(nacre_str *input) {
    nacre_str line;
    return nc_str_split(&line, input, '\n') ? line : NC_LIT("");
}

/* The fuzzer learns what memmem() and comparisons look for, and would write it into its own files. */
bool fuzz_has_outside(nacre_str text) {
    size_t length = strlen(FUZZ_OUTSIDE);
    for (size_t at = 0; at + length <= text.len; at++) {
        const char *start = memchr(text.ptr + at, *FUZZ_OUTSIDE, text.len - length - at + 1);
        if (!start) break;
        unsigned differences = 0;
        for (size_t i = 0; i < length; i++) differences |= (unsigned char)(start[i] ^ FUZZ_OUTSIDE[i]);
        if (!differences) return true;
        at = (size_t)(start - text.ptr);
    }
    return false;
}

bool fuzz_is_json(nacre_str text) { return nc_json_parse(&(nc_json){0}, &(nc_json_reader){0}, text) == NACRE_OK; }

void fuzz_take_json(nacre_bytes *bytes) {
    MUST(fuzz_is_json((nacre_str){bytes->ptr, bytes->len}));
    nacre_bytes_free(bytes);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static void put(int top, const char *name, nacre_str text) {
    int fd = openat(top, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    MUST(fd >= 0 && write(fd, text.ptr, text.len) == (ssize_t)text.len && close(fd) == 0);
}

const char *fuzz_folder(void) {
    static bool is_made;
    if (is_made) return folder;
    is_made = true;
    MUST(mkdtemp(folder) && atexit(remove_folder) == 0);
    int top = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    MUST(top >= 0 && mkdirat(top, "inside", 0700) == 0 && mkdirat(top, "inside/d", 0700) == 0);
    MUST(symlinkat("../outside", top, "inside/out") == 0 && symlinkat("../..", top, "inside/d/up") == 0);
    put(top, "outside", NC_LIT(FUZZ_OUTSIDE));
    put(top, "inside/a", NC_LIT("first"));
    put(top, "inside/d/b", NC_LIT("second"));
    close(top);
    return folder;
}

nacre_str fuzz_file(const char *name, nacre_str content) {
    static char path[64];
    (void)snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name);
    (void)unlink(path); /* Truncating it would make some file systems wait for the disk. */
    put(AT_FDCWD, path, content);
    return nacre_cstr(path);
}

int __wrap_fsync(int fd) { return fd < 0 ? -1 : 0; }
