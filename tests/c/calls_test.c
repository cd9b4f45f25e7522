/* Tool calls from a script to a handler and back, through the blocking call and the event API. */
#include <pthread.h>
#include <stdio.h>

#include "base/buf.h"
#include "check.h"

static void echo(nacre_call *call, void *user) {
    (void)user;
    nacre_call_return(call, nacre_call_args(call));
}

static void answer_with(nacre_call *call, void *json) { nacre_call_return(call, nacre_cstr(json)); }
static void fail_with(nacre_call *call, void *message) { nacre_call_fail(call, nacre_cstr(message)); }
static void keep(nacre_call *call, void *slot) { *(nacre_call **)slot = call; }

static void add_tool(nacre_sandbox *sandbox, const char *name, nacre_tool_fn handler, void *user) {
    nacre_tool tool = {sizeof tool, nacre_cstr(name), NC_LIT("Used in tests."), .handler = handler, .user = user};
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &tool, &check_error));
    CHECK_OK(nacre_sandbox_allow(sandbox, tool.name, &check_error));
}

/* `outcomes` has the first letter of each call's outcome. Frees the result. */
static void check_result(nacre_result *result, const char *value, const char *outcomes) {
    CHECK_STR(nacre_result_stderr(result), "");
    CHECK_STR(nacre_result_value(result), value);
    CHECK_INT(nacre_result_call_count(result), strlen(outcomes));
    for (size_t i = 0; outcomes[i]; i++) CHECK_INT("ofdu"[nacre_result_call(result, i)->outcome], outcomes[i]);
    nacre_result_free(result);
}

TEST(scripts_reach_tools) {
    static const struct {
        const char *code, *value, *outcomes;
    } rows[] = {
        {"[await tools.echo({a: 1}), await echo(), await crm.contacts.name({b: 2})]", "[{\"a\":1},{},{\"b\":2}]",
         "ooo"},
        {"[await tools['with-dash']({}), await tools.JSON.parse({}), JSON.parse('1')]", "[{},{},1]", "oo"},
        {"await Promise.all([{n: 1}, {n: 2}].map(echo))", "[{\"n\":1},{\"n\":2}]", "oo"},
        {"const r = await echo({big: -(2n ** 64n), edge: 2n ** 53n, safe: 2 ** 53 - 1}); [r.big === -(2n ** 64n), "
         "typeof r.edge, typeof r.safe]",
         "[true,\"bigint\",\"number\"]", "o"},
        {"const all = Uint8Array.from({length: 259}, (_, i) => i); const {b} = await echo({b: all}); b instanceof "
         "Uint8Array && b.join() == all.join()",
         "true", "o"},
        {"await echo({a: {$bytes: 'no!'}}).catch((e) => e.code)", "\"invalid_arguments\"", "d"},
        {"(await echo({b: {$bytes: 'AA==', more: 1}, s: '😀\\0\\\\'}))",
         "{\"b\":{\"$bytes\":\"AA==\",\"more\":1},\"s\":\"😀\\u0000\\\\\"}", "o"},
        {"const r = await spaced(); [r, Object.getPrototypeOf(r) === Object.prototype]",
         "[{\"__proto__\":[],\"\":{},\"é😀\":[150,null,true]},true]", "o"},
        {"await broken().catch((e) => [e.name, e.code, e.message, e.tool, e instanceof ToolError])",
         "[\"ToolError\",\"failed\",\"no luck\",\"broken\",true]", "f"},
        {"[await garbled().catch((e) => e.code), await echo()]", "[\"failed\",{}]", "fo"},
        {"await tools.hidden().catch((e) => e.code) + await tools.no.such({}).catch((e) => e.code)",
         "\"unknown_toolunknown_tool\"", "dd"},
        {"[await echo('text').catch((e) => e.code), await echo({}, {}).catch((e) => e.code)]",
         "[\"invalid_arguments\",\"invalid_arguments\"]", "dd"},
        {"const loop = {}; loop.loop = loop; await echo(loop).catch((e) => e.code)", "\"invalid_arguments\"", ""},
        {"echo(); return 'not awaited'", "\"not awaited\"", "o"},
        {"[listTools('CRM'), listTools().length, getToolInfo('echo').description, getToolInfo('hidden')]",
         "[[\"crm.contacts.name\"],7,\"Used in tests.\",null]", ""},
        {"['hidden' in tools, typeof hidden, Object.keys(tools.crm), await tools === tools]",
         "[false,\"undefined\",[\"contacts\"],true]", ""},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i].code);
        nacre_sandbox *sandbox = new_sandbox(NULL);
        static const char *const echoes[] = {"echo", "crm.contacts.name", "with-dash", "JSON.parse"};
        for (size_t k = 0; k < NC_COUNT(echoes); k++) add_tool(sandbox, echoes[k], echo, NULL);
        add_tool(sandbox, "spaced", answer_with,
                 " { \"__proto__\" : [ ] , \"\" : { } ,\n\"\\u00e9\\ud83d\\ude00\": [ 1.5e2 , null , true ] } ");
        add_tool(sandbox, "broken", fail_with, "no luck");
        add_tool(sandbox, "garbled", answer_with, "{\"a\": NaN}");
        CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), NC_LIT("hidden"), .handler = echo},
                                        &check_error));
        check_result(run_js(sandbox, rows[i].code), rows[i].value, rows[i].outcomes);
        nacre_sandbox_free(sandbox);
    }
}

