/* A sandbox's files: one tree of names, in memory, in which host folders show through.
 *
 * What the sandbox stores is "kept". Everything else (a host's file, a tool's declaration) is "borrowed": it gets a
 * node when a path leads to it, is checked against its source whenever another does, and is dropped with its last
 * user. So nothing is cached, and reading a large host tree takes no memory.
 *
 * Each operation runs between nc_fs_begin() and nc_fs_end(). An int64_t result is minus an error on failure. */
#ifndef NC_FS_H
#define NC_FS_H

#include "base/sha256.h"
#include "kernel/fs/tree.h"
#include "kernel/journal.h"

enum { NC_HOST_FILES_MAX = 128, NC_LINKS_MAX = 65000 };
enum { NC_MAY_READ = 0400, NC_MAY_WRITE = 0200, NC_MAY_SEARCH = 0100, NC_MODE_BITS = 07777 };

typedef struct nc_mount {
    struct nc_mount *next;
    nacre_mount_mode mode; /* what is only in memory counts as an overlay of nothing, or as read-only */
    uint32_t device;
    bool is_sealed;         /* read-only, though it may be an overlay with changes */
    bool lacks_access;      /* a save had more than it was given again */
    int fd;                 /* -1 if it was not given again */
    atomic_size_t *sharers; /* of the descriptor, with forks */
    uint64_t host_device;
    size_t hidden_depth; /* how far beneath the host's folder a child's view of it begins */
    char *path;          /* where it was mounted, by which a save names it */
} nc_mount;

/* Where something is on the host. It stays the same when an overlay renames it. */
typedef struct nc_origin {
    struct nc_origin *parent; /* NULL for the mounted folder itself */
    nc_mount *mount;
    size_t users;
    char *name;
} nc_origin;

typedef struct nc_content {
    nc_branch *pieces;
    atomic_size_t *sharers; /* if not NULL, others may have the same pieces, and none changes them */
    int64_t size;
    size_t charge;
    nacre_source *source; /* while it has the bytes, which are charged for already, and there are no pieces */
    uint8_t digest[NC_SHA256_SIZE];
    bool has_digest;
    bool is_free; /* of the quota */
} nc_content;

typedef struct nc_entry nc_entry;
typedef struct nc_source nc_source;

typedef enum {
    NC_ORDINARY,
    NC_DEVICE_NULL,
    NC_DEVICE_ZERO,
    NC_DEVICE_FULL,
    NC_DEVICE_RANDOM,
    NC_DEVICE_DESCRIPTOR
} nc_device;

struct nc_node {
    nc_stat stat;
    nc_mount *mount;
    nc_entry *names; /* NULL once it is removed, and for the root */
    size_t users;    /* open files, working folders, walks, and the entries inside it */
    size_t charge;
    uint64_t checked_in; /* the operation that last compared it with its source */
    uint64_t mark;       /* numbers it while a snapshot is taken or restored */
    nc_origin *origin;   /* while its bytes or entries are the host's */
    nc_device device;
    bool is_kept;  /* its mode and times are the sandbox's own */
    bool is_noted; /* all its names are among the changes */

    nc_pipe *pipe;           /* of a named pipe, while it is open */
    nc_content content;      /* of a file */
    nc_branch *entries;      /* of a directory; they take precedence over... */
    const nc_source *source; /* ...those that this gives */
    char target[];           /* of a symbolic link */
};

struct nc_entry {
    nc_branch branch;
    nc_node *directory;
    nc_node *node; /* NULL if all it does is hide the source's entry */
    nc_entry *next_name, **name_link;
    size_t charge;
    bool is_kept;
    bool is_counted; /* against file_count */
    bool covers;     /* the source has this name too */
    bool is_fixed;   /* part of the layout, or on the way to a mount */
    char name[];
};

