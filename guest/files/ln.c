/* ln and link: make links. */
#include "files/copy.h"

static const nc_option options[] = {NC_TARGET_OPTIONS,
                                    {'f', "force"},
                                    {'i', "interactive"},
                                    {'L', "logical"},
                                    {'n', "no-dereference"},
                                    {'P', "physical"},
                                    {'r', "relative"},
                                    {'s', "symbolic"},
                                    {'d', "directory", NC_UNSUPPORTED},
                                    {'F', NULL, NC_UNSUPPORTED},
                                    {0}};

static nc_targets targets;
static bool is_symbolic, is_relative, is_logical;

static const char *relative_target(const nc_transfer *transfer) {
    char *folder = nc_canonical_path(nc_dir_name(transfer->to), NC_ANY_MAY_BE_MISSING, true);
    char *target = nc_canonical_path(transfer->from, NC_ANY_MAY_BE_MISSING, true);
    return folder && target ? nc_relative_path(target, folder) : transfer->from;
}

static bool clear_the_way(nc_transfer *transfer) {
    if ((targets.when_present == NC_KEEP && !targets.backup) || lstat(transfer->to, &transfer->target) != 0)
        return true;
    if (S_ISDIR(transfer->target.st_mode))
        return nc_fail("%s: cannot overwrite directory", nc_quote_if_needed(transfer->to));
    if (!(is_symbolic && targets.backup) && nc_same_entry(transfer->from, transfer->to))
        return nc_fail("%s and %s are the same file", nc_quote(transfer->from), nc_quote(transfer->to));
    if (targets.when_present == NC_ASK && !nc_confirm("replace %s", nc_quote(transfer->to))) return false;
    if (targets.backup) return nc_back_up(&targets, transfer);
    return unlink(transfer->to) == 0 || nc_fail_errno("cannot remove %s", nc_quote(transfer->to));
}

static bool create(const char *from, const char *to) {
    if (is_symbolic) {
        if (symlink(from, to) == 0) return true;
        return nc_fail_errno("failed to create symbolic link %s%s", nc_quote(to), *from ? "" : " -> ''");
    }
    const char *real = is_logical ? realpath(from, NULL) : NULL;
    if (link(real ? real : from, to) == 0) return true;
    if (errno == EEXIST || errno == EROFS || errno == ENOSPC)
        return nc_fail_errno("failed to create hard link %s", nc_quote(to));
    return nc_fail_errno("failed to create hard link %s => %s", nc_quote(to), nc_quote(from));
}

static bool make_link(nc_transfer *transfer) {
    if (!is_symbolic) {
        if ((is_logical ? stat : lstat)(transfer->from, &transfer->source) != 0)
            return nc_fail_errno("failed to access %s", nc_quote(transfer->from));
        if (S_ISDIR(transfer->source.st_mode))
            return nc_fail("%s: hard link not allowed for directory", nc_quote_if_needed(transfer->from));
    }
    const char *from = is_relative ? relative_target(transfer) : transfer->from;
    if (!clear_the_way(transfer)) return false;
    if (!create(from, transfer->to)) return nc_restore_backup(transfer), false;
    if (targets.is_verbose && transfer->backup) nc_printf("%s ~ ", nc_quote(transfer->backup));
    if (targets.is_verbose) nc_printf("%s %c> %s\n", nc_quote(transfer->to), is_symbolic ? '-' : '=', nc_quote(from));
    return true;
}

static int ln_main(nc_args *args) {
    bool keeps_links = false;
    int when_present = NC_KEEP;
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'f': when_present = NC_REPLACE; break;
        case 'i': when_present = NC_ASK; break;
        case 'n': keeps_links = true; break;
        case 'r': is_relative = true; break;
        case 's': is_symbolic = true; break;
        case 'L':
        case 'P': is_logical = option == 'L'; break;
        default: nc_take_target_option(&targets, option, args->value);
        }
    }
    if (is_relative && !is_symbolic) nc_die("cannot do --relative without --symbolic");
    if (args->count == 1 && !targets.folder && !targets.is_never_folder) targets.folder = ".";
    if (keeps_links && args->count == 2 && !targets.folder && nc_link_target(args->operands[1]))
        targets.is_never_folder = true;
    nc_settle_targets(&targets, args);
    targets.when_present = when_present;
    for (int i = 0; i < args->count; i++)
        make_link(&(nc_transfer){args->operands[i], nc_target_for(&targets, args->operands[i])});
    return nc_status;
}

static int link_main(nc_args *args) {
    while (nc_next_option(args)) continue;
    nc_expect_operands(args, 2, 2);
    if (link(args->operands[0], args->operands[1]) != 0)
        nc_die_errno("cannot create link %s to %s", nc_quote(args->operands[1]), nc_quote(args->operands[0]));
    return 0;
}

static const char usage[] =
    "[OPTION]... SOURCE... [DEST]\n"
    "Make DEST a link to SOURCE, or link to each SOURCE in the directory DEST.\n"
    "  -s, --symbolic              make symbolic links, not hard ones\n"
    "  -f, --force                 replace existing files\n"
    "  -i, --interactive           ask before replacing them\n"
    "  -L, -P                      follow a SOURCE that is a symbolic link, or not (the default)\n"
    "  -n, --no-dereference        do not follow a DEST that is a link to a directory\n"
    "  -r, --relative              with -s, make the link relative to where it is\n" NC_TARGET_USAGE;

NC_COMMAND("ln", ln_main, options, usage);
NC_COMMAND("link", link_main, NULL, "FILE1 FILE2\nMake FILE2 a hard link to FILE1.\n");
