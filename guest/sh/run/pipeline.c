/* Pipelines. Each stage is a subshell, but one that is a program or an echo needs no copy of the shell. */
#include "sh/run/run.h"

typedef struct {
    const sh_node *node;
    unsigned flags;
    bool has_input;
} stage;

static bool print_directly(sh_child *child, const sh_node *node, int output) {
    sh_text text = {.is_owned = true};
    bool fits = output >= 0 && sh_rehearse_builtin(&text, &child->status, node) && text.len <= SH_PIPE_CAPACITY;
    if (fits) sh_write(output, text.ptr, text.len);
    free(text.ptr);
    return fits;
}

static bool start_directly(sh_child *child, const sh_node *node, int input, int output) {
    sh_list words, environment;
    if (!sh_rehearse_program(&words, &environment, node)) return false;
    size_t depth = sh_redirection_depth;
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
    if (flags & SH_IS_SUBSTITUTED)
        sh.line = node->line;
    else if (node->kind == SH_NODE_SIMPLE && !sh_announce(node))
        return child;
    if (!(flags & SH_IN_BACKGROUND) &&
        (start_directly(&child, node, input, output) || print_directly(&child, node, output)))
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
    bool has_stages = node->kind == SH_NODE_PIPELINE && node->body &&
                      ((flags & SH_IS_PREFIXED) || (!node->is_negated && !node->is_timed));
    const sh_node *first = has_stages ? node->body : node;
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
