/* Globs as .gitignore has them, with {a,b} besides. Each becomes a regular expression over a relative path. */
#include "search/rg_filter.h"

static void add_literal(nc_buffer *out, char c) {
    if (c && strchr("\\.[]()*+?{}|^$", c)) nc_buffer_addc(out, '\\');
    nc_buffer_addc(out, c);
}

/* Returns the end of the class that `at` is just inside, or NULL. */
static const char *add_class(nc_buffer *out, const char *at, const char *end) {
    bool is_negated = at < end && (*at == '!' || *at == '^');
    const char *first = at + is_negated, *stop = first < end ? nc_find_byte(first + 1, end, ']') : NULL;
    if (!stop) return NULL;
    nc_buffer_adds(out, is_negated ? "[^" : "[");
    nc_buffer_add(out, first, stop + 1 - first);
    return stop + 1;
}

/* Two stars cross folders only if they are a whole part of the path. Returns the end of what it took. */
static const char *add_stars(nc_buffer *out, const char *start, const char *at, const char *end) {
    bool is_double = end - at >= 2 && at[1] == '*' && (at == start || at[-1] == '/');
    if (is_double && at + 2 == end) return nc_buffer_adds(out, ".+"), end;
    if (is_double && at[2] == '/') return nc_buffer_adds(out, "(.*/)?"), at + 3;
    nc_buffer_adds(out, "[^/]*");
    return at + 1;
}

static const char *translate(nc_buffer *out, const char *start, const char *end) {
    int depth = 0;
    for (const char *at = start; at < end;) {
        char c = *at++;
        if (c == '*') {
            at = add_stars(out, start, at - 1, end);
        } else if (c == '?') {
            nc_buffer_adds(out, "[^/]");
        } else if (c == '[') {
            if (!(at = add_class(out, at, end))) return "unclosed character class; missing ']'";
        } else if (c == '{' || (depth && (c == '}' || c == ','))) {
            depth += (c == '{') - (c == '}');
            nc_buffer_addc(out, c == '{' ? '(' : c == '}' ? ')' : '|');
        } else if (c == '\\' && at == end) {
            return "dangling '\\'";
        } else {
            add_literal(out, c == '\\' ? *at++ : c);
        }
    }
    return depth ? "unclosed alternate group; missing '}' (maybe escape '{' with '[{]'?)" : NULL;
}

const char *nc_rg_add_rule(nc_rg_rules *rules, nc_span line, bool folds) {
    const char *at = line.ptr, *end = at + line.len;
    while (end > at && strchr(" \t\r", end[-1]) && (end - at < 2 || end[-2] != '\\')) end--;
    if (at == end || *at == '#') return NULL;
    nc_rg_rule rule = {.is_negated = *at == '!'};
    at += rule.is_negated;
    rule.is_for_folders = end > at && end[-1] == '/';
    end -= rule.is_for_folders;
    nc_buffer pattern = {0};
    nc_buffer_adds(&pattern, nc_find_byte(at, end, '/') ? "^" : "(^|/)");
    const char *error = translate(&pattern, at + (at < end && *at == '/'), end);
    nc_buffer_addc(&pattern, '$');
    unsigned flags = NC_REGEX_EXTENDED | NC_REGEX_BYTES | (folds ? NC_REGEX_ICASE : 0);
    if (!error) rule.regex = nc_regex_compile(pattern.ptr, pattern.len, flags, &error);
    if (!error) NC_APPEND(*rules, rule);
    free(pattern.ptr);
    return error;
}

nc_rg_verdict nc_rg_judge(const nc_rg_rules *rules, const char *path, bool is_folder) {
    size_t len = rules->count ? strlen(path) : 0;
    for (size_t i = rules->count; i--;) {
        const nc_rg_rule *rule = &rules->items[i];
        if ((is_folder || !rule->is_for_folders) && nc_regex_test(rule->regex, path, len))
            return rule->is_negated ? NC_RG_WANTED : NC_RG_IGNORED;
    }
    return NC_RG_UNDECIDED;
}

void nc_rg_rules_dispose(nc_rg_rules *rules) {
    for (size_t i = 0; i < rules->count; i++) nc_regex_free(rules->items[i].regex);
    free(rules->items);
    *rules = (nc_rg_rules){0};
}
