/* Short ways to add and read properties.
 *
 * QuickJS keeps no shape that no object has, so it makes and drops one for nearly every object literal. A step from
 * one shape to the next that is seen twice is kept here, until the next collection. */

enum { NC_STEP_BITS = 8, NC_MOST_STEPS = 24 }; /* A kept shape is copied to be extended, which suits only small ones. */

typedef struct {
    JSShape *from, *to;
    uint32_t seen; /* the hash of the latest step that was not this one */
} nc_step;

static nc_step nc_steps[1 << NC_STEP_BITS];

static void nc_drop_step(JSRuntime *rt, nc_step step) {
    js_free_shape_null(rt, step.from);
    js_free_shape_null(rt, step.to);
}

static void nc_forget_steps(JSRuntime *rt) {
    for (size_t i = 0; i < countof(nc_steps); i++) {
        nc_step step = nc_steps[i];
        nc_steps[i] = (nc_step){0};
        nc_drop_step(rt, step);
    }
}

static JSProperty *nc_take_step(JSContext *ctx, JSObject *object, const nc_step *step) {
    if (step->to->prop_size != step->from->prop_size) {
        JSProperty *values = js_realloc(ctx, object->prop, step->to->prop_size * sizeof *values);
        if (!values) return NULL;
        object->prop = values;
    }
    JS_REF_COUNT(step->from)--;
    object->shape = js_dup_shape(step->to);
    return &object->prop[step->from->prop_count];
}

static JSProperty *nc_keep_step(JSContext *ctx, JSObject *object, JSAtom key, int flags, nc_step *step) {
    nc_step old = *step;
    *step = (nc_step){0};
    nc_step made = {js_dup_shape(object->shape)};
    JSProperty *added = nc_add_property_anew(ctx, object, key, flags);
    made.to = js_dup_shape(object->shape);
    if (added)
        *step = made;
    else
        nc_drop_step(ctx->rt, made);
    nc_drop_step(ctx->rt, old);
    return added;
}

static JSProperty *add_property(JSContext *ctx, JSObject *object, JSAtom key, int flags) {
    JSShape *shape = object->shape;
    if (shape->is_hashed && shape->prop_count < NC_MOST_STEPS && !object->is_prototype) {
        uint32_t hash = shape_hash(shape_hash(shape->hash, key), flags);
        nc_step *step = &nc_steps[get_shape_hash(hash, NC_STEP_BITS)];
        const JSShapeProperty *last = step->from == shape ? get_shape_prop(step->to) + shape->prop_count : NULL;
        if (last && last->atom == key && last->flags == flags) return nc_take_step(ctx, object, step);
        if (step->seen == hash) return nc_keep_step(ctx, object, key, flags, step);
        step->seen = hash;
    }
    return nc_add_property_anew(ctx, object, key, flags);
}

/* Adds an ordinary property to a plain object, or an item to the end of an array. Returns as JS_DefinePropertyValue(),
 * or 0 if it is no such case and has left the value alone. */
static inline int nc_append(JSContext *ctx, JSValueConst target, JSAtom key, JSValue value, int flags) {
    JSObject *object = JS_VALUE_GET_OBJ(target);
    if (!JS_IsObject(target) || (flags & ~JS_PROP_THROW) != JS_PROP_C_W_E || !object->extensible) return 0;
    if (object->class_id == JS_CLASS_ARRAY && object->fast_array && key == __JS_AtomFromUInt32(object->u.array.count))
        return add_fast_array_element(ctx, object, value, flags | JS_PROP_THROW);
    if (object->class_id != JS_CLASS_OBJECT || find_own_property1(object, key)) return 0;
    JSProperty *added = add_property(ctx, object, key, JS_PROP_C_W_E);
    if (added)
        added->u.value = value;
    else
        JS_FreeValue(ctx, value);
    return added ? 1 : -1;
}

/* Returns the `length` of a string or typed array, or -1 if it must be looked up. */
static inline int nc_known_length(JSValueConst value) {
    if (JS_VALUE_GET_TAG(value) == JS_TAG_STRING) return JS_VALUE_GET_STRING(value)->len;
    JSObject *array = JS_VALUE_GET_OBJ(value);
    if (!JS_IsObject(value) || !is_typed_array(array->class_id)) return -1;
    for (JSObject *holder = array; holder && (holder == array || !holder->is_exotic); holder = holder->shape->proto) {
        JSProperty *property;
        const JSShapeProperty *entry = find_own_property(&property, holder, JS_ATOM_length);
        if (!entry) continue;
        const JSObject *getter = (entry->flags & JS_PROP_TMASK) == JS_PROP_GETSET ? property->u.getset.getter : NULL;
        bool is_built_in = getter && getter->class_id == JS_CLASS_C_FUNCTION &&
                           getter->u.cfunc.c_function.getter == js_typed_array_get_length;
        return is_built_in ? (int)array->u.array.count : -1;
    }
    return -1;
}
