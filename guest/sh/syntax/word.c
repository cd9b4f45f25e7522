/* Splits a word into literal text and expansions. */
#include "sh/syntax/tree.h"

typedef struct {
    sh_arena *arena;
    sh_reading reading;
    sh_part **link;
    sh_text literal; /* not yet made into a part */
    bool literal_is_quoted;
} splitter;

static sh_part *split(sh_arena *arena, const char *text, sh_reading reading);

sh_word *sh_word_new(sh_arena *arena, const char *text, size_t len, sh_reading reading) {
    sh_word *word = SH_NEW(arena, sh_word);
    *word = (sh_word){sh_arena_copy(arena, text, len), .arena = arena, .reading = reading, .is_plain = true};
    for (const char *at = word->text; *at; at++) {
        switch (*at) {
        case '{': word->has_brace = true; break;
        case '$':
        case '`':
        case '\\': word->is_plain = false; break;
        case '[': word->is_plain &= !at[1] || reading == SH_AS_DOCUMENT; break;
        case '"':
        case '\'':
        case '~':
        case '*':
        case '?':
        case '(': word->is_plain &= reading == SH_AS_DOCUMENT; break;
        }
    }
    return word;
}

static bool in_quotes(const splitter *s) { return s->reading >= SH_AS_QUOTED; }

static sh_part *append_part(splitter *s, sh_part_kind kind, const char *text, size_t len) {
    sh_part *part = *s->link = SH_NEW(s->arena, sh_part);
    *part = (sh_part){kind, in_quotes(s), sh_arena_copy(s->arena, text, len), len};
    s->link = &part->next;
    return part;
}

static void flush_literal(splitter *s) {
    if (s->literal.len) append_part(s, SH_PART_TEXT, s->literal.ptr, s->literal.len)->is_quoted = s->literal_is_quoted;
    s->literal.len = 0;
}

static sh_part *add_part(splitter *s, sh_part_kind kind, const char *start, const char *end) {
    flush_literal(s);
    return append_part(s, kind, start, (size_t)(end - start));
}

static const char *add_literal(splitter *s, const char *at, size_t len, bool is_quoted) {
    is_quoted |= in_quotes(s);
    if (is_quoted != s->literal_is_quoted) flush_literal(s);
    s->literal_is_quoted = is_quoted;
    sh_add(&s->literal, at, len);
    if (!len) add_part(s, SH_PART_TEXT, at, at)->is_quoted = true;
    return at + len;
}

const char *sh_parse_parameter_name(sh_parameter *out, sh_arena *arena, const char *at) {
    size_t len = sh_name_length(at);
    if (sh_is_digit(*at)) {
        char *end;
        out->position = strtoll(at, &end, 10);
        return end;
    }
    if (!len) {
        out->special = *at;
        return sh_is_one_of(*at, "@*#?-$!") ? at + 1 : NULL;
    }
    out->symbol = sh_intern_slice(at, len);
    at += len;
    if (*at != '[') return at;
    const char *end = sh_skip_brackets(at);
    if (!end || end == at + 2) return NULL;
    out->subscript = sh_word_new(arena, at + 1, (size_t)(end - at) - 2, SH_AS_KEY);
    return end;
}

static sh_word *word_between(const splitter *s, const char *start, const char *end, sh_reading reading) {
    return sh_word_new(s->arena, start, end ? (size_t)(end - start) : strlen(start), reading);
}

/* Finds the / or : between two operands. A colon that belongs to a ?: is passed. */
static const char *find_separator(const char *at, char separator) {
    for (int questions = 0; at && *at; at = sh_skip_construct(at, false)) {
        if (separator == ':' && *at == '?') questions++;
        if (*at == separator && questions-- == 0) return at;
    }
    return NULL;
}

static sh_operator parse_two_operands(const splitter *s, sh_parameter *parameter, const char *at) {
    char separator = *at++;
    sh_reading reading = separator == '/' ? SH_AS_WORD : SH_AS_ARITHMETIC;
    if (separator == ':' && !*at) return SH_OP_BAD;
    if (separator == '/' && *at == '/') parameter->is_doubled = *at++;
    const char *middle = find_separator(at + (parameter->is_doubled && *at == '/'), separator);
    parameter->first = word_between(s, at, middle, reading);
    if (middle) parameter->second = word_between(s, middle + 1, NULL, reading);
    return separator == '/' ? SH_OP_REPLACE : SH_OP_SLICE;
}

