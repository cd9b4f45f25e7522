/* Running commands. Functions that run something return its exit status. */
#ifndef SH_RUN_RUN_H
#define SH_RUN_RUN_H

#include "sh/expand/expand.h"

/* Trees. These two also set sh.status. */
int sh_run(const sh_node *node);
int sh_run_list(const sh_node *list);
/* For the last thing that a process does, so that a program can take its place. */
int sh_run_last(const sh_node *node);
int sh_run_last_list(const sh_node *list);
/* Runs a list whose failure is no error. */
int sh_run_tested(const sh_node *list);
/* Notes the command for messages and runs the DEBUG trap. Returns whether to go on with it. */
bool sh_announce(const sh_node *node);
/* What is done between commands: stopping when asked to, and running traps. */
void sh_pause(void);
void sh_set_statuses(const int *statuses, size_t count);
int sh_run_loop(const sh_node *node);
int sh_run_arithmetic(int64_t *out, const sh_node *node, sh_word *word);
int sh_run_condition(const sh_node *node);
int sh_run_timed(const sh_node *pipeline, int (*run)(const sh_node *pipeline));

/* Tests, as 0, 1, or 2 after an error. */
int sh_test_unary(char letter, const char *operand);
int sh_test_binary(const char *left, const char *op, const char *right);
bool sh_compares_numbers(const char *op);
int sh_test_numbers(int64_t left, const char *op, int64_t right);

/* Source text. `line` is the number of its first line. */
typedef enum { SH_FROM_SCRIPT, SH_FROM_OPTION, SH_FROM_EVAL, SH_FROM_TRAP, SH_FROM_FILE } sh_origin;
int sh_run_text(const char *text, int line, sh_origin origin);
int sh_run_input(void);
/* Removes a byte order mark, NULs, and the carriage returns of a file that was saved with CRLF. */
char *sh_clean_script(char *text, size_t len);
static inline sh_dialect sh_current_dialect(void) {
    return (sh_dialect){sh.options[SH_EXTGLOB], sh.options[SH_EXPAND_ALIASES]};
}

/* Simple commands. */
/* The items of an argument such as name=(a b), which is known by the address of its text. */
typedef struct sh_list_argument {
    const char *text;
    sh_item *items;
    struct sh_list_argument *next;
} sh_list_argument;

typedef struct {
    sh_list words;
    sh_list_argument *lists;
    bool is_last;
    bool keeps_redirections; /* set by `exec` */
    sh_scope *scope;         /* of the assignments before it */
} sh_command;

int sh_run_simple(const sh_node *node, bool is_last);
void sh_assign_for_command(sh_scope *scope, const sh_node *node);
/* Runs a builtin or a program, but no function. */
int sh_run_command(sh_command *command);
int sh_define_function(const sh_node *node);
void sh_undefine_function(sh_symbol *symbol);
int sh_call_function(sh_symbol *symbol, char **args, size_t count);
/* At the end of a function or a sourced file: takes a `return`, and runs the RETURN trap. */
void sh_finish_call(void);
static inline const struct sh_builtin *sh_builtin_of(const sh_symbol *symbol) {
    return symbol->is_disabled ? NULL : symbol->builtin;
}

/* Programs. */
typedef struct {
    int pid; /* 0 if there is no process, or no longer */
    int status;
} sh_child;

bool sh_is_executable(const char *path);
/* The next file of that name in the folders of *path, which is moved past it, or NULL. */
const char *sh_next_on_path(const char **path, const char *name);
/* Prefers a file that can be run. With NULL, `path` is $PATH. */
const char *sh_search_path(const char *name, const char *path);
void sh_forget_commands(void);
typedef enum { SH_START, SH_REPLACE } sh_launch;
/* It reports a failure. The path, if NULL, is looked up from words[0]. */
sh_child sh_launch_program(sh_launch how, const char *path, char **words, sh_list environment);
int sh_run_program(char **words, bool is_last);
/* What to use in place of a well-known command that is not here, or NULL. */
const char *sh_advice_for(const char *name);

/* Subshells. The child's standard input and output are `input` and `output`, unless -1. */
sh_child sh_fork(int (*work)(const void *argument), const void *argument, int input, int output);
int sh_enter_fork(uint32_t request);
/* Runs the EXIT trap on the spot, where it sees local variables, and begins to unwind. */
int sh_exit(int status);
/* Runs the EXIT trap, and returns the status to exit with. */
int sh_finish(int status);
int sh_wait_for(sh_child *child);
bool sh_has_ended(sh_child *child);

