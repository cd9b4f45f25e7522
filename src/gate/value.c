#include "gate/value.h"

#include "base/base64.h"
#include "base/sort.h"
#include "base/utf8.h"
#include "gate/number.h"

enum { STEPS_PER_VALUE = 4, INDEXED_COMPARISONS = 16, LONGEST_TEXT_SHOWN = 100, LONGEST_VALUE_SHOWN = 400 };

const nc_json *nc_value_find(const nc_json *object, nacre_str key, nc_work *work) {
    if (!object || object->type != NC_JSON_OBJECT) return NULL;
    size_t comparisons = object->object.indexed ? INDEXED_COMPARISONS : object->object.count;
    return nc_work_spend(work, comparisons + key.len / NC_BYTES_PER_STEP) ? nc_json_find(object, key) : NULL;
}

const nc_json *nc_value_step(const nc_json *value, nacre_str step, nc_work *work) {
    if (!value || value->type != NC_JSON_ARRAY) return nc_value_find(value, step, work);
    if (step.len == 0 || (step.len > 1 && step.ptr[0] == '0')) return NULL;
    uint64_t index = 0;
    for (size_t i = 0; i < step.len; i++) {
        if (step.ptr[i] < '0' || step.ptr[i] > '9') return NULL;
        index = index * 10 + (uint64_t)(step.ptr[i] - '0');
        if (index >= value->array.count) return NULL;
    }
    return &value->array.items[index];
}

bool nc_pointer_unescape(char *step, size_t *len) {
    size_t kept = 0;
    for (size_t i = 0; i < *len; i++) {
        char byte = step[i];
        if (byte == '~') {
            if (++i == *len || (step[i] != '0' && step[i] != '1')) return false;
            byte = step[i] == '0' ? '~' : '/';
        }
        step[kept++] = byte;
    }
    *len = kept;
    return true;
}

bool nc_value_equal(const nc_json *a, const nc_json *b, nc_work *work) {
    if (!nc_work_spend(work, STEPS_PER_VALUE) || a->type != b->type || nc_value_size(a) != nc_value_size(b))
        return false;
    if (a->type == NC_JSON_NUMBER)
        return nc_work_spend(work, a->text.len + b->text.len) && nc_number_cmp(a->text, b->text) == 0;
    if (a->type == NC_JSON_STRING)
        return a->text.len == b->text.len && nc_work_spend_bytes(work, a->text.len) && nc_str_eq(a->text, b->text);
    for (uint32_t i = 0; i < nc_value_size(a); i++) {
        const nc_json *other =
            a->type == NC_JSON_ARRAY ? &b->array.items[i] : nc_value_find(b, a->object.members[i].key, work);
        if (!other || !nc_value_equal(nc_value_child(a, i), other, work)) return false;
    }
    return true;
}

typedef struct {
    nc_work *work;
    const nc_json *object;
    const char *texts;
    const size_t *starts;
} ordering;

static int order_texts(nacre_str a, nacre_str b, nc_work *work) {
    return nc_work_spend_bytes(work, NC_MIN(a.len, b.len)) ? nc_str_cmp(a, b) : 0;
}

static int order_keys(uint32_t a, uint32_t b, void *context) {
    const ordering *by = context;
    return order_texts(by->object->object.members[a].key, by->object->object.members[b].key, by->work);
}

static int order_items(uint32_t a, uint32_t b, void *context) {
    const ordering *by = context;
    return order_texts((nacre_str){by->texts + by->starts[a], by->starts[a + 1] - by->starts[a]},
                       (nacre_str){by->texts + by->starts[b], by->starts[b + 1] - by->starts[b]}, by->work);
}

/* Returns the indexes in order, for nc_work_free(), or halts. */
static uint32_t *sorted(uint32_t count, nc_order_fn order, ordering *by) {
    uint32_t *indexes = nc_work_alloc(by->work, count * sizeof *indexes);
    if (!indexes) return NULL;
    for (uint32_t i = 0; i < count; i++) indexes[i] = i;
    if (!nc_sort(indexes, count, order, by, by->work->meter)) nc_work_halt(by->work, NC_HALT_METER);
    return indexes;
}

static void add_size(nc_buf *out, size_t size) {
    nc_buf_add(out, (nacre_str){(const char *)&(uint32_t){(uint32_t)size}, sizeof(uint32_t)});
}

static void add_sized_text(nc_buf *out, nacre_str text, nc_work *work) {
    add_size(out, text.len);
    char *room = nc_buf_extend(out, text.len);
    if (room && !nc_meter_copy(work->meter, room, text.ptr, text.len)) nc_work_halt(work, NC_HALT_METER);
}

/* Appends bytes that are the same exactly for equal values. */
static void add_canonical(nc_buf *out, const nc_json *value, nc_work *work) {
    if (!nc_work_spend(work, 4 * STEPS_PER_VALUE)) return;
    nc_buf_addc(out, (char)value->type);
    if (value->type == NC_JSON_NUMBER && nc_work_spend(work, value->text.len))
        nc_number_write_canonical(out, value->text);
    if (value->type == NC_JSON_STRING) add_sized_text(out, value->text, work);
    if (value->type < NC_JSON_ARRAY) return;
    uint32_t count = nc_value_size(value);
    uint32_t *keys = value->type == NC_JSON_OBJECT ? sorted(count, order_keys, &(ordering){work, value}) : NULL;
    add_size(out, count);
    for (uint32_t i = 0; i < count && !work->halt; i++) {
        if (keys) add_sized_text(out, value->object.members[keys[i]].key, work);
        add_canonical(out, nc_value_child(value, keys ? keys[i] : i), work);
    }
    nc_work_free(work, keys);
}