/* A position in a directory. It is a name, so it stays valid whatever changes. */
typedef struct {
    char last[NC_NAME_MAX];
    size_t last_len;
    bool has_snapshot;
    nc_buf snapshot; /* of the source: each entry's type, name and a NUL */
    uint32_t *order;
    size_t count, capacity, next;
} nc_listing;

struct nc_source {
    /* Gives a new node with one user. */
    int64_t (*find)(nc_node **out, nc_fs *fs, nc_node *directory, const char *name);
    /* Calls nc_listing_add() for each entry, in any order. */
    int64_t (*list)(nc_listing *out, nc_fs *fs, nc_node *directory);
    bool is_outside; /* so its listings pass the journal's door */
};

typedef struct {
    int64_t bytes, count;
} nc_usage;

typedef struct {
    int fd, flags; /* after a restore or a replay it is -1, until the file is next used */
    nc_node *node;
    uint64_t inode;
    const nc_mount *mount; /* NULL if the slot is free */
} nc_host_file;

struct nc_fs {
    nc_kernel *kernel;
    nc_heap heap; /* has no limit: the quotas bound what is kept, and the users what is borrowed */
    nc_node *root, *workspace;
    nc_mount system, memory, sealed, *mounts;
    uint64_t last_inode, last_mark;
    uint64_t doubted_in; /* what was borrowed before this operation may have been seen on another host */
    nc_branch *changes, *garbage;
    struct nc_change *void_changes; /* still in the tree, because the meter stopped their removal */
    nc_usage used, used_on_host;    /* the second is part of the first */
    int64_t most_bytes;
    nc_host_file *host_files;
    bool avoids_openat2, avoids_proc; /* because the system lacks them, or for a test */

    /* The operation under way. */
    uint64_t operation;
    nc_meter *meter;     /* NULL if the library's caller asked */
    nc_process *process; /* NULL then too, and for an operation on a descriptor */
    bool is_unrecorded;  /* the caller is only looking, which a journal leaves out */
    bool follows_no_link;
    bool acts_for_script; /* the caller's changes are recorded as a script's are */
    nacre_error source_failure;
    nc_limit refused_by;
    struct nc_change *pending;
    struct {
        nc_origin *origin;
        int fd;
    } held[2];
};

static inline bool nc_is_directory(const nc_node *node) { return node->stat.type == NC_TYPE_DIRECTORY; }
static inline bool nc_writes_through(const nc_node *node) { return node->mount->mode == NACRE_MOUNT_RW; }
static inline bool nc_is_read_only(const nc_node *node) {
    return node->mount->mode == NACRE_MOUNT_RO || node->mount->is_sealed;
}
static inline bool nc_is_name(nacre_str name) {
    return name.len && name.len <= NC_NAME_MAX && !nc_str_has(name, '/') && !nc_str_has(name, 0) &&
           !nc_str_is(name, ".") && !nc_str_is(name, "..");
}
static inline bool nc_is_link_target(nacre_str text) {
    return text.len && text.len < NC_PATH_MAX && !nc_str_has(text, 0);
}
static inline nacre_str nc_link_target(const nc_node *link) {
    return (nacre_str){link->target, (size_t)link->stat.size};
}
static inline nc_node *nc_parent_of(const nc_node *node) { return node->names ? node->names->directory : NULL; }
/* Permission bits bind scripts, not the library's caller. */
static inline bool nc_permits(const nc_fs *fs, const nc_node *node, uint32_t bits) {
    return !fs->meter || (node->stat.mode & bits) == bits;
}

