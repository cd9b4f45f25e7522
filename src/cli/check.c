/* nacre check: is a configuration sound, and what would its gate say to a call? It runs no tool. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/granted.h"
#include "cli/options.h"
#include "cli/output.h"
#include "mcp/servers.h"
#include "tools/read.h"

enum { LARGEST_ARGUMENTS = 64 << 20 };

static const nc_usage usage = {
    "check", NULL,
    "Usage: nacre check --config FILE [OPTION...] [TOOL [ARGUMENTS]]\n"
    "       nacre check --audit FILE\n\n"
    "Checks the configuration, finds its tools' programs, and warns of grants that match no tool.\n"
    "Given a tool and its arguments (a JSON object, or - for standard input), says which grant decides the call\n"
    "and why. No tool is run. With --audit, verifies the file's hash chain instead.\n\n"
    "Exit status: 0 if all is sound or the call allowed; 1 if the call is refused or needs approval, or the chain\n"
    "is broken; 125 for errors.\n"};

typedef struct {
    const nc_options *options;
    const nc_json *grants; /* the file's; those of --allow follow them */
    size_t file_grant_count;
    nc_arena arena;
    nc_buf out;
    nacre_error err;
} check;

static nacre_str grant_pattern(const check *self, size_t index) {
    if (index < self->file_grant_count) return nc_member_text(&self->grants->array.items[index], "tool");
    return nacre_cstr(nc_options_allowed(self->options, index - self->file_grant_count));
}

/* Asks a sandbox that has this grant alone, so that the gate stays the only judge of patterns. */
static nacre_status matches_a_tool(bool *out, check *self, nacre_str pattern) {
    nacre_host *host = self->options->host;
    nacre_sandbox *sandbox;
    nacre_bytes tools = {0};
    nacre_status status = nacre_sandbox_new(&sandbox, NULL, &self->err);
    for (size_t i = 0; status == NACRE_OK && i < host->tool_count; i++)
        status = nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), host->tools[i].definition.name},
                                        &self->err);
    if (status == NACRE_OK) status = nacre_host_sandbox_update(sandbox, host, &self->err);
    if (status == NACRE_OK) status = nacre_sandbox_allow(sandbox, pattern, &self->err);
    if (status == NACRE_OK) status = nacre_sandbox_tools(&tools, sandbox, &self->err);
    *out = tools.len > strlen("[]");
    nacre_bytes_free(&tools);
    nacre_sandbox_free(sandbox);
    return status;
}

static const char *closest_tool(check *self, nacre_str name) {
    const nacre_host *host = self->options->host;
    const char **names = nc_arena_alloc(&self->arena, host->tool_count + 1, sizeof *names);
    for (size_t i = 0; names && i < host->tool_count; i++)
        if ((names[i] = nc_arena_copy(&self->arena, host->tools[i].definition.name).ptr) == NULL) return NULL;
    return names ? nc_closest_name(name, names, host->tool_count) : NULL;
}

static void explain_idle_grant(nacre_error *out, check *self, size_t index) {
    nacre_str pattern = grant_pattern(self, index);
    const char *likely = closest_tool(self, pattern);
    nc_error_set(out, "\"%.*s\" matches no tool", NC_FMT(pattern));
    if (likely) nc_error_set(out, "%s; did you mean \"%s\"?", out->message, likely);
    if (index < self->file_grant_count)
        nc_document_report(&self->options->host->config, nc_json_get(&self->grants->array.items[index], "tool"), out,
                           "%s", out->message);
    else
        nc_error_set(out, "--allow %s", out->message);
}

/* Leaves the warnings as the items of a JSON array, or else prints them. */
static nacre_status warn_of_idle_grants(check *self) {
    nacre_status status = NACRE_OK;
    for (size_t i = 0, count = 0; status == NACRE_OK && grant_pattern(self, i).ptr; i++) {
        bool matches;
        if ((status = matches_a_tool(&matches, self, grant_pattern(self, i))) != NACRE_OK || matches) continue;
        nacre_error warning;
        explain_idle_grant(&warning, self, i);
        if (self->options->json) {
            nc_buf_adds(&self->out, count++ ? "," : "");
            nc_json_write_string(&self->out, nacre_cstr(warning.message));
        } else {
            nc_say("warning: %s", warning.message);
        }
    }
    return status;
}

static nacre_status check_configuration(check *self) {
    const nc_options *options = self->options;
    nc_document granted;
    nacre_status status = nacre_host_check(options->host, &self->err);
    if (status == NACRE_OK) status = nc_granted_tools(&granted, &self->arena, options->sandbox, &self->err);
    if (status != NACRE_OK) return status;
    size_t defined =
        options->host->tool_count - options->host->builtin_count + nc_mcp_servers_stock(options->host).count;
    if (options->json) {
        nc_buf_addf(&self->out, "{\"tools\":%zu,\"granted\":%u,\"warnings\":[", defined, granted.root.array.count);
    } else {
        nc_add_escaped(&self->out, nacre_cstr(options->config), false);
        nc_buf_addf(&self->out, " is valid: %zu tool%s, %u granted", defined, defined == 1 ? "" : "s",
                    granted.root.array.count);
    }
    status = warn_of_idle_grants(self);
    nc_buf_adds(&self->out, options->json ? "]}\n" : "\n");
    return status;
}

