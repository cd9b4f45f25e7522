/* The part of `native` that compiles and links code. engine.h and js.h say what each step does. */
#include "js/js.h"

/* load(name) -> the function that lib/NAME.js is the body of, or undefined */
NATIVE(load) {
    const char *name = JS_ToCString(ctx, args[0]);
    JSValue library = name ? nc_load_library(name) : JS_EXCEPTION;
    JS_FreeCString(ctx, name);
    return library;
}

/* compile(nc_source_kind, text, name) */
NATIVE(compile) {
    size_t size;
    const char *text = JS_ToCStringLen(ctx, &size, args[1]), *name = text ? JS_ToCString(ctx, args[2]) : NULL;
    JSValue code = name ? nc_compile_source(JS_VALUE_GET_INT(args[0]), text, size, name) : JS_EXCEPTION;
    JS_FreeCString(ctx, text);
    JS_FreeCString(ctx, name);
    return code;
}

/* scriptName() -> what stacks call this run's script */
NATIVE(script_name) { return JS_AtomToString(ctx, nc_js.script); }

/* bind(name, value, whether the value is a getter) */
NATIVE(bind) {
    JSAtom name = JS_ValueToAtom(ctx, args[0]);
    bool ok = name != JS_ATOM_NULL && nc_js_bind(ctx, name, args[1], JS_ToBool(ctx, args[2])) >= 0;
    JS_FreeAtom(ctx, name);
    return ok ? JS_UNDEFINED : JS_EXCEPTION;
}

/* moduleFrom(name, values) */
NATIVE(module_from) {
    const char *name = JS_ToCString(ctx, args[0]);
    JSValue module = name ? nc_js_module_from(ctx, name, args[1]) : JS_EXCEPTION;
    JS_FreeCString(ctx, name);
    return module;
}

NATIVE(link_module) {
    nc_js_module_link(ctx, args[0], args[1]);
    return JS_UNDEFINED;
}

NATIVE(run_module) { return nc_js_module_run(ctx, args[0]); }
NATIVE(namespace_of) { return nc_js_module_namespace(ctx, args[0]); }

void nc_add_module_natives(JSValueConst native) {
    static const JSCFunctionListEntry functions[] = {
        JS_CFUNC_DEF("load", 1, load),
        JS_CFUNC_DEF("compile", 3, compile),
        JS_CFUNC_DEF("scriptName", 0, script_name),
        JS_CFUNC_DEF("bind", 3, bind),
        JS_CFUNC_DEF("moduleFrom", 2, module_from),
        JS_CFUNC_DEF("linkModule", 2, link_module),
        JS_CFUNC_DEF("runModule", 1, run_module),
        JS_CFUNC_DEF("namespaceOf", 1, namespace_of),
        JS_PROP_INT32_DEF("SCRIPT", NC_SOURCE_SCRIPT, 0),
        JS_PROP_INT32_DEF("TYPED", NC_SOURCE_TYPED, 0),
        JS_PROP_INT32_DEF("COMMONJS", NC_SOURCE_COMMONJS, 0),
        JS_PROP_INT32_DEF("MODULE", NC_SOURCE_MODULE, 0),
    };
    JS_SetPropertyFunctionList(nc_js.ctx, native, functions, countof(functions));
}