typedef struct {
    sh_child *stages;
    size_t count;
} sh_pipeline;

/* Starts a pipeline node or any one command, and closes `input`. With SH_IS_PREFIXED, the caller sees to ! and time. */
enum { SH_IN_BACKGROUND = 1, SH_RUNS_LAST_STAGE = 2, SH_IS_PREFIXED = 4, SH_IS_SUBSTITUTED = 8 };
sh_pipeline sh_pipeline_start(const sh_node *node, int input, int output, unsigned flags);
int sh_pipeline_status(sh_pipeline pipeline);
int sh_pipeline_wait(sh_pipeline pipeline);
int sh_run_pipeline(const sh_node *node);

const char *sh_substitute_command(sh_part *part);
const char *sh_substitute_process(sh_part *part);

/* Rehearsals, which return false if it takes a real subshell. `out` must be on the heap. */
bool sh_rehearse_list(sh_text *out, int *status, const sh_node *list);
/* For one builtin, which is sure to end. */
bool sh_rehearse_builtin(sh_text *out, int *status, const sh_node *node);
/* Expands a command that turns out to be a program. */
bool sh_rehearse_program(sh_list *words, sh_list *environment, const sh_node *node);
bool sh_names_program(const sh_node *node);

/* Descriptors. The shell's own are hidden from scripts, programs and subshells. */
bool sh_pipe(int ends[2]);
/* Accepts -1. */
void sh_close(int fd);
/* Gives one of the shell's own to the script, as the highest free number below 64. */
int sh_publish(int fd, int flags);
/* Changes to descriptors go on a stack, to be undone down to an earlier depth. */
extern size_t sh_redirection_depth;
bool sh_redirect_all(const sh_redirect *redirects);
/* Makes `fd` a copy of `source`, or closes it for -1. */
bool sh_redirect_fd(int fd, int source);
void sh_close_later(int fd);
void sh_undo_redirections(size_t depth);
void sh_keep_redirections(size_t depth);
void sh_drop_own_descriptors(void);
enum { SH_PIPE_CAPACITY = 1 << 16 };

/* Jobs. */
typedef struct sh_job {
    int number; /* 0 for one that `jobs` does not list */
    int pid;
    unsigned end_order;
    char *text, *coproc_name;
    int coproc_fds[2];
    bool is_done, is_inherited, is_collected;
    sh_pipeline pipeline;
    struct sh_job *older;
} sh_job;

extern sh_job *sh_newest_job;
int sh_start_job(const sh_node *node);
int sh_start_coproc(const sh_node *node);
void sh_note_helper(sh_child child);
/* Notices which have ended, and returns how many have not. */
int sh_update_jobs(void);
void sh_detach_jobs(void);
void sh_drop_jobs(void);

/* Traps. 0 is EXIT. */
enum { SH_SIGINT = 2, SH_SIGQUIT = 3, SH_SIGTERM = 15 };
enum { SH_TRAP_EXIT, SH_TRAP_DEBUG = NC_SIGNAL_COUNT, SH_TRAP_ERR, SH_TRAP_RETURN, SH_TRAP_COUNT };
typedef struct {
    char *text;
    bool is_active; /* a subshell lists its parent's traps, but does not run them */
} sh_trap;

extern sh_trap sh_traps[SH_TRAP_COUNT];
extern uint32_t sh_pending_signals;
/* The status from before the trap that is running, or -1. */
extern int sh_status_before_trap;
/* Those that were ignored when the shell started cannot be trapped. It is done before the first trap is set. */
void sh_note_ignored_signals(void);
/* NULL restores the default. */
void sh_set_trap(int number, const char *text);
/* Returns the status of the trap's commands. */
int sh_run_trap(int number);
void sh_take_signals(void);
void sh_run_signal_traps(void);
void sh_reset_traps(void);
void sh_deactivate_traps(void);
bool sh_has_traps(void);
/* Whether the EXIT trap is running. */
bool sh_is_exiting(void);
const char *sh_signal_description(int number);

/* Kept by builtins. */
sh_list sh_folder_stack(void);
void sh_reset_limits(void);
int sh_descriptor_limit(void);
void sh_record_line(const char *text, size_t len);
size_t sh_history_number(void);
void sh_load_history(void);
void sh_save_history(void);
int64_t sh_current_time(void);
int64_t sh_starting_time(void);
const char *sh_format_time(const char *format, int64_t seconds);

#endif
