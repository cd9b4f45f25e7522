/* A secret, and then text. Wherever in the text it is put, and in whichever form, it does not come out. */
#include "base/base64.h"
#include "fuzz.h"
#include "gate/secrets.h"

static void add_each(nc_buf *out, nacre_str value, size_t form) {
    for (size_t i = 0; i < value.len; i++) {
        unsigned byte = (unsigned char)value.ptr[i];
        if (form == 0) nc_buf_addf(out, "%%%02X", byte);
        if (form == 1) nc_buf_addf(out, "%%25%02x", byte);
        if (form == 2) nc_buf_addf(out, "\\x%02x", byte);
        if (form == 3) nc_buf_addf(out, "%02x", byte);
        if (form == 4) nc_buf_addc(out, (char)byte);
    }
}

static void check_planted(const nc_secrets *secrets, nacre_str value, nacre_str text) {
    nc_buf planted = nc_buf_make(NULL, SIZE_MAX);
    size_t start = text.len / 2;
    nc_buf_add(&planted, (nacre_str){text.ptr, start});
    nc_buf_addc(&planted, 0);
    add_each(&planted, value, text.len % 5);
    size_t end = planted.len;
    nc_buf_add(&planted, nc_str_from(text, start));
    MUST(nc_secrets_mask(secrets, planted.ptr, planted.len) > 0);
    for (size_t i = start + 1; i < end; i++) MUST(planted.ptr[i] == '*');
    nc_buf_dispose(&planted);
}

FUZZ(scrub) {
    nacre_str value = fuzz_line(&input), text = input.ptr ? input : NC_LIT("");
    nc_secrets *secrets = NULL;
    if (nc_secrets_add(&secrets, value, NULL) != NACRE_OK) return;
    /* A NUL parts it from the text before, as only the first of two copies that overlap is found. */
    if (!nc_str_has(value, 0)) check_planted(secrets, value, text);
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_secrets_scrub_json(&clean, secrets, text);
    MUST(!fuzz_is_json(text) || (clean.status == NACRE_OK && fuzz_is_json(nc_buf_str(&clean))));
    nc_buf_dispose(&clean);
    nc_secrets_free(secrets);
}
