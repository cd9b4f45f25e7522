#include "common/glob.h"

#include <wctype.h>

#include "common/unicode.h"

typedef enum { NO, YES, NOT_A_SET } set_result;

static uint32_t take(const char **at) {
    uint32_t character = (unsigned char)**at;
    *at += character < 0x80 ? 1 : nc_decode_multibyte(&character, *at, *at + strnlen(*at, 4));
    return character;
}

static uint32_t fold(uint32_t character, int flags) {
    return flags & NC_GLOB_CASEFOLD ? towlower(character) : character;
}

static uint32_t take_member(const char **at, int flags) {
    if (**at == '[' && ((*at)[1] == '.' || (*at)[1] == '=') && (*at)[2]) {
        const char *end = *at + 2;
        uint32_t character = take(&end);
        if (end[0] == (*at)[1] && end[1] == ']') {
            *at = end + 2;
            return character;
        }
    }
    if (**at == '\\' && !(flags & NC_GLOB_NOESCAPE) && (*at)[1]) ++*at;
    return take(at);
}

/* Takes [:name:] if that is what comes next. */
static set_result match_class(const char **at, uint32_t character) {
    char name[8] = "";
    if (!nc_starts_with(*at, "[:")) return NOT_A_SET;
    size_t len = strspn(*at + 2, "abcdefghijklmnopqrstuvwxyz");
    if (!nc_starts_with(*at + 2 + len, ":]")) return NOT_A_SET;
    if (len < sizeof name) memcpy(name, *at + 2, len);
    *at += len + 4;
    return iswctype(character, wctype(name)) ? YES : NO;
}

/* `*pattern` is at the bracket, and moves past the set if there is one. */
static set_result match_set(const char **pattern, uint32_t character, int flags) {
    const char *at = *pattern + 1;
    bool is_negated = *at == '!' || *at == '^', is_member = false;
    at += is_negated;
    do {
        if (!*at) return NOT_A_SET;
        set_result class = match_class(&at, character);
        is_member |= class == YES;
        if (class != NOT_A_SET) continue;
        uint32_t low = take_member(&at, flags), high = low, folded = fold(character, flags);
        if (at[0] == '-' && at[1] && at[1] != ']') at++, high = take_member(&at, flags);
        is_member |= folded >= fold(low, flags) && folded <= fold(high, flags);
    } while (*at != ']');
    *pattern = at + 1;
    return is_member != is_negated ? YES : NO;
}

static bool is_hidden_dot(const char *at, const char *start, int flags) {
    return *at == '.' && (flags & NC_GLOB_PERIOD) && (at == start || (at[-1] == '/' && (flags & NC_GLOB_PATHNAME)));
}

static bool is_wild(const char *at, const char *start, int flags) {
    return *at && !(*at == '/' && (flags & NC_GLOB_PATHNAME)) && !is_hidden_dot(at, start, flags);
}

static bool match_one(const char **pattern, const char **name, const char *start, int flags) {
    if (!**pattern || !**name) return false;
    bool may_be_wild = is_wild(*name, start, flags);
    uint32_t character = take(name);
    if (**pattern == '?') return ++*pattern, may_be_wild;
    set_result set = **pattern == '[' ? match_set(pattern, character, flags) : NOT_A_SET;
    if (set != NOT_A_SET) return set == YES && may_be_wild;
    if (**pattern == '\\' && !(flags & NC_GLOB_NOESCAPE) && !*++*pattern) return false;
    return fold(take(pattern), flags) == fold(character, flags);
}

/* Only the last star ever needs to take more, so this is at worst quadratic. */
bool nc_glob_matches(const char *pattern, const char *name, int flags) {
    const char *start = name, *after_star = NULL, *star_end = NULL;
    for (;;) {
        if (*pattern == '*') {
            if (is_hidden_dot(name, start, flags)) return false;
            after_star = ++pattern;
            star_end = name;
        } else if (!*pattern && (!*name || (*name == '/' && (flags & NC_GLOB_LEADING_DIR)))) {
            return true;
        } else if (!match_one(&pattern, &name, start, flags)) {
            if (!after_star || !is_wild(star_end, start, flags)) return false;
            take(&star_end);
            pattern = after_star;
            name = star_end;
        }
    }
}
