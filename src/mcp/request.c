/* A request's life after it is received, and its response. */
#include "mcp/request.h"

#include <stdarg.h>
#include <stdio.h>

enum { SLICE_NS = 10 * NC_MS, HTTP_OK = 200, HTTP_BAD_REQUEST = 400, HTTP_NOT_FOUND = 404, HTTP_BUSY = 429 };

static void send_response(nc_mcp_request *request, nc_buf *response, int status) {
    char fallback[NC_RPC_ID_MAX + 128];
    nacre_str text = nc_buf_str(response), id = request->message.id.len ? request->message.id : NC_LIT("null");
    if (response->status != NACRE_OK) {
        snprintf(fallback, sizeof fallback,
                 "{\"jsonrpc\":\"2.0\",\"id\":%.*s,\"error\":{\"code\":%d,\"message\":\"out of memory\"}}", (int)id.len,
                 id.ptr, NC_RPC_INTERNAL_ERROR);
        text = nacre_cstr(fallback);
    }
    /* The client may use the id again as soon as it has the response. */
    if (request->channel.peer) nc_mcp_peer_remove(request->channel.peer, request);
    if (!request->is_cancelled) request->channel.send(text, status, request->channel.user);
    nc_buf_dispose(response);
}

void nc_mcp_send_aside(nc_mcp_request *request, nc_buf *message) {
    if (message->status == NACRE_OK) request->channel.send(nc_buf_str(message), 0, request->channel.user);
    nc_buf_dispose(message);
}

nc_buf nc_mcp_begin_result(const nc_mcp_request *request, const char *type) {
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&out, "{\"jsonrpc\":\"2.0\",\"id\":");
    nc_buf_add(&out, request->message.id);
    nc_buf_adds(&out, ",\"result\":{");
    if (request->is_modern)
        nc_buf_addf(&out, "\"resultType\":\"%s\",\"_meta\":{\"" NC_MCP_META "serverInfo\":" NC_MCP_IDENTITY "},", type);
    return out;
}

int64_t nc_mcp_send_result(nc_mcp_request *request, nc_buf *result) {
    nc_buf_adds(result, "}}");
    send_response(request, result, HTTP_OK);
    return NC_MCP_DONE;
}

int64_t nc_mcp_send_text(nc_mcp_request *request, nacre_str text, bool is_error) {
    nc_buf out = nc_mcp_begin_result(request, "complete");
    nc_buf_adds(&out, "\"content\":[{\"type\":\"text\",\"text\":");
    nc_json_write_string(&out, text);
    nc_buf_adds(&out, is_error ? "}],\"isError\":true" : "}],\"isError\":false");
    return nc_mcp_send_result(request, &out);
}

int64_t nc_mcp_send_failure(nc_mcp_request *request, const char *format, ...) {
    char message[sizeof(nacre_error) * 2];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    return nc_mcp_send_text(request, nacre_cstr(message), true);
}

/* Until it has `work`, a request is malformed rather than failed. Older revisions say so only in the body. */
static int http_status(const nc_mcp_request *request, int code) {
    if (code == NC_RPC_NO_METHOD) return request->is_modern ? HTTP_NOT_FOUND : HTTP_OK;
    return request->work ? HTTP_OK : HTTP_BAD_REQUEST;
}

static void add_versions(nc_buf *out, const nc_mcp_request *request) {
    nacre_str requested = nc_rpc_text(nc_json_get(request->message.params, "_meta"), NC_MCP_META "protocolVersion");
    nc_buf_adds(out, ",\"data\":{\"supported\":[\"" NC_MCP_MODERN "\"],\"requested\":");
    nc_json_write_string(out, requested.ptr ? requested : request->channel.headers->version);
    nc_buf_addc(out, '}');
}

int64_t nc_mcp_send_error(nc_mcp_request *request, int code, const char *format, ...) {
    char message[sizeof(nacre_error) * 2];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_rpc_begin_error(&out, request->message.id, code, message);
    if (code == NC_RPC_UNSUPPORTED_VERSION) add_versions(&out, request);
    nc_buf_adds(&out, "}}");
    send_response(request, &out, http_status(request, code));
    return NC_MCP_DONE;
}

void nc_mcp_refuse(nc_mcp_request *request, const char *why) {
    nc_buf out = nc_buf_make(NULL, SIZE_MAX);
    nc_rpc_begin_error(&out, request->message.id, NC_RPC_INTERNAL_ERROR, why);
    nc_buf_adds(&out, "}}");
    send_response(request, &out, HTTP_BUSY);
}

void nc_mcp_wake(nc_mcp_request *request) {
    if (request->channel.wake) {
        request->channel.wake(request->channel.user);
        return;
    }
    pthread_mutex_lock(&request->lock);
    request->is_woken = true;
    pthread_cond_signal(&request->woken);
    pthread_mutex_unlock(&request->lock);
}

void nc_mcp_cancel(nc_mcp_request *request) {
    request->is_cancelled = true;
    nc_mcp_wake(request);
}

int64_t nc_mcp_step(nc_mcp_request *request, int64_t slice_ns) { return request->work(request, slice_ns); }

void nc_mcp_finish(nc_mcp_request *request) {
    for (int64_t wait; (wait = nc_mcp_step(request, SLICE_NS)) != NC_MCP_DONE;) {
        if (wait == 0) continue;
        pthread_mutex_lock(&request->lock);
        if (!request->is_woken) nc_cond_wait(&request->woken, &request->lock, nc_add_capped(nc_now(), wait));
        request->is_woken = false;
        pthread_mutex_unlock(&request->lock);
    }
}

void nc_mcp_request_free(nc_mcp_request *request) {
    if (!request) return;
    if (request->channel.peer) nc_mcp_peer_remove(request->channel.peer, request);
    nc_mcp_run_abandon(request);
    nc_rpc_dispose(&request->message);
    pthread_cond_destroy(&request->woken);
    pthread_mutex_destroy(&request->lock);
    nc_free(NULL, request);
}
