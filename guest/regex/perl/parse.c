#include <ctype.h>
#include <stdlib.h>

#include "regex/perl/parser.h"

typedef nc_perl_parser parser;

static const char NO_SUCH_GROUP[] = "reference to non-existent subpattern";

static nc_rx_node *parse_branches(parser *p);

void *nc_perl_fail(parser *p, const char *pcre_words, const char *rust_words) {
    if (p->report->error) return NULL;
    p->report->error = p->is_rust && rust_words ? rust_words : pcre_words;
    p->report->start = p->mark - p->start;
    p->report->end = p->at - p->start;
    return NULL;
}

uint32_t nc_perl_take_char(parser *p) {
    uint32_t character;
    p->at += nc_rx_decode(p->tree, &character, p->at, p->end);
    return character;
}

int32_t nc_perl_take_number(parser *p, int base, int most_digits) {
    int32_t number = -1;
    for (; most_digits-- && p->at < p->end && isxdigit((unsigned char)*p->at); p->at++) {
        int digit = *p->at <= '9' ? *p->at - '0' : (*p->at | 0x20) - 'a' + 10;
        if (digit >= base) break;
        number = NC_MIN(NC_MAX(number, 0) * base + digit, 1 << 24);
    }
    return number;
}

static int32_t take_decimal(parser *p) { return nc_perl_take_number(p, 10, 16); }

static nc_rx_node *new_pair(parser *p, nc_rx_kind kind, nc_rx_node *first, nc_rx_node *second) {
    first->next = second;
    return nc_rx_new(p->tree, kind, 0, first);
}

static nc_rx_node *new_empty(parser *p) { return nc_rx_new(p->tree, NC_RX_SEQUENCE, 0, NULL); }

static nc_rx_node *new_char(parser *p, uint32_t character) {
    if (character == '\n' && p->is_rust && p->tree->flags & NC_REGEX_LINES)
        return nc_perl_fail(p, NULL, "the literal '\"\\n\"' is not allowed in a regex");
    return nc_rx_new_char(p->tree, character, p->modes.folds);
}

static nc_rx_node *new_dot(parser *p, bool takes_newline) {
    nc_rx_set *set = nc_rx_set_new(p->tree);
    set->has['\n'] = !takes_newline;
    return nc_rx_set_finish(p->tree, set, false, true);
}

/* \R */
static nc_rx_node *new_line_break(parser *p) {
    nc_rx_set *set = nc_rx_set_new(p->tree);
    nc_rx_set_add(p->tree, set, '\n', '\r');
    nc_rx_set_add(p->tree, set, 0x85, 0x85);
    nc_rx_set_add(p->tree, set, 0x2028, 0x2029);
    nc_rx_node *pair = nc_rx_new_text(p->tree, nc_span_of("\r\n"), false);
    return nc_rx_new(p->tree, NC_RX_ATOMIC, 0,
                     new_pair(p, NC_RX_CHOICE, pair, nc_rx_set_finish(p->tree, set, false, false)));
}

/* \Z */
static nc_rx_node *new_last_line_end(parser *p) {
    nc_rx_node *end = nc_rx_new_assertion(p->tree, NC_RX_TEXT_END);
    if (p->tree->flags & NC_REGEX_LINES) return end;
    nc_rx_node *newline = nc_rx_new_repeat(p->tree, new_char(p, '\n'), 0, 1);
    return nc_rx_new(p->tree, NC_RX_LOOK, 0, new_pair(p, NC_RX_SEQUENCE, newline, end));
}

static nc_rx_node *new_reference(parser *p, nc_rx_kind kind, uint32_t group, nc_span name) {
    nc_rx_node *node = nc_rx_new(p->tree, kind, group, NULL);
    node->folds = p->modes.folds;
    NC_APPEND(p->references, (nc_perl_reference){node, name});
    return node;
}

