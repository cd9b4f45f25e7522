/* A script writes the .gitignore files, so matching never backtracks more than one star, and has a budget. */
#include "workspace/filter.h"

#include <ctype.h>

enum { IGNORE_FILE_MAX = 1 << 20, MOST_STEPS = 1 << 30 };
enum { INCLUDED = 1, EXCLUDED = 2, IGNORED = 4 };

bool nc_pattern_parse(nc_pattern *out, nacre_str line) {
    if (line.len && line.ptr[line.len - 1] == '\r') line.len--;
    while (line.len && line.ptr[line.len - 1] == ' ' && (line.len < 2 || line.ptr[line.len - 2] != '\\')) line.len--;
    if (line.len == 0 || *line.ptr == '#') return false;
    out->is_negated = *line.ptr == '!';
    line = nc_str_from(line, out->is_negated);
    out->wants_folder = line.len && line.ptr[line.len - 1] == '/';
    line.len -= out->wants_folder;
    out->is_anchored = nc_str_has(line, '/');
    out->text = nc_str_from(line, line.len && *line.ptr == '/');
    return out->text.len > 0;
}

/* Takes [:name:] off the front of the text, if it is there. */
static bool take_class(bool *is_in, nacre_str *text, uint8_t byte) {
    static const struct {
        const char *name;
        int (*has)(int);
    } classes[] = {{"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:blank:]", isblank}, {"[:cntrl:]", iscntrl},
                   {"[:digit:]", isdigit}, {"[:graph:]", isgraph}, {"[:lower:]", islower}, {"[:print:]", isprint},
                   {"[:punct:]", ispunct}, {"[:space:]", isspace}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit}};
    for (size_t i = 0; *text->ptr == '[' && i < NC_COUNT(classes); i++) {
        if (!nc_str_starts(*text, nacre_cstr(classes[i].name))) continue;
        *is_in |= byte < 128 && classes[i].has(byte);
        *text = nc_str_from(*text, strlen(classes[i].name));
        return true;
    }
    return false;
}

/* Gives -1 for a backslash at the end. */
static int take_literal(nacre_str *text) {
    size_t at = *text->ptr == '\\';
    int byte = at < text->len ? (uint8_t)text->ptr[at] : -1;
    *text = nc_str_from(*text, NC_MIN(at + 1, text->len));
    return byte;
}

static bool take_set(nacre_str *text, uint8_t byte) {
    bool is_negated = text->len && (*text->ptr == '!' || *text->ptr == '^'), is_in = false;
    *text = nc_str_from(*text, is_negated);
    for (bool is_first = true; text->len && (is_first || *text->ptr != ']'); is_first = false) {
        if (take_class(&is_in, text, byte)) continue;
        int low = take_literal(text), high = low;
        if (text->len > 1 && text->ptr[0] == '-' && text->ptr[1] != ']') {
            *text = nc_str_from(*text, 1);
            high = take_literal(text);
        }
        is_in |= byte == low || (byte > low && byte <= high);
    }
    if (text->len == 0) return false;
    *text = nc_str_from(*text, 1);
    return is_in != is_negated;
}

static bool take_one(nacre_str *text, uint8_t byte) {
    char first = *text->ptr;
    if (first != '?' && first != '[') return take_literal(text) == byte;
    *text = nc_str_from(*text, 1);
    return first == '?' || take_set(text, byte);
}

static bool name_matches(nacre_str text, nacre_str name, int64_t *steps) {
    nacre_str star = {0}, star_name = {0};
    while (*steps > 0 && (text.len || name.len)) {
        size_t before = text.len;
        if (text.len && *text.ptr == '*') {
            star = text = nc_str_from(text, 1);
            star_name = name;
        } else if (text.len && name.len && take_one(&text, (uint8_t)*name.ptr)) {
            name = nc_str_from(name, 1);
        } else {
            *steps -= (int64_t)(before - text.len) + 1;
            if (star_name.len == 0) return false;
            text = star;
            name = star_name = nc_str_from(star_name, 1);
            continue;
        }
        *steps -= (int64_t)(before - text.len);
    }
    return *steps > 0;
}

static bool path_matches(nacre_str text, nacre_str path, int64_t *steps) {
    nacre_str stars = {0}, stars_path = {0}, part, name;
    while (*steps > 0 && (text.ptr || path.ptr)) {
        bool has_part = nc_str_split(&part, &text, '/');
        *steps -= 1 + (has_part ? (int64_t)part.len / 16 : 0);
        if (has_part && nc_str_is(part, "**")) {
            if (!text.ptr) return path.ptr != NULL;
            stars = text;
            stars_path = path;
        } else if (!has_part || !nc_str_split(&name, &path, '/') || !name_matches(part, name, steps)) {
            if (!nc_str_split(&name, &stars_path, '/')) return false;
            text = stars;
            path = stars_path;
        }
    }
    return *steps > 0;
}

