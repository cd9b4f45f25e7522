/* nacre serve: its options, its signals, and the sandbox that each token narrows. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "sandbox/replica.h"
#include "serve/server.h"
#include "tools/host.h"
#include "tools/read.h"

static const nc_usage usage = {
    "serve", NULL,
    "Usage: nacre serve [OPTION...]\n\n"
    "Serves the Model Context Protocol over HTTP at /mcp, to clients that have a token from nacre token.\n"
    "A token's policy narrows the server's. There are also /health and /metrics.\n"
    "With --workspace, each tenant has a workspace there, and so have its sessions, suspended runs and budgets.\n"
    "Servers that are given the same one can stand in for each other.\n\n"
    "The server's own options:\n"
    "  --listen [HOST:]PORT          127.0.0.1:8420 by default; port 0 takes a free one\n"
    "  --key FILE.pub                accept tokens that this key signed; the default is that of nacre token keygen\n"
    "  --host NAME                   answer to this name, besides localhost and the server's address\n"
    "  --origin ORIGIN               take requests from this site's pages\n"
    "  --threads N                   that run scripts (one for each core)\n"
    "  --max-connections N           open at once (4096)\n"
    "  --max-tokens N                minted ones that are remembered at once (10000)\n"
    "  --max-runs N                  under way at once (1024); more get a 429\n"
    "  --tenant-runs N               the same for one tenant (128)\n"
    "  --tenant-sessions N           that one tenant may have (64); then the longest idle ends\n"
    "  --max-memory-mb N             for all sandboxes together (three quarters of the machine's or container's)\n"
    "  --tenant-memory-mb N          the same for one tenant (half of that)\n"
    "  --session-timeout TIME        after which an idle session ends (30m)\n"
    "  --approval-timeout TIME       that a run waits for a person (10m)\n"
    "  --client-timeout TIME         for a request to arrive, and for a response to be taken (30s)\n"
    "  --drain-timeout TIME          that runs get to finish after SIGTERM (25s)\n",
    .serves = true};

enum {
    LISTEN,
    KEY,
    HOST,
    ORIGIN,
    THREADS,
    FIRST_COUNT = THREADS,
    CONNECTIONS,
    TOKENS,
    RUNS,
    TENANT_RUNS,
    TENANT_SESSIONS,
    MEMORY_MB,
    TENANT_MEMORY_MB,
    SESSION_MS,
    FIRST_TIME = SESSION_MS,
    APPROVAL_MS,
    CLIENT_MS,
    DRAIN_MS,
    FLAG_COUNT
};
enum { LARGEST_COUNT = 1 << 20, LARGEST_MB = 1 << 30 };

static const nc_flag flags[FLAG_COUNT] = {
    [LISTEN] = {"--listen"},
    [KEY] = {"--key", .may_repeat = true},
    [HOST] = {"--host", .may_repeat = true},
    [ORIGIN] = {"--origin", .may_repeat = true},
    [THREADS] = {"--threads"},
    [CONNECTIONS] = {"--max-connections"},
    [TOKENS] = {"--max-tokens"},
    [RUNS] = {"--max-runs"},
    [TENANT_RUNS] = {"--tenant-runs"},
    [TENANT_SESSIONS] = {"--tenant-sessions"},
    [MEMORY_MB] = {"--max-memory-mb"},
    [TENANT_MEMORY_MB] = {"--tenant-memory-mb"},
    [SESSION_MS] = {"--session-timeout"},
    [APPROVAL_MS] = {"--approval-timeout"},
    [CLIENT_MS] = {"--client-timeout"},
    [DRAIN_MS] = {"--drain-timeout"},
};
static const int64_t defaults[FLAG_COUNT] = {
    [CONNECTIONS] = 4096,   [TOKENS] = 10000,       [RUNS] = 1024,       [TENANT_RUNS] = 128, [TENANT_SESSIONS] = 64,
    [SESSION_MS] = 1800000, [APPROVAL_MS] = 600000, [CLIENT_MS] = 30000, [DRAIN_MS] = 25000,
};

typedef struct {
    nc_flag_values flags[FLAG_COUNT];
    int64_t amounts[FLAG_COUNT];
    nc_public_key keys[NC_FLAG_REPEATS];
    size_t key_count;
} settings;

/* ---- Sandboxes ---- */