static bool parse_name(parser *p, nc_span *name, const char *closer) {
    name->ptr = p->at;
    while (p->at < p->end && (isalnum((unsigned char)*p->at) || *p->at == '_')) p->at++;
    name->len = p->at - name->ptr;
    if (!name->len) return nc_perl_fail(p, "subpattern name expected", "empty capture group name");
    return nc_perl_take(p, closer) ||
           nc_perl_fail(p, "syntax error in subpattern name (missing terminator?)", "invalid capture group character");
}

/* A number, a signed number or a name, and then `closer`. */
static nc_rx_node *parse_reference(parser *p, nc_rx_kind kind, const char *closer) {
    int sign = nc_perl_take(p, "-") ? -1 : nc_perl_take(p, "+");
    int32_t number = take_decimal(p), opened = (int32_t)(p->tree->groups.count - p->first_group);
    nc_span name = {0};
    if (number < 0 && !sign) return parse_name(p, &name, closer) ? new_reference(p, kind, 0, name) : NULL;
    if (sign && number > 0) number = sign > 0 ? opened + number : opened + 1 - number;
    if (number < (kind != NC_RX_CALL || sign) || !nc_perl_take(p, closer)) return nc_perl_fail(p, NO_SUCH_GROUP, NULL);
    return new_reference(p, kind, number ? p->first_group + number : 0, name);
}

static uint32_t find_group(const parser *p, nc_span name) {
    for (size_t i = p->first_group; i < p->tree->groups.count; i++)
        if (nc_span_compare(p->tree->groups.items[i].name, name) == 0) return i + 1;
    return 0;
}

static bool resolve_references(parser *p) {
    for (size_t i = 0; i < p->references.count; i++) {
        nc_perl_reference reference = p->references.items[i];
        if (reference.name.len) reference.node->value = find_group(p, reference.name);
        if (reference.node->value > p->tree->groups.count || (reference.name.len && !reference.node->value))
            return nc_perl_fail(p, NO_SUCH_GROUP, NULL);
    }
    return true;
}

/* \12 is a reference if there are that many groups before it, and otherwise octal. */
static bool sees_numbered_reference(parser *p) {
    const char *start = p->at;
    int32_t number = nc_perl_sees(p, "0") ? -1 : take_decimal(p);
    p->at = start;
    return number > 0 && (number < 10 || *start >= '8' || (size_t)number <= p->tree->groups.count - p->first_group);
}

/* Returns NULL with no error if the escape is not one that only PCRE2 has. */
static nc_rx_node *parse_pcre_escape(parser *p) {
    if (sees_numbered_reference(p)) return parse_reference(p, NC_RX_BACKREF, "");
    if (nc_perl_take(p, "K")) return nc_rx_new(p->tree, NC_RX_KEEP, 0, NULL);
    if (nc_perl_take(p, "G")) return nc_rx_new(p->tree, NC_RX_ORIGIN, 0, NULL);
    if (nc_perl_take(p, "N")) return new_dot(p, false);
    if (nc_perl_take(p, "R")) return new_line_break(p);
    if (nc_perl_take(p, "Z")) return new_last_line_end(p);
    if (nc_perl_take(p, "g{") || nc_perl_take(p, "k{")) return parse_reference(p, NC_RX_BACKREF, "}");
    if (nc_perl_take(p, "k<")) return parse_reference(p, NC_RX_BACKREF, ">");
    if (nc_perl_take(p, "k'")) return parse_reference(p, NC_RX_BACKREF, "'");
    if (nc_perl_take(p, "g<")) return parse_reference(p, NC_RX_CALL, ">");
    if (nc_perl_take(p, "g'")) return parse_reference(p, NC_RX_CALL, "'");
    return nc_perl_take(p, "g") ? parse_reference(p, NC_RX_BACKREF, "") : NULL;
}

