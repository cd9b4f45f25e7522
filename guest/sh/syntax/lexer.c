/* Tokens, aliases and here-documents. */
#include "sh/syntax/parser.h"

/* Both in the order of their enumerations, which put longer operators before their prefixes. */
const char *const sh_redirect_operators[] = {"<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>"};
static const char *const operators[] = {";;&", ";;", ";&", ";", "&&", "&", "||", "|&", "|", "(", ")", "\n"};

int sh_line_at(sh_parser *parser, const char *at) {
    sh_source *source = parser->source;
    for (; source->counted < at; source->counted++) source->line += *source->counted == '\n';
    while (source->counted > at) source->line -= *--source->counted == '\n';
    return source->line;
}

static bool ends_word(char c) {
    switch (c) {
    case 0:
    case ' ':
    case '\t':
    case '\n':
    case ';':
    case '&':
    case '|':
    case '(':
    case ')':
    case '<':
    case '>': return true;
    default: return false;
    }
}

static bool is_continuation(const char *at) { return at[0] == '\\' && at[1] == '\n'; }
static bool starts_process(const char *at) { return (*at == '<' || *at == '>') && at[1] == '('; }

static const char *skip_blanks(const char *at) {
    while (*at == ' ' || *at == '\t' || is_continuation(at)) at += *at == '\\' ? 2 : 1;
    return *at == '#' ? strchrnul(at, '\n') : at;
}

/* Returns the end of `wanted`, through any line continuations, or NULL if it is not at `at`. */
static const char *match_operator(const char *at, const char *wanted) {
    for (; *wanted; wanted++, at++) {
        while (is_continuation(at)) at += 2;
        if (*at != *wanted) return NULL;
    }
    return at;
}

static const char *skip_word(const sh_parser *parser, const char *at, sh_lexing lexing) {
    bool has_groups = parser->dialect.extglob || lexing == SH_LEX_PATTERN;
    while (at) {
        if (sh_continues_name(*at))
            at++;
        else if (starts_process(at))
            at = sh_skip_commands(at + 2);
        else if (*at && at[1] == '(' && has_groups && sh_is_one_of(*at, "?*+@!"))
            at = sh_skip_brackets(at + 1);
        else if (lexing == SH_LEX_REGEX && (*at == '(' || *at == '|'))
            at = *at == '(' ? sh_skip_brackets(at) : at + 1;
        else if (ends_word(*at))
            break;
        else
            at = sh_skip_construct(at, false);
    }
    return at;
}

/* Those inside single quotes are text, and those inside expansions are left for when these are parsed. */
static sh_word *word_without_continuations(sh_parser *parser, const char *at, const char *end, sh_reading reading) {
    size_t len = (size_t)(end - at);
    if (!memmem(at, len, "\\\n", 2)) return sh_word_new(parser->arena, at, len, reading);
    sh_text text = {0};
    for (bool is_quoted = false; at < end;) {
        if (*at == '"') is_quoted = !is_quoted;
        const char *next = *at == '"' ? at + 1 : sh_skip_construct(at, is_quoted);
        if (!next || next > end) next = end;
        if (!is_continuation(at)) sh_add(&text, at, (size_t)(next - at));
        at = next;
    }
    return sh_word_new(parser->arena, text.ptr, text.len, reading);
}

/* Returns the position after the = of an assignment, or NULL. */
static const char *find_value(const char *text, bool is_item) {
    const char *at = text + (is_item ? 0 : sh_name_length(text));
    if (is_item ? *at != '[' : at == text) return NULL;
    if (*at == '[' && (at = sh_skip_brackets(at)) == NULL) return NULL;
    at += *at == '+';
    return *at == '=' ? at + 1 : NULL;
}

static void note_assignment(sh_word *word, bool is_item) {
    const char *value = find_value(word->text, is_item);
    if (!value) return;
    sh_assignment *assignment = word->assignment = SH_NEW(word->arena, sh_assignment);
    size_t name_length = sh_name_length(word->text);
    const char *bracket = word->text + name_length;
    if (!is_item) assignment->symbol = sh_intern_slice(word->text, name_length);
    assignment->appends = value[-2] == '+';
    if (*bracket == '[')
        assignment->subscript =
            sh_word_new(word->arena, bracket + 1, (size_t)(value - bracket) - 3 - assignment->appends, SH_AS_KEY);
    assignment->value = sh_word_new(word->arena, value, strlen(value), SH_AS_VALUE);
}

bool sh_note_assignment(sh_word *word) {
    note_assignment(word, false);
    return word->assignment != NULL;
}

sh_word *sh_lex_items(sh_parser *parser) {
    sh_word *items = NULL;
    const char *start = parser->source->at;
    for (sh_word **link = &items;; link = &(*link)->next) {
        sh_skip_newlines(parser, SH_LEX_ITEM);
        if (parser->token.kind != SH_TOKEN_WORD) break;
        *link = parser->token.word;
        sh_advance(parser);
    }
    if (parser->token.kind == SH_TOKEN_END && !parser->failed) {
        sh_syntax_fail(start, "unexpected EOF while looking for matching `)'");
        parser->failed = true;
    }
    if (parser->failed) sh_syntax.is_in_list = true;
    if (sh_accept(parser, SH_TOKEN_CLOSE) || parser->failed) return items;
    sh_unexpected(parser);
    sh_syntax.spoils_only_line = true;
    return items;
}

