/* Parses a script, splits its words, parses their substitutions, and prints it back. */
#include "process.h"
#include "sh/syntax/tree.h"

/* Substitutions are parsed only when they run, so each level parses all below it again. */
enum { DEEPEST_WORD = 6, DEEPEST_NODE = 500 };

static sh_dialect dialect;

bool sh_is_utf8(void) { return true; }

static void visit_nodes(const sh_node *node, int depth, int word_depth);
static void visit_words(sh_word *word, int depth);

static void visit_parts(const sh_part *part, int depth) {
    for (sh_node *node; part; part = part->next) {
        if (part->kind == SH_PART_QUOTES) visit_parts(part->inner, depth);
        if (part->kind == SH_PART_ARITHMETIC) visit_words(part->arithmetic, depth);
        if (part->kind >= SH_PART_COMMAND && sh_parse_all(&node, part->text, 1, part->arena, dialect))
            visit_nodes(node, 0, depth);
        if (part->kind != SH_PART_PARAMETER) continue;
        visit_words(part->parameter->subscript, depth);
        visit_words(part->parameter->first, depth);
        visit_words(part->parameter->second, depth);
    }
}

static void visit_words(sh_word *word, int depth) {
    for (; word && depth < DEEPEST_WORD; word = word->next) {
        if (word->assignment) {
            visit_words(word->assignment->subscript, depth + 1);
            visit_words(word->assignment->is_compound ? word->assignment->items : word->assignment->value, depth + 1);
        } else {
            visit_parts(sh_word_parts(word), depth + 1);
        }
    }
}

static void visit_nodes(const sh_node *node, int depth, int word_depth) {
    for (; node && depth < DEEPEST_NODE; node = node->next) {
        visit_words(node->words, word_depth);
        visit_words(node->assignments, word_depth);
        for (const sh_redirect *redirect = node->redirects; redirect; redirect = redirect->next)
            visit_words(redirect->document ? redirect->document : redirect->target, word_depth);
        visit_nodes(node->test, depth + 1, word_depth);
        visit_nodes(node->body, depth + 1, word_depth);
        visit_nodes(node->other, depth + 1, word_depth);
    }
}

static void define_aliases(void) {
    static const char *const aliases[][2] = {{"a", "b "}, {"b", "a x;"}, {"c", "{ ("}, {"d", "cat <<E\n"},
                                             {"e", ""},   {"f", "'"},    {"g", "v=("}, {"h", "if\n"}};
    for (size_t i = 0; i < SH_COUNT(aliases); i++) sh_replace(&sh_intern(aliases[i][0])->alias, aliases[i][1]);
}

void guest_compile(char *text, size_t len, unsigned variant) {
    (void)len;
    dialect = (sh_dialect){.extglob = variant & 1, .aliases = variant & 2};
    if (dialect.aliases) define_aliases();
    sh_word *items;
    if (*text == '(' && sh_parse_items(&items, text)) visit_words(items, 0);
    sh_source source = sh_source_open(text, 1);
    for (sh_node *line; *source.at;) {
        sh_arena *arena = sh_arena_new();
        if (!sh_parse_line(&line, &source, arena, dialect)) {
            sh_copy(sh_syntax.message);
            break;
        }
        for (const sh_node *node = line; node; node = node->next) sh_print_function("f", node);
        visit_nodes(line, 0, 0);
        sh_arena_release(arena);
    }
    sh_source_close(&source);
}
