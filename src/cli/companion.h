/* What the agent's commands share. */
#ifndef NC_CLI_COMPANION_H
#define NC_CLI_COMPANION_H

#include "agent/agent.h"

typedef struct {
    nc_agent agent;
    nc_front front;
    const nc_json *flags; /* an object with each option's name, without dashes, and its value or true */
    char **operands;      /* ends with NULL */
    size_t operand_count;
    nc_buf out; /* printed at the end */
    nacre_error err;
    bool is_chatting, has_streamed;
    int status; /* of the last turn */
} nc_companion;

typedef struct {
    const char *name, *help;
    const char *flags; /* such as " model= resume ": those with "=" take a value */
    nacre_status (*run)(nc_companion *self);
} nc_companion_command;

/* Reads the options, opens the agent, runs the command and reports its failure. Returns the exit status. */
int nc_companion_run(const nc_companion_command *command, char **words);
/* True if the operands are the word and then `count` more. */
bool nc_companion_is(const nc_companion *self, const char *action, size_t count);
/* Appends text to `out`, made safe for a terminal. */
void nc_companion_show(nc_companion *self, nacre_str text);

/* Ends the transaction that opened the session's turn, and runs it at the terminal. */
nacre_status nc_companion_turn(nc_companion *self, int64_t session);
/* From now on, a signal is noted and does not end the program. Free the result after nc_signals_watch(NULL, -1). */
nacre_sandbox *nc_companion_catch_signals(void);

#endif
