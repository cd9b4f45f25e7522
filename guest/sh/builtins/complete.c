/* complete and compopt. A script's shell never completes anything, so they keep what they are told, to print it. */
#include "sh/builtins/builtin.h"

static const char *const switches[] = {"bashdefault", "default", "dirnames", "filenames",
                                       "noquote",     "nosort",  "nospace",  "plusdirs"};

/* Each value is a sign for each switch, and then the other options as they are printed. */
static sh_array *specifications;

static sh_list names_of(const sh_call *call) {
    sh_list names = {0};
    if (!specifications) specifications = sh_array_new(true);
    for (const char *letter = "DEI"; *letter && !names.count; letter++)
        if (sh_has(call, *letter)) sh_push(&names, sh_format("-%c", *letter));
    return names.count ? names : (sh_list){call->args, call->count};
}

static bool apply_switches(char *signs, const sh_call *call) {
    const char *last = sh_has(call, 'o') || sh_has_plus(call, 'o') ? call->values['o' - 'A'] : NULL;
    bool is_known = !last;
    for (size_t i = 0; i < SH_COUNT(switches); i++) {
        is_known = is_known || sh_equal(last, switches[i]);
        if (sh_was_given(call, "-o", switches[i])) signs[i] = '-';
        if (sh_was_given(call, "+o", switches[i])) signs[i] = '+';
    }
    return is_known || !sh_fail("%s: invalid option name", last);
}

static void print_specification(const sh_call *call, const char *name, const char *specification) {
    bool is_whole = sh_equal(call->builtin->name, "complete");
    sh_printf("%s ", call->builtin->name);
    for (size_t i = 0; i < SH_COUNT(switches); i++)
        if (!is_whole || specification[i] == '-') sh_printf("%co %s ", specification[i], switches[i]);
    sh_printf("%s%s\n", is_whole ? specification + SH_COUNT(switches) : "", sh_quote_if_needed(name));
}

static int specify(const sh_call *call, sh_list names) {
    sh_text text = {0};
    sh_add_repeated(&text, '+', SH_COUNT(switches));
    if (!apply_switches(text.ptr, call) || !sh_describe_actions(&text, call)) return SH_USAGE;
    if (!names.count) return sh_usage(call);
    for (const char *letter = "GWPSXCF"; *letter; letter++) {
        const char *value = sh_value(call, *letter);
        if (value)
            sh_addf(&text, "-%c %s ", *letter, *letter == 'F' ? sh_quote_if_needed(value) : sh_quote_single(value));
    }
    for (size_t i = 0; i < names.count; i++)
        sh_array_set(specifications, (sh_key){.name = names.items[i]}, sh_string(&text));
    return 0;
}

static int run_complete(sh_call *call) {
    sh_list names = names_of(call);
    bool prints = sh_has(call, 'p') || (!call->on && !names.count);
    int status = 0;
    if (!prints && !sh_has(call, 'r')) return specify(call, names);
    if (!names.count) names = sh_array_keys(specifications);
    for (size_t i = 0; i < names.count; i++) {
        sh_key key = {.name = names.items[i]};
        const char *known = sh_array_get(specifications, key);
        if (!known)
            status = sh_fail("%s: no completion specification", key.name);
        else if (prints)
            print_specification(call, key.name, known);
        else
            sh_array_remove(specifications, key);
    }
    return status;
}

static int run_compopt(sh_call *call) {
    sh_list names = names_of(call);
    int status = 0;
    if (!apply_switches((char[SH_COUNT(switches)]){0}, call)) return SH_USAGE;
    if (!names.count) return sh_fail("not currently executing completion function");
    for (size_t i = 0; i < names.count; i++) {
        sh_key key = {.name = names.items[i]};
        const char *known = sh_array_get(specifications, key);
        if (!known) {
            status = sh_fail("%s: no completion specification", key.name);
            continue;
        }
        char *changed = sh_copy(known);
        apply_switches(changed, call);
        sh_array_set(specifications, key, changed);
        if (!sh_has(call, 'o') && !sh_has_plus(call, 'o')) print_specification(call, key.name, changed);
    }
    return status;
}

const sh_builtin sh_specification_builtins[] = {
    {"complete", run_complete, "prDEI" SH_COMPLETION_OPTIONS,
     "complete [-abcdefgjksuv] [-pr] [-DEI] " SH_COMPLETION_USAGE " [name ...]",
     "Record or show how commands would be completed."},
    {"compopt", run_compopt, "+DEIo:", "compopt [-o|+o option] [-DEI] [name ...]",
     "Change or show the options that complete recorded."},
    {0},
};
