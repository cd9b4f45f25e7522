#include "serve/token.h"

#include <inttypes.h>

#include "base/document.h"

#define FAMILY "nacre"
#define PREFIX FAMILY "1."
/* Signed before each block, so that no signature made for another purpose can pass for one. */
#define CONTEXT "nacre token 1\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@:"

const char *const nc_token_policy_keys[4] = {"grants", "guards", "limits", "env"};

/* The signature before it ties a block to its place in one chain. The first has zeros there. */
static nc_buf signed_message(const nc_signature *previous, nacre_str block) {
    nc_buf message = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&message, NC_LIT(CONTEXT));
    nc_buf_add(&message, (nacre_str){(const char *)previous->bytes, sizeof previous->bytes});
    nc_buf_add(&message, block);
    return message;
}

static nacre_status check_name(const char *what, nacre_str name, nacre_error *err) {
    bool is_good = name.len > 0 && name.len <= NC_TOKEN_NAME_MAX;
    for (size_t i = 0; is_good && i < name.len; i++) is_good = nc_str_has(NC_LIT(NAME_CHARACTERS), name.ptr[i]);
    if (is_good) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "a token's %s is 1 to %d letters, digits and . _ - @ :", what, NC_TOKEN_NAME_MAX);
}

/* ---- Reading ---- */

static nacre_status malformed(nacre_error *err) {
    return nc_fail(err, NACRE_EINVAL, "the token is malformed; it may have been cut short");
}

static nacre_status check_signature(const nc_token *token, const nc_signature *signature, nacre_str block,
                                    const nc_public_key *signers, size_t signer_count, nacre_error *err) {
    nc_buf message = signed_message(&token->last_signature, block);
    nacre_status status = message.status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
    size_t i = 0;
    while (status == NACRE_OK && i < signer_count && !nc_key_verifies(&signers[i], signature, nc_buf_str(&message)))
        i++;
    nc_buf_dispose(&message);
    if (status != NACRE_OK || i < signer_count) return status;
    return nc_fail(err, NACRE_EINVAL, "the token has been changed%s", token->count ? "" : ", or another key signed it");
}

static nacre_str string_member(const nc_json *object, const char *key) {
    const nc_json *value = nc_json_get(object, key);
    return value && value->type == NC_JSON_STRING ? value->text : (nacre_str){0};
}

static bool read_time(int64_t *out, const nc_json *value) {
    if (!value || value->type != NC_JSON_NUMBER) return false;
    *out = 0;
    for (size_t i = 0; i < value->text.len; i++) {
        char digit = value->text.ptr[i];
        if (digit < '0' || digit > '9' || (*out = *out * 10 + digit - '0') > NC_TOKEN_LATEST) return false;
    }
    return true;
}

/* A claim that we do not know may be a restriction, so it is an error. */
static nacre_status read_claims(nc_token *token, nc_public_key *next, nacre_str json, nacre_error *err) {
    static const char *const keys[] = {"id", "expires", "policy", "next", "tenant"};
    nc_claims *claims = &token->blocks[token->count];
    nc_document block = {.source = json};
    if (nc_json_parse(&block.root, &(nc_json_reader){&token->arena}, json) != NACRE_OK) return malformed(err);
    const nc_json *policy = nc_json_get(&block.root, "policy");
    nacre_error problem;
    if (nc_document_keys(&block, &block.root, keys, NC_COUNT(keys) - (token->count > 0), &problem) ||
        (policy && nc_document_keys(&block, policy, nc_token_policy_keys, NC_COUNT(nc_token_policy_keys), &problem)))
        return nc_fail(err, NACRE_EINVAL, "block %zu of the token: %s", token->count + 1, problem.message);
    if (!policy || !read_time(&claims->expires, nc_json_get(&block.root, "expires")) ||
        nc_base64url_decode(next->bytes, NC_KEY_SIZE, string_member(&block.root, "next")) != NC_KEY_SIZE)
        return malformed(err);
    claims->policy = *policy;
    claims->tenant = string_member(&block.root, "tenant");
    claims->id = string_member(&block.root, "id");
    nacre_status status = check_name("id", claims->id, err);
    return status == NACRE_OK && token->count == 0 ? check_name("tenant", claims->tenant, err) : status;
}

/* A block is parsed only once its signature holds. Afterwards `next` is the key that it names. */
static nacre_status read_block(nc_token *token, nc_public_key *next, nacre_str body, nacre_str seal,
                               const nc_public_key *signers, size_t signer_count, nacre_error *err) {
    if (token->count == NC_TOKEN_BLOCKS)
        return nc_fail(err, NACRE_EINVAL, "a token has at most %d blocks", NC_TOKEN_BLOCKS);
    char *json = nc_arena_take(&token->arena, body.len + 1);
    if (!json) return nc_out_of_memory(err);
    nc_signature signature;
    int64_t len = nc_base64url_decode(json, body.len, body);
    if (len < 0 || nc_base64url_decode(signature.bytes, NC_SIGNATURE_SIZE, seal) != NC_SIGNATURE_SIZE)
        return malformed(err);
    nacre_str block = {json, (size_t)len};
    nacre_status status =
        signer_count ? check_signature(token, &signature, block, signers, signer_count, err) : NACRE_OK;
    if (status == NACRE_OK) status = read_claims(token, next, block, err);
    if (status != NACRE_OK) return status;
    token->expires = NC_MIN(token->expires, token->blocks[token->count].expires);
    token->last_signature = signature;
    token->count++;
    return NACRE_OK;
}

