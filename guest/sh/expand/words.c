/* Turns the parts of a word into a string or into fields. */
#include "sh/expand/expander.h"
#include "sh/run/run.h"

static bool needs_escape(sh_goal goal, char c) {
    if (goal == SH_TO_REPLACEMENT) return c == '&' || c == '\\';
    if (goal == SH_TO_REGEX) return sh_is_one_of(c, "\\.[]()*+?{}|^$");
    return !sh_continues_name(c) && c != '/' && (unsigned char)c < 0x80;
}

/* In a regular expression's brackets, a backslash would be one more member. */
static bool ends_in_brackets(const sh_text *regex) {
    const char *at = regex->ptr, *end = at + regex->len;
    for (; at < end; at++) {
        if (*at == '\\')
            at++;
        else if (*at == '[') {
            at += 1 + (at + 1 < end && at[1] == '^');
            for (const char *first = at; at < end && (*at != ']' || at == first || at[-1] == ':');) at++;
            if (at >= end) return true;
        }
    }
    return false;
}

static void add_escaped(sh_text *out, sh_goal goal, const char *text, size_t len) {
    bool is_literal = goal == SH_TO_REGEX && out->len && ends_in_brackets(out);
    for (size_t i = 0; i < len; i++) {
        if (!is_literal && needs_escape(goal, text[i])) sh_addc(out, '\\');
        sh_addc(out, text[i]);
    }
}

static const char *field_pattern(const sh_expander *x) {
    sh_text pattern = {0};
    size_t done = 0;
    for (const sh_span *span = x->first_quoted; span; done = span->end, span = span->next) {
        sh_add(&pattern, x->text.ptr + done, span->start - done);
        add_escaped(&pattern, SH_TO_PATTERN, x->text.ptr + span->start, span->end - span->start);
    }
    sh_add(&pattern, x->text.ptr + done, x->text.len - done);
    return sh_string(&pattern);
}

static bool add_matches(const sh_expander *x) {
    const char *pattern = field_pattern(x);
    if (sh.unwind || !sh_is_glob(pattern)) return false;
    sh_list paths = sh_glob(pattern);
    for (size_t i = 0; i < paths.count; i++) sh_push(x->fields, paths.items[i]);
    if (!paths.count && sh.options[SH_FAILGLOB]) sh_abandon(sh_error("no match: %s", x->text.ptr));
    return paths.count || sh.options[SH_NULLGLOB];
}

static void end_field(sh_expander *x) {
    const char *field = sh_seal(&x->text);
    if (!x->may_glob || sh.options[SH_NOGLOB] || !add_matches(x)) sh_push(x->fields, field);
    x->text = (sh_text){0};
    x->first_quoted = x->last_quoted = NULL;
    x->has_field = x->may_glob = x->follows_space = false;
}

static void add_quoted(sh_expander *x, const char *text, size_t len) {
    if (x->goal > SH_TO_STRING) {
        add_escaped(&x->text, x->goal, text, len);
        return;
    }
    if (x->goal == SH_TO_FIELDS && len) {
        sh_span *span = sh_arena_alloc(&sh_scratch, sizeof *span);
        *span = (sh_span){x->text.len, x->text.len + len};
        *(x->last_quoted ? &x->last_quoted->next : &x->first_quoted) = span;
        x->last_quoted = span;
        x->has_field = true;
    }
    sh_add(&x->text, text, len);
}

static void add_unquoted(sh_expander *x, const char *text, size_t len) {
    sh_add(&x->text, text, len);
    if (x->goal != SH_TO_FIELDS || !len) return;
    x->has_field = true;
    for (size_t i = 0; i < len; i++)
        x->may_glob |= text[i] == '*' || text[i] == '?' || text[i] == '[' || text[i] == '(';
}

bool sh_is_char_of(const char *at, const char *set) {
    if ((unsigned char)*at < 0x80) return sh_is_one_of(*at, set);
    for (size_t size = sh_char_size(at); *set; set += sh_char_size(set))
        if (sh_char_size(set) == size && memcmp(set, at, size) == 0) return true;
    return false;
}

static void add_split(sh_expander *x, const char *at) {
    for (const char *separators = sh_ifs(); *at; at += sh_char_size(at)) {
        const char *start = at;
        while (*at && !sh_is_char_of(at, separators)) at += sh_char_size(at);
        add_unquoted(x, start, (size_t)(at - start));
        if (!*at) break;
        bool is_space = sh_is_wide_space(*at), ends_field = x->has_field || (!is_space && !x->follows_space);
        if (ends_field) end_field(x);
        if (ends_field || !is_space) x->follows_space = is_space;
    }
}

void sh_emit(sh_expander *x, const char *text, bool is_quoted) {
    if (is_quoted)
        add_quoted(x, text, strlen(text));
    else if (x->goal == SH_TO_FIELDS)
        add_split(x, text);
    else
        sh_adds(&x->text, text);
}

const char *sh_list_separator(void) {
    const char *separators = sh_ifs();
    return sh_slice(separators, *separators ? sh_char_size(separators) : 0);
}

