/* Approvals, rechecks, scrubbing and audit events, through nacre.h. */
#include <unistd.h>

#include "base/base64.h"
#include "check.h"
#include "gate/secrets.h"
#include "sandbox/sandbox.h"

#define SECRET "k3y/\"+ \xC3\xA9?>~%41"

static nc_arena arena;
static nc_buf seen = {.ceiling = SIZE_MAX};

/* Rows write ' for ". */
static nacre_str json(const char *text) {
    nacre_str copy = nc_arena_copy(&arena, nacre_cstr(text));
    for (char *quote; (quote = strchr(copy.ptr, '\'')) != NULL;) *quote = '"';
    return copy;
}

static void echo(nacre_call *call, void *user) {
    (void)user;
    nacre_call_return(call, nacre_call_args(call));
}

static nacre_sandbox *sandbox_with(const char *policy, nacre_tool_fn handler) {
    nacre_sandbox *sandbox = new_sandbox(json(policy).ptr);
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("t"), .handler = handler},
                                    &check_error));
    nc_buf_dispose(&seen);
    return sandbox;
}

static const nacre_event *next_event(nacre_sandbox *sandbox, nacre_event_type type) {
    const nacre_event *event;
    do CHECK_OK(nacre_run_next(&event, sandbox, NACRE_UNLIMITED, &check_error));
    while (event->type == NACRE_EVENT_WAIT && event->timeout_ns <= 0);
    CHECK_INT(event->type, type);
    return event;
}

static void start(nacre_sandbox *sandbox, const char *code) {
    nacre_run_options options = {sizeof options, .code = nacre_cstr(code), .approval_events = true};
    CHECK_OK(nacre_run_start(sandbox, &options, &check_error));
}

static void answer(nacre_approval *approval, nacre_verdict verdict) {
    CHECK_OK(nacre_approval_answer(approval, &(nacre_decision){sizeof(nacre_decision), verdict}, &check_error));
}

#define ASKS "'grants':[{'tool':'t'}],'guards':[{'tool':'t','then':'ask','where':{'n':{'gt':0}}}]"

TEST(other_calls_go_on_while_one_waits_and_the_clock_does_not) {
    nacre_sandbox *sandbox = sandbox_with("{" ASKS ",'limits':{'wall_ms':400,'tool_ms':400}}", NULL);
    start(sandbox, "await Promise.all([1, 0, 2].map((n) => t({n}).catch((e) => e.code)))");
    echo(next_event(sandbox, NACRE_EVENT_CALL)->call, NULL);
    nacre_approval *approval = next_event(sandbox, NACRE_EVENT_APPROVAL)->approval;
    uint64_t id = nacre_approval_id(approval);
    CHECK_STR(nacre_approval_args(approval), "{\"n\":1}");
    CHECK_INT(next_event(sandbox, NACRE_EVENT_WAIT)->timeout_ns, NACRE_UNLIMITED);
    usleep(450000);
    answer(approval, NACRE_APPROVE);
    nacre_call *call = next_event(sandbox, NACRE_EVENT_CALL)->call;
    CHECK_INT(nacre_call_id(call), id);
    echo(call, NULL);
    answer(next_event(sandbox, NACRE_EVENT_APPROVAL)->approval, NACRE_REJECT);
    nacre_result *result = next_event(sandbox, NACRE_EVENT_DONE)->result;
    CHECK_STR(nacre_result_value(result), "[{\"n\":1},{\"n\":0},\"rejected\"]");
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
}

TEST(an_approval_outlives_its_sandbox) {
    for (int is_answered_first = 0; is_answered_first < 2; is_answered_first++) {
        nacre_sandbox *sandbox = sandbox_with("{" ASKS "}", NULL);
        start(sandbox, "await Promise.all([t({n: 1}), t({n: 2})])");
        nacre_approval *approval = next_event(sandbox, NACRE_EVENT_APPROVAL)->approval;
        CHECK(!nacre_approval_cancelled(approval));
        if (is_answered_first) answer(approval, NACRE_APPROVE);
        nacre_sandbox_free(sandbox);
        if (is_answered_first) continue;
        CHECK(nacre_approval_cancelled(approval));
        CHECK_OK(nacre_approval_answer(approval, &(nacre_decision){sizeof(nacre_decision), NACRE_APPROVE, NACRE_ALWAYS},
                                       &check_error));
    }
}