static sh_operator parse_operator(const splitter *s, sh_parameter *parameter, const char *at) {
    static const char tests[] = "-=?+";
    if (!*at) return SH_OP_NONE;
    if (sh_is_one_of(at[*at == ':'], tests)) {
        parameter->is_doubled = *at == ':';
        at += parameter->is_doubled;
        sh_reading unquoted = s->reading == SH_AS_VALUE ? SH_AS_VALUE : SH_AS_WORD;
        parameter->first = word_between(s, at + 1, NULL, in_quotes(s) ? SH_AS_OPERAND : unquoted);
        return (sh_operator)(SH_OP_DEFAULT + (strchr(tests, *at) - tests));
    }
    if (*at == '/' || *at == ':') return parse_two_operands(s, parameter, at);
    if (*at == '@') {
        parameter->variant = at[1];
        return at[1] && !at[2] ? SH_OP_TRANSFORM : SH_OP_BAD;
    }
    if (!sh_is_one_of(*at, "#%^,~")) return SH_OP_BAD;
    parameter->variant = *at;
    parameter->is_doubled = at[1] == *at;
    parameter->first = word_between(s, at + 1 + parameter->is_doubled, NULL, SH_AS_WORD);
    if (*at == '#') return SH_OP_PREFIX;
    return *at == '%' ? SH_OP_SUFFIX : SH_OP_CASE;
}

static sh_operator parse_braced(const splitter *s, sh_parameter *parameter, const char *at) {
    const char *end = *at == '#' && at[1] ? sh_parse_parameter_name(parameter, s->arena, at + 1) : NULL;
    if (end && !*end) return SH_OP_LENGTH;
    if (*at == '#' && (sh_continues_name(at[1]) || (sh_is_one_of(at[1], "%:=+/") && !at[2]))) return SH_OP_BAD;
    *parameter = (sh_parameter){.is_indirect = *at == '!' && (sh_continues_name(at[1]) || sh_is_one_of(at[1], "#?@*"))};
    end = sh_parse_parameter_name(parameter, s->arena, at + parameter->is_indirect);
    if (!end) return SH_OP_BAD;
    if (parameter->is_indirect && parameter->symbol) {
        const char *all = parameter->subscript ? parameter->subscript->text : end;
        parameter->variant = *all;
        if (sh_is_one_of(*all, "@*") && !all[1] && (all == end || !*end)) return all == end ? SH_OP_NAMES : SH_OP_KEYS;
    }
    return parse_operator(s, parameter, end);
}

static sh_parameter *add_parameter(splitter *s, const char *start, const char *end) {
    return add_part(s, SH_PART_PARAMETER, start, end)->parameter = SH_NEW(s->arena, sh_parameter);
}

static const char *add_unclosed(splitter *s, const char *at) {
    const char *end = at + strlen(at);
    add_parameter(s, at, end)->op = SH_OP_BAD;
    return end;
}

static const char *add_command(splitter *s, sh_part_kind kind, const char *at) {
    const char *end = sh_skip_commands(at + 2);
    if (!end) return add_unclosed(s, at);
    add_part(s, kind, at + 2, end - 1)->arena = s->arena;
    return end;
}

static const char *add_backquoted(splitter *s, const char *at, const char *end) {
    sh_text text = {0};
    for (at++; at < end - 1; at++) {
        if (*at == '\\' && (sh_is_one_of(at[1], "$`\\") || (at[1] == '"' && s->reading == SH_AS_QUOTED))) at++;
        sh_addc(&text, *at);
    }
    const char *command = sh_string(&text);
    add_part(s, SH_PART_COMMAND, command, command + text.len)->arena = s->arena;
    return end;
}

static const char *add_arithmetic(splitter *s, const char *start, const char *end, size_t brackets) {
    add_part(s, SH_PART_ARITHMETIC, start, start)->arithmetic =
        word_between(s, start + 1 + brackets, end - brackets, SH_AS_ARITHMETIC);
    return end;
}

static const char *add_dollar(splitter *s, const char *at) {
    bool takes_quotes = !in_quotes(s) || s->reading == SH_AS_OPERAND;
    if (at[1] == '"' && (takes_quotes || s->reading == SH_AS_ARITHMETIC)) return at + 1;
    if (at[1] == '(') {
        const char *end = at[2] == '(' ? sh_skip_arithmetic(at + 1) : NULL;
        return end ? add_arithmetic(s, at, end, 2) : add_command(s, SH_PART_COMMAND, at);
    }
    if (sh_continues_name(at[1]) || sh_is_one_of(at[1], "@*#?-$!")) {
        const char *end = at + 1 + (sh_starts_name(at[1]) ? sh_name_length(at + 1) : 1);
        sh_parse_parameter_name(add_parameter(s, at, end), s->arena, sh_slice(at + 1, (size_t)(end - at) - 1));
        return end;
    }
    const char *end = sh_skip_construct(at, !takes_quotes);
    if (!end) return add_unclosed(s, at);
    if (end == at + 1) return add_literal(s, at, 1, false);
    if (at[1] == '[') return add_arithmetic(s, at, end, 1);
    const char *inside = sh_slice(at + 2, (size_t)(end - at) - 3);
    if (at[1] == '{') {
        sh_parameter *parameter = add_parameter(s, at, end);
        parameter->op = parse_braced(s, parameter, inside);
    } else {
        sh_text text = {0};
        sh_add_unescaped(&text, inside, SH_ESCAPE_DOLLAR);
        inside = sh_string(&text);
        add_literal(s, inside, strlen(inside), true);
    }
    return end;
}