void sh_emit_list(sh_expander *x, sh_list items, char all, bool is_quoted) {
    bool is_fields = x->goal == SH_TO_FIELDS;
    const char *separator = all == '*' || is_fields ? sh_list_separator() : " ";
    bool is_joined = !is_fields || (is_quoted ? all == '*' : *separator != 0);
    x->has_empty_list |= !items.count && all == '@';
    for (size_t i = 0; i < items.count; i++) {
        if (i && is_joined)
            sh_emit(x, separator, is_quoted);
        else if (i && x->has_field)
            end_field(x);
        sh_emit(x, items.items[i], is_quoted);
        x->has_field |= is_quoted;
    }
}

const char *sh_expand_tilde(const char *name) {
    if (!*name) return sh_get("HOME") ? sh_get("HOME") : SH_HOME;
    if (sh_equal(name, NC_USER_NAME)) return SH_HOME;
    if (sh_equal(name, "root")) return "/root";
    if (sh_equal(name, "+") || sh_equal(name, "-")) return sh_get(*name == '+' ? "PWD" : "OLDPWD");
    const char *digits = name + sh_is_one_of(*name, "+-");
    sh_list folders = sh_folder_stack();
    int64_t place;
    if (!sh_is_digits(digits) || !sh_parse_integer(&place, digits) || place >= folders.count) return NULL;
    return folders.items[*name == '-' ? folders.count - 1 - place : place];
}

static void emit_tilde(sh_expander *x, const sh_part *part) {
    const char *folder = sh_expand_tilde(part->text);
    x->has_field = true;
    if (folder)
        sh_emit(x, folder, true);
    else
        add_unquoted(x, sh_format("~%s", part->text), part->len + 1);
}

static void emit_arithmetic(sh_expander *x, const sh_part *part) {
    const char *builtin = sh.builtin;
    int64_t number;
    sh.builtin = NULL;
    if (sh_evaluate_word(&number, part->arithmetic))
        sh_emit(x, sh_decimal(number), part->is_quoted);
    else
        sh_abandon_arithmetic();
    sh.builtin = builtin;
}

static void emit_text(sh_expander *x, const sh_part *part) {
    x->has_field |= part->is_quoted;
    if (part->is_quoted)
        add_quoted(x, part->text, part->len);
    else if (x->splits_literals)
        sh_emit(x, part->text, false);
    else
        add_unquoted(x, part->text, part->len);
}

static void emit_parts(sh_expander *x, const sh_part *part) {
    for (; part && !sh.unwind; part = part->next) {
        switch (part->kind) {
        case SH_PART_TEXT: emit_text(x, part); break;
        case SH_PART_QUOTES:
            x->has_empty_list = false;
            emit_parts(x, part->inner);
            x->has_field |= !x->has_empty_list;
            break;
        case SH_PART_TILDE: emit_tilde(x, part); break;
        case SH_PART_PARAMETER: sh_emit_parameter(x, part); break;
        case SH_PART_ARITHMETIC: emit_arithmetic(x, part); break;
        case SH_PART_COMMAND: sh_emit(x, sh_substitute_command((sh_part *)part), part->is_quoted); break;
        case SH_PART_INPUT:
        case SH_PART_OUTPUT: sh_emit(x, sh_substitute_process((sh_part *)part), true); break;
        }
    }
}

void sh_emit_operand(sh_expander *x, sh_word *word) {
    bool did_split = x->splits_literals;
    if (sh_is_too_deep()) return;
    x->splits_literals = true;
    emit_parts(x, sh_word_parts(word));
    x->splits_literals = did_split;
    if (word->reading == SH_AS_OPERAND) x->has_empty_list = false;
}

static const char *expand_parts(sh_goal goal, const sh_part *parts) {
    sh_expander x = {goal};
    if (!sh_is_too_deep()) emit_parts(&x, parts);
    return sh.unwind ? "" : sh_string(&x.text);
}

const char *sh_expand_to(sh_goal goal, sh_word *word) {
    return word->is_plain ? word->text : expand_parts(goal, sh_word_parts(word));
}
const char *sh_expand_string(sh_word *word) { return sh_expand_to(SH_TO_STRING, word); }
const char *sh_expand_pattern(sh_word *word) { return sh_expand_to(SH_TO_PATTERN, word); }
const char *sh_expand_regex(sh_word *word) { return sh_expand_to(SH_TO_REGEX, word); }
const char *sh_expand_arithmetic(sh_word *word) {
    return word->is_plain ? word->text : expand_parts(SH_TO_STRING, sh_word_arithmetic_parts(word));
}

static void add_fields(sh_list *out, sh_word *word) {
    if (word->is_plain) {
        if (*word->text) sh_push(out, word->text);
        return;
    }
    sh_expander x = {SH_TO_FIELDS, out};
    emit_parts(&x, sh_word_parts(word));
    if (x.has_field) end_field(&x);
}

void sh_expand_fields(sh_list *out, sh_word *word) {
    if (word->has_brace && sh.options[SH_BRACEEXPAND]) {
        sh_list texts = sh_expand_braces(word->text);
        for (size_t i = 0; i < texts.count && !sh.unwind; i++) {
            if (!word->is_plain || strchr(texts.items[i], '\''))
                add_fields(out, sh_scratch_word(texts.items[i], SH_AS_ITEM));
            else if (*texts.items[i])
                sh_push(out, texts.items[i]);
        }
        if (texts.count || sh.unwind) return;
        word->has_brace = false;
    }
    add_fields(out, word);
}

sh_list sh_expand_words(sh_word *word) {
    sh_list fields = {0};
    for (; word && !sh.unwind; word = word->next) sh_expand_fields(&fields, word);
    return fields;
}
