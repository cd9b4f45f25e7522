/* What cp, mv, ln and rm share. */
#ifndef NC_FILES_COPY_H
#define NC_FILES_COPY_H

#include "files/files.h"

/* targets.c: where each source goes, and what becomes of a file that is already there. */

enum { NC_OPTION_BACKUP = NC_LONG + 100, NC_OPTION_STRIP_SLASHES };
#define NC_TARGET_OPTIONS                                                                                             \
    {NC_OPTION_BACKUP, "backup", NC_OPTIONAL}, {'b'}, {'S', "suffix", NC_VALUE}, {'t', "target-directory", NC_VALUE}, \
        {'T', "no-target-directory"}, {'v', "verbose"}
#define NC_TARGET_USAGE                                                                                \
    "  -b, --backup[=CONTROL]      keep a file that is replaced: none, numbered, existing or simple\n" \
    "  -S, --suffix=SUFFIX         end a backup's name with SUFFIX, not ~\n"                           \
    "  -t, --target-directory=DIR  put every SOURCE into DIR\n"                                        \
    "  -T, --no-target-directory   never take DEST as a directory to put things into\n"                \
    "  -v, --verbose               say what is done\n"

typedef struct {
    const char *folder, *file; /* once the operands are settled, one of these is set */
    bool is_never_folder, strips_slashes, is_verbose;
    enum { NC_BACKUP_NONE, NC_BACKUP_SIMPLE, NC_BACKUP_EXISTING, NC_BACKUP_NUMBERED } backup;
    const char *suffix;
    enum { NC_REPLACE, NC_ASK, NC_KEEP } when_present;
    bool only_if_newer;
    nc_file_map created;
} nc_targets;

void nc_take_target_option(nc_targets *targets, int option, const char *value);
/* Takes the destination out of the operands, which leaves the sources. It exits on bad usage. */
void nc_settle_targets(nc_targets *targets, nc_args *args);
char *nc_target_for(const nc_targets *targets, char *source);
/* Whether both paths are the very same entry of a folder, and not merely links to one file. */
bool nc_same_entry(const char *a, const char *b);

typedef struct {
    const char *from, *to;
    struct stat source, target;
    bool target_exists, is_operand;
    char *backup; /* the name that the old target now has */
} nc_transfer;

typedef enum { NC_PROCEED, NC_SKIP, NC_REFUSED } nc_verdict;
/* Decides whether an existing target may be replaced, and backs it up if that was asked for. */
nc_verdict nc_clear_the_way(nc_targets *targets, nc_transfer *transfer);
bool nc_back_up(const nc_targets *targets, nc_transfer *transfer);
/* After a failure, puts the backup back. */
void nc_restore_backup(const nc_transfer *transfer);
/* Remembers a target, so that a later operand of the same name cannot overwrite it. */
void nc_note_created(nc_targets *targets, const nc_transfer *transfer);
/* With -v, prints "PREFIX'from' -> 'to'". */
void nc_announce(const nc_targets *targets, const nc_transfer *transfer, const char *prefix);

/* copy.c */

typedef struct {
    nc_targets targets;
    nc_follow follow;
    enum { NC_COPY_DATA, NC_COPY_NO_DATA, NC_COPY_AS_LINK, NC_COPY_AS_SYMLINK } method;
    bool is_recursive, forces, removes_first, stays_on_device, is_move;
    bool keeps_mode, resets_mode, keeps_times, keeps_links;
    nc_file_map copies;
} nc_copying;

/* Returns whether all of it was copied. */
bool nc_copy_tree(nc_copying *how, const char *from, const char *to);
bool nc_copy_attributes(const nc_copying *how, const char *to, const struct stat *source);

/* rm.c */

typedef struct {
    bool is_recursive, removes_empty, ignores_missing, asks, is_verbose, stays_on_device, may_remove_root;
} nc_removal;

bool nc_remove_tree(const char *path, const nc_removal *how);

#endif
