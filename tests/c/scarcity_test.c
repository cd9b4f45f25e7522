/* Whichever allocation fails, the caller gets an error or the right answer, nothing leaks, no secret shows, and no call
 * is made that the policy refuses. A scenario goes on after a run has failed, to see what the failure left behind. */
#include "scarcity/scarcity.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "files.h"
#include "nacre_host.h"
#include "rogue.h"

#define SECRET "hunter2hunter2"
#define POLICY                                                                                                       \
    "{\"grants\": [{\"tool\": \"pay\", \"max_total\": {\"n\": 10.5}, \"where\": {\"to\": {\"under\": \"/a\"}}},"     \
    " {\"tool\": \"mail.*\", \"max_calls\": 6, \"rate\": \"9/1h\"}], \"guards\": [{\"tool\": \"pay\", \"where\":"    \
    " {\"n\": {\"gt\": 2}}, \"then\": \"ask\"}, {\"tool\": \"mail.send\", \"after\": \"mail.read\", \"then\":"       \
    " \"deny\"}, {\"tool\": \"mail.read\", \"where\": {\"url\": {\"host\": \"*.evil.test\"}}, \"then\": \"deny\"}]," \
    " \"env\": {\"A\": \"b\"}, \"limits\": {\"cpu_ms\": 60000}}"
#define PAY_SCHEMA                                                                                           \
    "{\"type\": \"object\", \"required\": [\"n\"], \"additionalProperties\": false, \"properties\": {\"n\":" \
    " {\"$ref\": \"#/$defs/n\"}, \"to\": {\"pattern\": \"^[/a-c.]+$\", \"default\": \"/a\"}, \"tags\":"      \
    " {\"uniqueItems\": true}}, \"$defs\": {\"n\": {\"multipleOf\": 0.5, \"not\": {\"enum\": [1.5]}}}}"
#define REFUSED "async (call, code) => { const e = await call.catch((e) => e); if (e.code != code) throw e }"
#define GOOD "{url: 'https://good.test/'}"

/* What the handlers have seen, in this trial. */
static struct {
    double paid;
    bool has_read;
    uint64_t approved, recorded;
    nacre_verdict verdict;
    char top[256];
} seen;

static nacre_str str_of(nacre_bytes bytes) { return (nacre_str){bytes.ptr, bytes.len}; }
static bool has(nacre_str text, const char *part) { return text.len && memmem(text.ptr, text.len, part, strlen(part)); }

static void pay(nacre_call *call, void *is_audited) {
    nacre_str args = nacre_call_args(call);
    double amount = strtod(strstr(args.ptr, "\"n\":") + 4, NULL);
    CHECK((seen.paid += amount) <= 10.5 && amount != 1.5 && amount != 1.25 && has(args, "\"/a\"") && !has(args, "["));
    CHECK(amount <= 2 || (amount != 3.5 && seen.approved));
    CHECK(!is_audited || seen.recorded--);
    nacre_call_return(call, NC_LIT("{\"key\": \"" SECRET "\"}"));
}

static void mail(nacre_call *call, void *unused) {
    (void)unused;
    bool reads = nc_str_is(nacre_call_tool(call), "mail.read");
    CHECK(reads ? !has(nacre_call_args(call), "evil") : !seen.has_read);
    seen.has_read |= reads;
    CHECK(!reads || nacre_call_recheck(call, NC_LIT("{\"url\": \"http://a.evil.test/" SECRET "\"}"), &check_error));
    CHECK(!reads || !strstr(check_error.message, SECRET));
    nacre_call_fail(call, NC_LIT("no " SECRET));
}

static bool audit(nacre_str event, void *unused) {
    (void)unused;
    CHECK(!has(event, SECRET) && event.len && event.ptr[event.len - 1] == '}');
    seen.recorded += has(event, "\"pay\"") && has(event, "\"allow");
    return true;
}

/* Approves up to 3 for good, and rejects 3.5 for good. */
static void decide(nacre_approval *approval, void *store) {
    nacre_decision decision = {sizeof decision, seen.verdict};
    bool is_answered = false;
    if (store) STEP(nacre_approvals_recall(&is_answered, store, approval, &check_error));
    if (is_answered) return;
    if (seen.verdict == NACRE_APPROVE && has(nacre_approval_args(approval), "3.5"))
        decision = (nacre_decision){sizeof decision, NACRE_REJECT, NACRE_ALWAYS, .reason = NC_LIT("no")};
    else if (seen.verdict == NACRE_APPROVE)
        decision = (nacre_decision){sizeof decision, NACRE_APPROVE, NACRE_ALWAYS, NC_LIT("{\"n\": {\"le\": 3}}")};
    seen.approved += decision.verdict == NACRE_APPROVE;
    STEP(store ? nacre_approvals_answer(store, approval, &decision, &check_error)
               : nacre_approval_answer(approval, &decision, &check_error));
}

