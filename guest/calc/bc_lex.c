/* bc's tokens. It never reads past the newline that ends a line, so that it can answer line by line. */
#include <ctype.h>
#include <stdio.h>

#include "calc/bc.h"
#include "common/message.h"

enum { SYMBOL_CHAINS = 64 };

/* In the order of the tokens. */
static const char pairs[][3] = {"||", "&&", "==", "!=", "<=", ">=", "++", "--"};
static const char *const keywords[] = {"scale", "ibase",  "obase", "last",  "length",   "sqrt",    "read", "if",
                                       "else",  "while",  "for",   "break", "continue", "return",  "halt", "quit",
                                       "print", "define", "auto",  "void",  "limits",   "warranty"};

symbol *intern(const char *name) {
    static symbol *chains[SYMBOL_CHAINS];
    unsigned hash = 0;
    for (const char *at = name; *at; at++) hash = hash * 31 + *at;
    symbol **link = &chains[hash % SYMBOL_CHAINS];
    while (*link && !nc_equal((*link)->name, name)) link = &(*link)->next;
    if (!*link) *link = nc_allocate(1, sizeof **link), (*link)->name = nc_duplicate(name, strlen(name));
    return *link;
}

void report_error(lexer *lex, const char *format, ...) {
    char message[256];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    nc_eprintf("%s %d: %s\n", lex->name, lex->line, message);
    lex->has_error = true;
}

static int peek(lexer *lex, ptrdiff_t offset) {
    while (lex->in->end - lex->in->at <= offset)
        if (!nc_reader_fill(lex->in)) return -1;
    return (unsigned char)lex->in->at[offset];
}

static char take(lexer *lex) {
    lex->line += *lex->in->at == '\n';
    return *lex->in->at++;
}

static bool take_pair(lexer *lex, const char *pair) {
    if (peek(lex, 0) != pair[0] || peek(lex, 1) != pair[1]) return false;
    return take(lex), take(lex), true;
}

static void skip_comment(lexer *lex) {
    while (!take_pair(lex, "*/")) {
        if (peek(lex, 0) < 0) {
            nc_eprintf("EOF encountered in a comment.\n");
            return;
        }
        take(lex);
    }
}

/* A carriage return is a blank here, where GNU's refuses a script that was saved with CRLF. */
static void skip_blanks(lexer *lex) {
    for (int c;;) {
        if ((c = peek(lex, 0)) == ' ' || c == '\t' || c == '\r') {
            take(lex);
        } else if (c == '#') {
            while (peek(lex, 0) >= 0 && peek(lex, 0) != '\n') take(lex);
        } else if (take_pair(lex, "/*")) {
            skip_comment(lex);
        } else if (!take_pair(lex, "\\\n")) {
            return;
        }
    }
}

static bool is_digit(int c) { return isdigit(c) || isupper(c); }

static int take_number(lexer *lex) {
    for (bool has_point = false;;) {
        int c = peek(lex, 0);
        if (take_pair(lex, "\\\n")) continue;
        if (!is_digit(c) && (c != '.' || has_point)) return lex->text.len == 1 && has_point ? T_LAST : T_NUMBER;
        has_point |= c == '.';
        nc_buffer_addc(&lex->text, take(lex));
    }
}

static int take_word(lexer *lex) {
    for (int c; (c = peek(lex, 0)) == '_' || islower(c) || isdigit(c);) nc_buffer_addc(&lex->text, take(lex));
    for (size_t i = 0; i < NC_COUNT(keywords); i++)
        if (nc_equal(keywords[i], nc_buffer_string(&lex->text))) return T_SCALE + (int)i;
    return T_NAME;
}

static int take_string(lexer *lex) {
    ptrdiff_t end = 1;
    for (int c; (c = peek(lex, end)) != '"'; end++)
        if (c < 0) return T_ERROR;
    for (take(lex); --end;) nc_buffer_addc(&lex->text, take(lex));
    return take(lex), T_STRING;
}

static int take_token(lexer *lex, int c) {
    if (is_digit(c) || c == '.') return take_number(lex);
    if (islower(c)) return take_word(lex);
    if (c == '"') return take_string(lex);
    for (size_t i = 0; i < NC_COUNT(pairs); i++)
        if (take_pair(lex, pairs[i])) return T_OR + (int)i;
    if (!c || !strchr("+-*/%^=<>!(){}[],;\n", c)) return T_ERROR;
    lex->open_braces += (c == '{') - (c == '}');
    lex->operation = take(lex);
    return strchr("+-*/%^", c) && peek(lex, 0) == '=' ? (take(lex), T_MODIFY) : c;
}

int next_token(lexer *lex) {
    for (;;) {
        skip_blanks(lex);
        int c = peek(lex, 0);
        lex->text.len = 0;
        if ((lex->token = c < 0 ? T_END : take_token(lex, c)) != T_ERROR) return lex->token;
        take(lex);
        report_error(lex,
                     c < ' '   ? "illegal character: ^%c"
                     : c > '~' ? "illegal character: \\%o"
                               : "illegal character: %c",
                     c < ' ' ? c + '@' : c);
    }
}
