/* Ed25519 keys, their files, and the little else that is asked of libsodium. */
#ifndef NC_SERVE_KEY_H
#define NC_SERVE_KEY_H

#include "base/buf.h"

enum { NC_KEY_SIZE = 32, NC_SIGNATURE_SIZE = 64, NC_RANDOM_ID_DIGITS = 32 };

typedef struct {
    uint8_t seed[NC_KEY_SIZE];
} nc_secret_key;

typedef struct {
    uint8_t bytes[NC_KEY_SIZE];
} nc_public_key;

typedef struct {
    uint8_t bytes[NC_SIGNATURE_SIZE];
} nc_signature;

nacre_status nc_key_generate(nc_secret_key *out, nacre_error *err);
nc_public_key nc_key_public(const nc_secret_key *key);
nc_signature nc_key_sign(const nc_secret_key *key, nacre_str message);
bool nc_key_verifies(const nc_public_key *key, const nc_signature *signature, nacre_str message);

/* Appends where the secret key is kept unless another file is named. Its public key is in that path with ".pub". */
nacre_status nc_key_default_path(nc_buf *out, nacre_error *err);
/* Writes a new pair to PATH and PATH.pub. Replaces neither. */
nacre_status nc_key_create_files(const char *path, nacre_error *err);
nacre_status nc_key_read_secret(nc_secret_key *out, const char *path, nacre_error *err);
nacre_status nc_key_read_public(nc_public_key *out, const char *path, nacre_error *err);

/* 128 random bits in hexadecimal. */
nacre_status nc_random_id(char out[NC_RANDOM_ID_DIGITS + 1], nacre_error *err);

/* URL-safe base64 without padding. Decoding takes only the one text that encoding gives. */
void nc_base64url_encode(nc_buf *out, const void *data, size_t size);
/* Returns the size, or -1 if the text is malformed or would not fit. */
int64_t nc_base64url_decode(void *out, size_t room, nacre_str text);

#endif
