/* Methods such as toLocaleString(), which load lib/intl/methods.js when they are first called. */
#include "intl/intl.h"

static const struct {
    const char *type, *name, *function;
    int length;
} methods[] = {
    {"String", "localeCompare", "compare", 1},
    {"String", "toLocaleLowerCase", "lowerCase"},
    {"String", "toLocaleUpperCase", "upperCase"},
    {"Number", "toLocaleString", "number"},
    {"BigInt", "toLocaleString", "bigInt"},
    {"Date", "toLocaleString", "dateAndTime"},
    {"Date", "toLocaleDateString", "date"},
    {"Date", "toLocaleTimeString", "time"},
    {"Array", "toLocaleString", "array"},
    {"Uint8Array", "toLocaleString", "array"}, /* on the prototype of all typed arrays */
};

static JSValue call_method(JSContext *ctx, JSValueConst self, int count, JSValueConst *args, int index) {
    if (index == 0 && count == 1 && JS_IsString(self)) return nc_compare_by_default(ctx, self, args[0]);
    JSValue all[4] = {JS_DupValue(ctx, self)};
    for (int i = 0; i < 3; i++) all[i + 1] = i < count ? JS_DupValue(ctx, args[i]) : JS_UNDEFINED;
    return nc_call_library("intl/methods", methods[index].function, 4, all);
}

static JSValue take_property(JSContext *ctx, JSValue object, const char *name) {
    JSValue value = JS_GetPropertyStr(ctx, object, name);
    JS_FreeValue(ctx, object);
    return value;
}

void nc_intl_install(JSContext *ctx, JSValueConst native) {
    const int count = sizeof methods / sizeof *methods;
    for (int i = 0; i < count; i++) {
        JSValue owner = take_property(ctx, take_property(ctx, JS_GetGlobalObject(ctx), methods[i].type), "prototype");
        if (i == count - 1) owner = take_property(ctx, owner, "__proto__");
        JSValue method =
            JS_NewCFunctionMagic(ctx, call_method, methods[i].name, methods[i].length, JS_CFUNC_generic_magic, i);
        JS_DefinePropertyValueStr(ctx, owner, methods[i].name, method, JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
        JS_FreeValue(ctx, owner);
    }
    nc_add_time_natives(ctx, native);
    nc_add_collation_natives(ctx, native);
}