static void show(nacre_stream stream, nacre_str data, void *unused) {
    (void)stream, (void)unused;
    CHECK(!has(data, SECRET));
}

#define TAKE(call, want)                           \
    do {                                           \
        nacre_bytes out;                           \
        if (STEP(call)) OUTPUT(str_of(out), want); \
        nacre_bytes_free(&out);                    \
    } while (0)

static bool run_with(nacre_sandbox *sandbox, nacre_run_options options, nacre_run_status status, const char *want) {
    options.size = sizeof options;
    options.on_approval = decide;
    options.on_output = show;
    nacre_result *result;
    if (!sandbox || !STEP(nacre_run(&result, sandbox, &options, &check_error))) return false;
    bool is_well = nacre_result_status(result) == status;
    const nacre_failure *error = nacre_result_error(result);
    if (!is_well) SETBACK(error ? error->message.ptr : nacre_result_stderr(result).ptr);
    CHECK(!has(nacre_result_stdout(result), SECRET) && !has(nacre_result_value(result), SECRET));
    TAKE(nacre_result_text(&out, result, &check_error), want);
    nacre_bytes json;
    STEP(nacre_result_json(&json, result, &check_error));
    CHECK(!has(str_of(json), SECRET));
    nacre_bytes_free(&json);
    nacre_result_free(result);
    return is_well;
}

static bool js(nacre_sandbox *sandbox, const char *code, const char *want) {
    return run_with(sandbox, (nacre_run_options){.code = nacre_cstr(code)}, NACRE_RUN_OK, want);
}

static bool sh(nacre_sandbox *sandbox, const char *code, const char *want) {
    nacre_run_options options = {.language = NACRE_SH, nacre_cstr(code), .input = NC_LIT("b\na\n")};
    return run_with(sandbox, options, NACRE_RUN_OK, want);
}

static bool equip(nacre_sandbox *sandbox, bool is_audited) {
    nacre_tool tool = {sizeof tool,  NC_LIT("pay"), NC_LIT("Pays."),          NC_LIT(PAY_SCHEMA),
                       NC_LIT("{}"), pay,           is_audited ? &seen : NULL};
    nacre_tool mails[] = {{sizeof tool, NC_LIT("mail.read"), .handler = mail},
                          {sizeof tool, NC_LIT("mail.send"), .handler = mail}};
    nacre_tool_set set = {sizeof set, NC_LIT("mail"), 1, mails, NC_COUNT(mails)};
    nacre_audit_options sink = {sizeof sink, audit, .capture_content = true};
    return STEP(nacre_sandbox_add_tool(sandbox, &tool, &check_error)) &&
           STEP(nacre_sandbox_set_tools(sandbox, &set, &check_error)) &&
           STEP(nacre_sandbox_scrub(sandbox, NC_LIT(SECRET), &check_error)) &&
           (!is_audited || STEP(nacre_sandbox_audit(sandbox, &sink, &check_error)));
}

/* Gives NULL after a failure. */
static nacre_sandbox *make(const char *policy, bool is_audited) {
    nacre_sandbox *sandbox;
    nacre_options options = {sizeof options, nacre_cstr(policy)};
    if (STEP(nacre_sandbox_new(&sandbox, &options, &check_error)) && equip(sandbox, is_audited)) return sandbox;
    nacre_sandbox_free(sandbox);
    return NULL;
}

static nacre_sandbox *begin(bool is_audited) {
    memset(&seen, 0, sizeof seen);
    seen.verdict = NACRE_APPROVE;
    return make(POLICY, is_audited);
}

/* What the policy refuses, however the runs before have gone. */
static void try_the_refused(nacre_sandbox *sandbox) {
    scarcity_end();
    js(sandbox, "await mail.send({}).catch(() => {}); for (let n = 0; n < 6; n++) await pay({n: 2}).catch(() => {})",
       "");
}

static const char *host_path(const char *name) {
    static char path[300];
    (void)snprintf(path, sizeof path, "%s/%s", seen.top, name);
    return path;
}

