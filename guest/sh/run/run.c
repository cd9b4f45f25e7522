/* Walks the tree. */
#include "sh/run/run.h"

enum { COMMANDS_PER_POLL = 64 };

static int run_node(const sh_node *node, bool is_last);

void sh_pause(void) {
    static unsigned count;
    if (++count % COMMANDS_PER_POLL == 0) sh_take_signals();
    if (sh_pending_signals && !sh.unwind && !sh_gives_up()) sh_run_signal_traps();
}

void sh_set_statuses(const int *statuses, size_t count) {
    if (sh.is_rehearsing) return;
    if (count > sh.stage_capacity)
        sh.stage_statuses = sh_resize(sh.stage_statuses, (sh.stage_capacity = count) * sizeof *statuses);
    for (sh.stage_count = 0; sh.stage_count < count; sh.stage_count++)
        sh.stage_statuses[sh.stage_count] = statuses[sh.stage_count];
}

static void note_command(const sh_node *node) {
    sh.line = node->line;
    if (sh_status_before_trap < 0 && !sh.is_rehearsing) {
        sh_arena *before = sh.command ? sh.command->arena : NULL;
        sh.command = node;
        if (before != node->arena) {
            node->arena->references++;
            sh_arena_release(before);
        }
    }
}

bool sh_announce(const sh_node *node) {
    note_command(node);
    if (!sh_traps[SH_TRAP_DEBUG].is_active) return true;
    return (sh_run_trap(SH_TRAP_DEBUG) == 0 || !sh.options[SH_EXTDEBUG]) && !sh.unwind;
}

int sh_run_list(const sh_node *list) {
    for (; list && !sh.unwind; list = list->next) run_node(list, false);
    return sh.status;
}

int sh_run_last_list(const sh_node *list) {
    for (; list && !sh.unwind; list = list->next) run_node(list, !list->next);
    return sh.status;
}

int sh_run_tested(const sh_node *list) {
    sh.tested++;
    sh_run_list(list);
    sh.tested--;
    return sh.status;
}

static int run_if(const sh_node *node) {
    const sh_node *branch = sh_run_tested(node->test) == 0 ? node->body : node->other;
    return branch ? sh_run_list(branch) : 0;
}

static int run_and_or(const sh_node *node, bool is_last) {
    int status = sh_run_tested(node->test);
    return !sh.unwind && (status == 0) == (node->kind == SH_NODE_AND) ? run_node(node->body, is_last) : status;
}

static bool clause_matches(const sh_node *clause, const char *text) {
    for (sh_word *word = clause->words; word && !sh.unwind; word = word->next)
        if (sh_match(sh_expand_pattern(word), text, sh_match_flags())) return true;
    return false;
}

static int run_case(const sh_node *node) {
    if (!sh_announce(node)) return 0;
    if (sh.options[SH_XTRACE]) sh_trace(sh_format("case %s in", node->words->text));
    const char *text = sh_expand_string(node->words);
    int status = 0;
    bool falls_through = false;
    for (const sh_node *clause = node->body; clause && !sh.unwind; clause = clause->next) {
        if (!falls_through && !clause_matches(clause, text)) continue;
        status = clause->body ? sh_run_list(clause->body) : 0;
        if (sh_equal(clause->name, ";;")) break;
        falls_through = sh_equal(clause->name, ";&");
    }
    return status;
}

int sh_run_arithmetic(int64_t *out, const sh_node *node, sh_word *word) {
    if (sh_status_before_trap < 0 && !sh.is_rehearsing) sh.clause = word;
    if (!sh_announce(node)) return 1;
    if (sh.options[SH_XTRACE]) {
        word = sh_scratch_word(sh_expand_arithmetic(word), SH_AS_ARITHMETIC);
        sh_trace(sh_format("(( %s ))", word->text));
    }
    const char *builtin = sh.builtin;
    sh.builtin = "((";
    bool is_valid = !sh.unwind && sh_evaluate_word(out, word);
    sh.builtin = builtin;
    return !is_valid;
}

static int subshell_body(const void *node) {
    sh.subshell_depth++;
    sh.loop_depth = 0;
    return sh_run_last_list(((const sh_node *)node)->body);
}

static int run_subshell(const sh_node *node, bool is_last) {
    note_command(node);
    if (is_last && sh.is_forked && !sh_has_traps()) return subshell_body(node);
    sh_child child = sh_fork(subshell_body, node, -1, -1);
    return sh_wait_for(&child);
}

static int run_stages(const sh_node *node) {
    if (!node->body) return 0;
    return node->body->next ? sh_run_pipeline(node) : run_node(node->body, false);
}

