#include "awk/pattern.h"

#include <ctype.h>

#include "awk/array.h"

enum { MOST_CACHED = 512 };

static const char *in_gawks_words(const char *error) {
    static const char *const words[][2] = {
        {"Unmatched (", "unbalanced ("},
        {"Unmatched [", "unbalanced ["},
        {"Invalid regular expression", "unbalanced ["},
        {"Unmatched \\{", "unbalanced {"},
        {"Invalid content", "invalid contents of {}"},
        {"Invalid character class", "invalid character class name"},
        {"Invalid collation", "invalid collating element"},
        {"Invalid range", "invalid range endpoint"},
        {"Trailing", "invalid trailing backslash"},
        {"Invalid preceding", "? * + or {interval} not preceded by valid subpattern"},
    };
    for (size_t i = 0; i < NC_COUNT(words); i++)
        if (nc_starts_with(error, words[i][0])) return words[i][1];
    return error;
}

/* A script that writes \d expects a digit, and gets the letter. Each such escape is reported once. */
static void warn_of_escapes(const string *source) {
    static bool was_reported[128];
    for (const char *at = source->text, *end = at + source->len; (at = memchr(at, '\\', end - at)) && at + 1 < end;
         at += 2) {
        unsigned char c = at[1];
        if (c >= 128 || was_reported[c] || strchr("<>`'BywWsS{}[]()|*+?.^$\\/-abfnrtvxu01234567", c)) continue;
        was_reported[c] = true;
        warning(isdigit(c) ? "regexp escape sequence `\\%c' treated as plain `%c'"
                           : "regexp escape sequence `\\%c' is not a known regexp operator",
                c, c);
    }
}

static nc_regex *try_to_compile(pattern *p, const char **error) {
    unsigned flags = NC_REGEX_AWK | (ignores_case ? NC_REGEX_ICASE : 0) | (text_is_bytes ? NC_REGEX_BYTES : 0);
    p->compiled[ignores_case] = nc_regex_compile(p->source->text, p->source->len, flags, error);
    if (*error) *error = in_gawks_words(*error);
    return p->compiled[ignores_case];
}

nc_regex *compile_pattern(pattern *p) {
    const char *error;
    if (!try_to_compile(p, &error)) fatal("invalid regexp: %s: /%s/", error, p->source->text);
    return p->compiled[ignores_case];
}

pattern *try_new_pattern(string *source, const char **error) {
    pattern *p = nc_allocate(1, sizeof *p);
    p->source = source;
    warn_of_escapes(source);
    if (!try_to_compile(p, error)) return free(p), NULL;
    share_string(source);
    return p;
}

pattern *new_pattern(string *source) {
    const char *error;
    pattern *p = try_new_pattern(source, &error);
    if (!p) fatal("invalid regexp: %s: /%s/", error, source->text);
    return p;
}

void free_pattern(pattern *p) {
    if (!p) return;
    nc_regex_free(p->compiled[0]), nc_regex_free(p->compiled[1]);
    release_string(p->source);
    free(p);
}

static void empty_cache(array *cache) {
    iterator *list = list_keys(cache);
    for (size_t i = 0; i < list->count; i++) free_pattern(pointer_of(*element(cache, list->keys[i])));
    free_iterator(list);
    clear_array(cache);
}

pattern *cached_pattern(value v) {
    static array cache;
    static pattern *last;
    if (last && has_text(v) && last->source == string_in(v)) return last;
    if (array_length(&cache) >= MOST_CACHED) empty_cache(&cache);
    string *source = to_string(v);
    value *place = element(&cache, tagged(TAG_STRING, source));
    if (*place == UNTYPED) *place = tagged(TAG_PATTERN, new_pattern(source));
    release_string(source);
    return last = pointer_of(*place);
}

bool find_separator(pattern *p, nc_span text, size_t from, nc_regex_span *match) {
    while (from < text.len && nc_regex_search(regex_of(p), text.ptr, text.len, from, match, 1)) {
        if (match->end > match->start) return true;
        if (match->end == text.len) break;
        from = match->end + char_size(text.ptr + match->end, text.ptr + text.len);
    }
    return false;
}
