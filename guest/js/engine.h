/* What we need from QuickJS that its header does not offer. */
#ifndef NC_JS_ENGINE_H
#define NC_JS_ENGINE_H

#include "quickjs.h"

/* A script evaluated with JS_EVAL_FLAG_ASYNC resolves to {value} at its end, or to {return} if it returns. */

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

/* As Array.isArray, which sees through a proxy; -1 with an exception. */
int nc_js_is_array(JSContext *ctx, JSValueConst value);
bool nc_js_promise_is_handled(JSValueConst promise);

#endif
