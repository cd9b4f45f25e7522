/* Chooses the cheapest way to answer each question. Compiling only parses: an engine is built when first needed.
 *
 * A literal that every match holds rules out most text. A forward automaton finds where the match ends, a backward one
 * where it starts, and backtracking finds the groups within it. */
#include <stdlib.h>

#include "regex/backtrack.h"
#include "regex/dfa.h"

struct nc_regex {
    nc_rx_tree tree;
    nc_rx_literal literal;
    const nc_rx_set *only_set; /* if the pattern is [set] or [set]+ */
    bool set_repeats, is_anchored;
    nc_rx_dfa *forward, *backward;
    nc_rx_matcher *matcher;
};

static nc_rx_node *surround(nc_rx_tree *tree, uint32_t before, nc_rx_node *node, uint32_t after) {
    nc_rx_node *first = nc_rx_new_assertion(tree, before);
    first->next = node;
    if (after != NC_RX_ALWAYS) node->next = nc_rx_new_assertion(tree, after);
    return nc_rx_new(tree, NC_RX_SEQUENCE, 0, first);
}

static nc_rx_node *apply_bounds(nc_rx_tree *tree, nc_rx_node *root) {
    unsigned flags = tree->flags;
    if (flags & NC_REGEX_WHOLE) return surround(tree, NC_RX_TEXT_START, root, NC_RX_TEXT_END);
    if (flags & NC_REGEX_ANCHORED) return surround(tree, NC_RX_TEXT_START, root, NC_RX_ALWAYS);
    if (flags & NC_REGEX_WHOLE_LINES) return surround(tree, NC_RX_LINE_START, root, NC_RX_LINE_END);
    if (!(flags & NC_REGEX_WORDS)) return root;
    return surround(tree, NC_RX_ALWAYS ^ NC_RX_AFTER_LETTER, root, NC_RX_ALWAYS ^ NC_RX_BEFORE_LETTER);
}

static void notice_only_set(nc_regex *regex) {
    const nc_rx_node *node = regex->tree.root;
    if (node->kind != NC_RX_SEQUENCE || !node->child || node->child->next) return;
    node = node->child;
    regex->set_repeats =
        node->kind == NC_RX_REPEAT && node->least == 1 && node->most == NC_RX_UNBOUNDED && !node->is_lazy;
    if (regex->set_repeats) node = node->child;
    if (node->kind == NC_RX_SET) regex->only_set = node->set;
}

static bool parse_all(nc_rx_tree *tree, nc_rx_parser *parse, const nc_span *patterns, size_t count,
                      nc_regex_report *report) {
    nc_rx_node *first = NULL, **link = &first;
    for (; report->pattern < count; report->pattern++, link = &(*link)->next)
        if (!(*link = parse(tree, patterns[report->pattern], report))) return false;
    report->pattern = 0;
    tree->root = apply_bounds(tree, nc_rx_new_choice(tree, first));
    if (!nc_rx_study(tree)) report->error = "Regular expression too big";
    return !report->error;
}

nc_regex *nc_rx_build(nc_rx_parser *parse, const nc_span *patterns, size_t count, unsigned flags,
                      nc_regex_report *report) {
    nc_regex *regex = nc_allocate(1, sizeof *regex);
    regex->tree.flags = flags;
    regex->tree.newline = flags & NC_REGEX_NUL_LINES ? '\0' : '\n';
    *report = (nc_regex_report){0};
    if (!parse_all(&regex->tree, parse, patterns, count, report)) {
        nc_regex_free(regex);
        return NULL;
    }
    nc_rx_literal_choose(&regex->literal, &regex->tree);
    notice_only_set(regex);
    regex->is_anchored = nc_rx_is_anchored(regex->tree.root, NC_RX_TEXT_START);
    return regex;
}

nc_regex *nc_regex_compile_list(const nc_span *patterns, size_t count, unsigned flags, nc_regex_report *report) {
    return nc_rx_build(nc_rx_parse_posix, patterns, count, flags, report);
}

nc_regex *nc_regex_compile(const char *pattern, size_t size, unsigned flags, const char **error) {
    nc_regex_report report;
    nc_regex *regex = nc_regex_compile_list(&(nc_span){pattern ? pattern : "", size}, 1, flags, &report);
    *error = report.error;
    return regex;
}

void nc_regex_free(nc_regex *regex) {
    if (!regex) return;
    nc_rx_dfa_free(regex->forward);
    nc_rx_dfa_free(regex->backward);
    nc_rx_matcher_free(regex->matcher);
    nc_rx_tree_dispose(&regex->tree);
    free(regex);
}

size_t nc_regex_group_count(const nc_regex *regex) { return regex->tree.groups.count; }

size_t nc_regex_group_named(const nc_regex *regex, nc_span name) {
    for (size_t i = 0; name.len && i < regex->tree.groups.count; i++)
        if (nc_span_compare(regex->tree.groups.items[i].name, name) == 0) return i + 1;
    return 0;
}

static inline const char *find_end(nc_regex *regex, nc_span text, const char *at, bool any_will_do) {
    if (!regex->forward) regex->forward = nc_rx_dfa_new(&regex->tree, &regex->literal, false);
    return nc_rx_dfa_find_end(regex->forward, text, at, any_will_do);
}

