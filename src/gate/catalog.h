/* What a gate knows: its tools by name, each with the grants that match it. */
#ifndef NC_GATE_CATALOG_H
#define NC_GATE_CATALOG_H

#include "gate/gate.h"
#include "gate/grant.h"

typedef struct nc_grant_link {
    nc_grant *grant;
    struct nc_grant_link *next;
} nc_grant_link;

/* A name that is defined, or that a grant spells out. */
typedef struct {
    nc_tool tool;
    bool is_defined;
    nc_grant_link *first, *last; /* in the order of the grants */
} nc_entry;

struct nc_gate {
    nc_arena arena;
    nc_entry **slots; /* a hash table, at most half full */
    size_t slot_count, entry_count;
    nc_entry **tools; /* those that are defined */
    size_t tool_count, tool_capacity;
    bool is_sorted;
    nc_grant *grants, *wild_grants; /* latest first; the second has those with a * */
    int64_t grant_count;
};

/* Returns NULL unless the tool is both defined and granted. */
nc_entry *nc_catalog_find(const nc_gate *gate, nacre_str name);

#endif
