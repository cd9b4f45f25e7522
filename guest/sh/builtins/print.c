/* echo, and printf's place in the table. */
#include "sh/builtins/builtin.h"

static bool is_echo_option(const char *word) { return word[0] == '-' && word[1] && !word[1 + strspn(word + 1, "neE")]; }

static int run_echo(sh_call *call) {
    bool has_escapes = sh.options[SH_XPG_ECHO], has_newline = true;
    while (call->count && is_echo_option(call->args[0]) && !(sh.options[SH_XPG_ECHO] && sh.options[SH_POSIX])) {
        for (const char *letter = sh_shift(call) + 1; *letter; letter++) {
            if (*letter == 'n')
                has_newline = false;
            else
                has_escapes = *letter == 'e';
        }
    }
    for (size_t i = 0; i < call->count; i++) {
        if (i) sh_addc(&sh.out, ' ');
        if (!has_escapes)
            sh_adds(&sh.out, call->args[i]);
        else if (!sh_add_unescaped(&sh.out, call->args[i], sh.is_program ? SH_ESCAPE_ARGUMENT : SH_ESCAPE_ECHO))
            return 0;
    }
    if (has_newline) sh_addc(&sh.out, '\n');
    return 0;
}

const sh_builtin sh_print_builtins[] = {
    {"echo", run_echo, NULL, "echo [-neE] [arg ...]",
     "Print the arguments. -n leaves out the newline, and -e reads backslash escapes.",
     SH_HAS_NO_EFFECT | SH_IGNORES_HELP},
    {"printf", sh_run_printf, "v:", "printf [-v var] format [arguments]",
     "Print the arguments by a format, which also has %b, %q and %(...)T.", SH_HAS_NO_EFFECT},
    {0},
};
