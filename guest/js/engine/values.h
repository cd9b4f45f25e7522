/* What util.inspect needs to know about a value, and JavaScript cannot ask. */

JSValue nc_js_kind(JSContext *ctx, JSValueConst value) {
    if (!JS_IsObject(value)) return JS_UNDEFINED;
    const JSObject *object = JS_VALUE_GET_OBJ(value);
    int id = object->class_id;
    if (id == JS_CLASS_PROXY) return JS_NewString(ctx, "Proxy");
    if (id == JS_CLASS_MODULE_NS) return JS_NewString(ctx, "Module");
    if (id == JS_CLASS_BYTECODE_FUNCTION && object->is_constructor && !object->u.func.function_bytecode->has_prototype)
        return JS_NewString(ctx, "Class");
    return JS_AtomToString(ctx, ctx->rt->class_array[id].class_name);
}

static int nc_peek_iterator(JSContext *ctx, JSValueConst parts, const JSObject *object) {
    const JSMapIteratorData *iterator = object->u.map_iterator_data;
    int kind = iterator->kind, failed = nc_push(ctx, parts, js_bool(kind == JS_ITERATOR_KIND_KEY_AND_VALUE));
    if (JS_IsUndefined(iterator->obj)) return failed;
    const struct list_head *end = &JS_VALUE_GET_OBJ(iterator->obj)->u.map_state->records;
    const struct list_head *at = (iterator->cur_record ? &iterator->cur_record->link : end)->next;
    for (; !failed && at != end; at = at->next) {
        const JSMapRecord *record = list_entry(at, JSMapRecord, link);
        if (record->empty) continue;
        JSValueConst value = object->class_id == JS_CLASS_SET_ITERATOR ? record->key : record->value;
        if (kind != JS_ITERATOR_KIND_VALUE) failed |= nc_push(ctx, parts, js_dup(record->key));
        if (kind != JS_ITERATOR_KIND_KEY) failed |= nc_push(ctx, parts, js_dup(value));
    }
    return failed;
}

JSValue nc_js_peek(JSContext *ctx, JSValueConst value) {
    int id = JS_GetClassID(value);
    if (id == JS_CLASS_PROMISE)
        return JS_NewArrayFrom(ctx, 2,
                               (JSValue[]){js_int32(JS_PromiseState(ctx, value)), JS_PromiseResult(ctx, value)});
    if (id == JS_CLASS_PROXY) {
        const JSProxyData *proxy = JS_VALUE_GET_OBJ(value)->u.proxy_data;
        JSValueConst target = proxy->is_revoked ? JS_NULL : proxy->target;
        return JS_NewArrayFrom(ctx, 2, (JSValue[]){js_dup(target), js_dup(proxy->handler)});
    }
    if (id != JS_CLASS_MAP_ITERATOR && id != JS_CLASS_SET_ITERATOR) return JS_UNDEFINED;
    JSValue parts = JS_NewArray(ctx);
    if (nc_peek_iterator(ctx, parts, JS_VALUE_GET_OBJ(value)) == 0) return parts;
    JS_FreeValue(ctx, parts);
    return JS_EXCEPTION;
}

JSValue nc_js_named_keys(JSContext *ctx, JSValueConst value, bool with_hidden) {
    JSValue keys = JS_NewArray(ctx);
    if (!JS_IsObject(value)) return keys;
    JSShape *shape = JS_VALUE_GET_OBJ(value)->shape;
    for (int i = 0; i < shape->prop_count; i++) {
        const JSShapeProperty *entry = get_shape_prop(shape) + i;
        uint32_t index;
        if (entry->atom == JS_ATOM_NULL || !(with_hidden || (entry->flags & JS_PROP_ENUMERABLE))) continue;
        if (JS_AtomGetKind(ctx, entry->atom) != JS_ATOM_KIND_STRING || JS_AtomIsArrayIndex(ctx, &index, entry->atom))
            continue;
        if (nc_push(ctx, keys, JS_AtomToString(ctx, entry->atom)) == 0) continue;
        JS_FreeValue(ctx, keys);
        return JS_EXCEPTION;
    }
    return keys;
}
