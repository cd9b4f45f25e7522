/* Lists, pipelines, simple commands and function definitions. */
#include "sh/syntax/parser.h"

const char *const sh_reserved_words[] = {"if",     "then",  "else",  "elif", "fi",   "case",   "esac",     "for",
                                         "select", "while", "until", "do",   "done", "in",     "function", "time",
                                         "{",      "}",     "!",     "[[",   "]]",   "coproc", NULL};

static bool is_among(const char *text, const char *const *words) {
    while (*words && !sh_equal(text, *words)) words++;
    return *words != NULL;
}

bool sh_is_reserved_word(const char *text) { return is_among(text, sh_reserved_words); }

void sh_parser_fail(sh_parser *parser, const char *message) {
    if (!parser->failed) sh_syntax_fail(parser->token.start, message);
    parser->failed = true;
}

void sh_unexpected(sh_parser *parser) {
    const sh_token *token = sh_peek(parser);
    if (parser->failed) return;
    if (token->kind == SH_TOKEN_END) {
        sh_parser_fail(parser, parser->in_substitution ? "unexpected EOF while looking for matching `)'"
                                                       : "syntax error: unexpected end of file");
        return;
    }
    sh_parser_fail(parser, sh_format("syntax error near unexpected token `%s'", token->text));
    sh_syntax.source_line = "";
}

sh_node *sh_node_new(sh_parser *parser, sh_node_kind kind) {
    sh_node *node = SH_NEW(parser->arena, sh_node);
    node->kind = kind;
    node->arena = parser->arena;
    node->line = sh_line_at(parser, parser->has_token ? parser->token.start : parser->source->at);
    return node;
}

sh_word *sh_expect_any_word(sh_parser *parser) {
    const sh_token *token = sh_peek_as(parser, SH_LEX_ARGUMENT);
    if (token->kind == SH_TOKEN_END && !parser->failed) parser->token.kind = SH_TOKEN_NEWLINE;
    if (sh_accept(parser, SH_TOKEN_WORD)) return token->word;
    sh_unexpected(parser);
    return sh_word_new(parser->arena, "", 0, SH_AS_WORD);
}

static void add_redirect(sh_node *node, sh_redirect *redirect) {
    sh_redirect **link = &node->redirects;
    while (*link) link = &(*link)->next;
    *link = redirect;
}

static void parse_redirect(sh_parser *parser, sh_node *node) {
    sh_redirect *redirect = parser->token.redirect;
    bool duplicates = redirect->kind == SH_REDIRECT_DUP_INPUT || redirect->kind == SH_REDIRECT_DUP_OUTPUT;
    sh_advance(parser);
    sh_peek_as(parser, duplicates ? SH_LEX_CONDITION : SH_LEX_ARGUMENT); /* In >&2>file, the 2 is a word. */
    redirect->target = sh_expect_any_word(parser);
    add_redirect(node, redirect);
    if (redirect->kind != SH_REDIRECT_DOCUMENT && redirect->kind != SH_REDIRECT_DOCUMENT_TRIMMED) return;
    sh_redirect **link = &parser->documents;
    while (*link) link = &(*link)->next_pending;
    *link = redirect;
}

static sh_node *parse_redirected_compound(sh_parser *parser) {
    sh_node *node = sh_parse_compound(parser);
    while (node && sh_peek_as(parser, SH_LEX_ARGUMENT)->kind == SH_TOKEN_REDIRECT) parse_redirect(parser, node);
    return node;
}

static sh_node *parse_function_body(sh_parser *parser, sh_node *node, const char *name) {
    node->kind = SH_NODE_FUNCTION;
    node->name = name;
    sh_skip_newlines(parser, SH_LEX_COMMAND);
    sh_expand_aliases(parser, SH_LEX_COMMAND);
    node->body = parse_redirected_compound(parser);
    if (!node->body) sh_unexpected(parser);
    return node;
}

static sh_node *parse_function(sh_parser *parser) {
    sh_node *node = sh_node_new(parser, SH_NODE_FUNCTION);
    const char *name = sh_expect_any_word(parser)->text;
    if (sh_peek(parser)->kind == SH_TOKEN_OPEN && parser->source->at[strspn(parser->source->at, " \t")] == ')') {
        sh_advance(parser);
        sh_accept(parser, SH_TOKEN_CLOSE);
    }
    return parse_function_body(parser, node, name);
}

