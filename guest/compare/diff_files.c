/* Which files diff compares, and what it says of those that it does not compare line by line. */
#include <strings.h>
#include <time.h>

#include "common/glob.h"
#include "common/walk.h"
#include "compare/diff.h"

enum { BINARY_PROBE = 4096 };

/* The folders that are being compared, innermost first. */
typedef struct folders {
    const diff_file *files;
    const struct folders *parent;
} folders;

static int compare_paths(const char *names[2], const bool is_listed[2], const folders *parent);

static int trouble_with(const char *name) {
    nc_warn_errno("%s", name);
    return DIFF_TROUBLE;
}

static const char *label_of(const diff_file files[2], int side) {
    return nc_diff.labels[side] ? nc_diff.labels[side] : files[side].name;
}

static int say(int status, const char *kind, const diff_file files[2], const char *verdict) {
    nc_printf("%s %s and %s%s\n", kind, label_of(files, 0), label_of(files, 1), verdict);
    return status;
}

static bool is_folder(const diff_file *file) { return S_ISDIR(file->status.st_mode); }
static bool is_stdin(const diff_file *file) { return nc_equal(file->name, "-"); }

static bool is_same_file(const diff_file *a, const diff_file *b) {
    if (a->is_absent || b->is_absent) return false;
    if (is_stdin(a) || is_stdin(b)) return is_stdin(a) && is_stdin(b);
    return a->status.st_ino && a->status.st_ino == b->status.st_ino && a->status.st_dev == b->status.st_dev;
}

/* Contents */

static void strip_returns(nc_span *text) {
    char *to = (char *)text->ptr;
    for (size_t i = 0; i < text->len; i++)
        if (text->ptr[i] != '\r' || text->ptr[i + 1] != '\n') *to++ = text->ptr[i];
    text->len = (size_t)(to - text->ptr);
}

static bool is_binary(const diff_file *file) {
    return !nc_diff.is_text && memchr(file->text.ptr, 0, NC_MIN(file->text.len, BINARY_PROBE));
}

static bool prints_common_lines(void) {
    if (nc_diff.is_brief) return false;
    if (nc_diff.style == DIFF_MERGED) return true;
    return nc_diff.style == DIFF_COLUMNS && !nc_diff.hides_common;
}

static bool ignores_something(void) {
    const diff_settings *d = &nc_diff;
    return d->ignores_case || d->ignores_tabs || d->ignores_trailing_space || d->ignores_space_change ||
           d->ignores_space || d->ignores_blank_lines || d->ignored.count;
}

static void put_command(const diff_file files[2]) {
    nc_printf("diff%s", nc_diff.switches);
    for (int side = 0; side < 2; side++) nc_putc(' '), nc_diff_put_name(label_of(files, side));
    nc_putc('\n');
}

static int compare_lines(diff_file files[2], bool is_nested) {
    for (int side = 0; side < 2; side++) files[side].content = nc_split_lines(files[side].text);
    diff_changes changes = nc_diff_lines(files);
    int status = DIFF_SAME;
    for (size_t i = 0; i < changes.count; i++)
        if (!changes.items[i].is_ignored) status = DIFF_DIFFERENT;
    if (nc_diff.is_brief && status) say(status, "Files", files, " differ");
    if (!nc_diff.is_brief && (status || prints_common_lines())) {
        if (is_nested) put_command(files);
        nc_diff_print(files, &changes);
    }
    for (int side = 0; side < 2; side++) {
        if (nc_diff.style == DIFF_ED && !nc_diff.is_brief && files[side].text.len && !nc_has_newline(files[side].text))
            status = DIFF_TROUBLE, nc_warn("%s: No newline at end of file\n", label_of(files, side));
        free(files[side].content.lines);
    }
    free(changes.items);
    return status;
}

static int compare_texts(diff_file files[2], bool is_nested) {
    bool has_lines = !is_binary(&files[0]) && !is_binary(&files[1]);
    if (has_lines && nc_diff.strips_returns) strip_returns(&files[0].text), strip_returns(&files[1].text);
    if (nc_same_text(files[0].text, files[1].text) && !(has_lines && prints_common_lines())) return DIFF_SAME;
    if (has_lines && (!nc_diff.is_brief || ignores_something())) return compare_lines(files, is_nested);
    return say(DIFF_DIFFERENT, nc_diff.is_brief ? "Files" : "Binary files", files, " differ");
}

