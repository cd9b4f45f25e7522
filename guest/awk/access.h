/* Using a variable or an element as a scalar or as an array, which settles what it is. */
#ifndef NC_AWK_ACCESS_H
#define NC_AWK_ACCESS_H

#include "awk/array.h"
#include "awk/code.h"

/* In each, `key` is the element's, for messages, or ABSENT for a variable. */
void settle_as_scalar(value *place, value key);
array *settle_as_array(value *place, value key);
/* For the uses after USE_PLACE. */
value use_whole(value *place, usage use, value key);

ALWAYS_INLINE value *scalar_place(value *place, value key) {
    if (UNLIKELY(tag_of(*place) >= TAG_ARRAY)) settle_as_scalar(place, key);
    return place;
}

/* Lends the value. */
ALWAYS_INLINE value read_variable(value *place) {
    if (LIKELY(is_number(*place))) return *place;
    if (UNLIKELY(*place == UNTYPED)) *place = UNASSIGNED;
    return *scalar_place(place, ABSENT);
}

ALWAYS_INLINE array *array_at(value *place) {
    return LIKELY(tag_of(*place) == TAG_ARRAY) ? pointer_of(*place) : settle_as_array(place, ABSENT);
}

/* SYMTAB[key] */
value *find_symbol(value key, usage use);

#endif
