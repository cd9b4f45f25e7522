/* Metered questions about JSON values, and how messages show them. */
#ifndef NC_GATE_VALUE_H
#define NC_GATE_VALUE_H

#include "gate/work.h"

/* The way from the arguments to a value, last step first. NULL is the arguments themselves. */
typedef struct nc_place {
    const struct nc_place *parent;
    nacre_str key; /* with no pointer, `index` is the step */
    uint32_t index;
} nc_place;

/* The number of items or members; 0 for other values. */
static inline uint32_t nc_value_size(const nc_json *value) {
    return value->type == NC_JSON_ARRAY ? value->array.count : value->type == NC_JSON_OBJECT ? value->object.count : 0;
}

static inline nc_json *nc_value_child(const nc_json *value, uint32_t index) {
    return value->type == NC_JSON_ARRAY ? &value->array.items[index] : &value->object.members[index].value;
}

static inline nc_place nc_place_of_child(const nc_place *parent, const nc_json *value, uint32_t index) {
    return (nc_place){parent, value->type == NC_JSON_OBJECT ? value->object.members[index].key : (nacre_str){0}, index};
}

static inline bool nc_value_is_boolean(const nc_json *value) {
    return value->type == NC_JSON_TRUE || value->type == NC_JSON_FALSE;
}

/* nc_json_find(), metered. */
const nc_json *nc_value_find(const nc_json *object, nacre_str key, nc_work *work);
/* Takes one step of a path: a key, or in a list an index with no leading zero. Accepts NULL. */
const nc_json *nc_value_step(const nc_json *value, nacre_str step, nc_work *work);
/* Replaces ~0 and ~1 in a step of a JSON Pointer. False if any other ~ is there. */
bool nc_pointer_unescape(char *step, size_t *len);

bool nc_value_equal(const nc_json *a, const nc_json *b, nc_work *work);
/* Looks for two equal items, in n log n comparisons. */
bool nc_value_find_repeat(uint32_t pair[2], const nc_json *list, nc_work *work);
/* Applies nc_number_normalize() throughout, and checks the base64 of bytes. Explains a refusal in `why`, if given. */
bool nc_value_normalize(nc_json *value, const nc_place *place, nc_buf *why, nc_work *work);

/* These append a bounded amount, however large the value. */
void nc_value_show(nc_buf *out, const nc_json *value);
void nc_text_show(nc_buf *out, nacre_str text);
void nc_place_show(nc_buf *out, const nc_place *place);

#endif
