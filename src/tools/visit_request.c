/* From a script's arguments to a request. */
#include "base/base64.h"
#include "tools/visit.h"

enum { LARGEST_HEADER = 1 << 17 };

/* With these a request would go elsewhere, end elsewhere or do something else than the gate was shown. */
static const char *const refused_headers[] = {"host",
                                              "transfer-encoding",
                                              "upgrade",
                                              "expect",
                                              "te",
                                              "proxy-authorization",
                                              "x-http-method",
                                              "x-http-method-override",
                                              "x-method-override",
                                              "x-original-url",
                                              "x-rewrite-url",
                                              "x-forwarded-host"};
/* Servers parse these, echo them in pieces, show them in logs or redirect to them. None is for a credential. */
static const char *const public_headers[] = {
    "accept*", "access-control-*", "content-*", "forwarded",        "from",          "if-*",        "origin", "range",
    "referer", "user-agent",       "via",       "x-correlation-id", "x-forwarded-*", "x-request-id"};
static const char *const credential_headers[] = {"authorization", "cookie"};
static const char *const body_headers[] = {"content-type", "content-length", "content-encoding", "content-language"};

/* To many servers _ is the same as -. A * ends `known`, and stands for any rest. */
static bool is_named(nacre_str name, const char *known) {
    for (size_t i = 0; i < name.len && *known != '*'; i++, known++) {
        char byte = name.ptr[i];
        if (!*known || *known != (byte == '_' ? '-' : byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte)) return false;
    }
    return !*known || *known == '*';
}

static bool is_among(nacre_str name, const char *const *known, size_t count) {
    while (count && !is_named(name, known[count - 1])) count--;
    return count > 0;
}

static nacre_str text_of(const nc_json *object, const char *key, const char *otherwise) {
    const nc_json *found = nc_json_get(object, key);
    return found ? found->text : nacre_cstr(otherwise);
}

static nacre_status keep(nacre_str *out, nc_visit *visit, nc_buf *text, nacre_status status, nacre_error *err) {
    if (status == NACRE_OK &&
        (text->status != NACRE_OK || !(*out = nc_arena_copy(&visit->arena, nc_buf_str(text))).ptr))
        status = nc_out_of_memory(err);
    nc_buf_dispose(text);
    return status;
}

static nacre_status prepare_body(nacre_str *out, bool *is_json, nc_visit *visit, nacre_error *err) {
    const nc_json *body = nc_json_get(&visit->args, "body"), *bytes = nc_json_get(body, "$bytes");
    if (!body || body->type == NC_JSON_NULL) return NACRE_OK;
    if (body->type == NC_JSON_STRING) return *out = body->text, NACRE_OK;
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    *is_json = !bytes || body->object.count != 1;
    if (*is_json)
        nc_json_write(&text, body, NULL);
    else if (bytes->type == NC_JSON_STRING && nc_base64_is_canonical(bytes->text))
        nc_base64_decode(&text, bytes->text);
    else
        return nc_fail(err, NACRE_EINVAL, "the body's $bytes is not base64");
    return keep(out, visit, &text, NACRE_OK, err);
}

static nacre_status prepare_auth(nc_http_header *out, nc_visit *visit, const nc_json *auth, nacre_error *err) {
    const nc_secret *secret;
    nacre_status status = nc_secret_for(&secret, visit->host, text_of(auth, "secret", ""), &visit->url, err);
    if (status != NACRE_OK) return status;
    const nc_json *user = nc_json_get(auth, "username");
    nc_buf value = nc_buf_make(NULL, SIZE_MAX), pair = value;
    nc_buf_adds(&value, user ? "Basic " : "Bearer ");
    if (user) {
        nc_buf_add(&pair, user->text);
        nc_buf_addc(&pair, ':');
        nc_buf_add(&pair, secret->value);
        nc_base64_encode(&value, nc_buf_str(&pair));
        if (pair.status != NACRE_OK) status = nc_out_of_memory(err);
        nc_buf_dispose(&pair);
    } else {
        nc_buf_add(&value, secret->value);
    }
    out->name = NC_LIT("Authorization");
    return keep(&out->value, visit, &value, status, err);
}

static bool is_decimal(nacre_str text, size_t number) {
    char digits[24];
    size_t at = sizeof digits;
    do digits[--at] = (char)('0' + number % 10);
    while (number /= 10);
    return nc_str_eq(text, (nacre_str){digits + at, sizeof digits - at});
}

