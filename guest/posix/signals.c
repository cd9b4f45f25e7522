/* Signals, by Linux's numbers. The kernel never interrupts a guest, so a handler runs only on raise(). */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "posix/internal.h"

static const char names[NC_SIGNAL_COUNT][7] = {"EXIT",   "HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",
                                               "FPE",    "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM",
                                               "STKFLT", "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",
                                               "XCPU",   "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};

static void (*handlers[NC_SIGNAL_COUNT])(int);

const char *nc_signal_name(int number) { return number >= 0 && number < NC_SIGNAL_COUNT ? names[number] : NULL; }

int nc_signal_number(const char *name) {
    if (isdigit((unsigned char)*name)) {
        char *end;
        long number = strtol(name, &end, 10);
        return !*end && number < NC_SIGNAL_COUNT ? (int)number : -1;
    }
    if (strncasecmp(name, "SIG", 3) == 0) name += 3;
    for (int number = 0; number < NC_SIGNAL_COUNT; number++)
        if (strcasecmp(name, names[number]) == 0) return number;
    return -1;
}

/* SIG_IGN and SIG_ERR are the addresses of these. */
void __SIG_IGN(int number) { (void)number; }
void __SIG_ERR(int number) { _Exit(128 + number); }

void (*signal(int number, void (*handler)(int)))(int) {
    int action = NC_CALL(NC_SYS_SIGNAL, number, handler == SIG_IGN ? NC_SIGNAL_IGNORE : NC_SIGNAL_DEFAULT);
    if (action < 0) return SIG_ERR;
    void (*before)(int) = action == NC_SIGNAL_IGNORE ? SIG_IGN : handlers[number];
    handlers[number] = handler;
    return before;
}

int kill(pid_t pid, int number) { return NC_CALL(NC_SYS_KILL, pid, number); }

int raise(int number) {
    if (number <= 0 || number >= NC_SIGNAL_COUNT || !handlers[number]) return kill(getpid(), number);
    handlers[number](number);
    return 0;
}
