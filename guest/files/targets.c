#include <stdio.h>

#include "files/copy.h"

static void choose_backup(nc_targets *targets, const char *control) {
    static const char *const names[] = {"none", "off", "simple", "never", "existing", "nil", "numbered", "t", NULL};
    const char *origin = control ? "backup type" : "$VERSION_CONTROL";
    if (!control) control = getenv("VERSION_CONTROL");
    targets->backup = control && *control ? nc_choose(origin, control, names) / 2 : NC_BACKUP_EXISTING;
}

void nc_take_target_option(nc_targets *targets, int option, const char *value) {
    switch (option) {
    case 'S':
        targets->suffix = value;
        if (!targets->backup) choose_backup(targets, NULL);
        break;
    case 'b':
    case NC_OPTION_BACKUP: choose_backup(targets, value); break;
    case 't':
        if (targets->folder) nc_die("multiple target directories specified");
        targets->folder = value;
        break;
    case 'T': targets->is_never_folder = true; break;
    case 'v': targets->is_verbose = true; break;
    case 'i': targets->when_present = NC_ASK; break;
    case 'n': targets->when_present = NC_KEEP; break;
    case 'u': targets->only_if_newer = true; break;
    case NC_OPTION_STRIP_SLASHES: targets->strips_slashes = true; break;
    default: break;
    }
}

void nc_settle_targets(nc_targets *targets, nc_args *args) {
    if (targets->backup && targets->when_present == NC_KEEP)
        nc_die_usage("options --backup and --no-clobber are mutually exclusive");
    if (!args->count) nc_die_usage("missing file operand");
    if (targets->folder) {
        if (targets->is_never_folder) nc_die("cannot combine --target-directory (-t) and --no-target-directory (-T)");
        if (!nc_is_folder(targets->folder)) nc_die_errno("target directory %s", nc_quote(targets->folder));
        return;
    }
    if (args->count == 1) nc_die_usage("missing destination file operand after %s", nc_quote(args->operands[0]));
    if (targets->is_never_folder && args->count > 2) nc_die_usage("extra operand %s", nc_quote(args->operands[2]));
    const char *last = args->operands[--args->count];
    if (!targets->is_never_folder && nc_is_folder(last))
        targets->folder = last;
    else if (args->count > 1)
        nc_die_errno("target %s", nc_quote(last));
    else
        targets->file = last;
}

char *nc_target_for(const nc_targets *targets, char *source) {
    if (targets->strips_slashes) nc_strip_slashes(source);
    if (targets->file) return nc_duplicate(targets->file, strlen(targets->file));
    char *name = nc_base_name(source),
         *path = nc_join_path(targets->folder, nc_equal(name, "..") || *name == '/' ? "." : name);
    free(name);
    return path;
}

bool nc_same_entry(const char *a, const char *b) {
    char *parts[] = {nc_base_name(a), nc_base_name(b), nc_dir_name(a), nc_dir_name(b)};
    struct stat first, second;
    bool is_same = nc_equal(parts[0], parts[1]) && !stat(parts[2], &first) && !stat(parts[3], &second) &&
                   nc_same_file(&first, &second);
    for (size_t i = 0; i < NC_COUNT(parts); i++) free(parts[i]);
    return is_same;
}

static unsigned long last_backup_number(const char *path) {
    char *folder = nc_dir_name(path), *name = nc_base_name(path), *start = nc_format("%s.~", name), *end;
    nc_buffer entries = {0};
    unsigned long last = 0;
    nc_list_folder(&entries, folder);
    for (const char *entry = NULL; (entry = nc_next_entry(&entries, entry));) {
        if (!nc_starts_with(entry, start)) continue;
        unsigned long number = strtoul(entry + strlen(start), &end, 10);
        if (nc_equal(end, "~")) last = NC_MAX(last, number);
    }
    free(folder), free(name), free(start), free(entries.ptr);
    return last;
}

static char *simple_backup_name(const nc_targets *targets, const char *path) {
    const char *suffix = targets->suffix ? targets->suffix : getenv("SIMPLE_BACKUP_SUFFIX");
    return nc_format("%s%s", path, suffix && *suffix && !strchr(suffix, '/') ? suffix : "~");
}