typedef struct {
    nacre_audit_file *file;
    char members[2 * NC_TOKEN_NAME_MAX + 32];
} audit_label;

static bool write_event(nacre_str json, void *user) {
    const audit_label *label = user;
    nc_buf line = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&line, (nacre_str){json.ptr, json.len - 1});
    nc_buf_adds(&line, label->members);
    bool is_written = line.status == NACRE_OK && nacre_audit_file_write(nc_buf_str(&line), label->file);
    nc_buf_dispose(&line);
    return is_written;
}

static void free_label(void *label) { nc_free(NULL, label); }

static nacre_status new_root(nacre_sandbox **out, const nc_claims *claims, void *user, nacre_error *err) {
    const nc_options *options = user;
    nacre_status status = nc_options_new_sandbox(out, options, err);
    if (status != NACRE_OK || !options->audit_file) return status;
    audit_label *label = nc_alloc(NULL, sizeof *label);
    if (!label) return nc_out_of_memory(err);
    label->file = options->audit_file;
    (void)snprintf(label->members, sizeof label->members, ",\"tenant\":\"%.*s\",\"token\":\"%.*s\"}",
                   NC_FMT(claims->tenant), NC_FMT(claims->id));
    nacre_audit_options audit = {sizeof audit, write_event, free_label, label, options->capture_content};
    if ((status = nacre_sandbox_audit(*out, &audit, err)) != NACRE_OK) free_label(label);
    return status;
}

/* ---- Running ---- */

static _Atomic(nc_server *) serving;

static void on_stop(int number) {
    (void)number;
    int interrupted_errno = errno;
    if (serving) nc_server_stop(serving);
    errno = interrupted_errno;
}

static void catch_stops(void) {
    struct sigaction action = {.sa_handler = on_stop, .sa_flags = SA_ONSTACK | SA_RESTART}, inherited;
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, NULL);
}

static int run(nc_server *server, const nc_options *options) {
    serving = server;
    catch_stops();
    nc_say("listening on http://%s/mcp", nc_server_address(server));
    if (!nc_server_is_loopback(server)) nc_say("this is plain HTTP; unless a proxy adds TLS, tokens can be overheard");
    size_t cancelled = nc_server_run(server);
    serving = NULL;
    nc_server_free(server);
    if (cancelled) nc_say("cancelled the runs that had not finished: %zu", cancelled);
    nacre_error err;
    return options->audit_file && nacre_audit_file_status(options->audit_file, &err) ? nc_complain("%s", err.message)
                                                                                     : 0;
}

static nacre_status read_keys(settings *given, nacre_error *err) {
    const nc_flag_values *files = &given->flags[KEY];
    nacre_status status = NACRE_OK;
    for (size_t i = 0; status == NACRE_OK && i < files->count; i++)
        status = nc_key_read_public(&given->keys[i], files->values[i], err);
    given->key_count = NC_MAX(files->count, 1);
    if (files->count) return status;
    nc_buf path = nc_buf_make(NULL, SIZE_MAX);
    status = nc_key_default_path(&path, err);
    nc_buf_adds(&path, ".pub");
    if (status == NACRE_OK)
        status = path.status ? nc_out_of_memory(err) : nc_key_read_public(given->keys, path.ptr, err);
    nc_buf_dispose(&path);
    return status;
}

