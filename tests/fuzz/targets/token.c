/* A token, or the claims of one, which are encoded here. No text passes for a token of a key that signed nothing. */
#include "serve/token.h"

#include "fuzz.h"

static void read_token(nacre_str text) {
    static const nc_secret_key stranger = {{1}};
    nc_token token;
    if (nc_token_read(&token, text, NULL, 0, &fuzz_error) == NACRE_OK) {
        MUST(token.count > 0 && token.blocks[0].tenant.len && token.expires <= token.blocks[0].expires);
        nc_token_dispose(&token);
        nc_public_key issuer = nc_key_public(&stranger);
        MUST(nc_token_read(&token, text, &issuer, 1, NULL) != NACRE_OK);
    }
    nc_token_dispose(&token);
}

FUZZ(token) {
    static const char zeros[NC_SIGNATURE_SIZE];
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&text, "nacre1.");
    nc_base64url_encode(&text, input.ptr, input.len);
    nc_buf_addc(&text, '.');
    nc_base64url_encode(&text, zeros, NC_SIGNATURE_SIZE);
    nc_buf_addc(&text, '.');
    nc_base64url_encode(&text, zeros, NC_KEY_SIZE);
    read_token(nc_str_starts(input, NC_LIT("{")) ? nc_buf_str(&text) : input);
    nc_buf_dispose(&text);
}
