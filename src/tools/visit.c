/* Redirects are followed here, not by libcurl, so that each passes the gate and the secrets' rules again. */
#include "tools/visit.h"

#include <stdlib.h>

#include "base/clock.h"
#include "tools/exposure.h"

enum { MOST_REDIRECTS = 10, LARGEST_RESPONSE = 1 << 30 };

bool nc_visit_is_cancelled(const nc_visit *visit) {
    return *visit->worker->closing || nacre_call_cancelled(visit->call);
}

static bool is_cancelled(void *visit) { return nc_visit_is_cancelled(visit); }

static bool argument_is(const nc_visit *visit, const char *key, const char *text) {
    const nc_json *found = nc_json_get(&visit->args, key);
    return found && nc_str_is(found->text, text);
}

/* Its pointer is NULL unless there is a redirect to follow. */
static nacre_str location_of(const nc_visit *visit) {
    int status = visit->response.status;
    bool is_redirect = status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
    if (!is_redirect || argument_is(visit, "redirect", "manual")) return (nacre_str){0};
    return nc_http_header_value(&visit->response, "location");
}

static nacre_status recheck(nc_visit *visit, nacre_error *err) {
    ((nc_json *)nc_json_get(&visit->args, "url"))->text = nc_buf_str(&visit->url.text);
    nc_buf args = nc_buf_make(NULL, SIZE_MAX);
    nc_json_write(&args, &visit->args, NULL);
    nacre_status status = args.status ? nc_out_of_memory(err) : nacre_call_recheck(visit->call, nc_buf_str(&args), err);
    nc_buf_dispose(&args);
    return status;
}

static bool holds_secret(const nc_visit *visit, nacre_str text) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    bool holds = nc_exposure_replace(&clean, visit->host, text);
    nc_buf_dispose(&clean);
    return holds;
}

static nacre_status follow(nc_visit *visit, nacre_str location, nacre_error *err) {
    int code = visit->response.status;
    if (holds_secret(visit, location))
        return nc_fail(err, NACRE_EINVAL, "%s redirected to a URL that holds a secret", visit->url.host);
    nc_url next;
    nacre_error problem;
    nacre_status status = nc_url_parse(&next, location, &visit->url, &problem);
    if (status == NACRE_OK && argument_is(visit, "redirect", "error"))
        status = nc_fail(&problem, NACRE_EINVAL, "redirect is \"error\"");
    if (status == NACRE_OK) {
        if (code == 303 ? !argument_is(visit, "method", "HEAD") : code < 303 && argument_is(visit, "method", "POST"))
            nc_visit_make_get(visit);
        nc_visit_drop_credentials(visit, &next);
    }
    nc_url_dispose(&visit->url);
    visit->url = next;
    if (status == NACRE_OK) status = recheck(visit, &problem);
    if (status == NACRE_OK) return status;
    return nc_fail(err, status, "the request was made, but its redirect to %.*s was not followed: %s", NC_FMT(location),
                   problem.message);
}

static int64_t deadline_of(const nc_visit *visit) {
    int64_t ms = visit->host->http_timeout_ms;
    const nc_json *asked = nc_json_get(&visit->args, "timeout_ms");
    /* A delimiter follows the number in the call's JSON. */
    if (asked && strtod(asked->text.ptr, NULL) < (double)ms) ms = (int64_t)strtod(asked->text.ptr, NULL);
    return nc_add_capped(nc_now(), nc_scale_capped(ms, NC_MS));
}

static nacre_status make_requests(nc_visit *visit, nacre_error *err) {
    nc_json_reader reader = {&visit->arena};
    if (nc_json_parse(&visit->args, &reader, nacre_call_args(visit->call)) != NACRE_OK) return nc_out_of_memory(err);
    nacre_str url = nc_json_get(&visit->args, "url")->text;
    if (memmem(url.ptr, url.len, NC_PLACEHOLDER, strlen(NC_PLACEHOLDER)))
        return nc_fail(err, NACRE_EINVAL, "a secret can go in a header, but not in the URL");
    nacre_status status = nc_url_parse(&visit->url, url, NULL, err);
    int64_t deadline = deadline_of(visit);
    size_t max_bytes = (size_t)NC_MIN(nacre_call_result_limit(visit->call), LARGEST_RESPONSE);
    for (int redirects = 0; status == NACRE_OK; redirects++) {
        nc_http_request request = {.url = &visit->url,
                                   .deadline = deadline,
                                   .max_bytes = max_bytes,
                                   .is_cancelled = is_cancelled,
                                   .user = visit};
        nc_http_response_dispose(&visit->response);
        status = nc_visit_prepare(&request, visit, err);
        if (status == NACRE_OK) status = nc_http_send(&visit->response, &visit->host->http, &request, err);
        if (status != NACRE_OK || !location_of(visit).ptr) break;
        if (redirects == MOST_REDIRECTS) return nc_fail(err, NACRE_ELIMIT, "there were more than 10 redirects");
        status = follow(visit, location_of(visit), err);
    }
    return status;
}

void nc_visit_serve(nc_worker *worker, nacre_call *call,
                    nacre_status (*finish)(nc_buf *result, const nc_visit *visit, nacre_error *err)) {
    const nc_host_tool *tool = nacre_call_user(call);
    nc_visit visit = {tool->host, worker, call};
    nc_buf result = nc_buf_make(NULL, SIZE_MAX);
    nacre_error err;
    nacre_status status = make_requests(&visit, &err);
    if (status == NACRE_OK) status = finish(&result, &visit, &err);
    if (status == NACRE_OK && result.status != NACRE_OK) status = nc_out_of_memory(&err);
    if (status == NACRE_OK)
        nacre_call_return(call, nc_buf_str(&result));
    else
        nacre_call_fail(call, nacre_cstr(err.message));
    nc_buf_dispose(&result);
    nc_http_response_dispose(&visit.response);
    nc_url_dispose(&visit.url);
    nc_arena_dispose(&visit.arena);
}
