#include "base/str.h"

enum { LONGEST_NAME = 48 };

int nc_str_cmp(nacre_str a, nacre_str b) {
    size_t common = NC_MIN(a.len, b.len);
    int order = common ? memcmp(a.ptr, b.ptr, common) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool nc_str_split(nacre_str *part, nacre_str *rest, char separator) {
    if (!rest->ptr) return false;
    const char *end = memchr(rest->ptr, separator, rest->len);
    *part = (nacre_str){rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = end ? nc_str_from(*rest, part->len + 1) : (nacre_str){0};
    return true;
}

static size_t edit_distance(nacre_str word, nacre_str name) {
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= word.len; j++) row[j] = j;
    for (size_t i = 0; i < name.len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= word.len; j++) {
            size_t replace = diagonal + ((word.ptr[j - 1] | 0x20) != (name.ptr[i] | 0x20));
            diagonal = row[j];
            row[j] = NC_MIN(replace, NC_MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[word.len];
}

/* Settles ties, so that "lte" is taken for "le" and not "lt", and "neq" for "ne" and not "eq". */
static int shared_ends(nacre_str word, nacre_str name) {
    return name.len ? 2 * (word.ptr[0] == name.ptr[0]) + (word.ptr[word.len - 1] == name.ptr[name.len - 1]) : 0;
}

const char *nc_closest_name(nacre_str word, const char *const *names, size_t count) {
    if (word.len == 0 || word.len > LONGEST_NAME) return NULL;
    const char *best = NULL;
    size_t best_distance = word.len / 3 + 2;
    for (size_t i = 0; i < count; i++) {
        nacre_str name = nacre_cstr(names[i]);
        size_t distance = edit_distance(word, name);
        if (word.len >= 3 && nc_str_starts(name, word)) distance = NC_MIN(distance, 1);
        bool wins_tie =
            best && distance == best_distance && shared_ends(word, name) > shared_ends(word, nacre_cstr(best));
        if ((distance < best_distance || wins_tie) && distance < word.len) {
            best = names[i];
            best_distance = distance;
        }
    }
    return best;
}