static sh_lexing note_command_name(sh_node *node) {
    static const char *const declarers[] = {"declare", "typeset", "local", "export", "readonly", "alias", NULL};
    const char *name = node->words->text;
    node->is_declaration = is_among(name, declarers);
    return node->is_declaration || sh_equal(name, "eval") || sh_equal(name, "let") ? SH_LEX_DECLARATION
                                                                                   : SH_LEX_ARGUMENT;
}

static bool follows_blank_alias(sh_parser *parser, sh_lexing lexing) {
    if (!parser->alias_blank) return false;
    if ((size_t)(parser->source->end - sh_peek_as(parser, lexing)->start) >= parser->alias_blank) return false;
    parser->alias_blank = 0;
    return true;
}

static sh_node *parse_simple(sh_parser *parser) {
    sh_node *node = sh_node_new(parser, SH_NODE_SIMPLE);
    sh_word **words = &node->words, **assignments = &node->assignments;
    for (sh_lexing lexing = SH_LEX_COMMAND;;) {
        if (follows_blank_alias(parser, lexing) || !node->words) sh_expand_aliases(parser, lexing);
        const sh_token *token = sh_peek_as(parser, lexing);
        if (token->kind == SH_TOKEN_REDIRECT) {
            parse_redirect(parser, node);
            continue;
        }
        /* Bash counts a command from where its second token ends, or its first if that is an assignment. */
        bool sets_line = node->words ? !node->words->next && !node->assignments
                                     : token->word && token->word->assignment && !node->assignments;
        if (sets_line && !node->redirects && !parser->failed)
            node->line = sh_line_at(parser, token->kind == SH_TOKEN_WORD ? parser->source->at : token->start);
        if (!sh_accept(parser, SH_TOKEN_WORD) || !token->word) break;
        sh_word ***list = token->word->assignment && !node->words ? &assignments : &words;
        **list = token->word;
        *list = &token->word->next;
        if (token->word == node->words) lexing = note_command_name(node);
    }
    bool has_prefix = node->assignments || node->redirects;
    if (!node->words && !has_prefix) sh_unexpected(parser);
    if (!node->words || node->words->next || has_prefix || !sh_accept(parser, SH_TOKEN_OPEN)) return node;
    if (!sh_accept(parser, SH_TOKEN_CLOSE)) sh_unexpected(parser);
    return parse_function_body(parser, node, node->words->text);
}

static bool starts_compound(const char *at) {
    static const char *const openers[] = {"{", "if", "while", "until", "for", "case", "select", "[[", NULL};
    at += strspn(at, " \t");
    return *at == '(' || is_among(sh_slice(at, strcspn(at, " \t\n")), openers);
}

static sh_node *parse_coproc(sh_parser *parser) {
    sh_node *node = sh_node_new(parser, SH_NODE_COPROC);
    node->name = "COPROC";
    if (sh_peek(parser)->kind == SH_TOKEN_WORD && !sh_is_reserved_word(parser->token.text) &&
        starts_compound(parser->source->at))
        node->name = sh_expect_any_word(parser)->text;
    node->body = parse_redirected_compound(parser);
    if (!node->body) node->body = parse_simple(parser);
    return node;
}

static sh_node *parse_command(sh_parser *parser) {
    if (!parser->failed && !sh_can_nest(parser->source->at)) parser->failed = true;
    sh_expand_aliases(parser, SH_LEX_COMMAND);
    const sh_token *token = sh_peek(parser);
    bool is_reserved =
        token->kind == SH_TOKEN_WORD && sh_is_reserved_word(token->text) && !sh_equal(token->text, "time");
    if (!is_reserved && token->kind != SH_TOKEN_OPEN) return parse_simple(parser);
    if (sh_accept_word(parser, "function")) return parse_function(parser);
    if (sh_accept_word(parser, "coproc")) return parse_coproc(parser);
    sh_node *node = parse_redirected_compound(parser);
    if (node) return node;
    sh_unexpected(parser);
    return sh_node_new(parser, SH_NODE_SIMPLE);
}

