/* Pathname expansion. */
#include "sh/expand/expand.h"

enum { LISTING_BYTES = 1024 };

typedef struct {
    sh_list paths;
    unsigned flags;
} globber;

/* Each name has its NC_TYPE_* in the byte before it. */
sh_list sh_list_folder(const char *path) {
    sh_list names = {0};
    int64_t fd = sh_sys(NC_SYS_OPEN, nc_text(*path ? path : "."), NC_O_READ | NC_O_DIRECTORY), size;
    if (fd < 0) return names;
    do {
        char *entries = sh_arena_alloc(&sh_scratch, LISTING_BYTES);
        size = sh_sys(NC_SYS_READDIR, fd, nc_bytes(entries, LISTING_BYTES));
        for (const char *at = entries; at - entries < size; at += strlen(at) + 1)
            if (!sh_equal(at + 1, ".") && !sh_equal(at + 1, "..")) sh_push(&names, at + 1);
    } while (size > 0);
    sh_sys(NC_SYS_CLOSE, fd);
    return names;
}

static char *joined(const char *folder, const char *name, const char *slashes) {
    return sh_join((char *[]){(char *)folder, (char *)name, (char *)slashes}, 3, "");
}

static bool asks_for_dot(const char *pattern) {
    if (pattern[*pattern == '\\'] == '.') return true;
    return pattern[1] == '(' && *pattern != '!' &&
           (strstr(pattern, "(.") || strstr(pattern, "|.") || strstr(pattern, ")."));
}

static void descend(globber *g, const char *folder, const char *pattern);

/* Two stars match any depth of folders, but do not go on through links. */
static void descend_everywhere(globber *g, const char *folder, const char *rest, bool is_last) {
    sh_list names = sh_list_folder(folder);
    if (!is_last) descend(g, folder, rest);
    for (size_t i = 0; i < names.count && !sh.unwind; i++) {
        const char *name = names.items[i];
        if (*name == '.' && !sh.options[SH_DOTGLOB]) continue;
        if (is_last) sh_push(&g->paths, joined(folder, name, ""));
        if (name[-1] == NC_TYPE_DIRECTORY)
            descend_everywhere(g, joined(folder, name, "/"), rest, is_last);
        else if (name[-1] == NC_TYPE_SYMLINK && !is_last && (!*rest || *folder))
            descend(g, joined(folder, name, "/"), rest);
    }
}

static void descend_matches(globber *g, const char *folder, const char *head, const char *slashes, const char *rest) {
    sh_list names = sh_list_folder(folder);
    bool wants_dot = asks_for_dot(head);
    if (wants_dot && !sh.options[SH_GLOBSKIPDOTS]) {
        sh_push(&names, ".");
        sh_push(&names, "..");
    }
    for (size_t i = 0; i < names.count && !sh.unwind; i++) {
        const char *name = names.items[i];
        if ((*name == '.' && !wants_dot && !sh.options[SH_DOTGLOB]) || !sh_match(head, name, g->flags)) continue;
        if (*slashes)
            descend(g, joined(folder, name, slashes), rest);
        else
            sh_push(&g->paths, joined(folder, name, ""));
    }
}

static void descend(globber *g, const char *folder, const char *pattern) {
    nc_stat status;
    if (!*pattern) {
        if (*folder && sh_stat(&status, folder, NC_O_NOFOLLOW)) sh_push(&g->paths, folder);
        return;
    }
    size_t len = strcspn(pattern, "/"), slash_count = strspn(pattern + len, "/");
    const char *head = sh_slice(pattern, len), *slashes = sh_slice(pattern + len, slash_count),
               *rest = pattern + len + slash_count;
    if (sh_is_too_deep()) return;
    if (!sh.options[SH_GLOBSTAR] || !sh_equal(head, "**")) {
        if (sh_has_wildcards(head))
            descend_matches(g, folder, head, slashes, rest);
        else
            descend(g, joined(folder, sh_unescape(head), slashes), rest);
    } else if (sh_starts_with(rest, "**") && (!rest[2] || rest[2] == '/')) {
        descend(g, folder, rest);
    } else {
        if (!slash_count) descend(g, folder, "");
        descend_everywhere(g, folder, rest, !slash_count);
    }
}

/* Here a slash is matched only by a slash, or by a star that ends the pattern. */
static bool matches_path(const char *pattern, const char *path, unsigned flags) {
    for (;;) {
        const char *pattern_end = strchrnul(pattern, '/'), *end = strchrnul(path, '/');
        if (!sh_match_span(sh_slice(pattern, (size_t)(pattern_end - pattern)), path, end, flags)) return false;
        if (!*pattern_end) return !*end || (pattern_end > pattern && pattern_end[-1] == '*');
        if (!*end) return false;
        pattern = pattern_end + 1;
        path = end + 1;
    }
}

static bool is_ignored(const char *path, const char *patterns, unsigned flags) {
    while (*patterns) {
        const char *end = patterns;
        for (int depth = 0; *end && (*end != ':' || depth > 0); end++)
            depth += sh_is_one_of(*end, "[(") - sh_is_one_of(*end, "])");
        if (matches_path(sh_slice(patterns, (size_t)(end - patterns)), path, flags)) return true;
        patterns = end + (*end != 0);
    }
    return sh_equal(path, ".") || sh_equal(path, "..");
}

bool sh_is_glob(const char *pattern) {
    bool is_open = false, has_slash_inside = false;
    for (const char *at = pattern; *at; at += 1 + (*at == '\\' && at[1])) {
        if (*at == '*' || *at == '?' || (*at == ']' && is_open)) return true;
        has_slash_inside |= is_open && *at == '/';
        is_open = *at == '[' || (is_open && *at != '/');
    }
    return !has_slash_inside && sh_has_wildcards(pattern);
}

sh_list sh_glob(const char *pattern) {
    globber g = {.flags = (sh_match_flags() & SH_MATCH_EXTENDED) | (sh.options[SH_NOCASEGLOB] ? SH_MATCH_ANY_CASE : 0)};
    descend(&g, "", pattern);
    sh_sort(g.paths.items, g.paths.count);
    const char *ignored = sh_get("GLOBIGNORE");
    if (!ignored || !*ignored) return g.paths;
    sh_list kept = {0};
    for (size_t i = 0; i < g.paths.count; i++)
        if (!is_ignored(g.paths.items[i], ignored, g.flags)) sh_push(&kept, g.paths.items[i]);
    return kept;
}