bool nc_value_find_repeat(uint32_t pair[2], const nc_json *list, nc_work *work) {
    uint32_t count = list->array.count;
    size_t *starts = count > 1 ? nc_work_alloc(work, (count + (size_t)1) * sizeof *starts) : NULL;
    if (!starts) return false;
    nc_buf texts = nc_buf_make(work->arena->heap, SIZE_MAX);
    for (uint32_t i = 0; i < count && !work->halt; i++) {
        add_canonical(&texts, &list->array.items[i], work);
        if (texts.status != NACRE_OK) nc_work_halt(work, NC_HALT_MEMORY);
        starts[i + 1] = texts.len;
    }
    ordering by = {work, NULL, texts.ptr, starts};
    uint32_t *order = sorted(count, order_items, &by);
    bool found = false;
    for (uint32_t i = 1; order && i < count && !found && !work->halt; i++) {
        found = order_items(order[i - 1], order[i], &by) == 0;
        pair[0] = NC_MIN(order[i - 1], order[i]);
        pair[1] = NC_MAX(order[i - 1], order[i]);
    }
    nc_work_free(work, order);
    nc_work_free(work, starts);
    nc_buf_dispose(&texts);
    return found;
}

static bool has_bad_bytes(const nc_json *value, nc_work *work) {
    const nc_json *bytes = nc_value_size(value) == 1 ? nc_json_get(value, "$bytes") : NULL;
    return bytes && !(bytes->type == NC_JSON_STRING && nc_work_spend(work, bytes->text.len / 4) &&
                      nc_base64_is_canonical(bytes->text));
}

bool nc_value_normalize(nc_json *value, const nc_place *place, nc_buf *why, nc_work *work) {
    if (has_bad_bytes(value, work)) {
        if (!why) return false;
        nc_place_show(why, place);
        nc_buf_adds(why, " must have standard base64, with its padding, as its \"$bytes\"");
        return false;
    }
    if (value->type == NC_JSON_NUMBER && !nc_number_normalize(&value->text, work)) {
        if (!why) return false;
        nc_place_show(why, place);
        nc_buf_addf(why, " must be a number that a double can hold, or an integer of at most %d digits",
                    NC_NUMBER_MAX_LENGTH - 1);
        return false;
    }
    for (uint32_t i = 0; i < nc_value_size(value); i++) {
        nc_place inner = nc_place_of_child(place, value, i);
        if (!nc_work_spend(work, 2) || !nc_value_normalize(nc_value_child(value, i), &inner, why, work)) return false;
    }
    return true;
}

void nc_text_show(nc_buf *out, nacre_str text) {
    nacre_str start = nc_utf8_prefix(text, LONGEST_TEXT_SHOWN);
    nc_json_write_string(out, start);
    if (start.len < text.len) nc_buf_adds(out, "...");
}

static void show_until(nc_buf *out, const nc_json *value, size_t end) {
    if (value->type == NC_JSON_STRING) {
        nc_text_show(out, value->text);
    } else if (value->type == NC_JSON_NUMBER) {
        nc_buf_add(out, nc_utf8_prefix(value->text, LONGEST_TEXT_SHOWN));
        if (value->text.len > LONGEST_TEXT_SHOWN) nc_buf_adds(out, "...");
    } else if (value->type < NC_JSON_NUMBER) {
        nc_json_write(out, value, NULL);
    } else {
        bool is_object = value->type == NC_JSON_OBJECT;
        uint32_t shown = 0;
        nc_buf_addc(out, is_object ? '{' : '[');
        for (; shown < nc_value_size(value) && out->len < end && out->status == NACRE_OK; shown++) {
            if (shown) nc_buf_adds(out, ", ");
            if (is_object) nc_text_show(out, value->object.members[shown].key);
            if (is_object) nc_buf_adds(out, ": ");
            show_until(out, nc_value_child(value, shown), end);
        }
        if (shown < nc_value_size(value)) nc_buf_adds(out, shown ? ", ..." : "...");
        nc_buf_addc(out, is_object ? '}' : ']');
    }
}

void nc_value_show(nc_buf *out, const nc_json *value) { show_until(out, value, out->len + LONGEST_VALUE_SHOWN); }

static bool is_plain_key(nacre_str key) {
    if (key.len == 0 || key.len > LONGEST_TEXT_SHOWN) return false;
    for (size_t i = 0; i < key.len; i++)
        if ((signed char)key.ptr[i] <= ' ' || strchr(".[]\"\x7F", key.ptr[i])) return false;
    return true;
}

void nc_place_show(nc_buf *out, const nc_place *place) {
    if (!place) {
        nc_buf_adds(out, "the arguments");
        return;
    }
    if (place->parent) nc_place_show(out, place->parent);
    if (place->parent && place->key.ptr) nc_buf_addc(out, '.');
    if (!place->key.ptr)
        nc_buf_addf(out, "[%u]", place->index);
    else if (is_plain_key(place->key))
        nc_buf_add(out, place->key);
    else
        nc_text_show(out, place->key);
}
