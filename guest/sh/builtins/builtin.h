/* Builtins. Each file has a table of its own, which ends with a row that has no name. */
#ifndef SH_BUILTINS_BUILTIN_H
#define SH_BUILTINS_BUILTIN_H

#include "sh/run/run.h"

enum { SH_LETTERS = 'z' - 'A' + 1 };

typedef struct {
    const struct sh_builtin *builtin;
    sh_command *command;
    char **args; /* those after the name and the options; a NULL follows them */
    size_t count;
    uint64_t on, off; /* a bit for each letter given after - or + */
    char last_letter;
    const char *values[SH_LETTERS];
} sh_call;

/* One that has no effect but on variables, control flow and its output can be rehearsed. */
enum { SH_SPECIAL = 1, SH_HAS_NO_EFFECT = 2, SH_IGNORES_HELP = 4 };

typedef struct sh_builtin {
    const char *name;
    int (*run)(sh_call *call);
    const char *options; /* as for getopts, after a + if options can begin with one; NULL if it reads its own */
    const char *usage, *summary;
    unsigned flags;
} sh_builtin;

extern const sh_builtin sh_control_builtins[], sh_declare_builtins[], sh_folder_builtins[], sh_help_builtins[],
    sh_job_builtins[], sh_lookup_builtins[], sh_print_builtins[], sh_read_builtins[], sh_set_builtins[],
    sh_signal_builtins[], sh_test_builtins[], sh_process_builtins[], sh_completion_builtins[], sh_history_builtins[],
    sh_limit_builtins[], sh_specification_builtins[];

void sh_prepare_builtins(void);
int sh_run_builtin(const sh_builtin *builtin, sh_command *command);
void sh_print_help(const sh_builtin *builtin);

static inline bool sh_has(const sh_call *call, char letter) { return call->on >> (letter - 'A') & 1; }
static inline bool sh_has_plus(const sh_call *call, char letter) { return call->off >> (letter - 'A') & 1; }
/* NULL if the option was not given. */
static inline const char *sh_value(const sh_call *call, char letter) {
    return sh_has(call, letter) ? call->values[letter - 'A'] : NULL;
}
static inline const char *sh_shift(sh_call *call) { return call->count ? (call->count--, *call->args++) : NULL; }
/* Passes a first argument of "--". */
void sh_skip_dashes(sh_call *call);
/* These report a mistake, and return the status for it. */
int sh_usage(const sh_call *call);
int sh_bad_option(const sh_call *call, const char *option);
int sh_bad_name(const char *name);
/* In POSIX mode an error in a special builtin ends the shell, unless `command` ran it. Returns `status`. */
int sh_fail_special(int status);

const sh_list_argument *sh_find_list_argument(const sh_command *command, const char *text);
/* For `set -x`. */
const char *sh_describe_items(const char *assignment, const sh_item *items);
/* Makes an assignment that stood before a command outlast it. */
sh_variable *sh_promote(sh_variable *variable);
void sh_print_functions(void);
/* What compgen and complete share. -A and -o can be given many times. */
#define SH_COMPLETION_OPTIONS "abcdefgjksuvo:A:G:W:F:C:X:P:S:"
#define SH_COMPLETION_USAGE                                                                                         \
    "[-o option] [-A action] [-G globpat] [-W wordlist] [-F function] [-C command] [-X filterpat] [-P prefix] [-S " \
    "suffix]"
bool sh_was_given(const sh_call *call, const char *option, const char *value);
/* Appends the actions that were asked for, as options. It reports one that is unknown. */
bool sh_describe_actions(sh_text *out, const sh_call *call);
int sh_run_printf(sh_call *call);
/* A job such as %1 or %sleep. It reports one that is not there. */
sh_job *sh_find_job(const char *spec);

#endif
