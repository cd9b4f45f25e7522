/* compgen, and bind, which only a terminal has a use for. */
#include "sh/builtins/builtin.h"

static bool is_alias(sh_symbol *symbol) { return symbol->alias != NULL; }
static bool is_builtin(sh_symbol *symbol) { return symbol->builtin != NULL; }
static bool is_enabled(sh_symbol *symbol) { return sh_builtin_of(symbol) != NULL; }
static bool is_disabled(sh_symbol *symbol) { return symbol->is_disabled; }
static bool is_function(sh_symbol *symbol) { return symbol->function != NULL; }
static bool is_variable(sh_symbol *symbol) { return sh_is_set(sh_find(symbol)); }
static bool is_array(sh_symbol *symbol) { return is_variable(symbol) && symbol->variable->array; }
static bool is_exported(sh_symbol *symbol) { return is_variable(symbol) && (symbol->variable->flags & SH_EXPORTED); }

static void add_matching(sh_list *out, sh_list names, const char *prefix) {
    for (size_t i = 0; i < names.count; i++)
        if (sh_starts_with(names.items[i], prefix)) sh_push(out, names.items[i]);
}

static void add_options(sh_list *out, const sh_option *option, const char *prefix) {
    for (; option->name; option++)
        if (sh_starts_with(option->name, prefix)) sh_push(out, option->name);
}

static void add_paths(sh_list *out, const char *prefix, bool only_folders) {
    const char *slash = strrchr(prefix, '/'), *folder = sh_slice(prefix, slash ? (size_t)(slash + 1 - prefix) : 0);
    sh_list names = sh_list_folder(folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = sh_format("%s%s", folder, names.items[i]);
        if (sh_starts_with(path, prefix) && (!only_folders || sh_file_type(path) == NC_TYPE_DIRECTORY))
            sh_push(out, path);
    }
}

static void add_files(sh_list *out, const char *prefix) { add_paths(out, prefix, false); }
static void add_folders(sh_list *out, const char *prefix) { add_paths(out, prefix, true); }
static void add_set_options(sh_list *out, const char *prefix) { add_options(out, sh_set_options, prefix); }
static void add_shopt_options(sh_list *out, const char *prefix) { add_options(out, sh_shopt_options, prefix); }
static void add_user(sh_list *out, const char *prefix) {
    add_matching(out, (sh_list){(char *[]){NC_USER_NAME}, 1}, prefix);
}
static void add_host(sh_list *out, const char *prefix) {
    add_matching(out, (sh_list){(char *[]){NC_HOST_NAME}, 1}, prefix);
}

static void add_keywords(sh_list *out, const char *prefix) {
    add_matching(out, (sh_list){(char **)sh_reserved_words, sh_count((char **)sh_reserved_words)}, prefix);
}

static void add_compound_topics(sh_list *out, const char *prefix) {
    static char *topics[] = {"case", "coproc", "for", "function", "if", "select", "time", "until", "while"};
    add_matching(out, (sh_list){topics, SH_COUNT(topics)}, prefix);
}

static void add_jobs(sh_list *out, const char *prefix) {
    sh_update_jobs();
    for (const sh_job *job = sh_newest_job; job; job = job->older)
        if (job->number && !job->is_done && sh_starts_with(job->text, prefix))
            sh_push(out, sh_slice(job->text, strcspn(job->text, " \t\n")));
}

static void add_signals(sh_list *out, const char *prefix) {
    sh_list names = {0};
    for (int number = 0; number < NC_SIGNAL_COUNT; number++)
        sh_push(&names, sh_format("%s%s", number ? "SIG" : "", nc_signal_name(number)));
    add_matching(out, names, prefix);
}

