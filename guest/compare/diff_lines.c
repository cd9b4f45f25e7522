/* From two files' lines to their changes: which lines count as equal, and which changes are ignored. */
#include <ctype.h>

#include "compare/diff.h"

static bool ignores_line_ends(void) {
    return nc_diff.ignores_trailing_space || nc_diff.ignores_space_change || nc_diff.ignores_space;
}

static nc_span without_trailing_space(nc_span line) {
    while (line.len && isspace((unsigned char)line.ptr[line.len - 1])) line.len--;
    return line;
}

/* Writes what is left of a line once the differences that are ignored are gone. */
static void add_essence(nc_buffer *out, nc_span line) {
    if (ignores_line_ends()) line = without_trailing_space(line);
    size_t column = 0;
    for (size_t i = 0; i < line.len; i++) {
        unsigned char c = (unsigned char)line.ptr[i];
        if (isspace(c) && (nc_diff.ignores_space || nc_diff.ignores_space_change)) {
            if (!nc_diff.ignores_space && !isspace((unsigned char)line.ptr[i + 1])) nc_buffer_addc(out, ' ');
        } else if (c == '\t' && nc_diff.ignores_tabs) {
            size_t spaces = nc_diff.tab_size - column % nc_diff.tab_size;
            nc_buffer_repeat(out, ' ', spaces);
            column += spaces;
        } else {
            nc_buffer_addc(out, (char)(nc_diff.ignores_case ? tolower(c) : c));
            column = c == '\r' ? 0 : c == '\b' ? column - (column > 0) : column + 1;
        }
    }
}

/* Numbers each different line. */
typedef struct {
    struct slot {
        uint32_t hash;
        int id; /* from 1 */
    } *slots;
    size_t mask;
    nc_span *keys; /* by id */
    int count;
    bool owns_keys;
    nc_buffer essence;
} dictionary;

static uint32_t hash_of(nc_span key) {
    const uint64_t mixer = 0x9E3779B97F4A7C15;
    uint64_t hash = key.len, word;
    size_t i = 0;
    for (; i + 8 <= key.len; i += 8) memcpy(&word, key.ptr + i, 8), hash = (hash ^ hash >> 29 ^ word) * mixer;
    for (word = 0; i < key.len; i++) word = word << 8 | (unsigned char)key.ptr[i];
    return (uint32_t)((hash ^ hash >> 29 ^ word) * mixer >> 32);
}

static int id_of(dictionary *d, nc_span key) {
    if (nc_diff.style == DIFF_ED) key = nc_without_newline(key); /* ed has no way to say it */
    if (d->owns_keys) {
        d->essence.len = 0;
        add_essence(&d->essence, key);
        key = (nc_span){nc_buffer_string(&d->essence), d->essence.len};
    }
    uint32_t hash = hash_of(key);
    size_t at = hash & d->mask;
    for (; d->slots[at].id; at = (at + 1) & d->mask)
        if (d->slots[at].hash == hash && nc_same_text(d->keys[d->slots[at].id], key)) return d->slots[at].id;
    d->slots[at] = (struct slot){hash, ++d->count};
    d->keys[d->count] = d->owns_keys ? (nc_span){nc_duplicate(key.ptr, key.len), key.len} : key;
    return d->count;
}

/* Returns one more than the highest id. */
static int number_lines(int *ids[2], const nc_lines sides[2]) {
    size_t total = (size_t)sides[0].count + (size_t)sides[1].count, size = 16;
    while (size < total + total / 2) size *= 2;
    dictionary d = {nc_allocate(size, sizeof *d.slots), size - 1, nc_allocate(total + 1, sizeof *d.keys)};
    d.owns_keys = ignores_line_ends() || nc_diff.ignores_case || nc_diff.ignores_tabs;
    for (int side = 0; side < 2; side++) {
        ids[side] = nc_allocate(sides[side].count + 1, sizeof(int));
        for (int i = 0; i < sides[side].count; i++) ids[side][i] = id_of(&d, sides[side].lines[i]);
    }
    for (int id = 1; d.owns_keys && id <= d.count; id++) free((char *)d.keys[id].ptr);
    free(d.slots), free(d.keys), free(d.essence.ptr);
    return d.count + 1;
}

/* Cuts off the lines that both files begin and end with, but for a margin. Returns how many it cut from the start. */
static int trim_common_ends(nc_lines sides[2]) {
    int most = NC_MIN(sides[0].count, sides[1].count), margin = NC_MAX(nc_diff.horizon, nc_diff.context);
    int head = 0, tail = 0;
    while (head < most && nc_same_text(sides[0].lines[head], sides[1].lines[head])) head++;
    head = NC_MAX(head - margin, 0);
    while (tail < most - head &&
           nc_same_text(sides[0].lines[sides[0].count - 1 - tail], sides[1].lines[sides[1].count - 1 - tail]))
        tail++;
    tail = NC_MAX(tail - margin, 0);
    for (int side = 0; side < 2; side++) sides[side].lines += head, sides[side].count -= head + tail;
    return head;
}

bool nc_diff_matches(const diff_patterns *patterns, nc_span line) {
    for (size_t i = 0; i < patterns->count; i++)
        if (nc_regex_test(patterns->items[i], line.ptr, nc_without_newline(line).len)) return true;
    return false;
}

static bool is_ignorable(const diff_file files[2], const diff_change *change) {
    for (int side = 0; side < 2; side++) {
        for (int i = change->start[side]; i < change->end[side]; i++) {
            nc_span line = files[side].content.lines[i];
            bool is_blank = !(ignores_line_ends() ? without_trailing_space(line) : nc_without_newline(line)).len;
            if (!(is_blank && nc_diff.ignores_blank_lines) && !nc_diff_matches(&nc_diff.ignored, line)) return false;
        }
    }
    return true;
}

diff_changes nc_diff_lines(const diff_file files[2]) {
    nc_lines middles[2] = {files[0].content, files[1].content};
    int *ids[2], head = trim_common_ends(middles), id_count = number_lines(ids, middles);
    bool *marks = nc_allocate((size_t)middles[0].count + (size_t)middles[1].count + 4, sizeof *marks);
    diff_sequence sides[2] = {{ids[0], marks + 1, middles[0].count},
                              {ids[1], marks + middles[0].count + 3, middles[1].count}};
    nc_diff_search(sides, id_count);
    diff_changes changes = {0};
    for (int x = 0, y = 0; x < sides[0].count || y < sides[1].count; x++, y++) {
        if (!sides[0].changed[x] && !sides[1].changed[y]) continue;
        diff_change change = {{head + x, head + y}};
        while (sides[0].changed[x]) x++;
        while (sides[1].changed[y]) y++;
        change.end[0] = head + x, change.end[1] = head + y;
        change.is_ignored = is_ignorable(files, &change);
        NC_APPEND(changes, change);
    }
    free(marks), free(ids[0]), free(ids[1]);
    return changes;
}
