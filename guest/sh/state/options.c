#include "sh/state/shell.h"

const sh_option sh_set_options[] = {
    {"allexport", SH_ALLEXPORT, 'a'},
    {"braceexpand", SH_BRACEEXPAND, 'B', true},
    {"emacs", SH_INERT},
    {"errexit", SH_ERREXIT, 'e'},
    {"errtrace", SH_ERRTRACE, 'E'},
    {"functrace", SH_FUNCTRACE, 'T'},
    {"hashall", SH_HASHALL, 'h', true},
    {"histexpand", SH_INERT, 'H'},
    {"history", SH_HISTORY},
    {"ignoreeof", SH_INERT},
    {"interactive-comments", SH_INERT, 0, true},
    {"keyword", SH_KEYWORD, 'k'},
    {"monitor", SH_INERT, 'm'},
    {"noclobber", SH_NOCLOBBER, 'C'},
    {"noexec", SH_NOEXEC, 'n'},
    {"noglob", SH_NOGLOB, 'f'},
    {"nolog", SH_INERT},
    {"notify", SH_INERT, 'b'},
    {"nounset", SH_NOUNSET, 'u'},
    {"onecmd", SH_ONECMD, 't'},
    {"physical", SH_PHYSICAL, 'P'},
    {"pipefail", SH_PIPEFAIL},
    {"posix", SH_POSIX},
    {"privileged", SH_INERT, 'p'},
    {"verbose", SH_VERBOSE, 'v'},
    {"vi", SH_INERT},
    {"xtrace", SH_XTRACE, 'x'},
    {0},
};

const sh_option sh_shopt_options[] = {
    {"autocd", SH_INERT},
    {"assoc_expand_once", SH_ASSOC_EXPAND_ONCE},
    {"cdable_vars", SH_CDABLE_VARS},
    {"cdspell", SH_INERT},
    {"checkhash", SH_CHECKHASH},
    {"checkjobs", SH_INERT},
    {"checkwinsize", SH_INERT, 0, true},
    {"cmdhist", SH_INERT, 0, true},
    {"compat31", SH_FIXED},
    {"compat32", SH_FIXED},
    {"compat40", SH_FIXED},
    {"compat41", SH_FIXED},
    {"compat42", SH_FIXED},
    {"compat43", SH_FIXED},
    {"compat44", SH_FIXED},
    {"complete_fullquote", SH_INERT, 0, true},
    {"direxpand", SH_INERT},
    {"dirspell", SH_INERT},
    {"dotglob", SH_DOTGLOB},
    {"execfail", SH_EXECFAIL},
    {"expand_aliases", SH_EXPAND_ALIASES},
    {"extdebug", SH_EXTDEBUG},
    {"extglob", SH_EXTGLOB},
    {"extquote", SH_FIXED, 0, true},
    {"failglob", SH_FAILGLOB},
    {"force_fignore", SH_INERT, 0, true},
    {"globasciiranges", SH_INERT, 0, true},
    {"globskipdots", SH_GLOBSKIPDOTS, 0, true},
    {"globstar", SH_GLOBSTAR},
    {"gnu_errfmt", SH_GNU_ERRFMT},
    {"histappend", SH_INERT},
    {"histreedit", SH_INERT},
    {"histverify", SH_INERT},
    {"hostcomplete", SH_INERT, 0, true},
    {"huponexit", SH_INERT},
    {"inherit_errexit", SH_INHERIT_ERREXIT},
    {"interactive_comments", SH_INERT, 0, true},
    {"lastpipe", SH_LASTPIPE},
    {"lithist", SH_INERT},
    {"localvar_inherit", SH_LOCALVAR_INHERIT},
    {"localvar_unset", SH_LOCALVAR_UNSET},
    {"login_shell", SH_LOGIN_SHELL},
    {"mailwarn", SH_INERT},
    {"no_empty_cmd_completion", SH_INERT},
    {"nocaseglob", SH_NOCASEGLOB},
    {"nocasematch", SH_NOCASEMATCH},
    {"noexpand_translation", SH_INERT},
    {"nullglob", SH_NULLGLOB},
    {"patsub_replacement", SH_PATSUB_REPLACEMENT, 0, true},
    {"progcomp", SH_INERT, 0, true},
    {"progcomp_alias", SH_INERT},
    {"promptvars", SH_PROMPTVARS, 0, true},
    {"restricted_shell", SH_RESTRICTED_SHELL},
    {"shift_verbose", SH_SHIFT_VERBOSE},
    {"sourcepath", SH_SOURCEPATH, 0, true},
    {"varredir_close", SH_VARREDIR_CLOSE},
    {"xpg_echo", SH_XPG_ECHO},
    {0},
};