static const char *add_escaped(splitter *s, const char *at) {
    if (at[1] == '\n') return at + 2;
    bool escapes = !in_quotes(s) || sh_is_one_of(at[1], "$`\\") || (at[1] == '"' && s->reading != SH_AS_DOCUMENT) ||
                   (at[1] == '}' && s->reading == SH_AS_OPERAND);
    return escapes && at[1] ? add_literal(s, at + 1, sh_char_size(at + 1), true) : add_literal(s, at, 1, true);
}

/* In "${name:-"\a"}" the inner quotes end the outer ones, so any backslash quotes. */
static const char *without_idle_backslashes(const char *at) {
    sh_text text = {0};
    for (const char *end; *at && (end = sh_skip_construct(at, true)) != NULL; at = end) {
        at += *at == '\\' && at[1] && !sh_is_one_of(at[1], "$`\"\\\n");
        sh_add(&text, at, (size_t)(end - at));
    }
    sh_adds(&text, at);
    return sh_string(&text);
}

static const char *add_enclosed(splitter *s, const char *at) {
    const char *end = sh_skip_construct(at, false);
    if (!end) return *at == '`' ? add_unclosed(s, at) : add_literal(s, at, 1, false);
    if (*at == '`') return add_backquoted(s, at, end);
    size_t len = (size_t)(end - at) - 2;
    if (*at == '\'') {
        add_literal(s, at + 1, len, true);
    } else {
        sh_part *part = add_part(s, SH_PART_QUOTES, at, at);
        const char *inside = sh_slice(at + 1, len);
        part->inner =
            split(s->arena, s->reading == SH_AS_OPERAND ? without_idle_backslashes(inside) : inside, SH_AS_QUOTED);
    }
    return end;
}

/* Outside assignments too, bash expands a tilde after the = or a colon of a word that looks like one. */
static bool tilde_expands(const splitter *s, const char *text, const char *at) {
    if (s->reading > SH_AS_VALUE) return false;
    if (at == text || s->reading == SH_AS_ITEM) return at == text;
    const char *equals = text + sh_name_length(text);
    equals += equals > text && *equals == '+';
    if (s->reading == SH_AS_WORD && (equals == text || *equals != '=')) return false;
    return at[-1] == ':' || (s->reading == SH_AS_WORD && at - 1 == equals);
}

static const char *add_tilde(splitter *s, const char *at) {
    const char *end = at + 1 + strcspn(at + 1, "/:'\"\\$`");
    if (*end && *end != '/' && *end != ':') return add_literal(s, at, 1, false);
    add_part(s, SH_PART_TILDE, at + 1, end);
    return end;
}

/* A subscript in arithmetic is left for the evaluator to expand, so that a key is expanded only once. */
static const char *add_subscript(splitter *s, const char *at) {
    const char *end = sh_skip_brackets(at);
    return add_literal(s, at, end ? (size_t)(end - at) : 1, false);
}

static const char *add_next(splitter *s, const char *text, const char *at) {
    switch (*at) {
    case '\\': return add_escaped(s, at);
    case '$': return add_dollar(s, at);
    case '`': return add_enclosed(s, at);
    case '"':
        if (s->reading != SH_AS_DOCUMENT) return add_enclosed(s, at);
        break;
    case '\'':
        if (!in_quotes(s)) return add_enclosed(s, at);
        break;
    case '~':
        if (tilde_expands(s, text, at)) return add_tilde(s, at);
        break;
    case '[':
        if (s->reading == SH_AS_ARITHMETIC && at > text && sh_continues_name(at[-1])) return add_subscript(s, at);
        break;
    case '<':
    case '>':
        if (at[1] == '(' && s->reading <= SH_AS_VALUE)
            return add_command(s, *at == '<' ? SH_PART_INPUT : SH_PART_OUTPUT, at);
        break;
    }
    size_t len = 1;
    while (sh_continues_name(at[len]) || at[len] == ' ') len++;
    return add_literal(s, at, len, false);
}

static sh_part *split(sh_arena *arena, const char *text, sh_reading reading) {
    sh_part *parts = NULL;
    splitter s = {arena, reading, &parts};
    for (const char *at = text; *at;) at = add_next(&s, text, at);
    flush_literal(&s);
    return parts;
}

const sh_part *sh_word_parts(sh_word *word) {
    if (!word->parts) word->parts = split(word->arena, word->text, word->reading);
    return word->parts;
}

const sh_part *sh_word_arithmetic_parts(sh_word *word) {
    if (!word->arithmetic_parts) word->arithmetic_parts = split(word->arena, word->text, SH_AS_ARITHMETIC);
    return word->arithmetic_parts;
}
