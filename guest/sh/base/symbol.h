/* Every name is interned once, and holds all that it can mean, so a parsed command finds its variables and
 * functions without hashing. Symbols are never freed. */
#ifndef SH_BASE_SYMBOL_H
#define SH_BASE_SYMBOL_H

#include "sh/base/memory.h"

typedef struct sh_symbol {
    struct sh_symbol *next_in_bucket, *older, *next_flagged;
    struct sh_variable *variable; /* the innermost binding */
    struct sh_function *function;
    const struct sh_builtin *builtin;
    char *alias, *hashed_path;
    unsigned hits;
    bool is_watched;  /* setting it changes the shell: see sh_variable_changed() */
    bool is_constant; /* a variable that the shell itself makes read-only */
    bool is_disabled, is_flagged;
    char name[];
} sh_symbol;

/* The head of the list of all symbols. */
extern sh_symbol *sh_newest_symbol;
/* And of those that have ever been exported or read-only, so that no run or program has to go through them all. */
extern sh_symbol *sh_flagged_symbols;

uint32_t sh_hash(const char *text, size_t len);
sh_symbol *sh_intern_slice(const char *name, size_t len);
static inline sh_symbol *sh_intern(const char *name) { return sh_intern_slice(name, strlen(name)); }
void sh_flag_symbol(sh_symbol *symbol);
/* The names of the symbols that pass a test, sorted. */
sh_list sh_names_where(bool (*test)(sh_symbol *symbol));

#endif
