/* Characters: their classes, their case, and sets of them. */
#include <stdlib.h>
#include <wctype.h>

#include "regex/tree.h"

enum { LAST_CHARACTER = NC_BAD_BYTE + 0xFF };

static const struct {
    const char *name;
    const char *ascii; /* pairs of first and last */
    int (*has)(wint_t);
} classes[NC_RX_NO_CLASS] = {
    [NC_RX_ALNUM] = {"alnum", "09AZaz", iswalnum},   [NC_RX_ALPHA] = {"alpha", "AZaz", iswalpha},
    [NC_RX_BLANK] = {"blank", "\t\t  ", iswblank},   [NC_RX_CNTRL] = {"cntrl", "\0\37\177\177", iswcntrl},
    [NC_RX_DIGIT] = {"digit", "09", iswdigit},       [NC_RX_GRAPH] = {"graph", "!~", iswgraph},
    [NC_RX_LOWER] = {"lower", "az", iswlower},       [NC_RX_PRINT] = {"print", " ~", iswprint},
    [NC_RX_PUNCT] = {"punct", "!/:@[`{~", iswpunct}, [NC_RX_SPACE] = {"space", "\t\r  ", iswspace},
    [NC_RX_UPPER] = {"upper", "AZ", iswupper},       [NC_RX_XDIGIT] = {"xdigit", "09AFaf", iswxdigit},
    [NC_RX_WORD] = {"word", "09AZ__az", iswalnum},   [NC_RX_ASCII] = {"ascii", "\0\177", NULL},
};

nc_rx_class nc_rx_class_named(nc_span name) {
    nc_rx_class class = 0;
    while (class < NC_RX_NO_CLASS && nc_span_compare(name, nc_span_of(classes[class].name)) != 0) class++;
    return class;
}

bool nc_rx_class_has(nc_rx_class class, uint32_t character) {
    if (character >= 0x80) return character < NC_BAD_BYTE && classes[class].has && classes[class].has(character);
    for (const unsigned char *pair = (const unsigned char *)classes[class].ascii;; pair += 2) {
        if (character >= pair[0] && character <= pair[1]) return true;
        if (!pair[2]) return false;
    }
}

uint32_t nc_rx_fold_wide(uint32_t character) {
    uint32_t upper = character < NC_BAD_BYTE ? towupper(character) : character;
    return upper < 0x80 || character == 0xDF ? character : upper; /* musl alone gives the sharp s a capital */
}

nc_rx_set *nc_rx_set_new(nc_rx_tree *tree) { return nc_rx_take(&tree->pool, sizeof(nc_rx_set)); }

void nc_rx_set_add(nc_rx_tree *tree, nc_rx_set *set, uint32_t first, uint32_t last) {
    for (; first <= last && first < 0x80; first++) set->has[first] = true;
    if (first > last) return;
    if (set->range_count == set->range_capacity) {
        set->range_capacity = set->range_count * 2 + 2;
        nc_rx_range *ranges = nc_rx_take(&tree->pool, set->range_capacity * sizeof *ranges);
        if (set->range_count) memcpy(ranges, set->ranges, set->range_count * sizeof *ranges);
        set->ranges = ranges;
    }
    set->ranges[set->range_count++] = (nc_rx_range){first, last};
}

void nc_rx_set_add_class(nc_rx_tree *tree, nc_rx_set *set, nc_rx_class class, bool is_wide, bool is_complement) {
    const unsigned char *pair = (const unsigned char *)classes[class].ascii;
    uint32_t gap = 0;
    do {
        if (!is_complement) nc_rx_set_add(tree, set, pair[0], pair[1]);
        if (is_complement && pair[0] > gap) nc_rx_set_add(tree, set, gap, pair[0] - 1);
        gap = pair[1] + 1;
    } while (*(pair += 2));
    is_wide = is_wide && !(tree->flags & NC_REGEX_BYTES) && class != NC_RX_DIGIT && class != NC_RX_XDIGIT;
    if (is_wide) *(is_complement ? &set->complements : &set->classes) |= 1 << class;
    if (!is_complement) return;
    nc_rx_set_add(tree, set, gap, is_wide ? 0x7F : tree->flags & NC_REGEX_BYTES ? LAST_CHARACTER : NC_BAD_BYTE - 1);
}

