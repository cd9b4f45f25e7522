/* Does a subshell's work without a copy of the shell, where nothing could tell the difference.
 *
 * The work is tried here. Variables that it assigns are hidden by copies, and its output is collected. Anything else
 * that would have an effect asks sh_gives_up() first, which abandons the attempt. Since nothing has happened by then,
 * the caller can fork and start again. */
#include "sh/builtins/builtin.h"

typedef struct {
    int status, substitution_status, line;
    sh_arguments arguments;
    sh_text out;
    sh_scope *scope;
    bool is_nested, was_capturing;
} rehearsal;

static rehearsal begin(sh_scope *scope) {
    rehearsal before = {sh.status, sh.substitution_status, sh.line,          sh.arguments,
                        sh.out,    sh.rehearsal_scope,     sh.is_rehearsing, sh.is_capturing};
    if (scope) sh_scope_push(scope, false);
    sh.rehearsal_scope = scope;
    sh.out = (sh_text){.is_owned = true};
    sh.is_rehearsing = sh.is_capturing = true;
    return before;
}

/* Returns whether all went well. */
static bool end(const rehearsal *before, sh_text *out) {
    if (sh.rehearsal_scope) sh_scope_pop();
    bool is_clean = !sh.unwind;
    if (is_clean && out) sh_add(out, sh.out.ptr, sh.out.len);
    free(sh.out.ptr);
    sh.status = before->status;
    sh.substitution_status = before->substitution_status;
    sh.line = before->line;
    sh.arguments = before->arguments;
    sh.out = before->out;
    sh.rehearsal_scope = before->scope;
    sh.is_rehearsing = before->is_nested;
    sh.is_capturing = before->was_capturing;
    if (sh.unwind != SH_HALT) sh.unwind = SH_RUNNING;
    if (sh_pending_signals) sh_take_signals();
    return is_clean;
}

static bool is_watched(void) {
    return sh.options[SH_XTRACE] || sh_traps[SH_TRAP_DEBUG].is_active || sh_traps[SH_TRAP_RETURN].is_active;
}

bool sh_rehearse_list(sh_text *out, int *status, const sh_node *list) {
    if (is_watched()) return false;
    sh_scope scope;
    rehearsal before = begin(&scope);
    *status = sh_run_list(list);
    return end(&before, out);
}

static const sh_symbol *plain_name(const sh_node *node) {
    return node->kind == SH_NODE_SIMPLE && node->words && node->words->is_plain ? sh_intern(node->words->text) : NULL;
}

bool sh_rehearse_builtin(sh_text *out, int *status, const sh_node *node) {
    const sh_symbol *name = plain_name(node);
    if (!name || name->function || !name->builtin || !(name->builtin->flags & SH_HAS_NO_EFFECT) || is_watched())
        return false;
    sh_scope scope;
    rehearsal before = begin(&scope);
    *status = sh_run_simple(node, false);
    return end(&before, out);
}

static bool is_program(const sh_symbol *name) {
    return !name->function && !sh_builtin_of(name) && !sh_intern("command_not_found_handle")->function;
}

bool sh_names_program(const sh_node *node) { return plain_name(node) && is_program(plain_name(node)); }

bool sh_rehearse_program(sh_list *words, sh_list *environment, const sh_node *node) {
    if (node->kind != SH_NODE_SIMPLE || sh.options[SH_XTRACE] || (plain_name(node) && !sh_names_program(node)))
        return false;
    rehearsal before = begin(NULL);
    sh.line = node->line;
    *words = sh_expand_words(node->words);
    /* The caller expands these again, which is safe once they are seen to have no effect. */
    for (const sh_redirect *redirect = node->redirects; redirect && !sh.unwind; redirect = redirect->next) {
        if (redirect->variable)
            sh_gives_up();
        else
            sh_expand_string(redirect->document ? redirect->document : redirect->target);
    }
    sh_scope scope;
    sh_assign_for_command(&scope, node);
    *environment = sh_export_environment();
    sh_scope_pop();
    return end(&before, NULL) && words->count && is_program(sh_intern(words->items[0]));
}
