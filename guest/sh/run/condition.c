/* [[ ... ]], and the tests that it shares with `test`. */
#include "regex/regex.h"
#include "sh/run/run.h"

static bool test_file(char letter, const char *path) {
    nc_stat file;
    if (sh.is_rehearsing && sh_starts_with(path, "/dev/")) sh_gives_up();
    if (!sh_stat(&file, path, letter == 'h' || letter == 'L' ? NC_O_NOFOLLOW : 0)) return false;
    switch (letter) {
    case 'c': return file.type == NC_TYPE_DEVICE;
    case 'd': return file.type == NC_TYPE_DIRECTORY;
    case 'f': return file.type == NC_TYPE_FILE;
    case 'p': return file.type == NC_TYPE_PIPE;
    case 'h':
    case 'L': return file.type == NC_TYPE_SYMLINK;
    case 'b':
    case 'S': return false;
    case 's': return file.size > 0 || file.type == NC_TYPE_DIRECTORY;
    case 'r': return file.mode & 0400;
    case 'w': return file.mode & 0200;
    case 'x': return file.mode & 0100;
    case 'k': return file.mode & 01000;
    case 'g': return file.mode & 02000;
    case 'u': return file.mode & 04000;
    case 'N': return file.mtime > file.atime;
    default: return true;
    }
}

int sh_test_unary(char letter, const char *operand) {
    const sh_option *option;
    const sh_variable *variable;
    switch (letter) {
    case 'n': return !*operand;
    case 'z': return *operand != 0;
    case 't': return 1;
    case 'v': return !sh_reference_is_set(operand);
    case 'o': return (option = sh_find_option(sh_set_options, operand)) == NULL || !sh_option_is_on(option);
    case 'R':
        return (variable = sh_intern(operand)->variable) == NULL || !sh_is_set(variable) ||
               !(variable->flags & SH_NAMEREF);
    default: return !test_file(letter, operand);
    }
}

bool sh_compares_numbers(const char *op) {
    return op[0] == '-' && op[2] != 'f' && !(op[2] == 't' && (op[1] == 'n' || op[1] == 'o'));
}

int sh_test_numbers(int64_t left, const char *op, int64_t right) {
    if (op[1] == 'e' || op[1] == 'n') return (left == right) != (op[1] == 'e');
    return left == right ? op[2] != 'e' : (left < right) != (op[1] == 'l');
}

int sh_test_binary(const char *left, const char *op, const char *right) {
    if (*op == '=' || *op == '!') return sh_equal(left, right) != (*op == '=');
    if (*op != '-') return *op == '<' ? strcmp(left, right) >= 0 : strcmp(left, right) <= 0;
    nc_stat a, b;
    bool has_a = sh_stat(&a, left, 0), has_b = sh_stat(&b, right, 0);
    if (op[1] == 'e') return !(has_a && has_b && a.device == b.device && a.inode == b.inode);
    return op[1] == 'n' ? !(has_a && (!has_b || a.mtime > b.mtime)) : !(has_b && (!has_a || a.mtime < b.mtime));
}

/* A loop mostly tests the same few expressions again. */
static nc_regex *compiled(const char *pattern) {
    static struct {
        char *pattern;
        unsigned flags;
        nc_regex *regex;
    } cache[4];
    static size_t oldest;
    unsigned flags =
        NC_REGEX_EXTENDED | (sh.options[SH_NOCASEMATCH] ? NC_REGEX_ICASE : 0) | (sh_is_utf8() ? 0 : NC_REGEX_BYTES);
    for (size_t i = 0; i < SH_COUNT(cache); i++)
        if (cache[i].flags == flags && sh_equal(cache[i].pattern, pattern)) return cache[i].regex;
    const char *problem;
    size_t at = oldest++ % SH_COUNT(cache);
    nc_regex_free(cache[at].regex);
    sh_replace(&cache[at].pattern, pattern);
    cache[at].flags = flags;
    return cache[at].regex =
               sh_is_one_of(*pattern, "*+?{") ? NULL : nc_regex_compile(pattern, strlen(pattern), flags, &problem);
}

static int test_regex(const char *text, const char *pattern) {
    nc_regex *regex = compiled(pattern);
    if (!regex) return SH_USAGE;
    size_t count = nc_regex_group_count(regex) + 1;
    nc_regex_span *spans = sh_arena_alloc(&sh_scratch, count * sizeof *spans);
    bool matches = nc_regex_search(regex, text, strlen(text), 0, spans, count);
    sh_variable *variable = sh_bind(sh_intern("BASH_REMATCH"), sh.rehearsal_scope);
    sh_clear(variable);
    sh_array *groups = sh_make_array(variable, SH_INDEXED);
    for (size_t i = 0; matches && i < count; i++)
        sh_array_set(groups, (sh_key){i},
                     spans[i].start == NC_REGEX_UNSET ? ""
                                                      : sh_slice(text + spans[i].start, spans[i].end - spans[i].start));
    return !matches;
}

static int test_expressions(const char *left, const char *op, const char *right) {
    int64_t a, b;
    const char *builtin = sh.builtin;
    sh.builtin = "[[";
    bool is_valid = sh_evaluate(&a, left) && sh_evaluate(&b, right);
    sh.builtin = builtin;
    return is_valid ? sh_test_numbers(a, op, b) : 1;
}

/* In [[ -v name[$key] ]] the key has been expanded, and must not be again. */
static int test_variable(const char *source, const char *reference) {
    const char *name = source + (*source == '"');
    bool expands_once = sh.options[SH_ASSOC_EXPAND_ONCE];
    sh.options[SH_ASSOC_EXPAND_ONCE] |= name[sh_name_length(name)] == '[' && !strchr(name, '\\');
    int status = sh_test_unary('v', reference);
    sh.options[SH_ASSOC_EXPAND_ONCE] = expands_once;
    return status;
}

static const char *shown(const char *operand) { return *operand ? operand : "''"; }

static int run_test(const sh_node *node, const char *negation) {
    const char *op = node->name, *left = sh_expand_string(node->words), *right = NULL;
    sh_word *second = node->words->next;
    bool is_regex = op[1] == '~', is_pattern = !is_regex && (*op == '=' || *op == '!');
    if (second)
        right = is_regex ? sh_expand_regex(second) : is_pattern ? sh_expand_pattern(second) : sh_expand_string(second);
    if (sh.unwind) return 1;
    if (sh.options[SH_XTRACE])
        sh_trace(right ? sh_format("[[ %s%s %s %s ]]", negation, shown(left), op, shown(right))
                       : sh_format("[[ %s%s %s ]]", negation, op, shown(left)));
    if (!right) return op[1] == 'v' ? test_variable(node->words->text, left) : sh_test_unary(op[1], left);
    if (is_regex) return test_regex(left, right);
    if (is_pattern) return sh_match(right, left, sh_match_flags() | SH_MATCH_EXTENDED) != (*op == '=');
    return sh_compares_numbers(op) ? test_expressions(left, op, right) : sh_test_binary(left, op, right);
}

int sh_run_condition(const sh_node *node) {
    switch (node->kind) {
    case SH_NODE_TEST: return run_test(node, "");
    case SH_NODE_NOT:
        return !(node->body->kind == SH_NODE_TEST ? run_test(node->body, "! ") : sh_run_condition(node->body));
    case SH_NODE_GROUP: return sh_run_condition(node->body);
    default: break;
    }
    int status = sh_run_condition(node->test);
    return !sh.unwind && (status == 0) == (node->kind == SH_NODE_AND) ? sh_run_condition(node->body) : status;
}