/* The last pattern that matches decides: 1, or -1 if it is negated. Without one it gives 0. */
static int judge(const nc_patterns *patterns, const nc_record *record, size_t folder_length, int64_t *steps) {
    if (patterns->count == 0) return 0;
    const char *slash = memrchr(record->path.ptr, '/', record->path.len);
    nacre_str name = nc_str_from(record->path, slash ? (size_t)(slash - record->path.ptr) + 1 : 0);
    for (size_t i = patterns->count; i-- > 0 && --*steps > 0;) {
        const nc_pattern *pattern = &patterns->items[i];
        if (pattern->wants_folder && record->kind != NACRE_ENTRY_FOLDER) continue;
        if (pattern->is_anchored ? path_matches(pattern->text, nc_str_from(record->path, folder_length), steps)
                                 : name_matches(pattern->text, name, steps))
            return pattern->is_negated ? -1 : 1;
    }
    return 0;
}

typedef struct {
    nc_revision *tree;
    const nc_filter *filter;
    nc_arena arena;
    uint8_t *flags;
    nc_patterns *ignores; /* of each folder, and last of the top */
    int64_t steps;
} choice;

static nacre_status parse_ignores(nc_patterns *out, nc_arena *arena, nacre_str text, nacre_error *err) {
    size_t lines = 1;
    for (size_t i = 0; i < text.len; i++) lines += text.ptr[i] == '\n';
    text = nc_arena_copy(arena, nc_str_from(text, nc_str_starts(text, NC_LIT("\xEF\xBB\xBF")) ? 3 : 0));
    if (!text.ptr || (out->items = nc_arena_alloc(arena, lines, sizeof *out->items)) == NULL)
        return nc_out_of_memory(err);
    for (nacre_str line; nc_str_split(&line, &text, '\n');)
        out->count += nc_pattern_parse(&out->items[out->count], line);
    return NACRE_OK;
}

static nacre_status read_ignores(choice *self, nacre_error *err) {
    const nc_revision *tree = self->tree;
    nacre_status status = NACRE_OK;
    int64_t total = 0;
    for (size_t i = 0; status == NACRE_OK && i < tree->count; i++) {
        const nc_record *record = &tree->records[i];
        bool is_at_top = record->parent == NC_TOP;
        nacre_str name = nc_str_from(record->path, is_at_top ? 0 : tree->records[record->parent].path.len + 1);
        if (record->kind != NACRE_ENTRY_FILE || !nc_str_is(name, ".gitignore")) continue;
        if ((total += record->blob.size) > IGNORE_FILE_MAX)
            return nc_fail(err, NACRE_ELIMIT, "the .gitignore files have over 1 MiB in all; turn gitignore off");
        nacre_bytes text = {0};
        if ((status = self->filter->read(&text, record, self->filter->context, err)) == NACRE_OK)
            status = parse_ignores(&self->ignores[is_at_top ? tree->count : record->parent], &self->arena,
                                   (nacre_str){text.ptr, text.len}, err);
        nacre_bytes_free(&text);
    }
    return status;
}

static bool is_ignored(choice *self, const nc_record *record) {
    const nc_record *records = self->tree->records;
    for (uint32_t at = record->parent; at != NC_TOP; at = records[at].parent) {
        int verdict = judge(&self->ignores[at], record, records[at].path.len + 1, &self->steps);
        if (verdict) return verdict > 0;
    }
    return judge(&self->ignores[self->tree->count], record, 0, &self->steps) > 0;
}

static void decide(choice *self, size_t index) {
    const nc_filter *filter = self->filter;
    nc_record *record = &self->tree->records[index];
    unsigned flags = record->parent != NC_TOP ? self->flags[record->parent] : filter->include.count ? 0 : INCLUDED;
    if (!(flags & INCLUDED) && judge(&filter->include, record, 0, &self->steps) > 0) flags |= INCLUDED;
    if (!(flags & EXCLUDED) && judge(&filter->exclude, record, 0, &self->steps) > 0) flags |= EXCLUDED;
    if (!(flags & IGNORED) && filter->read && is_ignored(self, record)) flags |= IGNORED;
    self->flags[index] = (uint8_t)flags;
    record->is_chosen = flags == INCLUDED || (flags == (INCLUDED | IGNORED) && filter->tracked &&
                                              nc_revision_find(filter->tracked, record->path));
}

nacre_status nc_filter_choose(nc_revision *tree, const nc_filter *filter, nacre_error *err) {
    choice self = {tree, filter, .steps = MOST_STEPS};
    self.flags = nc_arena_alloc(&self.arena, tree->count + 1, 1);
    self.ignores = nc_arena_alloc(&self.arena, tree->count + 1, sizeof *self.ignores);
    nacre_status status = !self.flags || !self.ignores ? nc_out_of_memory(err)
                          : filter->read               ? read_ignores(&self, err)
                                                       : NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < tree->count; i++) decide(&self, i);
    for (size_t i = tree->count; status == NACRE_OK && i-- > 0;)
        if (tree->records[i].is_chosen && tree->records[i].parent != NC_TOP)
            tree->records[tree->records[i].parent].is_chosen = true;
    nc_arena_dispose(&self.arena);
    if (status != NACRE_OK || self.steps > 0) return status;
    return nc_fail(err, NACRE_ELIMIT, "the patterns and .gitignore files take too long to match; use fewer");
}
