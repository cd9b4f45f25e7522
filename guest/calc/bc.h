/* bc reads a line, parses it to a tree, and runs that before it reads on. */
#ifndef NC_CALC_BC_H
#define NC_CALC_BC_H

#include "calc/decimal.h"
#include "common/input.h"

typedef struct node node;

typedef struct {
    uint32_t references;
    NC_LIST(decimal *) values; /* NULL is zero */
} array;

/* A name may be a variable, an array and a function at once. A call saves the values that it hides. */
typedef struct symbol {
    struct symbol *next;
    const char *name;
    decimal *value; /* NULL is zero */
    array *array;
    node *function;
    bool is_library;
} symbol;

/* A token of one character is that character. Most kinds of node are their token. */
enum {
    T_END = 0,
    T_NUMBER = 256,
    T_STRING,
    T_NAME,
    T_MODIFY,
    T_ERROR,
    T_OR,
    T_AND,
    T_EQUAL,
    T_UNEQUAL,
    T_AT_MOST,
    T_AT_LEAST,
    T_INCREMENT,
    T_DECREMENT,

    T_SCALE,
    T_IBASE,
    T_OBASE,
    T_LAST,
    T_LENGTH,
    T_SQRT,
    T_READ,
    T_IF,
    T_ELSE,
    T_WHILE,
    T_FOR,
    T_BREAK,
    T_CONTINUE,
    T_RETURN,
    T_HALT,
    T_QUIT,
    T_PRINT,
    T_DEFINE,
    T_AUTO,
    T_VOID,
    T_LIMITS,
    T_WARRANTY,

    N_ELEMENT,   /* a: the index */
    N_ARRAY,     /* name[] */
    N_REFERENCE, /* *name[] */
    N_CALL,      /* a: the arguments */
    N_NEGATE,
    N_SCALE_OF,
    N_SHOW /* an expression as a statement */
};

/* T_FOR has a condition, a body, a step and a start. T_DEFINE has parameters, a body and locals. */
struct node {
    int kind;
    int operation; /* for '=' and T_INCREMENT, the arithmetic if any; for T_DEFINE, T_VOID or 0 */
    int address;   /* where GNU's bc would be in its code, for messages */
    node *a, *b, *c, *d, *next;
    symbol *symbol;
    nc_span text;
    decimal *number; /* what the text is in `base` */
    int base;
};

/* bc_lex.c */
typedef struct {
    nc_reader *in;
    const char *name;
    int line, token, open_braces;
    char operation; /* T_MODIFY */
    nc_buffer text;
    bool has_error; /* since the last line was run */
} lexer;

int next_token(lexer *lex);
void report_error(lexer *lex, const char *format, ...) NC_PRINTF(2);
symbol *intern(const char *name);

/* bc_parse.c */
void run_source(nc_reader *in, const char *name);

/* bc_run.c */
extern nc_reader standard_input;
extern int line_length; /* 0 for no limit */
void load_math_library(void);
void run_line(node *statements);

#endif
