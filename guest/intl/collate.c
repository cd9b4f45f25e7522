/* The Unicode Collation Algorithm, over the tables that scripts/cldr_order.py writes and describes. Text is composed
 * first, and the tables cover composed letters, so no contractions are needed. */
#include <libunicode.h>
#include <stdio.h>
#include <stdlib.h>

#include "intl/intl.h"
#include "js/js.h"

/* A collator's settings. lib/intl/collator.js has the same numbers. */
enum { ACCENTS = 1, VARIANTS = 2, CASE = 4, UPPER_FIRST = 8, NUMERIC = 16, NO_PUNCTUATION = 32, TAILORING_SHIFT = 6 };
/* The low bits of a stored element. */
enum { IS_PUNCTUATION = 1, IS_EXPANSION = 2 };
enum { PAGE_COUNT = 0x200, TAILORING_COUNT = 8, FIRST_IMPLICIT = 0x10000 };

typedef struct {
    uint32_t primary;
    uint16_t secondary, tertiary;
} element;

typedef struct {
    const uint32_t *words;
    size_t count;
    bool is_loaded;
} table;

static table load(table *slot, const char *kind, unsigned number) {
    if (slot->is_loaded) return *slot;
    char name[40];
    size_t size = 0;
    (void)snprintf(name, sizeof name, "intl/data/%s/%u", kind, number);
    const char *asset = nc_sys_fetch(&size, NC_SYS_ASSET, (int64_t[]){nc_text(name)}, 1);
    return *slot = (table){(const uint32_t *)asset, asset ? size / 4 : 0, true};
}

static table page_of(uint32_t code) {
    static table *pages;
    if (!pages) pages = calloc(PAGE_COUNT, sizeof *pages);
    return pages && code >> 8 < PAGE_COUNT ? load(&pages[code >> 8], "order", code >> 8) : (table){0};
}

typedef struct {
    DynBuf elements;
    int flags;
    bool follows_punctuation;
} key;

static void add(key *out, element next) { dbuf_put(&out->elements, &next, sizeof next); }

static void add_stored(key *out, uint32_t stored) {
    if (stored >> 16) out->follows_punctuation = stored & IS_PUNCTUATION;
    if (!(out->flags & NO_PUNCTUATION && out->follows_punctuation))
        add(out, (element){stored >> 16, stored >> 7 & 0x1FF, stored >> 2 & 0x1F});
}

static bool add_tailored(key *out, uint32_t code) {
    static table tailorings[TAILORING_COUNT];
    unsigned number = (unsigned)out->flags >> TAILORING_SHIFT & (TAILORING_COUNT - 1);
    if (!number || code < 0x80) return false;
    table pairs = load(&tailorings[number], "tailoring", number);
    size_t low = 0;
    for (size_t high = pairs.count / 2; low < high;) {
        size_t middle = (low + high) / 2;
        if (pairs.words[middle * 2] < code)
            low = middle + 1;
        else
            high = middle;
    }
    size_t at = low * 2;
    for (; at < pairs.count && pairs.words[at] == code; at += 2) add_stored(out, pairs.words[at + 1]);
    return at > low * 2;
}

static void add_character(key *out, uint32_t code) {
    if (add_tailored(out, code)) return;
    if (code >= 0xAC00 && code <= 0xD7A3) { /* Hangul sorts by its letters. */
        code -= 0xAC00;
        add_character(out, 0x1100 + code / 588);
        add_character(out, 0x1161 + code / 28 % 21);
        if (code % 28) add_character(out, 0x11A7 + code % 28);
        return;
    }
    table page = page_of(code);
    uint32_t stored = page.count ? page.words[code & 0xFF] : UINT32_MAX;
    if (stored == UINT32_MAX) {
        out->follows_punctuation = false;
        add(out, (element){FIRST_IMPLICIT + code, 0x20, 2});
    } else if (stored & IS_EXPANSION) {
        for (uint32_t i = 0; i < (stored >> 2 & 0xFF); i++) add_stored(out, page.words[(stored >> 16) + i]);
    } else {
        add_stored(out, stored);
    }
}

static bool is_digit(uint32_t code) { return code >= '0' && code <= '9'; }

/* A number sorts where 0 does, then by its length, then by its digits. Returns its end. */
static const uint32_t *add_number(key *out, const uint32_t *at, const uint32_t *end) {
    while (at < end && *at == '0') at++;
    const uint32_t *last = at;
    while (last < end && is_digit(*last)) last++;
    add_character(out, '0');
    add(out, (element){(uint32_t)(last - at) + 1});
    for (; at < last; at++) add(out, (element){*at});
    return last;
}

static void *resize(void *unused, void *memory, size_t size) {
    (void)unused;
    return size ? realloc(memory, size) : (free(memory), NULL);
}

