/* The host library: configurations, and the life of a command tool's process. */
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "nacre_host.h"

typedef struct {
    nacre_host *host;
    nacre_sandbox *sandbox;
} loaded;

static nacre_status load(loaded *out, const char *text) {
    *out = (loaded){0};
    nacre_host_options options = {sizeof options, NC_LIT("c.json"), nacre_cstr(text)};
    nacre_status status = nacre_host_new(&out->host, &options, &check_error);
    return status == NACRE_OK ? nacre_host_sandbox_new(&out->sandbox, out->host, &check_error) : status;
}

static void unload(loaded *both) {
    nacre_sandbox_free(both->sandbox);
    nacre_host_free(both->host);
    CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

TEST(mistakes_name_their_place) {
    static const struct {
        const char *text, *message;
    } rows[] = {
        {"[]", "c.json:1:1: expected an object"},
        {"{\"tool\": {}}", "did you mean \"tools\"?"},
        {"{\"tools\": {\"a\": {}}}", "tools.a: add \"command\""},
        {"{\"tools\": {\"a\": {\"comand\": []}}}", "did you mean \"command\"?"},
        {"{\"tools\": {\"a\": {\"command\": \"ls -l\"}}}", "c.json:1:29: tools.a.command: expected a list"},
        {"{\"tools\": {\"a\": {\"command\": [\"ls\", 1]}}}", "tools.a.command[1]: expected a string"},
        {"{\"tools\": {\"a\": {\"command\": [\"l\\u0000s\"]}}}", "NUL"},
        {"{\"tools\": {\"a\": {\"command\": [\"ls\"], \"env\": {\"A=\": \"\"}}}}", "a name without"},
        {"{\"tools\": {\"a..b\": {\"command\": [\"ls\"]}}}", "c.json:1:20: tools.a..b: "},
        {"{\"tools\": { /* } */\n\"a\": {\"command\": [\"é\\\"}\"]}}, \"limits\": 5}", "c.json:2:40: limits: "},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i].text);
        loaded both;
        CHECK_INT(load(&both, rows[i].text), NACRE_ECONFIG);
        CHECK_HAS(nacre_cstr(check_error.message), rows[i].message);
        unload(&both);
    }
}

TEST(calls_are_answered_and_reaped) {
    static const struct {
        const char *command, *limits, *value;
    } rows[] = {
        {"\"cat\"", "", "{\"a\":1}"},
        {"\"./missing\"", "", "did not start"},
        {"\"false\"", "", "exited with status 1"},
        {"\"yes\"", "\"tool_result_bytes\": 10", "too_large"},
        {"\"sleep\", \"60\"", "\"tool_ms\": 50", "limit tool_ms"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i].command);
        char text[256];
        (void)snprintf(text, sizeof text,
                       "\xEF\xBB\xBF{\"grants\": [{\"tool\": \"t\"},], // a note\r\n"
                       "\"limits\": {%s}, \"tools\": {\"t\": {\"command\": [%s,],},} /* } */ } // }\r\n",
                       rows[i].limits, rows[i].command);
        loaded both;
        CHECK_OK(load(&both, text));
        nacre_result *result = run_js(both.sandbox, "await t({a: 1}).catch((e) => e.code + e.message)");
        CHECK_HAS(nacre_result_value(result), rows[i].value);
        nacre_result_free(result);
        unload(&both);
    }
}

TEST(a_forked_child_gets_workers_of_its_own) {
    loaded both;
    CHECK_OK(load(&both, "{\"tools\": {\"t\": {\"command\": [\"cat\"]}}, \"grants\": [{\"tool\": \"t\"}]}"));
    nacre_result_free(run_js(both.sandbox, "await t()"));
    pid_t child = fork();
    if (child == 0) _exit(nacre_result_exit_code(run_js(both.sandbox, "await t()")));
    int status = -1;
    CHECK_INT(waitpid(child, &status, 0), child);
    CHECK_INT(status, 0);
    unload(&both);
}
