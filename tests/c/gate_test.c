#include <glob.h>
#include <stdio.h>

#include "check.h"
#include "gate/gate.h"
#include "gate/regex.h"
#include "gate/schema.h"

static nc_arena arena;
static nc_gate *gate;
static nc_decision decision;

/* Rows write ' for ". */
static nacre_str json(const char *text) {
    nacre_str copy = nc_arena_copy(&arena, nacre_cstr(text));
    for (char *quote; (quote = strchr(copy.ptr, '\'')) != NULL;) *quote = '"';
    return copy;
}

static nacre_status open_gate(const char *grants, const char *schema) {
    static nc_document policy;
    nc_gate_free(gate);
    nc_arena_dispose(&arena);
    gate = nc_gate_new();
    CHECK_OK(nc_document_parse(&policy, &arena, NC_LIT("p.json"), json(grants), &check_error));
    nacre_status status = nc_gate_load(gate, &policy, &policy.root, &check_error);
    return status ? status
                  : nc_gate_add_tool(gate, &(nacre_tool){.name = NC_LIT("a.pay"), .input_schema = json(schema)},
                                     &check_error);
}

static nc_tool_code call(const char *args, int64_t now) {
    nc_buf_dispose(&decision.text);
    CHECK_OK(nc_gate_decide(&decision, gate, &(nc_request){NC_LIT("a.pay"), json(args), now, true}));
    return decision.code;
}

/* y, n, or ? if it is refused both as it is and under `not`. */
static char truth(const char *tests, const char *value) {
    char grants[512], args[256];
    (void)snprintf(grants, sizeof grants, "[{'tool':'**','where':{'x':%s}},{'tool':'*.p*','where':{'not':{'x':%s}}}]",
                   tests, tests);
    (void)snprintf(args, sizeof args, value ? "{'x':%s}" : "{%s}", value ? value : "");
    CHECK_OK(open_gate(grants, ""));
    return call(args, 0) != NC_TOOL_OK ? '?' : "yn"[decision.grant];
}

