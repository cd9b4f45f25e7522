/* Tokens. An operator of one character is that character. */
#ifndef NC_AWK_LEXER_H
#define NC_AWK_LEXER_H

#include "awk/program.h"

enum {
    T_END_OF_TEXT = 0,
    T_NUMBER = 256,
    T_STRING,
    T_NAME,
    T_CALL, /* a name with a parenthesis just after it */
    T_BUILTIN,
    T_MODIFY, /* += and the like */
    T_OR,
    T_AND,
    T_NO_MATCH,
    T_EQUAL,
    T_UNEQUAL,
    T_AT_MOST,
    T_AT_LEAST,
    T_APPEND,
    T_COPROCESS,
    T_INCREMENT,
    T_DECREMENT,

    T_BEGIN,
    T_END,
    T_FUNCTION,
    T_IF,
    T_ELSE,
    T_WHILE,
    T_FOR,
    T_DO,
    T_BREAK,
    T_CONTINUE,
    T_NEXT,
    T_NEXTFILE,
    T_EXIT,
    T_RETURN,
    T_DELETE,
    T_IN,
    T_GETLINE,
    T_PRINT,
    T_PRINTF,
    /* From here on they are gawk's own. */
    T_FUNC,
    T_BEGINFILE,
    T_ENDFILE,
    T_SWITCH,
    T_CASE,
    T_DEFAULT
};

/* A copy of it is a place to come back to. */
typedef struct {
    const char *text, *at, *end;
    const char *space; /* the namespace, or NULL for awk's */
    location where;
    /* The current token. */
    int token;
    const char *start;
    value constant;         /* T_NUMBER, T_STRING */
    const char *name;       /* T_NAME, T_CALL: as written */
    const builtin *builtin; /* T_BUILTIN */
    char operation;         /* T_MODIFY */
} lexer;

extern lexer lex;

/* `text` has a NUL after it. */
void begin_lexing(const char *name, nc_span text);
void advance(void);
/* The current token is / or /=, where an operand belongs. Returns the text of the regex that it begins. */
string *take_regex(void);

static inline bool accept(int token) { return lex.token == token && (advance(), true); }
static inline void skip_newlines(void) {
    while (accept('\n')) continue;
}
void expect(int token);
/* These point at the current token and exit. */
_Noreturn void syntax_error(void);
_Noreturn void token_error(const char *format, ...) NC_PRINTF(1);

/* Of a name, which may have a namespace; 0 if the text begins with none. */
size_t name_length(const char *text);
bool is_reserved(const char *name);
string *unescape(nc_span text);

#endif