static sh_word *lex_compound(sh_parser *parser, const sh_word *head) {
    sh_text text = {0};
    parser->source->at++;
    sh_word *items = sh_lex_items(parser);
    const char *rest = parser->source->at, *end = parser->failed ? NULL : skip_word(parser, rest, SH_LEX_ARGUMENT);
    if (!end) return NULL;
    sh_addf(&text, "%s(", head->text);
    for (const sh_word *item = items; item; item = item->next) sh_addf(&text, item->next ? "%s " : "%s", item->text);
    sh_addc(&text, ')');
    sh_add(&text, rest, (size_t)(end - rest));
    parser->source->at = end;
    sh_word *word = sh_word_new(parser->arena, text.ptr, text.len, SH_AS_WORD);
    note_assignment(word, false);
    word->assignment->is_compound = end == rest;
    word->assignment->items = items;
    return word;
}

static sh_word *lex_word(sh_parser *parser, sh_lexing lexing) {
    const char *start = parser->source->at, *end = start;
    /* Where an assignment can stand, its subscript may hold blanks. */
    if (lexing == SH_LEX_COMMAND) end += sh_name_length(start);
    if (*end == '[' && (end > start || lexing == SH_LEX_ITEM)) end = sh_skip_brackets(end);
    end = skip_word(parser, end, lexing);
    if (!end) return NULL;
    parser->source->at = end;
    sh_word *word = word_without_continuations(parser, start, end, SH_AS_WORD);
    if (lexing != SH_LEX_COMMAND && lexing != SH_LEX_DECLARATION && lexing != SH_LEX_ITEM) return word;
    note_assignment(word, lexing == SH_LEX_ITEM);
    bool opens_list = *end == '(' && lexing != SH_LEX_ITEM && word->assignment && !*word->assignment->value->text;
    return opens_list ? lex_compound(parser, word) : word;
}

/* Passes the number or {name} that can stand before a redirection. */
static const char *skip_descriptor(const char *start) {
    enum { MOST_DIGITS = 9 };
    const char *at = start;
    if (*at == '{' && sh_starts_name(at[1])) {
        at += 1 + sh_name_length(at + 1);
        if (*at == '[') at += strcspn(at, "] \n");
        at += *at == ']';
        if (*at++ != '}') return start;
    } else {
        while (sh_is_digit(*at) && at - start < MOST_DIGITS) at++;
    }
    return *at == '<' || *at == '>' ? at : start;
}

static bool lex_redirect(sh_parser *parser, sh_lexing lexing) {
    const char *start = parser->source->at, *at = lexing == SH_LEX_CONDITION ? start : skip_descriptor(start);
    if (!sh_is_one_of(*at, "<>&") || starts_process(at)) return false;
    for (sh_redirect_kind kind = 0; kind < SH_REDIRECT_COUNT; kind++) {
        const char *end = match_operator(at, sh_redirect_operators[kind]);
        if (!end) continue;
        sh_redirect *redirect = SH_NEW(parser->arena, sh_redirect);
        redirect->kind = kind;
        redirect->fd = sh_is_digit(*start) ? (int)strtol(start, NULL, 10) : *at != '<';
        if (*start == '{') redirect->variable = sh_arena_copy(parser->arena, start + 1, (size_t)(at - start) - 2);
        parser->token = (sh_token){SH_TOKEN_REDIRECT, start, sh_redirect_operators[kind], .redirect = redirect};
        parser->source->at = end;
        return true;
    }
    return false;
}

static bool lex_operator(sh_parser *parser) {
    const char *start = parser->source->at;
    for (sh_token_kind kind = 0; ends_word(*start) && kind <= SH_TOKEN_NEWLINE; kind++) {
        const char *end = match_operator(start, operators[kind]);
        if (!end) continue;
        parser->token = (sh_token){kind, start, kind == SH_TOKEN_NEWLINE ? "newline" : operators[kind]};
        parser->source->at = end;
        if (kind == SH_TOKEN_NEWLINE) sh_read_documents(parser);
        return true;
    }
    return false;
}

static void lex(sh_parser *parser, sh_lexing lexing) {
    const char *start = parser->source->at = skip_blanks(parser->source->at);
    bool starts_regex = lexing == SH_LEX_REGEX && (*start == '(' || *start == '|');
    if (*start && !starts_regex && (lex_redirect(parser, lexing) || lex_operator(parser))) return;
    sh_word *word = *start ? lex_word(parser, lexing) : NULL;
    if (*start && !word) parser->failed = true;
    parser->token =
        word ? (sh_token){SH_TOKEN_WORD, start, word->text, word} : (sh_token){SH_TOKEN_END, start, "newline"};
}

const sh_token *sh_peek_as(sh_parser *parser, sh_lexing lexing) {
    if (!parser->has_token && !parser->failed) lex(parser, lexing);
    if (parser->failed) parser->token.kind = SH_TOKEN_END;
    parser->has_token = true;
    return &parser->token;
}

