/* Compound commands. */
#include "sh/syntax/parser.h"

static void expect_word(sh_parser *parser, const char *text) {
    if (!sh_accept_word(parser, text)) sh_unexpected(parser);
}

static sh_node *parse_commands(sh_parser *parser) {
    sh_node *list = sh_parse_list(parser);
    if (!list) sh_unexpected(parser);
    return list;
}

static sh_node *parse_until_word(sh_parser *parser, const char *closer) {
    sh_node *list = parse_commands(parser);
    expect_word(parser, closer);
    return list;
}

static void parse_group(sh_parser *parser, sh_node *node) { node->body = parse_until_word(parser, "}"); }

static void parse_if(sh_parser *parser, sh_node *node) {
    for (;; node = node->other) {
        node->test = parse_until_word(parser, "then");
        node->body = parse_commands(parser);
        if (!sh_accept_word(parser, "elif")) break;
        node->other = sh_node_new(parser, SH_NODE_IF);
    }
    if (sh_accept_word(parser, "else")) node->other = parse_commands(parser);
    expect_word(parser, "fi");
}

static void parse_while(sh_parser *parser, sh_node *node) {
    node->test = parse_until_word(parser, "do");
    node->body = parse_until_word(parser, "done");
}

static void parse_loop_body(sh_parser *parser, sh_node *node) {
    sh_accept(parser, SH_TOKEN_SEMICOLON);
    sh_skip_newlines(parser, SH_LEX_COMMAND);
    sh_expand_aliases(parser, SH_LEX_COMMAND);
    bool has_braces = sh_accept_word(parser, "{");
    if (!has_braces) expect_word(parser, "do");
    node->body = parse_until_word(parser, has_braces ? "}" : "done");
}

/* Returns the text between (( and )), if that is what the next token begins. */
static sh_word *accept_arithmetic(sh_parser *parser) {
    const char *start = parser->token.start;
    const char *end = parser->token.kind == SH_TOKEN_OPEN && start[1] == '(' ? sh_skip_arithmetic(start) : NULL;
    if (!end) return NULL;
    sh_advance(parser);
    parser->source->at = end;
    return sh_word_new(parser->arena, start + 2, (size_t)(end - start) - 4, SH_AS_ARITHMETIC);
}

static void split_loop_head(sh_parser *parser, sh_node *node, const char *at) {
    int count = 0;
    for (sh_word **link = &node->words; at; link = &(*link)->next, count++) {
        const char *start = at + strspn(at, " \t");
        for (at = start; at && *at && *at != ';';) at = sh_skip_construct(at, false);
        if (!at) break;
        *link = sh_word_new(parser->arena, start, (size_t)(at - start), SH_AS_ARITHMETIC);
        at = *at ? at + 1 : NULL;
    }
    if (count != 3)
        sh_parser_fail(parser,
                       count < 3 ? "syntax error: arithmetic expression required" : "syntax error: `;' unexpected");
}

static void parse_loop_words(sh_parser *parser, sh_node *node) {
    node->name = sh_expect_any_word(parser)->text;
    sh_skip_newlines(parser, SH_LEX_ARGUMENT);
    if (!sh_accept_word(parser, "in")) {
        node->words = sh_word_new(parser->arena, "\"$@\"", 4, SH_AS_WORD);
        return;
    }
    for (sh_word **link = &node->words; sh_peek_as(parser, SH_LEX_ARGUMENT)->kind == SH_TOKEN_WORD;
         link = &(*link)->next)
        *link = sh_expect_any_word(parser);
}

static void parse_for(sh_parser *parser, sh_node *node) {
    sh_peek_as(parser, SH_LEX_ARGUMENT);
    const sh_word *head = node->kind == SH_NODE_FOR ? accept_arithmetic(parser) : NULL;
    if (head) {
        node->kind = SH_NODE_COUNTING;
        split_loop_head(parser, node, head->text);
    } else {
        parse_loop_words(parser, node);
    }
    parse_loop_body(parser, node);
}

static sh_node *parse_clause(sh_parser *parser) {
    sh_node *clause = sh_node_new(parser, SH_NODE_CLAUSE);
    sh_word **link = &clause->words;
    sh_accept(parser, SH_TOKEN_OPEN);
    if (parser->has_token && parser->token.kind == SH_TOKEN_END) sh_unexpected(parser);
    do {
        *link = sh_expect_any_word(parser);
        link = &(*link)->next;
    } while (sh_accept(parser, SH_TOKEN_PIPE));
    if (!sh_accept(parser, SH_TOKEN_CLOSE)) sh_unexpected(parser);
    clause->body = sh_parse_list(parser);
    clause->name = ";;";
    if (sh_peek(parser)->kind <= SH_TOKEN_CASE_FALL) {
        clause->name = parser->token.text;
        sh_advance(parser);
    } else if (!sh_at_word(parser, "esac")) {
        sh_unexpected(parser);
    }
    return clause;
}

static void parse_case(sh_parser *parser, sh_node *node) {
    node->words = sh_expect_any_word(parser);
    sh_skip_newlines(parser, SH_LEX_ARGUMENT);
    expect_word(parser, "in");
    for (sh_node **link = &node->body; !parser->failed; link = &(*link)->next) {
        sh_skip_newlines(parser, SH_LEX_ARGUMENT);
        if (sh_accept_word(parser, "esac")) break;
        *link = parse_clause(parser);
    }
}

static void parse_brackets(sh_parser *parser, sh_node *node) { node->test = sh_parse_condition(parser); }

static sh_node *parse_parentheses(sh_parser *parser) {
    sh_node *node = sh_node_new(parser, SH_NODE_ARITHMETIC);
    node->words = accept_arithmetic(parser);
    node->line = sh_line_at(parser, parser->source->at);
    if (node->words) return node;
    sh_advance(parser);
    node->kind = SH_NODE_SUBSHELL;
    node->body = parse_commands(parser);
    if (!sh_accept(parser, SH_TOKEN_CLOSE)) sh_unexpected(parser);
    node->line = sh_line_at(parser, parser->source->at);
    return node;
}

sh_node *sh_parse_compound(sh_parser *parser) {
    static const struct {
        const char *opener;
        sh_node_kind kind;
        void (*parse)(sh_parser *parser, sh_node *node);
    } forms[] = {
        {"{", SH_NODE_GROUP, parse_group},     {"if", SH_NODE_IF, parse_if},
        {"while", SH_NODE_WHILE, parse_while}, {"until", SH_NODE_UNTIL, parse_while},
        {"for", SH_NODE_FOR, parse_for},       {"select", SH_NODE_SELECT, parse_for},
        {"case", SH_NODE_CASE, parse_case},    {"[[", SH_NODE_CONDITION, parse_brackets},
    };
    if (sh_peek(parser)->kind == SH_TOKEN_OPEN) return parse_parentheses(parser);
    for (size_t i = 0; i < SH_COUNT(forms); i++) {
        if (!sh_accept_word(parser, forms[i].opener)) continue;
        sh_node *node = sh_node_new(parser, forms[i].kind);
        forms[i].parse(parser, node);
        return node;
    }
    return NULL;
}
