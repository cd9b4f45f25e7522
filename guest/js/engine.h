/* What we need from QuickJS that its header does not offer. */
#ifndef NC_JS_ENGINE_H
#define NC_JS_ENGINE_H

#include "quickjs.h"

/* Defined by the rest of the guest: calls an export of lib/NAME.js, and frees the arguments. */
JSValue nc_call_library(const char *name, const char *function, int count, JSValue *args);

void nc_js_prepare(JSContext *ctx);
void nc_js_end_preparing(void);

typedef struct {
    JSValue imports; /* undefined, or for each statement [line, specifier, name, local name, name, local name...] */
    bool awaits;
} nc_js_script;

/* Each `text` is followed by a NUL.
 * Returns a function whose promise resolves to {value} at the script's end, or to {return} if it returns.
 * With `may_be_typed`, what looks like a call with type arguments is a SyntaxError. */
JSValue nc_js_compile_script(nc_js_script *out, JSContext *ctx, const char *text, size_t size, const char *name,
                             bool may_be_typed);
/* Evaluates an expression that cannot see what scripts declare. */
JSValue nc_js_evaluate_apart(JSContext *ctx, const char *text, size_t size, const char *name);
/* Declares a constant for scripts. */
int nc_js_bind(JSContext *ctx, JSAtom name, JSValueConst value, bool is_getter);
/* Forgets each `let` and `const` that a failed script never reached, which would hide a global for good. */
void nc_js_forget_uninitialized(JSContext *ctx);

/* Returns [module, the specifiers that it imports...]. */
JSValue nc_js_compile_module(JSContext *ctx, const char *text, size_t size, const char *name);
/* Returns a module that exports the properties of `values`. */
JSValue nc_js_module_from(JSContext *ctx, const char *name, JSValueConst values);
/* `dependencies` has a module for each specifier. */
void nc_js_module_link(JSContext *ctx, JSValueConst handle, JSValueConst dependencies);
/* Every module that it reaches must be linked. Returns a promise. */
JSValue nc_js_module_run(JSContext *ctx, JSValueConst handle);
JSValue nc_js_module_namespace(JSContext *ctx, JSValueConst handle);

/* Returns the built-in class of an object ("Map", "Proxy", "Class"...), whatever its prototype. */
JSValue nc_js_kind(JSContext *ctx, JSValueConst value);
/* Returns [state, result] of a promise, [target, handler] of a proxy, or [is of entries, what is left...] of the
 * iterator of a Map or Set. */
JSValue nc_js_peek(JSContext *ctx, JSValueConst value);
/* Returns the own keys that are neither indexes nor symbols. */
JSValue nc_js_named_keys(JSContext *ctx, JSValueConst value, bool with_hidden);

void nc_js_seed_random(JSContext *ctx, uint64_t seed);
void nc_js_discard_jobs(JSContext *ctx);
/* Makes the next jump or call ask the interrupt handler. */
void nc_js_interrupt_soon(JSContext *ctx);
/* Returns the line of the innermost running function that comes from `file`, or 0. */
int nc_js_running_line(JSContext *ctx, JSAtom file);
/* Returns the stack text of the latest throw that nothing caught, whatever was thrown, and forgets it. */
JSValue nc_js_take_thrown_stack(JSContext *ctx);
/* `digits` is a decimal integer. */
JSValue nc_js_parse_bigint(JSContext *ctx, const char *digits, size_t size);
/* Returns the entries of a Map as an object, or the values of a Set as an array. */
JSValue nc_js_collection_data(JSContext *ctx, JSValueConst collection);
/* Returns the primitive inside a Number, String, Boolean or BigInt object, or else undefined. */
JSValue nc_js_unboxed(JSContext *ctx, JSValueConst object);
JSValue nc_js_get_to_json(JSContext *ctx, JSValueConst object);

/* As Array.isArray, which sees through a proxy; -1 with an exception. */
int nc_js_is_array(JSContext *ctx, JSValueConst value);
/* A pending promise without the two functions that settle one. The value is not asked for its `then`. */
JSValue nc_js_new_promise(JSContext *ctx);
void nc_js_settle(JSContext *ctx, JSValueConst promise, JSValueConst value, bool is_error);
bool nc_js_promise_is_handled(JSValueConst promise);

#endif
