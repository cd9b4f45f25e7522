#include "base/hmac.h"

static void hash_both(uint8_t out[NC_SHA256_SIZE], nacre_str first, nacre_str second) {
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, first);
    nc_sha256_add(&hash, second);
    nc_sha256_finish(out, &hash);
}

void nc_hmac(uint8_t out[NC_SHA256_SIZE], nacre_str key, nacre_str message) {
    uint8_t sum[NC_SHA256_SIZE];
    const nacre_str sum_text = {(const char *)sum, sizeof sum};
    if (key.len > NC_SHA256_BLOCK) {
        hash_both(sum, key, NC_LIT(""));
        key = sum_text;
    }
    char inner[NC_SHA256_BLOCK], outer[NC_SHA256_BLOCK];
    for (size_t i = 0; i < NC_SHA256_BLOCK; i++) {
        inner[i] = (char)((i < key.len ? key.ptr[i] : 0) ^ 0x36);
        outer[i] = (char)((i < key.len ? key.ptr[i] : 0) ^ 0x5C);
    }
    hash_both(sum, (nacre_str){inner, sizeof inner}, message);
    hash_both(out, (nacre_str){outer, sizeof outer}, sum_text);
}
