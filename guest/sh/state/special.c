/* The variables that the shell keeps itself, and the environment. */
#include "sh/run/run.h"

#define SECOND INT64_C(1000000000)
#define FUNCTION_PREFIX "BASH_FUNC_"

static sh_symbol *locale_symbols[3];
static uint32_t random_state, last_random;
static bool is_seeded;
static int64_t starting_time, seconds_origin;
/* Entries of the environment whose names are not those of variables. They are passed on as they came. */
static sh_arguments foreign_entries;

bool sh_is_utf8(void) {
    for (size_t i = 0; i < SH_COUNT(locale_symbols); i++) {
        const char *name = sh_value_of(locale_symbols[i]->variable);
        if (name && *name) return !sh_equal(name, "C") && !sh_equal(name, "POSIX");
    }
    return true;
}

static int64_t now(void) { return sh_sys(NC_SYS_CLOCK, NC_CLOCK_REAL); }

int64_t sh_starting_time(void) { return starting_time / SECOND; }

static uint32_t random_bits(void) {
    uint32_t bits = 0;
    sh_sys(NC_SYS_RANDOM, nc_bytes(&bits, sizeof bits));
    return bits;
}

void sh_reseed(void) { is_seeded = false; }

/* Park and Miller's generator, folded to 15 bits, so that a seed gives the numbers that it gives in bash. */
static uint32_t next_random(void) {
    enum { MULTIPLIER = 16807, INSTEAD_OF_ZERO = 123459876, MASK = 0x7FFF };
    if (!is_seeded) random_state = random_bits();
    is_seeded = true;
    for (uint32_t before = last_random; last_random == before;) {
        random_state = (uint32_t)((uint64_t)(random_state ? random_state : INSTEAD_OF_ZERO) * MULTIPLIER % INT32_MAX);
        last_random = (random_state >> 16 ^ random_state) & MASK;
    }
    return last_random;
}

static void store_number(sh_variable *variable, int64_t number) { sh_store(variable, sh_decimal(number)); }

static void store_list(sh_variable *variable, sh_list list) {
    sh_clear(variable);
    sh_array *array = sh_make_array(variable, SH_INDEXED);
    for (size_t i = 0; i < list.count; i++) sh_array_set(array, (sh_key){i}, list.items[i]);
}

static void refresh_random(sh_variable *v) { store_number(v, sh_gives_up() ? 0 : next_random()); }
static void refresh_srandom(sh_variable *v) { store_number(v, random_bits()); }
static void refresh_history(sh_variable *v) { store_number(v, sh_history_number() - !sh.options[SH_HISTORY]); }
static void refresh_line(sh_variable *v) { store_number(v, sh.line); }
static void refresh_pid(sh_variable *v) { store_number(v, sh_gives_up() ? 0 : sh_sys(NC_SYS_GETPID)); }
static void refresh_subshell(sh_variable *v) { store_number(v, sh.subshell_depth); }
static void refresh_seconds(sh_variable *v) { store_number(v, (now() - seconds_origin) / SECOND); }
static void refresh_epoch(sh_variable *v) { store_number(v, sh_current_time()); }
static void refresh_name(sh_variable *v) { sh_store(v, sh.name); }
static void refresh_last_argument(sh_variable *v) { sh_store(v, sh_gives_up() ? "" : sh_string(&sh.last_argument)); }
static void refresh_command(sh_variable *v) {
    sh_store(v, sh.command && !sh_gives_up() ? sh_print_head(sh.command, sh.clause) : "");
}
static void refresh_set_options(sh_variable *v) { sh_store(v, sh_option_names(sh_set_options)); }
static void refresh_shopt_options(sh_variable *v) { sh_store(v, sh_option_names(sh_shopt_options)); }
static void refresh_folders(sh_variable *v) { store_list(v, sh_folder_stack()); }

static void refresh_real_time(sh_variable *variable) {
    int64_t time = now();
    sh_store(variable, sh_format("%lld.%06lld", time / SECOND, time % SECOND / 1000));
}

static void refresh_statuses(sh_variable *variable) {
    sh_gives_up();
    sh_list list = {0};
    for (size_t i = 0; i < sh.stage_count; i++) sh_push(&list, sh_decimal(sh.stage_statuses[i]));
    store_list(variable, list);
}

static void refresh_functions(sh_variable *variable) {
    sh_list list = {0};
    for (const sh_frame *frame = sh.frame; frame; frame = frame->outer) sh_push(&list, frame->name);
    store_list(variable, list);
    if (!sh.function_depth) sh_clear(variable);
}

