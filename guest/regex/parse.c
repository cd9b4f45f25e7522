/* The parser for POSIX's dialects and their relatives. Errors are in GNU's words. */
#include <ctype.h>
#include <stdlib.h>

#include "regex/tree.h"

static const char UNMATCHED_BRACKET[] = "Unmatched [, [^, [:, [., or [=";
static const char NOTHING_TO_REPEAT[] = "Invalid preceding regular expression";
static const char BAD_INTERVAL[] = "Invalid content of \\{\\}";
static const char BAD_RANGE[] = "Invalid range end";
static const char TOO_BIG[] = "Regular expression too big";

typedef struct {
    nc_rx_tree *tree;
    const char *at, *end;
    nc_regex_report *report;
    unsigned flags, dialect;
    bool is_extended, folds;
    size_t first_group;
    unsigned closed_groups; /* a bit for each of \1 to \9 that may be referred to here */
    int depth;
} parser;

static nc_rx_node *parse_choice(parser *p);

static void *fail(parser *p, const char *error) {
    if (!p->report->error) p->report->error = error;
    return NULL;
}

static bool take(parser *p, char byte) { return p->at < p->end && *p->at == byte && p->at++; }

static uint32_t take_char(parser *p) {
    uint32_t character;
    p->at += nc_rx_decode(p->tree, &character, p->at, p->end);
    return character;
}

/* Returns the length of the operator if it comes next, as this dialect spells it, and otherwise 0. */
static size_t operator_length(const parser *p, char name) {
    if (name == '{' && p->dialect == NC_REGEX_EMACS) return 0;
    bool is_bare = p->is_extended || name == '*' || (p->dialect == NC_REGEX_EMACS && (name == '+' || name == '?'));
    if (is_bare) return p->at < p->end && *p->at == name;
    return p->end - p->at >= 2 && p->at[0] == '\\' && p->at[1] == name ? 2 : 0;
}

static bool take_operator(parser *p, char name) {
    size_t length = operator_length(p, name);
    p->at += length;
    return length;
}

static bool ends_branch(const parser *p) {
    return p->at == p->end || operator_length(p, '|') || (operator_length(p, ')') && (p->depth || !p->is_extended));
}

static nc_rx_node *finish_set(parser *p, nc_rx_set *set, bool is_negated) {
    if (is_negated && p->flags & NC_REGEX_MULTILINE) set->has[(int)p->tree->newline] = true;
    return nc_rx_set_finish(p->tree, set, p->folds, is_negated);
}

typedef struct {
    uint32_t character;
    nc_rx_class class;
    bool can_bound_range;
} bracket_item;

/* [:name:], [.c.] or [=c=] */
static bool parse_bracket_name(parser *p, bracket_item *item) {
    char mark = p->at[1];
    const char *name = p->at + 2, *stop = name;
    while (p->end - stop >= 2 && (stop[0] != mark || stop[1] != ']')) stop++;
    if (p->end - stop < 2) return fail(p, UNMATCHED_BRACKET);
    p->at = stop + 2;
    item->can_bound_range = mark == '.';
    if (mark != ':') {
        bool is_one = name < stop && name + nc_rx_decode(p->tree, &item->character, name, stop) == stop;
        return is_one || fail(p, "Invalid collation character");
    }
    item->class = nc_rx_class_named((nc_span){name, stop - name});
    if (p->folds && (item->class == NC_RX_UPPER || item->class == NC_RX_LOWER)) item->class = NC_RX_ALPHA;
    return item->class < NC_RX_WORD || fail(p, "Invalid character class name");
}

static bool parse_bracket_item(parser *p, bracket_item *item) {
    *item = (bracket_item){.class = NC_RX_NO_CLASS, .can_bound_range = true};
    if (p->end - p->at >= 2 && p->at[0] == '[' && (p->at[1] == ':' || p->at[1] == '.' || p->at[1] == '='))
        return parse_bracket_name(p, item);
    if (p->dialect == NC_REGEX_AWK) take(p, '\\');
    if (p->at == p->end) return fail(p, UNMATCHED_BRACKET);
    item->character = take_char(p);
    return true;
}

static bool begins_range(const parser *p) { return p->end - p->at >= 2 && p->at[0] == '-' && p->at[1] != ']'; }

