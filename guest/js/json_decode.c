#include <string.h>

#include "js/engine.h"
#include "js/json.h"
#include "runtime/sys.h"

enum { KEY_CACHE_SIZE = 64, SAFE_DIGITS = 15 };

typedef struct {
    const char *text;
    size_t size;
    JSAtom atom;
} known_key;

typedef struct {
    JSContext *ctx;
    char *at;
    known_key keys[KEY_CACHE_SIZE]; /* Rows repeat their keys, and making an atom is slow. */
} decoder;

static char skip_space(decoder *d) {
    while (*d->at && (unsigned char)*d->at <= ' ') d->at++;
    return *d->at;
}

static uint32_t read_hex(const char *digits) {
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++) unit = unit << 4 | (uint32_t)from_hex(digits[i]);
    return unit;
}

static uint32_t read_escape(char **at) {
    char letter = (*at)[1];
    *at += 2;
    switch (letter) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'u': break;
    default: return (uint32_t)letter;
    }
    uint32_t unit = read_hex(*at);
    *at += is_hi_surrogate(unit) ? 10 : 4;
    return is_hi_surrogate(unit) ? from_surrogate(unit, read_hex(*at - 4)) : unit;
}

/* Unescapes in place. */
static char *read_string(decoder *d, size_t *size) {
    char *start = d->at + 1, *at = start;
    while (*at != '"' && *at != '\\') at++;
    char *out = at;
    while (*at != '"') {
        if (*at == '\\')
            out += utf8_encode((uint8_t *)out, read_escape(&at));
        else
            *out++ = *at++;
    }
    d->at = at + 1;
    *size = (size_t)(out - start);
    return start;
}

static JSValue read_number(decoder *d) {
    const char *start = d->at, *digits = start + (*start == '-'), *at = digits;
    uint64_t magnitude = 0;
    while (*at >= '0' && *at <= '9') magnitude = magnitude * 10 + (uint64_t)(*at++ - '0');
    if (*at == '.' || *at == 'e' || *at == 'E' || (*start == '-' && *digits == '0')) {
        JSATODTempMem scratch;
        double value = js_atod(start, (const char **)&d->at, 10, 0, &scratch);
        return JS_NewNumber(d->ctx, value);
    }
    d->at += at - start;
    if (at - digits > SAFE_DIGITS + 1 || magnitude >= (uint64_t)1 << 53)
        return nc_js_parse_bigint(d->ctx, start, (size_t)(at - start));
    return JS_NewInt64(d->ctx, *start == '-' ? -(int64_t)magnitude : (int64_t)magnitude);
}

/* The atom belongs to the cache, and lasts until the next call. */
static JSAtom atom_of(decoder *d, const char *text, size_t size) {
    size_t hash = size ? size * 7 + (unsigned char)text[0] * 3 + (unsigned char)text[size - 1] : 0;
    known_key *key = &d->keys[hash % KEY_CACHE_SIZE];
    if (key->atom && key->size == size && memcmp(key->text, text, size) == 0) return key->atom;
    JS_FreeAtom(d->ctx, key->atom);
    JSValue string = JS_NewStringLen(d->ctx, text, size);
    *key = (known_key){text, size, JS_IsException(string) ? JS_ATOM_NULL : JS_ValueToAtom(d->ctx, string)};
    JS_FreeValue(d->ctx, string);
    return key->atom;
}

static int sextet(char letter) {
    if (letter >= 'A' && letter <= 'Z') return letter - 'A';
    if (letter >= 'a' && letter <= 'z') return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9') return letter - '0' + 52;
    if (letter == '+') return 62;
    return letter == '/' ? 63 : -1;
}

/* Decodes in place. Returns undefined, and changes nothing, unless the text is padded base64. */
static JSValue decode_bytes(JSContext *ctx, char *text, size_t size) {
    if (size % 4) return JS_UNDEFINED;
    for (int padding = 0; padding < 2 && size && text[size - 1] == '='; padding++) size--;
    for (size_t i = 0; i < size; i++)
        if (sextet(text[i]) < 0) return JS_UNDEFINED;
    size_t length = 0;
    for (uint32_t i = 0, bits = 0; i < size; i++) {
        bits = bits << 6 | (uint32_t)sextet(text[i]);
        if (i % 4) text[length++] = (char)(bits >> (6 - 2 * (i % 4)));
    }
    return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)text, length);
}

static JSValue read_value(decoder *d);

/* Reads the value of a "$bytes" that is its object's first key. Sets `*is_bytes` if that was all the object had. */
static JSValue read_bytes_member(decoder *d, bool *is_bytes) {
    if (skip_space(d) != '"') return read_value(d);
    size_t size;
    char *text = read_string(d, &size);
    JSValue bytes = skip_space(d) == '}' ? decode_bytes(d->ctx, text, size) : JS_UNDEFINED;
    *is_bytes = !JS_IsUndefined(bytes);
    return *is_bytes ? bytes : JS_NewStringLen(d->ctx, text, size);
}

static JSValue read_object(decoder *d) {
    JSValue object = JS_NewObject(d->ctx);
    for (bool is_first = true; !JS_IsException(object) && *d->at++ != '}'; is_first = false) {
        if (skip_space(d) == '}') continue;
        size_t size;
        const char *key = read_string(d, &size);
        skip_space(d);
        d->at++;
        bool may_be_bytes = is_first && size == 6 && memcmp(key, "$bytes", size) == 0, is_bytes = false;
        JSValue value = may_be_bytes ? read_bytes_member(d, &is_bytes) : read_value(d);
        JSAtom atom = is_bytes || JS_IsException(value) ? JS_ATOM_NULL : atom_of(d, key, size);
        if (!atom || JS_DefinePropertyValue(d->ctx, object, atom, value, JS_PROP_C_W_E) < 0) {
            JS_FreeValue(d->ctx, object);
            object = is_bytes ? value : JS_EXCEPTION;
        }
        skip_space(d);
    }
    return object;
}

static JSValue read_array(decoder *d) {
    JSValue array = JS_NewArray(d->ctx);
    for (uint32_t index = 0; !JS_IsException(array) && *d->at++ != ']'; index++) {
        if (skip_space(d) == ']') continue;
        JSValue item = read_value(d);
        if (JS_IsException(item) || JS_DefinePropertyValueUint32(d->ctx, array, index, item, JS_PROP_C_W_E) < 0) {
            JS_FreeValue(d->ctx, array);
            array = JS_EXCEPTION;
        }
        skip_space(d);
    }
    return array;
}

static JSValue read_value(decoder *d) {
    size_t size;
    if (nc_stack_is_low((uintptr_t)&size)) return JS_ThrowRangeError(d->ctx, "Maximum call stack size exceeded");
    switch (skip_space(d)) {
    case '{': return read_object(d);
    case '[': return read_array(d);
    case 'n': d->at += 4; return JS_NULL;
    case 't': d->at += 4; return JS_TRUE;
    case 'f': d->at += 5; return JS_FALSE;
    case '"': {
        const char *text = read_string(d, &size);
        return JS_NewStringLen(d->ctx, text, size);
    }
    default: return read_number(d);
    }
}

JSValue nc_json_decode(JSContext *ctx, char *text) {
    decoder d = {.ctx = ctx};
    d.at = text;
    JSValue value = read_value(&d);
    for (size_t i = 0; i < KEY_CACHE_SIZE; i++)
        if (d.keys[i].atom) JS_FreeAtom(ctx, d.keys[i].atom);
    return value;
}