static void refresh_sources(sh_variable *variable) {
    sh_list list = {0};
    for (const sh_frame *frame = sh.frame; frame; frame = frame->outer) sh_push(&list, frame->source);
    store_list(variable, list);
}

static void refresh_lines(sh_variable *variable) {
    sh_list list = {0};
    for (const sh_frame *frame = sh.frame; frame; frame = frame->outer) sh_push(&list, sh_decimal(frame->caller_line));
    store_list(variable, list);
}

static void refresh_argument_counts(sh_variable *variable) {
    sh_list list = {0};
    for (const sh_frame *frame = sh.frame; frame; frame = frame->outer)
        if (sh.options[SH_EXTDEBUG] || !frame->outer) sh_push(&list, sh_decimal(frame->args.count));
    store_list(variable, list);
}

static void refresh_arguments(sh_variable *variable) {
    sh_list list = {0};
    for (const sh_frame *frame = sh.frame; frame; frame = frame->outer)
        for (size_t i = frame->args.count; i--;) sh_push(&list, frame->args.items[i]);
    store_list(variable, list);
}

static char **alias_of(sh_symbol *symbol) { return &symbol->alias; }
static char **path_of(sh_symbol *symbol) { return &symbol->hashed_path; }

static void store_table(sh_variable *variable, char **(*slot_of)(sh_symbol *symbol)) {
    sh_clear(variable);
    sh_array *array = sh_make_array(variable, SH_ASSOCIATIVE);
    for (sh_symbol *symbol = sh_newest_symbol; symbol; symbol = symbol->older)
        if (*slot_of(symbol)) sh_array_set(array, (sh_key){.name = symbol->name}, *slot_of(symbol));
}

static void load_table(const sh_array *array, char **(*slot_of)(sh_symbol *symbol)) {
    sh_list keys = sh_array_keys(array), values = sh_array_values(array);
    for (size_t i = 0; i < keys.count; i++) sh_replace(slot_of(sh_intern(keys.items[i])), values.items[i]);
}

static void refresh_aliases(sh_variable *v) { store_table(v, alias_of); }
static void refresh_paths(sh_variable *v) { store_table(v, path_of); }

static const struct {
    const char *name, *value;
    unsigned flags;
    void (*refresh)(sh_variable *variable);
} specials[] = {
    {"BASH", "/usr/bin/bash"},
    {"BASHOPTS", NULL, SH_READONLY, refresh_shopt_options},
    {"BASHPID", NULL, SH_INTEGER, refresh_pid},
    {"BASH_ALIASES", NULL, SH_ASSOCIATIVE, refresh_aliases},
    {"BASH_ARGC", NULL, SH_INDEXED, refresh_argument_counts},
    {"BASH_ARGV", NULL, SH_INDEXED, refresh_arguments},
    {"BASH_ARGV0", NULL, 0, refresh_name},
    {"BASH_CMDS", NULL, SH_ASSOCIATIVE, refresh_paths},
    {"BASH_COMMAND", NULL, 0, refresh_command},
    {"BASH_LINENO", NULL, SH_INDEXED, refresh_lines},
    {"BASH_SOURCE", NULL, SH_INDEXED, refresh_sources},
    {"BASH_SUBSHELL", NULL, 0, refresh_subshell},
    {"BASH_VERSION", SH_VERSION},
    {"DIRSTACK", NULL, SH_INDEXED, refresh_folders},
    {"EPOCHREALTIME", NULL, 0, refresh_real_time},
    {"EPOCHSECONDS", NULL, 0, refresh_epoch},
    {"EUID", "1000", SH_INTEGER | SH_READONLY},
    {"FUNCNAME", NULL, SH_INDEXED, refresh_functions},
    {"GROUPS", "1000", SH_INDEXED},
    {"HISTCMD", NULL, SH_INTEGER, refresh_history},
    {"HOSTNAME", NC_HOST_NAME},
    {"HOSTTYPE", "wasm32"},
    {"IFS", " \t\n"},
    {"LINENO", NULL, 0, refresh_line},
    {"MACHTYPE", SH_MACHINE},
    {"OPTERR", "1"},
    {"OPTIND", "1", SH_INTEGER},
    {"OSTYPE", "linux-gnu"},
    {"PATH", NC_DEFAULT_PATH},
    {"PIPESTATUS", NULL, SH_INDEXED, refresh_statuses},
    {"PPID", "0", SH_INTEGER | SH_READONLY},
    {"PS4", "+ "},
    {"RANDOM", NULL, SH_INTEGER, refresh_random},
    {"SECONDS", NULL, SH_INTEGER, refresh_seconds},
    {"SHELL", "/bin/bash"},
    {"SHELLOPTS", NULL, SH_READONLY, refresh_set_options},
    {"SRANDOM", NULL, SH_INTEGER, refresh_srandom},
    {"TERM", "dumb"},
    {"UID", "1000", SH_INTEGER | SH_READONLY},
    {"_", NULL, 0, refresh_last_argument},
};
_Static_assert(NC_USER_ID == 1000, "the table above spells it out");

