/* Parses arithmetic. Unary operators become binary ones with a constant. */
#include "sh/expand/expression.h"

enum { LEVEL_COMMA = 1, LEVEL_ASSIGNMENT, LEVEL_CHOICE, LARGEST_BASE = 64 };

typedef struct {
    sh_arena *arena;
    const char *source, *at;
    const char *token; /* the start of the last one that was read */
    bool failed;
} reader;

typedef struct {
    char text[3];
    sh_operation operation;
    int level;
    bool can_update;
} binary;

/* Longer ones come before their prefixes. */
static const binary binaries[] = {
    {"+", SH_PLUS, 12, true},
    {"-", SH_MINUS, 12, true},
    {"**", SH_POWER, 14},
    {"*", SH_TIMES, 13, true},
    {"/", SH_DIVIDE, 13, true},
    {"%", SH_REMAINDER, 13, true},
    {"<<", SH_SHIFT_LEFT, 11, true},
    {">>", SH_SHIFT_RIGHT, 11, true},
    {"<=", SH_AT_MOST, 10},
    {">=", SH_AT_LEAST, 10},
    {"<", SH_LESS, 10},
    {">", SH_GREATER, 10},
    {"==", SH_EQUAL, 9},
    {"!=", SH_UNEQUAL, 9},
    {"&&", SH_BOTH, 5},
    {"||", SH_EITHER, 4},
    {"&", SH_BIT_AND, 8, true},
    {"^", SH_BIT_XOR, 7, true},
    {"|", SH_BIT_OR, 6, true},
    {"?", SH_CHOICE, LEVEL_CHOICE},
    {"=", SH_STORE, LEVEL_ASSIGNMENT},
    {",", SH_COMMA, LEVEL_COMMA},
};

static sh_expression *parse(reader *r, int level);

bool sh_fail_expression(const char *source, const char *message, const char *token) {
    return !sh_fail("%s: %s (error token is \"%s\")", source + strspn(source, " \t"), message, token);
}

static char peek(reader *r) {
    while (sh_is_space(*r->at)) r->at++;
    return r->failed ? 0 : *r->at;
}

static void take(reader *r, size_t len) {
    r->token = r->at;
    r->at += len;
}

static void fail(reader *r, const char *message) {
    if (!r->failed) sh_fail_expression(r->source, message, peek(r) ? r->at : r->token);
    r->failed = true;
}

static sh_expression *make(reader *r, sh_operation operation, sh_expression *left, sh_expression *right) {
    sh_expression *node = sh_arena_alloc(r->arena, sizeof *node);
    *node = (sh_expression){operation, operation, .left = left, .right = right, .source = r->source};
    return node;
}

static sh_expression *constant(reader *r, int64_t number) {
    sh_expression *node = make(r, SH_NUMBER, NULL, NULL);
    node->number = number;
    return node;
}

static int digit_in_base(char c, uint64_t base) {
    if (c == '@' || c == '_') return c == '@' ? 62 : 63;
    return sh_digit_value(c) + (base > 36 && c >= 'A' && c <= 'Z' ? 26 : 0);
}

/* Returns what is wrong with it, or NULL. */
static const char *read_number(uint64_t *value, const char *at, const char *end) {
    uint64_t base = 10;
    bool has_base = *at == '0' && end > at + 1;
    if (has_base) base = (*++at | 0x20) == 'x' ? 16 : 8;
    for (at += base == 16; at < end; at++) {
        if (*at != '#') {
            if ((uint64_t)digit_in_base(*at, base) >= base) return "value too great for base";
            *value = *value * base + (uint64_t)digit_in_base(*at, base);
            continue;
        }
        if (has_base) return "invalid number";
        if (*value < 2 || *value > LARGEST_BASE) return "invalid arithmetic base";
        if (at + 1 == end) return "invalid integer constant";
        base = *value;
        *value = 0;
        has_base = true;
    }
    return NULL;
}

static sh_expression *parse_number(reader *r) {
    size_t len = 0;
    uint64_t value = 0;
    while (sh_continues_name(r->at[len]) || r->at[len] == '#' || r->at[len] == '@') len++;
    take(r, len);
    const char *problem = read_number(&value, r->token, r->at);
    if (problem)
        r->failed =
            !sh_fail_expression(sh_slice(r->source, (size_t)(r->at - r->source)), problem, sh_slice(r->token, len));
    return constant(r, (int64_t)value);
}

