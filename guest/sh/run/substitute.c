/* $(...), <(...) and >(...). */
#include "sh/run/run.h"

static bool parse(sh_part *part) {
    if (part->command || sh_parse_all(&part->command, part->text + strspn(part->text, " \t\n"), sh.line, part->arena,
                                      sh_current_dialect()))
        return true;
    part->command = NULL;
    sh_print_error("%s: command substitution: line %d: %s", sh_source_name(), sh.line, sh_syntax.message);
    return false;
}

static int run_commands(const void *list) { return list ? sh_run_last_list(list) : 0; }

static int run_inside(const void *list) {
    sh.subshell_depth++;
    sh.trace_depth++;
    return run_commands(list);
}

static bool is_lone_input(const sh_node *node) {
    const sh_redirect *redirect = node->redirects;
    return node->kind == SH_NODE_SIMPLE && !node->words && !node->assignments && redirect && !redirect->next &&
           redirect->kind == SH_REDIRECT_INPUT && !redirect->fd;
}

static int read_input(sh_text *out, const sh_node *node) {
    size_t depth = sh_redirection_depth;
    bool is_open = sh_redirect_all(node->redirects);
    if (is_open) sh_read_all(out, 0);
    sh_undo_redirections(depth);
    return !is_open;
}

/* Whether its stages can be children of this shell, with no copy in between. */
static bool needs_no_parent(const sh_node *node) {
    if (node->next || sh.options[SH_XTRACE] || sh.options[SH_LASTPIPE] || sh_traps[SH_TRAP_DEBUG].is_active ||
        sh_traps[SH_TRAP_ERR].is_active)
        return false;
    return node->kind == SH_NODE_SIMPLE ||
           (node->kind == SH_NODE_PIPELINE && node->body && !node->is_negated && !node->is_timed);
}

static int collect(sh_text *out, const sh_node *list) {
    int ends[2];
    if (!sh_pipe(ends)) return 1;
    sh_child child = {0};
    sh_pipeline pipeline = {&child, 1};
    if (needs_no_parent(list))
        pipeline = sh_pipeline_start(list, -1, ends[1], SH_IS_SUBSTITUTED);
    else
        child = sh_fork(run_commands, list, -1, ends[1]);
    sh_close(ends[1]);
    sh_read_all(out, ends[0]);
    sh_close(ends[0]);
    return sh_pipeline_wait(pipeline);
}

static int run_substitution(sh_text *out, sh_part *part) {
    const sh_node *list = part->command;
    int status;
    if (!list->next && is_lone_input(list)) return sh_gives_up() ? 1 : read_input(out, list);
    if (!part->has_effects && !sh_names_program(list) && sh_rehearse_list(out, &status, list)) return status;
    part->has_effects = true;
    return sh.unwind || sh_gives_up() ? 1 : collect(out, list);
}

/* Makes this shell look as the subshell would, for as long as it does the subshell's work. */
static int run_as_subshell(sh_text *out, sh_part *part) {
    bool exits_on_error = sh.options[SH_ERREXIT], is_verbose = sh.options[SH_VERBOSE];
    int line = sh.line;
    sh.options[SH_ERREXIT] &= sh.options[SH_INHERIT_ERREXIT];
    sh.options[SH_VERBOSE] = false;
    sh.subshell_depth++;
    sh.trace_depth++;
    int status = run_substitution(out, part);
    sh.trace_depth--;
    sh.subshell_depth--;
    sh.options[SH_VERBOSE] = is_verbose;
    sh.options[SH_ERREXIT] = exits_on_error;
    sh.line = line;
    return status;
}

static const char *without_ending(const sh_text *output) {
    size_t len = output->len;
    if (len && memchr(output->ptr, 0, len)) {
        sh_error("warning: command substitution: ignored null byte in input");
        len = 0;
        for (size_t i = 0; i < output->len; i++)
            if (output->ptr[i]) output->ptr[len++] = output->ptr[i];
    }
    while (len && output->ptr[len - 1] == '\n') len--;
    return sh_slice(output->ptr, len);
}

const char *sh_substitute_command(sh_part *part) {
    sh_text output = {.is_owned = true};
    int status = parse(part) ? 0 : SH_USAGE;
    if (part->command) status = run_as_subshell(&output, part);
    if (!sh.unwind && (part->command || status)) sh.status = sh.substitution_status = status;
    const char *text = without_ending(&output);
    free(output.ptr);
    return text;
}

const char *sh_substitute_process(sh_part *part) {
    int ends[2];
    if (sh_gives_up() || !parse(part) || !sh_pipe(ends)) return "";
    bool is_read = part->kind == SH_PART_INPUT;
    sh_note_helper(sh_fork(run_inside, part->command, is_read ? -1 : ends[0], is_read ? ends[1] : -1));
    sh_close(ends[is_read]);
    int fd = sh_publish(ends[!is_read], 0);
    sh_close_later(fd);
    return sh_format("/dev/fd/%d", fd);
}
