/* Copies of the shell, and waiting for children. */
#include "sh/run/run.h"

typedef struct {
    int (*work)(const void *argument);
    const void *argument;
    int input, output;
} request;

sh_child sh_fork(int (*work)(const void *argument), const void *argument, int input, int output) {
    request wanted = {work, argument, input, output};
    sh_flush();
    sh_update_jobs(); /* for $(jobs), which cannot wait for them itself */
    int64_t pid = sh_sys(NC_SYS_FORK, (intptr_t)&wanted);
    return pid > 0 ? (sh_child){(int)pid} : (sh_child){.status = sh_error("fork: %s", sh_reason(pid))};
}

/* The copy has its parent's stack too, so whatever pointed into that still holds. */
int sh_enter_fork(uint32_t address) {
    const request *wanted = (const request *)(uintptr_t)address;
    sh.is_session = false;
    sh.is_forked = true;
    if (wanted->input >= 0) sh_sys(NC_SYS_DUP, wanted->input, 0);
    if (wanted->output >= 0) sh_sys(NC_SYS_DUP, wanted->output, 1);
    sh_drop_own_descriptors();
    sh_deactivate_traps();
    sh_detach_jobs();
    sh_reseed();
    return sh_finish(wanted->work(wanted->argument));
}

static bool take_status(sh_child *child, int flags) {
    if (!child->pid) return true;
    int64_t result = sh_sys(NC_SYS_WAIT, child->pid, flags);
    if (result == 0) return false;
    int signal = (int)(result >> 8 & 0xFF);
    bool is_worth_telling = result > 0 && !flags && signal && signal != SH_SIGINT && signal != NC_SIGPIPE;
    if (is_worth_telling && signal == SH_SIGTERM)
        sh_print_error("%s", sh_signal_description(signal));
    else if (is_worth_telling)
        sh_error("%5d %-24s%s", child->pid, sh_signal_description(signal),
                 sh.command ? sh_print_command(sh.command) : "");
    child->pid = 0;
    if (sh_traps[NC_SIGCHLD].is_active) sh_pending_signals |= 1U << NC_SIGCHLD;
    if (result < 0)
        child->status = 1;
    else
        child->status = signal ? SH_SIGNALED + signal : (int)(result & 0xFF);
    return true;
}

int sh_wait_for(sh_child *child) {
    take_status(child, 0);
    sh_take_signals();
    return child->status;
}

bool sh_has_ended(sh_child *child) { return take_status(child, NC_O_NONBLOCK); }