static nacre_status check_prefix(nacre_str text, nacre_error *err) {
    if (text.len > NC_TOKEN_MAX) return nc_fail(err, NACRE_EINVAL, "a token has at most %d bytes", NC_TOKEN_MAX);
    if (nc_str_starts(text, NC_LIT(PREFIX))) return NACRE_OK;
    size_t at = strlen(FAMILY);
    if (nc_str_starts(text, NC_LIT(FAMILY)) && text.len > at && text.ptr[at] >= '1' && text.ptr[at] <= '9')
        return nc_fail(err, NACRE_EINVAL, "the token's format is newer than Nacre " NACRE_VERSION);
    return nc_fail(err, NACRE_EINVAL, "this is not a token of Nacre's, which would begin with " PREFIX);
}

nacre_status nc_token_read(nc_token *out, nacre_str text, const nc_public_key *issuers, size_t issuer_count,
                           nacre_error *err) {
    *out = (nc_token){nc_arena_make(NULL), text, .expires = NC_TOKEN_LATEST};
    nacre_status status = check_prefix(text, err);
    if (status != NACRE_OK) return status;
    nc_public_key next = {0};
    nacre_str rest = nc_str_from(text, strlen(PREFIX)), body = {0}, seal;
    while (nc_str_split(&body, &rest, '.') && nc_str_split(&seal, &rest, '.')) {
        if (!rest.ptr) return malformed(err);
        status = read_block(out, &next, body, seal, out->count ? &next : issuers, out->count ? 1 : issuer_count, err);
        if (status != NACRE_OK) return status;
    }
    if (out->count == 0 || nc_base64url_decode(out->proof.seed, NC_KEY_SIZE, body) != NC_KEY_SIZE)
        return malformed(err);
    nc_public_key proven = nc_key_public(&out->proof);
    if (memcmp(proven.bytes, next.bytes, NC_KEY_SIZE) == 0) return NACRE_OK;
    return nc_fail(err, NACRE_EINVAL, "the token has been changed: it does not end with the key of its last block");
}

/* ---- Writing ---- */

static nacre_status write_claims(nc_buf *out, const nc_claims *claims, const nc_public_key *next, nacre_error *err) {
    char random[NC_RANDOM_ID_DIGITS + 1];
    nacre_status status = claims->id.ptr ? check_name("id", claims->id, err) : nc_random_id(random, err);
    if (status != NACRE_OK) return status;
    if (claims->expires > NC_TOKEN_LATEST) return nc_fail(err, NACRE_EINVAL, "a token must expire by the year 9999");
    nacre_str id = claims->id.ptr ? claims->id : nacre_cstr(random);
    nc_buf_addc(out, '{');
    if (claims->tenant.len) nc_buf_addf(out, "\"tenant\":\"%.*s\",", NC_FMT(claims->tenant));
    nc_buf_addf(out, "\"id\":\"%.*s\",\"expires\":%" PRId64 ",\"policy\":", NC_FMT(id), claims->expires);
    nc_json_write(out, &claims->policy, NULL);
    nc_buf_adds(out, ",\"next\":\"");
    nc_base64url_encode(out, next->bytes, NC_KEY_SIZE);
    nc_buf_adds(out, "\"}");
    return out->status == NACRE_OK ? NACRE_OK : nc_out_of_memory(err);
}

static nacre_status add_signed(nc_buf *out, nacre_str block, const nc_secret_key *signer, const nc_signature *previous,
                               nacre_error *err) {
    nc_buf message = signed_message(previous, block);
    if (message.status != NACRE_OK) {
        nc_buf_dispose(&message);
        return nc_out_of_memory(err);
    }
    nc_signature signature = nc_key_sign(signer, nc_buf_str(&message));
    nc_buf_dispose(&message);
    nc_base64url_encode(out, block.ptr, block.len);
    nc_buf_addc(out, '.');
    nc_base64url_encode(out, signature.bytes, NC_SIGNATURE_SIZE);
    nc_buf_addc(out, '.');
    return NACRE_OK;
}

/* `head` is the token up to where the block goes. */
static nacre_status extend(nc_buf *out, nacre_str head, const nc_claims *claims, const nc_secret_key *signer,
                           const nc_signature *previous, nacre_error *err) {
    nc_secret_key proof;
    nacre_status status = nc_key_generate(&proof, err);
    if (status != NACRE_OK) return status;
    nc_public_key next = nc_key_public(&proof);
    nc_buf block = nc_buf_make(NULL, SIZE_MAX);
    size_t start = out->len;
    nc_buf_add(out, head);
    status = write_claims(&block, claims, &next, err);
    if (status == NACRE_OK) status = add_signed(out, nc_buf_str(&block), signer, previous, err);
    nc_buf_dispose(&block);
    nc_base64url_encode(out, proof.seed, NC_KEY_SIZE);
    if (status == NACRE_OK && out->len - start > NC_TOKEN_MAX)
        return nc_fail(err, NACRE_ELIMIT, "the token would have %zu bytes, and the most is %d; shorten the policy",
                       out->len - start, NC_TOKEN_MAX);
    return status == NACRE_OK && out->status != NACRE_OK ? nc_out_of_memory(err) : status;
}

nacre_status nc_token_mint(nc_buf *out, const nc_secret_key *issuer, const nc_claims *claims, nacre_error *err) {
    nacre_status status = check_name("tenant", claims->tenant, err);
    return status == NACRE_OK ? extend(out, NC_LIT(PREFIX), claims, issuer, &(nc_signature){0}, err) : status;
}

nacre_status nc_token_narrow(nc_buf *out, const nc_token *token, const nc_claims *claims, nacre_error *err) {
    if (token->count == NC_TOKEN_BLOCKS)
        return nc_fail(err, NACRE_ELIMIT, "a token can be narrowed at most %d times", NC_TOKEN_BLOCKS - 1);
    nacre_str head = token->text;
    while (head.ptr[head.len - 1] != '.') head.len--;
    return extend(out, head, claims, &token->proof, &token->last_signature, err);
}