static bool parse_bracket_range(parser *p, nc_rx_set *set) {
    bracket_item first, last;
    if (!parse_bracket_item(p, &first)) return false;
    last = first;
    if (begins_range(p)) {
        p->at++;
        if (!parse_bracket_item(p, &last)) return false;
        if (!first.can_bound_range || !last.can_bound_range || begins_range(p)) return fail(p, BAD_RANGE);
        if (first.character > last.character && p->dialect != NC_REGEX_EMACS) return fail(p, BAD_RANGE);
    }
    if (first.class == NC_RX_NO_CLASS) {
        nc_rx_set_add(p->tree, set, first.character, last.character);
    } else {
        nc_rx_set_add_class(p->tree, set, first.class, true, false);
    }
    return true;
}

/* [:space:], where [[:space:]] was meant. */
static bool is_bare_class(const char *start, const char *end) {
    if (end - start < 3 || *start != ':' || end[-1] != ':') return false;
    bool has_name = false;
    for (; start < end; start++) {
        if (*start == '-' || *start == '[') return false;
        has_name |= *start != ':';
    }
    return has_name;
}

static nc_rx_node *parse_bracket(parser *p) {
    bool is_negated = take(p, '^');
    if (p->at == p->end) return fail(p, "Invalid regular expression");
    const char *start = p->at;
    nc_rx_set *set = nc_rx_set_new(p->tree);
    do {
        if (!parse_bracket_range(p, set)) return NULL;
    } while (!take(p, ']'));
    if (p->flags & (NC_REGEX_GREP | NC_REGEX_SED) && is_bare_class(start, p->at - 1))
        return fail(p, "character class syntax is [[:space:]], not [:space:]");
    return finish_set(p, set, is_negated);
}

static nc_rx_node *parse_group(parser *p) {
    if (++p->depth > NC_RX_MAX_NESTING || nc_stack_is_low((uintptr_t)__builtin_frame_address(0)))
        return fail(p, TOO_BIG);
    nc_rx_node *group = nc_rx_new_group(p->tree, (nc_span){0});
    if (!(group->child = parse_choice(p))) return NULL;
    if (!take_operator(p, ')')) return fail(p, "Unmatched ( or \\(");
    p->depth--;
    if (group->value - p->first_group <= 9) p->closed_groups |= 1 << (group->value - p->first_group);
    return group;
}

static nc_rx_node *new_class(parser *p, nc_rx_class class, bool is_complement) {
    nc_rx_set *set = nc_rx_set_new(p->tree);
    nc_rx_set_add_class(p->tree, set, class, true, is_complement);
    return nc_rx_set_finish(p->tree, set, false, false);
}

static nc_rx_node *parse_escape(parser *p) {
    if (p->at == p->end) return fail(p, "Trailing backslash");
    uint32_t c = take_char(p);
    if (c == (p->dialect == NC_REGEX_AWK ? 'y' : 'b')) return nc_rx_new_assertion(p->tree, NC_RX_BOUNDARY);
    switch (c) {
    case 'B': return nc_rx_new_assertion(p->tree, NC_RX_NO_BOUNDARY);
    case '<': return nc_rx_new_assertion(p->tree, NC_RX_WORD_START);
    case '>': return nc_rx_new_assertion(p->tree, NC_RX_WORD_END);
    case '`': return nc_rx_new_assertion(p->tree, NC_RX_TEXT_START);
    case '\'': return nc_rx_new_assertion(p->tree, NC_RX_TEXT_END);
    case 'w':
    case 'W': return new_class(p, NC_RX_WORD, c == 'W');
    case 's':
    case 'S': return new_class(p, NC_RX_SPACE, c == 'S');
    default: break;
    }
    if (c < '1' || c > '9' || p->dialect == NC_REGEX_AWK) return nc_rx_new_char(p->tree, c, p->folds);
    if (!(p->closed_groups >> (c - '0') & 1)) return fail(p, "Invalid back reference");
    nc_rx_node *node = nc_rx_new(p->tree, NC_RX_BACKREF, p->first_group + c - '0', NULL);
    node->folds = p->folds;
    return node;
}

static nc_rx_node *parse_atom(parser *p, bool is_first) {
    bool has_lines = p->flags & NC_REGEX_MULTILINE;
    if (take_operator(p, '(')) return parse_group(p);
    if (p->flags & NC_REGEX_SED && take_operator(p, ')')) return fail(p, "Unmatched ) or \\)");
    uint32_t c = take_char(p);
    if (c == '\\') return parse_escape(p);
    if (c == '[') return parse_bracket(p);
    if (c == '.') return finish_set(p, nc_rx_set_new(p->tree), true);
    if (c == '^' && (p->is_extended || is_first))
        return nc_rx_new_assertion(p->tree, has_lines ? NC_RX_LINE_START : NC_RX_TEXT_START);
    if (c == '$' && (p->is_extended || ends_branch(p)))
        return nc_rx_new_assertion(p->tree, has_lines ? NC_RX_LINE_END : NC_RX_TEXT_END);
    return nc_rx_new_char(p->tree, c, p->folds);
}

