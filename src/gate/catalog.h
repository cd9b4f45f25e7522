/* What a gate knows: its tools by name, each with the grants and guards that match it.
 *
 * Every gate of a chain knows every tool. Once a gate has a second owner only its budgets change, under the family's
 * lock, so any thread may read the rest. */
#ifndef NC_GATE_CATALOG_H
#define NC_GATE_CATALOG_H

#include "gate/gate.h"
#include "gate/grant.h"
#include "gate/guard.h"

typedef struct nc_grant_link {
    nc_grant *grant;
    struct nc_grant_link *next;
} nc_grant_link;

/* A name that is defined, or that a grant spells out. */
typedef struct nc_entry {
    nc_tool tool;
    bool is_defined;
    bool is_marked;              /* under the lock; if false, the family may still have the mark */
    atomic_bool is_recorded;     /* its mark is, where tally.h is used */
    nc_grant_link *first, *last; /* in the order of the grants */
    nc_guard **guards;
    size_t guard_count;
    struct nc_entry *above; /* the same tool in the parent */
} nc_entry;

typedef struct nc_refusal {
    const struct nc_refusal *next;
    nacre_str name, why;
} nc_refusal;

typedef struct nc_set {
    const struct nc_set *next;
    nacre_str name, outage;
    const nc_refusal *refusals; /* tools whose definitions could not be loaded */
    uint64_t version;
    bool is_whole;
} nc_set;

struct nc_gate {
    atomic_size_t references;
    nc_gate *parent;
    nc_family *family; /* that of the first ancestor */
    nc_family own_family;
    uint32_t depth; /* how many ancestors it has */

    nc_arena arena;
    nc_document policy;
    nc_entry **slots; /* a hash table, at most half full */
    size_t slot_count, entry_count;
    nc_entry **tools; /* those that are defined */
    size_t tool_count, tool_capacity;
    bool is_sorted, is_checked;
    bool follows_save;               /* its ancestors were read from a save */
    bool only_guards;                /* its one grant is of everything, and was not asked for */
    nc_grant **grants, *wild_grants; /* the second lists those with a *, latest first */
    size_t grant_count, grant_capacity;
    nc_guard *guards;
    size_t guard_count;

    const nc_set *sets;
    nc_gate *lender; /* an earlier edition, whose are the guards and the first grants; or NULL */
    size_t borrowed_grants;
};

/* Returns NULL unless the tool is defined, and granted here and in every ancestor. */
nc_entry *nc_catalog_find(const nc_gate *gate, nacre_str name);
/* Puts a gate that has no parent, with the tools that it has, beneath one that has no tools. Takes over `parent`. */
nacre_status nc_catalog_adopt(nc_gate *gate, nc_gate *parent, nacre_error *err);
nacre_status nc_catalog_add(nc_gate *gate, const nacre_tool *tool, const nc_set *set, nacre_error *err);
/* A new edition of the gate and its ancestors, with no tools yet. NULL if there is no memory. */
nc_gate *nc_catalog_reissue(nc_gate *gate);
/* sets.c. Why a tool that would be granted is not defined; empty if no set knows. */
nacre_str nc_sets_explain(const nc_gate *gate, nacre_str name);
/* True if the pattern could match such a tool. */
bool nc_sets_may_lack(const nc_gate *gate, nacre_str pattern);
/* guard.c */
nacre_status nc_guards_check(const nc_gate *gate, nacre_error *err);

#endif
