#include "gate/secrets.h"

#include "base/base64.h"
#include "base/json.h"

static bool replace_in_bytes(nc_buf *out, const nc_secrets *secrets, nacre_str base64) {
    nc_buf bytes = nc_buf_make(NULL, SIZE_MAX), clean = bytes;
    nc_base64_decode(&bytes, base64);
    bool has_changed = nc_secrets_replace(&clean, secrets, nc_buf_str(&bytes));
    nc_base64_encode(out, nc_buf_str(&clean));
    if (bytes.status != NACRE_OK || clean.status != NACRE_OK) out->status = NACRE_ENOMEM;
    nc_buf_dispose(&bytes);
    nc_buf_dispose(&clean);
    return has_changed;
}

/* A number that is a secret becomes a string. Returns whether the token is the key of bytes. */
static bool scrub_token(nc_buf *out, const nc_secrets *secrets, nacre_str token, bool is_bytes) {
    nc_arena arena = nc_arena_make(NULL);
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    nc_json value = {.text = token.ptr[0] == '"' && token.len > 1 ? (nacre_str){token.ptr + 1, token.len - 2} : token};
    if (nc_str_has(token, '\\')) clean.status = nc_json_parse(&value, &(nc_json_reader){.arena = &arena}, token);
    bool has_changed = is_bytes && nc_base64_is_canonical(value.text) && replace_in_bytes(&clean, secrets, value.text);
    if (has_changed || nc_secrets_replace(&clean, secrets, value.text))
        nc_json_write_string(out, nc_buf_str(&clean));
    else
        nc_buf_add(out, token);
    if (clean.status != NACRE_OK) out->status = NACRE_ENOMEM;
    bool names_bytes = nc_str_is(value.text, "$bytes");
    nc_buf_dispose(&clean);
    nc_arena_dispose(&arena);
    return names_bytes;
}

static bool starts_token(char byte) { return byte == '"' || byte == '-' || (byte >= '0' && byte <= '9'); }

static size_t token_length(nacre_str json) {
    size_t len = 1;
    if (json.ptr[0] != '"') {
        while (len < json.len && strchr("0123456789+-.eE", json.ptr[len])) len++;
        return len;
    }
    while (len < json.len && json.ptr[len] != '"') len += json.ptr[len] == '\\' ? 2 : 1;
    return NC_MIN(len + 1, json.len);
}

void nc_secrets_scrub_json(nc_buf *out, const nc_secrets *secrets, nacre_str json) {
    for (bool is_bytes = false; secrets && json.len && out->status == NACRE_OK;) {
        nacre_str piece = {json.ptr, 0};
        while (piece.len < json.len && !starts_token(json.ptr[piece.len])) piece.len++;
        nc_buf_add(out, piece);
        if ((json = nc_str_from(json, piece.len)).len == 0) break;
        piece = (nacre_str){json.ptr, token_length(json)};
        is_bytes = scrub_token(out, secrets, piece, is_bytes);
        json = nc_str_from(json, piece.len);
    }
    nc_buf_add(out, json);
}