/* Returns -1 if there are no digits. */
static int take_count(parser *p) {
    int count = -1;
    for (; p->at < p->end && isdigit((unsigned char)*p->at); p->at++)
        count = NC_MIN(NC_MAX(count, 0) * 10 + *p->at - '0', NC_RX_MAX_COUNT + 1);
    return count;
}

typedef struct {
    unsigned least, most;
} bounds;

static bool parse_interval(parser *p, bounds *out) {
    const char *start = p->at;
    take_operator(p, '{');
    int least = take_count(p);
    if (least < 0 && p->dialect == NC_REGEX_AWK) return p->at = start, false;
    bool has_comma = take(p, ',');
    int most = has_comma ? take_count(p) : least;
    if (!take_operator(p, '}')) {
        if (take(p, ',')) return fail(p, BAD_INTERVAL);
        if (!(p->is_extended && p->flags & NC_REGEX_GREP))
            return fail(p, memchr(p->at, '}', p->end - p->at) ? BAD_INTERVAL : "Unmatched \\{");
        p->at = start; /* the brace stands for itself */
        return false;
    }
    if ((least < 0 && !has_comma) || (most >= 0 && least > most)) return fail(p, BAD_INTERVAL);
    if (NC_MAX(least, most) > NC_RX_MAX_COUNT) return fail(p, TOO_BIG);
    *out = (bounds){NC_MAX(least, 0), most < 0 ? NC_RX_UNBOUNDED : most};
    return true;
}

/* Returns the operator that it took, or 0. */
static char take_quantifier(parser *p, bounds *out) {
    if (take_operator(p, '*')) return *out = (bounds){0, NC_RX_UNBOUNDED}, '*';
    if (take_operator(p, '+')) return *out = (bounds){1, NC_RX_UNBOUNDED}, '+';
    if (take_operator(p, '?')) return *out = (bounds){0, 1}, '?';
    return operator_length(p, '{') && parse_interval(p, out) ? '{' : 0;
}

static void warn_of_leading(parser *p, char name) {
    p->report->warning = name == '*'   ? "* at start of expression"
                         : name == '+' ? "+ at start of expression"
                         : name == '?' ? "? at start of expression"
                                       : "{...} at start of expression";
}

/* A quantifier with nothing before it is an error, is dropped, or is left to be read as a character. */
static void parse_leading_quantifiers(parser *p) {
    bounds unused;
    if (p->dialect == NC_REGEX_EXTENDED && p->flags & NC_REGEX_GREP) {
        for (char name; (name = take_quantifier(p, &unused));) warn_of_leading(p, name);
    } else if (p->dialect == NC_REGEX_EXTENDED) {
        if (operator_length(p, '{') || take_quantifier(p, &unused)) fail(p, NOTHING_TO_REPEAT);
    } else if (p->dialect == NC_REGEX_AWK) {
        if (take_quantifier(p, &unused)) fail(p, NOTHING_TO_REPEAT);
    } else if (p->flags & NC_REGEX_SED && operator_length(p, '{')) {
        fail(p, NOTHING_TO_REPEAT);
    }
}

static nc_rx_node *parse_quantifiers(parser *p, nc_rx_node *node, bool is_leading) {
    bool repeats_assertions = p->dialect == NC_REGEX_AWK || p->flags & NC_REGEX_GREP;
    if (node->kind == NC_RX_ASSERT && (!repeats_assertions || (is_leading && !p->is_extended))) {
        parse_leading_quantifiers(p);
        return node;
    }
    bounds count;
    for (char name; (name = take_quantifier(p, &count));) {
        if (is_leading) warn_of_leading(p, name);
        bool is_doubled = node->kind == NC_RX_REPEAT && (name == '*' || name == '{');
        if (is_doubled && !p->is_extended && p->flags & NC_REGEX_SED) return fail(p, NOTHING_TO_REPEAT);
        node = nc_rx_new_repeat(p->tree, node, count.least, count.most);
        /* The longest match would undo a shortest repeat, so such a pattern is matched in Perl's order. */
        if (p->dialect == NC_REGEX_AWK && take(p, '?')) node->is_lazy = p->tree->is_perl = true;
    }
    return node;
}

