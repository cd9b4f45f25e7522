/* Indexed and associative arrays. They own their values. */
#ifndef SH_STATE_ARRAY_H
#define SH_STATE_ARRAY_H

#include "sh/base/memory.h"

/* An associative array goes by the name, and an indexed one by the index. */
typedef struct {
    int64_t index;
    const char *name;
} sh_key;

typedef struct {
    int64_t index;
    char *value;
} sh_element;

typedef struct {
    size_t count, capacity;
    sh_element *elements;      /* in order of index */
    size_t skipped;            /* room before them, which makes a queue cheap */
    struct sh_entry **buckets; /* only if it is associative */
} sh_array;

sh_array *sh_array_new(bool is_associative);
void sh_array_free(sh_array *array);
const char *sh_array_get(const sh_array *array, sh_key key);
void sh_array_set(sh_array *array, sh_key key, const char *value);
void sh_array_remove(sh_array *array, sh_key key);
/* The position of the first element whose index is not less than this. */
size_t sh_array_position(const sh_array *array, int64_t index);
/* One more than the highest index. */
int64_t sh_array_end(const sh_array *array);
/* The lists borrow from the array, which may be NULL. */
sh_list sh_array_keys(const sh_array *array);
sh_list sh_array_values(const sh_array *array);

#endif