static void join_stderr(sh_parser *parser, sh_node *stage) {
    sh_redirect *redirect = SH_NEW(parser->arena, sh_redirect);
    *redirect = (sh_redirect){SH_REDIRECT_DUP_OUTPUT, 2, .target = sh_word_new(parser->arena, "1", 1, SH_AS_WORD)};
    add_redirect(stage, redirect);
}

static bool parse_pipeline_prefix(sh_parser *parser, sh_node *pipeline) {
    for (bool has_prefix = false;; has_prefix = true) {
        sh_expand_aliases(parser, SH_LEX_COMMAND);
        if (sh_accept_word(parser, "!")) {
            pipeline->is_negated = !pipeline->is_negated;
        } else if (sh_accept_word(parser, "time")) {
            pipeline->is_timed = true;
            pipeline->has_posix_times = sh_accept_word(parser, "-p");
            pipeline->has_posix_times |= sh_accept_word(parser, "--");
        } else {
            return has_prefix;
        }
    }
}

static sh_node *parse_pipeline(sh_parser *parser) {
    sh_node pipeline = {.kind = SH_NODE_PIPELINE, .arena = parser->arena};
    bool has_prefix = parse_pipeline_prefix(parser, &pipeline);
    sh_token_kind next = sh_peek(parser)->kind;
    bool is_empty = has_prefix && (next == SH_TOKEN_NEWLINE || next == SH_TOKEN_SEMICOLON || next == SH_TOKEN_END);
    pipeline.line = sh_line_at(parser, parser->token.start);
    for (sh_node **link = &pipeline.body; !is_empty; link = &(*link)->next) {
        *link = parse_command(parser);
        if (sh_accept(parser, SH_TOKEN_PIPE_BOTH))
            join_stderr(parser, *link);
        else if (!sh_accept(parser, SH_TOKEN_PIPE))
            break;
        sh_skip_newlines(parser, SH_LEX_COMMAND);
    }
    if (!has_prefix && !pipeline.body->next) return pipeline.body;
    return memcpy(SH_NEW(parser->arena, sh_node), &pipeline, sizeof pipeline);
}

static sh_node *parse_and_or(sh_parser *parser) {
    sh_node *left = parse_pipeline(parser);
    for (sh_token_kind kind; (kind = sh_peek(parser)->kind) == SH_TOKEN_AND || kind == SH_TOKEN_OR;) {
        sh_node *node = sh_node_new(parser, kind == SH_TOKEN_AND ? SH_NODE_AND : SH_NODE_OR);
        sh_advance(parser);
        sh_skip_newlines(parser, SH_LEX_COMMAND);
        node->test = left;
        node->body = parse_pipeline(parser);
        left = node;
    }
    return left;
}

/* Returns whether a separator followed, after which another command may. */
static bool parse_item(sh_node **out, sh_parser *parser) {
    *out = parse_and_or(parser);
    (*out)->ends_line = sh_peek(parser)->kind == SH_TOKEN_NEWLINE;
    if (!sh_accept(parser, SH_TOKEN_AMPERSAND)) return sh_accept(parser, SH_TOKEN_SEMICOLON);
    sh_node *job = sh_node_new(parser, SH_NODE_BACKGROUND);
    job->body = *out;
    *out = job;
    return true;
}

static bool at_list_end(sh_parser *parser) {
    static const char *const closers[] = {"then", "else", "elif", "fi", "do", "done", "esac", "}", NULL};
    do {
        sh_skip_newlines(parser, SH_LEX_COMMAND);
        sh_expand_aliases(parser, SH_LEX_COMMAND);
    } while (sh_peek(parser)->kind == SH_TOKEN_NEWLINE);
    sh_token_kind kind = parser->token.kind;
    if (kind == SH_TOKEN_WORD) return is_among(parser->token.text, closers);
    return kind != SH_TOKEN_OPEN && kind != SH_TOKEN_REDIRECT;
}

sh_node *sh_parse_list(sh_parser *parser) {
    sh_node *list = NULL;
    for (sh_node **link = &list; !at_list_end(parser); link = &(*link)->next)
        if (!parse_item(link, parser) && !(*link)->ends_line) break;
    return list;
}