static nacre_status prepare_header(nc_http_header *out, nc_visit *visit, const nc_json_member *given, size_t body_len,
                                   nacre_error *err) {
    if (is_among(given->key, refused_headers, NC_COUNT(refused_headers)))
        return nc_fail(err, NACRE_EINVAL, "the header %.*s cannot be set; leave it out", NC_FMT(given->key));
    if (is_named(given->key, "content-length") && !is_decimal(given->value.text, body_len))
        return nc_fail(err, NACRE_EINVAL, "Content-Length is not the body's length, %zu; leave it out", body_len);
    if (is_named(given->key, "authorization") && nc_json_get(&visit->args, "auth"))
        return nc_fail(err, NACRE_EINVAL, "give auth or an Authorization header, not both");
    if (is_among(given->key, public_headers, NC_COUNT(public_headers)) &&
        memmem(given->value.text.ptr, given->value.text.len, NC_PLACEHOLDER, strlen(NC_PLACEHOLDER)))
        return nc_fail(err, NACRE_EINVAL, "a secret cannot go in the header %.*s, which servers disclose",
                       NC_FMT(given->key));
    nc_buf value = nc_buf_make(NULL, LARGEST_HEADER);
    out->name = given->key;
    return keep(&out->value, visit, &value, nc_secrets_expand(&value, visit->host, given->value.text, &visit->url, err),
                err);
}

nacre_status nc_visit_prepare(nc_http_request *request, nc_visit *visit, nacre_error *err) {
    const nc_json *given = nc_json_get(&visit->args, "headers"), *auth = nc_json_get(&visit->args, "auth");
    size_t count = given ? given->object.count : 0;
    nc_http_header *headers = nc_arena_alloc(&visit->arena, count + 2, sizeof *headers);
    request->method = nc_arena_copy(&visit->arena, text_of(&visit->args, "method", "GET")).ptr;
    if (!headers || !request->method) return nc_out_of_memory(err);
    bool needs_type = false;
    nacre_status status = prepare_body(&request->body, &needs_type, visit, err);
    if (status == NACRE_OK && request->body.len &&
        (!strcmp(request->method, "GET") || !strcmp(request->method, "HEAD")))
        return nc_fail(err, NACRE_EINVAL, "a %s request cannot have a body; use POST", request->method);
    for (size_t i = 0; status == NACRE_OK && i < count; i++) {
        status = prepare_header(&headers[i], visit, &given->object.members[i], request->body.len, err);
        needs_type &= !is_named(headers[i].name, "content-type");
    }
    if (needs_type) headers[count++] = (nc_http_header){NC_LIT("Content-Type"), NC_LIT("application/json")};
    if (status == NACRE_OK && auth) status = prepare_auth(&headers[count++], visit, auth, err);
    request->headers = headers;
    request->header_count = count;
    return status;
}

typedef bool member_test(const nc_json_member *member, const nc_visit *visit, const nc_url *next);

static void drop_members(nc_json *object, member_test *must_go, const nc_visit *visit, const nc_url *next) {
    if (!object) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < object->object.count; i++)
        if (!must_go(&object->object.members[i], visit, next))
            object->object.members[kept++] = object->object.members[i];
    object->object.count = kept;
    object->object.indexed = false;
}

static bool is_misplaced_header(const nc_json_member *header, const nc_visit *visit, const nc_url *next) {
    nc_buf value = nc_buf_make(NULL, LARGEST_HEADER);
    bool is_bound = nc_secrets_expand(&value, visit->host, header->value.text, next, NULL) == NACRE_OK;
    bool names_secret = !nc_str_eq(nc_buf_str(&value), header->value.text);
    nc_buf_dispose(&value);
    if (!is_bound || names_secret) return !is_bound;
    return is_among(header->key, credential_headers, NC_COUNT(credential_headers)) &&
           !nc_str_eq(nc_url_origin(&visit->url), nc_url_origin(next));
}

static bool is_misplaced_auth(const nc_json_member *argument, const nc_visit *visit, const nc_url *next) {
    const nc_secret *secret;
    return nc_str_is(argument->key, "auth") &&
           nc_secret_for(&secret, visit->host, text_of(&argument->value, "secret", ""), next, NULL) != NACRE_OK;
}

void nc_visit_drop_credentials(nc_visit *visit, const nc_url *next) {
    drop_members((nc_json *)nc_json_get(&visit->args, "headers"), is_misplaced_header, visit, next);
    drop_members(&visit->args, is_misplaced_auth, visit, next);
}

static bool is_of_body(const nc_json_member *member, const nc_visit *visit, const nc_url *next) {
    (void)visit, (void)next;
    return nc_str_is(member->key, "body") || is_among(member->key, body_headers, NC_COUNT(body_headers));
}

void nc_visit_make_get(nc_visit *visit) {
    drop_members((nc_json *)nc_json_get(&visit->args, "headers"), is_of_body, visit, NULL);
    drop_members(&visit->args, is_of_body, visit, NULL);
    nc_json *method = (nc_json *)nc_json_get(&visit->args, "method");
    if (method) method->text = NC_LIT("GET");
}
