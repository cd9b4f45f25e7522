/* Builtins about what a name means: type, command, builtin, hash, enable, alias and unalias. */
#include "sh/builtins/builtin.h"

typedef enum { AS_SENTENCE, AS_KIND, AS_PATH, AS_COMMAND } style;

typedef struct {
    const char *name;
    style style;
    bool wants_all, wants_absolute, is_found;
} query;

static bool wants_more(const query *q) { return q->wants_all || !q->is_found; }

static void answer(query *q, const char *kind, const char *sentence, const char *command) {
    q->is_found = true;
    if (q->style == AS_SENTENCE)
        sh_printf("%s is %s\n", q->name, sentence);
    else if (q->style == AS_KIND)
        sh_put_line(kind);
    else if (q->style == AS_COMMAND || sh_equal(kind, "file"))
        sh_put_line(command);
}

static const char *alias_command(const sh_symbol *symbol) {
    return sh_format("%s%s%s=%s", sh.options[SH_POSIX] ? "" : "alias ", *symbol->name == '-' ? "-- " : "", symbol->name,
                     sh_quote_single(symbol->alias));
}

static void describe_internal(query *q, bool skips_functions) {
    const sh_symbol *symbol = sh_intern(q->name);
    if (symbol->alias && sh.options[SH_EXPAND_ALIASES])
        answer(q, "alias", sh_format("aliased to `%s'", symbol->alias), alias_command(symbol));
    if (wants_more(q) && sh_is_reserved_word(q->name)) answer(q, "keyword", "a shell keyword", q->name);
    if (wants_more(q) && symbol->function && !skips_functions)
        answer(q, "function",
               q->style == AS_SENTENCE ? sh_format("a function\n%s", sh_print_function(q->name, symbol->function->body))
                                       : "",
               q->name);
    if (wants_more(q) && sh_builtin_of(symbol))
        answer(q, "builtin",
               sh.options[SH_POSIX] && (symbol->builtin->flags & SH_SPECIAL) ? "a special shell builtin"
                                                                             : "a shell builtin",
               q->name);
}

static void describe_files(query *q, const char *folders) {
    const char *hashed = sh_intern(q->name)->hashed_path;
    if (strchr(q->name, '/')) {
        if (wants_more(q) && sh_is_executable(q->name)) answer(q, "file", q->name, q->name);
    } else if (q->wants_all) {
        for (const char *path; (path = sh_next_on_path(&folders, q->name)) != NULL;)
            if (sh_is_executable(path)) answer(q, "file", path, path);
    } else if (!q->is_found) {
        const char *path = hashed ? hashed : sh_search_path(q->name, folders);
        if (path && !hashed && *path != '/' && q->wants_absolute)
            path = sh_format("%s/%s", sh.folder, path + (sh_starts_with(path, "./") ? 2 : 0));
        if (path) answer(q, "file", hashed ? sh_format("hashed (%s)", path) : path, path);
    }
}

static int run_type(sh_call *call) {
    style wanted = sh_has(call, 't') ? AS_KIND : sh_has(call, 'p') || sh_has(call, 'P') ? AS_PATH : AS_SENTENCE;
    if ((call->last_letter | 0x20) == 'p') wanted = AS_PATH;
    int status = 0;
    while (call->count) {
        query q = {sh_shift(call), wanted, sh_has(call, 'a')};
        if (!sh_has(call, 'P')) describe_internal(&q, sh_has(call, 'f'));
        describe_files(&q, sh_get("PATH"));
        if (!q.is_found) status = wanted == AS_SENTENCE ? sh_fail("%s: not found", q.name) : 1;
    }
    return status;
}

static int describe_commands(sh_call *call) {
    int status = call->count > 0;
    while (call->count) {
        query q = {sh_shift(call), sh_has(call, 'V') && call->last_letter != 'v' ? AS_SENTENCE : AS_COMMAND};
        q.wants_absolute = q.style == AS_SENTENCE;
        describe_internal(&q, false);
        describe_files(&q, sh_has(call, 'p') ? NC_DEFAULT_PATH : NULL);
        if (q.is_found)
            status = 0;
        else if (q.style == AS_SENTENCE)
            sh_fail("%s: not found", q.name);
    }
    return status;
}

static int run_rest(sh_call *call) {
    call->command->words = (sh_list){call->args, call->count};
    sh.builtin = NULL;
    return sh_is_too_deep() ? 1 : sh_run_command(call->command);
}

static int run_command(sh_call *call) {
    if (sh_has(call, 'v') || sh_has(call, 'V')) return describe_commands(call);
    if (!call->count) return 0;
    if (sh_has(call, 'p') && sh.options[SH_RESTRICTED]) return sh_fail("-p: restricted");
    if (sh_has(call, 'p') && !sh_builtin_of(sh_intern(call->args[0])) && !strchr(call->args[0], '/')) {
        const char *path = sh_search_path(call->args[0], NC_DEFAULT_PATH);
        if (path) call->args[0] = (char *)path;
    }
    bool was_under_command = sh.is_under_command;
    sh.is_under_command = true;
    int status = run_rest(call);
    sh.is_under_command = was_under_command;
    return status;
}

static int run_builtin(sh_call *call) {
    if (!call->count) return 0;
    return sh_builtin_of(sh_intern(call->args[0])) ? run_rest(call) : sh_fail("%s: not a shell builtin", call->args[0]);
}

static bool is_hashed(sh_symbol *symbol) { return symbol->hashed_path != NULL; }

static void print_hashed(const sh_symbol *symbol) {
    sh_printf("builtin hash -p %s %s\n", symbol->hashed_path, symbol->name);
}

