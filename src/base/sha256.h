/* SHA-256, as in FIPS 180-4. */
#ifndef NC_BASE_SHA256_H
#define NC_BASE_SHA256_H

#include "base/str.h"

enum { NC_SHA256_SIZE = 32, NC_SHA256_BLOCK = 64, NC_SHA256_DIGITS = 2 * NC_SHA256_SIZE };

typedef struct {
    uint32_t state[8];
    uint64_t length;
    uint8_t block[NC_SHA256_BLOCK];
} nc_sha256;

/* A digest in lower-case hexadecimal, followed by a NUL. */
typedef struct {
    char digits[NC_SHA256_DIGITS + 1];
} nc_digest;

nc_sha256 nc_sha256_start(void);
void nc_sha256_add(nc_sha256 *hash, nacre_str data);
/* Either of these uses the hash up. */
void nc_sha256_finish(uint8_t out[NC_SHA256_SIZE], nc_sha256 *hash);
nc_digest nc_sha256_hex(nc_sha256 *hash);

#endif
