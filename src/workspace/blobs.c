#include "workspace/blobs.h"

#include <inttypes.h>
#include <stdio.h>

static const char hex_digits[] = "0123456789abcdef";

nc_hash nc_hash_of(nacre_str data) {
    nc_hash hash;
    nc_sha256 state = nc_sha256_start();
    nc_sha256_add(&state, data);
    nc_sha256_finish(hash.bytes, &state);
    return hash;
}

nc_digest nc_hash_hex(const nc_hash *hash) {
    nc_digest hex = {0};
    for (size_t i = 0; i < NC_SHA256_DIGITS; i++)
        hex.digits[i] = hex_digits[hash->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return hex;
}

bool nc_hex_parse(uint64_t *out, nacre_str digits) {
    *out = 0;
    for (size_t i = 0; i < digits.len; i++) {
        const char *digit = memchr(hex_digits, digits.ptr[i], 16);
        if (!digit) return false;
        *out = *out << 4 | (uint64_t)(digit - hex_digits);
    }
    return digits.len > 0 && digits.len <= 16;
}

bool nc_hash_parse(nc_hash *out, nacre_str digits) {
    uint64_t byte;
    for (size_t i = 0; i < sizeof out->bytes; i++) {
        if (digits.len != NC_SHA256_DIGITS || !nc_hex_parse(&byte, (nacre_str){digits.ptr + 2 * i, 2})) return false;
        out->bytes[i] = (uint8_t)byte;
    }
    return true;
}

nc_object_key nc_object_key_of(nc_object object) {
    nc_object_key key;
    (void)snprintf(key.text, sizeof key.text, NC_DATA "/%016" PRIx64 "-%08" PRIx32, object.writer, object.number);
    return key;
}

bool nc_object_parse(nc_object *out, nacre_str name) {
    uint64_t number;
    if (name.len != 25 || name.ptr[16] != '-' || !nc_hex_parse(&out->writer, (nacre_str){name.ptr, 16}) ||
        !nc_hex_parse(&number, nc_str_from(name, 17)))
        return false;
    out->number = (uint32_t)number;
    return true;
}

int nc_object_cmp(const void *a, const void *b) {
    const nc_object *first = a, *second = b;
    if (first->writer != second->writer) return first->writer < second->writer ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

bool nc_blob_is_sound(const nc_blob *blob) {
    if (blob->size <= 0) return blob->size == 0 && !blob->object.writer && !blob->offset;
    return blob->object.writer && blob->size <= (blob->offset ? NC_PACK_MAX - (int64_t)blob->offset : NC_BLOB_MAX);
}

/* A store can claim any hashes, so they are mixed with a seed that it does not know. */
static nc_blob *slot_for(const nc_blob_set *set, const nc_blob *like) {
    uint64_t words[5] = {(uint64_t)like->size}, mixed = set->seed;
    memcpy(words + 1, &like->hash, sizeof like->hash);
    for (size_t i = 0; i < NC_COUNT(words); i++) {
        mixed = (mixed ^ words[i]) * (set->seed | 1);
        mixed ^= mixed >> 32;
    }
    for (;; mixed++) {
        nc_blob *slot = &set->slots[mixed & (set->capacity - 1)];
        if (slot->size == 0 || (slot->size == like->size && nc_hash_eq(&slot->hash, &like->hash))) return slot;
    }
}

const nc_blob *nc_blob_find(const nc_blob_set *set, const nc_blob *like) {
    const nc_blob *slot = set->count ? slot_for(set, like) : NULL;
    return slot && slot->size ? slot : NULL;
}

static bool grow(nc_blob_set *set) {
    nc_blob_set larger = {NULL, set->count, NC_MAX(set->capacity * 4, 64), nc_random_number()};
    if ((larger.slots = nc_alloc(NULL, larger.capacity * sizeof *larger.slots)) == NULL) return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].size) *slot_for(&larger, &set->slots[i]) = set->slots[i];
    nc_free(NULL, set->slots);
    *set = larger;
    return true;
}

bool nc_blob_add(nc_blob_set *set, const nc_blob *blob) {
    if (blob->size == 0) return true;
    if (set->count >= set->capacity / 4 * 3 && !grow(set)) return false;
    nc_blob *slot = slot_for(set, blob);
    if (slot->size) return true;
    *slot = *blob;
    set->count++;
    return true;
}

void nc_blob_set_dispose(nc_blob_set *set) {
    nc_free(NULL, set->slots);
    *set = (nc_blob_set){0};
}
