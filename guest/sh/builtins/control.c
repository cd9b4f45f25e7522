/* Builtins that steer the script or run other commands. */
#include "sh/builtins/builtin.h"

static int run_true(sh_call *call) { return (void)call, 0; }
static int run_false(sh_call *call) { return (void)call, 1; }

/* Leaves *out alone if there is no argument. */
static bool read_number(int64_t *out, sh_call *call) {
    sh_skip_dashes(call);
    if (call->count && !sh_parse_integer(out, call->args[0]))
        return !sh_fail("%s: numeric argument required", call->args[0]);
    if (call->count > 1) sh_unwind(sh.input_flag == 'c' ? SH_EXIT : SH_DISCARD, sh_fail("too many arguments"));
    return true;
}

static int leave_loops(sh_call *call) {
    int64_t count = 1;
    if (!sh.loop_depth && !sh.options[SH_POSIX]) sh_fail("only meaningful in a `for', `while', or `until' loop");
    if (!sh.loop_depth) return 0;
    if (!read_number(&count, call)) return sh_unwind(SH_EXIT, SH_SIGNALED | sh.status);
    if (count <= 0) sh_fail("%s: loop count out of range", call->args[0]);
    sh.loops_to_leave = count <= 0 || count > sh.loop_depth ? sh.loop_depth : (int)count;
    return sh_unwind(count > 0 && *call->builtin->name == 'c' ? SH_CONTINUE : SH_BREAK, count <= 0);
}

static int status_argument(sh_call *call, int usual) {
    int64_t status = usual;
    return read_number(&status, call) ? (int)(status & 0xFF) : SH_USAGE;
}

static int run_exit(sh_call *call) {
    int status = status_argument(call, sh_is_exiting() ? sh_status_before_trap : sh.status);
    return sh.unwind ? 1 : sh_exit(status);
}

static int run_logout(sh_call *call) {
    return sh.options[SH_LOGIN_SHELL] ? run_exit(call) : sh_fail("not login shell: use `exit'");
}

static int run_return(sh_call *call) {
    int status = status_argument(call, sh.status);
    sh.status_before_return = sh.status;
    if (sh.function_depth || sh.source_depth) return sh_unwind(SH_RETURN, status);
    sh_fail("can only `return' from a function or sourced script");
    return sh_fail_special(SH_USAGE);
}

static int run_shift(sh_call *call) {
    int64_t count = 1;
    if (!read_number(&count, call) || sh.unwind) return 1;
    if (count < 0 || (count > sh.arguments.count && sh.options[SH_SHIFT_VERBOSE]))
        return sh_fail("%lld: shift count out of range", count);
    if (count > sh.arguments.count) return 1;
    sh.arguments.items += count;
    sh.arguments.count -= (size_t)count;
    return 0;
}

static int run_eval(sh_call *call) { return sh_run_text(sh_join(call->args, call->count, " "), sh.line, SH_FROM_EVAL); }

static int run_file(const char *path, const char *text) {
    sh_frame frame = {"source", sh_intern(path)->name, sh.line, false, sh.frame};
    sh_trap debug = sh_traps[SH_TRAP_DEBUG];
    if (!sh.options[SH_FUNCTRACE]) sh_traps[SH_TRAP_DEBUG] = (sh_trap){0};
    sh.frame = &frame;
    sh.source_depth++;
    int status = sh_run_text(text, 1, SH_FROM_FILE);
    sh.source_depth--;
    sh.frame = frame.outer;
    sh.line = frame.caller_line;
    sh_finish_call();
    if (!sh.options[SH_FUNCTRACE] && sh_traps[SH_TRAP_DEBUG].text)
        free(debug.text);
    else if (!sh.options[SH_FUNCTRACE])
        sh_traps[SH_TRAP_DEBUG] = debug;
    return status;
}

static int run_file_with_arguments(const char *path, const char *text, const sh_call *call) {
    sh_arguments outer = sh.arguments;
    sh.arguments = (sh_arguments){call->args, call->count};
    int status = run_file(path, text);
    /* Arguments that the file itself sets are kept, outside functions. */
    bool are_kept = sh.arguments.block && !sh.function_depth;
    free(are_kept ? outer.block : sh.arguments.block);
    if (!are_kept) sh.arguments = outer;
    return status;
}

static int run_source(sh_call *call) {
    const char *name = sh_shift(call), *folders = sh_get("PATH"), *path = NULL;
    if (!name) return sh_fail("filename argument required"), sh_usage(call);
    if (strchr(name, '/') && sh.options[SH_RESTRICTED]) return sh_fail("%s: restricted", name);
    if (!strchr(name, '/') && sh.options[SH_SOURCEPATH]) path = sh_next_on_path(&folders, name);
    /* The programs in /usr/bin are not text, and must not hide a file such as ./env. */
    if (!path || sh_starts_with(path, "/usr/bin/")) path = name;
    sh_text text = {0};
    int64_t result = sh_read_file(&text, path);
    if (result == -NC_EISDIR) return sh_fail("%s: is a directory", path);
    if (result < 0) return sh_fail_special(sh_error("%s: %s", path, sh_reason(result)));
    const char *script = sh_clean_script(sh_string(&text), text.len);
    return call->count ? run_file_with_arguments(path, script, call) : run_file(path, script);
}

