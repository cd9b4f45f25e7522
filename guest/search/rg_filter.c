/* Globs decide first, then ignore files, then types. A hidden name needs one of them to ask for it. */
#include "search/rg_filter.h"

static const char *const ignore_files[NC_RG_KINDS] = {".rgignore", ".ignore", ".gitignore", ".git/info/exclude"};

bool nc_rg_load_rules(const nc_rg_filter *filter, nc_rg_rules *rules, const char *path) {
    nc_reader in;
    if (!nc_reader_try_open(&in, path)) return false;
    nc_span line;
    for (int number = 1; nc_read_line(&in, &line, '\n'); number++) {
        const char *error = nc_rg_add_rule(rules, line, filter->folds_ignores);
        if (error && !filter->is_silent)
            nc_warn("%s: line %d: error parsing glob '%.*s': %s", path, number, (int)line.len, line.ptr, error);
    }
    int error = in.error;
    in.error = 0;
    nc_reader_close(&in);
    return !(errno = error);
}

/* The absolute path of `name` in the folder whose path is the first `prefix_len` bytes. */
static const char *path_in(nc_rg_filter *filter, size_t prefix_len, const char *name) {
    filter->absolute.len = prefix_len;
    nc_buffer_adds(&filter->absolute, name);
    return nc_buffer_string(&filter->absolute);
}

/* Adds the folder whose path, but for its final slash, is in `absolute`. */
static void push_folder(nc_rg_filter *filter, bool reads_rules) {
    nc_buffer_addc(&filter->absolute, '/');
    nc_rg_folder folder = {.prefix_len = filter->absolute.len};
    folder.is_repository = access(path_in(filter, folder.prefix_len, ".git"), F_OK) == 0;
    for (int kind = 0; reads_rules && kind < NC_RG_KINDS; kind++)
        if (!filter->skips[kind] && (kind != NC_RG_GIT_EXCLUDE || folder.is_repository))
            nc_rg_load_rules(filter, &folder.rules[kind], path_in(filter, folder.prefix_len, ignore_files[kind]));
    NC_APPEND(filter->folders, folder);
}

static size_t innermost_prefix(const nc_rg_filter *filter) {
    return filter->folders.count ? filter->folders.items[filter->folders.count - 1].prefix_len : 0;
}

void nc_rg_enter(nc_rg_filter *filter, const nc_walk *walk) {
    if (walk->depth) {
        path_in(filter, innermost_prefix(filter), walk->name);
        push_folder(filter, true);
        return;
    }
    char *root = realpath(walk->path, NULL), *rest = root && root[1] ? root : (char[]){""};
    for (const char *name; (name = strsep(&rest, "/"));) {
        path_in(filter, innermost_prefix(filter), name);
        push_folder(filter, !rest || !filter->skips_parents);
    }
    free(root);
}

void nc_rg_leave(nc_rg_filter *filter, const nc_walk *walk) {
    do {
        nc_rg_folder *folder = &filter->folders.items[--filter->folders.count];
        for (int kind = 0; kind < NC_RG_KINDS; kind++) nc_rg_rules_dispose(&folder->rules[kind]);
    } while (!walk->depth && filter->folders.count);
}

/* Of each kind, the nearest file that has an opinion decides. Git's count only within the nearest repository. */
static nc_rg_verdict ask_ignore_files(nc_rg_filter *filter, const char *name, const char *relative, bool is_folder) {
    const char *absolute = path_in(filter, innermost_prefix(filter), name);
    const nc_rg_folder *folders = filter->folders.items;
    size_t repository = filter->folders.count;
    while (repository && !folders[repository - 1].is_repository) repository--;
    bool obeys_git = repository || filter->needs_no_git;
    nc_rg_verdict verdict = NC_RG_UNDECIDED;
    for (int kind = 0; kind < (obeys_git ? NC_RG_KINDS : NC_RG_GITIGNORE); kind++) {
        size_t outermost = kind >= NC_RG_GITIGNORE && repository ? repository - 1 : 0;
        for (size_t i = filter->folders.count; !verdict && i-- > outermost;)
            verdict = nc_rg_judge(&folders[i].rules[kind], absolute + folders[i].prefix_len, is_folder);
    }
    if (!verdict && obeys_git) verdict = nc_rg_judge(&filter->global_rules, relative, is_folder);
    return verdict ? verdict : nc_rg_judge(&filter->extra_rules, relative, is_folder);
}

/* Once a rule asks for some files, those that no rule mentions are left out. */
static nc_rg_verdict ask_selection(const nc_rg_rules *rules, const char *path, bool is_folder) {
    nc_rg_verdict verdict = nc_rg_judge(rules, path, is_folder);
    for (size_t i = 0; !verdict && !is_folder && i < rules->count; i++)
        if (rules->items[i].is_negated) verdict = NC_RG_IGNORED;
    return verdict;
}

bool nc_rg_wants(nc_rg_filter *filter, const nc_walk *walk) {
    bool is_folder = walk->type == NC_TYPE_DIRECTORY;
    const char *relative = walk->path + (nc_starts_with(walk->path, "./") ? 2 : 0);
    nc_rg_verdict verdict = ask_selection(&filter->globs, relative, is_folder);
    if (verdict) return verdict == NC_RG_WANTED;
    verdict = ask_ignore_files(filter, walk->name, relative, is_folder);
    nc_rg_verdict by_type = is_folder ? NC_RG_UNDECIDED : ask_selection(&filter->type_rules, walk->name, false);
    if (verdict == NC_RG_IGNORED || by_type == NC_RG_IGNORED) return false;
    return verdict || by_type || filter->shows_hidden || *walk->name != '.';
}
