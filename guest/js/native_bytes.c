/* The part of `native` that works on bytes. */
#include "js/js.h"

uint8_t *nc_get_bytes(size_t *size, JSValueConst value) {
    static uint8_t none[1];
    uint8_t *bytes = JS_GetUint8Array(nc_js.ctx, size, value);
    if (bytes) return bytes;
    *size = 0;
    return JS_HasException(nc_js.ctx) ? NULL : none;
}

/* encode(string) -> Uint8Array of UTF-8 */
NATIVE(encode) {
    DynBuf text;
    dbuf_init(&text);
    JSValue bytes = nc_add_utf8(&text, ctx, args[0]) ? JS_EXCEPTION : JS_NewUint8ArrayCopy(ctx, text.buf, text.size);
    dbuf_free(&text);
    return bytes;
}

/* Returns the length of the character, or minus that of the longest start of one, as the Encoding Standard has it. */
static int measure_character(const uint8_t *at, const uint8_t *end) {
    if (*at < 0xC2 || *at > 0xF4) return -1;
    int length = 2 + (*at >= 0xE0) + (*at >= 0xF0);
    uint8_t low = 0x80, high = 0xBF;
    if (*at == 0xE0) low = 0xA0;
    if (*at == 0xF0) low = 0x90;
    if (*at == 0xED) high = 0x9F;
    if (*at == 0xF4) high = 0x8F;
    for (int i = 1; i < length; i++, low = 0x80, high = 0xBF)
        if (at + i == end || at[i] < low || at[i] > high) return -i;
    return length;
}

/* decode(Uint8Array, is fatal) -> string. What is not UTF-8 becomes U+FFFD, or if it is fatal the result undefined. */
NATIVE(decode) {
    size_t size;
    const uint8_t *start = nc_get_bytes(&size, args[0]);
    if (!start) return JS_EXCEPTION;
    DynBuf repaired;
    dbuf_init(&repaired);
    const uint8_t *end = start + size;
    for (const uint8_t *at = start; at < end;) {
        int length = *at < 0x80 ? 1 : measure_character(at, end);
        if (length < 0) {
            if (JS_ToBool(ctx, args[1])) return dbuf_free(&repaired), JS_UNDEFINED;
            dbuf_put(&repaired, start, (size_t)(at - start));
            dbuf_putstr(&repaired, "\xEF\xBF\xBD");
            length = -length;
            start = at + length;
        }
        at += length;
    }
    if (!repaired.size) return JS_NewStringLen(ctx, (const char *)start, size);
    dbuf_put(&repaired, start, (size_t)(end - start));
    JSValue text = JS_NewStringLen(ctx, (const char *)repaired.buf, repaired.size);
    dbuf_free(&repaired);
    return text;
}

/* compare(Uint8Array, Uint8Array) -> -1, 0 or 1 */
NATIVE(compare) {
    size_t a_size, b_size;
    const uint8_t *a = nc_get_bytes(&a_size, args[0]), *b = a ? nc_get_bytes(&b_size, args[1]) : NULL;
    if (!b) return JS_EXCEPTION;
    int order = memcmp(a, b, a_size < b_size ? a_size : b_size);
    return JS_NewInt32(ctx, order ? (order > 0) - (order < 0) : (a_size > b_size) - (a_size < b_size));
}

/* find(Uint8Array, Uint8Array) -> where the second first occurs in the first, or -1 */
NATIVE(find) {
    size_t size, part_size;
    const uint8_t *whole = nc_get_bytes(&size, args[0]), *part = whole ? nc_get_bytes(&part_size, args[1]) : NULL;
    if (!part) return JS_EXCEPTION;
    const uint8_t *found = memmem(whole, size, part, part_size);
    return JS_NewInt32(ctx, found ? (int32_t)(found - whole) : -1);
}

void nc_add_bytes_natives(JSValueConst native) {
    static const JSCFunctionListEntry functions[] = {
        JS_CFUNC_DEF("encode", 1, encode),
        JS_CFUNC_DEF("decode", 2, decode),
        JS_CFUNC_DEF("compare", 2, compare),
        JS_CFUNC_DEF("find", 2, find),
    };
    JS_SetPropertyFunctionList(nc_js.ctx, native, functions, countof(functions));
}
