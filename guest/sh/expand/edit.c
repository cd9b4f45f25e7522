/* The operators of ${...} that trim, replace, change case or quote. */
#include "sh/expand/expander.h"

typedef struct {
    const char *pattern;
    const char *literal; /* what it matches, if that is one string */
    unsigned flags;
    int width;
} matcher;

static matcher matcher_for(const char *pattern, unsigned flags) {
    matcher m = {pattern, NULL, flags, sh_pattern_width(pattern, flags)};
    if (m.width >= 0 && !(flags & SH_MATCH_ANY_CASE) && !sh_has_wildcards(pattern)) m.literal = sh_unescape(pattern);
    return m;
}

static const char *previous_char(const char *start, const char *at) {
    const char *lead = at - 1;
    while (lead > start && at - lead < 4 && (*lead & 0xC0) == 0x80) lead--;
    return lead + sh_char_size(lead) == at ? lead : at - 1;
}

static const char *next_char(const char *at) { return at + sh_char_size(at); }

/* The end of the shortest or longest match that begins at `start`, or NULL. */
static const char *match_from(const matcher *m, const char *start, const char *end, bool is_longest) {
    if (m->width >= 0) {
        end = sh_skip_chars(start, (uint64_t)m->width);
        return sh_match_span(m->pattern, start, end, m->flags) ? end : NULL;
    }
    for (const char *at = is_longest ? end : start;; at = is_longest ? previous_char(start, at) : next_char(at)) {
        if (sh_match_span(m->pattern, start, at, m->flags)) return at;
        if (at == (is_longest ? start : end)) return NULL;
    }
}

/* The start of the shortest or longest match that reaches `end`, or NULL. */
static const char *match_to(const matcher *m, const char *start, const char *end, bool is_longest) {
    is_longest &= m->width < 0;
    int tries = m->width;
    for (const char *at = is_longest ? start : end;; at = is_longest ? next_char(at) : previous_char(start, at)) {
        if (sh_match_span(m->pattern, at, end, m->flags)) return at;
        if (at == (is_longest ? end : start) || tries-- == 0) return NULL;
    }
}

static const char *trim(const sh_edit *edit, const char *value) {
    unsigned flags = sh_match_flags() & SH_MATCH_EXTENDED;
    matcher m = {edit->pattern, NULL, flags, sh_pattern_width(edit->pattern, flags)};
    bool is_prefix = edit->parameter->op == SH_OP_PREFIX;
    const char *cut =
        (is_prefix ? match_from : match_to)(&m, value, value + strlen(value), edit->parameter->is_doubled);
    if (!cut) return value;
    return is_prefix ? cut : sh_slice(value, (size_t)(cut - value));
}

static void add_replacement(sh_text *out, const char *replacement, const char *start, const char *end) {
    bool has_references = sh.options[SH_PATSUB_REPLACEMENT];
    for (const char *at = replacement; *at; at++) {
        if (has_references && *at == '&') {
            sh_add(out, start, (size_t)(end - start));
            continue;
        }
        if (has_references && *at == '\\' && (at[1] == '&' || at[1] == '\\')) at++;
        sh_addc(out, *at);
    }
}

/* Finds the first match at or after *start, and returns its end. */
static const char *search(const matcher *m, const char *open_ended, const char **start, const char *end) {
    if (m->literal) {
        *start = strstr(*start, m->literal);
        return *start ? *start + strlen(m->literal) : NULL;
    }
    for (;; *start = next_char(*start)) {
        bool is_possible = m->width >= 0 || sh_match_span(open_ended, *start, end, m->flags);
        const char *found = is_possible ? match_from(m, *start, end, true) : NULL;
        if (found || *start == end) return found;
    }
}

static const char *replace_anchored(const sh_edit *edit, const char *value) {
    matcher m = matcher_for(edit->pattern + 1, sh_match_flags());
    const char *limit = value + strlen(value);
    const char *start = *edit->pattern == '#' ? value : match_to(&m, value, limit, true);
    const char *end = *edit->pattern == '#' ? match_from(&m, value, limit, true) : limit;
    if (!start || !end) return value;
    sh_text out = {0};
    sh_add(&out, value, (size_t)(start - value));
    add_replacement(&out, edit->replacement, start, end);
    sh_adds(&out, end);
    return sh_string(&out);
}

static const char *replace(const sh_edit *edit, const char *value) {
    bool is_global = edit->parameter->is_doubled;
    if (!is_global && sh_is_one_of(*edit->pattern, "#%")) return replace_anchored(edit, value);
    if (!*edit->pattern) return value;
    matcher m = matcher_for(edit->pattern, sh_match_flags());
    const char *limit = value + strlen(value), *open_ended = m.width < 0 ? sh_format("%s*", m.pattern) : NULL;
    sh_text out = {0};
    do {
        const char *start = value, *end = search(&m, open_ended, &start, limit);
        if (!end) break;
        sh_add(&out, value, (size_t)(start - value));
        add_replacement(&out, edit->replacement, start, end);
        value = end == start && *end ? next_char(end) : end;
        sh_add(&out, end, (size_t)(value - end));
    } while (is_global && *value);
    sh_adds(&out, value);
    return sh_string(&out);
}

static const char *change_case(const char *value, const char *pattern, sh_case change, bool changes_all) {
    sh_text out = {0};
    for (bool goes_on = true; goes_on && *value; goes_on = changes_all) {
        uint32_t code;
        const char *next = value + sh_decode(&code, value);
        bool matches = !*pattern || sh_match_span(pattern, value, next, sh_match_flags() & SH_MATCH_EXTENDED);
        sh_add_char(&out, matches ? sh_change_case(code, change) : code);
        value = next;
    }
    sh_adds(&out, value);
    return sh_string(&out);
}

static const char *transform(char letter, const char *value) {
    sh_text out = {0};
    switch (letter) {
    case 'E': sh_add_unescaped(&out, value, SH_ESCAPE_DOLLAR); return sh_string(&out);
    case 'P': return sh_expand_prompt(value);
    case 'U':
    case 'u': return change_case(value, "", SH_UPPER, letter == 'U');
    case 'L': return sh_text_in_case(value, SH_LOWER);
    default: return sh_quote_always(value);
    }
}

sh_edit sh_edit_prepare(const sh_parameter *parameter) {
    sh_edit edit = {parameter, parameter->first ? sh_expand_pattern(parameter->first) : "", ""};
    sh_goal goal = sh.options[SH_PATSUB_REPLACEMENT] ? SH_TO_REPLACEMENT : SH_TO_STRING;
    if (parameter->second) edit.replacement = sh_expand_to(goal, parameter->second);
    return edit;
}

const char *sh_edit_apply(const sh_edit *edit, const char *value) {
    char variant = edit->parameter->variant;
    switch (edit->parameter->op) {
    case SH_OP_REPLACE: return replace(edit, value);
    case SH_OP_TRANSFORM: return transform(variant, value);
    case SH_OP_CASE:
        return change_case(value, edit->pattern,
                           variant == '^'   ? SH_UPPER
                           : variant == ',' ? SH_LOWER
                                            : SH_TOGGLE,
                           edit->parameter->is_doubled);
    default: return trim(edit, value);
    }
}
