/* Which files rg searches: globs, ignore files, file types and hidden names. */
#ifndef NC_SEARCH_RG_FILTER_H
#define NC_SEARCH_RG_FILTER_H

#include "common/walk.h"
#include "search/scan.h"

typedef enum { NC_RG_UNDECIDED, NC_RG_IGNORED, NC_RG_WANTED } nc_rg_verdict;

/* A line of an ignore file. */
typedef struct {
    nc_regex *regex;
    bool is_negated, is_for_folders;
} nc_rg_rule;
typedef NC_LIST(nc_rg_rule) nc_rg_rules;

/* The kinds of ignore file that a folder may hold, the strongest first. */
typedef enum { NC_RG_RGIGNORE, NC_RG_IGNORE, NC_RG_GITIGNORE, NC_RG_GIT_EXCLUDE, NC_RG_KINDS } nc_rg_ignore_kind;

typedef struct {
    nc_rg_rules rules[NC_RG_KINDS];
    size_t prefix_len; /* of its absolute path, with the final slash */
    bool is_repository;
} nc_rg_folder;

typedef struct {
    const char *name;
    const char *globs; /* separated by spaces */
} nc_rg_type;

typedef struct {
    bool shows_hidden, skips_parents, needs_no_git, folds_ignores, is_silent;
    bool skips[NC_RG_KINDS];
    nc_rg_rules globs, type_rules, extra_rules, global_rules;
    NC_LIST(nc_rg_type) types;

    NC_LIST(nc_rg_folder) folders; /* from / down to the one being read */
    nc_buffer absolute;
} nc_rg_filter;

/* rg_glob.c */
/* Adds a rule in .gitignore's syntax. Returns what is wrong with it, or NULL. */
const char *nc_rg_add_rule(nc_rg_rules *rules, nc_span line, bool folds);
/* The last rule that matches decides. */
nc_rg_verdict nc_rg_judge(const nc_rg_rules *rules, const char *path, bool is_folder);
void nc_rg_rules_dispose(nc_rg_rules *rules);

/* rg_types.c. The first two return false if the type or its definition is unknown. */
bool nc_rg_select_type(nc_rg_filter *filter, const char *name, bool is_wanted);
bool nc_rg_define_type(nc_rg_filter *filter, char *definition);
void nc_rg_clear_type(nc_rg_filter *filter, const char *name);
void nc_rg_list_types(nc_rg_filter *filter);

/* rg_filter.c */
/* Returns false, with errno set, if the file cannot be read. */
bool nc_rg_load_rules(const nc_rg_filter *filter, nc_rg_rules *rules, const char *path);
/* Call these as a walk enters and leaves each folder. */
void nc_rg_enter(nc_rg_filter *filter, const nc_walk *walk);
void nc_rg_leave(nc_rg_filter *filter, const nc_walk *walk);
/* For an entry below the root. */
bool nc_rg_wants(nc_rg_filter *filter, const nc_walk *walk);

#endif
