/* Paths, and walking a tree of files. */
#ifndef NC_COMMON_WALK_H
#define NC_COMMON_WALK_H

#include <sys/stat.h>

#include "common/buffer.h"

/* These three return new strings. Trailing slashes are ignored, as basename and dirname ignore them. */
char *nc_base_name(const char *path);
char *nc_dir_name(const char *path);
char *nc_join_path(const char *folder, const char *name);

/* Appends a folder's entries in name order, each an NC_TYPE_* byte, a name and a NUL. On failure it sets errno. */
bool nc_list_folder(nc_buffer *entries, const char *path);
/* for (const char *name = NULL; (name = nc_next_entry(&entries, name));), where name[-1] is the type. */
static inline const char *nc_next_entry(const nc_buffer *entries, const char *name) {
    size_t at = name ? (size_t)(name - entries->ptr) + strlen(name) + 1 : 0;
    return at < entries->len ? entries->ptr + at + 1 : NULL;
}

typedef enum { NC_FOLLOW_NONE, NC_FOLLOW_ROOT, NC_FOLLOW_ALL } nc_follow;

typedef enum {
    NC_WALK_FILE,       /* anything but a folder */
    NC_WALK_ENTER,      /* a folder, before its contents */
    NC_WALK_LEAVE,      /* after them, unless they were skipped */
    NC_WALK_MISSING,    /* stat() failed; see errno */
    NC_WALK_UNREADABLE, /* comes instead of NC_WALK_LEAVE; see errno */
    NC_WALK_LOOP        /* a folder that is its own ancestor, whose path is the first `loop_len` bytes of this one */
} nc_walk_event;

/* nc_walk walk = {.root = path}; while (nc_walk_next(&walk)) ...; It frees itself when it reaches the end. */
typedef struct {
    const char *root;
    nc_follow follow;

    nc_walk_event event;
    const char *path, *name; /* they last until the next call */
    int type;                /* NC_TYPE_*; a link that was to be followed is NC_TYPE_SYMLINK only if it is broken */
    size_t depth, loop_len;
    bool skip; /* set it at NC_WALK_ENTER to pass over the contents */

    nc_buffer text;
    NC_LIST(struct nc_walk_level) levels;
    struct stat status;
    bool has_status;
} nc_walk;

bool nc_walk_next(nc_walk *walk);
/* The current file's status, which is fetched only if it is asked for. On failure it returns NULL and sets errno. */
const struct stat *nc_walk_stat(nc_walk *walk);

#endif
