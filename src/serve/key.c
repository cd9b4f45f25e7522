#include "serve/key.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium/crypto_sign_ed25519.h>
#include <sodium/utils.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/error.h"
#include "tools/read.h"
#include "tools/state.h"

/* A key file is one line: one of these, and the key in base64url. */
#define SECRET_LABEL "nacre-secret-key-1 "
#define PUBLIC_LABEL "nacre-public-key-1 "

enum { VARIANT = sodium_base64_VARIANT_URLSAFE_NO_PADDING, LARGEST_KEY_FILE = 1 << 16 };

void nc_base64url_encode(nc_buf *out, const void *data, size_t size) {
    size_t room = sodium_base64_encoded_len(size, VARIANT);
    char *text = nc_buf_extend(out, room);
    if (!text) return;
    sodium_bin2base64(text, room, data, size, VARIANT);
    nc_buf_truncate(out, out->len - 1);
}

int64_t nc_base64url_decode(void *out, size_t room, nacre_str text) {
    size_t size = 0;
    /* This libsodium reads some bytes past ASCII as digits, which would give a token several spellings. */
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] & 0x80) return -1;
    if (text.len && sodium_base642bin(out, room, text.ptr, text.len, NULL, &size, NULL, VARIANT) != 0) return -1;
    return (int64_t)size;
}

static nacre_status fill_randomly(void *out, size_t size, nacre_error *err) {
    if (getrandom(out, size, 0) == (ssize_t)size) return NACRE_OK;
    return nc_fail(err, NACRE_ESYSTEM, "cannot get random bytes: %s", strerror(errno));
}

nacre_status nc_random_id(char out[NC_RANDOM_ID_DIGITS + 1], nacre_error *err) {
    uint8_t bits[NC_RANDOM_ID_DIGITS / 2];
    nacre_status status = fill_randomly(bits, sizeof bits, err);
    if (status == NACRE_OK) sodium_bin2hex(out, NC_RANDOM_ID_DIGITS + 1, bits, sizeof bits);
    return status;
}

nacre_status nc_key_generate(nc_secret_key *out, nacre_error *err) {
    return fill_randomly(out->seed, sizeof out->seed, err);
}

nc_public_key nc_key_public(const nc_secret_key *key) {
    nc_public_key public;
    uint8_t expanded[crypto_sign_ed25519_SECRETKEYBYTES];
    crypto_sign_ed25519_seed_keypair(public.bytes, expanded, key->seed);
    sodium_memzero(expanded, sizeof expanded);
    return public;
}

nc_signature nc_key_sign(const nc_secret_key *key, nacre_str message) {
    nc_public_key public;
    nc_signature signature;
    uint8_t expanded[crypto_sign_ed25519_SECRETKEYBYTES];
    crypto_sign_ed25519_seed_keypair(public.bytes, expanded, key->seed);
    crypto_sign_ed25519_detached(signature.bytes, NULL, (const uint8_t *)message.ptr, message.len, expanded);
    sodium_memzero(expanded, sizeof expanded);
    return signature;
}

bool nc_key_verifies(const nc_public_key *key, const nc_signature *signature, nacre_str message) {
    const uint8_t *bytes = (const uint8_t *)message.ptr;
    return crypto_sign_ed25519_verify_detached(signature->bytes, bytes, message.len, key->bytes) == 0;
}

nacre_status nc_key_default_path(nc_buf *out, nacre_error *err) { return nc_state_path(out, "token.key", err); }

static nacre_status create_file(const char *path, mode_t mode, const char *label, const uint8_t key[NC_KEY_SIZE],
                                nacre_error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 && errno == EEXIST)
        return nc_fail(err, NACRE_ECONFIG, "%s exists, and a key is never replaced; name another file", path);
    nc_buf line = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&line, label);
    nc_base64url_encode(&line, key, NC_KEY_SIZE);
    nc_buf_addc(&line, '\n');
    bool is_done = fd >= 0 && line.status == NACRE_OK && nc_state_write(fd, nc_buf_str(&line)) && fsync(fd) == 0;
    if (!is_done) nc_error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0 && !is_done) unlink(path);
    if (fd >= 0) close(fd);
    nc_buf_dispose(&line);
    return is_done ? NACRE_OK : NACRE_ESYSTEM;
}

nacre_status nc_key_create_files(const char *path, nacre_error *err) {
    char public_path[PATH_MAX + sizeof ".pub"];
    (void)snprintf(public_path, sizeof public_path, "%s.pub", path);
    nc_secret_key key;
    int folder;
    nacre_status status = nc_key_generate(&key, err);
    if (status != NACRE_OK || (status = nc_state_begin(&folder, path, err)) != NACRE_OK) return status;
    nc_public_key public = nc_key_public(&key);
    status = create_file(path, 0600, SECRET_LABEL, key.seed, err);
    if (status == NACRE_OK && (status = create_file(public_path, 0644, PUBLIC_LABEL, public.bytes, err)) != NACRE_OK)
        unlink(path);
    (void)fsync(folder);
    close(folder);
    return status;
}

static nacre_status parse_key(uint8_t out[NC_KEY_SIZE], nacre_str text, bool is_secret, const char *path,
                              nacre_error *err) {
    nacre_str label = nacre_cstr(is_secret ? SECRET_LABEL : PUBLIC_LABEL);
    while (text.len && (text.ptr[text.len - 1] == '\n' || text.ptr[text.len - 1] == '\r')) text.len--;
    if (nc_str_starts(text, label) &&
        nc_base64url_decode(out, NC_KEY_SIZE, nc_str_from(text, label.len)) == NC_KEY_SIZE)
        return NACRE_OK;
    if (is_secret && nc_str_starts(text, NC_LIT(PUBLIC_LABEL)))
        return nc_fail(err, NACRE_ECONFIG, "%s is a public key, and minting needs the secret one", path);
    if (!is_secret && nc_str_starts(text, NC_LIT(SECRET_LABEL)))
        return nc_fail(err, NACRE_ECONFIG, "%s is a secret key; give the public one, %s.pub", path, path);
    return nc_fail(err, NACRE_ECONFIG, "%s is not a key that this Nacre can read; nacre token keygen makes one", path);
}

static nacre_status read_key(uint8_t out[NC_KEY_SIZE], bool is_secret, const char *path, nacre_error *err) {
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return nc_fail(err, NACRE_ENOTFOUND, "there is no key %s; nacre token keygen makes one", path);
    nc_buf text = nc_buf_make(NULL, LARGEST_KEY_FILE);
    nacre_status status = nc_read_file(&text, path, err);
    if (status == NACRE_OK) status = parse_key(out, nc_buf_str(&text), is_secret, path, err);
    nc_buf_dispose(&text);
    return status;
}

nacre_status nc_key_read_secret(nc_secret_key *out, const char *path, nacre_error *err) {
    return read_key(out->seed, true, path, err);
}

nacre_status nc_key_read_public(nc_public_key *out, const char *path, nacre_error *err) {
    return read_key(out->bytes, false, path, err);
}
