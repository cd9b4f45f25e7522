/* Values as they cross to and from the host. This is JSON, in which an integer that a double cannot hold is a
 * BigInt and {"$bytes": BASE64} is a Uint8Array. On the way out a Map is an object, a Set is an array and an Error
 * keeps its name and message, where JSON.stringify would silently give {}. */
#ifndef NC_JS_JSON_H
#define NC_JS_JSON_H

#include "cutils.h"
#include "quickjs.h"

/* `text` is followed by a NUL. These return undefined if it is not valid. The second is JSON.parse(). */
JSValue nc_json_decode(JSContext *ctx, const char *text, size_t size);
JSValue nc_json_parse_plain(JSContext *ctx, const char *text, size_t size);

/* Returns 1, 0 if the value has no JSON (undefined, a function), or -1 with an exception. */
int nc_json_encode(DynBuf *out, JSContext *ctx, JSValueConst value);

/* Appends a string as UTF-8, with U+FFFD for half of a surrogate pair. Returns -1 with an exception. */
int nc_add_utf8(DynBuf *out, JSContext *ctx, JSValueConst string);

#endif
