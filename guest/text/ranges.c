/* Lists of fields or positions, for cut and numfmt. */
#include "text/text.h"

typedef NC_LIST(nc_range) range_list;

static bool ends_item(char c) { return !c || c == ',' || nc_is_blank(c); }

static uint64_t take_bound(const char **at, bool is_position) {
    const char *start = *at;
    uint64_t number = nc_take_number(at);
    if (number == UINT64_MAX)
        nc_die_usage("%s %s is too large", is_position ? "byte/character offset" : "field number",
                     nc_quote_value(nc_duplicate(start, (size_t)(*at - start))));
    return number;
}

static nc_range take_range(const char **at, int flags) {
    bool is_position = flags & NC_RANGES_POSITIONS, has_first = nc_is_digit(**at), has_last = false;
    const char *from_one = is_position ? "byte/character positions are numbered from 1" : "fields are numbered from 1";
    nc_range range;
    range.first = range.last = take_bound(at, is_position);
    bool has_dash = **at == '-';
    if (has_dash) {
        if (has_first && !range.first) nc_die_usage("%s", from_one);
        has_last = nc_is_digit(*++*at);
        range = (nc_range){has_first ? range.first : 1, has_last ? take_bound(at, is_position) : UINT64_MAX};
    }
    if (**at == '-') nc_die_usage("invalid %s range", is_position ? "byte or character" : "field");
    if (!ends_item(**at))
        nc_die_usage("invalid %s %s", is_position ? "byte/character position" : "field value", nc_quote_value(*at));
    if (has_dash && !has_first && !has_last && !(flags & NC_RANGES_LONE_DASH))
        nc_die_usage("invalid range with no endpoint: -");
    if (range.last < range.first) nc_die_usage("invalid decreasing range");
    if (!range.first) nc_die_usage("%s", from_one);
    return range;
}

static int by_start(const void *a, const void *b) {
    uint64_t x = ((const nc_range *)a)->first, y = ((const nc_range *)b)->first;
    return (x > y) - (x < y);
}

static void merge_overlaps(range_list *list) {
    qsort(list->items, list->count, sizeof *list->items, by_start);
    nc_range *kept = list->items;
    for (size_t i = 1; i < list->count; i++) {
        if (list->items[i].first > kept->last)
            *++kept = list->items[i];
        else
            kept->last = NC_MAX(kept->last, list->items[i].last);
    }
    list->count = (size_t)(kept - list->items) + 1;
}

static void complement(range_list *list) {
    range_list gaps = {0};
    uint64_t last = 0;
    for (size_t i = 0; i < list->count; last = list->items[i++].last)
        if (list->items[i].first > last + 1) NC_APPEND(gaps, (nc_range){last + 1, list->items[i].first - 1});
    if (last < UINT64_MAX) NC_APPEND(gaps, (nc_range){last + 1, UINT64_MAX});
    free(list->items);
    *list = gaps;
}

nc_range *nc_parse_ranges(const char *list, int flags) {
    range_list ranges = {0};
    do NC_APPEND(ranges, take_range(&list, flags));
    while (*list++);
    merge_overlaps(&ranges);
    if (flags & NC_RANGES_COMPLEMENT) complement(&ranges);
    NC_APPEND(ranges, (nc_range){UINT64_MAX, UINT64_MAX});
    return ranges.items;
}
