/* Scripts print `for (key in array)` unsorted, so an array has the shape that gives gawk's order.
 *
 * It has three parts: leaves, which are runs of consecutive integers from 0 up; a hash table of other integers; and a
 * hash table of strings. A new key goes to the first part that can take it, but never to an earlier part than the
 * first one in use. They are listed last part first. The hashes, the tables' sizes and the moments at which they grow
 * all show in the order, which tests/test_awk.py compares with gawk's. */
#include "awk/array.h"

#include "common/number.h"

enum { SMALLEST_LEAF_BITS = 5, MOST_SPARE_ROOM = 2048, MOST_PER_CHAIN = 10 };

typedef struct link {
    struct link *next;
    uint32_t hash;
} link;

typedef struct leaf {
    link link;
    uint32_t first, size, used;
    value values[];
} leaf;

/* Two integers share a link. */
typedef struct {
    link link;
    uint32_t count;
    int32_t keys[2];
    value values[2];
} pair;

typedef struct {
    link link;
    value key, value;
} entry;

static const uint32_t table_sizes[] = {13,      127,      1021,     8191,     131071,    1048573,
                                       8388593, 16777213, 33554393, 67108859, 134217689, 268435399};

static inline link **chain_of(const table *t, uint32_t hash) { return &t->chains[hash % t->size]; }
static inline link *first_link(const table *t, uint32_t hash) { return t->count ? *chain_of(t, hash) : NULL; }

static void push_link(table *t, link *item) {
    link **chain = chain_of(t, item->hash);
    item->next = *chain;
    *chain = item;
}

static void unlink_from(table *t, uint32_t hash, link *item) {
    link **at = chain_of(t, hash);
    while (*at != item) at = &(*at)->next;
    *at = item->next;
    free(item);
}

static void count_one_less(table *t) {
    if (--t->count) return;
    free((void *)t->chains);
    *t = (table){0};
}

/* Counts one more. If the table has to grow for it, `move` puts each old link into the new chains. */
static inline void count_one_more(table *t, uint32_t most_per_chain, void (*move)(table *, link *)) {
    if (++t->count < (most_per_chain + 1) * t->size) return;
    table old = *t;
    const uint32_t *size = table_sizes;
    while (*size <= old.size) size++;
    t->chains = (link **)nc_allocate(t->size = *size, sizeof *t->chains);
    for (uint32_t i = 0; i < old.size; i++)
        for (link *item = old.chains[i], *next; item; item = next) next = item->next, move(t, item);
    free((void *)old.chains);
}

#define EACH_LINK(type, item, t)                                               \
    for (uint32_t chain = 0; chain < (t).size; chain++)                        \
        for (__typeof__(type) *following, *(item) = (void *)(t).chains[chain]; \
             (item) && (following = (void *)(item)->link.next, true); (item) = following)

/* Leaves. */

static inline uint32_t leaf_size_for(uint32_t key) {
    if (key < 1024) return 1 << SMALLEST_LEAF_BITS;
    unsigned bits = 31 - __builtin_clz(key);
    do bits = (bits + 1) / 2;
    while (bits > 10);
    return 1 << bits;
}

/* What gawk expects a new leaf to cost, which is not always what it does. */
static uint32_t expected_leaf_size(uint32_t key) {
    unsigned bits = key < 1024 ? 10 : 31 - __builtin_clz(key);
    while (bits >= 10) bits = (bits + 1) / 2;
    return 1 << bits;
}

static inline leaf *find_leaf(array *a, uint32_t key) {
    leaf *last = a->last_leaf;
    if (!last || key - last->first < last->size) return last;
    uint32_t first = key & -leaf_size_for(key);
    link *item = first_link(&a->leaves, first);
    while (item && item->hash != first) item = item->next;
    return item ? a->last_leaf = (leaf *)item : NULL;
}

static leaf *add_leaf(array *a, uint32_t key) {
    uint32_t size = leaf_size_for(key);
    leaf *run = malloc(sizeof *run + size * sizeof(value));
    *run = (leaf){{NULL, key & -size}, key & -size, size, 0};
    for (value *at = run->values; at < run->values + size; at += 4) at[0] = at[1] = at[2] = at[3] = ABSENT;
    count_one_more(&a->leaves, 0, push_link);
    push_link(&a->leaves, &run->link);
    a->leaf_room += size;
    return a->last_leaf = run;
}

