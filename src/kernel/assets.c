#include "kernel/assets.h"

/* A pack is a count, that many rows in name order, the names, and the contents. */
typedef struct {
    uint32_t name_at, name_size, content_at, content_size;
} row;

nacre_str nc_asset_find(nacre_str pack, nacre_str name) {
    uint32_t low = 0, high = 0;
    if (pack.len) memcpy(&high, pack.ptr, sizeof high);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        row found;
        memcpy(&found, pack.ptr + sizeof high + middle * sizeof found, sizeof found);
        int order = nc_str_cmp(name, (nacre_str){pack.ptr + found.name_at, found.name_size});
        if (order == 0) return (nacre_str){pack.ptr + found.content_at, found.content_size};
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return (nacre_str){0};
}
