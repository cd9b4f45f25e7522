#include "compare/text.h"

nc_lines nc_split_lines(nc_span text) {
    const char *at = text.ptr, *end = at + text.len;
    nc_lines out = {nc_allocate(nc_count_byte(at, end, '\n') + 1, sizeof(nc_span))};
    while (at < end) {
        const char *newline = nc_find_byte(at, end, '\n'), *next = newline ? newline + 1 : end;
        out.lines[out.count++] = (nc_span){at, (size_t)(next - at)};
        at = next;
    }
    return out;
}