/* fs.c. `process` is NULL for the library's caller. nc_fs_end() follows a success, and returns `result`. */
int64_t nc_fs_begin(nc_fs **out, nc_kernel *kernel, nc_process *process);
int64_t nc_fs_begin_on_descriptor(nc_fs *fs);
int64_t nc_fs_end(nc_fs *fs, int64_t result);
nc_fs *nc_fs_new(nc_kernel *kernel, int64_t now);
void nc_fs_free(nc_fs *fs); /* Accepts NULL. */
static inline nc_journal *nc_fs_door(const nc_fs *fs) { return fs->is_unrecorded ? NULL : fs->kernel->run.journal; }
int64_t nc_fs_now(const nc_fs *fs);
/* From now on, what is borrowed counts as whatever the host has under its name, whichever inode that is. */
static inline void nc_fs_doubt_host(nc_fs *fs) { fs->doubted_in = ++fs->operation; }
/* Where to take memory that lasts no longer than an operation or a descriptor. */
static inline nc_heap *nc_fs_scratch(const nc_fs *fs) { return fs->meter ? &fs->kernel->heap : NULL; }
int64_t nc_fs_charge(nc_fs *fs, int64_t bytes, int64_t count);
/* For the record of a removal, which may pass the quota a little so that a full sandbox can be emptied. */
int64_t nc_fs_overdraw(nc_fs *fs, int64_t bytes);
void nc_fs_refund(nc_fs *fs, int64_t bytes, int64_t count);

/* content.c. A write may be short; after an error it has changed nothing. */
size_t nc_content_read(const nc_content *content, nc_span out, int64_t offset);
int64_t nc_content_write(nc_fs *fs, nc_content *content, nacre_str data, int64_t offset);
int64_t nc_content_write_all(nc_fs *fs, nc_content *content, nacre_str data, int64_t offset);
int64_t nc_content_resize(nc_fs *fs, nc_content *content, int64_t size);
/* Brings in the bytes of one that has a source. It must come before all of the above, but for a resize to nothing. */
int64_t nc_content_fetch(nc_fs *fs, nc_content *content);
/* What that many bytes, written at once, are charged. */
int64_t nc_content_cost(int64_t size);
/* Gives an empty content the entry's source. */
int64_t nc_content_defer(nc_fs *fs, nc_content *content, const nacre_entry *entry);
const uint8_t *nc_content_digest(nc_content *content);
/* Refunds at once, and leaves the freeing to nc_content_collect(), which returns false if the meter stopped it. */
void nc_content_discard(nc_fs *fs, nc_content *content);
bool nc_content_collect(nc_fs *fs);
/* These are for contents that belong to no file system. Those that return false lack memory. */
bool nc_content_share(nc_content *out, nc_content *content);
void nc_content_drop(nc_content *content);
nacre_status nc_content_put(nc_buf *out, const nc_content *content, nacre_error *err);
bool nc_content_take(nc_content *out, nc_wire *in); /* Drop it even after a failure. */

/* node.c. A new node has one user and no name. */
nc_node *nc_node_new(nc_fs *fs, nc_mount *mount, uint32_t type, uint32_t mode, nacre_str target);
nc_node *nc_node_hold(nc_node *node);           /* Accepts NULL. */
void nc_node_release(nc_fs *fs, nc_node *node); /* Accepts NULL. */
/* Gives it an inode of the sandbox's own. Those of the host's files are even. */
void nc_node_number(nc_fs *fs, nc_node *node);
void nc_node_touch(const nc_fs *fs, nc_node *node);
size_t nc_node_cost(const nc_node *node);
/* Makes the node, and the way to it, the sandbox's own. A file's bytes stay on the host. */
int64_t nc_node_keep(nc_fs *fs, nc_node *node);
int64_t nc_node_stat(nc_stat *out, nc_fs *fs, nc_node *node);
/* Appends the absolute path of `name` in the directory, or of the directory if that is empty. */
int64_t nc_node_path(nc_buf *out, nc_fs *fs, const nc_node *directory, nacre_str name);
/* Gives the entry, with a new user on its node, or NULL if there is none. */
int64_t nc_entry_find(nc_entry **out, nc_fs *fs, nc_node *directory, const char *name);
/* Returns the entry for the name, which is added with no node if it is missing, or NULL without memory. */
nc_entry *nc_entry_get(nc_fs *fs, nc_node *directory, nacre_str name);
size_t nc_entry_cost(nacre_str name);
void nc_entry_attach(nc_entry *entry, nc_node *node);
/* Takes the entry's node away. The entry goes too, unless it is kept and has something to hide. */
void nc_entry_clear(nc_fs *fs, nc_entry *entry);
/* Drops everything beneath a directory, none of which may be in use. */
void nc_node_empty(nc_fs *fs, nc_node *directory);

