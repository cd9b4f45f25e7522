/* Finds where quotes and expansions end. */
#include "runtime/sys.h"
#include "sh/syntax/parser.h"

sh_syntax_report sh_syntax;

void sh_syntax_fail(const char *at, const char *message) {
    sh_syntax.at = at;
    sh_syntax.message = message;
    sh_syntax.source_line = NULL;
    sh_syntax.spoils_only_line = sh_syntax.is_in_list = false;
}

bool sh_can_nest(const char *at) {
    if (!nc_stack_is_low((uintptr_t)__builtin_frame_address(0))) return true;
    sh_syntax_fail(at, "syntax error: commands are nested too deeply");
    return false;
}

static const char *unclosed(const char *start, char closer) {
    sh_syntax_fail(start, sh_format("unexpected EOF while looking for matching `%c'", closer));
    return NULL;
}

/* Up to the next `closer` that has no backslash before it. */
static const char *skip_escaped(const char *start, char closer) {
    for (const char *at = start + 1; *at; at++) {
        if (*at == closer) return at + 1;
        if (*at == '\\' && at[1]) at++;
    }
    return unclosed(start, closer);
}

static const char *skip_nested(const char *start, char closer, bool is_quoted) {
    if (!sh_can_nest(start)) return NULL;
    const char *at = start + 1;
    while (at && *at && *at != closer) at = sh_skip_construct(at, is_quoted);
    if (!at) return NULL;
    return *at ? at + 1 : unclosed(start, closer);
}

const char *sh_skip_brackets(const char *at) {
    const char *start = at;
    char opener = *at, closer = opener == '(' ? ')' : ']';
    if (!sh_can_nest(at)) return NULL;
    for (size_t depth = 0; at && *at; at = sh_skip_construct(at, false)) {
        if (*at == opener) depth++;
        if (*at == closer && --depth == 0) return at + 1;
    }
    return at ? unclosed(start, closer) : NULL;
}

const char *sh_skip_arithmetic(const char *at) {
    const char *end = sh_skip_brackets(at + 1);
    return end && *end == ')' ? end + 1 : NULL;
}

static const char *skip_dollar(const char *at, bool is_quoted) {
    const char *end;
    switch (at[1]) {
    case '{': return skip_nested(at + 1, '}', false);
    case '[': return sh_skip_brackets(at + 1);
    case '\'': return is_quoted ? at + 1 : skip_escaped(at + 1, '\'');
    case '$': return at + 2;
    case '(':
        if (at[2] != '(') return sh_skip_commands(at + 2);
        end = sh_skip_brackets(at + 2);
        if (!end) return NULL;
        return *end == ')' ? end + 1 : sh_skip_commands(at + 2);
    default: return at + 1;
    }
}

const char *sh_skip_construct(const char *at, bool is_quoted) {
    const char *end;
    switch (*at) {
    case '\\': return at + (at[1] ? 2 : 1);
    case '"': return skip_nested(at, '"', true);
    case '`': return skip_escaped(at, '`');
    case '$': return skip_dollar(at, is_quoted);
    case '\'':
        if (is_quoted) return at + 1;
        end = strchr(at + 1, '\'');
        return end ? end + 1 : unclosed(at, '\'');
    default: return at + 1;
    }
}