static nc_rx_node *parse_escape(parser *p) {
    if (nc_perl_take(p, "b")) return nc_rx_new_assertion(p->tree, NC_RX_BOUNDARY);
    if (nc_perl_take(p, "B")) return nc_rx_new_assertion(p->tree, NC_RX_NO_BOUNDARY);
    if (nc_perl_take(p, "A")) return nc_rx_new_assertion(p->tree, NC_RX_TEXT_START);
    if (nc_perl_take(p, "z")) return nc_rx_new_assertion(p->tree, NC_RX_TEXT_END);
    if (p->is_rust && nc_perl_take(p, "<")) return nc_rx_new_assertion(p->tree, NC_RX_WORD_START);
    if (p->is_rust && nc_perl_take(p, ">")) return nc_rx_new_assertion(p->tree, NC_RX_WORD_END);
    nc_rx_node *node = p->is_rust ? NULL : parse_pcre_escape(p);
    if (node || p->report->error) return node;
    nc_rx_set members = {0};
    bool folds = p->is_rust && p->modes.folds;
    if (nc_perl_parse_class_escape(p, &members))
        return nc_rx_set_finish(p->tree, memcpy(nc_rx_set_new(p->tree), &members, sizeof members), folds, false);
    uint32_t character;
    return nc_perl_parse_char_escape(p, &character) ? new_char(p, character) : NULL;
}

/* Parses up to and including the closing parenthesis, and returns the list of branches. */
static nc_rx_node *parse_enclosed(parser *p) {
    const char *opening = p->mark;
    if (++p->depth > NC_RX_MAX_NESTING || nc_stack_is_low((uintptr_t)__builtin_frame_address(0)))
        return nc_perl_fail(p, "parentheses are too deeply nested", NULL);
    nc_perl_modes modes = p->modes;
    nc_rx_node *branches = parse_branches(p);
    p->modes = modes;
    p->depth--;
    if (!branches || nc_perl_take(p, ")")) return branches;
    if (p->is_rust) p->mark = opening, p->at = opening + 1;
    return nc_perl_fail(p, "missing closing parenthesis", "unclosed group");
}

static nc_rx_node *parse_body(parser *p) {
    nc_rx_node *branches = parse_enclosed(p);
    return branches ? nc_rx_new_choice(p->tree, branches) : NULL;
}

static nc_rx_node *parse_wrapped(parser *p, nc_rx_kind kind) {
    nc_rx_node *body = parse_body(p);
    return body ? nc_rx_new(p->tree, kind, 0, body) : NULL;
}

static nc_rx_node *parse_capture(parser *p, const char *name_closer) {
    nc_span name = {0};
    if (name_closer && !parse_name(p, &name, name_closer)) return NULL;
    if (name.len && find_group(p, name))
        return nc_perl_fail(p, "two named subpatterns have the same name (PCRE2_DUPNAMES not set)",
                            "duplicate capture group name");
    nc_rx_node *group = nc_rx_new_group(p->tree, name);
    return (group->child = parse_body(p)) ? group : NULL;
}

/* Each branch steps back by its own length. */
static nc_rx_node *parse_lookbehind(parser *p, nc_rx_kind kind) {
    nc_rx_node *branches = parse_enclosed(p);
    for (nc_rx_node *branch = branches; branch; branch = branch->next) {
        int32_t length = nc_rx_fixed_length(branch);
        if (length < 0) return nc_perl_fail(p, "lookbehind assertion is not fixed length", NULL);
        nc_rx_node *back = nc_rx_new(p->tree, NC_RX_BACK, length, NULL);
        back->next = branch->child;
        branch->child = back;
    }
    return branches ? nc_rx_new(p->tree, kind, 0, nc_rx_new_choice(p->tree, branches)) : NULL;
}

/* Follows "(?". Returns NULL with no error if this is no lookaround. */
static nc_rx_node *parse_lookaround(parser *p) {
    bool is_behind = nc_perl_sees(p, "<=") || nc_perl_sees(p, "<!");
    p->at += is_behind;
    if (!nc_perl_sees(p, "=") && !nc_perl_sees(p, "!")) return NULL;
    nc_rx_kind kind = *p->at++ == '=' ? NC_RX_LOOK : NC_RX_NOT;
    if (p->is_rust) return nc_perl_fail(p, NULL, "look-around, including look-ahead and look-behind, is not supported");
    return is_behind ? parse_lookbehind(p, kind) : parse_wrapped(p, kind);
}

