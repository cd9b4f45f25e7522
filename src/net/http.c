#include "net/http.h"

#include <unistd.h>

#include "base/clock.h"
#include "net/address.h"
#include "net/head.h"

enum { CANCEL_CHECK_MS = 10, CURL_ERROR_SIZE = 256 };

/* The multi handle owns the open connections. */
typedef struct nc_http_session {
    const nc_curl *curl;
    void *multi, *easy;
    pid_t owner;
} session;

typedef struct {
    const nc_http_request *request;
    nc_http_response *response;
    bool is_guarded, is_satisfied;
    const char *objection; /* to the last address that was refused */
    nacre_str unsent;
    char detail[CURL_ERROR_SIZE];
} exchange;

/* A session from before a fork() is left alone: closing it would speak on the parent's connections. */
static void free_session(session *self) {
    if (!self || self->owner != getpid()) return;
    if (self->easy) self->curl->easy_cleanup(self->easy);
    if (self->multi) self->curl->multi_cleanup(self->multi);
    nc_free(NULL, self);
}

static nacre_status take_session(session **out, nc_http_client *client, nacre_error *err) {
    for (size_t i = 0; i < NC_COUNT(client->idle); i++)
        if ((*out = atomic_exchange(&client->idle[i], NULL)) && (*out)->owner == getpid()) return NACRE_OK;
    const nc_curl *curl = nc_curl_load(err);
    if (!curl) return NACRE_ESYSTEM;
    if (!(*out = nc_alloc(NULL, sizeof **out))) return nc_out_of_memory(err);
    **out = (session){curl, curl->multi_init(), curl->easy_init(), getpid()};
    if ((*out)->multi && (*out)->easy) return NACRE_OK;
    free_session(*out);
    return nc_out_of_memory(err);
}

static void return_session(nc_http_client *client, session *self) {
    self->curl->easy_reset(self->easy);
    for (size_t i = 0; self && i < NC_COUNT(client->idle); i++) self = atomic_exchange(&client->idle[i], self);
    free_session(self);
}

void nc_http_client_dispose(nc_http_client *client) {
    for (size_t i = 0; i < NC_COUNT(client->idle); i++) free_session(atomic_exchange(&client->idle[i], NULL));
}

/* The guard. It sees the very address that is about to be connected to, however the URL spelt or named it. */
static int open_socket(void *user, int purpose, nc_curl_address *to) {
    (void)purpose;
    exchange *self = user;
    const char *objection = self->is_guarded ? nc_address_objection(&to->address) : NULL;
    if (!objection) return socket(to->family, to->type | SOCK_CLOEXEC, to->protocol);
    self->objection = objection;
    return -1;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *user) {
    exchange *self = user;
    nc_head_read_line(self->response, (nacre_str){bytes, size * count});
    return self->response->head.status == NACRE_OK ? size * count : 0;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *user) {
    exchange *self = user;
    const nc_http_request *request = self->request;
    nc_buf_add(&self->response->body, (nacre_str){bytes, size * count});
    if (self->response->body.status != NACRE_OK) return 0;
    self->is_satisfied = request->on_data && !request->on_data(self->response, request->user);
    return self->is_satisfied ? 0 : size * count;
}

/* libcurl quietly repeats a request when a reused connection dies. It cannot once it has read the body from here. */
static size_t give_body(char *bytes, size_t size, size_t count, void *user) {
    exchange *self = user;
    size_t len = NC_MIN(size * count, self->unsent.len);
    if (len) memcpy(bytes, self->unsent.ptr, len);
    self->unsent = nc_str_from(self->unsent, len);
    return len;
}

/* Returns false if libcurl refuses an option, since any of them may be a guard. */
static bool configure(const session *with, exchange *self, const nc_http_client *client, nc_curl_list *headers) {
    const nc_http_request *request = self->request;
    bool has_effects = strcmp(request->method, "POST") == 0 || strcmp(request->method, "PATCH") == 0;
    bool has_body = has_effects || request->body.len || strcmp(request->method, "PUT") == 0;
#define SET(option, value) (with->curl->easy_setopt(with->easy, CURLOPT_##option, value) == 0)
    return SET(URL, request->url->text.ptr) && SET(PATH_AS_IS, 1L) && SET(NOSIGNAL, 1L) && SET(TCP_KEEPALIVE, 1L) &&
           SET(SSL_VERIFYPEER, 1L) && SET(SSL_VERIFYHOST, 2L) && (!client->ca_file || SET(CAINFO, client->ca_file)) &&
           SET(PROXY, client->proxy ? client->proxy : "") && SET(NOPROXY, "") && SET(SUPPRESS_CONNECT_HEADERS, 1L) &&
           SET(OPENSOCKETFUNCTION, open_socket) && SET(OPENSOCKETDATA, self) && SET(ERRORBUFFER, self->detail) &&
           SET(HEADERFUNCTION, on_header) && SET(HEADERDATA, self) && SET(WRITEFUNCTION, on_body) &&
           SET(WRITEDATA, self) && SET(READFUNCTION, give_body) && SET(READDATA, self) && SET(HTTPHEADER, headers) &&
           SET(USERAGENT, "nacre/" NACRE_VERSION) && (request->keeps_encoding || SET(ACCEPT_ENCODING, "")) &&
           (!has_body || (SET(POST, 1L) && SET(POSTFIELDSIZE_LARGE, (int64_t)request->body.len))) &&
           SET(FRESH_CONNECT, (long)(has_effects && !request->body.len)) && SET(CUSTOMREQUEST, request->method) &&
           (strcmp(request->method, "HEAD") != 0 || SET(NOBODY, 1L));
#undef SET
}

