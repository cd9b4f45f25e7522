/* set, shopt and getopts. */
#include "sh/builtins/builtin.h"

static void print_option(const sh_option *option, bool is_shopt, bool as_command) {
    bool is_on = sh_option_is_on(option);
    if (!as_command)
        sh_printf("%-15s\t%s\n", option->name, is_on ? "on" : "off");
    else if (is_shopt)
        sh_printf("shopt -%c %s\n", is_on ? 's' : 'u', option->name);
    else
        sh_printf("set %co %s\n", is_on ? '-' : '+', option->name);
}

static bool is_listed(sh_symbol *symbol) { return symbol->variable != NULL; }

static int print_variables(void) {
    sh_list names = sh_names_where(is_listed);
    for (size_t i = 0; i < names.count; i++) {
        const sh_variable *variable = sh_find(sh_intern(names.items[i]));
        if (variable->array)
            sh_printf("%s=%s\n", names.items[i], sh_describe_value(variable));
        else if (variable->value.ptr)
            sh_printf("%s=%s\n", names.items[i], variable->value.len ? sh_quote_if_needed(variable->value.ptr) : "");
    }
    if (!sh.options[SH_POSIX]) sh_print_functions();
    return 0;
}

static int apply_named(sh_call *call, bool is_on) {
    if (!call->count || !**call->args || sh_is_one_of(**call->args, "-+")) {
        for (const sh_option *option = sh_set_options; option->name; option++) print_option(option, false, !is_on);
        return 0;
    }
    const char *name = sh_shift(call);
    const sh_option *option = sh_find_option(sh_set_options, name);
    if (!option) return sh_fail("%s: invalid option name", name), SH_USAGE;
    return sh_set_option(option, is_on) ? 0 : SH_USAGE;
}

static int apply_cluster(sh_call *call, const char *word) {
    for (const char *at = word + 1; *at; at++)
        if (*at == 'r' ? *word == '+' && sh.options[SH_RESTRICTED] : *at != 'o' && !sh_find_option_letter(*at))
            return sh_bad_option(call, (char[]){*word, *at, 0}) - (*at == 'r');
    int status = 0;
    for (const char *at = word + 1; *at && !status; at++) {
        if (*at == 'o')
            status = apply_named(call, *word == '-');
        else if (*at == 'r' && *word == '-')
            sh_restrict();
        else if (*at != 'r' && !sh_set_option(sh_find_option_letter(*at), *word == '-'))
            status = SH_USAGE;
    }
    return status;
}

static int run_set(sh_call *call) {
    bool sets_arguments = false;
    if (!call->count) return print_variables();
    while (call->count && sh_is_one_of(**call->args, "-+")) {
        const char *word = sh_shift(call);
        if (sh_equal(word, "-")) sh.options[SH_XTRACE] = sh.options[SH_VERBOSE] = false;
        sets_arguments = sh_equal(word, "--");
        if (sets_arguments || sh_equal(word, "-")) break;
        int status = apply_cluster(call, word);
        if (status) return sh_fail_special(status);
    }
    if (sets_arguments || call->count) sh_arguments_set(&sh.arguments, call->args, call->count);
    return 0;
}

static int run_shopt(sh_call *call) {
    bool is_shopt = !sh_has(call, 'o'), sets = sh_has(call, 's'), changes = sets || sh_has(call, 'u');
    const sh_option *table = is_shopt ? sh_shopt_options : sh_set_options;
    int status = 0;
    if (sets && sh_has(call, 'u')) return sh_fail("cannot set and unset shell options simultaneously");
    for (const sh_option *option = table; !call->count && !sh_has(call, 'q') && option->name; option++)
        if (!changes || sh_option_is_on(option) == sets) print_option(option, is_shopt, sh_has(call, 'p'));
    for (const char *name; (name = sh_shift(call)) != NULL;) {
        const sh_option *option = sh_find_option(table, name);
        if (!option)
            status |= sh_fail("%s: invalid %soption name", name, is_shopt ? "shell " : "") && (is_shopt || !changes);
        else
            status |= changes ? !sh_set_option(option, sets) : !sh_option_is_on(option);
        if (option && !changes && !sh_has(call, 'q')) print_option(option, is_shopt, sh_has(call, 'p'));
    }
    return status;
}

typedef struct {
    char letter;
    const char *value;
} parsed_option;

static parsed_option refuse(char letter, bool is_silent, bool lacks_value) {
    const char *speaks = sh_get("OPTERR");
    if (is_silent) return (parsed_option){lacks_value ? ':' : '?', sh_slice(&letter, 1)};
    if (!speaks || !sh_equal(speaks, "0"))
        sh_print_error("%s: %s -- %c", sh.name, lacks_value ? "option requires an argument" : "illegal option", letter);
    return (parsed_option){'?'};
}

/* `index` counts from 1. The letter is NUL at the end of the options. */
static parsed_option next_option(const char *known, sh_list words, int64_t *index, int *offset) {
    const char *word = *index <= words.count ? words.items[*index - 1] : "";
    if (*index > words.count) *index = words.count + 1;
    if ((size_t)*offset >= strlen(word)) *offset = 0;
    if (!*offset && (word[0] != '-' || !word[1])) return (parsed_option){0};
    if (!*offset && sh_equal(word, "--")) return ++*index, (parsed_option){0};
    const char *at = word + (*offset ? *offset : 1), *found = *at == ':' ? NULL : strchr(known, *at);
    bool takes_value = found && found[1] == ':';
    *offset = at[1] && !takes_value ? (int)(at + 1 - word) : 0;
    *index += !*offset;
    if (!found || (takes_value && !at[1] && *index > words.count)) return refuse(*at, *known == ':', takes_value);
    if (!takes_value) return (parsed_option){*at};
    return (parsed_option){*at, at[1] ? at + 1 : words.items[(*index)++ - 1]};
}

static int run_getopts(sh_call *call) {
    if (call->count < 2) return sh_usage(call);
    const char *known = sh_shift(call), *name = sh_shift(call), *position = sh_get("OPTIND");
    sh_list words =
        call->count ? (sh_list){call->args, call->count} : (sh_list){sh.arguments.items, sh.arguments.count};
    int64_t index;
    int offset = sh.option_offset;
    if (!position || !sh_parse_integer(&index, position) || index < 1) index = 1;
    parsed_option option = next_option(known, words, &index, &offset);
    sh_set("OPTIND", sh_decimal(index));
    sh.option_offset = offset;
    if (option.value)
        sh_set("OPTARG", option.value);
    else
        sh_unset("OPTARG");
    if (sh_set(name, option.letter ? (char[]){option.letter, 0} : "?")) return !option.letter;
    return option.letter && sh_is_name(name) ? SH_USAGE : 1;
}

const sh_builtin sh_set_builtins[] = {
    {"set", run_set, NULL, "set [-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]",
     "Change options or the positional parameters, or list the variables.", SH_SPECIAL},
    {"shopt", run_shopt, "pqsuo", "shopt [-pqsu] [-o] [optname ...]", "Set (-s), unset (-u) or show shell options."},
    {"getopts", run_getopts, "", "getopts optstring name [arg ...]",
     "Read the next option into NAME, with OPTARG and OPTIND."},
    {0},
};
