/* curl: its everyday options, as a front for the tool http.request. It has no network of its own. */
#include "web/curl.h"

#include <ctype.h>

#include "base/base64.h"

#define TOOL "http.request"

enum {
    DATA_RAW = NC_LONG,
    DATA_BINARY,
    DATA_ENCODED,
    JSON,
    FORM_STRING,
    URL,
    BEARER,
    FAIL_WITH_BODY,
    CONNECT_TIMEOUT,
    RETRY,
    RETRY_DELAY,
    CREATE_DIRS,
    ALREADY_SO
};

static const nc_option options[] = {{'X', "request", NC_VALUE},
                                    {'H', "header", NC_VALUE},
                                    {'d', "data", NC_VALUE},
                                    {'d', "data-ascii", NC_VALUE},
                                    {DATA_RAW, "data-raw", NC_VALUE},
                                    {DATA_BINARY, "data-binary", NC_VALUE},
                                    {DATA_ENCODED, "data-urlencode", NC_VALUE},
                                    {JSON, "json", NC_VALUE},
                                    {'F', "form", NC_VALUE},
                                    {FORM_STRING, "form-string", NC_VALUE},
                                    {'T', "upload-file", NC_VALUE},
                                    {'G', "get"},
                                    {'I', "head"},
                                    {'L', "location"},
                                    {URL, "url", NC_VALUE},
                                    {'u', "user", NC_VALUE},
                                    {BEARER, "oauth2-bearer", NC_VALUE},
                                    {'A', "user-agent", NC_VALUE},
                                    {'e', "referer", NC_VALUE},
                                    {'b', "cookie", NC_VALUE},
                                    {'r', "range", NC_VALUE},
                                    {'m', "max-time", NC_VALUE},
                                    {CONNECT_TIMEOUT, "connect-timeout", NC_VALUE},
                                    {RETRY, "retry", NC_VALUE},
                                    {RETRY_DELAY, "retry-delay", NC_VALUE},
                                    {'o', "output", NC_VALUE},
                                    {'O', "remote-name"},
                                    {CREATE_DIRS, "create-dirs"},
                                    {'i', "include"},
                                    {'i', "show-headers"},
                                    {'D', "dump-header", NC_VALUE},
                                    {'w', "write-out", NC_VALUE},
                                    {'f', "fail"},
                                    {FAIL_WITH_BODY, "fail-with-body"},
                                    {'s', "silent"},
                                    {'S', "show-error"},
                                    {'v', "verbose"},
                                    {'g', "globoff"},
                                    {'k', "insecure"},
                                    {ALREADY_SO, "compressed"},
                                    {ALREADY_SO, "no-progress-meter"},
                                    {'#', "progress-bar"},
                                    {'q', "disable"},
                                    {'N', "no-buffer", NC_UNSUPPORTED},
                                    {'x', "proxy", NC_UNSUPPORTED},
                                    {'c', "cookie-jar", NC_UNSUPPORTED},
                                    {'C', "continue-at", NC_UNSUPPORTED},
                                    {0}};

static nc_curl_request request;
static NC_LIST(const char *) urls, outputs; /* an output of NULL is the URL's own file name */
static struct {
    const char *head_file, *format;
    bool shows_head, fails, fails_with_body, is_silent, shows_error, is_verbose, has_no_globs, makes_folders;
    int64_t retries, retry_delay_ns, connect_timeout_ns;
} set;

static int64_t duration_of(const char *text) {
    int64_t ns;
    if (!nc_parse_duration(&ns, text)) nc_die_usage("%s is not a number of seconds", nc_quote(text));
    return ns;
}

static void add_headers(const char *value) {
    char *rest = *value == '@' ? (char *)nc_curl_read(value + 1).ptr : NULL;
    if (!rest) NC_APPEND(request.headers, value);
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        if (*line) NC_APPEND(request.headers, line);
}

static void add_upload(const char *path) {
    if (request.has_body) nc_die_usage("use only one of --data, --form and --upload-file");
    nc_span all = nc_curl_read(path);
    nc_buffer_add(&request.body, all.ptr, all.len);
    request.has_body = request.is_upload = true;
}

