/* What the file commands share. */
#ifndef NC_FILES_FILES_H
#define NC_FILES_FILES_H

#include <time.h>

#include "common/command.h"
#include "common/walk.h"

static inline bool nc_same_file(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}
static inline int nc_compare_times(struct timespec a, struct timespec b) {
    if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}
static inline mode_t nc_umask(void) { return (mode_t)nc_sys(NC_SYS_UMASK, -1); }

/* modes.c */

/* Applies "755" or "u+x,go=r" to a file's mode. Returns false if `change` is neither. */
bool nc_change_mode(mode_t *mode, const char *change, mode_t mask);
/* "drwxr-xr-x", until the next call. */
const char *nc_mode_text(mode_t mode);
/* "regular file", "directory" and so on. */
const char *nc_type_text(const struct stat *status);
/* What ls -F puts after a name. */
const char *nc_type_mark(mode_t mode);

/* names.c. Strings are new, and NULL comes with errno. */

typedef enum { NC_ALL_MUST_EXIST, NC_LAST_MAY_BE_MISSING, NC_ANY_MAY_BE_MISSING } nc_existence;
char *nc_canonical_path(const char *path, nc_existence existence, bool follows_links);
/* Both are canonical. */
char *nc_relative_path(const char *path, const char *from);
char *nc_link_target(const char *path);
bool nc_is_folder(const char *path);
void nc_strip_slashes(char *path);
/* Reads one line of standard input. */
bool nc_read_yes(void);
/* Asks on standard error first. */
bool nc_confirm(const char *format, ...) NC_PRINTF(1);

/* A set of files, each with a value. It starts as {0}. */
typedef struct {
    struct nc_file_slot *slots;
    size_t count, capacity;
} nc_file_map;
/* Returns where the file's value is kept, until the next call. It starts as NULL. */
const char **nc_file_map_at(nc_file_map *map, const struct stat *status);

/* chown.c */

/* Whether a name or number is that of the one user or group. It exits for a name that does not exist. */
bool nc_is_own_name(const char *name, const char *kind);

/* sizes.c */

/* How ls and du show a number of bytes. */
typedef struct {
    int64_t unit;
    unsigned human_base; /* 1000 or 1024 instead of a unit */
    const char *suffix;
} nc_size_style;
nc_size_style nc_parse_size_style(const char *text, const char *option);
/* From the variable called `name`, BLOCK_SIZE or BLOCKSIZE. Returns false if none is set. */
bool nc_size_style_from_environment(nc_size_style *style, const char *name);
char *nc_size_text(char out[NC_NUMBER_MAX + 4], uint64_t bytes, const nc_size_style *style);

/* dates.c, in the local time zone */

struct timespec nc_current_time(void);
void nc_add_time(nc_buffer *out, const char *format, struct timespec time);
/* Takes what date -d takes. */
bool nc_read_time(struct timespec *out, const char *text, struct timespec now);
/* The format that ls and du's --time-style names, or NULL. */
const char *nc_time_style_format(const char *style);

#endif