enum { SET_COUNT = SH_COUNT(sh_set_options) };
static bool inert_values[SET_COUNT + SH_COUNT(sh_shopt_options)];

static bool *value_of(const sh_option *option) {
    if (option->id < SH_OPTION_COUNT) return &sh.options[option->id];
    bool is_set = option >= sh_set_options && option < sh_set_options + SET_COUNT;
    return &inert_values[is_set ? option - sh_set_options : SET_COUNT + (option - sh_shopt_options)];
}

void sh_reset_options(void) {
    sh.options[SH_RESTRICTED] = false;
    for (const sh_option *option = sh_set_options; option->name; option++) *value_of(option) = option->is_default;
    for (const sh_option *option = sh_shopt_options; option->name; option++) *value_of(option) = option->is_default;
}

const sh_option *sh_find_option(const sh_option *table, const char *name) {
    while (table->name && !sh_equal(table->name, name)) table++;
    return table->name ? table : NULL;
}

const sh_option *sh_find_option_letter(char letter) {
    const sh_option *option = sh_set_options;
    while (option->name && option->letter != letter) option++;
    return option->name ? option : NULL;
}

bool sh_option_is_on(const sh_option *option) { return *value_of(option); }

bool sh_set_option(const sh_option *option, bool is_on) {
    /* These only tell how the shell was started. */
    if (option->id == SH_LOGIN_SHELL || option->id == SH_RESTRICTED_SHELL) return true;
    if (option->id == SH_FIXED && is_on != option->is_default)
        return !sh_fail("%s: changing this option is not supported", option->name);
    if (option->id == SH_POSIX && is_on != sh.options[SH_POSIX])
        sh.options[SH_EXPAND_ALIASES] = sh.options[SH_SHIFT_VERBOSE] = is_on;
    if (option->id == SH_POSIX && is_on) sh.options[SH_INHERIT_ERREXIT] = true;
    if (option->id == SH_EXTDEBUG) sh.options[SH_FUNCTRACE] = sh.options[SH_ERRTRACE] = is_on;
    if (is_on && (sh_equal(option->name, "vi") || sh_equal(option->name, "emacs")))
        *value_of(sh_find_option(sh_set_options, *option->name == 'v' ? "emacs" : "vi")) = false;
    *value_of(option) = is_on;
    return true;
}

void sh_restrict(void) {
    static const char *const fixed[] = {"SHELL", "PATH", "HISTFILE", "ENV", "BASH_ENV"};
    for (size_t i = 0; i < SH_COUNT(fixed); i++) sh_add_attributes(sh_bind(sh_intern(fixed[i]), NULL), SH_READONLY);
    sh.options[SH_RESTRICTED] = true;
}

static bool is_letter_on(char letter) {
    if (letter == 'i') return sh.is_interactive;
    return letter == 'r' ? sh.options[SH_RESTRICTED] : sh_option_is_on(sh_find_option_letter(letter));
}

char *sh_option_letters(void) {
    sh_text letters = {0};
    for (const char *letter = "abefhikmnprtuvxBCEHPT"; *letter; letter++)
        if (is_letter_on(*letter)) sh_addc(&letters, *letter);
    if (sh.input_flag) sh_addc(&letters, sh.input_flag);
    return sh_string(&letters);
}

char *sh_option_names(const sh_option *table) {
    sh_list names = {0};
    for (; table->name; table++)
        if (sh_option_is_on(table)) sh_push(&names, table->name);
    return sh_join(names.items, names.count, ":");
}