static void take_option(int option, char *value) {
    switch (option) {
    case 'X': request.method = value; break;
    case 'H': add_headers(value); break;
    case 'd': nc_curl_add_data(&request, NC_DATA_LINES, value); break;
    case DATA_RAW: nc_curl_add_data(&request, NC_DATA_RAW, value); break;
    case DATA_BINARY: nc_curl_add_data(&request, NC_DATA_BINARY, value); break;
    case DATA_ENCODED: nc_curl_add_data(&request, NC_DATA_ENCODED, value); break;
    case JSON: nc_curl_add_data(&request, NC_DATA_JSON, value); break;
    case 'F':
    case FORM_STRING: nc_curl_add_field(&request, value, option == FORM_STRING); break;
    case 'T': add_upload(value); break;
    case 'G': request.moves_data_to_query = true; break;
    case 'I': request.is_head = set.shows_head = true; break;
    case 'L': request.follows = true; break;
    case 'u': request.user = value; break;
    case BEARER: NC_APPEND(request.defaults, nc_format("Authorization: Bearer %s", value)); break;
    case 'A': NC_APPEND(request.defaults, nc_format("User-Agent: %s", value)); break;
    case 'e': NC_APPEND(request.defaults, nc_format("Referer: %s", value)); break;
    case 'r': NC_APPEND(request.defaults, nc_format("Range: bytes=%s", value)); break;
    case 'b':
        if (!strchr(value, '=')) nc_die("cookie files are not supported; write --cookie NAME=VALUE");
        NC_APPEND(request.headers, nc_format("Cookie: %s", value));
        break;
    case 'm': request.timeout_ms = (duration_of(value) - 1) / 1000000 + (duration_of(value) > 0); break;
    case CONNECT_TIMEOUT: set.connect_timeout_ns = duration_of(value); break;
    case RETRY: set.retries = nc_integer_argument(value, 0, 1000, "invalid number of retries"); break;
    case RETRY_DELAY: set.retry_delay_ns = duration_of(value); break;
    case URL: NC_APPEND(urls, value); break;
    case 'o':
    case 'O': NC_APPEND(outputs, value); break;
    case CREATE_DIRS: set.makes_folders = true; break;
    case 'i': set.shows_head = true; break;
    case 'D': set.head_file = value; break;
    case 'w': set.format = *value == '@' ? nc_curl_read(value + 1).ptr : value; break;
    case FAIL_WITH_BODY: set.fails = set.fails_with_body = true; break;
    case 'f': set.fails = true; break;
    case 's': set.is_silent = true; break;
    case 'S': set.shows_error = true; break;
    case 'v': set.is_verbose = true; break;
    case 'g': set.has_no_globs = true; break;
    case 'k': nc_die("TLS is always verified here; leave out --insecure");
    default: break; /* Bodies are always decompressed, and there is no progress meter or .curlrc. */
    }
}

static int complain(int exit_code, const char *message) {
    if (!set.is_silent || set.shows_error) nc_warn("(%d) %s", exit_code, message);
    return exit_code;
}

static int exit_code_for(const char *message) {
    static const struct {
        const char *words;
        int exit_code;
    } causes[] = {{"timed out", NC_CURL_TIMEOUT},
                  {"resolve", 6},
                  {"redirects", 47},
                  {"certificate", 60},
                  {"larger than", 63},
                  {"after it was sent", 56},
                  {"not a host", NC_CURL_BAD_URL},
                  {"does not begin with", 1}};
    for (size_t i = 0; i < NC_COUNT(causes); i++)
        if (strstr(message, causes[i].words)) return causes[i].exit_code;
    return 7;
}

static nacre_str body_of(const nc_json *reply) {
    const nc_json *body = nc_json_get(reply, "body");
    if (body && body->type == NC_JSON_STRING) return body->text;
    nc_buf bytes = nc_buf_make(NULL, SIZE_MAX);
    nc_base64_decode(&bytes, nacre_cstr(nc_tool_text(body, "$bytes")));
    return nc_buf_str(&bytes);
}

static nc_curl_response send(const char *url, nacre_str arguments) {
    int64_t start = nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC);
    nacre_str reply;
    nc_tool_code code = nc_tool_call(&reply, TOOL, arguments);
    nc_curl_response response = {.url = url,
                                 .seconds = (double)(nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) - start) / 1e9};
    if (code != NC_TOOL_OK) {
        /* Even under -s: a script that cannot see the policy's reason cannot do better. */
        set.shows_error |= code != NC_TOOL_FAILED || exit_code_for(reply.ptr) == 7;
        response.exit_code = code == NC_TOOL_FAILED
                                 ? complain(exit_code_for(reply.ptr), reply.ptr)
                                 : complain(7, nc_format("%s: %s", nc_tool_code_name(code), reply.ptr));
        return response;
    }
    const nc_json *status = nc_json_get(response.reply = nc_tool_parse(reply, NULL), "status");
    if (!status || status->type != NC_JSON_NUMBER) nc_die(TOOL " gave no status");
    response.status = (int)strtol(status->text.ptr, NULL, 10);
    response.body = body_of(response.reply);
    return response;
}

static nc_curl_response send_with_retries(const char *url) {
    nacre_str arguments = nc_curl_arguments(&request, url);
    for (int64_t attempt = 0;; attempt++) {
        nc_curl_response response = send(url, arguments);
        int status = response.status;
        bool may_pass = response.exit_code == NC_CURL_TIMEOUT || status == 408 || status == 429 || status == 500 ||
                        (status >= 502 && status <= 504);
        if (!may_pass || attempt == set.retries) return response;
        nc_sys(NC_SYS_POLL, 0, set.retry_delay_ns ? set.retry_delay_ns : INT64_C(1000000000) << NC_MIN(attempt, 9));
    }
}