static int run_pipeline(const sh_node *node) {
    /* As in bash, ! does not shield a `set -e` that the command itself turns on. */
    bool is_tested = node->is_negated && (sh.options[SH_ERREXIT] || (node->body && node->body->kind == SH_NODE_SIMPLE &&
                                                                     sh_traps[SH_TRAP_ERR].is_active));
    sh.tested += is_tested;
    int status = node->is_timed ? sh_run_timed(node, run_stages) : run_stages(node);
    sh.tested -= is_tested;
    return node->is_negated ? !status : status;
}

static int run_bare(const sh_node *node, bool is_last) {
    int64_t number = 0;
    switch (node->kind) {
    case SH_NODE_PIPELINE: return run_pipeline(node);
    case SH_NODE_AND:
    case SH_NODE_OR: return run_and_or(node, is_last);
    case SH_NODE_BACKGROUND: return sh_start_job(node->body);
    case SH_NODE_GROUP: return sh_run_list(node->body);
    case SH_NODE_SUBSHELL: return run_subshell(node, is_last);
    case SH_NODE_IF: return run_if(node);
    case SH_NODE_CASE: return run_case(node);
    case SH_NODE_ARITHMETIC: return sh_run_arithmetic(&number, node, node->words) || !number;
    case SH_NODE_CONDITION: return sh_announce(node) ? sh_run_condition(node->test) : 0;
    case SH_NODE_FUNCTION: return sh_define_function(node);
    case SH_NODE_COPROC: return sh_start_coproc(node);
    default: return sh_run_loop(node);
    }
}

/* Whether its status is its own, and not one that a command inside it has already answered for. */
static bool is_leaf(const sh_node *node) {
    return node->kind == SH_NODE_SIMPLE || node->kind == SH_NODE_SUBSHELL || node->kind == SH_NODE_ARITHMETIC ||
           node->kind == SH_NODE_CONDITION;
}

static bool has_pipes(const sh_node *node) { return node->kind == SH_NODE_PIPELINE && node->body && node->body->next; }

static bool has_effects(const sh_node *node) {
    sh_node_kind kind = node->kind;
    return has_pipes(node) || node->is_timed || kind == SH_NODE_BACKGROUND || kind == SH_NODE_SUBSHELL ||
           kind == SH_NODE_SELECT || kind == SH_NODE_FUNCTION || kind == SH_NODE_COPROC;
}

static int run_compound(const sh_node *node, bool is_last, bool *may_fail) {
    if (sh_is_too_deep() || (sh.is_rehearsing && has_effects(node) && sh_gives_up())) return 1;
    *may_fail |= has_pipes(node) && !node->is_negated;
    if (!node->redirects) return run_bare(node, is_last);
    sh.line = node->line;
    if (!sh_redirect_all(node->redirects)) {
        *may_fail = true;
        return 1;
    }
    bool had_input = sh.has_own_input;
    for (const sh_redirect *redirect = node->redirects; redirect; redirect = redirect->next)
        sh.has_own_input |= redirect->fd == 0;
    int status = run_bare(node, is_last);
    sh.has_own_input = had_input;
    return status;
}

static void handle_failure(const sh_node *node, bool had_trap) {
    if ((had_trap || sh.options[SH_ERREXIT]) && sh_gives_up()) return;
    if (node->kind != SH_NODE_PIPELINE) sh.line = node->line;
    if (had_trap) sh_run_trap(SH_TRAP_ERR);
    if (!sh.options[SH_ERREXIT] || sh.unwind) return;
    if (sh.function_depth)
        sh_unwind(SH_EXIT, sh.status);
    else
        sh_exit(sh.status);
}

static int run_node(const sh_node *node, bool is_last) {
    if (sh.options[SH_NOEXEC]) return sh.status;
    sh_mark mark = sh_scratch_mark();
    size_t depth = sh_redirection_depth;
    bool had_trap = sh_traps[SH_TRAP_ERR].is_active, may_fail = is_leaf(node);
    int status = node->kind == SH_NODE_SIMPLE ? sh_run_simple(node, is_last) : run_compound(node, is_last, &may_fail);
    if (sh_redirection_depth > depth) sh_undo_redirections(depth);
    if (sh.unwind < SH_RETURN) sh.status = status;
    if (is_leaf(node)) sh_set_statuses(&sh.status, 1);
    sh_pause();
    if (status && may_fail && !sh.tested && !sh.unwind) handle_failure(node, had_trap);
    sh_scratch_release(mark);
    return sh.status;
}

int sh_run(const sh_node *node) { return run_node(node, false); }
int sh_run_last(const sh_node *node) { return run_node(node, true); }
