/* What a run of JavaScript gives: its value, its error, and what is left for the next run. */
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"
#include "check.h"

static void check_run(nacre_sandbox *sandbox, const char *code, const char *value, const char *out) {
    check_row("%.200s", code);
    nacre_result *result = run_js(sandbox, code);
    CHECK_STR(nacre_result_stderr(result), "");
    CHECK_INT(nacre_result_status(result), NACRE_RUN_OK);
    CHECK_STR(nacre_result_value(result), value);
    CHECK_STR(nacre_result_stdout(result), out);
    nacre_result_free(result);
}

TEST(values) {
    static const struct {
        const char *code, *value, *out;
    } rows[] = {
        {"1 + 1", "2"},
        {"", ""},
        {"const x = 1", ""},
        {"null", "null"},
        {"return {value: 1}", "{\"value\":1}"},
        {"return", ""},
        {"if (true) { for (const x of [3]) try { return x } finally { console.log('last') } } 4", "3", "last\n"},
        {"await 1; return Promise.resolve(5)", "5"},
        {"(async () => { await new Promise((r) => setTimeout(r, 1)); return 6 })()", "6"},
        {"({then(resolve) { resolve(7) }})", "7"},
        {"[2n ** 70n, -5n, 1.5, NaN, undefined, () => 1]", "[1180591620717411303424,-5,1.5,null,null,null]"},
        {"({at: new Date(0), gone: undefined, s: 'a\"\\n\\u0001\\ud800😀'})",
         "{\"at\":\"1970-01-01T00:00:00.000Z\",\"s\":\"a\\\"\\n\\u0001\xEF\xBF\xBD😀\"}"},
        {"[new Uint8Array([0, 255]), new Uint8Array(0), new Uint8Array([1, 2, 3, 4]).subarray(1)]",
         "[{\"$bytes\":\"AP8=\"},{\"$bytes\":\"\"},{\"$bytes\":\"AgME\"}]"},
        {"[new Map([['a', new Set([1])]]), new RangeError('r'), Object(2), new Proxy([1], {})]",
         "[{\"a\":[1]},{\"name\":\"RangeError\",\"message\":\"r\"},2,[1]]"},
        {"const loop = {}; loop.self = loop", ""},
        {"try { null.x } catch { } await Promise.reject(1).catch(() => {}); 'caught'", "\"caught\""},
        {"const p = Promise.reject(1), q = Promise.reject(2); await 0; p.catch(() => {}); await q.catch((n) => n)",
         "2"},
        {"void setTimeout(() => console.log('b'), 20); void setTimeout(() => console.log('a'), 1); return 1", "1",
         "a\nb\n"},
        {"let n = 0; const t = setInterval(() => { console.log(++n); if (n == 2) clearInterval(t) }, 1); return", "",
         "1\n2\n"},
        {"```js\nreturn `a`\n```\n", "\"a\""},
        {"\xEF\xBB\xBF\r\n```javascript\r\n8\r\n```\r\n", "8"},
        {"```\n9", "9"},
        {"~~~5", "-6"},
        {"#!/usr/bin/env node\n10", "10"},
        {"const f = (n) => n && 1 + f(n - 1); f(9000)", "9000"},
        {"const f = () => f(); try { f() } catch (e) { e.name }", "\"RangeError\""},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_sandbox *sandbox = new_sandbox(NULL);
        check_run(sandbox, rows[i].code, rows[i].value, rows[i].out);
        nacre_sandbox_free(sandbox);
    }
}

