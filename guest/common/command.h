/* All that a command needs. One command is one file, which ends in its row:
 *
 *     static const nc_option options[] = {{'n', "lines", NC_VALUE}, {'q', "quiet"}, {'q', "silent"}, {0}};
 *     static int head_main(nc_args *args) {
 *         for (int option; (option = nc_next_option(args));) ...
 *         for (int i = 0; i < args->count; i++) ... args->operands[i] ...
 *         return nc_status;
 *     }
 *     NC_COMMAND("head", head_main, options, "[OPTION]... [FILE]...\nPrint the first lines of each FILE.\n...");
 *
 * The build finds the rows, so a guest.mk is only $(eval $(call command_guest,NAME)); see mk/guests.mk.
 * A command is a process: it may exit on an error, and leave its memory and descriptors to the kernel. */
#ifndef NC_COMMON_COMMAND_H
#define NC_COMMON_COMMAND_H

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/input.h"
#include "common/message.h"
#include "common/number.h"
#include "common/output.h"
#include "common/unicode.h"

typedef enum {
    NC_FLAG,
    NC_VALUE,         /* -n 5, -n5, --lines 5, --lines=5 */
    NC_OPTIONAL,      /* -i, -i.bak, --in-place, --in-place=.bak */
    NC_LONG_OPTIONAL, /* the letter takes no value, but the name may: -F, --classify=never */
    NC_UNSUPPORTED    /* GNU has it and we do not: an error that says so */
} nc_option_kind;

enum {
    NC_DIGITS = 1, /* a row with this id accepts -123, and gives "123" as its value */
    NC_LONG = 256  /* ids from here up have no letter */
};

/* A table of these ends in {0}. Rows may share an id. --help and --version need no row. */
typedef struct {
    int id;           /* the letter, or NC_LONG + n */
    const char *name; /* without its dashes, or NULL */
    nc_option_kind kind;
} nc_option;

typedef struct {
    int argc;
    char **argv; /* as given: the parser does not reorder it */
    char *value; /* of the option just returned, or NULL */
    /* The operands passed so far. Once nc_next_option() has returned 0: all of them, followed by NULL. */
    char **operands;
    int count;
    /* The parser's place. Between options a command may take a further word itself, as argv[next++]. */
    int next;
    char *cluster;
} nc_args;

typedef struct nc_command {
    const char *name;
    int (*run)(nc_args *args);
    const nc_option *options; /* may be NULL */
    const char *usage;        /* --help prints "Usage: NAME " and this */
    int failure;              /* the exit status for bad usage, nc_die() and write errors; 0 means 1 */
    bool stops_at_operand;    /* options end at the first operand, as for env and xargs */
    const char *version;      /* the first line of --version, if not "NAME (Nacre, compatible with GNU)" */
    struct nc_command *next;
} nc_command;

/* NC_COMMAND("ls", ls_main, options, usage, .failure = 2); It must begin a line, with its name on that
 * line. A file may have several. */
#define NC_COMMAND(...) NC_COMMAND_AT(__LINE__, __VA_ARGS__)
#define NC_COMMAND_AT(line, ...) NC_COMMAND_ROW(line, __VA_ARGS__)
#define NC_COMMAND_ROW(line, ...)                                                                  \
    static nc_command row_##line;                                                                  \
    __attribute__((constructor)) static void add_row_##line(void) { nc_command_add(&row_##line); } \
    static nc_command row_##line = {__VA_ARGS__}

/* Constructors run before the start image is taken, so the table costs a process nothing. */
void nc_command_add(nc_command *command);
/* The row of the command that is running. */
extern const nc_command *nc_this_command;

/* Returns the next option's id, or 0 after the last. It exits on bad usage, --help and --version. */
int nc_next_option(nc_args *args);
/* For a command that reads argv itself: serves --help and --version if that is what `word` is. */
void nc_serve_help(const char *word);
/* Exits with "missing operand" or "extra operand" unless there are `least` to `most` (-1: any number). */
void nc_expect_operands(const nc_args *args, int least, int most);
/* Makes the operands {"-"} if there are none. */
void nc_default_to_stdin(nc_args *args);
/* Returns the index of the word in `choices` (which ends in NULL) that `value` is or abbreviates. Otherwise it exits,
 * listing them. `option` is for the message, such as "--sort". */
int nc_choose(const char *option, const char *value, const char *const *choices);

#endif
