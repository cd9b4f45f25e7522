/* Forks, children and saved policies, against a model that keeps one ledger for each level. */
#include <stdio.h>

#include "check.h"
#include "sandbox/sandbox.h"

enum { TOOLS = 4, RULES = 3, MOST_MEMBERS = 12 };

static const char *const tool_names[TOOLS] = {"a.x", "a.y", "b.x", "c"};
static const struct {
    const char *text;
    unsigned tools; /* a bit for each that it matches */
} patterns[] = {{"**", 15}, {"**", 15}, {"a.*", 3}, {"*.x", 5}, {"a.x", 1}, {"b.**", 4}, {"*", 8}};

typedef struct {
    unsigned tools, after;
    int64_t bound, calls, total; /* a grant needs n <= bound; a guard applies if n >= bound */
    bool denies;
} rule;

typedef struct level {
    struct level *parent;
    rule grants[RULES], guards[RULES];
    size_t grant_count, guard_count;
} level;

static uint64_t seed;
static uint32_t pick(uint32_t bound) { return check_random(&seed, bound); }

static unsigned add_pattern(nc_buf *out, const char *before, uint32_t which) {
    nc_buf_addf(out, "%s\"%s\"", before, patterns[which].text);
    return patterns[which].tools;
}

static void draw_policy(nc_buf *out, level *l) {
    l->grant_count = 1 + pick(RULES);
    l->guard_count = pick(RULES);
    nc_buf_adds(out, "{\"grants\":[");
    for (rule *r = l->grants; r < l->grants + l->grant_count; r++) {
        *r = (rule){add_pattern(out, "{\"tool\":", pick(NC_COUNT(patterns))), 0, 4 + pick(8), pick(40), pick(150)};
        nc_buf_addf(out, ",\"where\":{\"n\":{\"le\":%d}},\"max_calls\":%d,\"max_total\":{\"n\":%d}},", (int)r->bound,
                    (int)r->calls, (int)r->total);
    }
    nc_buf_adds(out, "],\"guards\":[");
    for (rule *r = l->guards; r < l->guards + l->guard_count; r++) {
        *r = (rule){add_pattern(out, "{\"tool\":", pick(NC_COUNT(patterns))), .bound = pick(10), .denies = pick(2)};
        if (pick(2)) r->after = add_pattern(out, ",\"after\":", 2 + pick(NC_COUNT(patterns) - 2));
        nc_buf_addf(out, ",\"where\":{\"n\":{\"ge\":%d}},\"then\":\"%s\"},", (int)r->bound, r->denies ? "deny" : "ask");
    }
    nc_buf_adds(out, "]}");
}

static rule *first_grant(level *l, unsigned tool, int64_t n) {
    for (rule *r = l->grants; r < l->grants + l->grant_count; r++)
        if ((r->tools & tool) && n <= r->bound && r->calls > 0 && n <= r->total) return r;
    return NULL;
}

static bool is_named(const level *l, unsigned tool) {
    unsigned named = 0;
    for (size_t i = 0; i < l->grant_count; i++) named |= l->grants[i].tools;
    return (named & tool) && (!l->parent || is_named(l->parent, tool));
}

/* Gives u for unknown, n for no, ? if it asks, or y. */
static char model_decides(level *own, unsigned *marks, unsigned tool, int64_t n, bool is_approved) {
    bool asks = false;
    if (!is_named(own, tool)) return 'u';
    for (level *l = own; l; l = l->parent) {
        if (!first_grant(l, tool, n)) return 'n';
        for (const rule *r = l->guards; r < l->guards + l->guard_count; r++) {
            if (!(r->tools & tool) || n < r->bound || (r->after && !(r->after & *marks))) continue;
            if (r->denies) return 'n';
            asks = true;
        }
    }
    if (asks && !is_approved) return '?';
    for (level *l = own; l; l = l->parent) {
        rule *r = first_grant(l, tool, n);
        r->calls--;
        r->total -= n;
    }
    *marks |= tool;
    return 'y';
}

static char gate_decides(nc_gate *gate, const char *tool, int64_t n, bool is_approved) {
    char args[32];
    (void)snprintf(args, sizeof args, "{\"n\":%d}", (int)n);
    nc_request request = {nacre_cstr(tool), nacre_cstr(args), nc_now(), true};
    nc_decision decision;
    if (nc_gate_decide(&decision, gate, &request) != NACRE_OK) return '!';
    nc_digest fingerprint = decision.fingerprint;
    request.approved = &fingerprint;
    nc_decision_dispose(&decision);
    if (decision.asks && is_approved && nc_gate_decide(&decision, gate, &request) != NACRE_OK) return '!';
    nc_decision_dispose(&decision);
    return decision.code == NC_TOOL_OK ? 'y' : decision.asks ? '?' : decision.code == NC_TOOL_UNKNOWN ? 'u' : 'n';
}

