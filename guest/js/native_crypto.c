/* The part of `native` that hashes. A digest under way is a Uint8Array that holds an nc_digest. */
#include <stdlib.h>

#include "digest/digest.h"
#include "js/js.h"

static nc_digest *get_digest(JSValueConst value) {
    size_t size;
    return (nc_digest *)nc_get_bytes(&size, value);
}

/* digestStart(name) -> [digest, its block size], or undefined */
NATIVE(digest_start) {
    nc_digest digest;
    const char *name = JS_ToCString(ctx, args[0]);
    if (!name) return JS_EXCEPTION;
    bool is_known = nc_digest_start(&digest, name);
    JS_FreeCString(ctx, name);
    if (!is_known) return JS_UNDEFINED;
    JSValue parts[] = {JS_NewUint8ArrayCopy(ctx, (const uint8_t *)&digest, sizeof digest),
                       JS_NewUint32(ctx, digest.block_size)};
    return JS_NewArrayFrom(ctx, countof(parts), parts);
}

/* digestAdd(digest, bytes) */
NATIVE(digest_add) {
    size_t size;
    nc_digest *digest = get_digest(args[0]);
    const uint8_t *bytes = digest ? nc_get_bytes(&size, args[1]) : NULL;
    if (bytes) nc_digest_add(digest, bytes, size);
    return bytes ? JS_UNDEFINED : JS_EXCEPTION;
}

/* digestOf(digest, last bytes) -> bytes. The digest stays as it was. */
NATIVE(digest_of) {
    size_t size;
    const nc_digest *digest = get_digest(args[0]);
    const uint8_t *bytes = digest ? nc_get_bytes(&size, args[1]) : NULL;
    if (!bytes) return JS_EXCEPTION;
    nc_digest copy = *digest;
    uint8_t out[NC_DIGEST_MAX];
    nc_digest_add(&copy, bytes, size);
    nc_digest_finish(&copy, out);
    return JS_NewUint8ArrayCopy(ctx, out, copy.size);
}

/* scrypt's mixing, from RFC 7914. A block is 2r cells. */
typedef struct {
    uint32_t words[16];
} cell;

static void mix_in(cell *target, const cell *source) {
    for (int i = 0; i < 16; i++) target->words[i] ^= source->words[i];
}

static void salsa(cell *state) {
    cell x = *state;
    for (int double_round = 0; double_round < 4; double_round++) {
#pragma unroll
        for (int step = 0; step < 32; step++) {
            static const uint8_t shifts[] = {7, 9, 13, 18};
            int line = step / 4 % 4, at = step % 4, along = step < 16 ? 4 : 1, across = step < 16 ? 1 : 4;
            uint32_t *words = x.words + line * across;
            words[(line + at + 1) % 4 * along] ^=
                __builtin_rotateleft32(words[(line + at) % 4 * along] + words[(line + at + 3) % 4 * along], shifts[at]);
        }
    }
    for (int i = 0; i < 16; i++) state->words[i] += x.words[i];
}

static void mix_block(cell *out, const cell *in, size_t cells) {
    cell x = in[cells - 1];
    for (size_t i = 0; i < cells; i++) {
        mix_in(&x, &in[i]);
        salsa(&x);
        out[i / 2 + i % 2 * (cells / 2)] = x;
    }
}

/* scryptMix(block, scratch): mixes the block in place. The scratch has room for N + 1 blocks. */
NATIVE(scrypt_mix) {
    size_t size, scratch_size;
    cell *block = (cell *)nc_get_bytes(&size, args[0]),
         *table = block ? (cell *)nc_get_bytes(&scratch_size, args[1]) : NULL;
    if (!table) return JS_EXCEPTION;
    size_t cells = size / sizeof *block, cost = scratch_size / size - 1;
    cell *spare = table + cost * cells;
    for (size_t i = 0; i < cost; i++) mix_block(block, memcpy(table + i * cells, block, size), cells);
    for (size_t i = 0; i < cost; i++) {
        memcpy(spare, table + (block[cells - 1].words[0] & (cost - 1)) * cells, size);
        for (size_t j = 0; j < cells; j++) mix_in(&spare[j], &block[j]);
        mix_block(block, spare, cells);
    }
    return JS_UNDEFINED;
}

void nc_add_crypto_natives(JSValueConst native) {
    static const JSCFunctionListEntry functions[] = {
        JS_CFUNC_DEF("digestStart", 1, digest_start),
        JS_CFUNC_DEF("digestAdd", 2, digest_add),
        JS_CFUNC_DEF("digestOf", 2, digest_of),
        JS_CFUNC_DEF("scryptMix", 2, scrypt_mix),
    };
    JS_SetPropertyFunctionList(nc_js.ctx, native, functions, countof(functions));
}
