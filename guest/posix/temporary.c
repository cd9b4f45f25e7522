/* Files and folders with new, random names. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "posix/internal.h"

enum { RANDOM_LEN = 6, ATTEMPTS = 1000 };

void nc_fill_with_random_letters(char *out, size_t len) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    nc_sys(NC_SYS_RANDOM, nc_bytes(out, len));
    for (size_t i = 0; i < len; i++) out[i] = letters[(unsigned char)out[i] % (sizeof letters - 1)];
}

static int create(char *name, int suffix_len, bool is_folder) {
    int start = (int)strlen(name) - suffix_len - RANDOM_LEN;
    if (suffix_len < 0 || start < 0 || strspn(name + start, "X") < RANDOM_LEN) return nc_posix_fail(EINVAL);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        nc_fill_with_random_letters(name + start, RANDOM_LEN);
        int result = is_folder ? mkdir(name, 0700) : open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
        if (result >= 0 || errno != EEXIST) return result;
    }
    return -1;
}

int mkstemps(char *template_, int suffix_len) { return create(template_, suffix_len, false); }
int mkstemp(char *template_) { return create(template_, 0, false); }
char *mkdtemp(char *template_) { return create(template_, 0, true) < 0 ? NULL : template_; }

FILE *tmpfile(void) {
    char name[] = "/tmp/tmpfile.XXXXXX";
    int fd = mkstemp(name);
    if (fd < 0) return NULL;
    unlink(name);
    return fdopen(fd, "w+");
}