static nc_rx_node *parse_condition(parser *p) {
    if (nc_perl_take(p, "DEFINE)")) return nc_rx_new(p->tree, NC_RX_CHOICE, 0, NULL);
    if (nc_perl_take(p, "<")) return parse_reference(p, NC_RX_IS_SET, ">)");
    if (!nc_perl_take(p, "?")) return parse_reference(p, NC_RX_IS_SET, ")");
    nc_rx_node *look = parse_lookaround(p);
    return look ? look : nc_perl_fail(p, "assertion expected after (?( or (?(?C)", NULL);
}

/* (?(test)yes|no) becomes (?:(?=test)yes|(?!test)no). */
static nc_rx_node *parse_conditional(parser *p) {
    nc_rx_node *test = parse_condition(p), *yes = test ? parse_enclosed(p) : NULL;
    if (!yes) return NULL;
    nc_rx_node *no = yes->next ? yes->next : new_empty(p);
    if (no->next) return nc_perl_fail(p, "conditional subpattern contains more than two branches", NULL);
    yes->next = NULL;
    return new_pair(p, NC_RX_CHOICE, new_pair(p, NC_RX_SEQUENCE, nc_rx_new(p->tree, NC_RX_LOOK, 0, test), yes),
                    new_pair(p, NC_RX_SEQUENCE, nc_rx_new(p->tree, NC_RX_NOT, 0, test), no));
}

static bool *mode_named(parser *p, char letter) {
    switch (letter) {
    case 'i': return &p->modes.folds;
    case 'm': return &p->modes.is_multiline;
    case 's': return &p->modes.is_dotall;
    case 'x': return &p->modes.is_spaced;
    case 'U': return &p->modes.is_ungreedy;
    case 'n': return p->is_rust ? NULL : &p->modes.skips_captures;
    case 'u': return p->is_rust ? &p->modes.is_unicode : NULL;
    default: return NULL;
    }
}

/* (?i) or (?i-s:...) */
static nc_rx_node *parse_modes(parser *p) {
    nc_perl_modes outer = p->modes;
    for (bool is_on = true; !nc_perl_take(p, ":");) {
        if (nc_perl_take(p, ")")) return new_empty(p);
        if (p->at == p->end) return nc_perl_fail(p, "missing closing parenthesis", "unclosed group");
        if (nc_perl_take(p, "-")) {
            is_on = false;
            continue;
        }
        bool *mode = mode_named(p, *p->at++);
        if (!mode)
            return p->mark = p->at - 1, nc_perl_fail(p, "unrecognized character after (? or (?-", "unrecognized flag");
        *mode = is_on;
    }
    nc_rx_node *body = parse_body(p);
    p->modes = outer;
    return body;
}

/* Follows "(?". */
static nc_rx_node *parse_extension(parser *p) {
    nc_rx_node *look = parse_lookaround(p);
    if (look || p->report->error) return look;
    if (nc_perl_take(p, "P<") || nc_perl_take(p, "<")) return parse_capture(p, ">");
    if (p->is_rust) return parse_modes(p);
    if (nc_perl_take(p, "'")) return parse_capture(p, "'");
    if (nc_perl_take(p, ">")) return parse_wrapped(p, NC_RX_ATOMIC);
    if (nc_perl_take(p, "(")) return parse_conditional(p);
    if (nc_perl_take(p, "|")) return nc_perl_fail(p, "(?| is not supported in this sandbox", NULL);
    if (nc_perl_take(p, "P=")) return parse_reference(p, NC_RX_BACKREF, ")");
    if (nc_perl_take(p, "R)")) return new_reference(p, NC_RX_CALL, 0, (nc_span){0});
    const char *digit = p->at + (nc_perl_sees(p, "-") || nc_perl_sees(p, "+"));
    if ((digit < p->end && isdigit((unsigned char)*digit)) || nc_perl_take(p, "&") || nc_perl_take(p, "P>"))
        return parse_reference(p, NC_RX_CALL, ")");
    return parse_modes(p);
}

