#include <math.h>
#include <string.h>

#include "js/decimals.h"
#include "js/engine.h"
#include "js/json.h"
#include "runtime/sys.h"

enum { MAX_DEPTH = 255 };

typedef struct {
    JSContext *ctx;
    DynBuf *out;
    int depth;
} encoder;

/* QuickJS gives half of a surrogate pair as three bytes, the length of U+FFFD. */
static void repair_surrogates(uint8_t *at, const uint8_t *end) {
    for (; (at = memchr(at, 0xED, (size_t)(end - at))) != NULL; at++)
        if (at[1] >= 0xA0) memcpy(at, (uint8_t[]){0xEF, 0xBF, 0xBD}, 3);
}

static void add_text(DynBuf *out, const char *text, size_t size) {
    if (size && dbuf_put(out, text, size) == 0) repair_surrogates(out->buf + out->size - size, out->buf + out->size);
}

int nc_add_utf8(DynBuf *out, JSContext *ctx, JSValueConst string) {
    size_t size;
    const char *text = JS_ToCStringLen(ctx, &size, string);
    if (!text) return -1;
    add_text(out, text, size);
    JS_FreeCString(ctx, text);
    return 0;
}

static void add_escape(DynBuf *out, unsigned char byte) {
    static const char meanings[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt", hex[] = "0123456789abcdef";
    const char *known = memchr(meanings, byte, sizeof meanings - 1);
    if (known)
        dbuf_put(out, (char[]){'\\', letters[known - meanings]}, 2);
    else
        dbuf_put(out, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
}

/* Takes over `text`, which came from QuickJS and may be NULL. */
static int add_quoted(encoder *e, const char *text, size_t size) {
    if (!text) return -1;
    dbuf_putc(e->out, '"');
    for (size_t at = 0; at < size; at++) {
        size_t start = at;
        while (at < size && (unsigned char)text[at] >= ' ' && text[at] != '"' && text[at] != '\\') at++;
        add_text(e->out, text + start, at - start);
        if (at < size) add_escape(e->out, (unsigned char)text[at]);
    }
    dbuf_putc(e->out, '"');
    JS_FreeCString(e->ctx, text);
    return 1;
}

static int add_word(encoder *e, const char *word) {
    dbuf_putstr(e->out, word);
    return 1;
}

static int add_bytes(encoder *e, const uint8_t *bytes, size_t size) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    add_word(e, "{\"$bytes\":\"");
    if (dbuf_claim(e->out, (size + 2) / 3 * 4)) return 1;
    for (size_t at = 0; at < size; at += 3) {
        size_t count = size - at < 3 ? size - at : 3;
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++) bits = bits << 8 | (i < count ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            e->out->buf[e->out->size++] = i <= count ? alphabet[bits >> (18 - 6 * i) & 63] : '=';
    }
    return add_word(e, "\"}");
}

static int encode(encoder *e, JSValueConst value, bool ask_to_json);

static int encode_owned(encoder *e, JSValue value, bool ask_to_json) {
    int written = JS_IsException(value) ? -1 : encode(e, value, ask_to_json);
    JS_FreeValue(e->ctx, value);
    return written;
}

static int add_array(encoder *e, JSValueConst array) {
    int64_t length;
    if (JS_GetLength(e->ctx, array, &length) < 0) return -1;
    dbuf_putc(e->out, '[');
    for (int64_t i = 0; i < length; i++) {
        if (i) dbuf_putc(e->out, ',');
        int written = encode_owned(e, JS_GetPropertyInt64(e->ctx, array, i), true);
        if (written < 0) return -1;
        if (written == 0) add_word(e, "null");
    }
    return add_word(e, "]");
}

static int add_member(encoder *e, JSValueConst object, JSAtom key) {
    size_t before = e->out->size, size;
    if (before && e->out->buf[before - 1] != '{') dbuf_putc(e->out, ',');
    const char *name = JS_AtomToCStringLen(e->ctx, &size, key);
    if (add_quoted(e, name, size) < 0) return -1;
    dbuf_putc(e->out, ':');
    int written = encode_owned(e, JS_GetProperty(e->ctx, object, key), true);
    if (written == 0) e->out->size = before;
    return written;
}

/* An error's name and message are not enumerable, unless the script has set them. */
static int add_error_members(encoder *e, JSValueConst error, const JSPropertyEnum *keys, uint32_t count) {
    static const char *const names[] = {"name", "message"};
    int written = 0;
    for (size_t i = 0; i < countof(names) && written >= 0; i++) {
        JSAtom key = JS_NewAtom(e->ctx, names[i]);
        uint32_t own = 0;
        while (own < count && keys[own].atom != key) own++;
        if (own == count) written = add_member(e, error, key);
        JS_FreeAtom(e->ctx, key);
    }
    return written;
}

static int add_object(encoder *e, JSValueConst object) {
    JSPropertyEnum *keys;
    uint32_t count;
    if (JS_GetOwnPropertyNames(e->ctx, &keys, &count, object, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY) < 0) return -1;
    dbuf_putc(e->out, '{');
    int written = JS_IsError(object) ? add_error_members(e, object, keys, count) : 0;
    for (uint32_t i = 0; i < count && written >= 0; i++) written = add_member(e, object, keys[i].atom);
    JS_FreePropertyEnum(e->ctx, keys, count);
    return written < 0 ? -1 : add_word(e, "}");
}

static int encode_object(encoder *e, JSValueConst object, bool ask_to_json) {
    JSContext *ctx = e->ctx;
    int element = JS_GetTypedArrayType(object);
    if (element == JS_TYPED_ARRAY_UINT8 || JS_IsArrayBuffer(object)) {
        size_t size;
        const uint8_t *bytes = (element < 0 ? JS_GetArrayBuffer : JS_GetUint8Array)(ctx, &size, object);
        return bytes || !JS_HasException(ctx) ? add_bytes(e, bytes, bytes ? size : 0) : -1;
    }
    if (JS_IsFunction(ctx, object)) return 0;
    JSValue method = ask_to_json ? nc_js_get_to_json(ctx, object) : JS_UNDEFINED;
    bool has_method = JS_IsFunction(ctx, method);
    JSValue replacement = has_method ? JS_Call(ctx, method, object, 0, NULL) : JS_UNDEFINED;
    JS_FreeValue(ctx, method);
    if (JS_IsException(method)) return -1;
    if (has_method) return encode_owned(e, replacement, false);
    if (JS_IsArray(object) || element >= 0) return add_array(e, object);
    if (JS_IsMap(object) || JS_IsSet(object)) return encode_owned(e, nc_js_collection_data(ctx, object), false);
    if (JS_IsPromise(object)) {
        JS_ThrowTypeError(ctx, "it contains a Promise; await that first");
        return -1;
    }
    JSValue primitive = nc_js_unboxed(ctx, object);
    if (!JS_IsUndefined(primitive)) return encode_owned(e, primitive, false);
    int is_array = JS_IsProxy(object) ? nc_js_is_array(ctx, object) : 0;
    if (is_array < 0) return -1;
    return is_array ? add_array(e, object) : add_object(e, object);
}

static int encode(encoder *e, JSValueConst value, bool ask_to_json) {
    char digits[NC_DECIMAL_SIZE];
    size_t size;
    switch (JS_VALUE_GET_NORM_TAG(value)) {
    case JS_TAG_NULL: return add_word(e, "null");
    case JS_TAG_BOOL: return add_word(e, JS_VALUE_GET_BOOL(value) ? "true" : "false");
    case JS_TAG_INT: dbuf_put(e->out, digits, i32toa(digits, JS_VALUE_GET_INT(value))); return 1;
    case JS_TAG_FLOAT64:
        if (!isfinite(JS_VALUE_GET_FLOAT64(value))) return add_word(e, "null");
        dbuf_put(e->out, digits, nc_write_decimal(digits, JS_VALUE_GET_FLOAT64(value)));
        return 1;
    case JS_TAG_UNDEFINED:
    case JS_TAG_SYMBOL: return 0;
    case JS_TAG_OBJECT: break;
    default:
        if (!JS_IsString(value)) return nc_add_utf8(e->out, e->ctx, value) < 0 ? -1 : 1;
        const char *text = JS_ToCStringLen(e->ctx, &size, value);
        return add_quoted(e, text, size);
    }
    if (e->depth >= MAX_DEPTH || nc_stack_is_low((uintptr_t)&size)) {
        JS_ThrowTypeError(e->ctx, "it is circular, or nested more than %d deep", MAX_DEPTH);
        return -1;
    }
    e->depth++;
    int written = encode_object(e, value, ask_to_json);
    e->depth--;
    return written;
}

int nc_json_encode(DynBuf *out, JSContext *ctx, JSValueConst value) {
    encoder e = {ctx, out};
    int written = encode(&e, value, true);
    if (written < 0 || !dbuf_error(out)) return written;
    JS_ThrowOutOfMemory(ctx);
    return -1;
}
