/* Pipelines.
 *
 * Each stage is a subshell, but most are one program or one echo, which need no copy of the shell. So a simple
 * command is first rehearsed here. Anything in it that would have an effect calls sh_gives_up(), and then the stage
 * is forked after all. */
#include "sh/builtins/builtin.h"

typedef struct {
    const sh_node *node;
    unsigned flags;
    bool has_input;
} stage;

typedef struct {
    int status, line;
} rehearsal;

static bool can_rehearse(const sh_node *node) {
    if (node->kind != SH_NODE_SIMPLE || !node->words || node->is_declaration || sh.options[SH_XTRACE]) return false;
    return !node->words->is_plain || !sh_intern(node->words->text)->function;
}

static rehearsal begin_rehearsal(const sh_node *node) {
    rehearsal before = {sh.status, sh.line};
    sh.line = node->line;
    sh.is_rehearsing = true;
    return before;
}

/* Returns whether all went well. */
static bool end_rehearsal(rehearsal before) {
    bool is_clean = !sh.unwind;
    sh.is_rehearsing = false;
    sh.status = before.status;
    sh.line = before.line;
    if (sh.unwind != SH_HALT) sh.unwind = SH_RUNNING;
    return is_clean;
}

static bool capture(sh_text *out, int *status, const sh_node *node, sh_list words) {
    const sh_symbol *symbol = sh_intern(words.items[0]);
    const sh_builtin *builtin = sh_builtin_of(symbol);
    if (!builtin || !(builtin->flags & SH_ONLY_PRINTS) || symbol->function || node->redirects || node->assignments)
        return false;
    sh_text pending = sh.out;
    sh.out = (sh_text){.is_owned = true};
    sh.is_capturing = true;
    *status = sh_run_builtin(builtin, &(sh_command){words});
    sh.is_capturing = false;
    sh_add(out, sh.out.ptr, sh.out.len);
    free(sh.out.ptr);
    sh.out = pending;
    return true;
}

bool sh_capture_builtin(sh_text *out, int *status, const sh_node *node) {
    if (!can_rehearse(node) || !node->words->is_plain || !sh_intern(node->words->text)->builtin) return false;
    rehearsal before = begin_rehearsal(node);
    sh_list words = sh_expand_words(node->words);
    bool is_captured = !sh.unwind && words.count && capture(out, status, node, words);
    return end_rehearsal(before) && is_captured;
}

static bool rehearse_builtin(sh_child *child, const sh_node *node, int output) {
    sh_text text = {0};
    if (!sh_capture_builtin(&text, &child->status, node) || text.len > SH_PIPE_CAPACITY) return false;
    sh_write(output, text.ptr, text.len);
    return true;
}

static void rehearse_redirects(const sh_redirect *redirect) {
    for (; redirect && !sh.unwind; redirect = redirect->next) {
        if (redirect->variable)
            sh_gives_up();
        else
            sh_expand_string(redirect->document ? redirect->document : redirect->target);
    }
}

static bool is_program(const char *name) {
    const sh_symbol *symbol = sh_intern(name);
    return !symbol->function && !sh_builtin_of(symbol) && !sh_intern("command_not_found_handle")->function;
}

static bool rehearse_program(sh_child *child, const sh_node *node, int input, int output) {
    if (!can_rehearse(node) || (node->words->is_plain && !is_program(node->words->text))) return false;
    rehearsal before = begin_rehearsal(node);
    sh_list words = sh_expand_words(node->words);
    sh_scope scope;
    rehearse_redirects(node->redirects);
    sh_assign_for_command(&scope, node);
    sh_list environment = sh_export_environment();
    sh_scope_pop();
    if (!end_rehearsal(before) || !words.count || !is_program(words.items[0])) return false;
    size_t depth = sh_redirection_depth;
    sh.line = node->line;
    child->status = 1;
    if ((input < 0 || sh_redirect_fd(0, input)) && (output < 0 || sh_redirect_fd(1, output)) &&
        sh_redirect_all(node->redirects))
        *child = sh_launch_program(SH_START, NULL, words.items, environment);
    sh_undo_redirections(depth);
    if (sh.unwind == SH_DISCARD) sh.unwind = SH_RUNNING;
    return true;
}