static void add_commands(sh_list *out, const char *prefix) {
    add_matching(out, sh_names_where(is_alias), prefix);
    add_keywords(out, prefix);
    add_matching(out, sh_names_where(is_function), prefix);
    add_matching(out, sh_names_where(is_enabled), prefix);
    for (char *rest = sh_copy(sh_get("PATH") ? sh_get("PATH") : ""), *folder; (folder = strsep(&rest, ":")) != NULL;) {
        sh_list names = sh_list_folder(folder);
        for (size_t i = 0; i < names.count; i++)
            if (sh_starts_with(names.items[i], prefix) &&
                sh_is_executable(sh_format("%s/%s", *folder ? folder : ".", names.items[i])))
                sh_push(out, names.items[i]);
    }
}

/* In the order that bash tries them. */
static const struct {
    const char *name;
    char letter;
    bool (*test)(sh_symbol *symbol);
    void (*add)(sh_list *out, const char *prefix);
} actions[] = {
    {"alias", 'a', is_alias},
    {"arrayvar", 0, is_array},
    {"binding"},
    {"builtin", 'b', is_builtin},
    {"disabled", 0, is_disabled},
    {"enabled", 0, is_enabled},
    {"export", 'e', is_exported},
    {"function", 0, is_function},
    {"helptopic", 0, is_builtin, add_compound_topics},
    {"hostname", .add = add_host},
    {"job", 'j', .add = add_jobs},
    {"keyword", 'k', .add = add_keywords},
    {"running", .add = add_jobs},
    {"setopt", .add = add_set_options},
    {"shopt", .add = add_shopt_options},
    {"signal", .add = add_signals},
    {"stopped"},
    {"variable", 'v', is_variable},
    {"command", 'c', .add = add_commands},
    {"file", 'f', .add = add_files},
    {"user", 'u', .add = add_user},
    {"group", 'g', .add = add_user},
    {"service", 's'},
    {"directory", 'd', .add = add_folders},
};

bool sh_was_given(const sh_call *call, const char *option, const char *value) {
    for (char **word = call->command->words.items + 1; *word && word < call->args; word++) {
        const char *at = **word == option[0] ? strchr(*word, option[1]) : NULL;
        if (at && (at[1] || word[1]) && sh_equal(at[1] ? at + 1 : word[1], value)) return true;
    }
    return false;
}

static bool is_wanted(const sh_call *call, size_t action) {
    return (actions[action].letter && sh_has(call, actions[action].letter)) ||
           sh_was_given(call, "-A", actions[action].name);
}

bool sh_describe_actions(sh_text *out, const sh_call *call) {
    const char *last = sh_value(call, 'A');
    bool is_known = !last;
    for (const char *letter = "abcdefgjksuv"; *letter; letter++)
        for (size_t i = 0; i < SH_COUNT(actions); i++)
            if (actions[i].letter == *letter && is_wanted(call, i)) sh_addf(out, "-%c ", *letter);
    for (size_t i = 0; i < SH_COUNT(actions); i++) {
        is_known = is_known || sh_equal(last, actions[i].name);
        if (!actions[i].letter && is_wanted(call, i)) sh_addf(out, "-A %s ", actions[i].name);
    }
    return is_known || !sh_fail("%s: invalid action name", last);
}

static bool add_actions(sh_list *out, const sh_call *call, const char *prefix) {
    for (size_t i = 0; i < SH_COUNT(actions); i++) {
        if (!is_wanted(call, i)) continue;
        if (actions[i].test) add_matching(out, sh_names_where(actions[i].test), prefix);
        if (actions[i].add) actions[i].add(out, prefix);
    }
    return sh_describe_actions(&(sh_text){0}, call);
}

static void add_words(sh_list *out, const char *at, const char *prefix) {
    sh_list words = {0};
    bool had_noglob = sh.options[SH_NOGLOB];
    sh.options[SH_NOGLOB] = true;
    while (at && *at && !sh.unwind) {
        const char *start = at;
        while (at && *at && !sh_is_char_of(at, sh_ifs())) at = sh_skip_construct(at, false);
        sh_expand_fields(&words,
                         sh_word_new(&sh_scratch, start, at ? (size_t)(at - start) : strlen(start), SH_AS_WORD));
        if (at && *at) at++;
    }
    sh.options[SH_NOGLOB] = had_noglob;
    add_matching(out, words, prefix);
}

