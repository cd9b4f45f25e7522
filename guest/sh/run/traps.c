/* Traps and signals. */
#include "sh/run/run.h"

/* HUP, INT, USR1, USR2, PIPE, ALRM and TERM. They are caught even without a trap of their own when the shell has
 * something to do before it dies: an EXIT trap to run, or a session's variables to keep. */
#define DEADLY_SIGNALS (1U << 1 | 1U << 2 | 1U << 10 | 1U << 12 | 1U << 13 | 1U << 14 | 1U << 15)

sh_trap sh_traps[SH_TRAP_COUNT];
uint32_t sh_pending_signals;
int sh_status_before_trap = -1;
static bool is_running[SH_TRAP_COUNT], catches_deadly_signals;
static int fatal_signal;
static uint32_t ignored_from_start;

const char *sh_signal_description(int number) {
    static const char *const texts[NC_SIGNAL_COUNT] = {"Done",
                                                       "Hangup",
                                                       "Interrupt",
                                                       "Quit",
                                                       "Illegal instruction",
                                                       "Trace/breakpoint trap",
                                                       "Aborted",
                                                       "Bus error",
                                                       "Floating point exception",
                                                       "Killed",
                                                       "User defined signal 1",
                                                       "Segmentation fault",
                                                       "User defined signal 2",
                                                       "Broken pipe",
                                                       "Alarm clock",
                                                       "Terminated"};
    return number < NC_SIGNAL_COUNT && texts[number] ? texts[number] : sh_format("Signal %d", number);
}

static void catch_deadly_signals(void) {
    if (catches_deadly_signals) return;
    catches_deadly_signals = true;
    for (int signal = 1; signal < NC_SIGNAL_COUNT; signal++)
        if ((DEADLY_SIGNALS >> signal & 1) && sh_sys(NC_SYS_SIGNAL, signal, NC_SIGNAL_CATCH) == NC_SIGNAL_IGNORE)
            sh_sys(NC_SYS_SIGNAL, signal, NC_SIGNAL_IGNORE);
}

void sh_note_ignored_signals(void) {
    static bool is_done;
    if (is_done || sh.is_session || sh.is_forked) return;
    is_done = true;
    for (int signal = 1; signal < NC_SIGNAL_COUNT; signal++) {
        int64_t action = sh_sys(NC_SYS_SIGNAL, signal, NC_SIGNAL_CATCH);
        sh_sys(NC_SYS_SIGNAL, signal, action);
        if (action != NC_SIGNAL_IGNORE) continue;
        sh_traps[signal] = (sh_trap){sh_duplicate(""), true};
        ignored_from_start |= 1U << signal;
    }
}

void sh_set_trap(int number, const char *text) {
    if (number < NC_SIGNAL_COUNT && (ignored_from_start >> number & 1)) return;
    for (int i = 0; i < SH_TRAP_COUNT; i++)
        if (!sh_traps[i].is_active) sh_replace(&sh_traps[i].text, NULL);
    sh_replace(&sh_traps[number].text, text);
    sh_traps[number].is_active = text != NULL;
    if (number == SH_TRAP_EXIT && text) catch_deadly_signals();
    if (number == SH_TRAP_EXIT || number >= NC_SIGNAL_COUNT) return;
    bool is_caught = text || (catches_deadly_signals && (DEADLY_SIGNALS >> number & 1));
    sh_sys(NC_SYS_SIGNAL, number, text && !*text ? NC_SIGNAL_IGNORE : is_caught ? NC_SIGNAL_CATCH : NC_SIGNAL_DEFAULT);
}

void sh_reset_traps(void) {
    for (int number = 0; number < SH_TRAP_COUNT; number++) {
        free(sh_traps[number].text);
        sh_traps[number] = (sh_trap){0};
    }
    sh_pending_signals = 0;
    fatal_signal = 0;
    catches_deadly_signals = false;
    catch_deadly_signals();
}

