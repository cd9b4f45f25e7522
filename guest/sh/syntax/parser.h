/* What the lexer and the parts of the parser share. After the first error every token is SH_TOKEN_END, so callers
 * need not check as they go. */
#ifndef SH_SYNTAX_PARSER_H
#define SH_SYNTAX_PARSER_H

#include "sh/syntax/tree.h"

typedef enum {
    SH_TOKEN_CASE_CONTINUE,
    SH_TOKEN_CASE_BREAK,
    SH_TOKEN_CASE_FALL,
    SH_TOKEN_SEMICOLON,
    SH_TOKEN_AND,
    SH_TOKEN_AMPERSAND,
    SH_TOKEN_OR,
    SH_TOKEN_PIPE_BOTH,
    SH_TOKEN_PIPE,
    SH_TOKEN_OPEN,
    SH_TOKEN_CLOSE,
    SH_TOKEN_NEWLINE,
    SH_TOKEN_REDIRECT,
    SH_TOKEN_WORD,
    SH_TOKEN_END
} sh_token_kind;

/* What the parser expects, which decides where a word ends. */
typedef enum {
    SH_LEX_COMMAND,
    SH_LEX_ARGUMENT,
    SH_LEX_DECLARATION,
    SH_LEX_ITEM,
    SH_LEX_CONDITION,
    SH_LEX_PATTERN,
    SH_LEX_REGEX
} sh_lexing;

typedef struct {
    sh_token_kind kind;
    const char *start, *text;
    sh_word *word;
    sh_redirect *redirect;
} sh_token;

typedef struct {
    sh_source *source;
    sh_arena *arena;
    sh_dialect dialect;
    sh_token token;
    bool has_token, failed;
    bool in_substitution;
    size_t alias_blank;     /* one more than the bytes left after an alias that ends in a blank, or 0 */
    sh_redirect *documents; /* whose text starts on the next line */
} sh_parser;

/* A token is read once, in the way that the first look at it asks. */
const sh_token *sh_peek_as(sh_parser *parser, sh_lexing lexing);
static inline const sh_token *sh_peek(sh_parser *parser) { return sh_peek_as(parser, SH_LEX_COMMAND); }
static inline void sh_advance(sh_parser *parser) { parser->has_token = false; }
bool sh_accept(sh_parser *parser, sh_token_kind kind);
bool sh_at_word(sh_parser *parser, const char *text);
bool sh_accept_word(sh_parser *parser, const char *text);
void sh_skip_newlines(sh_parser *parser, sh_lexing lexing);
/* Replaces the next token for as long as it is an alias. */
void sh_expand_aliases(sh_parser *parser, sh_lexing lexing);
int sh_line_at(sh_parser *parser, const char *at);
/* Reads the items of a compound assignment, after its opening parenthesis. */
sh_word *sh_lex_items(sh_parser *parser);
void sh_read_documents(sh_parser *parser);

void sh_syntax_fail(const char *at, const char *message);
void sh_parser_fail(sh_parser *parser, const char *message);
void sh_unexpected(sh_parser *parser);
/* Fails if the stack is nearly used up. */
bool sh_can_nest(const char *at);

sh_node *sh_node_new(sh_parser *parser, sh_node_kind kind);
sh_node *sh_parse_list(sh_parser *parser);
/* Returns NULL, and reads nothing, if no compound command starts here. */
sh_node *sh_parse_compound(sh_parser *parser);
sh_node *sh_parse_condition(sh_parser *parser);
sh_word *sh_expect_any_word(sh_parser *parser);

#endif