bool sh_accept(sh_parser *parser, sh_token_kind kind) {
    if (sh_peek(parser)->kind != kind) return false;
    sh_advance(parser);
    return true;
}

bool sh_at_word(sh_parser *parser, const char *text) {
    return sh_peek(parser)->kind == SH_TOKEN_WORD && sh_equal(parser->token.text, text);
}

bool sh_accept_word(sh_parser *parser, const char *text) {
    return sh_at_word(parser, text) && sh_accept(parser, SH_TOKEN_WORD);
}

void sh_skip_newlines(sh_parser *parser, sh_lexing lexing) {
    while (sh_peek_as(parser, lexing)->kind == SH_TOKEN_NEWLINE) sh_advance(parser);
}

static bool is_being_expanded(sh_source *source, const sh_symbol *symbol, const char *at) {
    while (source->alias_count && source->aliases[source->alias_count - 1].rest >= (size_t)(source->end - at))
        source->alias_count--;
    for (int i = 0; i < source->alias_count; i++)
        if (source->aliases[i].symbol == symbol) return true;
    return source->alias_count == SH_MAX_ALIAS_DEPTH;
}

static void splice_alias(sh_parser *parser, sh_symbol *symbol) {
    sh_source *source = parser->source;
    size_t len = strlen(symbol->alias), rest = (size_t)(source->end - source->at);
    char *block = sh_resize(NULL, len + rest + 2), *text = block + 1;
    *block = ' '; /* The byte before a position may always be looked at. */
    memcpy(text, symbol->alias, len);
    memcpy(text + len, source->at, rest + 1);
    sh_line_at(parser, source->at);
    for (size_t i = 0; i < len; i++) source->line -= text[i] == '\n';
    free(source->spliced);
    source->at = source->counted = text;
    source->spliced = block;
    source->end = text + len + rest;
    source->aliases[source->alias_count].symbol = symbol;
    source->aliases[source->alias_count++].rest = rest;
    if (len && sh_is_space(text[len - 1])) parser->alias_blank = rest + 1;
    sh_advance(parser);
}

void sh_expand_aliases(sh_parser *parser, sh_lexing lexing) {
    while (parser->dialect.aliases && sh_peek_as(parser, lexing)->kind == SH_TOKEN_WORD) {
        if (strpbrk(parser->token.text, "'\"\\$=")) return;
        sh_symbol *symbol = sh_intern(parser->token.text);
        if (!symbol->alias || is_being_expanded(parser->source, symbol, parser->token.start)) return;
        splice_alias(parser, symbol);
    }
}

static char *without_quotes(const char *at) {
    sh_text text = {0};
    for (char quote = 0; *at; at++) {
        if (!quote && *at == '$' && sh_is_one_of(at[1], "'\"")) continue;
        if (quote ? *at == quote : sh_is_one_of(*at, "'\"")) {
            quote = quote ? 0 : *at;
            continue;
        }
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && sh_is_one_of(at[1], "\"\\$`")))) at++;
        sh_addc(&text, *at);
    }
    return sh_string(&text);
}

static const char *add_document_line(sh_text *text, const char *at, bool joins_lines) {
    for (; *at && *at != '\n'; at++) {
        if (joins_lines && is_continuation(at)) {
            at++;
            continue;
        }
        if (joins_lines && *at == '\\' && at[1]) sh_addc(text, *at++);
        sh_addc(text, *at);
    }
    return at + (*at == '\n');
}

static void read_document(sh_parser *parser, sh_redirect *redirect) {
    const char *delimiter = without_quotes(redirect->target->text), *start = parser->source->at, *at = start;
    bool is_literal = strpbrk(redirect->target->text, "'\"\\") != NULL, is_closed = false;
    sh_text text = {0};
    while (*at && !is_closed) {
        size_t kept = text.len, len = strlen(delimiter);
        if (redirect->kind == SH_REDIRECT_DOCUMENT_TRIMMED) at += strspn(at, "\t");
        if (parser->in_substitution && sh_starts_with(at, delimiter) && at[len] == ')') {
            at += len;
            break;
        }
        at = add_document_line(&text, at, !is_literal);
        is_closed = sh_equal(sh_string(&text) + kept, delimiter);
        sh_addc(&text, '\n');
        if (is_closed) text.len = kept;
    }
    if (!is_closed && !parser->in_substitution)
        sh_syntax.warning = sh_format("warning: here-document at line %d delimited by end-of-file (wanted `%s')",
                                      sh_line_at(parser, start) - (start[-1] == '\n'), delimiter);
    if (!is_closed) sh_syntax.delimiter = delimiter;
    parser->source->at = at;
    redirect->document = sh_word_new(parser->arena, text.ptr, text.len, SH_AS_DOCUMENT);
    redirect->document->is_plain |= is_literal;
    redirect->document->next = sh_word_new(parser->arena, delimiter, strlen(delimiter), SH_AS_KEY);
}

void sh_read_documents(sh_parser *parser) {
    for (; parser->documents; parser->documents = parser->documents->next_pending)
        read_document(parser, parser->documents);
}