static nc_writer *open_output(const char *path) {
    if (nc_equal(path, "-")) return &nc_stdout;
    for (const char *slash = path; set.makes_folders && *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(nc_duplicate(path, (size_t)(slash - path)), 0750);
    nc_writer *out = nc_allocate(1, sizeof *out);
    *out = (nc_writer){.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666), .name = path};
    if (out->fd < 0) nc_exit(complain(NC_CURL_CANNOT_WRITE, nc_format("cannot write %s: %s", path, strerror(errno))));
    return out;
}

static void close_output(nc_writer *out) { (out == &nc_stdout ? nc_writer_flush : nc_writer_close)(out); }

static const char *file_name_of(const char *url) {
    const char *path = strchrnul(strstr(url, "://") + 3, '/');
    const char *name = strrchr(nc_duplicate(path, strcspn(path, "?#")), '/');
    if (!name || !name[1]) nc_exit(complain(NC_CURL_CANNOT_WRITE, "the URL has no file name; use --output"));
    return name + 1;
}

static bool has_glob(const char *url) {
    const char *brace = strchr(url, '{'), *bracket = strchr(url, '[');
    if (brace && !nc_starts_with(brace, "{{secret:") && strchr(brace, '}')) return true;
    return bracket && isalnum((unsigned char)bracket[1]) && bracket[strcspn(bracket, "-]")] == '-';
}

static void write_response(const nc_curl_response *response, const char *path) {
    nc_writer *out, errors = {.fd = STDERR_FILENO};
    if (set.is_verbose) nc_curl_write_head(&errors, response, "< "), nc_writer_flush(&errors);
    if (set.head_file) nc_curl_write_head(out = open_output(set.head_file), response, ""), close_output(out);
    if (response->exit_code && !set.fails_with_body) return;
    out = open_output(path);
    if (set.shows_head) nc_curl_write_head(out, response, "");
    nc_write(out, response->body.ptr, response->body.len);
    close_output(out);
}

static int transfer(size_t index) {
    const char *url = urls.items[index];
    if (!set.has_no_globs && has_glob(url))
        return complain(NC_CURL_BAD_URL, "ranges and lists in a URL are not supported; use a loop, or --globoff");
    if (!strstr(url, "://")) url = nc_format("http://%s", url);
    const char *path = index >= outputs.count ? "-" : outputs.items[index] ? outputs.items[index] : file_name_of(url);
    nc_curl_response response = send_with_retries(url);
    if (set.fails && response.status >= 400)
        response.exit_code =
            complain(NC_CURL_HTTP_ERROR, nc_format("The requested URL returned error: %d", response.status));
    if (response.reply) write_response(&response, path);
    if (set.format) nc_curl_write_out(set.format, &response);
    return response.exit_code;
}

static int curl_main(nc_args *args) {
    if (!nc_tool_query(NC_QUERY_ONE, TOOL)) {
        nc_warn("no network was granted; `tool --list` shows the tools that were");
        return 127;
    }
    for (int option; (option = nc_next_option(args));) take_option(option, args->value);
    for (int i = 0; i < args->count; i++) NC_APPEND(urls, args->operands[i]);
    if (!urls.count) nc_die_usage("no URL specified");
    /* The host has one deadline for a request, so without -m this adds the usual time for the rest. */
    if (set.connect_timeout_ns && !request.timeout_ms) request.timeout_ms = set.connect_timeout_ns / 1000000 + 30000;
    int exit_code = 0;
    for (size_t i = 0; i < urls.count; i++) exit_code = transfer(i);
    return exit_code;
}

NC_COMMAND("curl", curl_main, options,
           "[OPTION]... URL...\n"
           "Make HTTP requests through the tool " TOOL ".\n\n"
           "Request:  -X METHOD  -H HEADER  -G  -I  -L  -A AGENT  -e REFERER  -b COOKIE  -r RANGE  -g\n"
           "Body:     -d DATA  --data-raw  --data-binary  --data-urlencode  --json  -F FIELD  --form-string  -T FILE\n"
           "Secrets:  -H 'Authorization: Bearer {{secret:NAME}}'  -u 'USER:{{secret:NAME}}'  --oauth2-bearer\n"
           "Time:     -m SECONDS  --connect-timeout  --retry N  --retry-delay\n"
           "Output:   -o FILE  -O  --create-dirs  -i  -D FILE  -f  --fail-with-body  -s  -S  -v  -w FORMAT\n\n"
           "FORMAT has %{http_code}, %{content_type}, %{size_download}, %{time_total}, %{url}, %{url_effective},\n"
           "%{exitcode} and %header{NAME}.\n",
           .failure = NC_CURL_USAGE, .version = "curl (Nacre, compatible with curl 7.88)");