static nc_rx_node *parse_branch(parser *p) {
    nc_rx_node *sequence = nc_rx_new(p->tree, NC_RX_SEQUENCE, 0, NULL), **link = &sequence->child;
    parse_leading_quantifiers(p);
    for (bool is_leading = true; !p->report->error && !ends_branch(p); link = &(*link)->next) {
        nc_rx_node *atom = parse_atom(p, !sequence->child);
        is_leading = is_leading && atom && atom->kind == NC_RX_ASSERT;
        if (!atom || !(*link = parse_quantifiers(p, atom, is_leading))) return NULL;
    }
    return p->report->error ? NULL : sequence;
}

static nc_rx_node *parse_choice(parser *p) {
    unsigned closed_before = p->closed_groups, closed_in_any = 0;
    nc_rx_node *first = NULL, **link = &first;
    do {
        p->closed_groups = closed_before;
        if (!(*link = parse_branch(p))) return NULL;
        link = &(*link)->next;
        closed_in_any |= p->closed_groups;
    } while (take_operator(p, '|'));
    p->closed_groups = closed_in_any;
    return nc_rx_new_choice(p->tree, first);
}

static int take_digits(const char **at, const char *end, int base, int most) {
    int value = 0;
    for (; most-- && *at < end && isxdigit((unsigned char)**at); ++*at) {
        int digit = **at <= '9' ? **at - '0' : (**at | 0x20) - 'a' + 10;
        if (digit >= base) break;
        value = NC_MIN(value * base + digit, NC_BAD_BYTE);
    }
    return value;
}

/* Takes what follows a backslash and returns its byte, or takes nothing and returns -1. */
static int take_awk_escape(const char **at, const char *end) {
    static const char letters[] = "abfnrtv", bytes[] = "\a\b\f\n\r\t\v";
    const char *letter = memchr(letters, **at, sizeof letters - 1);
    if (letter) return ++*at, bytes[letter - letters];
    if (**at >= '0' && **at <= '7') return take_digits(at, end, 8, 3) & 0xFF;
    if (**at != 'x' || end - *at < 2 || !isxdigit((unsigned char)(*at)[1])) return -1;
    ++*at;
    return take_digits(at, end, 16, 2);
}

/* Escapes become bytes before parsing, so that several of them can spell one character. */
static nc_span expand_awk_escapes(nc_rx_tree *tree, nc_span pattern) {
    char *start = nc_rx_take(&tree->pool, pattern.len + 1), *out = start;
    for (const char *at = pattern.ptr, *end = at + pattern.len; at < end;) {
        if ((*out++ = *at++) != '\\' || at == end) continue;
        if (*at == 'u' && end - at >= 2 && isxdigit((unsigned char)at[1])) {
            at++;
            int code = take_digits(&at, end, 16, 8);
            if (code < 128 && ispunct(code) && !strchr("<>`'", code)) out++;
            out += nc_encode_char(out - 1, code < NC_BAD_BYTE ? code : 0xFFFD) - 1;
            continue;
        }
        int byte = take_awk_escape(&at, end);
        if (byte < 0) {
            *out++ = *at++;
        } else if (byte == '\\') {
            *out++ = '\\';
        } else {
            out[-1] = (char)byte;
        }
    }
    return (nc_span){start, out - start};
}

nc_rx_node *nc_rx_parse_posix(nc_rx_tree *tree, nc_span pattern, nc_regex_report *report) {
    unsigned dialect = tree->flags & NC_REGEX_DIALECTS;
    if (dialect == NC_REGEX_FIXED) return nc_rx_new_text(tree, pattern, tree->flags & NC_REGEX_ICASE);
    if (dialect == NC_REGEX_AWK) pattern = expand_awk_escapes(tree, pattern);
    parser p = {.tree = tree,
                .at = pattern.ptr,
                .end = pattern.ptr + pattern.len,
                .report = report,
                .flags = tree->flags,
                .dialect = dialect,
                .is_extended = dialect == NC_REGEX_EXTENDED || dialect == NC_REGEX_AWK,
                .folds = tree->flags & NC_REGEX_ICASE,
                .first_group = tree->groups.count};
    nc_rx_node *root = parse_choice(&p);
    return root && p.at < p.end ? fail(&p, "Unmatched ) or \\)") : root;
}
