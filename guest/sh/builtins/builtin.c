/* Reads a builtin's options and runs it. */
#include "sh/builtins/builtin.h"

void sh_prepare_builtins(void) {
    static const sh_builtin *const tables[] = {
        sh_control_builtins,    sh_declare_builtins, sh_folder_builtins, sh_help_builtins,
        sh_job_builtins,        sh_lookup_builtins,  sh_print_builtins,  sh_read_builtins,
        sh_set_builtins,        sh_signal_builtins,  sh_test_builtins,   sh_process_builtins,
        sh_completion_builtins, sh_history_builtins, sh_limit_builtins,  sh_specification_builtins};
    for (size_t i = 0; i < SH_COUNT(tables); i++)
        for (const sh_builtin *builtin = tables[i]; builtin->name; builtin++)
            sh_intern(builtin->name)->builtin = builtin;
}

int sh_usage(const sh_call *call) {
    sh_print_error("%s: usage: %s", call->builtin->name, call->builtin->usage);
    return SH_USAGE;
}

int sh_bad_option(const sh_call *call, const char *option) {
    sh_fail("%s: invalid option", option);
    return sh_usage(call);
}

int sh_bad_name(const char *name) { return sh_fail("`%s': not a valid identifier", name); }

int sh_fail_special(int status) {
    return sh.options[SH_POSIX] && !sh.is_under_command ? sh_unwind(SH_EXIT, status) : status;
}

void sh_skip_dashes(sh_call *call) {
    if (call->count && sh_equal(call->args[0], "--")) sh_shift(call);
}

static int read_cluster(sh_call *call, const char *word) {
    for (const char *at = word + 1; *at; at++) {
        const char *known = sh_is_letter(*at) ? strchr(call->builtin->options, *at) : NULL;
        if (!known) return sh_bad_option(call, (char[]){*word, *at, 0});
        *(*word == '-' ? &call->on : &call->off) |= UINT64_C(1) << (*at - 'A');
        call->last_letter = *at;
        if (known[1] != ':') continue;
        if ((call->values[*at - 'A'] = at[1] ? at + 1 : sh_shift(call)) != NULL) return 0;
        sh_fail("-%c: option requires an argument", *at);
        return sh_usage(call);
    }
    return 0;
}

static int read_options(sh_call *call) {
    int status = 0;
    while (!status && call->count && (**call->args == '-' || (**call->args == '+' && *call->builtin->options == '+')) &&
           call->args[0][1]) {
        const char *word = sh_shift(call);
        if (sh_equal(word, "--")) break;
        status = read_cluster(call, word);
    }
    return status;
}

static int run_call(sh_call *call) {
    const sh_builtin *builtin = call->builtin;
    bool is_answered =
        sh.is_program ? call->count == 1 && !sh_equal(builtin->name, "test") : !(builtin->flags & SH_IGNORES_HELP);
    if (is_answered && call->count && sh_equal(call->args[0], "--help")) {
        sh_print_help(builtin);
        return sh.is_program ? sh_equal(builtin->name, "false") : SH_USAGE;
    }
    int status = builtin->options ? read_options(call) : 0;
    if (status && (builtin->flags & SH_SPECIAL)) sh_fail_special(status);
    return status ? status : builtin->run(call);
}

int sh_run_builtin(const sh_builtin *builtin, sh_command *command) {
    if (!(builtin->flags & SH_HAS_NO_EFFECT) && sh_gives_up()) return 1;
    sh_call call; /* Its values are many, and are read only once they are set. */
    call.builtin = builtin;
    call.command = command;
    call.args = command->words.items + 1;
    call.count = command->words.count - 1;
    call.on = call.off = 0;
    call.last_letter = 0;
    const char *outer = sh.builtin;
    sh.builtin = builtin->name;
    int status = run_call(&call);
    sh_flush();
    if (sh.has_write_error) status = 1;
    sh.has_write_error = false;
    sh.builtin = outer;
    return status;
}