static sh_expression *parse_name(reader *r) {
    sh_expression *node = make(r, SH_NAME, NULL, NULL);
    size_t len = sh_name_length(r->at);
    node->symbol = sh_intern_slice(r->at, len);
    const char *open = r->at + len, *end = *open == '[' ? sh_skip_brackets(open) : open;
    if (!end) fail(r, "bad array subscript");
    if (end > open) node->subscript = sh_word_new(r->arena, open + 1, (size_t)(end - open) - 2, SH_AS_KEY);
    if (end) take(r, (size_t)(end - r->at));
    return node;
}

static bool at_step(reader *r) { return (peek(r) == '+' || peek(r) == '-') && r->at[1] == r->at[0]; }

static sh_expression *make_step(reader *r, sh_operation operation, sh_expression *name, char sign) {
    sh_expression *node = make(r, operation, name, constant(r, 1));
    node->update = sign == '+' ? SH_PLUS : SH_MINUS;
    return node;
}

static sh_expression *parse_operand(reader *r) {
    if (!r->failed && sh_stack_is_low()) fail(r, "expression recursion level exceeded");
    char c = peek(r);
    if (sh_is_digit(c)) return parse_number(r);
    if (sh_starts_name(c)) {
        sh_expression *name = parse_name(r);
        if (!at_step(r)) return name;
        take(r, 2);
        return make_step(r, SH_POST_UPDATE, name, *r->token);
    }
    if (at_step(r) && sh_starts_name(r->at[2 + strspn(r->at + 2, " \t\n")])) {
        take(r, 2);
        peek(r);
        return make_step(r, SH_UPDATE, parse_name(r), c);
    }
    if (!sh_is_one_of(c, "(+-!~")) {
        fail(r, "syntax error: operand expected");
        return constant(r, 0);
    }
    take(r, 1);
    if (c != '(')
        return make(r,
                    c == '+'   ? SH_PLUS
                    : c == '!' ? SH_EQUAL
                               : SH_MINUS,
                    constant(r, c == '~' ? -1 : 0), parse_operand(r));
    sh_expression *inner = parse(r, LEVEL_COMMA);
    if (peek(r) == ')')
        take(r, 1);
    else
        fail(r, "missing `)'");
    return inner->operation == SH_NAME ? make(r, SH_PLUS, constant(r, 0), inner) : inner;
}

static const binary *find_binary(reader *r) {
    char c = peek(r);
    if (!c || c == ')' || c == ':') return NULL;
    for (const binary *row = binaries; row < binaries + SH_COUNT(binaries); row++)
        if (row->text[0] == c && (!row->text[1] || row->text[1] == r->at[1])) return row;
    if (!sh_continues_name(c) && !sh_is_one_of(c, "(!~")) fail(r, "syntax error: invalid arithmetic operator");
    return NULL;
}

static void parse_choices(reader *r, sh_expression *node) {
    if (!peek(r) || peek(r) == ':') fail(r, "expression expected");
    node->right = parse(r, LEVEL_COMMA);
    if (peek(r) == ':')
        take(r, 1);
    else
        fail(r, "`:' expected for conditional expression");
    if (!peek(r)) fail(r, "expression expected");
    node->other = parse(r, LEVEL_CHOICE);
}

static sh_expression *parse(reader *r, int lowest) {
    sh_expression *left = parse_operand(r);
    for (const binary *row; (row = find_binary(r)) != NULL;) {
        size_t len = row->text[1] ? 2 : 1;
        bool updates = row->can_update && r->at[len] == '=';
        int level = updates ? LEVEL_ASSIGNMENT : row->level;
        if (level < lowest) break;
        if (level == LEVEL_ASSIGNMENT && left->operation != SH_NAME) fail(r, "attempted assignment to non-variable");
        take(r, len + updates);
        left = make(r, updates ? SH_UPDATE : row->operation, left, NULL);
        left->update = row->operation;
        left->is_deep = left->left->left != NULL;
        peek(r);
        left->token = r->at;
        if (row->operation == SH_CHOICE)
            parse_choices(r, left);
        else
            left->right = parse(r, level + (level != LEVEL_ASSIGNMENT && row->operation != SH_POWER));
    }
    return left;
}

sh_expression *sh_parse_expression(sh_arena *arena, const char *text) {
    reader r = {arena, text, text, text};
    sh_expression *tree = peek(&r) ? parse(&r, LEVEL_COMMA) : constant(&r, 0);
    if (peek(&r)) fail(&r, "syntax error in expression");
    return r.failed ? NULL : tree;
}
