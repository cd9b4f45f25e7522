#include "base/error.h"
#include "base/hmac.h"
#include "sandbox/save.h"

#define MAGIC "\x89NACRE\r\n"
enum { VERSION = 1, VERSION_AT = 8, FLAGS_AT = 9, KNOWN_FLAGS = 15 };

typedef struct {
    uint8_t bytes[NC_SHA256_SIZE];
} digest;

static nacre_str text_of(const digest *sum) { return (nacre_str){(const char *)sum->bytes, sizeof sum->bytes}; }

static digest hash_of(nacre_str data) {
    nc_sha256 hash = nc_sha256_start();
    digest sum;
    nc_sha256_add(&hash, data);
    nc_sha256_finish(sum.bytes, &hash);
    return sum;
}

static digest sign(nacre_str key, nacre_str message) {
    digest sum;
    nc_hmac(sum.bytes, key, message);
    return sum;
}

/* In constant time, so that a forger learns nothing of how close it came. */
static bool is_at(const char *place, const digest *sum) {
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < sizeof sum->bytes; i++) difference |= (uint8_t)place[i] ^ sum->bytes[i];
    return difference == 0;
}

nc_buf nc_save_begin(void) {
    nc_buf save = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&save, NC_LIT(MAGIC));
    nc_buf_add(&save, (nacre_str){(char[]){VERSION, 0}, 2});
    return save;
}

void nc_save_seal(nc_buf *save, unsigned flags, nacre_str key) {
    if (save->status != NACRE_OK) return;
    save->ptr[FLAGS_AT] = (char)(flags | (key.len ? NC_SAVE_SIGNED : 0));
    digest sum = hash_of(nc_buf_str(save));
    nc_buf_add(save, text_of(&sum));
    if (key.len == 0) return;
    digest signature = sign(key, text_of(&sum));
    nc_buf_add(save, text_of(&signature));
}

nacre_status nc_save_open(nacre_str *body, unsigned *flags, nacre_str save, nacre_str key, nacre_error *err) {
    if (save.len < NC_SAVE_HEADER || !nc_str_starts(save, NC_LIT(MAGIC)))
        return nc_fail(err, NACRE_EINVAL, "this is not a save of Nacre's");
    *flags = (uint8_t)save.ptr[FLAGS_AT];
    if (save.ptr[VERSION_AT] != VERSION || (*flags & ~(unsigned)KNOWN_FLAGS))
        return nc_fail(err, NACRE_EINVAL, "the save is damaged, or needs a later Nacre than " NACRE_VERSION);
    bool is_signed = *flags & NC_SAVE_SIGNED;
    size_t trailer = (is_signed ? 2 : 1) * sizeof(digest), end = save.len - NC_MIN(trailer, save.len);
    digest sum = hash_of((nacre_str){save.ptr, end});
    if (end < NC_SAVE_HEADER || !is_at(save.ptr + end, &sum))
        return nc_fail(err, NACRE_EINVAL, "the save has been cut short or altered");
    if (is_signed != (key.len > 0))
        return nc_fail(err, NACRE_EINVAL,
                       is_signed ? "the save is signed; give the key that it was saved with"
                                 : "the save is not signed, so the key cannot vouch for it");
    digest signature = is_signed ? sign(key, text_of(&sum)) : sum;
    if (!is_at(save.ptr + save.len - sizeof signature, &signature))
        return nc_fail(err, NACRE_EINVAL, "the save has been altered, or was signed with another key");
    *body = (nacre_str){save.ptr + NC_SAVE_HEADER, end - NC_SAVE_HEADER};
    return NACRE_OK;
}
