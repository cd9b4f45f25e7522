/* find's expressions. An operator holds a list of operands, so only parentheses and negation nest. */
#include "files/find.h"

enum { NESTING_MAX = 200 };

static const char *previous;

static bool next_is(const char *word) { return *nc_find.words && nc_equal(*nc_find.words, word); }

static bool take(const char *word) {
    if (!next_is(word)) return false;
    previous = *nc_find.words++;
    return true;
}

static bool next_is_binary(void) {
    return next_is("-a") || next_is("-and") || next_is("-o") || next_is("-or") || next_is(",");
}

char *nc_find_argument(const nc_find_node *node) {
    if (!*nc_find.words) nc_die("missing argument to `%s'", node->word);
    return *nc_find.words++;
}

static const nc_find_primary *find_primary(const nc_find_primary *table, const char *name) {
    if (strlen(name) == strlen("newerXY") && nc_starts_with(name, "newer")) name = "newerXY";
    while (table->name && !nc_equal(table->name, name)) table++;
    return table->name ? table : NULL;
}

static _Noreturn void refuse_path(const char *word) {
    nc_warn("paths must precede expression: `%s'", word);
    if (previous && access(word, F_OK) == 0) nc_warn("possible unquoted pattern after predicate `%s'?", previous);
    nc_exit(1);
}

static nc_find_node *parse_primary(void) {
    nc_find_node *node = nc_allocate(1, sizeof *node);
    const char *word = node->word = *nc_find.words++;
    if (word[0] != '-' || !word[1]) refuse_path(word);
    nc_serve_help(word);
    nc_serve_help(nc_format("-%s", word));
    if (!(node->primary = find_primary(nc_find_tests, word + 1)))
        node->primary = find_primary(nc_find_actions, word + 1);
    if (!node->primary) nc_die("unknown predicate `%s'", word);
    if (node->primary->parse) node->primary->parse(node);
    nc_find.has_action |= node->primary->is_action;
    previous = word;
    return node;
}

static nc_find_node *make_operator(char operation, nc_find_node *child) {
    nc_find_node *node = nc_allocate(1, sizeof *node);
    *node = (nc_find_node){.operation = operation, .child = child};
    return node;
}

static nc_find_node *parse_list(const char *operations, int depth);

static nc_find_node *parse_group(int depth) {
    if (next_is(")")) nc_die("invalid expression; empty parentheses are not allowed.");
    if (!*nc_find.words)
        nc_die("invalid expression; expected to find a ')' but didn't see one. Perhaps you need an extra predicate "
               "after '('");
    nc_find_node *node = parse_list(",oa", depth);
    if (!take(")")) nc_die("invalid expression; I was expecting to find a ')' somewhere but did not see one.");
    return node;
}

static nc_find_node *parse_operand(int depth) {
    if (depth > NESTING_MAX) nc_die("invalid expression; it is nested too deeply");
    if (!*nc_find.words) nc_die("expected an expression after '%s'", previous);
    if (next_is(")")) nc_die("expected an expression between '%s' and ')'", previous);
    if (next_is_binary())
        nc_die("invalid expression; you have used a binary operator '%s' with nothing before it.", *nc_find.words);
    if (take("!") || take("-not")) return make_operator('!', parse_operand(depth + 1));
    return take("(") ? parse_group(depth + 1) : parse_primary();
}

static bool take_operator(char operation) {
    if (operation == ',') return take(",");
    if (operation == 'o') return take("-o") || take("-or");
    return take("-a") || take("-and") || (*nc_find.words && !next_is(")") && !next_is_binary());
}

/* `operations` are in order of precedence, the loosest first. */
static nc_find_node *parse_list(const char *operations, int depth) {
    if (!*operations) return parse_operand(depth);
    nc_find_node *first = parse_list(operations + 1, depth), *last = first;
    while (take_operator(*operations)) last = last->next = parse_list(operations + 1, depth);
    return last == first ? first : make_operator(*operations, first);
}

nc_find_node *nc_find_parse(void) {
    nc_find_node *node = *nc_find.words ? parse_list(",oa", 0) : NULL;
    if (*nc_find.words) nc_die("you have too many ')'");
    return node;
}

bool nc_find_evaluate(nc_find_node *node, nc_walk *file) {
    if (node->primary) return !node->primary->test || node->primary->test(node, file);
    bool result = true;
    for (nc_find_node *child = node->child; child && !nc_find.is_quitting; child = child->next) {
        result = nc_find_evaluate(child, file);
        if (node->operation == (result ? 'o' : 'a')) break;
    }
    return node->operation == '!' ? !result : result;
}