/* Follows "(*". */
static nc_rx_node *parse_verb(parser *p) {
    if (nc_perl_take(p, "SKIP)(*FAIL)") || nc_perl_take(p, "SKIP)(*F)")) return nc_rx_new(p->tree, NC_RX_SKIP, 0, NULL);
    if (nc_perl_take(p, "FAIL)") || nc_perl_take(p, "F)")) return nc_rx_new(p->tree, NC_RX_CHOICE, 0, NULL);
    if (nc_perl_take(p, "UTF8)") || nc_perl_take(p, "UTF)") || nc_perl_take(p, "NO_JIT)")) return new_empty(p);
    if (!nc_perl_take(p, "UCP)")) return nc_perl_fail(p, "this (*VERB) is not supported in this sandbox", NULL);
    p->modes.is_unicode = true;
    p->tree->has_ascii_words = false;
    return new_empty(p);
}

static nc_rx_node *parse_atom(parser *p) {
    p->mark = p->at;
    uint32_t c = nc_perl_take_char(p);
    switch (p->is_quoting ? 0 : c) {
    case '\\': return parse_escape(p);
    case '[': return nc_perl_parse_bracket(p);
    case '.': return new_dot(p, p->modes.is_dotall);
    case '^': return nc_rx_new_assertion(p->tree, p->modes.is_multiline ? NC_RX_LINE_START : NC_RX_TEXT_START);
    case '$': return nc_rx_new_assertion(p->tree, p->modes.is_multiline ? NC_RX_LINE_END : NC_RX_TEXT_END);
    case '(':
        if (nc_perl_take(p, "?")) return parse_extension(p);
        if (!p->is_rust && nc_perl_take(p, "*")) return parse_verb(p);
        return p->modes.skips_captures ? parse_body(p) : parse_capture(p, NULL);
    default: return new_char(p, c);
    }
}

static void skip_past(parser *p, char byte) {
    const char *found = nc_find_byte(p->at, p->end, byte);
    p->at = found ? found + 1 : p->end;
}

/* Passes over comments, over spaces where they mean nothing, and over the marks that begin and end quoting. */
static void skip_ignored(parser *p) {
    while (p->at < p->end) {
        if (!p->is_rust && nc_perl_take(p, "\\E")) {
            p->is_quoting = false;
        } else if (p->is_quoting) {
            return;
        } else if (!p->is_rust && nc_perl_take(p, "\\Q")) {
            p->is_quoting = true;
        } else if (!p->is_rust && nc_perl_take(p, "(?#")) {
            skip_past(p, ')');
        } else if (p->modes.is_spaced && (*p->at == '#' || isspace((unsigned char)*p->at))) {
            skip_past(p, *p->at == '#' ? '\n' : *p->at);
        } else {
            break;
        }
    }
}

typedef struct {
    int32_t least, most;
} bounds;

static bool take_interval(parser *p, bounds *out) {
    p->at++;
    out->least = take_decimal(p);
    out->most = nc_perl_take(p, ",") ? take_decimal(p) : out->least;
    if (out->least < 0 || !nc_perl_take(p, "}")) {
        bool lacks_number = out->least < 0 && p->at < p->end;
        if (p->is_rust)
            nc_perl_fail(p, NULL,
                         lacks_number ? "repetition quantifier expects a valid decimal"
                                      : "unclosed counted repetition");
        p->at = p->mark; /* the brace stands for itself */
        return false;
    }
    if (NC_MAX(out->least, out->most) > NC_RX_MAX_COUNT)
        return nc_perl_fail(p, "number too big in {} quantifier", NULL);
    if (out->most < 0) out->most = NC_RX_UNBOUNDED;
    return out->least <= out->most || nc_perl_fail(p, "numbers out of order in {} quantifier",
                                                   "invalid repetition count range, the start must be <= the end");
}

