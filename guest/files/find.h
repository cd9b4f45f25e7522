/* find: find_parse.c turns the arguments into a tree of nodes, find_tests.c and find_actions.c say what each leaf does,
 * and find.c walks the files. */
#ifndef NC_FILES_FIND_H
#define NC_FILES_FIND_H

#include "files/files.h"
#include "regex/regex.h"

typedef struct nc_find_node nc_find_node;
typedef struct nc_find_batch nc_find_batch;

typedef struct {
    const char *name;
    /* Takes the node's arguments, and may be NULL. */
    void (*parse)(nc_find_node *node);
    /* NULL for an option, which is always true. */
    bool (*test)(nc_find_node *node, nc_walk *file);
    int variant;
    bool is_action; /* so that there is no implied -print */
} nc_find_primary;

struct nc_find_node {
    const nc_find_primary *primary; /* or NULL for an operator */
    const char *word;               /* as it was written */
    char operation;                 /* a, o, ! or a comma */
    nc_find_node *child, *next;

    const char *text;
    char comparison; /* +, - or =; for -perm also / */
    int64_t number, unit;
    struct stat reference;
    struct timespec time;
    nc_regex *regex;
    nc_writer *out;
    nc_find_batch *batch;
};

typedef struct {
    char **words; /* the arguments not yet parsed */
    nc_follow follow;
    int64_t min_depth, max_depth;
    bool is_depth_first, was_depth_asked, stays_on_device, has_action, has_prune, has_delete, ignores_vanished,
        is_quitting;
    unsigned regex_dialect;
    struct timespec started, day_end; /* ages count from the second, which -daystart moves */
    const char *roots_file;
} nc_find_state;

extern nc_find_state nc_find;
extern const nc_find_primary nc_find_tests[], nc_find_actions[];

nc_find_node *nc_find_parse(void);
bool nc_find_evaluate(nc_find_node *node, nc_walk *file);
/* Takes the node's next argument, or exits. */
char *nc_find_argument(const nc_find_node *node);
/* Reports a failure, and then returns NULL. */
const struct stat *nc_find_status(nc_walk *file);
/* The letter that -type knows a mode by. */
char nc_find_type_letter(mode_t mode);
/* Runs what -exec + has gathered, and flushes files. */
void nc_find_finish(void);

/* find_printf.c */
void nc_find_check_format(const char *format);
void nc_find_print_format(nc_writer *out, const char *format, nc_walk *file);

#endif