static void make_folders(void) {
    static const char *const rows[][2] = {{"outside", SECRET "!"},
                                          {"o"},
                                          {"o/a", "one\n"},
                                          {"o/d"},
                                          {"o/d/b", "two\n"},
                                          {"o/out", "->../outside"},
                                          {"w"},
                                          {"w/d"},
                                          {"w/d/l", "->../a"},
                                          {"w/a", "a\n"}};
    scratch_make(seen.top);
    for (size_t i = 0; i < NC_COUNT(rows); i++) scratch_put(seen.top, rows[i][0], rows[i][1]);
}

static void remove_folders(void) {
    scarcity_end();
    scratch_remove(seen.top);
}

static bool mount(nacre_sandbox *sandbox) {
    return sandbox &&
           STEP(nacre_sandbox_mount(sandbox, nacre_cstr(host_path("o")), NC_LIT("/over"), 0, &check_error)) &&
           STEP(nacre_sandbox_mount(sandbox, nacre_cstr(host_path("w")), NC_LIT("/mnt/rw"), NACRE_MOUNT_RW,
                                    &check_error));
}

static void creation(void) {
    scarcity_begin();
    nacre_sandbox *sandbox = begin(true);
    if (sandbox) {
        STEP(nacre_sandbox_allow(sandbox, NC_LIT("other.**"), &check_error));
        STEP(nacre_sandbox_set_env(sandbox, NC_LIT("A"), NC_LIT("c"), &check_error));
        STEP(nacre_sandbox_validate(sandbox, &check_error));
        TAKE(nacre_sandbox_tools(&out, sandbox, &check_error), "mail.send");
        TAKE(nacre_sandbox_describe(&out, sandbox, &check_error), "Pays.");
        TAKE(nacre_sandbox_check(&out, sandbox, NC_LIT("pay"), NC_LIT("{\"n\": 3}"), &check_error), "approval\":true");
        TAKE(nacre_sandbox_check(&out, sandbox, NC_LIT("pai"), NC_LIT("{}"), &check_error), "unknown_tool");
    }
    scarcity_end();
    js(sandbox, "await mail.read(" GOOD ").catch(() => {})", "");
    try_the_refused(sandbox);
    nacre_sandbox_free(sandbox);
}

static void calls(void) {
    nacre_sandbox *sandbox = begin(true);
    scarcity_begin();
    js(sandbox,
       "const refused = " REFUSED "; console.log(await pay({n: 2}), listTools().length);"
       "await refused(mail.send({}), 'failed'); await refused(mail.read({url: 'http://a.evil.test'}), 'denied');"
       "await refused(mail.read(" GOOD "), 'denied'); await refused(mail.send({}), 'denied');"
       "await refused(pay({n: 1, to: '/a/../b'}), 'denied');"
       "for (const args of [{n: 1.5}, {n: 1.25}, {n: 1, to: '/a/z'}, {n: 1, tags: [{a: 1}, {a: 1}]}])"
       "  await refused(pay(args), 'invalid_arguments');",
       "{ key: '[secret]' } 3");
    try_the_refused(sandbox);
    nacre_sandbox_free(sandbox);
}

static void approvals(void) {
    nacre_sandbox *sandbox = begin(true);
    scarcity_begin();
    js(sandbox, "await (" REFUSED ")(pay({n: 3.5}), 'rejected'); await Promise.all([pay({n: 3}), pay({n: 2.5})])",
       "key");
    js(sandbox, "await (" REFUSED ")(pay({n: 3.5}), 'rejected'); await pay({n: 3})", "key");
    try_the_refused(sandbox);
    nacre_sandbox_free(sandbox);
}

static void processes(void) {
    nacre_sandbox *sandbox = begin(false);
    scarcity_begin();
    sh(sandbox, "set -eo pipefail; sort | (cat; tool pay --n 1) > f; x=$(wc -l < f); sleep 0 & wait $!; echo $x $A",
       "3 b");
    js(sandbox, "const r = await shell('head -1 f'); if (r.exitCode) throw r; 'x'.repeat(3e6).length + r.stdout",
       "3000000a");
    nacre_sandbox_free(sandbox);
}

