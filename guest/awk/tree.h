/* The syntax tree. It is never freed. */
#ifndef NC_AWK_TREE_H
#define NC_AWK_TREE_H

#include "awk/program.h"

/* The comments give the children a, b, c and d. A list is linked by `next`. */
typedef enum {
    N_CONSTANT,    /* slot */
    N_REGEX,       /* slot, which holds the pattern */
    N_VARIABLE,    /* slot, name */
    N_ELEMENT,     /* array, list of subscripts */
    N_FIELD,       /* index */
    N_GROUP,       /* list, in parentheses */
    N_ASSIGN,      /* target, value; the operation is 0, or as for N_ARITHMETIC */
    N_INCREMENT,   /* target; it comes after the target, and the operation is + or - */
    N_ARITHMETIC,  /* left, right; the operation is one of + - * / % ^ */
    N_UNARY,       /* operand; the operation is + or - */
    N_NOT,         /* operand */
    N_AND,         /* left, right */
    N_OR,          /* left, right */
    N_CHOICE,      /* condition, then, else */
    N_COMPARE,     /* left, right; the operation is a set of IF_* */
    N_MATCH,       /* text, regex */
    N_IN,          /* array, list of subscripts */
    N_CONCATENATE, /* list */
    N_BUILTIN,     /* list */
    N_SUBSTITUTE,  /* list of regex, replacement and target; the operation is whether it is gsub */
    N_CALL,        /* list */
    N_INDIRECT,    /* list, variable */
    N_GETLINE,     /* target or NULL, source; the operation is a redirection */

    N_BLOCK,  /* list */
    N_PRINT,  /* list, destination; the operation is a redirection */
    N_PRINTF, /* the same */
    N_IF,     /* condition, then, else */
    N_RANGE,  /* first pattern, action, last pattern */
    N_FOR,    /* condition, body, step, start; all but the body may be NULL */
    N_DO,     /* condition, body */
    N_FOR_IN, /* variable, body, array */
    N_SWITCH, /* value, list of N_CASE */
    N_CASE,   /* label or NULL, body */
    N_DELETE, /* array or element */
    N_BREAK,
    N_CONTINUE,
    N_NEXT,
    N_NEXTFILE,
    N_EXIT,  /* value or NULL */
    N_RETURN /* value or NULL */
} node_kind;

enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNORDERED = 8, IF_ANY = 15 };

typedef struct node {
    node_kind kind;
    int operation;
    location where;
    struct node *a, *b, *c, *d, *next;
    int slot; /* a global's, or the complement of a parameter's number */
    union {
        const char *name;
        const builtin *builtin;
        function *function;
    };
} node;

node *new_node(node_kind kind, node *a, node *b);
static inline bool is_assignable(const node *n) {
    return n->kind == N_VARIABLE || n->kind == N_ELEMENT || n->kind == N_FIELD;
}
static inline int list_length(const node *list) {
    int count = 0;
    for (; list; list = list->next) count++;
    return count;
}
/* Recursive passes call this, so that a program nested too deeply is an error. */
void check_depth(location where);

/* parse_expression.c */
node *parse_expression(void);
/* The arguments of print, where > and | begin a redirection. It may return NULL. */
node *parse_print_list(void);
node *parse_concatenation(void);
node *parse_variable(void);
node *parse_case_label(void);

/* parse.c */
/* Adds the current namespace, if the name takes it. */
const char *qualify(const char *name);
int slot_of_variable(const char *name);
function *declare_function(const char *name);
/* The kind of rule being parsed, or RULE_KINDS in a function. */
extern rule_kind parsing_rule;

#endif
