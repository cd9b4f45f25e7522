/* ES modules. lib/esm.js finds, caches and links them, so QuickJS's own registry is never searched. A module is
 * handed to it as a number, its address: QuickJS keeps every module for as long as the context lasts. */

static JSValue nc_module_handle(const JSModuleDef *module) { return js_int32((int32_t)(uintptr_t)module); }
static JSModuleDef *nc_module_of(JSValueConst handle) { return (JSModuleDef *)(uintptr_t)JS_VALUE_GET_INT(handle); }

static JSValue nc_import(JSContext *ctx, JSAtom file, JSValueConst specifier) {
    return nc_call_library("esm", "importFrom", 2, (JSValue[]){JS_AtomToString(ctx, file), js_dup(specifier)});
}

static JSValue nc_import_meta(JSContext *ctx, JSAtom file) {
    return nc_call_library("esm", "metaOf", 1, (JSValue[]){JS_AtomToString(ctx, file)});
}

JSValue nc_js_compile_module(JSContext *ctx, const char *text, size_t size, const char *name) {
    JSValue code = nc_compile_as(ctx, NC_COMPILING_OTHER, text, size, name, JS_EVAL_TYPE_MODULE);
    if (JS_IsException(code)) return code;
    const JSModuleDef *module = JS_VALUE_GET_PTR(code);
    JSValue parts = JS_NewArray(ctx);
    int failed = nc_push(ctx, parts, nc_module_handle(module));
    for (int i = 0; !failed && i < module->req_module_entries_count; i++)
        failed = nc_push(ctx, parts, JS_AtomToString(ctx, module->req_module_entries[i].module_name));
    return failed ? JS_EXCEPTION : parts;
}

static int nc_fill_exports(JSContext *ctx, JSModuleDef *module) {
    JSValue values = JS_GetModulePrivateValue(ctx, module);
    for (int i = 0; i < module->export_entries_count; i++) {
        const JSExportEntry *entry = &module->export_entries[i];
        set_value(ctx, entry->u.local.var_ref->pvalue, JS_GetProperty(ctx, values, entry->export_name));
    }
    JS_FreeValue(ctx, values);
    return 0;
}

JSValue nc_js_module_from(JSContext *ctx, const char *name, JSValueConst values) {
    JSPropertyEnum *keys;
    uint32_t count;
    JSModuleDef *module = JS_NewCModule(ctx, name, nc_fill_exports);
    if (!module || JS_GetOwnPropertyNames(ctx, &keys, &count, values, JS_GPN_STRING_MASK)) return JS_EXCEPTION;
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = add_export_entry2(ctx, NULL, module, JS_ATOM_NULL, keys[i].atom, JS_EXPORT_TYPE_LOCAL) != NULL;
    JS_FreePropertyEnum(ctx, keys, count);
    JS_SetModulePrivateValue(ctx, module, js_dup(values));
    module->resolved = true;
    return ok ? nc_module_handle(module) : JS_EXCEPTION;
}

void nc_js_module_link(JSContext *ctx, JSValueConst handle, JSValueConst dependencies) {
    JSModuleDef *module = nc_module_of(handle);
    for (int i = 0; i < module->req_module_entries_count; i++)
        module->req_module_entries[i].module = nc_module_of(JS_GetPropertyUint32(ctx, dependencies, (uint32_t)i));
    module->resolved = true;
}

/* QuickJS cannot start on a graph that has a module on the stack of an evaluation under way. */
static bool nc_reaches_running(JSModuleDef *module, int64_t visit) {
    if (module->status == JS_MODULE_STATUS_EVALUATING) return true;
    if (module->status > JS_MODULE_STATUS_EVALUATING || module->async_evaluation_timestamp == visit) return false;
    module->async_evaluation_timestamp = visit; /* unused until the module runs */
    for (int i = 0; i < module->req_module_entries_count; i++)
        if (nc_reaches_running(module->req_module_entries[i].module, visit)) return true;
    return false;
}

JSValue nc_js_module_run(JSContext *ctx, JSValueConst handle) {
    static int64_t visit;
    JSModuleDef *module = nc_module_of(handle);
    if (nc_reaches_running(module, --visit))
        return JS_ThrowPlainError(ctx, "Cannot require() an ES module in a cycle; use import() instead");
    return JS_EvalFunction(ctx, JS_NewModuleValue(ctx, module));
}

JSValue nc_js_module_namespace(JSContext *ctx, JSValueConst handle) {
    return JS_GetModuleNamespace(ctx, nc_module_of(handle));
}