TEST(where_tests) {
    static const char *const rows[][3] = {
        {"{'eq':5}", "5.0", "y"},
        {"{'eq':5}", "'5'", "?"},
        {"{'eq':1}", "true", "?"},
        {"{'ne':5}", NULL, "?"},
        {"{'ne':null}", "1", "y"},
        {"{'le':9007199254740992}", "9007199254740993", "n"},
        {"{'lt':10000}", "9999.99999999999999999", "n"},
        {"{'gt':0}", "1e-400", "?"},
        {"{'gt':0}", "1e400", "?"},
        {"{'ge':-1.5}", "-1.50", "y"},
        {"{'gt':0}", "5e-324", "y"},
        {"{'in':['a','b']}", "'c'", "n"},
        {"{'not_in':[1]}", "'1'", "?"},
        {"{'starts_with':'ab'}", "'abc'", "y"},
        {"{'ends_with':'ab'}", "'abc'", "n"},
        {"{'contains':'b'}", "'abc'", "y"},
        {"{'contains':2}", "[1,2]", "y"},
        {"{'exists':true}", NULL, "n"},
        {"{'each':{'le':2}}", "[1,'a']", "?"},
        {"{'each':{'le':2}}", "['a',3]", "n"},
        {"{'host':'*.a.com'}", "'https://X.A.com:8/p'", "y"},
        {"{'host':'*.a.com'}", "'https://xa.com'", "n"},
        {"{'host':'a.com'}", "'https://a.com@b.com'", "?"},
        {"{'host':'a.com'}", "'https://a.com\\\\.b.com'", "?"},
        {"{'host':'a.com'}", "'https://a.com./'", "?"},
        {"{'host':'10.0.0.1'}", "'http://10.1/'", "?"},
        {"{'under':'/d'}", "'/d/a/../b'", "y"},
        {"{'under':'/d'}", "'/d-x'", "n"},
        {"{'under':'/d'}", "'/d/../e'", "?"},
        {"{'under':'/d'}", "'/D/a'", "?"},
        {"{'under':'/d'}", "'/d/%2e%2e/e'", "?"},
        {"{'under':'/d'}", "'/d/a\\u0000'", "?"},
        {"{'under':'/d'}", "'https://h/d/a?q'", "y"},
        {"{'under':'https://h/d'}", "'https://h/d/..;/e'", "?"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%zu: %s", i, rows[i][0]);
        CHECK_INT(truth(rows[i][0], rows[i][1]), rows[i][2][0]);
    }
}

TEST(configuration_errors) {
    static const char *const rows[][3] = {
        {"[{'tool':'a/*'}]", "", "write \"a.*\""},
        {"[{'tool':'a**'}]", "", "whole segment"},
        {"[{'tool':'a.'}]", "", "empty segment"},
        {"['a']", "", "a grant is an object"},
        {"[{}]", "", "needs a \"tool\""},
        {"[{'tool':'a','rate':'1/w'}]", "", "p.json:1:21"},
        {"[{'tool':'a','max_total':{'x':-1}}]", "", "zero or more"},
        {"[{'tool':'a','where':{'x':5}}]", "", "object of tests"},
        {"[{'tool':'a','where':{'x':{'lte':5}}}]", "", "did you mean"},
        {"[{'tool':'a','where':{'x':{'le':'5'}}}]", "", "without quotes"},
        {"[{'tool':'a','where':{'x':{'host':'http://a'}}}]", "", "expected a host"},
        {"[{'tool':'a','where':{'x':{'under':'/a/*'}}}]", "", "expected a folder"},
        {"[{'tool':'a','where':{'/~2':{'eq':1}}}]", "", "~0"},
        {"[{'tool':'a','where':{'any_of':[]}}]", "", "never holds"},
        {"[]", "{'type':'dict'}", "input_schema: type: expected"},
        {"[]", "{'$ref':'#/no'}", "not in this schema"},
        {"[]", "{'pattern':'(a)\\\\1'}", "back reference"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%zu", i);
        CHECK_INT(open_gate(rows[i][0], rows[i][1]), NACRE_ECONFIG);
        CHECK_HAS(nacre_cstr(check_error.message), rows[i][2]);
    }
}

TEST(budgets_follow_a_model) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        uint64_t random = seed;
        int64_t now = 0, cents = 0, times[20], calls = 0, spare = 0;
        CHECK_OK(open_gate("[{'tool':'a.*','where':{'x':{'le':0.3}},'max_calls':20,'max_total':{'x':2.5},'rate':'3/"
                           "10ms'},{'tool':'a.pay','max_calls':2}]",
                           ""));
        for (int i = 0; i < 100; i++) {
            char args[32];
            uint32_t amount = check_random(&random, 40);
            now += check_random(&random, 4);
            (void)snprintf(args, sizeof args, "{'x':0.%02u}", amount);
            bool first =
                amount <= 30 && calls < 20 && cents + amount <= 250 && (calls < 3 || now - times[calls - 3] >= 10);
            CHECK_INT(call(args, now * 1000000) == NC_TOOL_OK ? decision.grant : -1, first ? 0 : spare++ < 2 ? 1 : -1);
            if (first) times[calls++] = now;
            if (first) cents += amount;
        }
    }
}

static const char rich_schema[] =
    "{'properties':{'n':{'type':'string','default':null},'o':{'default':{},'properties':{'k':{'default':2}}},"
    "'b':{'type':'string','format':'binary'},'u':{'uniqueItems':true},'s':{'not':{'pattern':'(?=a)'}}},'"
    "unevaluatedProperties':false}";

TEST(the_handler_gets_what_was_checked) {
    CHECK_OK(open_gate("[{'tool':'**'}]", rich_schema));
    call("{'b':{'$bytes':'AA=='},'u':[5.0,0.1000000000000000001,1e21]}", 0);
    CHECK_STR(nc_buf_str(&decision.text), json("{'b':{'$bytes':'AA=='},'u':[5,0.1,1e+21],'o':{'k':2}}").ptr);
    CHECK_OK(open_gate("[{'tool':'**'}]", "{'not':{'$ref':'#'}}"));
    CHECK_INT(call("{}", 0), NC_TOOL_INVALID_ARGUMENTS);
    CHECK_OK(open_gate("[]", ""));
    CHECK_INT(call("{}", 0), NC_TOOL_UNKNOWN);
    CHECK_STR(nc_buf_str(&decision.text), "there is no tool \"a.pay\"");
}

