/* Matching text against a wildcard pattern, in which a backslash quotes the next character. */
#include <wctype.h>

#include "sh/expand/expand.h"

typedef struct {
    const char *at, *end;
} span;

static bool match(span pattern, span text, unsigned flags);

static bool starts_member_name(const char *at) { return at[0] == '[' && sh_is_one_of(at[1], ":=."); }

/* Given "[:", "[=" or "[.", returns the position after its partner, or NULL. */
static const char *skip_member_name(const char *at) {
    const char *end = at[2] ? strstr(at + 3, (char[]){at[1], ']', 0}) : NULL;
    return end ? end + 2 : NULL;
}

/* Given "[", returns the position after its "]", or NULL if it is an ordinary character. */
static const char *skip_set(const char *at) {
    at += 1 + (at[1] == '!' || at[1] == '^');
    for (const char *first = at; *at;) {
        if (*at == ']' && at > first) return at + 1;
        const char *end = starts_member_name(at) ? skip_member_name(at) : NULL;
        at = end ? end : at + 1 + (*at == '\\' && at[1]);
    }
    return NULL;
}

/* Finds the ")" that closes a group, or an earlier "|" of its own if `stops_at_bar`. */
static const char *find_group_end(const char *at, bool stops_at_bar) {
    for (int depth = 0; *at;) {
        if (!depth && (*at == ')' || (*at == '|' && stops_at_bar))) return at;
        depth += (*at == '(') - (*at == ')');
        const char *end = *at == '[' ? skip_set(at) : NULL;
        at = end ? end : at + 1 + (*at == '\\' && at[1]);
    }
    return NULL;
}

static bool starts_group(const char *at, unsigned flags) {
    return at[1] == '(' && (flags & SH_MATCH_EXTENDED) && sh_is_one_of(*at, "?*+@!") && find_group_end(at + 2, false);
}

static uint32_t folded(uint32_t code, unsigned flags) {
    return flags & SH_MATCH_ANY_CASE ? sh_change_case(code, SH_LOWER) : code;
}

static bool is_in_class(uint32_t code, const char *name, size_t len) {
    char copy[8] = "";
    if (len >= sizeof copy || code >= SH_RAW_BYTE) return false;
    memcpy(copy, name, len);
    if (sh_equal(copy, "word")) return code == '_' || iswalnum((wint_t)code);
    return sh_equal(copy, "ascii") ? code < 0x80 : iswctype((wint_t)code, wctype(copy));
}

static const char *read_member(uint32_t *code, const char *at) {
    const char *end = starts_member_name(at) ? skip_member_name(at) : NULL;
    at += end ? 2 : *at == '\\';
    at += sh_decode(code, at);
    return end ? end : at;
}

static bool is_in_set(uint32_t code, const char *at, const char *close, unsigned flags) {
    bool is_negated = *at == '!' || *at == '^';
    for (at += is_negated; at < close;) {
        const char *end = at[0] == '[' && at[1] == ':' ? skip_member_name(at) : NULL;
        if (end) {
            if (is_in_class(code, at + 2, (size_t)(end - at) - 4)) return !is_negated;
            at = end;
            continue;
        }
        uint32_t low, high;
        at = read_member(&low, at);
        high = low;
        if (*at == '-' && at + 1 < close) at = read_member(&high, at + 1);
        if (folded(low, flags) <= folded(code, flags) && folded(code, flags) <= folded(high, flags)) return !is_negated;
    }
    return is_negated;
}

/* Matches one character and passes it in both, or returns false. */
static bool match_one(span *pattern, span *text, unsigned flags) {
    uint32_t code, wanted;
    const char *at = pattern->at, *end = *at == '[' ? skip_set(at) : NULL;
    text->at += sh_decode(&code, text->at);
    if (end || *at == '?') {
        pattern->at = end ? end : at + 1;
        return !end || is_in_set(code, at + 1, end - 1, flags);
    }
    at += *at == '\\' && at + 1 < pattern->end;
    pattern->at = at + sh_decode(&wanted, at);
    return code == wanted || folded(code, flags) == folded(wanted, flags);
}

static bool match_alternatives(const char *at, span text, unsigned flags) {
    for (const char *end;; at = end + 1) {
        end = find_group_end(at, true);
        if (match((span){at, end}, text, flags)) return true;
        if (*end == ')') return false;
    }
}