TEST(errors_name_their_kind_message_and_line) {
    static const struct {
        const char *code, *kind, *message;
        uint32_t line;
    } rows[] = {
        {"1;\nthrow new RangeError('too far')", "RangeError", "too far", 2},
        {"\n\nnull.x", "TypeError", "null", 3},
        {"1;\nlet let = (", "SyntaxError", "", 2},
        {"let a;\nlet a;", "SyntaxError", "", 2},
        {"```js\n1;\nmissing\n```", "ReferenceError", "missing is not defined", 3},
        {"function f() {\n  JSON.parse('{')\n}\nf()", "SyntaxError", "JSON", 2},
        {"await 1;\nthrow 'text'", "Error", "text", 2},
        {"\nPromise.reject(new Error('nobody listens')); 1", "Error", "nobody listens", 2},
        {"\n\nPromise.reject(5); 1", "Error", "5", 3},
        {"setTimeout(() => {\n  throw new TypeError('later') }, 1); 1", "TypeError", "later", 2},
        {"const unused = new Error('x');\n\nthrow 'text'", "Error", "text", 3},
        {"(async () => { throw 1 })().catch(() => {});\n\nthrow 2", "Error", "2", 3},
        {"await 1;\n\nawait import('absent')", "Error", "Cannot find", 3},
        {"\n\nawait new Response('{').json()", "SyntaxError", "JSON", 3},
        {"\ntools.absent({}); 1", "ToolError", "", 2},
        {"class Mine extends Error { name = 'Mine' }\nthrow new Mine('m')", "Mine", "m", 0},
        {"await new Promise(() => {})", "UnsettledPromise", "never settle"},
        {"const loop = []; loop.push(loop); return loop", "TypeError", "circular"},
        {"return {answer: Promise.resolve(1)}", "TypeError", "await"},
        {"throw new Proxy({}, {getPrototypeOf() { throw 1 }})", "Error", ""},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i].code);
        nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"wall_ms\": null}}");
        nacre_result *result = run_js(sandbox, rows[i].code);
        const nacre_failure *error = nacre_result_error(result);
        CHECK(error && nacre_result_status(result) == NACRE_RUN_ERROR && !nacre_result_state_lost(result));
        CHECK_INT(nacre_result_exit_code(result), 1);
        CHECK_STR(error->kind, rows[i].kind);
        CHECK_HAS(error->message, rows[i].message);
        CHECK_HAS(nacre_result_stderr(result), rows[i].message);
        CHECK_STR(nacre_result_value(result), "");
        if (rows[i].line) CHECK_INT(error->line, rows[i].line);
        nacre_result_free(result);
        check_run(sandbox, "1", "1", "");
        nacre_sandbox_free(sandbox);
    }
}

TEST(globals_last_and_may_be_declared_again) {
    static const char *const forms[] = {"let x = () => %zu", "const x = () => %zu", "var x = () => %zu",
                                        "function x() { return %zu }", "const {x} = {x: () => %zu}"};
    nacre_sandbox *sandbox = new_sandbox(NULL);
    check_run(sandbox, "function latest() { return x() } class Kept {}", "", "");
    for (size_t i = 0; i < NC_COUNT(forms) * NC_COUNT(forms) * 2; i++) {
        char code[64], number[8];
        (void)snprintf(code, sizeof code, forms[(i % 2 ? i / 2 : i / 2 / NC_COUNT(forms)) % NC_COUNT(forms)], i);
        (void)snprintf(number, sizeof number, "%zu", i);
        check_run(sandbox, code, "", "");
        check_run(sandbox, "latest()", number, "");
    }
    nacre_result_free(run_js(sandbox, "const broken = missing()"));
    check_run(sandbox, "const broken = 1; class Kept { static n = 2 } broken + Kept.n", "3", "");
    check_run(sandbox, "enum E { A }; namespace N { export const a = 1 }; return", "", "");
    check_run(sandbox, "enum E { B }; namespace N { export const b = 1 }; [E.A, N.a, E.B]", "[null,null,0]", "");
    nacre_result *result;
    nacre_run_options fresh = {sizeof fresh, .code = NC_LIT("typeof latest"), .fresh = true};
    CHECK_OK(nacre_run(&result, sandbox, &fresh, &check_error));
    CHECK_STR(nacre_result_shown_value(result), "undefined");
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
}

TEST(a_line_is_always_in_this_runs_source) {
    nacre_sandbox *sandbox = new_sandbox(NULL);
    check_run(sandbox, "\n\n\n\nfunction fail() { throw new Error('x') }", "", "");
    nacre_result *result = run_js(sandbox, "\nfail()");
    CHECK_INT(nacre_result_error(result)->line, 2);
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
}

TEST(a_stopped_run_keeps_the_globals_and_nothing_of_it_fires_later) {
    static const char *const endings[] = {
        "for (;;) try { for (;;); } catch { } finally { }",
        "await new Promise(() => { for (;;); })",
        "for (;;) new Promise(() => { for (;;); })",
        "for (;;) await 0",
        "await new Promise((r) => setTimeout(r, 1e9))",
        "/(a*)*b/.test('a'.repeat(50))",
        "throw 1",
    };
    for (size_t i = 0; i < NC_COUNT(endings); i++) {
        char code[256];
        (void)snprintf(code, sizeof code,
                       "setTimeout(() => console.log('late'), 3e5); Promise.reject(1).catch(() => {}); kept++; %s",
                       endings[i]);
        nacre_sandbox *sandbox = new_sandbox(NULL);
        check_run(sandbox, "let kept = 1; clearTimeout(setTimeout(() => {}))", "", "");
        check_row("%s", endings[i]);
        bool sleeps = strstr(endings[i], "1e9");
        CHECK_OK(nacre_sandbox_set_limit(sandbox, nacre_cstr(sleeps ? "wall_ms" : "steps"), sleeps ? 300 : 3000000,
                                         &check_error));
        nacre_result *result = run_js(sandbox, code);
        CHECK(nacre_result_status(result) != NACRE_RUN_OK && !nacre_result_state_lost(result));
        nacre_result_free(result);
        CHECK_OK(nacre_sandbox_set_limit(sandbox, NC_LIT("wall_ms"), 60000, &check_error));
        check_run(sandbox, "await new Promise((r) => setTimeout(r, 1)); kept", "2", "");
        nacre_sandbox_free(sandbox);
    }
}

