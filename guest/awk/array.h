/* Associative arrays. A pointer to an element lasts until the array next gains or loses one. */
#ifndef NC_AWK_ARRAY_H
#define NC_AWK_ARRAY_H

#include "awk/value.h"

/* A hash table with chains. */
typedef struct {
    struct link **chains;
    uint32_t size, count;
} table;

struct array {
    uint32_t references;
    bool is_decided, is_refused; /* for TAG_UNDECIDED: it was used as an array, or as a scalar */
    table leaves, integers, strings;
    struct leaf *last_leaf;
    uint32_t leaf_used, leaf_room;
    array *next_to_free;
};

array *new_array(void);
void free_array(array *a);
void clear_array(array *a);
static inline size_t array_length(const array *a) { return a->leaf_used + a->integers.count + a->strings.count; }

/* Returns NULL if there is none. */
value *find_element(array *a, value key);
/* A new one is UNTYPED. */
__attribute__((returns_nonnull)) value *element(array *a, value key);
void delete_element(array *a, value key);

/* These take over the reference to `v`. */
static inline void set_numbered(array *a, size_t index, value v) { assign(element(a, from_number(index)), v); }
void set_named(array *a, const char *key, value v);
/* Empties the array, for the caller to set elements 1 to `count`. If it can, it keeps those elements instead, with
 * whatever values, and returns them side by side; otherwise it returns NULL. */
value *resize_as_list(array *a, size_t count);
/* Lends the value, which is ABSENT if there is none. */
value get_named(array *a, const char *key);

/* The array that `place` holds, or now holds if it was untyped. Returns NULL for a scalar. */
array *as_array(value *place);

/* The keys that an array had at one moment. A key that is an integer may be given as a number. */
typedef struct {
    uint32_t references, count, next;
    value keys[];
} iterator;

/* In gawk's order. */
iterator *list_keys(const array *a);
void free_iterator(iterator *keys);

/* sort.c */
/* In the order that PROCINFO["sorted_in"] asks for. */
iterator *begin_iteration(array *a);
/* asort() and asorti(). `how` may be NULL. */
size_t sort_array(array *source, array *target, const string *how, bool by_index);

#endif
