#include <stdlib.h>
#include <string.h>

#include "js/decimals.h"
#include "js/engine.h"
#include "js/json.h"
#include "runtime/sys.h"

enum { KEY_CACHE_SIZE = 64, SAFE_DIGITS = 15 };

typedef struct {
    const char *text;
    size_t size;
} slice;

typedef struct {
    JSContext *ctx;
    const char *at;
    bool is_from_host, is_invalid;
    DynBuf unescaped; /* the latest string that had escapes */
    DynBuf items;     /* of the arrays that are open */
    uint64_t used_keys;
    struct {
        slice name;
        JSAtom atom;
    } keys[KEY_CACHE_SIZE]; /* Rows repeat their keys, and making an atom is slow. */
} decoder;

/* Nothing is thrown. */
static JSValue give_up(decoder *d) {
    d->is_invalid = true;
    return JS_EXCEPTION;
}

static inline char skip_space(decoder *d) {
    while (*d->at <= ' ' && (*d->at == ' ' || *d->at == '\n' || *d->at == '\t' || *d->at == '\r')) d->at++;
    return *d->at;
}

static inline bool take(decoder *d, char wanted) {
    if (*d->at != wanted && skip_space(d) != wanted) return false;
    d->at++;
    return true;
}

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static const char *skip_plain(const char *at) {
    while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\') at++;
    return at;
}

/* Returns a UTF-16 unit, or -1. */
static int read_escape(decoder *d) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    char letter = *++d->at;
    const char *known = memchr(letters, letter, sizeof letters - 1);
    int unit = 0;
    if (!known && letter != 'u') return -1;
    for (int i = 0; !known && i < 4; i++) {
        int digit = from_hex(*++d->at);
        if (digit < 0) return -1;
        unit = unit << 4 | digit;
    }
    d->at++;
    return known ? meanings[known - letters] : unit;
}

/* QuickJS takes each half of a surrogate pair as three bytes. */
static slice unescape(decoder *d) {
    d->unescaped.size = 0;
    for (;;) {
        const char *start = d->at;
        d->at = skip_plain(start);
        dbuf_put(&d->unescaped, start, (size_t)(d->at - start));
        if (*d->at == '"') break;
        uint8_t bytes[UTF8_CHAR_LEN_MAX];
        int unit = *d->at == '\\' ? read_escape(d) : -1;
        if (unit < 0) return (slice){0};
        dbuf_put(&d->unescaped, bytes, utf8_encode(bytes, (uint32_t)unit));
    }
    d->at++;
    return (slice){(const char *)d->unescaped.buf, d->unescaped.size};
}

/* Follows the opening quote. The text is NULL if the string is not valid. */
static inline slice read_string(decoder *d) {
    const char *start = d->at, *end = skip_plain(start);
    if (*end != '"') return unescape(d);
    d->at = end + 1;
    return (slice){start, (size_t)(end - start)};
}

static JSValue new_string(decoder *d, slice string) {
    return string.text ? JS_NewStringLen(d->ctx, string.text, string.size) : give_up(d);
}

/* Returns NULL unless there is at least one. */
static const char *skip_digits(const char *at) {
    if (!is_digit(*at)) return NULL;
    while (is_digit(*at)) at++;
    return at;
}

static JSValue read_number(decoder *d) {
    const char *start = d->at, *digits = start + (*start == '-');
    const char *point = *digits == '0' ? digits + 1 : skip_digits(digits), *end = point;
    if (end && *end == '.') end = skip_digits(end + 1);
    if (end && (*end | ' ') == 'e') end = skip_digits(end + 1 + (end[1] == '+' || end[1] == '-'));
    if (!end) return give_up(d);
    d->at = end;
    double value = nc_read_decimal(start, NULL);
    if (d->is_from_host && end == point && end - digits > SAFE_DIGITS && __builtin_fabs(value) >= 0x1p53)
        return nc_js_parse_bigint(d->ctx, start, (size_t)(end - start));
    return JS_NewNumber(d->ctx, value);
}

static JSAtom new_atom(JSContext *ctx, slice name) {
    JSValue string = JS_NewStringLen(ctx, name.text, name.size);
    JSAtom atom = JS_IsException(string) ? JS_ATOM_NULL : JS_ValueToAtom(ctx, string);
    JS_FreeValue(ctx, string);
    return atom;
}

static JSAtom atom_of(decoder *d, slice name) {
    if (name.size == 0 || name.text == (const char *)d->unescaped.buf) return new_atom(d->ctx, name);
    size_t slot = (name.size * 7 + (uint8_t)name.text[0] * 3 + (uint8_t)name.text[name.size - 1]) % KEY_CACHE_SIZE;
    bool is_used = d->used_keys >> slot & 1;
    if (!is_used || d->keys[slot].name.size != name.size ||
        memcmp(d->keys[slot].name.text, name.text, name.size) != 0) {
        if (is_used) JS_FreeAtom(d->ctx, d->keys[slot].atom);
        d->used_keys |= (uint64_t)1 << slot;
        d->keys[slot].name = name;
        d->keys[slot].atom = new_atom(d->ctx, name);
    }
    return JS_DupAtom(d->ctx, d->keys[slot].atom);
}

static int sextet(char letter) {
    if (letter >= 'A' && letter <= 'Z') return letter - 'A';
    if (letter >= 'a' && letter <= 'z') return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9') return letter - '0' + 52;
    if (letter == '+') return 62;
    return letter == '/' ? 63 : -1;
}