static bool at_line_end(sh_parser *parser) {
    sh_expand_aliases(parser, SH_LEX_COMMAND);
    return sh_peek(parser)->kind == SH_TOKEN_NEWLINE || parser->token.kind == SH_TOKEN_END;
}

static void locate_error(sh_parser *parser, const char *start) {
    sh_source *source = parser->source;
    if (source->spliced) start = source->spliced + 1;
    const char *at = sh_syntax.at >= start && sh_syntax.at <= source->end ? sh_syntax.at : source->at, *line = at;
    sh_syntax.line = sh_line_at(parser, at) + (at == source->end && at > start && at[-1] != '\n');
    while (line > start && line[-1] != '\n') line--;
    if (sh_syntax.source_line) sh_syntax.source_line = sh_slice(line, strcspn(line, "\n"));
    if (sh_syntax.source_line && at == source->end) sh_syntax.line--;
}

bool sh_parse_line(sh_node **out, sh_source *source, sh_arena *arena, sh_dialect dialect) {
    sh_parser parser = {source, arena, dialect};
    const char *start = source->at;
    sh_syntax.warning = NULL;
    *out = NULL;
    for (sh_node **link = out; !at_line_end(&parser); link = &(*link)->next)
        if (!parse_item(link, &parser) && !at_line_end(&parser)) sh_unexpected(&parser);
    if (parser.failed) {
        locate_error(&parser, start);
        return false;
    }
    sh_read_documents(&parser);
    if (source->spliced) start = source->spliced;
    sh_syntax.line = sh_line_at(&parser, source->at) - (source->at > start && source->at[-1] == '\n');
    return true;
}

sh_source sh_source_open(const char *text, int line) { return (sh_source){text, text + strlen(text), text, line}; }

void sh_source_close(sh_source *source) { free(source->spliced); }

bool sh_parse_all(sh_node **out, const char *text, int line, sh_arena *arena, sh_dialect dialect) {
    sh_source source = sh_source_open(text, line);
    sh_parser parser = {&source, arena, dialect};
    *out = sh_parse_list(&parser);
    bool is_whole = sh_peek(&parser)->kind == SH_TOKEN_END && !parser.failed;
    sh_read_documents(&parser);
    sh_source_close(&source);
    return is_whole;
}

bool sh_parse_items(sh_word **out, const char *text) {
    sh_source source = sh_source_open(text + 1, 1);
    sh_parser parser = {&source, &sh_scratch, {.extglob = true}};
    *out = sh_lex_items(&parser);
    if (*source.at) sh_unexpected(&parser);
    return !parser.failed;
}

/* Only parsing can tell which parenthesis closes, since case patterns, comments and documents hold stray ones. */
static const char *parse_to_parenthesis(const char *at) {
    sh_source source = {at, at, at, 1};
    sh_parser parser = {&source, sh_arena_new(), {.extglob = true}, .in_substitution = true};
    sh_parse_list(&parser);
    if (!sh_accept(&parser, SH_TOKEN_CLOSE)) sh_unexpected(&parser);
    sh_arena_release(parser.arena);
    return parser.failed ? NULL : source.at;
}

/* Some constructs are read twice, and so is all that is inside them, which doubles the work at each level. */
const char *sh_skip_commands(const char *at) {
    enum { FREE_BYTES = 16 << 10, MOST_READINGS = 64 };
    static const char *outermost;
    static uint64_t bytes_read, most_bytes;
    bool is_outermost = !outermost;
    if (is_outermost) outermost = at, bytes_read = most_bytes = 0;
    if (bytes_read > FREE_BYTES && !most_bytes) most_bytes = FREE_BYTES + (uint64_t)MOST_READINGS * strlen(outermost);
    const char *end = NULL;
    if (most_bytes && bytes_read > most_bytes)
        sh_syntax_fail(at, "syntax error: commands are nested too deeply");
    else
        end = parse_to_parenthesis(at);
    bytes_read += end ? (size_t)(end - at) : MOST_READINGS;
    if (is_outermost) outermost = NULL;
    return end;
}