static int serve(const nc_options *options, const void *context) {
    settings given = *(const settings *)context;
    if (options->operands[0])
        return nc_complain("nacre serve takes no operand; did you mean --config %s?", options->operands[0]);
    if (options->json || options->trace_id) return nc_complain("nacre serve takes neither --json nor --trace-id");
    nacre_error err;
    if (read_keys(&given, &err) != NACRE_OK) return nc_complain("%s", err.message);
    const char *url = options->workspace->url;
    if (url && !strstr(url, "://") && nc_sandbox_reaches(options->sandbox, url))
        return nc_complain("scripts could reach every tenant's data in %s through a mount; move one of the two", url);
    nc_checkouts *workspaces;
    int status = nc_options_open_checkouts(&workspaces, options);
    if (status != 0) return status;
    const int64_t *amounts = given.amounts;
    nc_server_options wanted = {given.flags[LISTEN].count ? given.flags[LISTEN].values[0] : "8420",
                                given.flags[HOST].values,
                                given.flags[ORIGIN].values,
                                .threads = amounts[THREADS],
                                .connections = amounts[CONNECTIONS],
                                .runs = amounts[RUNS],
                                .tenant_runs = amounts[TENANT_RUNS],
                                .client_ms = amounts[CLIENT_MS],
                                .drain_ms = amounts[DRAIN_MS],
                                .memory_mb = amounts[MEMORY_MB],
                                .tenant_memory_mb = amounts[TENANT_MEMORY_MB],
                                .ledger = {given.keys, given.key_count, new_root, (void *)options,
                                           &options->host->config.root, (size_t)amounts[TOKENS]}};
    wanted.ledger.sessions = (nc_mcp_tenant_options){.host = options->host,
                                                     .max_sessions = (size_t)amounts[TENANT_SESSIONS],
                                                     .session_idle_ns = nc_scale_capped(amounts[SESSION_MS], NC_MS),
                                                     .approval_ns = nc_scale_capped(amounts[APPROVAL_MS], NC_MS),
                                                     .workspaces = workspaces};
    nc_server *server;
    status = nc_server_new(&server, &wanted, &err) == NACRE_OK ? run(server, options) : nc_complain("%s", err.message);
    nc_checkouts_free(workspaces);
    return status;
}

/* ---- Options ---- */

static int64_t count_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
}

static int64_t count_megabytes(void) {
    static const char *const bounds[] = {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < NC_COUNT(bounds); i++) {
        nc_buf text = nc_buf_make(NULL, SIZE_MAX);
        int64_t bound = nc_read_file(&text, bounds[i], NULL) == NACRE_OK ? strtoll(nc_buf_str(&text).ptr, NULL, 10) : 0;
        if (bound > 0) bytes = NC_MIN(bytes, bound);
        nc_buf_dispose(&text);
    }
    return bytes >> 20;
}

static int read_amount(int64_t *out, const nc_flag *flag, const char *text, bool is_time) {
    if (!text) return 0;
    if (is_time)
        return nc_parse_duration(out, nacre_cstr(text)) && *out > 0
                   ? 0
                   : nc_complain("%s takes a time above zero, such as 500ms, 30s, 10m or 2h", flag->name);
    int most = flag == &flags[MEMORY_MB] || flag == &flags[TENANT_MEMORY_MB] ? LARGEST_MB : LARGEST_COUNT;
    *out = strtoll(text, NULL, 10);
    if (!text[strspn(text, "0123456789")] && *out >= 1 && *out <= most) return 0;
    return nc_complain("%s takes a whole number from 1 to %d", flag->name, most);
}

int nc_serve_command(char **words) {
    settings given = {0};
    memcpy(given.amounts, defaults, sizeof defaults);
    given.amounts[THREADS] = count_cores();
    given.amounts[MEMORY_MB] = count_megabytes() / 4 * 3;
    int status = nc_flags_take(given.flags, flags, FLAG_COUNT, words);
    for (size_t i = FIRST_COUNT; status == 0 && i < FLAG_COUNT; i++)
        status = read_amount(&given.amounts[i], &flags[i], given.flags[i].values[0], i >= FIRST_TIME);
    if (!given.amounts[TENANT_MEMORY_MB]) given.amounts[TENANT_MEMORY_MB] = (given.amounts[MEMORY_MB] + 1) / 2;
    return status == 0 ? nc_options_run(&usage, words, serve, &given) : status;
}
