#include "awk/split.h"

#define ONES UINT64_C(0x0101010101010101)

void classify_separator(splitter *how, const string *separator, bool is_regex) {
    how->byte = separator->text[0];
    how->kind = !separator->len                  ? SPLIT_CHARACTERS
                : is_regex || separator->len > 1 ? SPLIT_REGEX
                : how->byte == ' '               ? SPLIT_BLANKS
                                                 : SPLIT_BYTE;
}

void reserve_extents(extents *found, size_t count) {
    if (count <= found->capacity) return;
    found->items = nc_resize(found->items, NC_MAX((uint64_t)found->count * 2 + 16, count), sizeof *found->items);
    found->capacity = NC_MAX(found->count * 2 + 16, count);
}

ALWAYS_INLINE void add(extents *found, size_t start, size_t end) {
    if (UNLIKELY(found->count == found->capacity)) reserve_extents(found, found->count + 1);
    found->items[found->count++] = (extent){start, end - start};
}

/* Adds a field that a separator of `gap` bytes, or else the end of the text, follows. */
ALWAYS_INLINE void add_separated(extents *found, size_t end, size_t gap) {
    add(found, found->at, end);
    found->at = end + gap;
    found->is_complete = !gap;
}

ALWAYS_INLINE bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n'; }

ALWAYS_INLINE const char *find_blank(const char *at, const char *end) {
    for (uint64_t word; end - at >= 8;) {
        memcpy(&word, at, 8);
        uint64_t low = (word - ONES * (' ' + 1)) & ~word & ONES << 7;
        at += low ? __builtin_ctzll(low) >> 3 : 8;
        if (low && is_blank(*at)) return at;
        at += low != 0;
    }
    while (at < end && !is_blank(*at)) at++;
    return at;
}

static void split_at_blanks(extents *found, nc_span text, size_t wanted) {
    const char *at = text.ptr + found->at, *end = text.ptr + text.len;
    while (found->count < wanted) {
        while (at < end && is_blank(*at)) at++;
        if (at >= end) {
            found->is_complete = true;
            return;
        }
        const char *stop = find_blank(at, end);
        add(found, at - text.ptr, stop - text.ptr);
        at = stop + 1;
    }
    found->at = at - text.ptr;
}

static void split_at_byte(extents *found, nc_span text, char byte, size_t wanted) {
    const char *at = text.ptr + found->at, *end = text.ptr + text.len;
    for (const char *stop; found->count < wanted; at = stop + 1) {
        stop = nc_find_byte(at, end, byte);
        add(found, at - text.ptr, stop ? (size_t)(stop - text.ptr) : text.len);
        if ((found->is_complete = !stop)) return;
    }
    found->at = at - text.ptr;
}

static void take_to_byte_or_newline(extents *found, nc_span text, char byte) {
    size_t at = found->at;
    while (at < text.len && text.ptr[at] != byte && text.ptr[at] != '\n') at++;
    add_separated(found, at, at < text.len);
}

static void take_character(extents *found, nc_span text) {
    size_t start = found->at;
    found->at += char_size(text.ptr + start, text.ptr + text.len);
    add(found, start, found->at);
    found->is_complete = found->at == text.len;
}

static void take_to_regex(extents *found, nc_span text, pattern *separator) {
    nc_regex_span match;
    if (!find_separator(separator, text, found->at, &match)) match.start = match.end = text.len;
    add_separated(found, match.start, match.end - match.start);
}

/* An empty match just after a field is no field: a separator must come between. */
static void take_content(extents *found, nc_span text, pattern *content) {
    nc_regex_span match;
    size_t from = found->at;
    bool is_found =
        from < text.len && nc_regex_search(regex_of(content), text.ptr + from, text.len - from, 0, &match, 1);
    if (is_found && found->count && !match.end) {
        from += char_size(text.ptr + from, text.ptr + text.len);
        is_found = nc_regex_search(regex_of(content), text.ptr + from, text.len - from, 0, &match, 1);
    }
    if (is_found) add(found, from + match.start, found->at = from + match.end);
    found->is_complete = !is_found;
}

static void take_width(extents *found, nc_span text, const splitter *how) {
    if ((found->is_complete = found->count == how->widths.count || found->at == text.len)) return;
    width next = how->widths.items[found->count];
    const char *end = text.ptr + text.len, *start = skip_chars(text.ptr + found->at, end, next.skip);
    found->at = skip_chars(start, end, next.len) - text.ptr;
    add(found, start - text.ptr, found->at);
}

/* A quote ends a quoted field only before a comma or the end. */
static void take_csv(extents *found, nc_span text) {
    const char *at = text.ptr + found->at, *end = text.ptr + text.len;
    if (at < end && *at == '"') {
        at++;
        while ((at = nc_find_byte(at, end, '"')) && ++at < end && *at != ',') at += *at == '"';
    } else {
        at = nc_find_byte(at, end, ',');
    }
    if (!at) at = end;
    add_separated(found, at - text.ptr, at < end);
}

value unquote_csv(const char *text, size_t len) {
    if (!len || *text != '"') return from_input(text, len);
    string *s = new_string(len);
    char *out = s->text;
    for (const char *at = text + 1, *end = text + len; at < end; *out++ = *at++) {
        if (*at == '"' && at + 1 == end) break;
        at += at[0] == '"' && at[1] == '"';
    }
    s->text[s->len = out - s->text] = 0;
    return tagged(TAG_INPUT, s);
}

static __attribute__((noinline)) void split_otherwise(extents *found, const splitter *how, nc_span text,
                                                      size_t wanted) {
    while (found->count < wanted && !found->is_complete) {
        switch (how->kind) {
        case SPLIT_CHARACTERS: take_character(found, text); break;
        case SPLIT_REGEX: take_to_regex(found, text, how->pattern); break;
        case SPLIT_CONTENT: take_content(found, text, how->pattern); break;
        case SPLIT_WIDTHS: take_width(found, text, how); break;
        case SPLIT_CSV: take_csv(found, text); break;
        default: take_to_byte_or_newline(found, text, how->byte);
        }
    }
}

void split_further(extents *found, const splitter *how, nc_span text, size_t wanted) {
    if (!text.len) {
        found->is_complete = true;
    } else if (how->kind == SPLIT_BLANKS) {
        split_at_blanks(found, text, wanted);
    } else if (how->kind == SPLIT_BYTE && !how->splits_lines) {
        split_at_byte(found, text, how->byte, wanted);
    } else {
        split_otherwise(found, how, text, wanted);
    }
}
