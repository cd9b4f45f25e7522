/* Seeded `where` clauses against a model. The model reads no JSON, path or URL: each clause is made together with
 * its verdict, from values that it knows as numbers. */
#include "check.h"
#include "gate/gate.h"

enum { NO, MAYBE, YES };
typedef enum { MISSING, NOTHING, FLAG, NUMBER, WORD, URL, PATH, LIST } kind;

typedef struct value {
    kind kind;
    uint32_t n; /* which one, or how many items */
    struct value *items;
} value;

static const char *const words[] = {"", "a", "ab", "ba", "b"};
/* The last of each can be read in two ways. */
static const char *const urls[] = {"https://a.com/", "https://x.a.com/d/f", "https://xa.com/e",
                                   "https://a.com@b.com/d"};
static const char *const paths[] = {"/d", "/d/f", "/dx", "/d/../e"};

static uint64_t seed;
static nc_arena arena;
static uint32_t pick(uint32_t bound) { return check_random(&seed, bound); }
static int truth(bool holds) { return holds ? YES : NO; }
static int least(int a, int b) { return NC_MIN(a, b); }
static int most(int a, int b) { return NC_MAX(a, b); }

static value make_value(kind first, kind last) {
    static const uint32_t choices[] = {1, 1, 2, 4, NC_COUNT(words), NC_COUNT(urls), NC_COUNT(paths), 4};
    value v = {first + pick(last - first + 1)};
    v.n = pick(choices[v.kind]);
    if (v.kind == LIST) v.items = nc_arena_alloc(&arena, v.n, sizeof v);
    for (uint32_t i = 0; v.kind == LIST && i < v.n; i++)
        v.items[i] = pick(2) ? make_value(NUMBER, NUMBER) : make_value(NOTHING, PATH);
    return v;
}

static const char *text_of(value v) {
    return v.kind == WORD ? words[v.n] : v.kind == URL ? urls[v.n] : v.kind == PATH ? paths[v.n] : NULL;
}

static void write_value(nc_buf *out, value v) {
    if (v.kind == NOTHING) nc_buf_adds(out, "null");
    if (v.kind == FLAG) nc_buf_adds(out, v.n ? "true" : "false");
    if (v.kind == NUMBER) nc_buf_addf(out, "%u%s", v.n, (const char *[]){"", ".0", "e0"}[pick(3)]);
    if (text_of(v)) nc_buf_addf(out, "\"%s\"", text_of(v));
    if (v.kind != LIST) return;
    nc_buf_addc(out, '[');
    for (uint32_t i = 0; i < v.n; i++) {
        if (i) nc_buf_addc(out, ',');
        write_value(out, v.items[i]);
    }
    nc_buf_addc(out, ']');
}

static bool same_type(value a, value b) { return a.kind == b.kind || (text_of(a) && text_of(b)); }

/* `operand` is never a list. */
static int equals(value v, value operand) {
    if (v.kind == MISSING || (!same_type(v, operand) && operand.kind != NOTHING)) return MAYBE;
    return truth(v.kind == operand.kind && v.n == operand.n);
}

static int is_in(value v, value list) {
    bool has_type = false, has_its_type = false;
    for (uint32_t i = 0; i < list.n; i++) {
        if (equals(v, list.items[i]) == YES) return YES;
        has_type |= list.items[i].kind != NOTHING;
        has_its_type |= same_type(v, list.items[i]);
    }
    return v.kind == MISSING || (has_type && !has_its_type) ? MAYBE : NO;
}

static int contains(value v, value operand) {
    if (text_of(v) && text_of(operand)) return truth(strstr(text_of(v), text_of(operand)) != NULL);
    int found = v.kind == LIST ? NO : MAYBE;
    for (uint32_t i = 0; v.kind == LIST && i < v.n; i++) found = most(found, equals(v.items[i], operand));
    return found;
}

static int has_affix(value v, const char *affix, bool is_suffix) {
    const char *text = text_of(v);
    if (!text) return MAYBE;
    return truth(strlen(text) >= strlen(affix) &&
                 strncmp(text + (is_suffix ? strlen(text) - strlen(affix) : 0), affix, strlen(affix)) == 0);
}