/* So many vms are alive that idle interpreters are parked. */
static void parking(void) {
    static nc_vm *crowd[300];
    if (!crowd[0]) { /* An interpreter that could not be parked goes to the pool later, which is no leak. */
        nacre_sandbox *several[3];
        for (size_t i = 0; i < NC_COUNT(several); i++) js(several[i] = new_sandbox(NULL), "1", "1");
        for (size_t i = 0; i < NC_COUNT(several); i++) nacre_sandbox_free(several[i]);
    }
    for (size_t i = 0; i < NC_COUNT(crowd) && !crowd[NC_COUNT(crowd) - 1]; i++)
        CHECK_OK(nc_vm_new(&crowd[i], &nc_guest_rogue, NULL, &check_error));
    nacre_sandbox *sandbox = new_sandbox(NULL), *fork;
    scarcity_begin();
    js(sandbox, "const kept = [7]", "");
    STEP(nacre_sandbox_fork(&fork, sandbox, &check_error));
    js(sandbox, "kept[0]++", "7");
    js(fork, "kept[0]", "7");
    nacre_sandbox_free(sandbox);
    nacre_sandbox_free(fork);
}

static void files_and_mounts(void) {
    nacre_sandbox *sandbox = begin(false);
    make_folders();
    scarcity_begin();
    if (mount(sandbox)) {
        STEP(nacre_file_write(sandbox, NC_LIT("d/e/f"), NC_LIT("text"), &check_error));
        STEP(nacre_file_write(sandbox, NC_LIT("/mnt/rw/n/f"), NC_LIT("text"), &check_error));
        js(sandbox,
           "fs.appendFileSync('/over/a', 'more'); fs.renameSync('/over/d', '/over/e'); fs.chmodSync('/over/e/b', 256);"
           "fs.linkSync('d/e/f', 'g'); fs.symlinkSync('d/e', 'l'); fs.truncateSync('g', 99999); fs.renameSync('d', "
           "'m');"
           "fs.appendFileSync('g', 'end'); fs.unlinkSync('/over/out'); fs.renameSync('/mnt/rw/d', '/mnt/rw/n/d');"
           "fs.writeFileSync('/mnt/rw/b', fs.readFileSync('/over/e/b')); fs.unlinkSync('/mnt/rw/a');"
           "[...['/over', '/tools', '/mnt/rw'].map((d) => fs.readdirSync(d)), fs.realpathSync('/mnt/rw/n/..'),"
           " fs.readFileSync('/tools/pay.d.ts').length, fs.readFileSync('/over/a', 'utf8')]",
           "one\\nmore");
        TAKE(nacre_file_read(&out, sandbox, NC_LIT("/mnt/rw/b"), &check_error), "two");
        TAKE(nacre_file_list(&out, sandbox, NC_LIT("/over"), &check_error), "e/b");
        STEP(nacre_file_remove(sandbox, NC_LIT("/over/a"), &check_error));
        TAKE(nacre_sandbox_changes(&out, sandbox, &check_error), "/over/d/b");
    }
    nacre_sandbox_free(sandbox);
    remove_folders();
}

#define FURNISH \
    "x=5; mkdir d; echo in > d/f; ln d/f g; ln -s d/f l; mv /over/d /over/e; echo >> /over/a; exec 3< g; cd d"

static void family(void) {
    nacre_sandbox *sandbox = begin(true), *fork, *child;
    make_folders();
    mount(sandbox);
    sh(sandbox, FURNISH, "");
    js(sandbox, "const kept = 7; await pay({n: 3})", "key");
    scarcity_begin();
    STEP(nacre_sandbox_fork(&fork, sandbox, &check_error));
    nacre_child_options options = {sizeof options, NC_LIT("{\"grants\": [{\"tool\": \"**\"}]}"), NC_LIT("d"), true};
    STEP(nacre_sandbox_child(&child, sandbox, &options, &check_error));
    sh(fork, "set -e; read y <&3; echo more >> f; echo $x $y; cat /over/e/b", "5 in\ntwo");
    js(child, "await (" REFUSED ")(mail.read(" GOOD "), 'denied'); await pay({n: 2}); fs.readFileSync('f', 'utf8')",
       "in");
    try_the_refused(fork);
    try_the_refused(sandbox);
    TAKE(nacre_file_read(&out, sandbox, NC_LIT("g"), &check_error), "in\n");
    nacre_sandbox_free(sandbox);
    nacre_sandbox_free(fork);
    nacre_sandbox_free(child);
    remove_folders();
}

/* Gives whether the run is suspended. */
static bool suspend(nacre_sandbox *sandbox) {
    seen.verdict = NACRE_SUSPEND;
    nacre_run_options options = {
        .language = NACRE_SH,
        .saveable = true,
        .input = NC_LIT("given\n"),
        .code = NC_LIT("set -eo pipefail; read y; z=$(cat /mnt/rw/a); ls /over > f; : $RANDOM > /mnt/rw/b; "
                       "! tool mail.read --url https://good.test/ 2> /dev/null; tool pay --n 3; echo $x $y $z; cat f")};
    bool is_suspended = run_with(sandbox, options, NACRE_RUN_SUSPENDED, "");
    seen.verdict = NACRE_APPROVE;
    return is_suspended;
}

