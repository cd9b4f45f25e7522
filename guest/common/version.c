#include "common/version.h"

#include <ctype.h>

static int byte_at(nc_span text, size_t at) { return at < text.len ? (unsigned char)text.ptr[at] : -1; }
static bool digit_at(nc_span text, size_t at) { return isdigit(byte_at(text, at)); }

/* A tilde comes before even the end of a part, and letters before other bytes. */
static int rank_at(nc_span text, size_t at) {
    int byte = byte_at(text, at);
    if (byte == '~') return -2;
    if (byte < 0) return -1;
    return isdigit(byte) ? 0 : isalpha(byte) ? byte : byte + 256;
}

static int compare_parts(nc_span a, nc_span b) {
    for (size_t i = 0, j = 0; i < a.len || j < b.len;) {
        for (; (i < a.len && !digit_at(a, i)) || (j < b.len && !digit_at(b, j)); i++, j++)
            if (rank_at(a, i) != rank_at(b, j)) return rank_at(a, i) - rank_at(b, j);
        while (byte_at(a, i) == '0') i++;
        while (byte_at(b, j) == '0') j++;
        int difference = 0;
        for (; digit_at(a, i) && digit_at(b, j); i++, j++) difference = difference ? difference : a.ptr[i] - b.ptr[j];
        if (digit_at(a, i) != digit_at(b, j)) return digit_at(a, i) ? 1 : -1;
        if (difference) return difference;
    }
    return 0;
}

/* Without what matches (\.[A-Za-z~][A-Za-z0-9~]*)*$ */
static nc_span without_extensions(nc_span name) {
    for (size_t at = name.len; at--;) {
        int byte = byte_at(name, at);
        if (byte == '.' && at + 1 < name.len && !digit_at(name, at + 1))
            name.len = at;
        else if (!isalnum(byte) && byte != '~')
            break;
    }
    return name;
}

/* The empty name, ".", "..", other hidden names, and the rest. */
static int group_of(nc_span name) {
    if (!name.len) return 0;
    if (name.ptr[0] != '.') return 4;
    return name.len <= 2 && name.ptr[name.len - 1] == '.' ? (int)name.len : 3;
}

int nc_compare_versions(nc_span a, nc_span b) {
    if (group_of(a) != group_of(b)) return group_of(a) - group_of(b);
    int order = compare_parts(without_extensions(a), without_extensions(b));
    return order ? order : compare_parts(a, b);
}