static nacre_sandbox *with_tools(nacre_sandbox *sandbox) {
    for (size_t i = 0; i < TOOLS; i++)
        CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), nacre_cstr(tool_names[i])},
                                        &check_error));
    return sandbox;
}

/* With no policy, a fork. */
static nacre_sandbox *derive(nacre_sandbox *origin, const char *policy) {
    nacre_sandbox *sandbox;
    nacre_options options = {sizeof options, nacre_cstr(policy)};
    CHECK_OK(nc_sandbox_derive(&sandbox, origin, policy ? &options : NULL, &check_error));
    return sandbox;
}

/* Frees the sandbox. Tools may come before or after the saved policy. */
static nacre_sandbox *save_and_load(nacre_sandbox *sandbox, bool tools_come_first) {
    nc_buf saved = nc_buf_make(NULL, SIZE_MAX);
    nc_gate_write(&saved, sandbox->gate);
    nacre_sandbox_free(sandbox);
    sandbox = tools_come_first ? with_tools(new_sandbox(NULL)) : new_sandbox(NULL);
    CHECK_OK(nc_gate_read(sandbox->gate, nc_buf_str(&saved), false, &check_error));
    nc_buf_dispose(&saved);
    return tools_come_first ? sandbox : with_tools(sandbox);
}

static void compare_calls(nacre_sandbox *sandbox, level *l, unsigned *marks, size_t seen[128]) {
    for (int i = 0; i < 4; i++) {
        uint32_t tool = pick(TOOLS), n = pick(10), is_approved = pick(2);
        char expected = model_decides(l, marks, 1U << tool, n, is_approved);
        CHECK_INT(gate_decides(sandbox->gate, tool_names[tool], n, is_approved), expected);
        CHECK_INT(nc_gate_find_granted(sandbox->gate, nacre_cstr(tool_names[tool])) != NULL, expected != 'u');
        seen[(int)expected]++;
    }
}

TEST(no_fork_or_child_gets_what_an_ancestor_would_refuse) {
    size_t seen[128] = {0};
    for (uint64_t round = 0; round < 1000; round++) {
        level levels[MOST_MEMBERS] = {0}, *own[MOST_MEMBERS];
        nacre_sandbox *members[MOST_MEMBERS];
        unsigned marks = 0;
        seed = round;
        check_row("seed %d", (int)round);
        for (uint32_t count = 0; count < MOST_MEMBERS; count++) {
            uint32_t origin = count ? pick(count) : 0;
            bool is_fork = count && pick(3) == 0;
            nc_buf policy = nc_buf_make(NULL, SIZE_MAX);
            levels[count].parent = count ? own[origin] : NULL;
            own[count] = is_fork ? own[origin] : &levels[count];
            if (!is_fork) draw_policy(&policy, own[count]);
            members[count] = count ? derive(members[origin], policy.ptr) : with_tools(new_sandbox(policy.ptr));
            nc_buf_dispose(&policy);
            for (uint32_t i = 0; i <= count; i++) compare_calls(members[i], own[i], &marks, seen);
        }
        uint32_t survivor = pick(MOST_MEMBERS);
        for (uint32_t i = 0; i < MOST_MEMBERS; i++)
            if (i != survivor) nacre_sandbox_free(members[i]);
        for (int i = 0; i < 4; i++) {
            compare_calls(members[survivor], own[survivor], &marks, seen);
            members[survivor] = save_and_load(members[survivor], i % 2);
        }
        nacre_sandbox_free(members[survivor]);
    }
    CHECK(seen['y'] > 5000 && seen['n'] > 5000 && seen['u'] > 5000 && seen['?'] > 2000);
}

static void *spend(void *sandbox) {
    uintptr_t allowed = 0;
    for (int i = 0; i < 5000; i++) allowed += gate_decides(((nacre_sandbox *)sandbox)->gate, "c", 1, false) == 'y';
    return (void *)allowed; /* NOLINT(performance-no-int-to-ptr) */
}

TEST(relatives_on_threads_share_one_budget) {
    nacre_sandbox *root = with_tools(
        new_sandbox("{\"grants\":[{\"tool\":\"c\",\"max_calls\":3000},{\"tool\":\"c\",\"max_total\":{\"n\":4000}}]}"));
    nacre_sandbox *relatives[4];
    pthread_t threads[4];
    uintptr_t allowed = 0;
    for (int i = 0; i < 4; i++) relatives[i] = derive(root, i % 2 ? "{\"grants\":[{\"tool\":\"**\"}]}" : NULL);
    CHECK_INT(nacre_sandbox_allow(root, NC_LIT("**"), &check_error), NACRE_ESTATE);
    nacre_sandbox_free(root);
    for (int i = 0; i < 4; i++) CHECK_INT(pthread_create(&threads[i], NULL, spend, relatives[i]), 0);
    for (int i = 0; i < 4; i++) {
        void *count;
        pthread_join(threads[i], &count);
        allowed += (uintptr_t)count;
        nacre_sandbox_free(relatives[i]);
    }
    CHECK_INT(allowed, 7000);
}