typedef enum { EQ, NE, LT, LE, GT, GE, IN, NOT_IN, STARTS, ENDS, CONTAINS, EXISTS, HOST, UNDER, EACH, TEST_COUNT } test;
static size_t verdicts_seen[TEST_COUNT][3];

static int add_tests(nc_buf *out, value v, int depth);

/* The same tests are drawn again for each item. */
static int add_each(nc_buf *out, value v, int depth) {
    uint64_t start = seed;
    int all = v.kind == LIST ? YES : MAYBE;
    nc_buf unused = nc_buf_make(NULL, 0);
    for (uint32_t i = 0; v.kind == LIST && i < v.n; i++, seed = start)
        all = least(all, add_tests(&unused, v.items[i], depth - 1));
    add_tests(out, (value){MISSING}, depth - 1);
    return all;
}

static int add_place_test(nc_buf *out, test t, value v) {
    uint32_t which = pick(3);
    if (t == HOST) {
        nc_buf_adds(out, (const char *[]){"\"a.com\"", "\"*.a.com\"", "[\"A.com\",\"*.a.com\"]"}[which]);
        return v.kind != URL || v.n == 3 ? MAYBE : truth(which == 2 ? v.n < 2 : v.n == which);
    }
    nc_buf_adds(out, which ? "\"/d\"" : "[\"/d/\",\"/q\"]");
    if ((v.kind != URL && v.kind != PATH) || v.n == 3) return MAYBE;
    return truth(v.kind == URL ? v.n == 1 : v.n < 2);
}

static int add_test(nc_buf *out, test t, value v, int depth) {
    if (t == EACH) return add_each(out, v, depth);
    if (t == HOST || t == UNDER) return add_place_test(out, t, v);
    value operand = t >= LT && t <= GE         ? make_value(NUMBER, NUMBER)
                    : t == IN || t == NOT_IN   ? make_value(LIST, LIST)
                    : t == STARTS || t == ENDS ? make_value(WORD, WORD)
                    : t == EXISTS              ? make_value(FLAG, FLAG)
                                               : make_value(NOTHING, WORD);
    write_value(out, operand);
    switch (t) {
    case EQ: return equals(v, operand);
    case NE: return YES - equals(v, operand);
    case IN: return is_in(v, operand);
    case NOT_IN: return YES - is_in(v, operand);
    case STARTS:
    case ENDS: return has_affix(v, text_of(operand), t == ENDS);
    case CONTAINS: return contains(v, operand);
    case EXISTS: return truth((v.kind != MISSING) == operand.n);
    default:
        return v.kind != NUMBER
                   ? MAYBE
                   : truth((bool[]){(v.n < operand.n), v.n <= operand.n, (v.n > operand.n), v.n >= operand.n}[t - LT]);
    }
}

static int add_tests(nc_buf *out, value v, int depth) {
    static const char *const names[] = {"eq",       "ne",     "lt",     "le",          "gt",
                                        "ge",       "in",     "not_in", "starts_with", "ends_with",
                                        "contains", "exists", "host",   "under",       "each"};
    uint32_t choices = depth > 0 ? TEST_COUNT : EACH, first = pick(choices), count = 1 + (pick(4) == 0);
    int all = YES;
    for (uint32_t i = 0; i < count; i++) {
        test t = (first + 4 * i) % choices;
        nc_buf_addf(out, "%c\"%s\":", i ? ',' : '{', names[t]);
        int verdict = add_test(out, t, v, depth);
        verdicts_seen[t][verdict]++;
        all = least(all, verdict);
    }
    nc_buf_addc(out, '}');
    return all;
}

static value item(value list, uint32_t index) {
    return list.kind == LIST && index < list.n ? list.items[index] : (value){MISSING};
}

