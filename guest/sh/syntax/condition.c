/* The expression between [[ and ]]. */
#include "sh/syntax/parser.h"

bool sh_is_unary_test(const char *text) {
    return text[0] == '-' && sh_is_one_of(text[1], "abcdefghknoprstuvwxzGLNORS") && !text[2];
}

bool sh_is_binary_test(const char *text) {
    static const char *const tests[] = {"=",   "==",  "!=",  "<",   ">",   "-eq", "-ne",
                                        "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"};
    for (size_t i = 0; i < SH_COUNT(tests); i++)
        if (text[0] == tests[i][0] && text[1] == tests[i][1] &&
            (!text[1] || (text[2] == tests[i][2] && (!text[2] || !text[3]))))
            return true;
    return false;
}

static sh_node *parse_chain(sh_parser *parser, sh_token_kind joiner);

static sh_word *accept_operand(sh_parser *parser, sh_lexing lexing) {
    const sh_token *token = sh_peek_as(parser, lexing);
    return !sh_at_word(parser, "]]") && sh_accept(parser, SH_TOKEN_WORD) ? token->word : NULL;
}

static sh_word *expect_operand(sh_parser *parser, const char *arity, sh_lexing lexing) {
    sh_word *word = accept_operand(parser, lexing);
    if (!word)
        sh_parser_fail(parser,
                       sh_format("unexpected argument `%s' to conditional %s operator", parser->token.text, arity));
    return word;
}

static void parse_comparison(sh_parser *parser, sh_node *node) {
    const sh_token *token = sh_peek_as(parser, SH_LEX_CONDITION);
    bool is_regex = sh_at_word(parser, "=~");
    if (is_regex || (token->kind != SH_TOKEN_END && sh_is_binary_test(token->text))) {
        node->name = token->text;
        sh_advance(parser);
        node->words->next = expect_operand(parser, "binary", is_regex ? SH_LEX_REGEX : SH_LEX_PATTERN);
        return;
    }
    node->name = "-n";
    if (token->kind != SH_TOKEN_AND && token->kind != SH_TOKEN_OR && token->kind != SH_TOKEN_CLOSE &&
        !sh_at_word(parser, "]]"))
        sh_parser_fail(parser, "conditional binary operator expected");
}

static sh_node *parse_term(sh_parser *parser) {
    if (!parser->failed && !sh_can_nest(parser->source->at)) parser->failed = true;
    sh_skip_newlines(parser, SH_LEX_CONDITION);
    sh_node *node = sh_node_new(parser, SH_NODE_TEST);
    if (sh_accept_word(parser, "!")) {
        node->kind = SH_NODE_NOT;
        node->body = parse_term(parser);
    } else if (sh_accept(parser, SH_TOKEN_OPEN)) {
        node->kind = SH_NODE_GROUP;
        node->name = "(";
        node->body = parse_chain(parser, SH_TOKEN_OR);
        if (!sh_accept(parser, SH_TOKEN_CLOSE))
            sh_parser_fail(parser, sh_format("unexpected token `%s', expected `)'", parser->token.text));
    } else if ((node->words = accept_operand(parser, SH_LEX_CONDITION)) == NULL) {
        sh_parser_fail(parser, sh_format("unexpected token `%s' in conditional command", parser->token.text));
    } else if (sh_is_unary_test(node->words->text)) {
        node->name = node->words->text;
        node->words = expect_operand(parser, "unary", SH_LEX_CONDITION);
    } else {
        parse_comparison(parser, node);
    }
    sh_skip_newlines(parser, SH_LEX_CONDITION);
    return node;
}

static sh_node *parse_chain(sh_parser *parser, sh_token_kind joiner) {
    sh_node *left = joiner == SH_TOKEN_OR ? parse_chain(parser, SH_TOKEN_AND) : parse_term(parser);
    if (!sh_accept(parser, joiner)) return left;
    sh_node *node = sh_node_new(parser, joiner == SH_TOKEN_OR ? SH_NODE_OR : SH_NODE_AND);
    node->test = left;
    node->body = parse_chain(parser, joiner);
    return node;
}

sh_node *sh_parse_condition(sh_parser *parser) {
    sh_node *node = parse_chain(parser, SH_TOKEN_OR);
    if (!sh_accept_word(parser, "]]"))
        sh_parser_fail(parser, parser->token.kind == SH_TOKEN_END ? "unexpected EOF while looking for `]]'"
                                                                  : "syntax error in conditional expression");
    return node;
}