static bool make_key(key *out, const char *text, size_t size) {
    uint32_t *codes = malloc((size + 1) * sizeof *codes), seen = 0;
    if (!codes) return false;
    int count = 0;
    for (const uint8_t *at = (const uint8_t *)text; at < (const uint8_t *)text + size; count++)
        seen |= codes[count] = utf8_decode(at, &at);
    if (seen > 0xFF) {
        uint32_t *composed = NULL;
        count = unicode_normalize(&composed, codes, count, UNICODE_NFC, NULL, resize);
        free(codes);
        if (count < 0) return false;
        codes = composed;
    }
    for (const uint32_t *at = codes, *end = codes + count; at < end;) {
        if (out->flags & NUMERIC && is_digit(*at))
            at = add_number(out, at, end);
        else
            add_character(out, *at++);
    }
    free(codes);
    return !dbuf_error(&out->elements);
}

/* An element's weight at one level: 0 for the first, else ACCENTS, CASE or VARIANTS. Zero is skipped. */
static uint32_t weight(const element *of, int level, int flags) {
    const uint32_t capitals = 0x1F00 | 1 << 0x0E | 1 << 0x11 | 1 << 0x12 | 1 << 0x1D;
    if (level == 0) return of->primary;
    if (level == ACCENTS) return of->secondary;
    if (!of->tertiary) return 0;
    uint32_t rank = 1 + ((capitals >> of->tertiary & 1) != !!(flags & UPPER_FIRST));
    if (level == CASE) return of->primary ? rank : 0;
    return flags & UPPER_FIRST ? rank << 5 | of->tertiary : of->tertiary;
}

static uint32_t next_weight(const key *from, size_t *at, int level) {
    uint32_t found = 0;
    for (; !found && *at < from->elements.size; *at += sizeof(element))
        found = weight((const element *)(from->elements.buf + *at), level, from->flags);
    return found;
}

static int compare_keys(const key keys[2]) {
    static const int levels[] = {0, ACCENTS, CASE, VARIANTS};
    for (size_t i = 0; i < countof(levels); i++) {
        size_t at[2] = {0};
        for (uint32_t a = !i || keys->flags & levels[i]; a;) {
            a = next_weight(&keys[0], &at[0], levels[i]);
            uint32_t b = next_weight(&keys[1], &at[1], levels[i]);
            if (a != b) return a < b ? -1 : 1;
        }
    }
    return 0;
}

/* Most comparisons end at a difference between two ASCII letters, and need no keys. Returns 0 otherwise. */
static int compare_quickly(const char *a, const char *b, int flags) {
    table ascii = page_of(0);
    for (; ascii.count && *a >= ' ' && *a <= '~' && *b >= ' ' && *b <= '~'; a++, b++) {
        uint32_t left = ascii.words[(int)*a], right = ascii.words[(int)*b];
        if (flags & NUMERIC && is_digit((uint32_t)*a) && is_digit((uint32_t)*b)) return 0;
        if (left >> 16 == right >> 16) continue;
        if ((a[1] | b[1]) & 0x80 || (flags & NO_PUNCTUATION && (left | right) & IS_PUNCTUATION)) return 0;
        return left < right ? -1 : 1;
    }
    return 0;
}

static JSValue compare(JSContext *ctx, JSValueConst self, int count, JSValueConst *args, int flags) {
    (void)self, (void)count;
    size_t sizes[2];
    const char *a = JS_ToCStringLen(ctx, &sizes[0], args[0]), *b = a ? JS_ToCStringLen(ctx, &sizes[1], args[1]) : NULL;
    int order = b ? compare_quickly(a, b, flags) : 0;
    JSValue result = b ? JS_NewInt32(ctx, order) : JS_EXCEPTION;
    if (b && !order && (sizes[0] != sizes[1] || memcmp(a, b, sizes[0]) != 0)) {
        key keys[2] = {{.flags = flags}, {.flags = flags}};
        for (int i = 0; i < 2; i++) dbuf_init(&keys[i].elements);
        bool ok = make_key(&keys[0], a, sizes[0]) && make_key(&keys[1], b, sizes[1]);
        result = ok ? JS_NewInt32(ctx, compare_keys(keys)) : JS_ThrowOutOfMemory(ctx);
        for (int i = 0; i < 2; i++) dbuf_free(&keys[i].elements);
    }
    JS_FreeCString(ctx, a);
    JS_FreeCString(ctx, b);
    return result;
}

JSValue nc_compare_by_default(JSContext *ctx, JSValueConst a, JSValueConst b) {
    return compare(ctx, JS_UNDEFINED, 2, (JSValueConst[]){a, b}, ACCENTS | VARIANTS);
}

/* collator(settings) -> function (a, b) */
NATIVE(collator) {
    return JS_NewCFunctionMagic(ctx, compare, "", 2, JS_CFUNC_generic_magic, JS_VALUE_GET_INT(args[0]));
}

void nc_add_collation_natives(JSContext *ctx, JSValueConst native) {
    static const JSCFunctionListEntry functions[] = {JS_CFUNC_DEF("collator", 1, collator)};
    JS_SetPropertyFunctionList(ctx, native, functions, countof(functions));
}
