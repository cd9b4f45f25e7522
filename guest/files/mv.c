/* mv: move files. */
#include <stdio.h>

#include "files/copy.h"

static const nc_option options[] = {NC_TARGET_OPTIONS,
                                    {'f', "force"},
                                    {'i', "interactive"},
                                    {'n', "no-clobber"},
                                    {NC_OPTION_STRIP_SLASHES, "strip-trailing-slashes"},
                                    {'u', "update"},
                                    {'Z', "context", NC_UNSUPPORTED},
                                    {0}};

static nc_targets targets;

/* The source goes only once all of it has arrived. */
static bool move_between_mounts(const nc_transfer *transfer) {
    if (transfer->target_exists && remove(transfer->to) != 0)
        return nc_fail_errno("inter-device move failed: %s to %s; unable to remove target", nc_quote(transfer->from),
                             nc_quote(transfer->to));
    nc_copying how = {.targets.is_verbose = targets.is_verbose,
                      .is_recursive = true,
                      .is_move = true,
                      .keeps_mode = true,
                      .keeps_times = true,
                      .keeps_links = true};
    if (!nc_copy_tree(&how, transfer->from, transfer->to)) return false;
    nc_remove_tree(transfer->from, &(nc_removal){.is_recursive = true, .is_verbose = targets.is_verbose});
    return true;
}

static bool relocate(const nc_transfer *transfer) {
    if (rename(transfer->from, transfer->to) == 0) return nc_announce(&targets, transfer, "renamed "), true;
    if (errno == EXDEV) return move_between_mounts(transfer);
    if (errno == EINVAL)
        return nc_fail("cannot move %s to a subdirectory of itself, %s", nc_quote(transfer->from),
                       nc_quote(transfer->to));
    return nc_fail_errno("cannot move %s to %s", nc_quote(transfer->from), nc_quote(transfer->to));
}

static bool would_destroy_source(const nc_transfer *transfer) {
    if (targets.when_present == NC_KEEP) return false;
    if (targets.backup) return nc_same_entry(transfer->from, transfer->to);
    struct stat behind;
    return nc_same_file(&transfer->source, &transfer->target) ||
           (!S_ISLNK(transfer->target.st_mode) && stat(transfer->from, &behind) == 0 &&
            nc_same_file(&behind, &transfer->target));
}

static bool move(nc_transfer *transfer) {
    if (lstat(transfer->from, &transfer->source) != 0) return nc_fail_errno("cannot stat %s", nc_quote(transfer->from));
    transfer->target_exists = lstat(transfer->to, &transfer->target) == 0;
    if (!transfer->target_exists && errno != ENOENT) return nc_fail_errno("cannot stat %s", nc_quote(transfer->to));
    if (transfer->target_exists && would_destroy_source(transfer))
        return nc_fail("%s and %s are the same file", nc_quote(transfer->from), nc_quote(transfer->to));
    if (transfer->target_exists && nc_clear_the_way(&targets, transfer) != NC_PROCEED) return false;
    if (relocate(transfer)) return true;
    nc_restore_backup(transfer);
    return false;
}

static int mv_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        if (option == 'f') targets.when_present = NC_REPLACE;
        nc_take_target_option(&targets, option, args->value);
    }
    nc_settle_targets(&targets, args);
    for (int i = 0; i < args->count; i++) {
        char *to = nc_target_for(&targets, args->operands[i]);
        nc_transfer transfer = {args->operands[i], to, .is_operand = true};
        if (move(&transfer)) nc_note_created(&targets, &transfer);
        free(to);
    }
    return nc_status;
}

static const char usage[] = "[OPTION]... SOURCE... DEST\n"
                            "Rename SOURCE to DEST, or move each SOURCE into the directory DEST.\n"
                            "  -f, --force                 overwrite without asking (the default)\n"
                            "  -i, --interactive           ask before overwriting\n"
                            "  -n, --no-clobber            overwrite nothing\n"
                            "  -u, --update                overwrite only older files\n" NC_TARGET_USAGE;

NC_COMMAND("mv", mv_main, options, usage);
