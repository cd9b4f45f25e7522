/* Evaluates arithmetic, in 64 bits that wrap. */
#include "sh/expand/expression.h"

enum { DEEPEST_NAMES = 1024, SAFE_DIGITS = 18 };

static bool evaluate(int64_t *out, const sh_expression *node);

static bool read_decimal(int64_t *out, const char *text) {
    const char *first = text + (*text == '-'), *at = first;
    int64_t value = 0;
    for (; sh_is_digit(*at) && at - first < SAFE_DIGITS; at++) value = value * 10 + (*at - '0');
    *out = first > text ? -value : value;
    return !*at && at > first && (*first != '0' || at == first + 1);
}

static uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

static int64_t combined(sh_operation operation, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (operation) {
    case SH_POWER: return (int64_t)power(x, y);
    case SH_SHIFT_LEFT: return (int64_t)(x << (y & 63));
    case SH_SHIFT_RIGHT: return a >> (y & 63);
    case SH_AT_MOST: return a <= b;
    case SH_AT_LEAST: return a >= b;
    case SH_EQUAL: return a == b;
    case SH_UNEQUAL: return a != b;
    case SH_LESS: return a < b;
    case SH_GREATER: return a > b;
    case SH_TIMES: return (int64_t)(x * y);
    case SH_DIVIDE: return b == -1 ? (int64_t)-x : a / b;
    case SH_REMAINDER: return b == -1 ? 0 : a % b;
    case SH_PLUS: return (int64_t)(x + y);
    case SH_MINUS: return (int64_t)(x - y);
    case SH_BIT_AND: return a & b;
    case SH_BIT_XOR: return a ^ b;
    case SH_BIT_OR: return a | b;
    default: return b;
    }
}

static bool combine(int64_t *out, const sh_expression *node, int64_t a, int64_t b) {
    if (!b && (node->update == SH_DIVIDE || node->update == SH_REMAINDER))
        return sh_fail_expression(node->source, "division by 0", node->token);
    if (b < 0 && node->update == SH_POWER)
        return sh_fail_expression(node->source, "exponent less than 0", node->token + (*node->token == '-'));
    *out = combined(node->update, a, b);
    return true;
}

static bool load(int64_t *out, const sh_place *place) {
    static int depth;
    const char *value = sh_place_get(place);
    *out = 0;
    if (place->is_out_of_range) sh_error("%s: bad array subscript", place->symbol->name);
    if (!value && sh.options[SH_NOUNSET] && !sh_is_set(place->variable))
        sh_fail_unset(place->symbol->name, "unbound variable");
    if (!value || read_decimal(out, value)) return !sh.unwind;
    if (depth == DEEPEST_NAMES) return sh_fail_expression(value, "expression recursion level exceeded", value);
    depth++;
    bool is_valid = sh_evaluate(out, sh_copy(value));
    depth--;
    return is_valid;
}

static bool assign(int64_t *out, const sh_expression *node) {
    sh_place place;
    int64_t before = 0, after;
    if (node->operation == SH_STORE) {
        if (!evaluate(&after, node->right) || !sh_locate(&place, node->left->symbol, node->left->subscript))
            return false;
    } else if (!sh_locate(&place, node->left->symbol, node->left->subscript) || !load(&before, &place) ||
               !evaluate(&after, node->right) || !combine(&after, node, before, after)) {
        return false;
    }
    *out = node->operation == SH_POST_UPDATE ? before : after;
    return sh_place_set(&place, sh_decimal(after), false);
}

static bool evaluate_name(int64_t *out, const sh_expression *node) {
    sh_place place;
    *out = 0;
    return sh_locate(&place, node->symbol, node->subscript) ? load(out, &place) : !sh.unwind;
}

static bool evaluate(int64_t *out, const sh_expression *node) {
    int64_t left, right;
    switch (node->operation) {
    case SH_NUMBER: *out = node->number; return true;
    case SH_NAME: return evaluate_name(out, node);
    case SH_STORE:
    case SH_UPDATE:
    case SH_POST_UPDATE: return assign(out, node);
    default: break;
    }
    if ((node->is_deep && sh_is_too_deep()) || !evaluate(&left, node->left)) return false;
    if (node->operation == SH_CHOICE) return evaluate(out, left ? node->right : node->other);
    if (node->operation != SH_BOTH && node->operation != SH_EITHER)
        return evaluate(&right, node->right) && combine(out, node, left, right);
    if ((left != 0) == (node->operation == SH_BOTH) && !evaluate(&left, node->right)) return false;
    *out = left != 0;
    return true;
}

bool sh_evaluate(int64_t *out, const char *text) {
    if (read_decimal(out, text)) return true;
    const sh_expression *tree = sh_parse_expression(&sh_scratch, text);
    return tree && evaluate(out, tree);
}

bool sh_evaluate_word(int64_t *out, sh_word *word) {
    if (word->expression) return evaluate(out, word->expression);
    if (strpbrk(word->text, "$`\"\\")) {
        const char *text = sh_expand_arithmetic(word);
        return !sh.unwind && sh_evaluate(out, text);
    }
    word->expression = sh_parse_expression(word->arena, word->text);
    return word->expression && evaluate(out, word->expression);
}