void sh_prepare_variables(void) {
    static const char *const watched[] = {"PATH",       "OPTIND",          "RANDOM",     "SECONDS",
                                          "BASH_ARGV0", "POSIXLY_CORRECT", "GLOBIGNORE", "BASH_ALIASES",
                                          "BASH_CMDS",  "DIRSTACK"};
    static const char *const locales[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    static char *version[] = {"5", "2", "15", "1", "release", SH_MACHINE};
    for (size_t i = 0; i < SH_COUNT(specials); i++) {
        sh_variable *variable = sh_bind(sh_intern(specials[i].name), NULL);
        sh_add_attributes(variable, specials[i].flags);
        variable->symbol->is_constant = variable->flags & SH_READONLY;
        variable->refresh = specials[i].refresh;
        if (specials[i].value) sh_store(variable, specials[i].value);
        if (specials[i].value && (variable->flags & SH_INDEXED)) sh_make_array(variable, SH_INDEXED);
    }
    sh_variable *variable = sh_bind(sh_intern("BASH_VERSINFO"), NULL);
    store_list(variable, (sh_list){version, SH_COUNT(version)});
    sh_add_attributes(variable, SH_READONLY);
    variable->symbol->is_constant = true;
    for (size_t i = 0; i < SH_COUNT(watched); i++) sh_intern(watched[i])->is_watched = true;
    for (size_t i = 0; i < SH_COUNT(locales); i++) locale_symbols[i] = sh_intern(locales[i]);
}

void sh_age_variables(void) {
    for (sh_symbol *symbol = sh_flagged_symbols; symbol; symbol = symbol->next_flagged) {
        if (symbol->function) symbol->function->flags &= ~(unsigned)SH_READONLY;
        if (symbol->variable && !symbol->is_constant) symbol->variable->flags &= ~(unsigned)SH_READONLY;
    }
    sh.run++;
    sh_set("OPTIND", "1");
}

void sh_variable_changed(sh_symbol *symbol) {
    if (sh_gives_up()) return;
    const sh_variable *variable = symbol->variable;
    const char *name = symbol->name, *value = sh_value_of(variable);
    if (sh_equal(name, "PATH")) sh_forget_commands();
    if (sh_equal(name, "OPTIND")) sh.option_offset = 0;
    if (sh_equal(name, "GLOBIGNORE") && (!value || *value)) sh.options[SH_DOTGLOB] = value != NULL;
    if (sh_equal(name, "POSIXLY_CORRECT")) sh_set_option(sh_find_option(sh_set_options, "posix"), value != NULL);
    if (variable && variable->refresh == refresh_aliases) load_table(variable->array, alias_of);
    if (variable && variable->refresh == refresh_paths) load_table(variable->array, path_of);
    if (!value) return;
    if (variable->refresh == refresh_folders && variable->array->count == sh.folder_stack.count + 1)
        sh_arguments_set(&sh.folder_stack, sh_array_values(variable->array).items + 1, sh.folder_stack.count);
    if (variable->refresh == refresh_name) sh_replace(&sh.name, value);
    if (variable->refresh == refresh_seconds)
        seconds_origin = (int64_t)((uint64_t)now() - (uint64_t)strtoll(value, NULL, 10) * SECOND);
    if (variable->refresh != refresh_random) return;
    random_state = (uint32_t)strtoll(value, NULL, 10);
    last_random = 0;
    is_seeded = true;
}

/* Only a lone definition is accepted, so that the environment cannot run commands. */
static void import_function(const char *name, const char *body) {
    sh_arena *arena = sh_arena_new();
    sh_node *node;
    bool is_parsed = sh_parse_all(&node, sh_format("%s %s", name, body), 0, arena, (sh_dialect){.extglob = true});
    if (is_parsed && node && node->kind == SH_NODE_FUNCTION && !node->next && sh_equal(node->name, name) &&
        sh_define_function(node) == 0) {
        sh_add_flags(&sh_intern(name)->function->flags, sh_intern(name), SH_EXPORTED);
        sh_intern(name)->function->source = "environment";
    } else {
        sh_error("error importing function definition for `%s'", name);
    }
    sh_arena_release(arena);
}

static void import_options(const sh_option *table, const char *names) {
    for (char *rest = sh_copy(names), *name; (name = strsep(&rest, ":")) != NULL;) {
        const sh_option *option = sh_find_option(table, name);
        if (option) sh_set_option(option, true);
    }
}

static void import_variable(sh_symbol *symbol, const char *value) {
    sh_variable *variable = sh_bind(symbol, NULL);
    if (variable->refresh == refresh_set_options) import_options(sh_set_options, value);
    if (variable->refresh == refresh_shopt_options) import_options(sh_shopt_options, value);
    if (variable->refresh == refresh_name) sh_replace(&sh.name, value);
    if (variable->refresh == refresh_last_argument || variable->refresh == refresh_name) return;
    bool is_kept = (variable->flags & ~(unsigned)SH_EXPORTED) || variable->refresh || sh_equal(symbol->name, "IFS");
    sh_add_attributes(variable, SH_EXPORTED);
    if (is_kept) return;
    sh_store(variable, value);
    if (symbol->is_watched && !sh_equal(symbol->name, "PATH")) sh_variable_changed(symbol);
}

static void export_value(const char *name, const char *value) {
    sh_variable *variable = sh_bind(sh_intern(name), NULL);
    sh_add_attributes(variable, SH_EXPORTED);
    if (value) sh_store(variable, value);
}

static void import_folder(void) {
    const char *real = sh_real_path("."), *given = sh_get("PWD"), *old = sh_get("OLDPWD");
    const char *given_real = given && *given == '/' ? sh_real_path(given) : NULL;
    if (!real) real = "/";
    sh_replace(&sh.folder, given_real && sh_equal(given_real, real) ? given : real);
    export_value("PWD", sh.folder);
    if (old && sh_file_type(old) != NC_TYPE_DIRECTORY) sh_unset("OLDPWD");
    export_value("OLDPWD", NULL);
}

/* What a login would have set. */
static void export_defaults(void) {
    export_value("PATH", NULL);
    export_value("HOME", SH_HOME);
    export_value("USER", NC_USER_NAME);
    export_value("LANG", "C.UTF-8");
}

void sh_import_environment(void) {
    int count;
    char **entries = nc_startup_strings(&count, NC_STARTUP_ENV);
    sh_list foreign = {0};
    if (sh.is_session) export_defaults();
    for (int i = 0; entries && i < count; i++) {
        const char *entry = entries[i], *equals = strchrnul(entry, '='), *name = entry + strlen(FUNCTION_PREFIX);
        if (*equals && equals > entry && equals == entry + sh_name_length(entry))
            import_variable(sh_intern_slice(entry, (size_t)(equals - entry)), equals + 1);
        else if (sh_starts_with(entry, FUNCTION_PREFIX) && sh_starts_with(equals - 2, "%%=() {"))
            import_function(sh_slice(name, (size_t)(equals - 2 - name)), equals + 1);
        else
            sh_push(&foreign, entry);
    }
    sh_arguments_set(&foreign_entries, foreign.items, foreign.count);
    free((void *)entries);
    const char *level = sh_get("SHLVL");
    export_value("SHLVL", sh_decimal((level ? strtol(level, NULL, 10) % INT16_MAX : 0) + 1));
    import_folder();
    starting_time = seconds_origin = now();
}

sh_list sh_export_environment(void) {
    sh_list entries = {0};
    for (sh_symbol *symbol = sh_flagged_symbols; symbol; symbol = symbol->next_flagged) {
        if (symbol->function && (symbol->function->flags & SH_EXPORTED)) {
            const char *text = sh_print_function("", symbol->function->body);
            sh_push(&entries, sh_format(FUNCTION_PREFIX "%s%%%%=() %s", symbol->name, strchr(text, '{')));
        }
        sh_variable *variable = symbol->variable;
        while (variable && !(variable->flags & SH_EXPORTED && (variable->refresh || sh_is_set(variable))))
            variable = variable->hidden;
        if (variable && variable->refresh) variable->refresh(variable);
        if (variable && variable->value.ptr)
            sh_push(&entries, sh_join((char *[]){symbol->name, variable->value.ptr}, 2, "="));
    }
    for (size_t i = 0; i < foreign_entries.count; i++) sh_push(&entries, foreign_entries.items[i]);
    return entries;
}