/* A program is known by its first argument, so another name reaches only a shell, which alone could show it. */
static sh_list environment_for(const sh_call *call, const char *path) {
    sh_list entries = sh_has(call, 'c') ? (sh_list){0} : sh_export_environment();
    const char *name = sh_has(call, 'a') ? sh_value(call, 'a') : call->args[0];
    bool is_shell = sh_match("*/bin/?(ba)sh", path, SH_MATCH_EXTENDED);
    if (is_shell && (sh_has(call, 'a') || sh_has(call, 'l')))
        sh_push(&entries, sh_format("BASH_ARGV0=%s%s", sh_has(call, 'l') ? "-" : "", name));
    return entries;
}

static int run_exec(sh_call *call) {
    call->command->keeps_redirections = true;
    if (!call->count) return 0;
    const char *path = strchr(call->args[0], '/') ? call->args[0] : sh_search_path(call->args[0], NULL);
    sh_child child = {.status = SH_NOT_FOUND};
    if (sh.options[SH_RESTRICTED]) return sh_fail("restricted");
    if (!path)
        sh_fail("%s: not found", call->args[0]);
    else
        child = sh_launch_program(sh.is_session ? SH_START : SH_REPLACE, path, call->args, environment_for(call, path));
    if (!child.pid && sh.options[SH_EXECFAIL]) return child.status;
    /* A session cannot be replaced, so it stands by and then ends. */
    if (child.pid) sh_set_trap(SH_TRAP_EXIT, NULL);
    return sh_unwind(SH_EXIT, sh_wait_for(&child));
}

static int run_let(sh_call *call) {
    int64_t value = 0;
    sh_skip_dashes(call);
    if (!call->count) return sh_fail("expression expected");
    while (call->count)
        if (!sh_evaluate(&value, sh_shift(call))) return 1;
    return !value;
}

static int run_caller(sh_call *call) {
    const sh_frame *frame = sh.frame;
    int64_t depth = 0;
    if (!frame) return 1;
    if (call->count && !sh_parse_integer(&depth, call->args[0]))
        return sh_fail("%s: invalid number", call->args[0]), sh_usage(call);
    for (; frame && depth; depth--) frame = frame->outer;
    if (!frame || (call->count && !frame->outer)) return 1;
    if (call->count)
        sh_printf("%d %s %s\n", frame->caller_line, frame->outer->name, frame->outer->source);
    else
        sh_printf("%d %s\n", frame->caller_line, frame->outer ? frame->outer->source : "NULL");
    return 0;
}

const sh_builtin sh_control_builtins[] = {
    {":", run_true, NULL, ":", "Do nothing, and succeed.", SH_SPECIAL | SH_IGNORES_HELP | SH_HAS_NO_EFFECT},
    {"true", run_true, NULL, "true", "Succeed.", SH_IGNORES_HELP | SH_HAS_NO_EFFECT},
    {"false", run_false, NULL, "false", "Fail.", SH_IGNORES_HELP | SH_HAS_NO_EFFECT},
    {"break", leave_loops, NULL, "break [n]", "Leave the N innermost loops.", SH_SPECIAL | SH_HAS_NO_EFFECT},
    {"continue", leave_loops, NULL, "continue [n]", "Start the next round of the Nth loop out.",
     SH_SPECIAL | SH_HAS_NO_EFFECT},
    {"exit", run_exit, NULL, "exit [n]", "End the shell with status N, or that of the last command.", SH_SPECIAL},
    {"logout", run_logout, NULL, "logout [n]", "End a login shell."},
    {"return", run_return, NULL, "return [n]", "End a function or a sourced file with status N.",
     SH_SPECIAL | SH_HAS_NO_EFFECT},
    {"shift", run_shift, NULL, "shift [n]", "Drop the first N positional parameters.", SH_SPECIAL | SH_HAS_NO_EFFECT},
    {"eval", run_eval, "", "eval [arg ...]", "Join the arguments and run them as commands.", SH_SPECIAL},
    {"source", run_source, "", "source filename [arguments]", "Run a file's commands in this shell.", SH_SPECIAL},
    {".", run_source, "", ". filename [arguments]", "Run a file's commands in this shell.", SH_SPECIAL},
    {"exec", run_exec, "cla:", "exec [-cl] [-a name] [command [argument ...]] [redirection ...]",
     "Replace the shell with a program, or keep the redirections.", SH_SPECIAL},
    {"let", run_let, NULL, "let arg [arg ...]", "Evaluate arithmetic, and fail if the last result is 0.",
     SH_HAS_NO_EFFECT},
    {"caller", run_caller, "", "caller [expr]", "Print where the running function was called from."},
    {0},
};
