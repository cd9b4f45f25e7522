/* Choosing a tree's entries with patterns, which are written and read as lines of a .gitignore. */
#ifndef NC_WORKSPACE_FILTER_H
#define NC_WORKSPACE_FILTER_H

#include "workspace/revision.h"

typedef struct {
    nacre_str text;
    bool is_negated, is_anchored, wants_folder;
} nc_pattern;

typedef struct {
    nc_pattern *items;
    size_t count;
} nc_patterns;

/* Returns false for a blank line or a comment. The pattern points into the line. */
bool nc_pattern_parse(nc_pattern *out, nacre_str line);

typedef struct {
    nc_patterns include, exclude;
    /* If set, .gitignore files leave out what `tracked` does not have, and this reads them. */
    nacre_status (*read)(nacre_bytes *out, const nc_record *record, void *context, nacre_error *err);
    void *context;
    const nc_revision *tracked;
} nc_filter;

/* Sets `is_chosen` on the entries that pass, and on the folders above them. The tree has been checked. */
nacre_status nc_filter_choose(nc_revision *tree, const nc_filter *filter, nacre_error *err);

#endif
