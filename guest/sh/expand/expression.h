/* An arithmetic expression, parsed. */
#ifndef SH_EXPAND_EXPRESSION_H
#define SH_EXPAND_EXPRESSION_H

#include "sh/expand/expand.h"

typedef enum {
    /* Between two operands, which are both evaluated */
    SH_POWER,
    SH_SHIFT_LEFT,
    SH_SHIFT_RIGHT,
    SH_AT_MOST,
    SH_AT_LEAST,
    SH_EQUAL,
    SH_UNEQUAL,
    SH_LESS,
    SH_GREATER,
    SH_TIMES,
    SH_DIVIDE,
    SH_REMAINDER,
    SH_PLUS,
    SH_MINUS,
    SH_BIT_AND,
    SH_BIT_XOR,
    SH_BIT_OR,
    SH_COMMA,
    /* The rest */
    SH_BOTH,
    SH_EITHER,
    SH_CHOICE,
    SH_NUMBER,
    SH_NAME,
    SH_STORE,
    SH_UPDATE,
    SH_POST_UPDATE
} sh_operation;

typedef struct sh_expression {
    sh_operation operation;
    sh_operation update; /* the same, but for an update: how it combines the variable with `right` */
    struct sh_expression *left, *right, *other;
    bool is_deep; /* its left operand has operands too */
    int64_t number;
    sh_symbol *symbol;
    sh_word *subscript;
    const char *source, *token; /* for messages */
} sh_expression;

/* The tree borrows the text. Returns NULL after it has reported an error. */
sh_expression *sh_parse_expression(sh_arena *arena, const char *text);
bool sh_fail_expression(const char *source, const char *message, const char *token);

#endif