/* The gate does not tell a script whether a tool that it was not granted exists. The owner may know. */
static void add_unknown_tool_cause(check *self, nacre_str tool) {
    const nacre_host *host = self->options->host;
    size_t i = 0;
    while (i < host->tool_count && !nc_str_eq(host->tools[i].definition.name, tool)) i++;
    nc_buf_adds(&self->out, i < host->tool_count ? "The configuration defines this tool, but no grant names it.\n"
                            : host->server_count ? "Either no grant names this tool, or nothing defines it.\n"
                                                 : "The configuration does not define this tool.\n");
}

static void add_decision(check *self, const nc_json *decision, nacre_str tool) {
    nc_buf *out = &self->out;
    nacre_str code = nc_member_text(decision, "code"), grant = nc_member_text(decision, "grant");
    nacre_str guard = nc_member_text(decision, "guard");
    if (nc_json_get(decision, "needs_approval")->type == NC_JSON_TRUE)
        nc_buf_adds(out, "held for approval");
    else
        nc_buf_addf(out, code.len ? "refused (%.*s)" : "allowed%.*s", NC_FMT(code));
    if (guard.len) {
        nc_buf_addf(out, " by guards[%.*s]", NC_FMT(guard));
    } else if (grant.len) {
        size_t index = strtoull(grant.ptr, NULL, 10);
        if (index < self->file_grant_count)
            nc_buf_addf(out, " by grants[%zu], \"", index);
        else
            nc_buf_adds(out, " by --allow \"");
        nc_add_escaped(out, grant_pattern(self, index), false);
        nc_buf_addc(out, '"');
    }
    nc_buf_adds(out, ": ");
    nc_add_escaped(out, nc_member_text(decision, "message"), true);
    nc_buf_addc(out, '\n');
    if (nc_str_is(code, "unknown_tool")) add_unknown_tool_cause(self, tool);
}

static nacre_status decide(nc_document *out, check *self, nacre_str tool, const char *arguments) {
    nc_buf args = nc_buf_make(NULL, LARGEST_ARGUMENTS);
    nacre_bytes json = {0};
    nacre_status status = NACRE_OK;
    if (strcmp(arguments, "-") == 0)
        status = nc_read_all(&args, STDIN_FILENO, "standard input", &self->err);
    else
        nc_buf_adds(&args, arguments);
    if (status == NACRE_OK)
        status = nacre_sandbox_check(&json, self->options->sandbox, tool, nc_buf_str(&args), &self->err);
    if (status == NACRE_OK)
        status = nc_document_parse(out, &self->arena, NC_LIT(""), (nacre_str){json.ptr, json.len}, &self->err);
    nacre_bytes_free(&json);
    nc_buf_dispose(&args);
    return status;
}

static nacre_status check_call(bool *is_refused, check *self) {
    char **words = self->options->operands;
    if (words[1] && words[2])
        return nc_fail(&self->err, NACRE_EINVAL, "give the arguments as one JSON object, in quotes: '{\"id\": 7}'");
    nc_document decision;
    nacre_status status = decide(&decision, self, nacre_cstr(words[0]), words[1] ? words[1] : "{}");
    if (status != NACRE_OK) return status;
    *is_refused = nc_json_get(&decision.root, "allowed")->type != NC_JSON_TRUE;
    if (self->options->json)
        nc_buf_addf(&self->out, "%s\n", decision.source.ptr);
    else
        add_decision(self, &decision.root, nacre_cstr(words[0]));
    return NACRE_OK;
}

static int check_audit(const nc_options *options) {
    if (options->config || options->operands[0])
        return nc_complain("check an audit file by itself: nacre check --audit FILE");
    nacre_bytes json;
    nacre_error err;
    nc_document summary;
    nc_arena arena = nc_arena_make(NULL);
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nacre_status status = nacre_audit_file_verify(&json, nacre_cstr(options->audit), &err);
    if (status == NACRE_OK)
        status = nc_document_parse(&summary, &arena, NC_LIT(""), (nacre_str){json.ptr, json.len}, &err);
    if (status != NACRE_OK) {
        nc_say("%s", err.message);
    } else if (options->json) {
        nc_buf_addf(&text, "%s\n", json.ptr);
    } else {
        nc_add_escaped(&text, nacre_cstr(options->audit), false);
        nc_buf_addf(&text, " is intact: %.*s events, ending in the hash %.*s\n",
                    NC_FMT(nc_member_text(&summary.root, "events")), NC_FMT(nc_member_text(&summary.root, "hash")));
    }
    nacre_bytes_free(&json);
    nc_arena_dispose(&arena);
    return nc_output_finish(&text, status == NACRE_OK       ? 0
                                   : status == NACRE_EINVAL ? NC_EXIT_REFUSED
                                                            : NC_EXIT_OWN_ERROR);
}

static int run_check(const nc_options *options, const void *context) {
    (void)context;
    if (options->audit) return check_audit(options);
    if (!options->config) return nc_complain("name the configuration to check with --config FILE");
    const nc_json *grants = nc_json_get(&options->host->config.root, "grants");
    check self = {options, grants, grants ? grants->array.count : 0, nc_arena_make(NULL), nc_buf_make(NULL, SIZE_MAX)};
    bool is_refused = false;
    nacre_status status = options->operands[0] ? check_call(&is_refused, &self) : check_configuration(&self);
    nc_arena_dispose(&self.arena);
    if (status == NACRE_OK) return nc_output_finish(&self.out, is_refused ? NC_EXIT_REFUSED : 0);
    nc_buf_dispose(&self.out);
    return nc_complain("%s", self.err.message);
}

int nc_check_command(char **words) { return nc_options_run(&usage, words, run_check, NULL); }