TEST(a_run_suspends_once_its_other_calls_are_answered) {
    nacre_sandbox *sandbox = sandbox_with("{" ASKS "}", NULL);
    start(sandbox, "await Promise.all([t({n: 0}), t({n: 1})])");
    nacre_call *call = next_event(sandbox, NACRE_EVENT_CALL)->call;
    answer(next_event(sandbox, NACRE_EVENT_APPROVAL)->approval, NACRE_SUSPEND);
    next_event(sandbox, NACRE_EVENT_WAIT);
    echo(call, NULL);
    nacre_result *result = next_event(sandbox, NACRE_EVENT_DONE)->result;
    CHECK_INT(nacre_result_status(result), NACRE_RUN_SUSPENDED);
    CHECK_INT(nacre_result_exit_code(result), 75);
    CHECK_HAS(nacre_result_pending(result), "[{\"id\":2,\"tool\":\"t\",\"args\":{\"n\":1},");
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
}

static void answer_with(nacre_approval *approval, void *decision) {
    nc_buf_add(&seen, nacre_approval_args(approval));
    (void)nacre_approval_answer(approval, decision, &check_error);
}

static void expect_run(nacre_sandbox *sandbox, const char *code, nacre_decision *decision, const char *value) {
    nacre_result *result;
    nacre_run_options options = {sizeof options, .code = nacre_cstr(code), .user = decision,
                                 .on_approval = decision ? answer_with : NULL};
    CHECK_OK(nacre_run(&result, sandbox, &options, &check_error));
    CHECK_STR(nacre_result_value(result), json(value).ptr);
    nacre_result_free(result);
}

TEST(a_fork_keeps_approvals_and_a_child_does_not) {
    static const char code[] = "await t({n: 1}).catch((e) => e.code)";
    nacre_sandbox *root = sandbox_with("{" ASKS "}", echo), *early, *fork, *child;
    CHECK_OK(nc_sandbox_derive(&early, root, NULL, &check_error));
    expect_run(root, code, &(nacre_decision){sizeof(nacre_decision), NACRE_APPROVE, NACRE_ALWAYS}, "{'n':1}");
    CHECK_OK(nc_sandbox_derive(&fork, root, NULL, &check_error));
    CHECK_OK(nc_sandbox_derive(&child, root, &(nacre_options){sizeof(nacre_options), json("{'grants':[{'tool':'t'}]}")},
                               &check_error));
    expect_run(fork, code, NULL, "{'n':1}");
    expect_run(early, code, NULL, "'rejected'");
    expect_run(child, code, NULL, "'rejected'");
    for (nacre_sandbox **each = (nacre_sandbox *[]){root, early, fork, child, NULL}; *each; each++)
        nacre_sandbox_free(*each);
}

TEST(a_wrong_decision_rejects) {
    nacre_decision wrong[] = {
        {0, NACRE_APPROVE},
        {sizeof(nacre_decision), (nacre_verdict)7},
        {sizeof(nacre_decision), NACRE_APPROVE, NACRE_ONCE, NC_LIT("{}")},
        {sizeof(nacre_decision), NACRE_APPROVE, NACRE_ALWAYS, NC_LIT("{\"n\":1}")},
        {sizeof(nacre_decision), NACRE_APPROVE, NACRE_ALWAYS, NC_LIT("{\"n\":{\"eq\":2}}")},
        {sizeof(nacre_decision), NACRE_APPROVE, NACRE_ALWAYS, .expiry_ms = -1},
    };
    nacre_sandbox *sandbox = sandbox_with("{" ASKS "}", echo);
    for (size_t i = 0; i < NC_COUNT(wrong); i++)
        expect_run(sandbox, "await t({n: 1}).catch((e) => e.code)", &wrong[i], "'rejected'");
    nacre_sandbox_free(sandbox);
}