/* walk.c */
typedef enum {
    NC_FOLLOW,
    NC_FOLLOW_BEFORE_SLASH, /* as lstat() */
    NC_FOLLOW_UNLESS_SLASH, /* as open() with O_CREAT */
    NC_FOLLOW_NEVER         /* for making and removing names */
} nc_follow;

/* Where a path leads. It holds both nodes. */
typedef struct {
    nc_node *directory;
    nc_node *node;   /* NULL if the last name is missing */
    nc_entry *entry; /* NULL then too, and for "/", "." and ".." */
    bool has_slash;  /* at the end */
    char name[NC_NAME_MAX + 1];
} nc_place;

/* Release the place even after an error. */
int64_t nc_walk(nc_place *out, nc_fs *fs, nacre_str path, nc_follow follow);
/* The same, but there must be something there. */
int64_t nc_walk_to_node(nc_place *out, nc_fs *fs, nacre_str path, nc_follow follow);
void nc_place_release(nc_fs *fs, nc_place *place);

/* listing.c. A zeroed listing is at the start, and so is one that has been reset. */
typedef struct {
    uint32_t type;
    nacre_str name; /* followed by a NUL; lasts until the directory or the listing changes */
} nc_item;

/* Gives the next item and returns 1, or 0 at the end. It is given again until it is passed. */
int64_t nc_listing_peek(nc_item *out, nc_fs *fs, nc_listing *listing, nc_node *directory);
void nc_listing_pass(nc_listing *listing, nacre_str name);
int64_t nc_listing_add(nc_fs *fs, nc_listing *listing, uint32_t type, nacre_str name);
void nc_listing_reset(nc_listing *listing);

typedef struct nc_visitor {
    /* For all but directories, unless `sees_directories`: then it returns 1 for one that is not to be entered. `path`
     * starts at the top of the visit, and `depth` counts its slashes. */
    int64_t (*visit)(nc_fs *fs, const struct nc_visitor *visitor, nc_node *directory, nc_item item, nacre_str path,
                     size_t depth);
    void *context;
    bool skips_unreadable, sees_directories;
} nc_visitor;
int64_t nc_visit(nc_fs *fs, nc_node *top, const nc_visitor *visitor);

/* names.c */
int64_t nc_check_new_name(const nc_fs *fs, const nc_place *place);
/* Makes a node in memory, and puts it in the place. */
int64_t nc_create_kept(nc_fs *fs, nc_place *place, uint32_t type, uint32_t mode, nacre_str target);
int64_t nc_fs_mkdir(nc_fs *fs, nc_place *place, uint32_t mode);
int64_t nc_fs_symlink(nc_fs *fs, nc_place *place, nacre_str target);
int64_t nc_fs_link(nc_fs *fs, nc_place *from, nc_place *to);
int64_t nc_fs_unlink(nc_fs *fs, nc_place *place);
int64_t nc_fs_rmdir(nc_fs *fs, nc_place *place);
int64_t nc_fs_rename(nc_fs *fs, nc_place *from, nc_place *to);
int64_t nc_fs_chmod(nc_fs *fs, nc_node *node, uint32_t mode);
int64_t nc_fs_utimes(nc_fs *fs, nc_node *node, int64_t atime, int64_t mtime);