static nacre_status explain(const session *with, const exchange *self, int result, nacre_error *err) {
    const nc_http_response *response = self->response;
    const char *host = self->request->url->host;
    if (result == 0 || self->is_satisfied) return NACRE_OK;
    if (response->body.status == NACRE_ELIMIT)
        return nc_fail(err, NACRE_ELIMIT, "the response from %s is larger than %zu bytes", host,
                       response->body.ceiling);
    if (response->head.status == NACRE_ELIMIT)
        return nc_fail(err, NACRE_ELIMIT, "the headers from %s are larger than 256 KiB", host);
    if (response->body.status || response->head.status) return nc_out_of_memory(err);
    if (self->objection && !response->was_sent) return nc_address_refuse(self->request->url, self->objection, err);
    const char *detail = result == CURLE_SEND_FAIL_REWIND ? "the connection closed before any answer"
                         : self->detail[0]                ? self->detail
                                                          : with->curl->easy_strerror(result);
    return nc_fail(err, NACRE_ESYSTEM, "the request to %s failed%s: %s", host,
                   response->was_sent ? " after it was sent" : "", detail);
}

nacre_status nc_request_check(const nc_http_request *request, nacre_error *err) {
    if (request->is_cancelled && request->is_cancelled(request->user))
        return nc_fail(err, NACRE_ESTATE, "the request to %s was cancelled", request->url->host);
    if (nc_now() < request->deadline) return NACRE_OK;
    return nc_fail(err, NACRE_ELIMIT, "the request to %s timed out", request->url->host);
}

static nacre_status transfer(const session *with, exchange *self, nacre_error *err) {
    const nc_curl *curl = with->curl;
    const nc_http_request *request = self->request;
    for (int running, left;;) {
        nacre_status status = nc_request_check(request, err);
        if (status != NACRE_OK) return status;
        if (curl->multi_perform(with->multi, &running) != 0) break;
        long sent = 0;
        curl->easy_getinfo(with->easy, CURLINFO_REQUEST_SIZE, &sent);
        self->response->was_sent |= sent > 0 || self->unsent.len < request->body.len;
        const nc_curl_message *message = curl->multi_info_read(with->multi, &left);
        if (message && message->kind == CURLMSG_DONE) return explain(with, self, message->result, err);
        if (curl->multi_wait(with->multi, NULL, 0, CANCEL_CHECK_MS, NULL) != 0) break;
    }
    return nc_fail(err, NACRE_ESYSTEM, "libcurl failed during the request to %s", request->url->host);
}

static nacre_status run(exchange *self, nc_http_client *client, nc_curl_list *headers, nacre_error *err) {
    session *with;
    nacre_status status = take_session(&with, client, err);
    if (status != NACRE_OK) return status;
    if (configure(with, self, client, headers) && with->curl->multi_add_handle(with->multi, with->easy) == 0) {
        status = transfer(with, self, err);
        with->curl->multi_remove_handle(with->multi, with->easy);
    } else {
        status =
            nc_fail(err, NACRE_ESYSTEM, "this system's libcurl lacks an option; it must be 7.54 or later, with TLS");
    }
    return_session(client, with);
    return status;
}

nacre_status nc_http_send(nc_http_response *out, nc_http_client *client, const nc_http_request *request,
                          nacre_error *err) {
    *out =
        (nc_http_response){.head = nc_buf_make(NULL, NC_HTTP_HEAD_MAX), .body = nc_buf_make(NULL, request->max_bytes)};
    bool is_judged = !client->reaches_anywhere && !nc_url_matches(request->url, client->allowed, client->allowed_count);
    exchange self = {request, out, .is_guarded = is_judged && !client->proxy, .unsent = request->body};
    /* A proxy makes the connection itself, so the name is all that can be judged here. */
    if (is_judged && client->proxy && (self.objection = nc_name_objection(request->url)))
        return nc_address_refuse(request->url, self.objection, err);
    nc_arena arena = nc_arena_make(NULL);
    nc_curl_list *headers = NULL;
    nacre_status status = nc_head_write(&headers, &arena, request, err);
    if (status == NACRE_OK) status = run(&self, client, headers, err);
    nc_arena_dispose(&arena);
    return status;
}

void nc_http_response_dispose(nc_http_response *response) {
    nc_buf_dispose(&response->head);
    nc_buf_dispose(&response->body);
}