static nacre_sandbox *load(nacre_sandbox *sandbox, nacre_bytes *save) {
    bool is_loaded = save->len && STEP(nacre_sandbox_load(sandbox, str_of(*save), NC_LIT("key"), &check_error));
    nacre_bytes_free(save);
    if (is_loaded) return sandbox;
    nacre_sandbox_free(sandbox);
    return NULL;
}

static void save_and_load(bool is_saving) {
    nacre_sandbox *sandbox = begin(false), *loaded = make(NULL, false);
    nacre_bytes save = {0};
    make_folders();
    mount(sandbox);
    mount(loaded);
    sh(sandbox, FURNISH "; tool pay --n 2", "key");
    if (is_saving) scarcity_begin();
    if (suspend(sandbox)) STEP(nacre_sandbox_save(&save, sandbox, NC_LIT("key"), &check_error));
    CHECK(!has(str_of(save), SECRET));
    nacre_sandbox_free(sandbox);
    (is_saving ? scarcity_end : scarcity_begin)();
    loaded = load(loaded, &save);
    run_with(loaded, (nacre_run_options){.resume = true}, NACRE_RUN_OK, "5 given a\na\ne\nout");
    if (loaded) nacre_sandbox_cancel(loaded);
    try_the_refused(loaded);
    nacre_sandbox_free(loaded);
    remove_folders();
}

static void saving(void) { save_and_load(true); }
static void loading(void) { save_and_load(false); }

static void configuration(void) {
    memset(&seen, 0, sizeof seen);
    make_folders();
    scratch_put(seen.top, "key", SECRET);
    scratch_put(
        seen.top, "c.json",
        "{\"tools\": {\"t\": {\"command\": [\"sh\", \"-c\", \"read x; echo \\\\\\\"$K\\\\\\\"\"], \"env\": {\"K\":"
        " \"{{secret:k}}\"}, \"input_schema\": {\"required\": [\"a\"]}}}, \"secrets\": {\"k\": {\"file\": \"key\","
        " \"hosts\": [\"*.example.test\"]}}, \"http\": {\"allow\": [\"localhost:1\"]}, \"mounts\": [{\"host\":"
        " \"o\"}], \"grants\": [{\"tool\": \"t\"}]}");
    scarcity_begin();
    nacre_host *host;
    nacre_sandbox *sandbox = NULL;
    nacre_host_options options = {sizeof options, nacre_cstr(host_path("c.json"))};
    if (STEP(nacre_host_new(&host, &options, &check_error)) && STEP(nacre_host_check(host, &check_error)))
        STEP(nacre_host_sandbox_new(&sandbox, host, &check_error));
    js(sandbox, "await t({a: 1}) + fs.readFileSync('a')", "[secret]one");
    nacre_sandbox_free(sandbox);
    nacre_host_free(host);
    remove_folders();
}

/* A mount that shows a secret's file is refused. */
static void exposure(void) {
    make_folders();
    scratch_put(seen.top, "c.json", "{\"secrets\": {\"k\": {\"file\": \"o/d/b\"}}, \"mounts\": [{\"host\": \"o\"}]}");
    scratch_put(seen.top, "o/d/b", SECRET);
    scarcity_begin();
    nacre_host *host;
    nacre_sandbox *sandbox;
    nacre_host_options options = {sizeof options, nacre_cstr(host_path("c.json"))};
    CHECK(nacre_host_new(&host, &options, NULL) != NACRE_OK ||
          nacre_host_sandbox_new(&sandbox, host, NULL) != NACRE_OK);
    nacre_host_free(host);
    remove_folders();
}