TEST(no_failure_to_allocate_lets_a_call_through_or_leaks) {
    nacre_sandbox *sandbox = sandbox_with("{" ASKS "}", echo);
    nacre_decision no = {sizeof no, NACRE_REJECT, NACRE_THIS_RUN, NC_LIT("{\"n\":{\"ge\":1}}")};
    nacre_run_options options = {sizeof options,
                                 .code = NC_LIT("await Promise.allSettled([t({n: 1, op: 'x'}), t({n: 2})])"),
                                 .user = &no, .on_approval = answer_with, .fresh = true};
    for (size_t n = 1; sandbox->kernel.heap.fail_in == 0; n++) {
        nacre_result *result;
        sandbox->kernel.heap.fail_in = n;
        if (nacre_run(&result, sandbox, &options, &check_error) != NACRE_OK) continue;
        for (size_t i = 0; i < nacre_result_call_count(result); i++)
            CHECK_INT(nacre_result_call(result, i)->outcome, NACRE_OUTCOME_DENIED);
        nacre_result_free(result);
    }
    nacre_sandbox_free(sandbox);
}

/* Follows {"to": ARGS}, as an HTTP client would a redirect. */
static void redirect(nacre_call *call, void *user) {
    nacre_str args = nacre_call_args(call);
    const char *to = strstr(args.ptr, "\"to\":") + strlen("\"to\":");
    nacre_error err;
    if (nacre_call_recheck(call, (nacre_str){to, strlen(to) - 1}, &err) == NACRE_OK)
        echo(call, user);
    else
        nacre_call_fail(call, nacre_cstr(err.message));
}

TEST(a_recheck_applies_conditions_and_guards_but_charges_nothing) {
    static const char *const rows[][2] = {{"1", "'ok'"}, {"2", "'denied'"}, {"3", "'rejected'"}, {"6", "'budget'"},
                                          {"7", "'ok'"}, {"7", "'ok'"},     {"9", "'denied'"},   {"4", "'ok'"}};
    nacre_sandbox *sandbox = sandbox_with("{'grants':[{'tool':'t','where':{'n':{'le':5}},'max_calls':8},{'tool':'t','"
                                          "where':{'n':{'eq':6}},'max_calls':0},"
                                          "{'tool':'t','where':{'n':{'eq':7}},'max_calls':1}],"
                                          "'guards':[{'tool':'t','where':{'n':{'eq':2}},'then':'deny'},{'tool':'t','"
                                          "where':{'n':{'eq':3}},'then':'ask'}]}",
                                          redirect);
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nc_buf code = nc_buf_make(NULL, SIZE_MAX);
        nc_buf_addf(&code, "await t({n: 0, to: {n: %s}}).then(() => 'ok', (e) => e.code)", rows[i][0]);
        check_row("%s", code.ptr);
        expect_run(sandbox, code.ptr, NULL, rows[i][1]);
        nc_buf_dispose(&code);
    }
    nacre_sandbox_free(sandbox);
}

TEST(secrets_are_found_in_every_form) {
    static const char *const rows[][2] = {
        {"a" SECRET "b" SECRET, "a[secret]b[secret]"},
        {"?k=k3y%2F%22%2B%20%C3%A9%3F%3E~%2541&", "?k=[secret]&"},
        {"k3y%2f%22%2b+%c3%a9%3f%3e%7e%2541", "[secret]"},
        {"k3y%252F%2522%252B%2520%25C3%25A9%253F%253E~%252541", "[secret]"},
        {"\"k3y\\/\\\"+ \\u00e9?\\u003E~%41\"", "\"[secret]\""},
        {"k3y/\\\\\\\"+ \\\\u00e9?>~%41", "[secret]"},
        {"006b33792f222b20c3a93f3e7e25343100", "00[secret]00"},
        {"6B33792F222B20C3\r\nA93F3E7E253431\n", "[secret]\n"},
        {"k3y/ 100% \\ \\u12 %", "k3y/ 100% \\ \\u12 %"},
    };
    nc_secrets *secrets = NULL;
    CHECK_INT(nc_secrets_add(&secrets, NC_LIT("abc"), &check_error), NACRE_ECONFIG);
    CHECK_OK(nc_secrets_add(&secrets, NC_LIT(SECRET), &check_error));
    CHECK_OK(nc_secrets_add(&secrets, NC_LIT("12345678"), &check_error));
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nc_buf_dispose(&seen);
        nc_secrets_scrub(&seen, secrets, nacre_cstr(rows[i][0]));
        CHECK_STR(nc_buf_str(&seen), rows[i][1]);
    }
    for (size_t i = 0; i < 6; i++) {
        nc_buf text = nc_buf_make(NULL, SIZE_MAX);
        nc_base64_encode(&text, nc_str_from(NC_LIT("user:" SECRET "..."), i % 3));
        for (char *at; i >= 3 && (at = strpbrk(text.ptr, "+/")) != NULL;) *at = *at == '+' ? '-' : '_';
        CHECK_INT(nc_secrets_mask(secrets, text.ptr, text.len), 1);
        CHECK_HAS(nc_buf_str(&text), "*******************");
        nc_buf_dispose(&text);
    }
    nc_buf_dispose(&seen);
    nc_secrets_scrub_json(
        &seen, secrets,
        json("{'12345678': [912345678.5, true, -1e5, '\\n12345678\\\\'], 'b': {'$bytes': 'eDEyMzQ1Njc4eQ=='}}"));
    CHECK_STR(
        nc_buf_str(&seen),
        json("{'[secret]': ['9[secret].5', true, -1e5, '\\n[secret]\\\\'], 'b': {'$bytes': 'eFtzZWNyZXRdeQ=='}}").ptr);
    nc_secrets_free(secrets);
}

