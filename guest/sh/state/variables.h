/* Variables. Scope is dynamic: a symbol points at its innermost binding, which points at the one that it hides. */
#ifndef SH_STATE_VARIABLES_H
#define SH_STATE_VARIABLES_H

#include "sh/state/array.h"
#include "sh/syntax/tree.h"

/* Attributes, in the order of their letters. */
#define SH_ATTRIBUTE_LETTERS "aAinrtxclu"
enum {
    SH_INDEXED = 1 << 0,
    SH_ASSOCIATIVE = 1 << 1,
    SH_INTEGER = 1 << 2,
    SH_NAMEREF = 1 << 3,
    SH_READONLY = 1 << 4,
    SH_TRACED = 1 << 5,
    SH_EXPORTED = 1 << 6,
    SH_CAPITALIZED = 1 << 7,
    SH_LOWERCASE = 1 << 8,
    SH_UPPERCASE = 1 << 9,
    SH_ARRAY = SH_INDEXED | SH_ASSOCIATIVE,
    SH_CASED = SH_CAPITALIZED | SH_LOWERCASE | SH_UPPERCASE
};

/* That of a function call, or of the assignments before one command. The global scope is NULL. */
typedef struct sh_scope {
    struct sh_scope *outer;
    struct sh_variable *variables;
    int level;
    bool is_temporary;
    bool *saved_options; /* by `local -` */
} sh_scope;

typedef struct sh_variable {
    sh_symbol *symbol; /* NULL once it is unset, until its scope ends */
    struct sh_variable *hidden, *sibling;
    sh_scope *scope;
    unsigned flags;
    unsigned run;    /* that last declared it. A later one may declare it again as anything. */
    sh_text value;   /* while it is declared but not set, this has no pointer, */
    sh_array *array; /* and this is NULL */
    void (*refresh)(struct sh_variable *variable);
} sh_variable;

extern sh_scope *sh_current_scope;

void sh_scope_push(sh_scope *scope, bool is_temporary);
void sh_scope_pop(void);
/* Takes the current scope's variables out of sight, or brings them back. */
void sh_scope_hide(bool hides);
sh_scope *sh_function_scope(void);

/* These do not follow namerefs. */
static inline sh_variable *sh_find(const sh_symbol *symbol) {
    sh_variable *variable = symbol->variable;
    if (variable && variable->refresh) variable->refresh(variable);
    return variable;
}
sh_variable *sh_find_in(const sh_symbol *symbol, const sh_scope *scope);
/* Finds or makes the binding in that very scope. */
sh_variable *sh_bind(sh_symbol *symbol, sh_scope *scope);
void sh_unbind(sh_variable *variable);

/* The only way for a name to become exported or read-only. */
static inline void sh_add_flags(unsigned *flags, sh_symbol *symbol, unsigned more) {
    *flags |= more;
    if (more & (SH_EXPORTED | SH_READONLY)) sh_flag_symbol(symbol);
}
static inline void sh_add_attributes(sh_variable *variable, unsigned more) {
    sh_add_flags(&variable->flags, variable->symbol, more);
}

static inline bool sh_is_set(const sh_variable *variable) {
    return variable && (variable->value.ptr || variable->array);
}
/* Its value, or that of element 0. It accepts and may return NULL. */
static inline const char *sh_value_of(const sh_variable *variable) {
    if (!variable) return NULL;
    return variable->array ? sh_array_get(variable->array, (sh_key){0}) : variable->value.ptr;
}
/* These three ignore attributes. */
void sh_store(sh_variable *variable, const char *value);
void sh_clear(sh_variable *variable);
/* A scalar's value becomes element 0. */
sh_array *sh_make_array(sh_variable *variable, unsigned kind);

/* A variable or one of its elements, once namerefs are followed and the subscript is evaluated. */
typedef struct {
    sh_symbol *symbol;
    sh_variable *variable; /* NULL if there is none yet */
    sh_word *subscript;
    sh_key key;
    char all; /* '@' or '*' for that subscript */
    bool is_out_of_range;
} sh_place;

enum { SH_LONGEST_REFERENCE_CHAIN = 8 };
/* Follows namerefs only. It reports a loop of them. */
bool sh_follow(sh_place *out, sh_symbol *symbol, sh_word *subscript);
/* Evaluates the subscript. */
bool sh_place_select(sh_place *place);
static inline bool sh_locate(sh_place *out, sh_symbol *symbol, sh_word *subscript) {
    return sh_follow(out, symbol, subscript) && (!out->subscript || sh_place_select(out));
}
/* Splits "name" or "name[subscript]". */
bool sh_parse_reference(sh_symbol **symbol, sh_word **subscript, const char *text);
const char *sh_place_get(const sh_place *place);
/* Applies the attributes. It reports a failure. */
bool sh_place_set(sh_place *place, const char *value, bool appends);
/* Makes sure that the variable exists and may be written, or reports why not. */
bool sh_place_open(sh_place *place);
/* Empties it, as an array, or reports why not. */
bool sh_place_reset_array(sh_place *place);

const char *sh_get_symbol(sh_symbol *symbol);
static inline const char *sh_get(const char *name) { return sh_get_symbol(sh_intern(name)); }
/* The name may have a subscript. It reports one that is not valid. */
bool sh_set(const char *name, const char *value);
/* Makes it an indexed array of these items. */
bool sh_set_list(const char *name, sh_list items);
void sh_unset(const char *name);
/* As for test -v. */
bool sh_reference_is_set(const char *text);
const char *sh_ifs(void);

/* One item of a compound assignment, expanded. */
typedef struct sh_item {
    const char *key, *value;
    bool appends;
    struct sh_item *next;
} sh_item;

sh_item *sh_expand_items(sh_word *words, bool is_associative);
bool sh_assign_items(sh_place *place, const sh_item *items, bool appends);
bool sh_assign(const sh_word *word);
/* Binds in the current scope, for one command. */
void sh_assign_temporarily(const sh_word *word);

/* "aix" and the like. */
char *sh_attribute_letters(unsigned flags);
/* A value as `declare -p` shows it. */
const char *sh_describe_value(const sh_variable *variable);
const char *sh_describe_pairs(const sh_variable *variable);

/* The variables that the shell keeps itself. */
void sh_prepare_variables(void);
void sh_variable_changed(sh_symbol *symbol);
void sh_reseed(void);
/* Lets the next run declare again whatever the last one did. */
void sh_age_variables(void);
void sh_import_environment(void);
sh_list sh_export_environment(void);

#endif
