/* exec.run on the provider local, so that the sanitizers see it. tests/exec has the rest. */
#include <errno.h>
#include <sys/wait.h>

#include "check.h"
#include "nacre_host.h"

static const char config[] = "{\"exec\": {\"provider\": \"local\", \"unsafe\": true, \"output_bytes\": 100},"
                             "\"grants\": [{\"tool\": \"exec.run\"}], \"limits\": {\"file_count\": 20}}";
static const char prelude[] = "await fs.mkdir('d'); await fs.writeFile('d/f', 'old'); await fs.symlink('d', 'link');"
                              "var sh = (script, more) => exec.run({argv: ['sh', '-c', script], ...more})"
                              "  .then(result => result.stdout, error => error.message)";

TEST(every_way_for_a_call_to_end) {
    static const struct {
        const char *code, *value;
    } rows[] = {
        {"sh('cat f - ; echo $A', {cwd: 'd', stdin: new Uint8Array([33]), env: {A: 'b'}})", "old!b"},
        {"await sh('rm -r d link; echo new > d; ln -s d link'); fs.readFile('link', 'utf8')", "new"},
        {"await Promise.all([...'123456'].map(n => sh(`touch ${n}`))); sh('echo *')", "1 2 3 4 5 6 d link"},
        {"sh('mkfifo d/pipe')", "is a pipe"},
        {"sh('touch $(seq 30)')", "file_count"},
        {"sh('yes')", "output_bytes"},
        {"sh('sleep 60', {timeout_ms: 20})", "timeout_ms"},
        {"sh('', {cwd: 'link'})", "cwd must be"},
        {"sh('', {env: {'=': ''}})", "needs a name"},
        {"for (const n of '123456') sh('sleep 60'); await sh('', {cwd: '\\0'}); process.exit(0)", NULL},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i].code);
        nacre_host *host;
        nacre_sandbox *sandbox;
        nacre_host_options options = {sizeof options, .config = nacre_cstr(config)};
        CHECK_OK(nacre_host_new(&host, &options, &check_error));
        CHECK_OK(nacre_host_sandbox_new(&sandbox, host, &check_error));
        nacre_result_free(run_js(sandbox, prelude));
        nacre_result *result = run_js(sandbox, rows[i].code);
        CHECK_INT(nacre_result_status(result), NACRE_RUN_OK);
        if (rows[i].value) CHECK_HAS(nacre_result_value(result), rows[i].value);
        nacre_result_free(result);
        nacre_sandbox_free(sandbox);
        nacre_host_free(host);
        CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
    }
}
