#include "sh/state/array.h"

#include "sh/base/symbol.h"

/* Scripts print keys unsorted, so the table's size and growth are chosen to give the order that bash gives. */
enum { FIRST_BUCKETS = 1024, LOAD = 2, GROWTH = 4 };

typedef struct sh_entry {
    struct sh_entry *next;
    char *value;
    uint32_t hash;
    char name[];
} entry;

sh_array *sh_array_new(bool is_associative) {
    sh_array *array = sh_zeroed(sizeof *array);
    if (!is_associative) return array;
    array->capacity = FIRST_BUCKETS;
    array->buckets = (entry **)sh_zeroed(FIRST_BUCKETS * sizeof(entry *));
    return array;
}

static void remove_entry(sh_array *array, entry **link) {
    entry *found = *link;
    if (!found) return;
    *link = found->next;
    free(found->value);
    free(found);
    array->count--;
}

void sh_array_free(sh_array *array) {
    if (!array) return;
    for (size_t i = 0; array->buckets && array->count; i++)
        while (array->buckets[i]) remove_entry(array, &array->buckets[i]);
    for (size_t i = 0; array->elements && i < array->count; i++) free(array->elements[i].value);
    if (array->elements) free(array->elements - array->skipped);
    free((void *)array->buckets);
    free(array);
}

static const char *name_of(sh_key key) { return key.name ? key.name : sh_decimal(key.index); }

static entry **find_entry(const sh_array *array, const char *name) {
    uint32_t hash = sh_hash(name, strlen(name));
    entry **link = &array->buckets[hash & (array->capacity - 1)];
    while (*link && ((*link)->hash != hash || strcmp((*link)->name, name) != 0)) link = &(*link)->next;
    return link;
}

static void link_entry(sh_array *array, entry *added) {
    entry **bucket = &array->buckets[added->hash & (array->capacity - 1)];
    added->next = *bucket;
    *bucket = added;
}

static void grow_table(sh_array *array) {
    entry **old = array->buckets;
    array->capacity *= GROWTH;
    array->buckets = (entry **)sh_zeroed(array->capacity * sizeof(entry *));
    for (size_t i = 0; i < array->capacity / GROWTH; i++) {
        for (entry *moved = old[i], *next; moved; moved = next) {
            next = moved->next;
            link_entry(array, moved);
        }
    }
    free((void *)old);
}

static char **entry_slot(sh_array *array, const char *name) {
    entry *found = *find_entry(array, name);
    if (found) return &found->value;
    if (array->count >= array->capacity * LOAD) grow_table(array);
    size_t len = strlen(name);
    found = sh_zeroed(sizeof *found + len + 1);
    memcpy(found->name, name, len);
    found->hash = sh_hash(name, len);
    link_entry(array, found);
    array->count++;
    return &found->value;
}

int64_t sh_array_end(const sh_array *array) {
    return array && array->count && array->elements ? (int64_t)((uint64_t)array->elements[array->count - 1].index + 1)
                                                    : 0;
}

size_t sh_array_position(const sh_array *array, int64_t index) {
    size_t low = 0, high = array->count;
    if (!high || index > array->elements[high - 1].index) return high;
    uint64_t guess = (uint64_t)index - (uint64_t)array->elements[0].index;
    if (guess < high && array->elements[guess].index == index) return (size_t)guess;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (array->elements[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void make_room(sh_array *array) {
    sh_element *block = array->elements ? array->elements - array->skipped : NULL;
    if (block && array->skipped) memmove(block, array->elements, array->count * sizeof *block);
    array->skipped = 0;
    array->capacity = array->count * 2 + 4;
    array->elements = sh_resize(block, array->capacity * sizeof *block);
}

static char **element_slot(sh_array *array, int64_t index) {
    size_t at = sh_array_position(array, index);
    if (at < array->count && array->elements[at].index == index) return &array->elements[at].value;
    if (array->skipped + array->count == array->capacity) make_room(array);
    if (at < array->count)
        memmove(array->elements + at + 1, array->elements + at, (array->count - at) * sizeof(sh_element));
    array->count++;
    array->elements[at] = (sh_element){index};
    return &array->elements[at].value;
}

const char *sh_array_get(const sh_array *array, sh_key key) {
    if (!array) return NULL;
    if (array->buckets) {
        const entry *found = *find_entry(array, name_of(key));
        return found ? found->value : NULL;
    }
    size_t at = sh_array_position(array, key.index);
    return at < array->count && array->elements[at].index == key.index ? array->elements[at].value : NULL;
}

void sh_array_set(sh_array *array, sh_key key, const char *value) {
    sh_replace(array->buckets ? entry_slot(array, name_of(key)) : element_slot(array, key.index), value);
}

void sh_array_remove(sh_array *array, sh_key key) {
    if (!sh_array_get(array, key)) return;
    if (array->buckets) {
        remove_entry(array, find_entry(array, name_of(key)));
        return;
    }
    size_t at = sh_array_position(array, key.index);
    free(array->elements[at].value);
    array->count--;
    if (at) {
        memmove(array->elements + at, array->elements + at + 1, (array->count - at) * sizeof(sh_element));
    } else {
        array->elements++;
        array->skipped++;
    }
}

static sh_list list_of(const sh_array *array, bool wants_keys) {
    sh_list list = {0};
    for (size_t i = 0; array && list.count < array->count; i++) {
        if (!array->buckets)
            sh_push(&list, wants_keys ? sh_decimal(array->elements[i].index) : array->elements[i].value);
        else
            for (const entry *item = array->buckets[i]; item; item = item->next)
                sh_push(&list, wants_keys ? item->name : item->value);
    }
    return list;
}

sh_list sh_array_keys(const sh_array *array) { return list_of(array, true); }
sh_list sh_array_values(const sh_array *array) { return list_of(array, false); }
