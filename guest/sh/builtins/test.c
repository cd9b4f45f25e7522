/* test and [. Up to four arguments are read by their number, as POSIX asks, and more by precedence. */
#include "sh/builtins/builtin.h"

typedef struct {
    char **at, **end;
    bool failed;
} reader;

static bool read_or(reader *r);

static bool fail(reader *r, const char *format, const char *word) {
    if (!r->failed) sh_fail("%s", sh_format(format, word));
    r->failed = true;
    r->at = r->end;
    return false;
}

static bool accept(reader *r, const char *word) {
    bool is_there = r->at < r->end && sh_equal(*r->at, word);
    r->at += is_there;
    return is_there;
}

static bool read_unary(reader *r) {
    r->at += 2;
    return sh_test_unary(r->at[-2][1], r->at[-1]) == 0;
}

static bool read_binary(reader *r) {
    const char *left = r->at[0], *op = r->at[1], *right = r->at[2];
    int64_t a, b;
    r->at += 3;
    if (!sh_compares_numbers(op)) return sh_test_binary(left, op, right) == 0;
    if (!sh_parse_integer(&a, left)) return fail(r, "%s: integer expression expected", left);
    if (!sh_parse_integer(&b, right)) return fail(r, "%s: integer expression expected", right);
    return sh_test_numbers(a, op, b) == 0;
}

static bool read_term(reader *r) {
    if (r->at == r->end || sh_is_too_deep()) return fail(r, "%s", "argument expected");
    if (accept(r, "!")) return !read_term(r);
    if (accept(r, "(")) {
        bool holds = read_or(r);
        if (accept(r, ")")) return holds;
        return r->at < r->end || *r->at ? fail(r, "`)' expected, found %s", *r->at) : fail(r, "%s", "`)' expected");
    }
    if (r->end - r->at >= 3 && sh_is_binary_test(r->at[1])) return read_binary(r);
    if (r->end - r->at >= 2 && sh_is_unary_test(*r->at)) return read_unary(r);
    return **r->at++;
}

static bool read_and(reader *r) {
    bool holds = read_term(r);
    while (accept(r, "-a")) holds &= read_term(r);
    return holds;
}

static bool read_or(reader *r) {
    bool holds = read_and(r);
    while (accept(r, "-o")) holds |= read_and(r);
    return holds;
}

static bool read_counted(reader *r) {
    char **word = r->at;
    ptrdiff_t count = r->end - word;
    if (count <= 1) return count && **r->at++;
    if (count == 3 && sh_is_binary_test(word[1])) return read_binary(r);
    if (count == 3 && (sh_equal(word[1], "-a") || sh_equal(word[1], "-o"))) {
        r->at = r->end;
        return word[1][1] == 'a' ? *word[0] && *word[2] : *word[0] || *word[2];
    }
    if (count <= 4 && accept(r, "!")) return !read_counted(r);
    if (count == 2) return sh_is_unary_test(*word) ? read_unary(r) : fail(r, "%s: unary operator expected", *word);
    if (count <= 4 && sh_equal(*word, "(") && sh_equal(r->end[-1], ")")) {
        r->at++;
        r->end--;
        return read_counted(r);
    }
    return count == 3 ? fail(r, "%s: binary operator expected", word[1]) : read_or(r);
}

static int run_test(sh_call *call) {
    reader r = {call->args, call->args + call->count};
    if (*call->builtin->name == '[' && (!call->count || !sh_equal(*--r.end, "]")))
        return sh_fail("missing `]'"), SH_USAGE;
    bool holds = read_counted(&r);
    if (r.at < r.end) fail(&r, **r.at == '-' ? "syntax error: `%s' unexpected" : "too many arguments", *r.at);
    return r.failed ? SH_USAGE : !holds;
}

const sh_builtin sh_test_builtins[] = {
    {"test", run_test, NULL, "test [expr]", "Test files, strings and integers.", SH_IGNORES_HELP | SH_HAS_NO_EFFECT},
    {"[", run_test, NULL, "[ arg... ]", "The same as test, with a closing bracket.",
     SH_IGNORES_HELP | SH_HAS_NO_EFFECT},
    {0},
};