static int compare_contents(diff_file files[2], bool is_nested) {
    nc_reader readers[2];
    bool is_open[2] = {false, false};
    int status = DIFF_SAME;
    for (int side = 0; side < 2; side++) {
        diff_file *file = &files[side];
        file->text = side && is_same_file(&files[0], file) ? files[0].text : nc_span_of("");
        if (file->is_absent || file->text.len) continue;
        if ((is_open[side] = nc_reader_open(&readers[side], file->name))) file->text = nc_read_rest(&readers[side]);
        if (!is_open[side] || readers[side].error) status = DIFF_TROUBLE;
    }
    if (!status) status = compare_texts(files, is_nested);
    for (int side = 0; side < 2; side++)
        if (is_open[side]) nc_reader_close(&readers[side]);
    return status;
}

static int compare_links(const diff_file files[2]) {
    static char targets[2][NC_PATH_MAX];
    nc_span texts[2];
    for (int side = 0; side < 2; side++) {
        ssize_t len = readlink(files[side].name, targets[side], sizeof targets[side]);
        if (len < 0) return trouble_with(files[side].name);
        texts[side] = (nc_span){targets[side], (size_t)len};
    }
    return nc_same_text(texts[0], texts[1]) ? DIFF_SAME : say(DIFF_DIFFERENT, "Symbolic links", files, " differ");
}

/* Folders */

typedef NC_LIST(const char *) name_list;

static int order_names(const char *a, const char *b) {
    return nc_diff.ignores_name_case ? strcasecmp(a, b) : strcmp(a, b);
}

static int order_entries(const void *a, const void *b) {
    const char *first = *(const char *const *)a, *second = *(const char *const *)b;
    int order = order_names(first, second);
    return order ? order : strcmp(first, second);
}

static bool is_excluded(const char *name) {
    for (size_t i = 0; i < nc_diff.excluded.count; i++)
        if (nc_glob_matches(nc_diff.excluded.items[i], name, nc_diff.ignores_name_case ? NC_GLOB_CASEFOLD : 0))
            return true;
    return false;
}

static name_list choose_names(const nc_buffer *entries, const char *first) {
    name_list names = {0};
    for (const char *name = NULL; (name = nc_next_entry(entries, name));)
        if (!is_excluded(name) && !(first && order_names(name, first) < 0)) NC_APPEND(names, name);
    if (nc_diff.ignores_name_case && names.count)
        qsort((void *)names.items, names.count, sizeof(char *), order_entries);
    NC_APPEND(names, NULL);
    return names;
}

static int compare_entry(const folders *here, const char *old_name, const char *new_name) {
    bool is_listed[2] = {old_name, new_name};
    int absent = !new_name;
    if (!is_listed[absent] && !nc_diff.treats_absent_as_empty[absent]) {
        nc_printf("Only in %s: %s\n", here->files[!absent].name, absent ? old_name : new_name);
        return DIFF_DIFFERENT;
    }
    char *paths[2] = {nc_join_path(here->files[0].name, old_name ? old_name : new_name),
                      nc_join_path(here->files[1].name, new_name ? new_name : old_name)};
    int status = compare_paths((const char *[]){paths[0], paths[1]}, is_listed, here);
    free(paths[0]), free(paths[1]);
    return status;
}

static bool is_own_ancestor(const folders *here, int side) {
    for (const folders *above = here->parent; above; above = above->parent)
        if (is_same_file(&above->files[side], &here->files[side])) return true;
    return here->files[side].is_absent;
}

static int compare_folders(const folders *here) {
    if ((is_own_ancestor(here, 0) && is_own_ancestor(here, 1)) || nc_stack_is_low((uintptr_t)&here)) {
        nc_warn("%s: recursive directory loop", here->files[here->files[0].is_absent].name);
        return DIFF_TROUBLE;
    }
    nc_buffer entries[2] = {0};
    name_list names[2];
    int status = DIFF_SAME;
    for (int side = 0; side < 2; side++) {
        const diff_file *folder = &here->files[side];
        if (!folder->is_absent && !nc_list_folder(&entries[side], folder->name)) status = trouble_with(folder->name);
        names[side] = choose_names(&entries[side], here->parent ? NULL : nc_diff.first_name);
    }
    bool is_readable = !status;
    for (const char **old = names[0].items, **new = names[1].items; is_readable && (*old || *new);) {
        int order = !*old ? 1 : !*new ? -1 : order_names(*old, *new);
        int result = compare_entry(here, order <= 0 ? *old++ : NULL, order >= 0 ? *new++ : NULL);
        status = NC_MAX(status, result);
    }
    for (int side = 0; side < 2; side++) free(entries[side].ptr), free((void *)names[side].items);
    return status;
}