static void add_replies(sh_list *out, const char *name, const char *prefix) {
    if (!sh_intern(name)->function) {
        sh_fail("function `%s' not found", name);
        return;
    }
    sh_set_list("COMP_WORDS", (sh_list){0});
    sh_set("COMP_CWORD", "-1");
    sh_set("COMP_LINE", "");
    sh_set("COMP_POINT", "0");
    sh_call_function(sh_intern(name), (char *[]){"compgen", (char *)prefix, "", NULL}, 3);
    sh_expand_fields(out, sh_scratch_word("\"${COMPREPLY[@]}\"", SH_AS_WORD));
    static const char *const used[] = {"COMP_WORDS", "COMP_CWORD", "COMP_LINE", "COMP_POINT", "COMPREPLY"};
    for (size_t i = 0; i < SH_COUNT(used); i++) sh_unset(used[i]);
}

static void add_output(sh_list *out, const char *command, const char *prefix) {
    char *rest = sh_copy(sh_expand_string(
        sh_scratch_word(sh_format("$(%s compgen %s '')", command, sh_quote_single(prefix)), SH_AS_WORD)));
    for (const char *line; (line = strsep(&rest, "\n")) != NULL;)
        if (*line) sh_push(out, line);
}

/* In a filter, & stands for the word that is being completed. */
static const char *filled_in(const char *filter, const char *word) {
    sh_text text = {0};
    for (; *filter; filter++) {
        if (*filter == '\\' && filter[1] == '&')
            sh_addc(&text, *++filter);
        else if (*filter == '&' && *word)
            sh_adds(&text, sh_quote_backslash(word));
        else
            sh_addc(&text, *filter);
    }
    return sh_string(&text);
}

static sh_list decorate(const sh_call *call, sh_list found, const char *prefix) {
    const char *filter = sh_value(call, 'X'), *before = sh_value(call, 'P'), *after = sh_value(call, 'S');
    if (filter) filter = filled_in(filter, prefix);
    bool keeps = filter && *filter == '!' && (filter[1] != '(' || !sh.options[SH_EXTGLOB]);
    sh_list kept = {0};
    for (size_t i = 0; i < found.count; i++)
        if (!filter || sh_match(filter + keeps, found.items[i], sh_match_flags()) == keeps)
            sh_push(&kept, sh_format("%s%s%s", before ? before : "", found.items[i], after ? after : ""));
    return kept;
}

static int run_compgen(sh_call *call) {
    const char *prefix = call->count ? call->args[0] : "";
    sh_list found = {0};
    if (!add_actions(&found, call, prefix)) return SH_USAGE;
    if (sh_has(call, 'G')) add_matching(&found, sh_glob(sh_value(call, 'G')), "");
    if (sh_has(call, 'W')) add_words(&found, sh_value(call, 'W'), prefix);
    if (sh_has(call, 'F')) add_replies(&found, sh_value(call, 'F'), prefix);
    if (sh_has(call, 'C')) add_output(&found, sh_value(call, 'C'), prefix);
    found = decorate(call, found, prefix);
    if (sh_was_given(call, "-o", "plusdirs") || (!found.count && sh_was_given(call, "-o", "dirnames")))
        add_folders(&found, prefix);
    if (!found.count && sh_was_given(call, "-o", "default")) add_files(&found, prefix);
    for (size_t i = 0; i < found.count && !sh.unwind; i++) sh_put_line(found.items[i]);
    return call->on && !found.count;
}

static int refuse_editing(sh_call *call) { return (void)call, sh_fail("this shell has no line editing"); }

const sh_builtin sh_completion_builtins[] = {
    {"compgen", run_compgen, SH_COMPLETION_OPTIONS, "compgen [-abcdefgjksuv] " SH_COMPLETION_USAGE " [word]",
     "List the names or words that begin with WORD."},
    {"bind", refuse_editing, NULL, "bind [option ...]", "Needs a terminal, which there is not."},
    {0},
};