static value *add_to_leaves(array *a, uint32_t key) {
    leaf *run = find_leaf(a, key);
    if (!run) run = add_leaf(a, key);
    run->used++, a->leaf_used++;
    return &run->values[key - run->first];
}

static void delete_from_leaf(array *a, leaf *run, value *place) {
    *place = ABSENT;
    a->leaf_used--;
    if (--run->used) return;
    a->leaf_room -= run->size;
    unlink_from(&a->leaves, run->first, &run->link);
    count_one_less(&a->leaves);
    /* Any leaf will do, and one that matches no key saves looking for it. */
    static leaf nowhere;
    a->last_leaf = a->leaves.count ? &nowhere : NULL;
}

/* Other integers. The hash is the last step of Paul Hsieh's. */

static inline uint32_t hash_integer(uint32_t key) {
    key ^= key << 3, key += key >> 5;
    key ^= key << 4, key += key >> 17;
    key ^= key << 25, key += key >> 6;
    return key;
}

static value *find_integer(const table *t, int32_t key, pair **holder) {
    for (pair *p = (pair *)first_link(t, hash_integer(key)); p; p = (pair *)p->link.next)
        for (uint32_t i = 0; i < p->count; i++)
            if (p->keys[i] == key) return *holder = p, &p->values[i];
    return NULL;
}

/* Only the first pair of a chain may have room. */
static value *put_integer(table *t, int32_t key) {
    uint32_t hash = hash_integer(key);
    pair *p = (pair *)*chain_of(t, hash);
    if (!p || p->count == 2) {
        p = malloc(sizeof *p);
        p->link.hash = hash, p->count = 0;
        push_link(t, &p->link);
    }
    p->keys[p->count] = key;
    return &p->values[p->count++];
}

static void move_pair(table *t, link *item) {
    pair *p = (pair *)item;
    for (uint32_t i = 0; i < p->count; i++) *put_integer(t, p->keys[i]) = p->values[i];
    free(p);
}

static void delete_integer(table *t, int32_t key, pair *p) {
    uint32_t hash = hash_integer(key);
    pair *first = (pair *)*chain_of(t, hash);
    if (p->count == 2 && p->keys[0] == key) p->keys[0] = p->keys[1], p->values[0] = p->values[1];
    if (p != first) p->keys[1] = first->keys[first->count - 1], p->values[1] = first->values[first->count - 1];
    if (!--first->count) unlink_from(t, hash, &first->link);
    count_one_less(t);
}

/* Strings. The hash is sdbm's, taken four bytes at a time. */

static inline uint32_t hash_text(nc_span text) {
    const uint32_t m = 65599;
    const signed char *at = (const signed char *)text.ptr, *end = at + text.len;
    uint32_t hash = 0;
    for (; end - at >= 4; at += 4)
        hash = hash * (m * m * m * m) + at[0] * (m * m * m) + at[1] * (m * m) + at[2] * m + at[3];
    for (; at < end; at++) hash = hash * m + *at;
    return hash;
}

static inline entry *find_entry(const table *t, nc_span key, uint32_t hash) {
    for (link *item = first_link(t, hash); item; item = item->next) {
        if (item->hash != hash) continue;
        const string *s = string_in(((entry *)item)->key);
        if (s->len == key.len && memcmp(s->text, key.ptr, key.len) == 0) return (entry *)item;
    }
    return NULL;
}

/* Keys. */

typedef struct {
    bool is_integer;
    int32_t integer;
    nc_span text; /* unset for an integer until the table of strings is asked */
    uint32_t hash;
    string *converted;
    char digits[NC_NUMBER_MAX];
} lookup;

/* Whether the text is what printing a 32-bit integer gives. */
static inline bool spells_integer(const string *s, int32_t *integer) {
    const char *at = s->text + (s->text[0] == '-'), *end = s->text + s->len;
    if (s->len > 11 || (unsigned)*at - '0' > 9 || (*at == '0' && s->len > 1)) return false;
    int64_t number = 0;
    for (; at < end; at++) {
        if ((unsigned)*at - '0' > 9) return false;
        number = number * 10 + (*at - '0');
    }
    if (s->text[0] == '-') number = -number;
    return (*integer = (int32_t)number) == number;
}