static char *backup_name(const nc_targets *targets, const char *path) {
    unsigned long last = targets->backup == NC_BACKUP_SIMPLE ? 0 : last_backup_number(path);
    if (last || targets->backup == NC_BACKUP_NUMBERED) return nc_format("%s.~%lu~", path, last + 1);
    return simple_backup_name(targets, path);
}

bool nc_back_up(const nc_targets *targets, nc_transfer *transfer) {
    char *name = backup_name(targets, transfer->to), *simple = simple_backup_name(targets, transfer->to);
    bool is_source = targets->backup != NC_BACKUP_NUMBERED && nc_same_entry(simple, transfer->from);
    free(simple);
    if (is_source)
        return nc_fail("backing up %s might destroy source;  %s not %s", nc_quote(transfer->to),
                       nc_quote(transfer->from), nc_equal(nc_program, "mv") ? "moved" : "copied");
    if (rename(transfer->to, name) != 0) return nc_fail_errno("cannot backup %s", nc_quote(transfer->to));
    transfer->backup = name;
    transfer->target_exists = false;
    return true;
}

void nc_restore_backup(const nc_transfer *transfer) {
    if (transfer->backup && rename(transfer->backup, transfer->to) != 0)
        nc_fail_errno("cannot un-backup %s", nc_quote(transfer->to));
}

static bool kinds_agree(const nc_transfer *transfer) {
    if (S_ISDIR(transfer->source.st_mode) == S_ISDIR(transfer->target.st_mode)) return true;
    if (S_ISDIR(transfer->target.st_mode))
        return nc_fail("cannot overwrite directory %s with non-directory", nc_quote(transfer->to));
    return nc_fail("cannot overwrite non-directory %s with directory %s", nc_quote(transfer->to),
                   nc_quote(transfer->from));
}

static bool was_just_created(nc_targets *targets, const nc_transfer *transfer) {
    if (!transfer->is_operand || !targets->created.count || targets->backup == NC_BACKUP_NUMBERED) return false;
    const char *path = *nc_file_map_at(&targets->created, &transfer->target);
    return path && nc_equal(path, transfer->to);
}

nc_verdict nc_clear_the_way(nc_targets *targets, nc_transfer *transfer) {
    bool is_move = nc_equal(nc_program, "mv"), is_folder = S_ISDIR(transfer->source.st_mode);
    if (!is_folder && targets->only_if_newer &&
        nc_compare_times(transfer->source.st_mtim, transfer->target.st_mtim) <= 0)
        return NC_SKIP;
    if (is_move || !is_folder) {
        if (targets->when_present == NC_KEEP) return NC_SKIP;
        if (targets->when_present == NC_ASK && !nc_confirm("overwrite %s", nc_quote(transfer->to))) return NC_SKIP;
    }
    if (!(is_move && targets->backup) && !kinds_agree(transfer)) return NC_REFUSED;
    if (!is_folder && was_just_created(targets, transfer)) {
        nc_fail("will not overwrite just-created %s with %s", nc_quote(transfer->to), nc_quote(transfer->from));
        return NC_REFUSED;
    }
    return !targets->backup || (is_folder && !is_move) || nc_back_up(targets, transfer) ? NC_PROCEED : NC_REFUSED;
}

void nc_note_created(nc_targets *targets, const nc_transfer *transfer) {
    struct stat status;
    if (transfer->is_operand && targets->folder && lstat(transfer->to, &status) == 0)
        *nc_file_map_at(&targets->created, &status) = nc_format("%s", transfer->to);
}

void nc_announce(const nc_targets *targets, const nc_transfer *transfer, const char *prefix) {
    if (!targets->is_verbose) return;
    nc_printf("%s%s -> %s", prefix, nc_quote(transfer->from), nc_quote(transfer->to));
    if (transfer->backup) nc_printf(" (backup: %s)", nc_quote(transfer->backup));
    nc_putc('\n');
}