void sh_deactivate_traps(void) {
    for (int number = 0; number < SH_TRAP_COUNT; number++) {
        sh_trap *trap = &sh_traps[number];
        if (number < NC_SIGNAL_COUNT)
            trap->is_active &= trap->text && !*trap->text;
        else
            trap->is_active &= sh.options[number == SH_TRAP_ERR ? SH_ERRTRACE : SH_FUNCTRACE];
    }
    is_running[SH_TRAP_EXIT] = catches_deadly_signals = false;
    sh_pending_signals = 0;
    fatal_signal = 0;
}

bool sh_is_exiting(void) { return is_running[SH_TRAP_EXIT]; }

bool sh_has_traps(void) {
    for (int number = 0; number < SH_TRAP_COUNT; number++)
        if (sh_traps[number].is_active && *sh_traps[number].text) return true;
    return false;
}

int sh_run_trap(int number) {
    if (!sh_traps[number].is_active || is_running[number]) return 0;
    int status = sh.status, outer_status = sh_status_before_trap, line = sh.line, tested = sh.tested;
    size_t count = sh.stage_count;
    int *statuses = sh_arena_alloc(&sh_scratch, (count + 1) * sizeof *statuses);
    for (size_t i = 0; i < count; i++) statuses[i] = sh.stage_statuses[i];
    const char *last_argument = sh_copy(sh_string(&sh.last_argument));
    is_running[number] = true;
    sh_status_before_trap = status;
    sh.tested = 0;
    int result = sh_run_text(sh_copy(sh_traps[number].text), number >= NC_SIGNAL_COUNT ? line : 1, SH_FROM_TRAP);
    sh.tested = tested;
    sh_status_before_trap = outer_status;
    is_running[number] = false;
    sh.line = line;
    sh.last_argument.len = 0;
    sh_adds(&sh.last_argument, last_argument);
    sh_set_statuses(statuses, count);
    if (sh.unwind < SH_RETURN) sh.status = status;
    return result;
}

void sh_take_signals(void) {
    int64_t signals = nc_sys(NC_SYS_TAKE_SIGNALS);
    if (signals < 0)
        sh_unwind(SH_HALT, 1);
    else
        sh_pending_signals |= (uint32_t)signals;
    if (!sh_pending_signals || sh_gives_up()) return;
    for (int signal = 1; signal < NC_SIGNAL_COUNT; signal++) {
        if (!(sh_pending_signals >> signal & 1) || sh_traps[signal].is_active) continue;
        sh_pending_signals &= ~(1U << signal);
        if (DEADLY_SIGNALS >> signal & 1) sh_unwind(SH_EXIT, SH_SIGNALED + (fatal_signal = signal));
    }
}

void sh_run_signal_traps(void) {
    for (int signal = 1; signal < NC_SIGNAL_COUNT && !sh.unwind; signal++) {
        if (!(sh_pending_signals >> signal & 1) || is_running[signal]) continue;
        sh_pending_signals &= ~(1U << signal);
        sh_run_trap(signal);
    }
}

int sh_exit(int status) {
    sh.status = status;
    if (!sh_is_exiting()) {
        sh_run_trap(SH_TRAP_EXIT);
        sh_traps[SH_TRAP_EXIT].is_active = false;
    }
    return sh_unwind(SH_EXIT, status);
}

int sh_finish(int status) {
    if (sh.unwind == SH_HALT) return 1;
    if (sh.unwind < SH_RETURN) sh.status = status;
    sh.unwind = SH_RUNNING;
    sh_run_trap(SH_TRAP_EXIT);
    if (fatal_signal && !sh.is_session) {
        sh_sys(NC_SYS_SIGNAL, fatal_signal, NC_SIGNAL_DEFAULT);
        sh_sys(NC_SYS_KILL, sh_sys(NC_SYS_GETPID), fatal_signal);
    }
    return fatal_signal ? SH_SIGNALED + fatal_signal : sh.status;
}
