/* Message digests for guests. Add $(DIGEST_SOURCES) to a guest's sources. */
#ifndef NC_DIGEST_H
#define NC_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NC_DIGEST_MAX = 64 };

/* It has no pointers, so a copy of its bytes goes on from the same place. */
typedef struct {
    uint32_t family, size, block_size;
    uint64_t length;
    union {
        uint32_t narrow[8];
        uint64_t wide[25];
    };
    uint8_t block[144];
} nc_digest;

/* Returns false unless the name is md5, sha1, sha224, sha256, sha384, sha512, sha512-256 or sha3-N. */
bool nc_digest_start(nc_digest *digest, const char *name);
void nc_digest_add(nc_digest *digest, const void *data, size_t size);
/* Writes digest->size bytes. Nothing more may be added. */
void nc_digest_finish(nc_digest *digest, uint8_t *out);

#endif