TEST(declarations) {
    CHECK_OK(open_gate("[{'tool':'**'}]",
                       "{'required':['a'],'properties':{'a':{'description':'x*/\\ny','minimum':1,'type':'integer'},"
                       "'b-c':{'allOf':[{'enum':[1,2]},{'const':1}]},'d':{'type':'array','items':{'$ref':'#'}}}}"));
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_tool_write_declaration(&text, nc_gate_find_granted(gate, NC_LIT("a.pay")));
    CHECK_STR(nc_buf_str(&text),
              "declare namespace tools.a {\nfunction pay(args: {\n  /** x*  y @minimum 1 */ a: number;\n"
              "  \"b-c\"?: (1 | 2) & (1);\n  d?: Array<unknown>;\n}): Promise<unknown>;\n}");
    nc_buf_dispose(&text);
}

TEST(declarations_of_odd_names) {
    static const char *const rows[][3] = {
        {"plain", "tools {\nfunction plain(", "}"},
        {"mail.delete", "tools.mail {\nfunction call(", "export { call as delete };\n}"},
        {"get-weather", "tools {\nfunction call(", "export { call as \"get-weather\" };\n}"},
        {"x.my-server.2fa", "tools.x {\nfunction call(", "export { call as \"my-server.2fa\" };\n}"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nc_buf text = nc_buf_make(NULL, SIZE_MAX);
        nc_tool_write_declaration(&text, &(nc_tool){nacre_cstr(rows[i][0])});
        CHECK_HAS(nc_buf_str(&text), rows[i][1]);
        CHECK_HAS(nc_buf_str(&text), rows[i][2]);
        nc_buf_dispose(&text);
    }
}

TEST(types_keep_tuples_and_combinators) {
    static const char *const rows[][2] = {
        {"{'prefixItems':[{'type':'string'},{'enum':[1,2]}],'minItems':1,'items':false}", "[string, (1 | 2)?]"},
        {"{'type':'array','items':[{'type':'null'}],'additionalItems':{'type':'integer'}}",
         "[(null)?, ...Array<number>]"},
        {"{'prefixItems':[true,true],'minItems':2,'maxItems':2}", "[unknown, unknown]"},
        {"{'properties':{'a':{}},'oneOf':[{'required':['a']},{'required':['b']}]}",
         "({ a?: unknown; }) & ({ a: unknown; } | { b: unknown; })"},
        {"{'properties':{'a':{}},'additionalProperties':{'type':'string'}}",
         "{ a?: unknown; [key: string]: unknown; }"},
        {"{'type':'string','enum':['a']}", "'a'"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nc_buf text = nc_buf_make(NULL, SIZE_MAX);
        const nc_schema *schema;
        CHECK_OK(nc_schema_compile(&schema, &arena, json(rows[i][0]), &check_error));
        nc_schema_write_type(&text, schema);
        CHECK_STR(nc_buf_str(&text), json(rows[i][1]).ptr);
        nc_buf_dispose(&text);
    }
}

TEST(defaults_are_filled_at_every_depth) {
    CHECK_OK(open_gate("[{'tool':'**'}]",
                       "{'properties':{'t':{'prefixItems':[{'$ref':'#/$defs/a'}],'items':{'$ref':'#/$defs/b'}},'n':{}},"
                       "'patternProperties':{'^p':{'$ref':'#/$defs/a'}},'additionalProperties':{'$ref':'#/$defs/b'},"
                       "'$defs':{'a':{'properties':{'a':{'default':1}}},'b':{'properties':{'b':{'default':2}}}}}"));
    call("{'t':[{},{}],'n':{},'p1':{},'z':{}}", 0);
    CHECK_STR(nc_buf_str(&decision.text), json("{'t':[{'a':1},{'b':2}],'n':{},'p1':{'a':1},'z':{'b':2}}").ptr);
}

TEST(bytes_have_one_spelling) {
    static const char *const good[] = {"''", "'AA=='", "'AAE='", "'+/+/'"};
    static const char *const bad[] = {"'A'",    "'AA'",       "'AB=='", "'AAB='",   "'A==='",
                                      "'===='", "'AA==AA=='", "'-_-_'", "'AA\\nA'", "5"};
    CHECK_OK(open_gate("[{'tool':'**','max_calls':4.0}]", ""));
    for (size_t i = 0; i < NC_COUNT(good) + NC_COUNT(bad); i++) {
        char args[64];
        (void)snprintf(args, sizeof args, "{'x':[{'$bytes':%s}]}",
                       i < NC_COUNT(good) ? good[i] : bad[i - NC_COUNT(good)]);
        check_row("%s", args);
        CHECK_INT(call(args, 0), i < NC_COUNT(good) ? NC_TOOL_OK : NC_TOOL_INVALID_ARGUMENTS);
    }
    CHECK_HAS(nc_buf_str(&decision.text), "x[0] must have standard base64");
}

TEST(costly_checks_end_at_the_limit) {
    static const char *const rows[][2] = {
        {"{'properties':{'x':{'pattern':'(a{1,99}){1,99}b'}}}", "await tools.t({x: 'a'.repeat(1e6)})"},
        {"{'additionalProperties':{'allOf':[{'$ref':'#'},{'$ref':'#'}]}}",
         "let x = {}; for (let i = 0; i < 60; i++) x = {x}; await tools.t(x)"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        nacre_sandbox *sandbox = new_sandbox("{\"grants\":[{\"tool\":\"t\"}],\"limits\":{\"cpu_ms\":100}}");
        nacre_tool tool = {.size = sizeof tool, .name = NC_LIT("t"), .input_schema = json(rows[i][0])};
        CHECK_OK(nacre_sandbox_add_tool(sandbox, &tool, &check_error));
        nacre_result *result = run_js(sandbox, rows[i][1]);
        CHECK_INT(nacre_result_status(result), NACRE_RUN_LIMIT);
        CHECK_STR(nacre_result_error(result)->kind, "cpu_ms");
        nacre_result_free(result);
        nacre_sandbox_free(sandbox);
    }
}

TEST(many_tools_keep_their_own_grants) {
    CHECK_OK(open_gate("[{'tool':'t.**.x*5'}]", ""));
    for (int i = 0; i < 10000; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "t.x%d", i);
        if (i % 10 == 0) CHECK_OK(nc_gate_allow(gate, nacre_cstr(name), &check_error));
        CHECK_OK(nc_gate_add_tool(gate, &(nacre_tool){.name = nacre_cstr(name)}, &check_error));
        CHECK_INT(nc_gate_find_granted(gate, nacre_cstr(name)) != NULL, i % 5 == 0);
    }
    CHECK_INT(nc_gate_add_tool(gate, &(nacre_tool){.name = NC_LIT("t.x1")}, &check_error), NACRE_ECONFIG);
    CHECK_INT(nc_gate_add_tool(gate, &(nacre_tool){.name = NC_LIT("t.*")}, &check_error), NACRE_ECONFIG);
}

static bool stop(nc_meter *meter) { return meter->left >= 0; }

TEST(a_stop_charges_nothing) {
    for (int by_meter = 0; by_meter < 2; by_meter++) {
        CHECK_OK(open_gate("[{'tool':'**','max_calls':1}]", rich_schema));
        for (size_t n = 1;; n++) {
            nc_heap heap = {.limit = SIZE_MAX, .fail_in = by_meter ? 0 : n};
            nc_meter meter = {by_meter ? (int64_t)n : INT64_MAX, stop};
            nc_decision got;
            nacre_status status = nc_gate_decide(
                &got, gate, &(nc_request){NC_LIT("a.pay"), json("{'s':'b','u':[{},1.5]}"), 0, true, &heap, &meter});
            nc_buf_dispose(&got.text);
            CHECK(heap.used == 0 && (status == NACRE_OK) == (got.code == NC_TOOL_OK));
            if (status == NACRE_OK) break;
        }
        CHECK_INT(call("{}", 0), NC_TOOL_BUDGET);
    }
}

static void add_pattern(nc_buf *out, uint64_t *random, int depth) {
    static const char *const atoms[] = {"a",   "b+",   ".",           "[^a]*", "^",       "$",
                                        "\\b", "\\w?", "\\p{L}{1,2}", "|",     "\xC3\xA9"};
    static const char *const groups[][2] = {{"(", ")*"},  {"(?:", "){2}"}, {"(?=", ")"},
                                            {"(?!", ")"}, {"(?<=", ")"},   {"(?<!", ")"}};
    for (uint32_t n = 1 + check_random(random, 3); n--;) {
        uint32_t pick = check_random(random, NC_COUNT(atoms) + (depth ? NC_COUNT(groups) : 0));
        nc_buf_adds(out, pick < NC_COUNT(atoms) ? atoms[pick] : groups[pick - NC_COUNT(atoms)][0]);
        if (pick < NC_COUNT(atoms)) continue;
        add_pattern(out, random, depth - 1);
        nc_buf_adds(out, groups[pick - NC_COUNT(atoms)][1]);
    }
}

TEST(patterns_agree_with_javascript) {
    static const char *const texts[] = {"", "a", "ab", "bba a", "\xC3\xA9 ab", "-b-"};
    nacre_sandbox *sandbox = new_sandbox(NULL);
    uint64_t random = 1;
    for (int i = 0; i < 3000; i++) {
        nc_buf pattern = nc_buf_make(NULL, SIZE_MAX);
        nc_work work = {&arena};
        nc_regex *regex;
        char code[4096];
        add_pattern(&pattern, &random, 2);
        (void)snprintf(code, sizeof code, "return /%s/u.test('%s')", pattern.ptr, texts[i % 6]);
        check_row("%s", code);
        CHECK(!nc_regex_compile(&regex, nc_buf_str(&pattern), &work));
        nacre_result *result = run_js(sandbox, code);
        CHECK_STR(nacre_result_value(result),
                  nc_regex_search(regex, nacre_cstr(texts[i % 6]), &work) ? "true" : "false");
        nacre_result_free(result);
        nc_buf_dispose(&pattern);
    }
    nacre_sandbox_free(sandbox);
}

/* Returns how many cases ran. */
static size_t run_group(const char *file, const nc_json *group) {
    /* Beside refRemote.json and vocabulary.json, these need a remote schema. */
    static const char *const left_out[] = {"strict-tree schema, guards against misspelled properties",
                                           "tests for implementation dynamic anchor and reference link",
                                           "$ref and $dynamicAnchor are independent of order - $defs first",
                                           "$ref and $dynamicAnchor are independent of order - $ref first",
                                           "$ref to $dynamicRef finds detached $dynamicAnchor"};
    nacre_str name = nc_json_get(group, "description")->text;
    for (size_t i = 0; i < NC_COUNT(left_out); i++)
        if (nc_str_is(name, left_out[i])) return 0;
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    const nc_schema *schema;
    const nc_json *tests = nc_json_get(group, "tests");
    nc_json_write(&text, nc_json_get(group, "schema"), NULL);
    check_row("%s: %.*s", file, NC_FMT(name));
    CHECK_OK(nc_schema_compile(&schema, &arena, nc_buf_str(&text), &check_error));
    for (const nc_json *test = tests->array.items; test < tests->array.items + tests->array.count; test++) {
        nc_work work = {&arena};
        CHECK_INT(nc_schema_check(schema, nc_json_get(test, "data"), &text, &work),
                  nc_json_get(test, "valid")->type == NC_JSON_TRUE);
        CHECK(!work.halt);
    }
    nc_buf_dispose(&text);
    return tests->array.count;
}

TEST(json_schema_suite) {
    static char source[1 << 20];
    glob_t files;
    size_t cases = 0;
    if (glob("../shared/json-schema-suite/draft2020-12/*.json", 0, NULL, &files))
        check_skip("the JSON Schema test suite is not beside the repository");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        if (strstr(files.gl_pathv[i], "refRemote.json") || strstr(files.gl_pathv[i], "vocabulary.json")) continue;
        FILE *file = fopen(files.gl_pathv[i], "rb");
        CHECK(file);
        nacre_str text = {source, fread(source, 1, sizeof source, file)};
        (void)fclose(file);
        nc_document groups;
        CHECK_OK(nc_document_parse(&groups, &arena, NC_LIT(""), text, &check_error));
        for (uint32_t g = 0; g < groups.root.array.count; g++)
            cases += run_group(files.gl_pathv[i], &groups.root.array.items[g]);
    }
    globfree(&files);
    printf("JSON Schema suite: %zu cases\n", cases);
}
