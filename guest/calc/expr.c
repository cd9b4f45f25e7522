/* expr: evaluate an expression given as words. Integers may be of any size. */
#include "calc/decimal.h"
#include "common/command.h"
#include "regex/regex.h"

/* Every value is a string. Where `is_live` is false, an operand is only parsed, as its value cannot matter. */
static char **word;

static const char *parse_level(size_t level, bool is_live);

static bool is_integer(const char *text) {
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

static bool is_null(const char *text) { return !*text || (is_integer(text) && !text[strspn(text, "-0")]); }

static decimal *to_decimal(const char *text) {
    if (!is_integer(text)) nc_die("non-integer argument");
    decimal *size = parse_decimal(nc_span_of(text + (*text == '-')), 10);
    return *text == '-' ? negate(size) : size;
}

static const char *match(const char *text, const char *pattern) {
    const char *error;
    nc_regex *regex = nc_regex_compile(pattern, strlen(pattern), NC_REGEX_BASIC | NC_REGEX_ANCHORED, &error);
    if (!regex) nc_die("%s", error);
    nc_regex_span spans[2];
    bool is_found = nc_regex_search(regex, text, strlen(text), 0, spans, 2);
    if (!nc_regex_group_count(regex)) return nc_format("%zu", is_found ? nc_char_count(text, spans[0].end) : 0);
    return is_found && spans[1].start != NC_REGEX_UNSET
               ? nc_duplicate(text + spans[1].start, spans[1].end - spans[1].start)
               : "";
}

static const char *skip_chars(const char *at, int64_t count) {
    uint32_t unused;
    for (const char *end = at + strlen(at); count > 0 && at < end; count--) at += nc_decode_char(&unused, at, end);
    return at;
}

static const char *substring(const char *text, const char *position, const char *length) {
    int64_t first = is_integer(position) ? to_integer(to_decimal(position)) : 0;
    if (first < 1 || !is_integer(length)) return "";
    const char *start = skip_chars(text, first - 1);
    return nc_duplicate(start, skip_chars(start, to_integer(to_decimal(length))) - start);
}

static const char *index_of_any(const char *text, const char *set) {
    const char *end = text + strlen(text), *set_end = set + strlen(set);
    for (size_t position = 1; text < end; position++) {
        uint32_t character, other;
        text += nc_decode_char(&character, text, end);
        for (const char *at = set; at < set_end;) {
            at += nc_decode_char(&other, at, set_end);
            if (other == character) return nc_format("%zu", position);
        }
    }
    return "0";
}

static bool accept(const char *text) { return *word && nc_equal(*word, text) && word++; }

static const char *take_word(void) {
    if (!*word) nc_die("syntax error: missing argument after %s", nc_quote_value(word[-1]));
    return *word++;
}

static const char *parse_group(bool is_live) {
    const char *result = parse_level(0, is_live);
    if (!*word) nc_die("syntax error: expecting ')' after %s", nc_quote_value(word[-1]));
    if (!accept(")")) nc_die("syntax error: expecting ')' instead of %s", nc_quote_value(*word));
    return result;
}

static const char *parse_operand(bool is_live) {
    if (nc_stack_is_low((uintptr_t)__builtin_frame_address(0))) nc_die("the expression is nested too deeply");
    if (accept("+")) return take_word();
    if (accept("(")) return parse_group(is_live);
    if (accept(")")) nc_die("syntax error: unexpected ')'");
    const char *name = take_word();
    if (!nc_equal(name, "length") && !nc_equal(name, "match") && !nc_equal(name, "index") && !nc_equal(name, "substr"))
        return name;
    const char *text = parse_operand(is_live);
    if (nc_equal(name, "length")) return nc_format("%zu", nc_char_count(text, strlen(text)));
    const char *second = parse_operand(is_live);
    if (nc_equal(name, "match")) return is_live ? match(text, second) : text;
    return nc_equal(name, "index") ? index_of_any(text, second) : substring(text, second, parse_operand(is_live));
}

static const char *calculate(char operation, const char *left, const char *right) {
    decimal *a = to_decimal(left), *b = to_decimal(right);
    if ((operation == '/' || operation == '%') && is_zero(b)) nc_die("division by zero");
    decimal *result = operation == '+'   ? add(a, b)
                      : operation == '-' ? subtract(a, b)
                      : operation == '*' ? multiply(a, b)
                      : operation == '/' ? divide(a, b, 0)
                                         : modulo(a, b, 0);
    nc_buffer text = {0};
    add_decimal(&text, result, 10);
    drop(result);
    return nc_buffer_string(&text);
}

static const char *apply(const char *operation, const char *left, const char *right) {
    if (*operation == '|') return !is_null(left) ? left : !is_null(right) ? right : "0";
    if (*operation == '&') return is_null(left) || is_null(right) ? "0" : left;
    if (*operation == ':') return match(left, right);
    if (strchr("+-*/%", *operation)) return calculate(*operation, left, right);
    int order =
        is_integer(left) && is_integer(right) ? compare(to_decimal(left), to_decimal(right)) : strcmp(left, right);
    bool holds = *operation == '!' ? order != 0 : strchr(operation, order < 0 ? '<' : order > 0 ? '>' : '=') != NULL;
    return holds ? "1" : "0";
}

/* From the loosest binding to the tightest. */
static const char *const operators[][8] = {
    {"|"}, {"&"}, {"<", "<=", "=", "==", "!=", ">=", ">"}, {"+", "-"}, {"*", "/", "%"}, {":"},
};

static const char *take_operator(size_t level) {
    const char *const *operation = operators[level];
    while (*operation && !accept(*operation)) operation++;
    return *operation;
}

static const char *parse_level(size_t level, bool is_live) {
    if (level == NC_COUNT(operators)) return parse_operand(is_live);
    const char *left = parse_level(level + 1, is_live);
    for (const char *operation; (operation = take_operator(level));) {
        bool is_settled = *operation == (is_null(left) ? '&' : '|');
        const char *right = parse_level(level + 1, is_live && !is_settled);
        if (is_live) left = apply(operation, left, right);
    }
    return left;
}

static int expr_main(nc_args *args) {
    if (args->argc == 2) nc_serve_help(args->argv[1]);
    word = args->argv + 1;
    accept("--");
    if (!*word) nc_die_usage("missing operand");
    const char *result = parse_level(0, true);
    if (*word) nc_die("syntax error: unexpected argument %s", nc_quote_value(*word));
    nc_put_line(result, '\n');
    return is_null(result);
}

NC_COMMAND("expr", expr_main, NULL,
           "EXPRESSION\n"
           "Print the value of EXPRESSION. The exit status is 1 if it is empty or 0, and 2 if it is invalid.\n\n"
           "  A | B, A & B                 A unless it is empty or 0, and else B; A if neither is, and else 0\n"
           "  < <= = != >= >               compare integers, or else strings\n"
           "  + - * / %                    integer arithmetic\n"
           "  STRING : REGEX               the first \\( \\) group, or the length of the match at the start\n"
           "  match STRING REGEX, substr STRING POSITION LENGTH, index STRING CHARS, length STRING\n"
           "  + WORD, ( EXPRESSION )       WORD as a string, even if it is an operator; grouping\n",
           .failure = 2);