static inline const char *find_start(nc_regex *regex, nc_span text, const char *from, const char *end) {
    if (regex->is_anchored || from == end) return from;
    if (!regex->backward) regex->backward = nc_rx_dfa_new(&regex->tree, &regex->literal, true);
    return nc_rx_dfa_find_start(regex->backward, text, from, end);
}

static nc_rx_matcher *matcher_of(nc_regex *regex) {
    return regex->matcher ? regex->matcher : (regex->matcher = nc_rx_matcher_new(&regex->tree));
}

/* An anchored automaton fails at once, and one that skips to the literal makes this search itself. */
static inline bool lacks_literal(const nc_regex *regex, const char *at, const char *end) {
    const nc_rx_literal *literal = &regex->literal;
    return literal->len && !literal->is_prefix && !regex->is_anchored && !nc_rx_literal_find(literal, at, end);
}

static inline bool has_match(nc_regex *regex, nc_span text) {
    if (!find_end(regex, text, text.ptr, true)) return false;
    return !regex->tree.is_irregular || nc_rx_find_match(matcher_of(regex), text, text.ptr, true);
}

bool nc_regex_test(nc_regex *regex, const char *text, size_t size) {
    if (!text) text = "";
    if (regex->literal.is_all) return nc_rx_literal_find(&regex->literal, text, text + size);
    return !lacks_literal(regex, text, text + size) && has_match(regex, (nc_span){text, size});
}

/* Passes over characters for as long as their being in the set is `wanted`. */
static inline const char *pass_set(const nc_regex *regex, const char *at, const char *end, bool wanted) {
    const nc_rx_set *set = regex->only_set;
    while (at < end) {
        uint32_t character;
        size_t len = nc_rx_decode(&regex->tree, &character, at, end);
        if (nc_rx_set_has(set, character) != wanted) break;
        at += len;
    }
    return at;
}

static inline bool find_set(const nc_regex *regex, const char *match[2], const char *at, const char *end) {
    uint32_t character;
    if ((match[0] = at = pass_set(regex, at, end, false)) == end) return false;
    at += nc_rx_decode(&regex->tree, &character, at, end);
    match[1] = regex->set_repeats ? pass_set(regex, at, end, true) : at;
    return true;
}

/* For a regular pattern. */
static inline bool find_span(nc_regex *regex, const char *match[2], nc_span text, const char *at) {
    const char *end = text.ptr + text.len;
    if (regex->only_set) return find_set(regex, match, at, end);
    if (regex->literal.is_all) {
        if (!(match[0] = nc_rx_literal_find(&regex->literal, at, end))) return false;
        match[1] = match[0] + regex->literal.len;
        return true;
    }
    if (lacks_literal(regex, at, end) || !(match[1] = find_end(regex, text, at, false))) return false;
    return (match[0] = find_start(regex, text, at, match[1]));
}

bool nc_regex_search(nc_regex *regex, const char *text, size_t size, size_t from, nc_regex_span *spans,
                     size_t span_count) {
    if (!text) text = "";
    if (from > size || (from && regex->is_anchored)) return false;
    nc_span whole = {text, size};
    const char *at = text + from, *match[2];
    const char *const *found = match;
    size_t known = NC_MIN(span_count, regex->tree.groups.count + 1);
    if (regex->tree.is_irregular) {
        if (lacks_literal(regex, at, text + size) || !find_end(regex, whole, at, true)) return false;
        found = nc_rx_find_match(matcher_of(regex), whole, at, false);
    } else if (!find_span(regex, match, whole, at)) {
        return false;
    } else if (known > 1 || regex->tree.has_keep) {
        found = nc_rx_find_groups(matcher_of(regex), whole, match[0], match[1]);
    }
    for (size_t i = 0; found && i < span_count; i++) {
        bool is_set = i < known && found[2 * i] && found[2 * i + 1];
        spans[i].start = is_set ? (size_t)(found[2 * i] - text) : NC_REGEX_UNSET;
        spans[i].end = is_set ? (size_t)(found[2 * i + 1] - text) : NC_REGEX_UNSET;
    }
    return found;
}

bool nc_regex_find_line(nc_regex *regex, nc_span *line, nc_span text, char delimiter) {
    const nc_rx_literal *literal = &regex->literal;
    bool scans_all = !literal->len && regex->tree.flags & NC_REGEX_LINES;
    for (const char *at = text.ptr, *end = at + text.len; at < end; at = line->ptr + line->len + 1) {
        const char *hit = at;
        if (literal->len) hit = nc_rx_literal_find(literal, at, end);
        if (scans_all) hit = find_end(regex, (nc_span){at, end - 1 - at}, at, true);
        if (!hit) return false;
        line->ptr = nc_line_start(at, hit, delimiter);
        line->len = nc_find_byte(hit, end, delimiter) - line->ptr;
        if (literal->is_all ? hit + literal->len <= line->ptr + line->len
                            : (scans_all && !regex->tree.is_irregular) || has_match(regex, *line))
            return true;
    }
    return false;
}