/* For *(...) and +(...). Each position that repeats can reach is tried once, so the time is not exponential. */
static bool match_repeats(const char *group, span rest, span text, unsigned flags) {
    size_t len = (size_t)(text.end - text.at);
    bool *is_reached = sh_zeroed(len + 1), matches = false;
    int width = sh_pattern_width(group + 2, flags | SH_MATCH_ALTERNATIVES);
    bool may_be_empty = *group == '*' || match_alternatives(group + 2, (span){text.at, text.at}, flags);
    is_reached[0] = true;
    for (size_t from = 0; from <= len && !matches; from++) {
        if (!is_reached[from]) continue;
        matches = (from || may_be_empty) && match(rest, (span){text.at + from, text.end}, flags);
        int tries = width;
        for (size_t to = from; !matches && to < len && tries-- != 0;) {
            to += sh_char_size(text.at + to);
            if (!is_reached[to])
                is_reached[to] = match_alternatives(group + 2, (span){text.at + from, text.at + to}, flags);
        }
    }
    free(is_reached);
    return matches;
}

static bool match_group(span pattern, span text, unsigned flags) {
    char kind = *pattern.at;
    span rest = {find_group_end(pattern.at + 2, false) + 1, pattern.end};
    if (sh_is_too_deep()) return false;
    if (kind == '*' || kind == '+') return match_repeats(pattern.at, rest, text, flags);
    if (kind == '?' && match(rest, text, flags)) return true;
    for (const char *middle = rest.at == rest.end ? text.end : text.at;; middle += sh_char_size(middle)) {
        bool is_taken = match_alternatives(pattern.at + 2, (span){text.at, middle}, flags) != (kind == '!');
        if (is_taken && match(rest, (span){middle, text.end}, flags)) return true;
        if (middle >= text.end) return false;
    }
}

/* Only the latest star ever needs to take more. */
static bool match(span pattern, span text, unsigned flags) {
    const char *after_star = NULL, *star_end = NULL;
    for (;;) {
        if (pattern.at == pattern.end) {
            if (text.at == text.end || after_star == pattern.end) return true;
        } else if (starts_group(pattern.at, flags)) {
            if (match_group(pattern, text, flags)) return true;
        } else if (*pattern.at == '*') {
            after_star = ++pattern.at;
            star_end = text.at;
            continue;
        } else if (text.at < text.end && match_one(&pattern, &text, flags)) {
            continue;
        }
        if (!after_star || star_end >= text.end) return false;
        pattern.at = after_star;
        text.at = star_end += sh_char_size(star_end);
    }
}

bool sh_match_span(const char *pattern, const char *text, const char *end, unsigned flags) {
    size_t len = strlen(pattern);
    /* Trimming tries every length, so a plain last character is looked at first. */
    char last = len ? pattern[len - 1] : '*';
    bool is_plain = last > 0 && !sh_is_one_of(last, "*?])") && !(flags & SH_MATCH_ANY_CASE);
    return !(is_plain && (end == text || end[-1] != last)) &&
           match((span){pattern, pattern + len}, (span){text, end}, flags);
}

bool sh_has_wildcards(const char *at) {
    for (; *at; at += 1 + (*at == '\\' && at[1]))
        if (*at == '*' || *at == '?' || (*at == '[' && skip_set(at)) || starts_group(at, sh_match_flags())) return true;
    return false;
}

int sh_pattern_width(const char *at, unsigned flags) {
    int width = 0;
    for (; *at && !(*at == ')' && (flags & SH_MATCH_ALTERNATIVES)); width++) {
        if (*at == '*' || starts_group(at, flags) || (*at == '(' && (flags & SH_MATCH_ALTERNATIVES))) return -1;
        const char *end = *at == '[' ? skip_set(at) : NULL;
        at += *at == '\\' && at[1];
        at = end ? end : at + sh_char_size(at);
    }
    return width;
}

char *sh_unescape(const char *pattern) {
    sh_text text = {0};
    for (; *pattern; pattern++) sh_addc(&text, *pattern == '\\' && pattern[1] ? *++pattern : *pattern);
    return sh_string(&text);
}