/* Either kind */

static const char *kind_of(const struct stat *status) {
    if (S_ISREG(status->st_mode)) return status->st_size ? "regular file" : "regular empty file";
    if (S_ISDIR(status->st_mode)) return "directory";
    return S_ISLNK(status->st_mode) ? "symbolic link" : S_ISFIFO(status->st_mode) ? "fifo" : "character special file";
}

static int compare_found(diff_file files[2], const folders *parent) {
    mode_t types[2] = {files[0].status.st_mode & S_IFMT, files[1].status.st_mode & S_IFMT};
    if (S_ISDIR(types[0]) && S_ISDIR(types[1])) {
        if (nc_diff.style == DIFF_MERGED) nc_die("-D option not supported with directories");
        if (!parent || nc_diff.is_recursive) return compare_folders(&(folders){files, parent});
        nc_printf("Common subdirectories: %s and %s\n", files[0].name, files[1].name);
        return DIFF_SAME;
    }
    bool has_links = S_ISLNK(types[0]) || S_ISLNK(types[1]);
    bool are_links = S_ISLNK(types[0]) && S_ISLNK(types[1]);
    if (!are_links && (has_links || (parent && !(S_ISREG(types[0]) && S_ISREG(types[1]))))) {
        nc_printf("File %s is a %s while file %s is a %s\n", label_of(files, 0), kind_of(&files[0].status),
                  label_of(files, 1), kind_of(&files[1].status));
        return DIFF_DIFFERENT;
    }
    int status = are_links ? compare_links(files) : compare_contents(files, parent);
    return !status && nc_diff.reports_same ? say(status, "Files", files, " are identical") : status;
}

/* Returns 0 or an errno. */
static int look_up(diff_file *file) {
    if (!is_stdin(file)) return (nc_diff.keeps_links ? lstat : stat)(file->name, &file->status) ? errno : 0;
    if (fstat(0, &file->status) != 0) return errno;
    clock_gettime(CLOCK_REALTIME, &file->status.st_mtim);
    return 0;
}

/* A file and a folder stand for the file and its namesake in the folder. */
static int compare_with_namesake(const diff_file files[2]) {
    int side = is_folder(&files[1]);
    if (is_stdin(&files[!side])) nc_die("cannot compare '-' to a directory");
    diff_file pair[2] = {files[0], files[1]};
    pair[side].name = nc_join_path(files[side].name, nc_base_name(files[!side].name));
    if (look_up(&pair[side])) return trouble_with(pair[side].name);
    return compare_found(pair, NULL);
}

static int compare_paths(const char *names[2], const bool is_listed[2], const folders *parent) {
    diff_file files[2] = {{names[0]}, {names[1]}};
    int errors[2], status = DIFF_SAME;
    for (int side = 0; side < 2; side++) errors[side] = is_listed[side] ? look_up(&files[side]) : ENOENT;
    for (int side = 0; side < 2; side++) {
        bool may_be_absent = !is_listed[side] || (!parent && nc_diff.treats_absent_as_empty[side] && !errors[!side]);
        files[side].is_absent = errors[side] == ENOENT && may_be_absent;
        if (files[side].is_absent) files[side].status = (struct stat){.st_mode = files[!side].status.st_mode};
        if (errors[side] && !files[side].is_absent) errno = errors[side], status = trouble_with(names[side]);
    }
    if (status) return status;
    if (!parent && is_folder(&files[0]) != is_folder(&files[1])) return compare_with_namesake(files);
    return compare_found(files, parent);
}

int nc_diff_operands(const char *old_name, const char *new_name) {
    return compare_paths((const char *[]){old_name, new_name}, (bool[]){true, true}, NULL);
}
