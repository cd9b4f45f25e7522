/* asort(), asorti() and PROCINFO["sorted_in"]. */
#include "awk/array.h"
#include "awk/program.h"
#include "awk/variables.h"

typedef enum { INDEX_STRING, INDEX_NUMBER, VALUE_TYPE, VALUE_STRING, VALUE_NUMBER, BY_FUNCTION, UNSORTED } order_kind;
typedef enum { RANK_UNASSIGNED, RANK_NUMBER, RANK_STRING, RANK_ARRAY } rank;

typedef struct {
    order_kind kind;
    bool is_descending;
    const function *compare;
} order;

/* An element, with what it is compared by worked out once. */
typedef struct {
    value key, value;
    double number;
    string *index, *text; /* the text of the value is made when first needed */
    rank rank;
} item;

static order parse_order(const char *name) {
    static const char *const names[] = {"@ind_str_", "@ind_num_", "@val_type_", "@val_str_", "@val_num_"};
    if (nc_equal(name, "@unsorted")) return (order){UNSORTED};
    for (order_kind kind = 0; kind < NC_COUNT(names); kind++) {
        const char *rest = nc_starts_with(name, names[kind]) ? name + strlen(names[kind]) : "";
        if (nc_equal(rest, "asc") || nc_equal(rest, "desc")) return (order){kind, *rest == 'd'};
    }
    const function *compare = find_function(name);
    if (!compare) fatal("sort comparison function `%s' is not defined", name);
    return (order){BY_FUNCTION, false, compare};
}

static void fill_item(item *it, array *a, value key, order_kind kind) {
    value v = *element(a, key);
    *it = (item){.key = key, .value = tag_of(v) == TAG_UNDECIDED ? UNASSIGNED : retain(v), .rank = RANK_NUMBER};
    if (kind == INDEX_NUMBER) {
        it->number = to_number(key);
    } else if (tag_of(v) == TAG_ARRAY) {
        it->rank = RANK_ARRAY;
    } else if (kind == VALUE_NUMBER) {
        it->number = to_number(v);
    } else if (kind == VALUE_TYPE && !is_numeric(v, &it->number)) {
        it->rank = RANK_STRING;
    }
}

static inline string *index_of(item *it) { return it->index ? it->index : (it->index = to_string(it->key)); }
static inline nc_span text_of(item *it) { return span_in(it->text ? it->text : (it->text = to_string(it->value))); }

static int compare_indexes(item *a, item *b) { return compare_text(span_in(index_of(a)), span_in(index_of(b))); }

/* NaNs come last. */
static int compare_numbers(double a, double b) { return a < b ? -1 : a > b ? 1 : (a != a) - (b != b); }

static int compare_by_function(const function *compare, item *a, item *b) {
    value args[] = {tagged(TAG_STRING, index_of(a)), a->value, tagged(TAG_STRING, index_of(b)), b->value};
    value result = call_function(compare, args, NC_COUNT(args));
    double sign = to_number(result);
    release(result);
    return (sign > 0) - (sign < 0);
}

static int compare_by_value(order_kind kind, item *a, item *b) {
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    if (a->rank == RANK_ARRAY) return 0;
    int result = compare_numbers(a->number, b->number);
    if (a->rank == RANK_STRING || kind == VALUE_STRING) return compare_text(text_of(a), text_of(b));
    if (result || kind == VALUE_TYPE || (is_number(a->value) && a->value == b->value)) return result;
    return nc_span_compare(text_of(a), text_of(b));
}

static int compare_items(const order *how, item *a, item *b) {
    if (how->kind == BY_FUNCTION) return compare_by_function(how->compare, a, b);
    int result = how->kind == INDEX_STRING   ? 0
                 : how->kind == INDEX_NUMBER ? compare_numbers(a->number, b->number)
                                             : compare_by_value(how->kind, a, b);
    if (!result) result = compare_indexes(a, b);
    return how->is_descending ? -result : result;
}

/* Stable, and split as glibc's qsort() splits, which shows when a script's comparison is inconsistent. */
static void merge_sort(const order *how, item **items, item **spare, size_t count) {
    if (count < 2) return;
    item **left = items, **middle = items + count / 2, **right = middle, **end = items + count, **out = spare;
    merge_sort(how, left, spare, middle - left);
    merge_sort(how, right, spare, end - right);
    while (left < middle && right < end) *out++ = compare_items(how, *left, *right) <= 0 ? *left++ : *right++;
    while (left < middle) *out++ = *left++;
    while (out-- > spare) items[out - spare] = *out;
}

/* With `wants_values`, the list holds the values in place of their keys. */
static iterator *list_sorted(array *a, order how, bool wants_values) {
    iterator *list = list_keys(a);
    item *items = nc_resize(NULL, list->count, sizeof *items);
    item **sorted = (item **)nc_resize(NULL, (uint64_t)list->count * 2, sizeof *sorted);
    for (size_t i = 0; i < list->count; i++) fill_item(sorted[i] = &items[i], a, list->keys[i], how.kind);
    if (how.kind != UNSORTED) merge_sort(&how, sorted, sorted + list->count, list->count);
    for (size_t i = 0; i < list->count; i++) {
        item *it = sorted[i];
        list->keys[i] = wants_values ? it->value : it->key;
        release(wants_values ? it->key : it->value);
        if (it->index) release_string(it->index);
        if (it->text) release_string(it->text);
    }
    free(items), free((void *)sorted);
    return list;
}

iterator *begin_iteration(array *a) {
    value how = get_named(pointer_of(globals[VAR_PROCINFO]), "sorted_in");
    if (!has_text(how) || !string_in(how)->len) return list_keys(a);
    return list_sorted(a, parse_order(string_in(how)->text), false);
}

static value copy_deeply(value v) {
    if (tag_of(v) != TAG_ARRAY) return tag_of(v) == TAG_UNDECIDED ? UNTYPED : retain(v);
    if (nc_stack_is_low((uintptr_t)__builtin_frame_address(0))) fatal("arrays are nested too deeply to copy");
    array *copy = new_array();
    iterator *list = list_keys(pointer_of(v));
    for (size_t i = 0; i < list->count; i++) {
        value part = copy_deeply(*element(pointer_of(v), list->keys[i]));
        *element(copy, list->keys[i]) = part;
    }
    free_iterator(list);
    return tagged(TAG_ARRAY, copy);
}

size_t sort_array(array *source, array *target, const string *how, bool by_index) {
    order chosen = how && how->len ? parse_order(how->text) : (order){by_index ? INDEX_STRING : VALUE_TYPE};
    iterator *list = list_sorted(source, chosen, !by_index);
    size_t count = list->count;
    for (size_t i = 0; i < count; i++) {
        if (by_index) as_string(&list->keys[i]);
        if (!by_index && source != target) assign(&list->keys[i], copy_deeply(list->keys[i]));
    }
    clear_array(target);
    for (; list->next < count; list->next++) set_numbered(target, list->next + 1, list->keys[list->next]);
    free_iterator(list);
    return count;
}
