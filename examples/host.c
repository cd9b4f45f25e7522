/* The host library: a configuration defines a tool that is a program. */
#include <nacre_host.h>
#include <stdio.h>

static const char config[] = "{\"tools\": {\"echo\": {\"command\": [\"cat\"]}}, \"grants\": [{\"tool\": \"echo\"}]}";

int main(void) {
    nacre_host_options options = {.size = sizeof options, .config = nacre_cstr(config)};
    nacre_run_options run = {.size = sizeof run, .language = NACRE_JS, .code = nacre_cstr("await echo({from: 'cat'})")};

    nacre_host *host = NULL;
    nacre_sandbox *sandbox = NULL;
    nacre_result *result = NULL;
    nacre_error err;
    bool failed = nacre_host_new(&host, &options, &err) || nacre_host_sandbox_new(&sandbox, host, &err) ||
                  nacre_run(&result, sandbox, &run, &err);
    if (failed)
        (void)fprintf(stderr, "%s\n", err.message);
    else
        puts(nacre_result_value(result).ptr);
    int exit_code = failed ? 1 : nacre_result_exit_code(result);

    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
    nacre_host_free(host);
    return exit_code;
}
