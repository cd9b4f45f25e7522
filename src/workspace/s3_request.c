/* AWS Signature Version 4, and retries. */
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/hmac.h"
#include "workspace/jobs.h"
#include "workspace/s3.h"

enum { PATIENCE_SECONDS = 30, SLOWEST_BYTES_PER_SECOND = 1 << 18, ERROR_BYTES = 1 << 16 };

void nc_s3_escape(nc_buf *out, const char *text, bool keeps_slashes) {
    for (; *text; text++) {
        char lower = (char)(*text | 0x20);
        if ((lower >= 'a' && lower <= 'z') || strchr("0123456789-._~", *text) || (*text == '/' && keeps_slashes))
            nc_buf_addc(out, *text);
        else
            nc_buf_addf(out, "%%%02X", (uint8_t)*text);
    }
}

nacre_str nc_s3_element(nacre_str *xml, const char *tag) {
    char opening[48];
    size_t length = (size_t)snprintf(opening, sizeof opening, "<%s>", tag);
    const char *start = memmem(xml->ptr, xml->len, opening, length);
    if (!start) return (nacre_str){0};
    *xml = nc_str_from(*xml, (size_t)(start - xml->ptr) + length);
    const char *end = memchr(xml->ptr, '<', xml->len);
    return end ? (nacre_str){xml->ptr, (size_t)(end - xml->ptr)} : (nacre_str){0};
}

/* By hand, since strptime() follows the locale. */
int64_t nc_s3_time_ms(const nc_http_response *response) {
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec", shape[] = "..., 00 ... 0000 00:00:00 GMT";
    nacre_str date = nc_http_header_value(response, "date");
    int fields[sizeof shape] = {0};
    bool fits = date.len == sizeof shape - 1;
    for (size_t i = 0; fits && i < date.len; i++) {
        if (shape[i] == '0') fields[i + 1] = fields[i] * 10 + date.ptr[i] - '0';
        fits = shape[i] == '0' ? date.ptr[i] >= '0' && date.ptr[i] <= '9' : shape[i] == '.' || shape[i] == date.ptr[i];
    }
    const char *month = fits ? memmem(months, sizeof months, date.ptr + 8, 3) : NULL;
    if (!month) return nc_clock_ns(CLOCK_REALTIME) / NC_MS;
    struct tm time = {fields[25], fields[22], fields[19], fields[7], (int)(month - months) / 3, fields[16] - 1900};
    return NC_MAX(timegm(&time), 0) * 1000;
}

static nc_digest digest_of(nacre_str data) {
    nc_sha256 hash = nc_sha256_start();
    nc_sha256_add(&hash, data);
    return nc_sha256_hex(&hash);
}

static void add_signature(nc_buf *out, const nc_s3 *s3, nacre_str scope, nacre_str text) {
    uint8_t key[NC_SHA256_SIZE];
    nacre_str signer = nacre_cstr(s3->secret);
    for (nacre_str part; nc_str_split(&part, &scope, '/'); signer = (nacre_str){(const char *)key, sizeof key})
        nc_hmac(key, signer, part);
    nc_hmac(key, signer, text);
    for (size_t i = 0; i < sizeof key; i++) nc_buf_addf(out, "%02x", key[i]);
}

static void authorize(nc_buf *out, const nc_s3 *s3, const nc_s3_request *request, const nc_url *url, const char *time,
                      const char *payload) {
    const char *names = s3->token ? "host;x-amz-content-sha256;x-amz-date;x-amz-security-token"
                                  : "host;x-amz-content-sha256;x-amz-date";
    const char *host = url->text.ptr + strlen(url->is_secure ? "https://" : "http://");
    const char *path = url->text.ptr + url->path_at;
    char scope[128];
    (void)snprintf(scope, sizeof scope, "%.8s/%.64s/s3/aws4_request", time, s3->region);
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&text, "%s\n%.*s\n%s\nhost:%.*s\nx-amz-content-sha256:%s\nx-amz-date:%s\n", request->method,
                (int)strcspn(path, "?"), path, request->query ? request->query : "", (int)(path - host), host, payload,
                time);
    if (s3->token) nc_buf_addf(&text, "x-amz-security-token:%s\n", s3->token);
    nc_buf_addf(&text, "\n%s\n%s", names, payload);
    nc_digest canonical = digest_of(nc_buf_str(&text));
    nc_buf_truncate(&text, 0);
    nc_buf_addf(&text, "AWS4-HMAC-SHA256\n%s\n%s\n%s", time, scope, canonical.digits);
    nc_buf_addf(out, "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=", s3->key_id, scope, names);
    add_signature(out, s3, nacre_cstr(scope), nc_buf_str(&text));
    if (text.status != NACRE_OK) out->status = text.status;
    nc_buf_dispose(&text);
}