/* The arguments are {"x": v[0], "o": {"y": v[1]}, "a.b/~": v[2]}. */
static int add_argument(nc_buf *out, const value v[3], uint32_t which) {
    const struct {
        const char *path;
        value found;
    } places[] = {{"x", v[0]},    {"o.y", v[1]},          {"/a.b~1~0", v[2]},        {"/x", v[0]},
                  {"/o/y", v[1]}, {"x.0", item(v[0], 0)}, {"/o/y/1", item(v[1], 1)}, {"x.00", {MISSING}}};
    nc_buf_addf(out, "\"%s\":", places[which % NC_COUNT(places)].path);
    return add_tests(out, places[which % NC_COUNT(places)].found, 2);
}

static int add_where(nc_buf *out, const value v[3], int depth) {
    uint32_t members = depth ? pick(16) : 1, first = pick(8);
    int all = YES;
    nc_buf_addc(out, '{');
    for (uint32_t i = 0; i < 2; i++, nc_buf_adds(out, members >> (i - 1) & 1 ? "," : ""))
        if (members >> i & 1) all = least(all, add_argument(out, v, first + i));
    if (members & 4) {
        nc_buf_adds(out, "\"not\":");
        all = least(all, YES - add_where(out, v, depth - 1));
        nc_buf_addc(out, ',');
    }
    int any = members & 8 ? NO : YES;
    for (uint32_t i = 0, count = members & 8 ? 1 + pick(3) : 0; i < count; i++) {
        nc_buf_adds(out, i ? "" : "\"any_of\":[");
        any = most(any, add_where(out, v, depth - 1));
        nc_buf_adds(out, i + 1 < count ? "," : "]");
    }
    nc_buf_addc(out, '}');
    return least(all, any);
}

static void add_member(nc_buf *out, const char *key, value v) {
    if (v.kind == MISSING) return;
    nc_buf_addf(out, ",\"%s\":", key);
    write_value(out, v);
}

static bool is_allowed(nacre_sandbox *sandbox, const char *tool, const nc_buf *args) {
    nacre_bytes json;
    CHECK_OK(nacre_sandbox_add_tool(sandbox, &(nacre_tool){sizeof(nacre_tool), nacre_cstr(tool)}, &check_error));
    CHECK_OK(nacre_sandbox_check(&json, sandbox, nacre_cstr(tool), nc_buf_str(args), &check_error));
    bool allowed = strstr(json.ptr, "\"allowed\":true") != NULL;
    CHECK(allowed || strstr(json.ptr, "\"code\":\"denied\""));
    nacre_bytes_free(&json);
    return allowed;
}

TEST(a_grant_needs_yes_and_a_guard_spares_only_no) {
    for (uint64_t round = 0; round < 20000; round++) {
        nc_buf args = nc_buf_make(NULL, SIZE_MAX), where = args, policy = args;
        seed = round;
        value v[3] = {make_value(MISSING, LIST), make_value(MISSING, LIST), make_value(MISSING, LIST)};
        nc_buf_adds(&args, "{\"o\":{\"z\":0");
        add_member(&args, "y", v[1]);
        nc_buf_addc(&args, '}');
        add_member(&args, "x", v[0]);
        add_member(&args, "a.b/~", v[2]);
        nc_buf_addc(&args, '}');
        int expected = add_where(&where, v, (int)(round % 3));
        nc_buf_addf(&policy,
                    "{\"grants\":[{\"tool\":\"granted\",\"where\":%s},{\"tool\":\"guarded\"}],"
                    "\"guards\":[{\"tool\":\"guarded\",\"then\":\"deny\",\"where\":%s}]}",
                    where.ptr, where.ptr);
        check_row("%s on %s", where.ptr, args.ptr);
        nacre_sandbox *sandbox = new_sandbox(policy.ptr);
        CHECK_INT(is_allowed(sandbox, "guarded", &args), expected == NO);
        CHECK_INT(is_allowed(sandbox, "granted", &args), expected == YES);
        nacre_sandbox_free(sandbox);
        nc_buf_dispose(&args);
        nc_buf_dispose(&where);
        nc_buf_dispose(&policy);
        nc_arena_dispose(&arena);
    }
    for (test t = 0; t < TEST_COUNT; t++) {
        check_row("test %d", t);
        CHECK(verdicts_seen[t][NO] && verdicts_seen[t][YES] && (verdicts_seen[t][MAYBE] > 0) == (t != EXISTS));
    }
}