/* Returns undefined unless the text is padded base64. */
static JSValue decode_bytes(JSContext *ctx, slice base64) {
    size_t size = base64.size, length = 0;
    if (size % 4) return JS_UNDEFINED;
    for (int padding = 0; padding < 2 && size && base64.text[size - 1] == '='; padding++) size--;
    for (size_t i = 0; i < size; i++)
        if (sextet(base64.text[i]) < 0) return JS_UNDEFINED;
    JSValue count = JS_NewInt64(ctx, (int64_t)size * 3 / 4);
    JSValue array = JS_NewTypedArray(ctx, 1, &count, JS_TYPED_ARRAY_UINT8);
    uint8_t *out = JS_IsException(array) ? NULL : JS_GetUint8Array(ctx, &length, array);
    for (uint32_t i = 0, bits = 0; out && i < size; i++) {
        bits = bits << 6 | (uint32_t)sextet(base64.text[i]);
        if (i % 4) *out++ = (uint8_t)(bits >> (6 - 2 * (i % 4)));
    }
    return array;
}

/* Follows the opening brace. Returns undefined, and reads nothing, unless the object stands for bytes. */
static JSValue read_bytes(decoder *d) {
    const char *start = d->at;
    slice text = take(d, '"') && (*d->at == '$' || *d->at == '\\') ? read_string(d) : (slice){0};
    bool has_key = text.size == strlen("$bytes") && memcmp(text.text, "$bytes", text.size) == 0;
    text = has_key && take(d, ':') && take(d, '"') ? read_string(d) : (slice){0};
    JSValue bytes = text.text && take(d, '}') ? decode_bytes(d->ctx, text) : JS_UNDEFINED;
    if (JS_IsUndefined(bytes)) d->at = start;
    return bytes;
}

static JSValue read_value(decoder *d);

static bool read_member(decoder *d, JSValueConst object) {
    slice name = take(d, '"') ? read_string(d) : (slice){0};
    if (!name.text || !take(d, ':')) return !JS_IsException(give_up(d));
    JSAtom key = atom_of(d, name);
    JSValue value = key ? read_value(d) : JS_EXCEPTION;
    bool ok = !JS_IsException(value) && JS_DefinePropertyValue(d->ctx, object, key, value, JS_PROP_C_W_E) >= 0;
    JS_FreeAtom(d->ctx, key);
    return ok;
}

static JSValue read_object(decoder *d) {
    JSValue object = d->is_from_host ? read_bytes(d) : JS_UNDEFINED;
    if (!JS_IsUndefined(object)) return object;
    object = JS_NewObject(d->ctx);
    if (JS_IsException(object) || take(d, '}')) return object;
    bool ok;
    do ok = read_member(d, object);
    while (ok && take(d, ','));
    if (ok && take(d, '}')) return object;
    JS_FreeValue(d->ctx, object);
    return ok ? give_up(d) : JS_EXCEPTION;
}

/* After a failure, the items are left for decode() to free. */
static JSValue read_array(decoder *d) {
    size_t first = d->items.size;
    if (take(d, ']')) return JS_NewArray(d->ctx);
    do {
        JSValue item = read_value(d);
        if (JS_IsException(item)) return item;
        dbuf_put_u64(&d->items, item);
    } while (take(d, ','));
    if (!take(d, ']')) return give_up(d);
    size_t count = (d->items.size - first) / sizeof(JSValue);
    d->items.size = first;
    return JS_NewArrayFrom(d->ctx, (int)count, (const JSValue *)(d->items.buf + first));
}

static JSValue read_word(decoder *d, const char *word, JSValue value) {
    while (*word)
        if (*d->at++ != *word++) return give_up(d);
    return value;
}

static JSValue read_value(decoder *d) {
    char first = skip_space(d);
    switch (first) {
    case '{':
    case '[':
        if (nc_stack_is_low((uintptr_t)&first)) return JS_ThrowRangeError(d->ctx, "Maximum call stack size exceeded");
        d->at++;
        return first == '{' ? read_object(d) : read_array(d);
    case 'n': return read_word(d, "null", JS_NULL);
    case 't': return read_word(d, "true", JS_TRUE);
    case 'f': return read_word(d, "false", JS_FALSE);
    case '"': d->at++; return new_string(d, read_string(d));
    default: return read_number(d);
    }
}

static JSValue decode(JSContext *ctx, const char *text, size_t size, bool is_from_host) {
    decoder d; /* The keys are not cleared, which would take longer than most texts do. */
    d.ctx = ctx;
    d.at = text;
    d.is_from_host = is_from_host;
    d.is_invalid = false;
    d.used_keys = 0;
    dbuf_init(&d.unescaped);
    dbuf_init(&d.items);
    JSValue value = read_value(&d);
    if (!JS_IsException(value) && (skip_space(&d) || d.at != text + size)) {
        JS_FreeValue(ctx, value);
        d.is_invalid = true;
    }
    for (size_t at = 0; at < d.items.size; at += sizeof(JSValue)) JS_FreeValue(ctx, get_u64(d.items.buf + at));
    for (; d.used_keys; d.used_keys &= d.used_keys - 1) JS_FreeAtom(ctx, d.keys[__builtin_ctzll(d.used_keys)].atom);
    free(d.unescaped.buf);
    free(d.items.buf);
    return d.is_invalid ? JS_UNDEFINED : value;
}

JSValue nc_json_decode(JSContext *ctx, const char *text, size_t size) { return decode(ctx, text, size, true); }
JSValue nc_json_parse_plain(JSContext *ctx, const char *text, size_t size) { return decode(ctx, text, size, false); }
