/* rg's options. */
#ifndef NC_SEARCH_RG_OPTIONS_H
#define NC_SEARCH_RG_OPTIONS_H

#include "search/rg.h"
#include "search/rg_filter.h"

typedef enum { NC_RG_UNSORTED, NC_RG_BY_PATH, NC_RG_BY_MODIFIED, NC_RG_BY_ACCESSED, NC_RG_BY_CREATED } nc_rg_order;

/* How to find the files to search. */
typedef struct {
    nc_rg_filter filter;
    bool lists_files, follows_links, is_reversed;
    bool has_set_names; /* whether to show names does not depend on the operands */
    int64_t max_depth, max_size;
    nc_rg_order order;
} nc_rg_walk_options;

extern const nc_option nc_rg_options[];

/* Fills both, which start zeroed, and leaves only paths among the operands. */
void nc_rg_read_options(nc_rg *rg, nc_rg_walk_options *walk, nc_args *args);

#endif
