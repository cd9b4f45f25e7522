#include "awk/lexer.h"

#include <ctype.h>

#include "common/message.h"

lexer lex;

/* In the order of the tokens. */
static const char *const keywords[] = {"BEGIN",   "END",    "function", "if",     "else",     "while", "for",
                                       "do",      "break",  "continue", "next",   "nextfile", "exit",  "return",
                                       "delete",  "in",     "getline",  "print",  "printf",   "func",  "BEGINFILE",
                                       "ENDFILE", "switch", "case",     "default"};
static const char pairs[][3] = {"||", "&&", "!~", "==", "!=", "<=", ">=", ">>", "|&", "++", "--"};

void token_error(const char *format, ...) {
    const char *line = lex.start;
    while (line > lex.text && line[-1] != '\n') line--;
    char *prefix = describe_location(lex.where);
    nc_buffer message = {0};
    va_list args;
    va_start(args, format);
    nc_buffer_addv(&message, format, args);
    va_end(args);
    nc_warn("%s%.*s", prefix, (int)strcspn(line, "\n"), line);
    nc_buffer indent = {0};
    for (; line < lex.start; line++) nc_buffer_addc(&indent, *line == '\t' ? '\t' : ' ');
    nc_warn("%s%s^ %s", prefix, nc_buffer_string(&indent), nc_buffer_string(&message));
    nc_exit(1);
}

void syntax_error(void) {
    if (lex.token == '\n') lex.where.line++;
    token_error(lex.token == '\n' || lex.token == T_END_OF_TEXT ? "unexpected newline or end of string"
                                                                : "syntax error");
}

void expect(int token) {
    if (!accept(token)) syntax_error();
}

static uint32_t take_digits(const char **at, const char *end, int base, int most) {
    uint32_t number = 0;
    for (; most-- && *at < end && isxdigit((unsigned char)**at); ++*at) {
        int digit = **at <= '9' ? **at - '0' : (**at | 0x20) - 'a' + 10;
        if (digit >= base) break;
        number = number * base + digit;
    }
    return number;
}

static void warn_of_plain(unsigned char c) {
    static bool was_reported[256];
    if (!was_reported[c]) warning("escape sequence `\\%c' treated as plain `%c'", c, c);
    was_reported[c] = true;
}

/* `at` is just past the backslash. */
static const char *add_escape(nc_buffer *out, const char *at, const char *end) {
    static const char letters[] = "abfnrtv\\\"", bytes[] = "\a\b\f\n\r\t\v\\\"";
    if (*at >= '0' && *at <= '7') return nc_buffer_addc(out, (char)take_digits(&at, end, 8, 3)), at;
    char c = *at++;
    const char *letter = memchr(letters, c, sizeof letters - 1);
    if (letter) {
        nc_buffer_addc(out, bytes[letter - letters]);
    } else if ((c == 'x' || c == 'u') && (at == end || !isxdigit((unsigned char)*at))) {
        warning("no hex digits in `\\%c' escape sequence", c);
        nc_buffer_addc(out, c);
    } else if (c == 'x') {
        nc_buffer_addc(out, (char)take_digits(&at, end, 16, 2));
    } else if (c == 'u') {
        uint32_t code = take_digits(&at, end, 16, 8);
        nc_buffer_add_char(out, code >= NC_BAD_BYTE || (code >= 0xD800 && code <= 0xDFFF) ? '?' : code);
    } else if (c != '\n') {
        warn_of_plain(c);
        nc_buffer_addc(out, c);
    }
    return at;
}

string *unescape(nc_span text) {
    static nc_buffer out;
    out.len = 0;
    for (const char *at = text.ptr, *end = at + text.len; at < end;) {
        if (*at == '\\' && at + 1 < end) {
            at = add_escape(&out, at + 1, end);
        } else {
            nc_buffer_addc(&out, *at++);
        }
    }
    return copy_string(out.ptr, out.len);
}

static size_t word_length(const char *text) {
    size_t len = 0;
    if (isdigit((unsigned char)*text)) return 0;
    while (isalnum((unsigned char)text[len]) || text[len] == '_') len++;
    return len;
}

size_t name_length(const char *text) {
    size_t len = word_length(text);
    size_t rest =
        len && !options.is_traditional && text[len] == ':' && text[len + 1] == ':' ? word_length(text + len + 2) : 0;
    return rest ? len + 2 + rest : len;
}

static int find_keyword(const char *name) {
    for (int i = 0; i < (options.is_traditional ? T_FUNC - T_BEGIN : (int)NC_COUNT(keywords)); i++)
        if (*keywords[i] == *name && nc_equal(keywords[i], name)) return T_BEGIN + i;
    return 0;
}