static int list_hashed(bool as_commands) {
    sh_list names = sh_names_where(is_hashed);
    if (!as_commands) sh_put_line(names.count ? "hits\tcommand" : "hash: hash table empty");
    for (size_t i = 0; i < names.count; i++) {
        const sh_symbol *symbol = sh_intern(names.items[i]);
        if (as_commands)
            print_hashed(symbol);
        else
            sh_printf("%4u\t%s\n", symbol->hits, symbol->hashed_path);
    }
    return 0;
}

static int hash_one(const sh_call *call, sh_symbol *symbol) {
    const char *path = sh_value(call, 'p');
    if (sh_has(call, 't') || sh_has(call, 'd')) {
        if (!symbol->hashed_path) return sh_fail("%s: not found", symbol->name);
        if (sh_has(call, 'd'))
            sh_replace(&symbol->hashed_path, NULL);
        else if (sh_has(call, 'l'))
            print_hashed(symbol);
        else
            sh_printf("%s%s\n", call->count > 1 ? sh_format("%s\t", symbol->name) : "", symbol->hashed_path);
        return 0;
    }
    if (path && sh.options[SH_RESTRICTED] && strchr(path, '/')) return sh_fail("%s: restricted", path);
    if (strchr(symbol->name, '/') || (!path && (symbol->function || sh_builtin_of(symbol)))) return 0;
    if (!path && (path = sh_search_path(symbol->name, NULL)) == NULL) return sh_fail("%s: not found", symbol->name);
    sh_replace(&symbol->hashed_path, path);
    symbol->hits = 0;
    return 0;
}

static int run_hash(sh_call *call) {
    int status = 0;
    if (!sh.options[SH_HASHALL]) return sh_fail("hashing disabled");
    if (!call->count && (sh_has(call, 't') || sh_has(call, 'd')))
        return sh_fail("-%c: option requires an argument", call->last_letter);
    if (sh_has(call, 'r'))
        sh_forget_commands();
    else if (!call->count)
        return list_hashed(sh_has(call, 'l'));
    for (size_t i = 0; i < call->count; i++) status |= hash_one(call, sh_intern(call->args[i]));
    return status;
}

static bool is_builtin(sh_symbol *symbol) { return symbol->builtin != NULL; }

static int run_enable(sh_call *call) {
    sh_list names = call->count && !sh_has(call, 'p') ? (sh_list){0} : sh_names_where(is_builtin);
    int status = 0;
    if (sh_has(call, 'f') || sh_has(call, 'd')) return sh_fail("dynamic loading not available"), SH_USAGE;
    for (size_t i = 0; i < names.count; i++) {
        const sh_symbol *symbol = sh_intern(names.items[i]);
        if ((sh_has(call, 'a') || symbol->is_disabled == sh_has(call, 'n')) &&
            (!sh_has(call, 's') || (symbol->builtin->flags & SH_SPECIAL)))
            sh_printf("enable %s%s\n", symbol->is_disabled ? "-n " : "", symbol->name);
    }
    while (!names.count && call->count) {
        sh_symbol *symbol = sh_intern(sh_shift(call));
        if (symbol->builtin)
            symbol->is_disabled = sh_has(call, 'n');
        else
            status = sh_fail("%s: not a shell builtin", symbol->name);
    }
    return status;
}

static bool is_alias(sh_symbol *symbol) { return symbol->alias != NULL; }

static int alias_one(const char *word) {
    const char *equals = *word ? strchrnul(word + 1, '=') : word;
    sh_symbol *symbol = sh_intern_slice(word, (size_t)(equals - word));
    if (*equals && strpbrk(symbol->name, " \t\n/$`'\"\\()<>;&|"))
        return sh_fail("`%s': invalid alias name", symbol->name);
    if (*equals)
        sh_replace(&symbol->alias, equals + 1);
    else if (symbol->alias)
        sh_put_line(alias_command(symbol));
    else
        return sh_fail("%s: not found", word);
    return 0;
}

static int run_alias(sh_call *call) {
    sh_list names = call->count && !sh_has(call, 'p') ? (sh_list){0} : sh_names_where(is_alias);
    int status = 0;
    for (size_t i = 0; i < names.count; i++) alias_one(names.items[i]);
    while (call->count) status |= alias_one(sh_shift(call));
    return status;
}

static int run_unalias(sh_call *call) {
    sh_list names = sh_has(call, 'a') ? sh_names_where(is_alias) : (sh_list){call->args, call->count};
    int status = 0;
    if (!call->count && !sh_has(call, 'a')) return sh_usage(call);
    for (size_t i = 0; i < names.count; i++) {
        sh_symbol *symbol = sh_intern(names.items[i]);
        if (!symbol->alias) status = sh_fail("%s: not found", symbol->name);
        sh_replace(&symbol->alias, NULL);
    }
    return status;
}

const sh_builtin sh_lookup_builtins[] = {
    {"type", run_type, "afptP", "type [-afptP] name [name ...]", "Tell what each name would run."},
    {"command", run_command, "pVv", "command [-pVv] command [arg ...]",
     "Run a builtin or a program but not a function, or with -v tell what a name would run."},
    {"builtin", run_builtin, "", "builtin [shell-builtin [arg ...]]",
     "Run a builtin, even if a function has its name."},
    {"hash", run_hash, "dlp:rt", "hash [-lr] [-p pathname] [-dt] [name ...]", "Remember or show where programs are."},
    {"enable", run_enable, "adnpsf:", "enable [-a] [-dnps] [-f filename] [name ...]",
     "Turn builtins on, or off with -n."},
    {"alias", run_alias, "p", "alias [-p] [name[=value] ... ]",
     "Define or show aliases, which expand after shopt -s expand_aliases."},
    {"unalias", run_unalias, "a", "unalias [-a] name [name ...]", "Remove aliases."},
    {0},
};
