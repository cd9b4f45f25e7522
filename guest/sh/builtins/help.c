/* help. */
#include "sh/builtins/builtin.h"

enum { LINE_WIDTH = 100 };

void sh_print_help(const sh_builtin *builtin) {
    sh_printf("%s: %s\n    %s\n", builtin->name, builtin->usage, builtin->summary);
}

static bool is_builtin(sh_symbol *symbol) { return symbol->builtin != NULL; }

static void print_names(const char *title, sh_list names) {
    size_t column = LINE_WIDTH;
    sh_printf("\n%s:", title);
    for (size_t i = 0; i < names.count; i++) {
        column += strlen(names.items[i]) + 1;
        if (column > LINE_WIDTH) column = strlen(names.items[i]) + 2, sh_printf("\n ");
        sh_printf(" %s", names.items[i]);
    }
    sh_put_line("");
}

static int print_overview(void) {
    sh_put_line("Nacre's shell: the language of bash 5.2, in a sandbox. /workspace and /tmp are writable.\n"
                "Use `help BUILTIN`, `PROGRAM --help`, and `tool --list` for the tools that were granted.");
    print_names("Builtins", sh_names_where(is_builtin));
    print_names("Programs", sh_list_folder("/usr/bin"));
    return 0;
}

static int explain(const sh_call *call, const char *topic) {
    sh_list names = sh_names_where(is_builtin);
    const char *pattern = sh_intern(topic)->builtin || sh_has_wildcards(topic) ? topic : sh_format("%s*", topic);
    int status = 1;
    for (size_t i = 0; i < names.count; i++) {
        const sh_builtin *builtin = sh_intern(names.items[i])->builtin;
        if (!sh_match(pattern, builtin->name, 0)) continue;
        status = 0;
        if (sh_has(call, 's'))
            sh_printf("%s: %s\n", builtin->name, builtin->usage);
        else if (sh_has(call, 'd'))
            sh_printf("%s - %s\n", builtin->name, builtin->summary);
        else
            sh_print_help(builtin);
    }
    if (status && sh_is_reserved_word(topic)) return sh_printf("%s: a keyword, which works as in bash 5.2\n", topic), 0;
    return status ? sh_fail("no help topics match `%s'.  Try `help' or `%s --help'.", topic, topic) : 0;
}

static int run_help(sh_call *call) {
    int status = call->count ? 1 : print_overview();
    while (call->count) status &= explain(call, sh_shift(call));
    return status;
}

const sh_builtin sh_help_builtins[] = {
    {"help", run_help, "dms", "help [-dms] [pattern ...]", "List the commands, or describe builtins."},
    {0},
};