ALWAYS_INLINE void begin_lookup(lookup *l, const array *a, value key) {
    l->converted = NULL, l->text.ptr = NULL;
    double number = number_in(key);
    if ((l->is_integer = __builtin_fabs(number) < 0x1p31 && (l->integer = (int32_t)number) == number)) return;
    const string *s = has_text(key) ? string_in(key) : (l->converted = convert_to_string(key));
    l->text = span_in(s);
    l->is_integer = (a->leaf_used || a->integers.count || !a->strings.count) && spells_integer(s, &l->integer);
}

ALWAYS_INLINE void end_lookup(const lookup *l) {
    if (l->converted) release_string(l->converted);
}

ALWAYS_INLINE entry *look_in_strings(const array *a, lookup *l) {
    if (!l->text.ptr) {
        char *end = l->digits + sizeof l->digits, *start = nc_format_digits(end, llabs(l->integer));
        if (l->integer < 0) *--start = '-';
        l->text = (nc_span){start, end - start};
    }
    return find_entry(&a->strings, l->text, l->hash = hash_text(l->text));
}

ALWAYS_INLINE value *look_in_leaves(array *a, int32_t key) {
    leaf *run = key >= 0 ? find_leaf(a, key) : NULL;
    return run && run->values[key - run->first] != ABSENT ? &run->values[key - run->first] : NULL;
}

ALWAYS_INLINE value *look_up(array *a, lookup *l) {
    if (l->is_integer) {
        pair *holder;
        value *found = look_in_leaves(a, l->integer);
        if (!found && a->integers.count) found = find_integer(&a->integers, l->integer, &holder);
        if (found || !a->strings.count) return found;
    }
    entry *found = look_in_strings(a, l);
    return found ? &found->value : NULL;
}

static value *add_entry(array *a, const lookup *l, value key) {
    entry *item = malloc(sizeof *item);
    /* A field's string is about to be reused, and may have room to spare. */
    item->key = tagged(tag_of(key) == TAG_INPUT ? TAG_INPUT : TAG_STRING, copy_string(l->text.ptr, l->text.len));
    item->link.hash = l->hash;
    count_one_more(&a->strings, MOST_PER_CHAIN, push_link);
    push_link(&a->strings, &item->link);
    return &item->value;
}

static inline value *add_element(array *a, const lookup *l, value key) {
    if (!l->is_integer) return add_entry(a, l, key);
    if (l->integer >= 0 && (a->leaf_used || !array_length(a)) &&
        a->leaf_room - a->leaf_used + expected_leaf_size(l->integer) <= MOST_SPARE_ROOM)
        return add_to_leaves(a, l->integer);
    if (!a->integers.count && a->strings.count) return add_entry(a, l, key);
    count_one_more(&a->integers, MOST_PER_CHAIN, move_pair);
    return put_integer(&a->integers, l->integer);
}

value *find_element(array *a, value key) {
    lookup l;
    begin_lookup(&l, a, key);
    value *found = look_up(a, &l);
    end_lookup(&l);
    return found;
}

static __attribute__((noinline)) value *find_or_add(array *a, value key) {
    lookup l;
    begin_lookup(&l, a, key);
    value *found = look_up(a, &l);
    if (!found) *(found = add_element(a, &l, key)) = UNTYPED;
    end_lookup(&l);
    return found;
}

value *element(array *a, value key) {
    double number = number_in(key);
    value *found =
        number >= 0 && number < 0x1p31 && (int32_t)number == number ? look_in_leaves(a, (int32_t)number) : NULL;
    return found ? found : find_or_add(a, key);
}

void delete_element(array *a, value key) {
    lookup l;
    begin_lookup(&l, a, key);
    value *place, old = ABSENT;
    pair *holder;
    entry *item;
    if (l.is_integer && (place = look_in_leaves(a, l.integer))) {
        old = *place, delete_from_leaf(a, a->last_leaf, place);
    } else if (l.is_integer && (place = find_integer(&a->integers, l.integer, &holder))) {
        old = *place, delete_integer(&a->integers, l.integer, holder);
    } else if ((item = look_in_strings(a, &l))) {
        old = item->value, release(item->key);
        unlink_from(&a->strings, l.hash, &item->link), count_one_less(&a->strings);
    }
    end_lookup(&l);
    release(old);
}