/* open.c. The file has one reference. */
int64_t nc_fs_open(nc_file **out, nc_fs *fs, nc_place *place, uint32_t flags, uint32_t mode);
/* For a snapshot. It gives only what the node still allows, and asks nothing of the host. */
int64_t nc_fs_reopen(nc_file **out, nc_fs *fs, nc_node *node, uint32_t flags, int64_t position);
nc_node *nc_open_file_node(int64_t *position, nc_file *file);
/* These two work on an open regular file inside an operation. */
int64_t nc_open_file_read(nc_fs *fs, nc_file *file, nc_span out, int64_t offset);
int64_t nc_open_file_write(nc_fs *fs, nc_file *file, nacre_str data, int64_t offset);

/* changes.c. A note takes effect when the operation succeeds, or at nc_changes_settle(). */
int64_t nc_change_note(nc_fs *fs, const nc_node *directory, nacre_str name, bool existed, bool will_exist);
int64_t nc_change_note_write(nc_fs *fs, nc_node *file);
int64_t nc_change_note_move(nc_fs *fs, const nc_place *from, const nc_place *to);
void nc_changes_settle(nc_fs *fs, bool happened);
/* Returns false if the meter stopped it. No note may be made until it has returned true. */
bool nc_changes_sweep(nc_fs *fs);
/* Gives the absolute paths in order: start with an empty one. Returns false after the last. */
bool nc_changes_next(const nc_fs *fs, nacre_str *path, bool *exists);
/* The list ends with an empty path, which the first leaves to its caller. The second returns false without memory. */
void nc_changes_put(nc_buf *out, const nc_fs *fs);
bool nc_changes_take(nc_fs *fs, nc_wire *in);
void nc_changes_dispose(nc_fs *fs);

/* layout.c */
int64_t nc_layout_build(nc_fs *fs, int64_t now);
/* Adds a node that no quota counts and no script can move. Returns NULL without memory. */
nc_node *nc_layout_add(nc_fs *fs, nc_node *directory, nacre_str name, uint32_t type, uint32_t mode, nacre_str target);
/* The open file that a node in /dev/fd stands for, or NULL. */
nc_file *nc_layout_descriptor(const nc_fs *fs, const nc_node *node);

/* mount.c. `host` is opened relative to the host's folder `base`, unless that is NULL. */
nacre_status nc_fs_mount(nc_fs *fs, const char *base, const char *host, nacre_str path, nacre_mount_mode mode,
                         nacre_error *err);
/* Gives a mount like `saved` for the folder that `donor`, which may be NULL, has at the path. NULL without memory. */
nc_mount *nc_mount_restore(nc_fs *fs, nc_mount saved, nacre_str path, const nc_fs *donor);
void nc_mount_free(nc_fs *fs, nc_mount *mount);
/* Fails unless each restored mount has the access that it had, and the donor has no other. */
nacre_status nc_fs_check_mounts(const nc_fs *fs, const nc_fs *donor, nacre_error *err);
/* Mounts the donor's folders whose paths the kernel does not know. */
nacre_status nc_fs_add_mounts(nc_kernel *kernel, const nc_fs *donor, nacre_error *err);

/* whole.c. For the library's caller. */
int64_t nc_fs_read_whole(nc_buf *out, nc_fs *fs, nacre_str path);
int64_t nc_fs_write_whole(nc_fs *fs, nacre_str path, nacre_str data);
int64_t nc_fs_write_place(nc_fs *fs, nc_place *place, nacre_str data);
int64_t nc_fs_remove_path(nc_fs *fs, nacre_str path);

/* batch.c. See nacre_tree_apply(). After a failure, `*culprit` is the entry's index, or `count` for none. */
typedef struct {
    nacre_str folder;
    const nacre_entry *entries;
    size_t count;
    bool is_in_run;
} nc_batch;

enum { NC_EBADENTRY = 1000 }; /* an error that no script sees */
int64_t nc_fs_apply(size_t *culprit, nc_fs *fs, const nc_batch *batch);
/* Applies one that a journal has. */
int64_t nc_fs_replay_batch(nc_fs *fs, nc_wire *in);

#endif
