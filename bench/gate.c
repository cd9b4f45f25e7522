/* Prints the seconds that the gate takes to allow and charge a call, among 1,000 tools with a grant each.
 * Arguments: how many ancestors the sandbox has, and 1 to add guards. */
#include <stdio.h>
#include <stdlib.h>

#include "sandbox/sandbox.h"

enum { TOOLS = 1000, CALLS = 20000 };

static const char schema[] =
    "{\"type\":\"object\",\"required\":[\"amount\"],\"additionalProperties\":false,\"properties\":{"
    "\"amount\":{\"type\":\"integer\"},\"currency\":{\"type\":\"string\"}}}";
static char names[TOOLS][32];
static nacre_error err;

static void require(nacre_status status) {
    if (status == NACRE_OK) return;
    (void)fprintf(stderr, "gate: %s\n", err.message);
    exit(1);
}

static nacre_sandbox *make_root(bool has_guards) {
    nc_buf policy = nc_buf_make(NULL, SIZE_MAX);
    nacre_sandbox *sandbox;
    nc_buf_adds(&policy, "{\"grants\":[");
    for (int i = 0; i < TOOLS; i++) {
        (void)snprintf(names[i], sizeof names[i], "service%d.charges.create", i);
        nc_buf_addf(&policy,
                    "{\"tool\":\"%s\",\"max_calls\":1000,\"where\":{\"amount\":{\"ge\":1,\"le\":10000},"
                    "\"currency\":{\"in\":[\"USD\",\"EUR\"]}}},",
                    names[i]);
    }
    nc_buf_adds(&policy, "],\"guards\":[");
    if (has_guards)
        nc_buf_adds(&policy, "{\"tool\":\"**\",\"where\":{\"amount\":{\"gt\":5000}},\"then\":\"ask\"},"
                             "{\"tool\":\"**\",\"after\":\"mail.read\",\"then\":\"deny\",\"optional\":true}");
    nc_buf_adds(&policy, "]}");
    require(nacre_sandbox_new(&sandbox, &(nacre_options){sizeof(nacre_options), nc_buf_str(&policy)}, &err));
    for (int i = 0; i < TOOLS; i++)
        require(nacre_sandbox_add_tool(
            sandbox, &(nacre_tool){sizeof(nacre_tool), nacre_cstr(names[i]), .input_schema = nacre_cstr(schema)},
            &err));
    nc_buf_dispose(&policy);
    return sandbox;
}

static void decide(nacre_sandbox *sandbox, int count) {
    for (int i = 0; i < count; i++) {
        nc_request request = {nacre_cstr(names[i * 7 % TOOLS]), NC_LIT("{\"amount\":500,\"currency\":\"EUR\"}"),
                              nc_now(), true};
        nc_decision decision;
        if (nc_gate_decide(&decision, sandbox->gate, &request) != NACRE_OK || decision.code != NC_TOOL_OK)
            require(nc_fail(&err, NACRE_EINVAL, "a call was refused"));
        nc_decision_dispose(&decision);
    }
}

int main(int argc, char **argv) {
    if (argc != 3) require(nc_fail(&err, NACRE_EINVAL, "usage: gate ANCESTORS GUARDS"));
    nacre_sandbox *sandbox = make_root(*argv[2] == '1');
    nacre_options child = {sizeof child, NC_LIT("{\"grants\":[{\"tool\":\"**\"}]}")};
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
        nacre_sandbox *parent = sandbox;
        require(nc_sandbox_derive(&sandbox, parent, &child, &err));
        nacre_sandbox_free(parent);
    }
    decide(sandbox, TOOLS);
    int64_t start = nc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    decide(sandbox, CALLS);
    printf("%g\n", (double)(nc_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / NC_SECOND / CALLS);
    return 0;
}