TEST(a_tool_added_between_runs_appears) {
    nacre_sandbox *sandbox = new_sandbox(NULL);
    check_result(run_js(sandbox, "typeof echo"), "\"undefined\"", "");
    add_tool(sandbox, "echo", echo, NULL);
    check_result(run_js(sandbox, "echo()"), "{}", "o");
    nacre_sandbox_free(sandbox);
}

TEST(results_are_whole_up_to_their_limit) {
    enum { LIMIT = 16 << 20 };
    nc_buf json = nc_buf_make(NULL, SIZE_MAX);
    memset(nc_buf_extend(&json, LIMIT + 1), 'x', LIMIT + 1);
    json.ptr[0] = json.ptr[LIMIT] = '"';
    nacre_sandbox *sandbox = new_sandbox(NULL);
    add_tool(sandbox, "fetch_all", answer_with, json.ptr);
    check_result(run_js(sandbox, "fetch_all().catch((e) => e.code)"), "\"too_large\"", "f");
    json.ptr[LIMIT - 1] = '"';
    nc_buf_truncate(&json, LIMIT);
    check_result(run_js(sandbox, "(await fetch_all()).length"), "16777214", "o");
    nacre_sandbox_free(sandbox);
    nc_buf_dispose(&json);
}

TEST(too_many_calls_end_the_run) {
    nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"tool_calls\": 3}}");
    add_tool(sandbox, "echo", echo, NULL);
    nacre_result *result = run_js(sandbox, "for (;;) try { await echo() } catch { }");
    CHECK_STR(nacre_result_error(result)->kind, "tool_calls");
    nacre_bytes text;
    CHECK_OK(nacre_result_text(&text, result, &check_error));
    CHECK_HAS(nacre_cstr(text.ptr), "\n[calls already made] echo (ok) x3");
    nacre_bytes_free(&text);
    check_result(result, "", "ooo");
    check_result(run_js(sandbox, "for (let i = 0; i < 3; i++) await echo()"), "{}", "ooo");
    nacre_sandbox_free(sandbox);
}

TEST(a_handler_that_never_answers_fails_its_call_alone) {
    nacre_call *stuck = NULL;
    nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"tool_ms\": 30}}");
    add_tool(sandbox, "hang", keep, (void *)&stuck);
    add_tool(sandbox, "echo", echo, NULL);
    check_result(run_js(sandbox, "[await hang().catch((e) => e.code), await echo()]"), "[\"failed\",{}]", "uo");
    CHECK(nacre_call_cancelled(stuck));
    nacre_sandbox_free(sandbox);
    CHECK_STR(nacre_call_tool(stuck), "hang");
    nacre_call_return(stuck, NC_LIT("1"));
}

static const nacre_event *next_event(nacre_sandbox *sandbox, nacre_event_type type) {
    const nacre_event *event;
    do CHECK_OK(nacre_run_next(&event, sandbox, NACRE_UNLIMITED, &check_error));
    while (event->type == NACRE_EVENT_WAIT && type != NACRE_EVENT_WAIT &&
           (nacre_run_wait(sandbox, event->timeout_ns), true));
    CHECK_INT(event->type, type);
    return event;
}

static void count_wake(void *count) { ++*(int *)count; }

TEST(calls_are_in_flight_together_and_answered_in_any_order) {
    int wakes = 0;
    nacre_sandbox *sandbox = new_sandbox(NULL);
    add_tool(sandbox, "slow", NULL, NULL);
    nacre_run_options options = {
        sizeof options, .output_events = true, .on_wake = count_wake, .user = &wakes,
        .code = NC_LIT("Promise.all([0, 1, 2].map((n) => slow({n}).then((r) => (console.log(n), r))))")};
    CHECK_OK(nacre_run_start(sandbox, &options, &check_error));
    CHECK_INT(nacre_run_start(sandbox, &options, NULL), NACRE_ESTATE);
    CHECK_INT(nacre_sandbox_allow(sandbox, NC_LIT("**"), NULL), NACRE_ESTATE);
    nacre_call *calls[3];
    for (int i = 0; i < 3; i++) calls[i] = next_event(sandbox, NACRE_EVENT_CALL)->call;
    CHECK(next_event(sandbox, NACRE_EVENT_WAIT)->timeout_ns > 0);
    for (int i = 2; i >= 0; i--) {
        echo(calls[i], NULL);
        CHECK_INT(next_event(sandbox, NACRE_EVENT_OUTPUT)->data.ptr[0], '0' + i);
    }
    check_result(next_event(sandbox, NACRE_EVENT_DONE)->result, "[{\"n\":0},{\"n\":1},{\"n\":2}]", "ooo");
    CHECK_INT(wakes, 3);
    nacre_sandbox_free(sandbox);
}