typedef struct {
    nc_http_request http;
    const nc_s3_request *request;
    int64_t began;
} exchange;

/* Time is given for the bytes that have come, and not for all that may, or a silent server would have hours. */
static bool set_deadline(nc_http_response *response, void *user) {
    exchange *self = user;
    size_t seconds = PATIENCE_SECONDS + (self->request->body.len + response->body.len) / SLOWEST_BYTES_PER_SECOND;
    self->http.deadline = self->began + (int64_t)seconds * NC_SECOND;
    return true;
}

static bool is_cancelled(void *user) {
    const nc_s3_request *request = ((const exchange *)user)->request;
    int64_t deadline = request->store->deadline;
    return (request->cancel && *request->cancel) || nc_jobs_are_stopped() || (deadline && nc_now() > deadline);
}

/* The caller's thread may not ignore SIGPIPE. */
static nacre_status send_quietly(nc_http_response *out, nc_s3 *s3, const nc_http_request *request, nacre_error *err) {
    sigset_t broken, before;
    sigemptyset(&broken);
    sigaddset(&broken, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken, &before);
    nacre_status status = nc_http_send(out, &s3->client, request, err);
    if (!sigismember(&before, SIGPIPE)) sigtimedwait(&broken, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static nacre_status attempt(nc_http_response *out, nc_s3 *s3, nc_s3_request *request, const nc_url *url,
                            const char *payload, nacre_error *err) {
    char time[24];
    time_t now = (nc_clock_ns(CLOCK_REALTIME) / NC_MS + s3->skew_ms) / 1000;
    (void)strftime(time, sizeof time, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    nc_buf authorization = nc_buf_make(NULL, SIZE_MAX);
    authorize(&authorization, s3, request, url, time, payload);
    nc_http_header headers[5] = {{NC_LIT("Authorization"), nc_buf_str(&authorization)},
                                 {NC_LIT("x-amz-content-sha256"), nacre_cstr(payload)},
                                 {NC_LIT("x-amz-date"), nacre_cstr(time)}};
    size_t count = 3;
    if (s3->token) headers[count++] = (nc_http_header){NC_LIT("x-amz-security-token"), nacre_cstr(s3->token)};
    if (request->condition.name.len) headers[count++] = request->condition;
    exchange self = {{request->method, url, headers, count, request->body,
                      .max_bytes = NC_MAX(request->max_bytes, ERROR_BYTES), .keeps_encoding = true,
                      .on_data = set_deadline, .is_cancelled = is_cancelled, .user = &self},
                     request,
                     nc_now()};
    set_deadline(&(nc_http_response){0}, &self);
    nacre_status status = authorization.status ? nc_out_of_memory(err) : send_quietly(out, s3, &self.http, err);
    nc_buf_dispose(&authorization);
    if (status == NACRE_ELIMIT && out->body.status != NACRE_ELIMIT) return NACRE_ESYSTEM; /* It timed out. */
    return status;
}

static bool may_pass(nc_s3 *s3, const nc_http_response *response) {
    int status = response->status;
    if (status == 403 && nc_s3_code_is(response, "RequestTimeTooSkewed")) {
        s3->skew_ms = nc_s3_time_ms(response) - nc_clock_ns(CLOCK_REALTIME) / NC_MS;
        return true;
    }
    return (status >= 500 && status <= 504 && status != 501) || status == 408 || status == 409 || status == 429 ||
           (status == 400 && nc_s3_code_is(response, "RequestTimeout"));
}

nacre_status nc_s3_send(nc_http_response *out, nc_s3 *s3, nc_s3_request *request, nacre_error *err) {
    *out = (nc_http_response){0};
    request->store = &s3->store;
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&text, "%s/", s3->bucket_url);
    if (request->key) nc_s3_escape(&text, s3->prefix, true);
    if (request->key) nc_s3_escape(&text, request->key, true);
    if (request->query) nc_buf_addf(&text, "?%s", request->query);
    nc_url url = {0};
    nc_digest payload = digest_of(request->body);
    nacre_status status = text.status ? nc_out_of_memory(err) : nc_url_parse(&url, nc_buf_str(&text), NULL, err);
    for (int tries = 1; status == NACRE_OK; tries++) {
        status = attempt(out, s3, request, &url, payload.digits, err);
        if (tries >= s3->attempts || (status == NACRE_OK ? !may_pass(s3, out) : status != NACRE_ESYSTEM)) break;
        request->was_repeated |= status == NACRE_OK ? out->status >= 500 : out->was_sent;
        nc_http_response_dispose(out);
        nc_back_off(tries, 50, 5000, request->cancel);
        status = NACRE_OK;
    }
    if (status == NACRE_ESYSTEM && err) nc_error_set(err, "%s: %.300s", s3->store.name, err->message);
    nc_url_dispose(&url);
    nc_buf_dispose(&text);
    return status;
}