TEST(a_run_may_be_stopped_at_any_step) {
    nacre_sandbox *sandbox = new_sandbox(NULL);
    for (int64_t steps = 0, is_done = false; !is_done; steps += 1 + steps / 16) {
        CHECK_OK(nacre_sandbox_set_limit(sandbox, NC_LIT("steps"), steps, &check_error));
        nacre_result *result;
        nacre_run_options options = {sizeof options, .fresh = true,
                                     .code = NC_LIT("console.log({a: await new Promise((r) => setTimeout(r, 0, 1))})")};
        CHECK_OK(nacre_run(&result, sandbox, &options, &check_error));
        is_done = nacre_result_status(result) == NACRE_RUN_OK;
        CHECK(is_done || nacre_result_status(result) == NACRE_RUN_LIMIT);
        nacre_result_free(result);
        CHECK_OK(nacre_sandbox_set_limit(sandbox, NC_LIT("steps"), NACRE_UNLIMITED, &check_error));
        check_run(sandbox, "console.log({b: await new Promise((r) => setTimeout(r, 0, 2))})", "", "{ b: 2 }\n");
    }
    nacre_sandbox_free(sandbox);
}

TEST(filling_the_memory_loses_the_globals_but_not_the_sandbox) {
    nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"memory_mb\": 16}}");
    nacre_result *result =
        run_js(sandbox, "var hoard = []; for (;;) try { hoard.push(new Uint8Array(1e5)) } catch { }");
    CHECK_STR(nacre_result_error(result)->kind, "memory_mb");
    CHECK(nacre_result_state_lost(result));
    nacre_result_free(result);
    check_run(sandbox, "typeof hoard", "\"undefined\"", "");
    nacre_sandbox_free(sandbox);
}

TEST(each_interpreter_has_its_own_random_numbers) {
    nacre_result *results[2];
    for (int i = 0; i < 2; i++) {
        nacre_sandbox *sandbox = new_sandbox(NULL);
        results[i] = run_js(sandbox, "Math.random()");
        nacre_sandbox_free(sandbox);
    }
    CHECK(!nc_str_eq(nacre_result_value(results[0]), nacre_result_value(results[1])));
    nacre_result_free(results[0]);
    nacre_result_free(results[1]);
}

TEST(a_script_of_a_mebibyte_runs) {
    nc_buf code = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_adds(&code, "let sum = 0;\n");
    for (int i = 0; i < 40000; i++) nc_buf_addf(&code, "const v%d = 1; sum += v%d;\n", i, i);
    CHECK(code.len > 1 << 20);
    nacre_sandbox *sandbox = new_sandbox(NULL);
    check_run(sandbox, code.ptr, "40000", "");
    nacre_sandbox_free(sandbox);
    nc_buf_dispose(&code);
}

TEST(output_past_the_limit_loses_its_middle) {
    nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"output_bytes\": 100}}");
    nacre_result *result = run_js(
        sandbox, "console.error('warning'); console.log('start ' + 'é'.repeat(1e6) + ' end'); return 'x'.repeat(500)");
    CHECK(nacre_result_truncated(result) && nacre_result_status(result) == NACRE_RUN_OK);
    CHECK_STR(nacre_result_stdout(result), "start éééééééé\n[... 1999968 bytes cut ...]\néééééééé end\n");
    CHECK_STR(nacre_result_stderr(result), "warning\n");
    CHECK_INT(nacre_result_value(result).len, 502);
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
}

TEST(the_text_for_a_model) {
    static const struct {
        const char *code, *text;
    } rows[] = {
        {"'bare'", "bare"},
        {"console.log('printed'); 'hidden'", "printed"},
        {"console.log('printed'); return ['shown']", "printed\n[\"shown\"]"},
        {"undefined", "(no output)"},
        {"console.log(1); console.warn(2)", "1\n[stderr]\n2"},
        {"for (;;);", "[error] steps: the run took more than 1000000 steps (limit steps)"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_sandbox *sandbox = new_sandbox("{\"limits\": {\"steps\": 1000000}}");
        nacre_result *result = run_js(sandbox, rows[i].code);
        nacre_bytes text;
        CHECK_OK(nacre_result_text(&text, result, &check_error));
        CHECK_STR(nacre_cstr(text.ptr), rows[i].text);
        nacre_bytes_free(&text);
        nacre_result_free(result);
        nacre_sandbox_free(sandbox);
    }
}
