#include "gate/names.h"

#include "base/utf8.h"

/* Controls, spaces, and what is invisible or reorders text: a name must be what it looks like. */
static bool is_unprintable(uint32_t c) {
    return c <= ' ' || (c >= 0x7F && c <= 0xA0) || c == 0xAD || c == 0x61C || c == 0x1680 || c == 0x180E ||
           (c >= 0x2000 && c <= 0x200F) || (c >= 0x2028 && c <= 0x202F) || (c >= 0x205F && c <= 0x206F) ||
           c == 0x3000 || c == 0xFEFF;
}

static nacre_status check_characters(nacre_str text, const char *noun, nacre_error *err) {
    if (text.len == 0) return nc_fail(err, NACRE_ECONFIG, "a %s cannot be empty", noun);
    if (text.len > NC_TOOL_NAME_MAX)
        return nc_fail(err, NACRE_ECONFIG, "a %s can have at most %d bytes", noun, NC_TOOL_NAME_MAX);
    for (size_t at = 0, len; at < text.len; at += len) {
        uint32_t c;
        len = nc_utf8_decode(&c, nc_str_from(text, at));
        if (len == 0) return nc_fail(err, NACRE_ECONFIG, "a %s must be UTF-8", noun);
        if (is_unprintable(c))
            return nc_fail(err, NACRE_ECONFIG,
                           "a %s has a space or control character (U+%04X) after \"%.*s\"; remove it", noun, c, (int)at,
                           text.ptr);
    }
    return NACRE_OK;
}

static nacre_status check_segments(nacre_str text, const char *noun, nacre_error *err) {
    nacre_status status = check_characters(text, noun, err);
    if (status != NACRE_OK) return status;
    if (nc_str_has(text, '/')) {
        char dotted[NC_TOOL_NAME_MAX + 1] = "";
        memcpy(dotted, text.ptr, text.len);
        for (char *slash; (slash = strchr(dotted, '/')) != NULL;) *slash = '.';
        return nc_fail(err, NACRE_ECONFIG, "the %s \"%.*s\" has a slash, but dots join segments; write \"%s\"", noun,
                       NC_FMT(text), dotted);
    }
    for (nacre_str rest = text, segment; nc_str_split(&segment, &rest, '.');)
        if (segment.len == 0)
            return nc_fail(err, NACRE_ECONFIG, "the %s \"%.*s\" has an empty segment; remove a dot or fill the gap",
                           noun, NC_FMT(text));
    return NACRE_OK;
}

nacre_status nc_name_check(nacre_str name, nacre_error *err) {
    nacre_status status = check_segments(name, "tool name", err);
    if (status != NACRE_OK || !nc_str_has(name, '*')) return status;
    return nc_fail(err, NACRE_ECONFIG, "the tool name \"%.*s\" has a *, which only patterns may", NC_FMT(name));
}

nacre_status nc_pattern_check(nacre_str pattern, nacre_error *err) {
    nacre_status status = check_segments(pattern, "pattern", err);
    for (nacre_str rest = pattern, segment; status == NACRE_OK && nc_str_split(&segment, &rest, '.');) {
        if (segment.len > 2 && memmem(segment.ptr, segment.len, "**", 2))
            return nc_fail(err, NACRE_ECONFIG,
                           "in the pattern \"%.*s\", ** must be a whole segment; write \"a.**\", or one * to match "
                           "within a segment",
                           NC_FMT(pattern));
        /* Taken literally these would quietly match nothing. */
        for (const char *special = "?[]{}|,"; *special; special++)
            if (nc_str_has(segment, *special))
                return nc_fail(err, NACRE_ECONFIG,
                               "the pattern \"%.*s\" has a \"%c\", but * and ** are the only wildcards; write a grant "
                               "for each name",
                               NC_FMT(pattern), *special);
    }
    return status;
}

/* After a mismatch only the latest star needs to take more, here and for ** below. */
static bool segment_matches(nacre_str pattern, nacre_str text) {
    size_t p = 0, t = 0, after_star = 0, retry = 0;
    while (t < text.len) {
        if (p < pattern.len && pattern.ptr[p] == '*') {
            after_star = ++p;
            retry = t;
        } else if (p < pattern.len && pattern.ptr[p] == text.ptr[t]) {
            p++;
            t++;
        } else if (after_star) {
            p = after_star;
            t = ++retry;
        } else {
            return false;
        }
    }
    while (p < pattern.len && pattern.ptr[p] == '*') p++;
    return p == pattern.len;
}

bool nc_pattern_matches(nacre_str pattern, nacre_str name) {
    nacre_str after_stars = {0}, retry = {0}, wanted, segment;
    while (name.ptr) {
        bool has_more = nc_str_split(&wanted, &pattern, '.');
        if (has_more && nc_str_is(wanted, "**")) {
            after_stars = pattern;
            retry = name;
        } else if (!has_more || !nc_str_split(&segment, &name, '.') || !segment_matches(wanted, segment)) {
            if (!nc_str_split(&segment, &retry, '.')) return false;
            pattern = after_stars;
            name = retry;
        }
    }
    while (nc_str_split(&wanted, &pattern, '.'))
        if (!nc_str_is(wanted, "**")) return false;
    return true;
}
