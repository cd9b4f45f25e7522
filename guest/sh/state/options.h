/* The options of `set -o` and of `shopt`. */
#ifndef SH_STATE_OPTIONS_H
#define SH_STATE_OPTIONS_H

#include "sh/base/memory.h"

/* Those of `set` end with SH_XTRACE.
 * SH_INERT is for those that concern only an interactive shell, where there is nothing for them to change.
 * SH_FIXED is for those that keep their first value, because the other is not implemented. */
typedef enum {
    SH_ALLEXPORT,
    SH_BRACEEXPAND,
    SH_ERREXIT,
    SH_ERRTRACE,
    SH_FUNCTRACE,
    SH_HASHALL,
    SH_HISTORY,
    SH_KEYWORD,
    SH_NOCLOBBER,
    SH_NOEXEC,
    SH_NOGLOB,
    SH_NOUNSET,
    SH_ONECMD,
    SH_PHYSICAL,
    SH_PIPEFAIL,
    SH_POSIX,
    SH_VERBOSE,
    SH_XTRACE,
    SH_CDABLE_VARS,
    SH_CHECKHASH,
    SH_DOTGLOB,
    SH_EXECFAIL,
    SH_EXPAND_ALIASES,
    SH_EXTDEBUG,
    SH_EXTGLOB,
    SH_FAILGLOB,
    SH_GLOBSKIPDOTS,
    SH_GLOBSTAR,
    SH_INHERIT_ERREXIT,
    SH_LASTPIPE,
    SH_LOCALVAR_INHERIT,
    SH_LOCALVAR_UNSET,
    SH_NOCASEGLOB,
    SH_NOCASEMATCH,
    SH_NULLGLOB,
    SH_PATSUB_REPLACEMENT,
    SH_SHIFT_VERBOSE,
    SH_SOURCEPATH,
    SH_VARREDIR_CLOSE,
    SH_XPG_ECHO,
    SH_ASSOC_EXPAND_ONCE,
    SH_PROMPTVARS,
    SH_GNU_ERRFMT,
    SH_LOGIN_SHELL,
    SH_RESTRICTED_SHELL, /* it was started so */
    SH_RESTRICTED,
    SH_OPTION_COUNT,
    SH_INERT,
    SH_FIXED
} sh_option_id;

typedef struct {
    const char *name;
    sh_option_id id;
    char letter;
    bool is_default;
} sh_option;

/* Each is in the order that bash lists it, and ends with a row that has no name. */
extern const sh_option sh_set_options[], sh_shopt_options[];

void sh_reset_options(void);
const sh_option *sh_find_option(const sh_option *table, const char *name);
const sh_option *sh_find_option_letter(char letter);
bool sh_option_is_on(const sh_option *option);
/* Reports an option that is not implemented. */
bool sh_set_option(const sh_option *option, bool is_on);
/* For `set -r`, which cannot be undone. */
void sh_restrict(void);
/* The value of $-. */
char *sh_option_letters(void);
/* Those that are on, between colons. */
char *sh_option_names(const sh_option *table);

#endif