static bool note_event(nacre_str event, void *user) {
    nc_buf_add(&seen, event);
    return !user;
}

static void note_output(nacre_stream stream, nacre_str data, void *user) {
    (void)stream, (void)user;
    nc_buf_add(&seen, data);
}

static void leak(nacre_call *call, void *user) {
    (void)user;
    if (strstr(nacre_call_args(call).ptr, "fail"))
        nacre_call_fail(call, NC_LIT("bad token hunter2hunter2"));
    else
        nacre_call_return(call, NC_LIT("{\n\"token\": \"hunter2\\u0068unter2\"}"));
}

TEST(a_planted_secret_is_in_nothing_that_comes_out) {
    static const char code[] =
        "const s = 'hunter2hunter2'; const got = [await t({n: 1, s}), await t({n: 0, fail: s}).catch((e) => "
        "e.message)];"
        "await tools[s]().catch(() => {}); process.stdout.write(s.slice(0, 5)); await t({n: 0}); "
        "console.log(s.slice(5));"
        "process.stderr.write(btoa(s)); if (JSON.stringify(got).includes(s)) throw 'the script saw it';";
    nacre_sandbox *sandbox = sandbox_with("{" ASKS "}", leak);
    CHECK_OK(nacre_sandbox_scrub(sandbox, NC_LIT("hunter2hunter2"), &check_error));
    CHECK_OK(nacre_sandbox_audit(
        sandbox, &(nacre_audit_options){sizeof(nacre_audit_options), note_event, .capture_content = true},
        &check_error));
    for (const char *const *each = (const char *[]){code, "return {[s]: s}", "throw new Error(s)", NULL}; *each;
         each++) {
        nacre_decision yes = {sizeof yes, NACRE_APPROVE, NACRE_ALWAYS, .reason = NC_LIT("hunter2hunter2")};
        nacre_run_options options = {sizeof options, .code = nacre_cstr(*each),  .on_output = note_output,
                                     .user = &yes,   .on_approval = answer_with, .trace_id = yes.reason};
        nacre_result *result;
        nacre_bytes text;
        CHECK_OK(nacre_run(&result, sandbox, &options, &check_error));
        CHECK_INT(nacre_result_exit_code(result), (*each)[0] == 't');
        CHECK_OK(nacre_result_json(&text, result, &check_error));
        CHECK_HAS(nacre_cstr(text.ptr), "[secret]");
        nc_buf_adds(&seen, text.ptr);
        nacre_bytes_free(&text);
        nacre_result_free(result);
    }
    nc_consents_write(&seen, sandbox->approvals.consents);
    CHECK(!strstr(seen.ptr, "hunte") && !strstr(seen.ptr, "aHVudGVy"));
    nacre_sandbox_free(sandbox);
}

TEST(a_call_that_cannot_be_recorded_is_not_made) {
    nacre_sandbox *sandbox = sandbox_with("{" ASKS "}", echo);
    CHECK_OK(nacre_sandbox_audit(
        sandbox, &(nacre_audit_options){sizeof(nacre_audit_options), note_event, .user = sandbox}, &check_error));
    expect_run(sandbox, "await t({n: 0}).catch((e) => e.code)", NULL, "'denied'");
    nacre_sandbox_free(sandbox);
}
