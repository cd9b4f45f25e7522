/* A program is parsed to a tree (tree.h), compiled to code for a stack machine (code.h), and run. */
#ifndef NC_AWK_PROGRAM_H
#define NC_AWK_PROGRAM_H

#include "awk/value.h"

#define GAWK_VERSION "5.4.1"
#define DEFAULT_TIME_FORMAT "%a %b %e %H:%M:%S %Z %Y"

typedef struct {
    bool is_csv, is_traditional, is_sandboxed, takes_assignments;
    char **words; /* the whole command line */
} awk_options;
extern awk_options options;

typedef struct {
    const char *source; /* NULL for the command line */
    int line;           /* 0 for nowhere */
} location;

typedef struct {
    const char *name;
    NC_LIST(const char *) parameters;
    struct node *body; /* NULL until it is defined */
    location where;    /* of its definition, or else of its first call */
    int32_t entry;
} function;

typedef struct {
    const char *name;
    /* A letter for each argument: s for a scalar, r a regex, a an array, ? anything. A * repeats the one before. */
    const char *arguments;
    uint8_t least;
    bool is_extension, has_effects;
    /* It may convert its arguments where they lie. */
    value (*run)(value *args, size_t count);
} builtin;

typedef enum { BEGIN_RULE, MAIN_RULE, END_RULE, BEGINFILE_RULE, ENDFILE_RULE, RULE_KINDS } rule_kind;
extern const char *const rule_names[RULE_KINDS];

/* What holds for the code from `at` on. */
typedef struct {
    size_t at;
    location where;
    const char *name; /* of the variable that it uses, if any */
} landmark;

typedef struct {
    NC_LIST(function *) functions;
    struct node *rules[RULE_KINDS];
    bool has_rule[RULE_KINDS];
    NC_LIST(int32_t) code;
    int32_t entries[RULE_KINDS];
    NC_LIST(landmark) landmarks;
} awk_program;
extern awk_program program;

/* parse.c */
void parse_source(const char *name, nc_span text);
/* For -f, and with `is_library` for -i and @include, which read a file only once. */
void parse_file(const char *name, bool is_library);
void load_extension(const char *name);
/* Returns NULL unless it is defined. */
function *find_function(const char *name);
/* Whether a parameter or a function of the current namespace has the name of one of gawk's own functions. */
bool is_shadowed(const char *name);

/* compile.c */
void compile_program(void);

/* run.c */
typedef enum { FINISHED, SKIPPED_FILE } outcome;
outcome run_rules(rule_kind kind);
value call_function(const function *callee, const value *args, size_t count);
/* Runs END, unless that has begun, and exits. */
_Noreturn void finish_program(void);
/* Of the instruction that is running, or NULL. */
const landmark *current_landmark(void);

/* builtins.c */
const builtin *find_builtin(const char *name);
void enable_ordchr(void);

/* message.c */
/* Such as "cmd. line:1: ". */
char *describe_location(location where);
/* For a fault in the program that is not one of syntax. It exits with 1. */
_Noreturn void program_error(location where, const char *format, ...) NC_PRINTF(2);

#endif