/* Whole arrays. */

array *new_array(void) {
    array *a = malloc(sizeof *a);
    *a = (array){.references = 1, .is_decided = true};
    return a;
}

void clear_array(array *a) {
    array old = *a;
    *a = (array){.references = a->references, .is_decided = true};
    EACH_LINK(leaf, run, old.leaves) {
        for (const value *at = run->values; run->used; at++) run->used -= *at != ABSENT, release(*at);
        free(run);
    }
    EACH_LINK(pair, p, old.integers) {
        for (uint32_t i = 0; i < p->count; i++) release(p->values[i]);
        free(p);
    }
    EACH_LINK(entry, item, old.strings) release(item->key), release(item->value), free(item);
    free((void *)old.leaves.chains), free((void *)old.integers.chains), free((void *)old.strings.chains);
}

/* Subarrays wait their turn, so that no depth of them can overflow the stack. */
void free_array(array *a) {
    static array *waiting;
    static bool is_freeing;
    a->next_to_free = waiting, waiting = a;
    if (is_freeing) return;
    for (is_freeing = true; (a = waiting); free(a)) waiting = a->next_to_free, clear_array(a);
    is_freeing = false;
}

value *resize_as_list(array *a, size_t count) {
    leaf *run = a->leaves.count == 1 && array_length(a) == a->leaf_used ? find_leaf(a, 0) : NULL;
    if (!run || !count || count >= run->size || run->values[0] != ABSENT) return clear_array(a), NULL;
    for (uint32_t i = 1, left = run->used; left || i <= count; i++) {
        left -= run->values[i] != ABSENT;
        if (i > count) assign(&run->values[i], ABSENT);
    }
    a->leaf_used = run->used = count;
    return run->values + 1;
}

void set_named(array *a, const char *key, value v) {
    value name = from_c_string(key);
    assign(element(a, name), v);
    release(name);
}

value get_named(array *a, const char *key) {
    nc_span text = nc_span_of(key);
    const entry *found = find_entry(&a->strings, text, hash_text(text));
    return found ? found->value : ABSENT;
}

array *as_array(value *place) {
    if (*place == UNTYPED) *place = tagged(TAG_ARRAY, new_array());
    if (tag_of(*place) != TAG_ARRAY && tag_of(*place) != TAG_UNDECIDED) return NULL;
    array *a = pointer_of(*place);
    a->is_decided = true;
    *place = tagged(TAG_ARRAY, a);
    return a;
}

static int by_first_key(const void *a, const void *b) {
    return (*(leaf *const *)a)->first < (*(leaf *const *)b)->first ? -1 : 1;
}

static void list_leaves(value *out, const array *a) {
    leaf **runs = (leaf **)nc_resize(NULL, a->leaves.count, sizeof *runs), **end = runs;
    EACH_LINK(leaf, run, a->leaves) *end++ = run;
    qsort((void *)runs, end - runs, sizeof *runs, by_first_key);
    for (leaf **run = runs; run < end; run++)
        for (uint32_t i = 0; i < (*run)->size; i++)
            if ((*run)->values[i] != ABSENT) *out++ = from_number((*run)->first + i);
    free((void *)runs);
}

iterator *list_keys(const array *a) {
    iterator *list = nc_resize(NULL, (uint64_t)array_length(a) + 2, sizeof(value));
    *list = (iterator){1, array_length(a), 0};
    value *out = list->keys;
    EACH_LINK(entry, item, a->strings) *out++ = retain(item->key);
    EACH_LINK(pair, p, a->integers) {
        for (uint32_t i = 0; i < p->count; i++) *out++ = from_number(p->keys[i]);
    }
    if (a->leaf_used) list_leaves(out, a);
    return list;
}

void free_iterator(iterator *keys) {
    for (uint32_t i = keys->next; i < keys->count; i++) release(keys->keys[i]);
    free(keys);
}