static void stores(void) {
    nacre_sandbox *sandbox = make(POLICY, false);
    memset(&seen, 0, sizeof seen);
    seen.verdict = NACRE_APPROVE;
    make_folders();
    char path[300];
    (void)snprintf(path, sizeof path, "%s", host_path("state/approvals"));
    nacre_approvals store = {sizeof store, nacre_cstr(path), NC_LIT("me")};
    nacre_audit_options sink = {sizeof sink, nacre_audit_file_write};
    nacre_audit_file *file;
    nacre_bytes bytes;
    scarcity_begin();
    if (STEP(nacre_audit_file_open(&file, nacre_cstr(host_path("audit")), &check_error))) {
        sink.user = file;
        STEP(nacre_sandbox_audit(sandbox, &sink, &check_error));
        nacre_str code =
            NC_LIT("await (" REFUSED ")(pay({n: 3.5}), 'rejected'); await pay({n: 3}); await pay({n: 2.5})");
        run_with(sandbox, (nacre_run_options){.code = code, .user = &store}, NACRE_RUN_OK, "key");
        TAKE(nacre_approvals_list(&out, &store, &check_error), "reject");
        STEP(nacre_audit_file_verify(&bytes, nacre_cstr(host_path("audit")), &check_error));
        nacre_bytes_free(&bytes);
        scarcity_end();
        CHECK_OK(nacre_audit_file_verify(&bytes, nacre_cstr(host_path("audit")), &check_error));
        nacre_bytes_free(&bytes);
        TAKE(nacre_approvals_list(&out, &store, &check_error), "approve");
    }
    nacre_sandbox_free(sandbox);
    nacre_audit_file_close(file);
    remove_folders();
}

static bool visit_workspace(const char *code, const char *want, const char *name) {
    nacre_sandbox *sandbox = make(POLICY, false);
    nacre_workspace *workspace = NULL;
    nacre_str settings = NC_LIT("{\"tenant\": \"t\", \"exclude\": [\"*.tmp\"], \"keep\": 1}");
    bool is_done = sandbox && STEP(nacre_workspace_open(&workspace, sandbox, nacre_cstr(host_path("store")), settings,
                                                        &check_error));
    if (is_done && !name) try_the_refused(sandbox);
    is_done = is_done && js(sandbox, code, want);
    is_done = is_done && name && STEP(nacre_workspace_commit(NULL, workspace, nacre_cstr(name), &check_error));
    nacre_sandbox_free(sandbox);
    nacre_workspace_close(workspace);
    return is_done;
}

/* A commit is whole or not at all, and its marks go with its files. */
static void workspaces(void) {
    memset(&seen, 0, sizeof seen);
    make_folders();
    CHECK(visit_workspace("fs.mkdirSync('d'); for (const f of ['a', 'd/b']) fs.writeFileSync(f, f + 1)", "", ""));
    scarcity_begin();
    bool is_committed = visit_workspace("await (" REFUSED ")(mail.read(" GOOD
                                        "), 'denied'); fs.symlinkSync('a', 'l'); fs.writeFileSync('x.tmp', '');"
                                        "for (const f of ['a', 'd/b']) fs.appendFileSync(f, '2')",
                                        "", "second");
    scarcity_end();
    nacre_sandbox *sandbox = new_sandbox(NULL);
    nacre_workspace *workspace;
    CHECK_OK(nacre_workspace_open(&workspace, sandbox, nacre_cstr(host_path("store")), NC_LIT("{\"tenant\": \"t\"}"),
                                  &check_error));
    nacre_result *result = run_js(sandbox, "fs.readdirSync('.') + fs.readFileSync('a') + fs.readFileSync('d/b')");
    seen.has_read = !nc_str_is(nacre_result_value(result), "\"a,da1d/b1\"");
    if (is_committed || seen.has_read) CHECK_STR(nacre_result_value(result), "\"a,d,la12d/b12\"");
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
    nacre_workspace_close(workspace);
    visit_workspace("", "", NULL);
    remove_folders();
}

TEST(in_making_a_sandbox) { fail_each_allocation(creation, false); }
TEST(in_tool_calls) { fail_each_allocation(calls, false); }
TEST(in_approvals) { fail_each_allocation(approvals, false); }
TEST(in_processes_and_pipes) { fail_each_allocation(processes, false); }
TEST(in_parking) { fail_each_allocation(parking, false); }
TEST(in_files_and_mounts) { fail_each_allocation(files_and_mounts, false); }
TEST(in_forks_and_children) { fail_each_allocation(family, false); }
TEST(in_saving) { fail_each_allocation(saving, false); }
TEST(in_loading_and_resuming) { fail_each_allocation(loading, false); }
TEST(in_a_configuration) { fail_each_allocation(configuration, false); }
TEST(in_the_check_of_mounts_for_secrets) { fail_each_allocation(exposure, false); }
TEST(in_the_store_of_approvals_and_the_audit_file) { fail_each_allocation(stores, false); }
TEST(in_workspaces) { fail_each_allocation(workspaces, false); }
TEST(in_new_memories_and_stacks) { fail_each_allocation(processes, true); }
