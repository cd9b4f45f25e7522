/* Reading a folder. There are no "." and ".." entries, and d_ino is always 1: ask stat(). */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "posix/internal.h"

struct _DIR {
    int fd, at, len;
    char entries[4096];
    _Alignas(struct dirent) char current[sizeof(struct dirent) + NC_NAME_MAX + 1];
};

DIR *fdopendir(int fd) {
    DIR *folder = malloc(sizeof *folder);
    folder->fd = fd;
    folder->at = folder->len = 0;
    return folder;
}

DIR *opendir(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? NULL : fdopendir(fd);
}

struct dirent *readdir(DIR *folder) {
    static const unsigned char types[] = {DT_UNKNOWN, DT_REG, DT_DIR, DT_LNK, DT_FIFO, DT_CHR};
    if (folder->at >= folder->len) {
        folder->at = 0;
        folder->len = NC_CALL(NC_SYS_READDIR, folder->fd, nc_bytes(folder->entries, sizeof folder->entries));
        if (folder->len <= 0) return NULL;
    }
    const char *name = folder->entries + folder->at + 1;
    size_t size = strlen(name) + 1;
    struct dirent *entry = (struct dirent *)folder->current;
    entry->d_ino = 1;
    entry->d_type = types[(unsigned char)name[-1]];
    memcpy(entry->d_name, name, size);
    folder->at += (int)size + 1;
    return entry;
}

void rewinddir(DIR *folder) {
    folder->at = folder->len = 0;
    lseek(folder->fd, 0, SEEK_SET);
}

int dirfd(DIR *folder) { return folder->fd; }

int closedir(DIR *folder) {
    int fd = folder->fd;
    free(folder);
    return close(fd);
}