TEST(a_child_cannot_widen_or_learn_of_other_tools) {
    static const char *const widening[][2] = {
        {"{\"limits\":{\"cpu_ms\":501}}", "cannot raise a limit"},
        {"{\"limits\":{\"memory_mb\":null}}", "cannot raise a limit"},
        {"{\"mounts\":[{\"host\":\".\"}]}", "cannot mount"},
        {"{\"guards\":[{\"tool\":\"d\",\"then\":\"ask\"}]}", "matches no tool"},
    };
    nacre_sandbox *root = with_tools(new_sandbox("{\"limits\":{\"cpu_ms\":500.0},\"grants\":[{\"tool\":\"**\"}],"
                                                 "\"guards\":[{\"tool\":\"c\",\"after\":\"a.*\",\"then\":\"deny\"}]}")),
                  *child;
    for (size_t i = 0; i < NC_COUNT(widening); i++) {
        CHECK_INT(nc_sandbox_derive(&child, root, &(nacre_options){sizeof(nacre_options), nacre_cstr(widening[i][0])},
                                    &check_error),
                  NACRE_ECONFIG);
        CHECK_HAS(nacre_cstr(check_error.message), widening[i][1]);
    }
    child = derive(root, "{\"grants\":[{\"tool\":\"c\"}]}");
    CHECK_INT(gate_decides(root->gate, "a.x", 0, false), 'y');
    nacre_result *result = run_js(
        child, "[listTools(), await tools.c().catch((e) => e.message), await tools.a.z().catch((e) => e.message)]");
    CHECK_STR(nacre_result_value(result), "[[\"c\"],\"c: a guard denies this call once a certain tool has been "
                                          "called\",\"there is no tool \\\"a.z\\\"\"]");
    nacre_result_free(result);
    nacre_sandbox_free(root);
    nacre_sandbox_free(child);
}

/* Version 1, which must always load. */
static const char sample[] =
    "{\"version\":1,\"marks\":[\"a.x\"],\"levels\":[{\"grants\":[{\"tool\":\"a.*\",\"max_total\":{\"n\":10},\"max_"
    "calls\":3},"
    "{\"tool\":\"b.x\",\"rate\":\"1/"
    "1h\"},{\"tool\":\"c\"}],\"guards\":[{\"tool\":\"c\",\"after\":\"a.x\",\"then\":\"ask\"}],"
    "\"used\":[{\"calls\":1,\"left\":[2.5],\"times\":[]},{\"calls\":1,\"left\":[],\"times\":[9000000000000000000]},"
    "{\"calls\":0,\"left\":[],\"times\":[]}]}]}";

TEST(a_saved_policy_stays_in_force) {
    nacre_sandbox *sandbox = with_tools(new_sandbox("{\"grants\":[{\"tool\":\"*.x\"},{\"tool\":\"c\"}]}"));
    CHECK_OK(nc_gate_read(sandbox->gate, nacre_cstr(sample), true, &check_error));
    for (int i = 0; i < 2 * NC_GATE_LEVELS; i++) {
        CHECK_INT(gate_decides(sandbox->gate, "a.y", 0, false), 'u');
        CHECK_INT(gate_decides(sandbox->gate, "a.x", 3, false), 'n');
        CHECK_INT(gate_decides(sandbox->gate, "a.x", 1, false), i < 2 ? 'y' : 'n');
        CHECK_INT(gate_decides(sandbox->gate, "b.x", 0, false), 'n');
        CHECK_INT(gate_decides(sandbox->gate, "c", 0, false), '?');
        sandbox = save_and_load(sandbox, true);
    }
    nacre_sandbox_free(sandbox);
}

TEST(a_damaged_policy_is_refused_or_harmless) {
    size_t refused = 0;
    seed = 1;
    for (int round = 0; round < 5000; round++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof text);
        text[pick(sizeof text - 1)] = "0129-e.\",[]{}x "[pick(15)];
        nacre_sandbox *sandbox = with_tools(new_sandbox(NULL));
        nacre_status status = nc_gate_read(sandbox->gate, nacre_cstr(text), false, &check_error);
        CHECK(status == NACRE_OK || status == NACRE_ECONFIG);
        refused += status != NACRE_OK;
        for (size_t i = 0; status == NACRE_OK && i < TOOLS; i++)
            CHECK(gate_decides(sandbox->gate, tool_names[i], 1, true) != '!');
        nacre_sandbox_free(sandbox);
    }
    CHECK(refused > 4000);
}
