/* Simple commands. */
#include "sh/builtins/builtin.h"

static bool declares_associative(const sh_command *command, const sh_symbol *symbol) {
    for (size_t i = 1; i < command->words.count && *command->words.items[i] == '-'; i++)
        if (strchr(command->words.items[i], 'A')) return true;
    const sh_variable *variable = command->words.count ? symbol->variable : NULL;
    sh_scope *scope = sh_function_scope();
    bool stays_visible = variable && (variable->scope == scope || !sh_is_one_of(*command->words.items[0], "dlt"));
    return stays_visible && (variable->flags & SH_ASSOCIATIVE);
}

/* An argument of `declare` and its kin that looks like an assignment is expanded as one. */
static void expand_declared(sh_command *command, sh_word *word) {
    const sh_assignment *assignment = word->assignment;
    if (assignment->is_compound) {
        sh_list_argument *list = SH_NEW(&sh_scratch, sh_list_argument);
        *list = (sh_list_argument){
            word->text, sh_expand_items(assignment->items, declares_associative(command, assignment->symbol)),
            command->lists};
        command->lists = list;
        sh_push(&command->words, word->text);
        return;
    }
    char *head = sh_slice(word->text, strlen(word->text) - strlen(assignment->value->text));
    sh_push(&command->words, sh_join((char *[]){head, (char *)sh_expand_string(assignment->value)}, 2, ""));
}

static void expand_command(sh_command *command, const sh_node *node) {
    for (sh_word *word = node->words; word && !sh.unwind; word = word->next) {
        const sh_assignment *assignment = word->assignment;
        bool has_braces =
            assignment && !assignment->is_compound && word->has_brace && sh_expand_braces(word->text).count;
        if (assignment && node->is_declaration && !has_braces)
            expand_declared(command, word);
        else if (assignment && assignment->is_compound)
            sh_push(&command->words, sh_expand_string(word));
        else
            sh_expand_fields(&command->words, word);
    }
}

static void trace_command(const sh_command *command) {
    sh_list quoted = {0};
    for (size_t i = 0; i < command->words.count; i++) {
        const char *word = command->words.items[i];
        const sh_list_argument *list = sh_find_list_argument(command, word);
        if (list) sh_trace(sh_describe_items(word, list->items));
        sh_push(&quoted, list ? sh_slice(word, sh_name_length(word)) : sh_quote_for_trace(word));
    }
    sh_trace(sh_join(quoted.items, quoted.count, " "));
}

static void note_last_argument(const char *text) {
    if (sh.is_rehearsing) return;
    sh.last_argument.len = 0;
    sh_adds(&sh.last_argument, text);
}

static int run_assignments(const sh_node *node) {
    for (const sh_word *word = node->assignments; word; word = word->next)
        if (!sh_assign(word)) return sh.unwind ? 1 : sh_abandon(1);
    note_last_argument("");
    return sh_redirect_all(node->redirects) ? sh.substitution_status : 1;
}

void sh_assign_for_command(sh_scope *scope, const sh_node *node) {
    sh_scope_push(scope, true);
    for (const sh_word *word = node->assignments; word && !sh.unwind; word = word->next) sh_assign_temporarily(word);
}

static int run_named(sh_command *command, const sh_symbol *symbol) {
    const sh_builtin *builtin = sh_builtin_of(symbol);
    return builtin ? sh_run_builtin(builtin, command) : sh_run_program(command->words.items, command->is_last);
}

int sh_run_command(sh_command *command) { return run_named(command, sh_intern(command->words.items[0])); }

static sh_symbol *symbol_of(const sh_node *node, const char *name) {
    sh_word *word = node->words;
    if (!word || word->text != name) return sh_intern(name);
    if (!word->symbol) word->symbol = sh_intern(name);
    return word->symbol;
}

static bool is_special_in_posix(const sh_symbol *symbol) {
    return sh.options[SH_POSIX] && sh_builtin_of(symbol) && (symbol->builtin->flags & SH_SPECIAL);
}

static int run_expanded(sh_command *command, const sh_node *node, sh_symbol *symbol) {
    size_t depth = sh_redirection_depth;
    if (sh.options[SH_XTRACE]) trace_command(command);
    if (node->redirects) {
        if (command->scope) sh_scope_hide(true);
        bool is_redirected = sh_redirect_all(node->redirects);
        if (command->scope) sh_scope_hide(false);
        /* A program's redirections are expanded in its own process, so a failure there ends only that. */
        if (!is_redirected && sh.unwind < SH_GIVE_UP && !symbol->function && !symbol->builtin) sh.unwind = SH_RUNNING;
        if (!is_redirected) return is_special_in_posix(symbol) ? sh_unwind(SH_EXIT, 1) : 1;
    }
    bool is_function = symbol->function && !is_special_in_posix(symbol);
    int status = is_function ? sh_call_function(symbol, command->words.items + 1, command->words.count - 1)
                             : run_named(command, symbol);
    if (command->keeps_redirections) sh_keep_redirections(depth);
    return status;
}

static int run_with_assignments(sh_command *command, const sh_node *node, sh_symbol *symbol) {
    sh_scope scope;
    sh_assign_for_command(command->scope = &scope, node);
    int status = sh.unwind ? 1 : run_expanded(command, node, symbol);
    for (sh_variable *variable = scope.variables; variable && is_special_in_posix(symbol); variable = variable->sibling)
        if (variable->symbol) sh_promote(variable);
    command->scope = NULL;
    sh_scope_pop();
    return status;
}

/* Under `set -k`, an assignment anywhere in a command counts as if it came first. */
static const sh_node *gather_assignments(const sh_node *node) {
    sh_node *copy = memcpy(SH_NEW(&sh_scratch, sh_node), node, sizeof *node);
    sh_word **words = &copy->words, **assignments = &copy->assignments;
    for (int pass = 0; pass < 2; pass++) {
        for (const sh_word *old = pass ? node->words : node->assignments; old; old = old->next) {
            sh_word *word = sh_scratch_word(old->text, SH_AS_WORD),
                    ***link = sh_note_assignment(word) ? &assignments : &words;
            **link = word;
            *link = &word->next;
        }
    }
    *words = *assignments = NULL;
    return copy;
}

int sh_run_simple(const sh_node *node, bool is_last) {
    if (!sh_announce(node)) return 0;
    if (sh.options[SH_KEYWORD] && node->words && !node->is_declaration) node = gather_assignments(node);
    sh_command command = {.is_last = is_last};
    sh.substitution_status = 0;
    expand_command(&command, node);
    if (sh.unwind) return 1;
    if (!command.words.count) return run_assignments(node);
    sh_symbol *symbol = symbol_of(node, command.words.items[0]);
    const char *last = command.words.items[command.words.count - 1];
    if (sh_find_list_argument(&command, last)) last = sh_slice(last, sh_name_length(last));
    int status = (node->assignments ? run_with_assignments : run_expanded)(&command, node, symbol);
    note_last_argument(last);
    return status;
}