static int compare_ranges(const void *a, const void *b) {
    return (int)((const nc_rx_range *)a)->first - (int)((const nc_rx_range *)b)->first;
}

static void merge_ranges(nc_rx_set *set) {
    qsort(set->ranges, set->range_count, sizeof *set->ranges, compare_ranges);
    nc_rx_range *last = set->ranges;
    for (const nc_rx_range *range = last + 1; range < set->ranges + set->range_count; range++) {
        if (range->first > last->last + 1) *++last = *range;
        last->last = NC_MAX(last->last, range->last);
    }
    set->range_count = last + 1 - set->ranges;
}

nc_rx_node *nc_rx_set_finish(nc_rx_tree *tree, nc_rx_set *set, bool folds, bool is_negated) {
    for (int c = 'a'; folds && c <= 'z'; c++) set->has[c] = set->has[c ^ 0x20] = set->has[c] || set->has[c ^ 0x20];
    for (int c = 0; is_negated && c < 0x80; c += 8) {
        uint64_t eight;
        memcpy(&eight, set->has + c, 8);
        eight ^= 0x0101010101010101;
        memcpy(set->has + c, &eight, 8);
    }
    if (tree->flags & NC_REGEX_LINES) set->has['\n'] = false;
    if (set->range_count > 1) merge_ranges(set);
    set->folds = folds;
    set->is_negated = is_negated;
    set->takes_bad_bytes = tree->flags & NC_REGEX_BYTES;
    nc_rx_node *node = nc_rx_new(tree, NC_RX_SET, 0, NULL);
    node->set = set;
    return node;
}

static bool lists(const nc_rx_set *set, uint32_t character) {
    for (size_t low = 0, high = set->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (character < set->ranges[middle].first) {
            high = middle;
        } else if (character > set->ranges[middle].last) {
            low = middle + 1;
        } else {
            return true;
        }
    }
    if (character >= NC_BAD_BYTE) return false;
    for (unsigned rest = set->classes | set->complements; rest; rest &= rest - 1) {
        nc_rx_class class = __builtin_ctz(rest);
        if ((nc_rx_class_has(class, character) ? set->classes : set->complements) >> class & 1) return true;
    }
    return false;
}

bool nc_rx_set_has_wide(const nc_rx_set *set, uint32_t character) {
    if (character >= NC_BAD_BYTE && set->is_negated && !set->takes_bad_bytes) return false;
    bool is_listed = lists(set, character);
    if (!is_listed && set->folds && character < NC_BAD_BYTE && nc_rx_set_is_wide(set))
        is_listed = lists(set, nc_rx_fold_wide(character)) || lists(set, towlower(character));
    return is_listed != set->is_negated;
}

size_t nc_rx_decode_before(const nc_rx_tree *tree, uint32_t *character, const char *start, const char *at) {
    size_t len = 1;
    while (len < 4 && at - len > start && (*(at - len) & 0xC0) == 0x80) len++;
    if (nc_rx_decode(tree, character, at - len, at) == len) return len;
    *character = NC_BAD_BYTE + (unsigned char)at[-1];
    return 1;
}

nc_rx_side nc_rx_side_of(const nc_rx_tree *tree, uint32_t character) {
    if (character == (uint32_t)tree->newline) return tree->sees_lines ? NC_RX_NEWLINE : NC_RX_OTHER;
    if (!tree->sees_words) return NC_RX_OTHER;
    if (character < 0x80)
        return (character | 0x20) - 'a' < 26 || character - '0' < 10 || character == '_' ? NC_RX_LETTER : NC_RX_OTHER;
    return !tree->has_ascii_words && character < NC_BAD_BYTE && iswalnum(character) ? NC_RX_LETTER : NC_RX_OTHER;
}

nc_rx_side nc_rx_side_before(const nc_rx_tree *tree, const char *start, const char *at) {
    if (at == start) return NC_RX_EDGE;
    uint32_t character = (unsigned char)at[-1];
    if (character >= 0x80) nc_rx_decode_before(tree, &character, start, at);
    return nc_rx_side_of(tree, character);
}

nc_rx_side nc_rx_side_after(const nc_rx_tree *tree, const char *at, const char *end) {
    if (at == end) return NC_RX_EDGE;
    uint32_t character;
    nc_rx_decode(tree, &character, at, end);
    return nc_rx_side_of(tree, character);
}