bool is_reserved(const char *name) { return find_keyword(name) || find_builtin(name); }

static int take_word(void) {
    size_t len = name_length(lex.at);
    lex.name = nc_duplicate(lex.at, len);
    lex.at += len;
    int keyword = find_keyword(lex.name);
    if (keyword) return keyword == T_FUNC ? T_FUNCTION : keyword;
    lex.builtin = find_builtin(lex.name);
    if (lex.builtin && !(lex.builtin->is_extension && is_shadowed(lex.name))) return T_BUILTIN;
    return *lex.at == '(' ? T_CALL : T_NAME;
}

static int take_string(void) {
    const char *start = ++lex.at;
    for (; *lex.at != '"'; lex.at++) {
        if (lex.at == lex.end || *lex.at == '\n') token_error("unterminated string");
        if (*lex.at == '\\' && lex.at + 1 < lex.end) lex.where.line += *++lex.at == '\n';
    }
    lex.constant = tagged(TAG_STRING, unescape((nc_span){start, lex.at++ - start}));
    return T_STRING;
}

/* Returns the closing bracket of [:name:] and the like, or `at` if none begins there. */
static const char *skip_class(const char *at) {
    if (at[1] != ':' && at[1] != '.' && at[1] != '=') return at;
    const char *stop = at + 2 + strcspn(at + 2, "]\n");
    return *stop == ']' && stop[-1] == at[1] ? stop : at;
}

string *take_regex(void) {
    nc_buffer text = {0};
    const char *at = ++lex.start, *bracket = NULL; /* the first item of an open bracket */
    for (const char *from = at; *at != '/' || bracket; from = ++at) {
        if (at == lex.end || *at == '\n') token_error("unterminated regexp");
        if (*at == '\\' && at + 1 < lex.end) {
            at++;
            if (*at == '\n') lex.where.line++, from = at + 1;
            if (*at == '/') from = at;
        } else if (*at == '[') {
            if (bracket) at = skip_class(at);
            if (!bracket) bracket = at + 1 + (at[1] == '^');
        } else if (*at == ']' && at != bracket) {
            bracket = NULL;
        }
        nc_buffer_add(&text, from, at + 1 - from);
    }
    string *source = copy_string(text.ptr, text.len);
    free(text.ptr);
    lex.at = at + 1;
    return source;
}

static int take_operator(void) {
    const char *at = lex.at;
    for (size_t i = 0; i < NC_COUNT(pairs); i++)
        if (at[0] == pairs[i][0] && at[1] == pairs[i][1]) return lex.at += 2, T_OR + (int)i;
    char c = at[0] == '*' && at[1] == '*' ? (lex.at++, '^') : *at;
    lex.at++;
    if (c == '\\') token_error("backslash not last character on line");
    if (!c || !strchr("\n{}()[];,+-*/%^!<>|?:~$=@", c)) token_error("invalid char '%c' in expression", c);
    if (*lex.at != '=' || !strchr("+-*/%^", c)) return c;
    lex.at++, lex.operation = c;
    return T_MODIFY;
}

static void skip_space(void) {
    for (;;) {
        lex.at += strspn(lex.at, " \t\r");
        if (*lex.at == '#') lex.at += strcspn(lex.at, "\n");
        size_t len = nc_starts_with(lex.at, "\\\n") ? 2 : nc_starts_with(lex.at, "\\\r\n") ? 3 : 0;
        if (!len) return;
        lex.at += len, lex.where.line++;
    }
}

static int take_token(void) {
    unsigned char c = *lex.at;
    if (lex.at == lex.end) return T_END_OF_TEXT;
    if (c == '"') return take_string();
    if (isalpha(c) || c == '_') return take_word();
    if (!isdigit(c) && !(c == '.' && isdigit((unsigned char)lex.at[1]))) return take_operator();
    lex.constant = from_number((options.is_traditional ? parse_number : parse_any_base)(lex.at, lex.end, &lex.at));
    return T_NUMBER;
}

void advance(void) {
    if (lex.token == '\n') lex.where.line++;
    skip_space();
    lex.start = lex.at;
    lex.token = take_token();
}

void begin_lexing(const char *name, nc_span text) {
    lex = (lexer){.text = text.ptr, .at = text.ptr, .end = text.ptr + text.len, .where = {name, 1}};
    if (nc_starts_with(lex.at, "\xEF\xBB\xBF")) lex.at += 3;
    advance();
}