TEST(a_late_answer_never_reaches_a_later_run) {
    nacre_sandbox *sandbox = new_sandbox(NULL);
    add_tool(sandbox, "slow", NULL, NULL);
    nacre_run_options options = {sizeof options,
                                 .code = NC_LIT("var got = 0; got = await Promise.race([slow(), slow()])")};
    CHECK_OK(nacre_run_start(sandbox, &options, &check_error));
    nacre_call *first = next_event(sandbox, NACRE_EVENT_CALL)->call;
    nacre_sandbox_cancel(sandbox);
    nacre_result *result = next_event(sandbox, NACRE_EVENT_DONE)->result;
    CHECK(nacre_result_status(result) == NACRE_RUN_CANCELLED && nacre_result_exit_code(result) == 130);
    CHECK_INT(nacre_result_call(result, 0)->outcome, NACRE_OUTCOME_UNKNOWN);
    nacre_result_free(result);
    options.code = NC_LIT("[await slow(), got]");
    CHECK_OK(nacre_run_start(sandbox, &options, &check_error));
    nacre_call *second = next_event(sandbox, NACRE_EVENT_CALL)->call;
    CHECK(nacre_call_id(first) != nacre_call_id(second));
    nacre_call_return(first, NC_LIT("1"));
    nacre_call_return(second, NC_LIT("2"));
    check_result(next_event(sandbox, NACRE_EVENT_DONE)->result, "[2,0]", "o");
    nacre_sandbox_free(sandbox);
}

TEST(a_sandbox_may_be_freed_in_mid_run) {
    nacre_sandbox *sandbox = new_sandbox(NULL);
    add_tool(sandbox, "slow", NULL, NULL);
    CHECK_OK(nacre_run_start(
        sandbox, &(nacre_run_options){sizeof(nacre_run_options), .code = NC_LIT("slow(); slow(); for (;;);")},
        &check_error));
    nacre_call *call = next_event(sandbox, NACRE_EVENT_CALL)->call;
    nacre_sandbox_free(sandbox);
    CHECK(nacre_call_cancelled(call));
    nacre_call_fail(call, NC_LIT("too late"));
}

static void *take_one_event(void *sandbox) {
    const nacre_event *event = NULL;
    if (nacre_run_next(&event, sandbox, 100000, NULL) == NACRE_OK && event->type == NACRE_EVENT_CALL)
        echo(event->call, NULL);
    return (void *)event;
}

TEST(a_run_may_change_threads_after_any_event) {
    nacre_sandbox *sandbox = new_sandbox(NULL);
    add_tool(sandbox, "echo", NULL, NULL);
    nacre_str code = NC_LIT(
        "let sum = 0; for (let k = 0; k < 3; k++) { for (let i = 0; i < 1e5; i++) sum += 0.5; await echo() } sum");
    CHECK_OK(nacre_run_start(sandbox, &(nacre_run_options){sizeof(nacre_run_options), .code = code}, &check_error));
    const nacre_event *event;
    int threads = 0;
    do {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, take_one_event, sandbox) == 0 &&
              pthread_join(thread, (void **)&event) == 0 && event);
        threads++;
    } while (event->type != NACRE_EVENT_DONE);
    CHECK(threads > 4);
    check_result(event->result, "150000", "ooo");
    nacre_sandbox_free(sandbox);
}

static void *cancel(void *sandbox) {
    nacre_sandbox_cancel(sandbox);
    return NULL;
}

TEST(another_thread_can_cancel_a_run_that_computes_or_sleeps) {
    static const char *const scripts[] = {"for (;;);", "await new Promise((r) => setTimeout(r, 1e9))"};
    for (size_t i = 0; i < NC_COUNT(scripts); i++) {
        nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"cpu_ms\": null, \"wall_ms\": null}}");
        CHECK_OK(nacre_run_start(
            sandbox, &(nacre_run_options){sizeof(nacre_run_options), .code = nacre_cstr(scripts[i])}, &check_error));
        pthread_t thread;
        CHECK_INT(pthread_create(&thread, NULL, cancel, sandbox), 0);
        nacre_result *result = next_event(sandbox, NACRE_EVENT_DONE)->result;
        pthread_join(thread, NULL);
        CHECK_INT(nacre_result_status(result), NACRE_RUN_CANCELLED);
        nacre_result_free(result);
        nacre_sandbox_cancel(sandbox); /* With no run under way, this must not touch the next. */
        check_result(run_js(sandbox, "1"), "1", "");
        nacre_sandbox_free(sandbox);
    }
}

TEST(options_that_this_build_does_not_know_are_refused) {
    struct {
        nacre_options known;
        size_t newer;
    } options = {{sizeof options}, 0};
    nacre_sandbox *sandbox;
    CHECK_OK(nacre_sandbox_new(&sandbox, &options.known, &check_error));
    nacre_sandbox_free(sandbox);
    options.newer = 1;
    CHECK_INT(nacre_sandbox_new(&sandbox, &options.known, NULL), NACRE_EINVAL);
    CHECK_INT(nacre_sandbox_new(&sandbox, &(nacre_options){0}, NULL), NACRE_EINVAL);
}
