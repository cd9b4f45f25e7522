/* HMAC with SHA-256, as in RFC 2104. */
#ifndef NC_BASE_HMAC_H
#define NC_BASE_HMAC_H

#include "base/sha256.h"

/* `out` may be the key's own bytes. */
void nc_hmac(uint8_t out[NC_SHA256_SIZE], nacre_str key, nacre_str message);

#endif