static int run_stage(const void *argument) {

    const stage *own = argument;
    sh.has_own_input |= own->has_input;

    if (own->node->kind == SH_NODE_SIMPLE) {
        sh.subshell_depth += (own->flags & SH_IN_BACKGROUND) != 0;
        return sh_run_simple(own->node, true);
    }
    sh.subshell_depth += own->node->kind != SH_NODE_SUBSHELL;
    return sh_run_last(own->node);
}

static sh_child start_stage(const sh_node *node, int input, int output, unsigned flags) {
    sh_child child = {0};
    if (node->kind == SH_NODE_SIMPLE && !sh_announce(node)) return child;
    if (!(flags & SH_IN_BACKGROUND) &&
        (rehearse_program(&child, node, input, output) || (output >= 0 && rehearse_builtin(&child, node, output))))
        return child;
    return sh_fork(run_stage, &(stage){node, flags, input >= 0}, input, output);
}

static sh_child run_stage_here(const sh_node *node, int input) {
    size_t depth = sh_redirection_depth;
    bool is_ready = sh_redirect_fd(0, input);
    sh_close(input);
    sh_child result = {.status = is_ready ? sh_run(node) : 1};
    sh_undo_redirections(depth);
    return result;
}

sh_pipeline sh_pipeline_start(const sh_node *node, int input, int output, unsigned flags) {
    bool has_stages = node->kind == SH_NODE_PIPELINE && node->body && !node->is_negated && !node->is_timed;
    const sh_node *first = has_stages || (flags & SH_IS_PREFIXED) ? node->body : node;
    sh_pipeline pipeline = {.count = 1};
    for (const sh_node *at = first; first != node && at->next; at = at->next) pipeline.count++;
    pipeline.stages = sh_arena_zeroed(&sh_scratch, pipeline.count * sizeof(sh_child));
    node = first;
    for (size_t i = 0; i < pipeline.count; i++, node = node->next) {
        int ends[2] = {-1, -1};
        bool is_last = i + 1 == pipeline.count;
        if (is_last && (flags & SH_RUNS_LAST_STAGE) && !sh.unwind) {
            pipeline.stages[i] = run_stage_here(node, input);
            break;
        }
        if (!sh.unwind && (is_last || sh_pipe(ends)))
            pipeline.stages[i] = start_stage(node, input, is_last ? output : ends[1], flags);
        else
            sh_unwind(SH_DISCARD, 1);
        sh_close(input);
        sh_close(ends[1]);
        input = ends[0];
    }
    return pipeline;
}

int sh_pipeline_status(sh_pipeline pipeline) {
    size_t at = pipeline.count - 1;
    while (at && sh.options[SH_PIPEFAIL] && !pipeline.stages[at].status) at--;
    return pipeline.stages[at].status;
}

int sh_pipeline_wait(sh_pipeline pipeline) {
    for (size_t i = 0; i < pipeline.count; i++) sh_wait_for(&pipeline.stages[i]);
    return sh_pipeline_status(pipeline);
}

int sh_run_pipeline(const sh_node *node) {
    sh_pipeline pipeline =
        sh_pipeline_start(node, -1, -1, SH_IS_PREFIXED | (sh.options[SH_LASTPIPE] ? SH_RUNS_LAST_STAGE : 0));
    int status = sh_pipeline_wait(pipeline), *statuses = sh_arena_alloc(&sh_scratch, pipeline.count * sizeof(int));
    for (size_t i = 0; i < pipeline.count; i++) statuses[i] = pipeline.stages[i].status;
    sh_set_statuses(statuses, pipeline.count);
    return status;
}