static bool take_quantifier(parser *p, bounds *out) {
    skip_ignored(p);
    p->mark = p->at;
    if (p->is_quoting) return false;
    if (nc_perl_take(p, "*")) return *out = (bounds){0, NC_RX_UNBOUNDED}, true;
    if (nc_perl_take(p, "+")) return *out = (bounds){1, NC_RX_UNBOUNDED}, true;
    if (nc_perl_take(p, "?")) return *out = (bounds){0, 1}, true;
    return nc_perl_sees(p, "{") && take_interval(p, out);
}

static nc_rx_node *parse_quantified(parser *p) {
    bounds count;
    p->mark = p->at;
    if ((p->is_rust && nc_perl_take(p, "{")) || take_quantifier(p, &count))
        return nc_perl_fail(p, "quantifier does not follow a repeatable item",
                            "repetition operator missing expression");
    nc_rx_node *node = parse_atom(p);
    for (int stacked = 0; node && stacked < (p->is_rust ? 3 : 1) && take_quantifier(p, &count); stacked++) {
        node = nc_rx_new_repeat(p->tree, node, count.least, count.most);
        if (!p->is_rust && nc_perl_take(p, "+")) return nc_rx_new(p->tree, NC_RX_ATOMIC, 0, node);
        node->is_lazy = nc_perl_take(p, "?") != p->modes.is_ungreedy;
    }
    return p->report->error ? NULL : node;
}

static bool ends_branch(parser *p) {
    skip_ignored(p);
    return p->at == p->end || (!p->is_quoting && (*p->at == '|' || *p->at == ')'));
}

static nc_rx_node *parse_branches(parser *p) {
    nc_rx_node *first = NULL, **branch = &first;
    do {
        *branch = new_empty(p);
        for (nc_rx_node **link = &(*branch)->child; !ends_branch(p); link = &(*link)->next)
            if (!(*link = parse_quantified(p))) return NULL;
        branch = &(*branch)->next;
    } while (nc_perl_take(p, "|"));
    return first;
}

static nc_rx_node *parse_pattern(nc_rx_tree *tree, nc_span pattern, nc_regex_report *report) {
    unsigned flags = tree->flags;
    tree->is_perl = true;
    tree->has_ascii_words = !(flags & NC_REGEX_UNICODE);
    if ((flags & NC_REGEX_DIALECTS) == NC_REGEX_FIXED) return nc_rx_new_text(tree, pattern, flags & NC_REGEX_ICASE);
    parser p = {tree, pattern.ptr, pattern.ptr, pattern.ptr + pattern.len, pattern.ptr, report};
    p.modes = (nc_perl_modes){flags & NC_REGEX_ICASE, flags & NC_REGEX_MULTILINE, flags & NC_REGEX_DOTALL,
                              .is_unicode = flags & NC_REGEX_UNICODE};
    p.is_rust = flags & NC_REGEX_RUST;
    p.first_group = tree->groups.count;
    nc_rx_node *branches = parse_branches(&p);
    p.mark = p.at;
    if (nc_perl_take(&p, ")")) nc_perl_fail(&p, "unmatched closing parenthesis", "unopened group");
    resolve_references(&p);
    free(p.references.items);
    return report->error ? NULL : nc_rx_new_choice(tree, branches);
}

/* Whether the patterns spell out some characters, and no capital among them. */
static bool is_lower_case(const nc_span *patterns, size_t count, unsigned flags) {
    nc_rx_tree trial = {.flags = flags};
    for (size_t i = 0; i < count; i++) parse_pattern(&trial, patterns[i], &(nc_regex_report){0});
    nc_rx_tree_dispose(&trial);
    return trial.has_literal && !trial.has_capital;
}

nc_regex *nc_regex_compile_perl(const nc_span *patterns, size_t count, unsigned flags, nc_regex_report *report) {
    if (flags & NC_REGEX_SMART_CASE && is_lower_case(patterns, count, flags)) flags |= NC_REGEX_ICASE;
    return nc_rx_build(parse_pattern, patterns, count, flags, report);
}
