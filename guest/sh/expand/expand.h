/* Expansion of words, arithmetic and patterns. Results are in the scratch arena or borrow from the tree.
 * After a failure, which is reported here, sh.unwind is set and the result is empty. */
#ifndef SH_EXPAND_EXPAND_H
#define SH_EXPAND_EXPAND_H

#include "sh/state/shell.h"

/* Everything: braces, substitutions, splitting and globs. */
void sh_expand_fields(sh_list *out, sh_word *word);
sh_list sh_expand_words(sh_word *words);
/* These neither split nor glob. In the last two, what was quoted matches only itself. */
const char *sh_expand_string(sh_word *word);
const char *sh_expand_pattern(sh_word *word);
const char *sh_expand_regex(sh_word *word);
const char *sh_expand_arithmetic(sh_word *word);
const char *sh_expand_prompt(const char *text);
const char *sh_abbreviate_home(const char *path);
/* The folder that ~name stands for, or NULL. */
const char *sh_expand_tilde(const char *name);
/* Empty if the text has no braces to expand. */
sh_list sh_expand_braces(const char *text);
sh_list sh_list_folder(const char *path);
/* Whether bash would look for files. It does not check that brackets make a set. */
bool sh_is_glob(const char *pattern);
/* The sorted paths that match. */
sh_list sh_glob(const char *pattern);

/* These report a failure but need not unwind, since (( )) and `let` go on after one. */
bool sh_evaluate(int64_t *out, const char *text);
bool sh_evaluate_word(int64_t *out, sh_word *word);
/* Reports a variable that is not set under `set -u`, or by ${name?message}, and ends the shell. */
void sh_fail_unset(const char *name, const char *message);

/* With the last, sh_pattern_width() takes the inside of a group, and gives only an upper bound. */
enum { SH_MATCH_EXTENDED = 1, SH_MATCH_ANY_CASE = 2, SH_MATCH_ALTERNATIVES = 4 };
static inline unsigned sh_match_flags(void) {
    return (sh.options[SH_EXTGLOB] ? SH_MATCH_EXTENDED : 0) | (sh.options[SH_NOCASEMATCH] ? SH_MATCH_ANY_CASE : 0);
}
bool sh_match_span(const char *pattern, const char *text, const char *end, unsigned flags);
static inline bool sh_match(const char *pattern, const char *text, unsigned flags) {
    return sh_match_span(pattern, text, text + strlen(text), flags);
}
bool sh_has_wildcards(const char *pattern);
/* The number of characters in every match, or -1 if it varies. */
int sh_pattern_width(const char *pattern, unsigned flags);
char *sh_unescape(const char *pattern);

/* Whether the character at `at` is one of `set`. */
bool sh_is_char_of(const char *at, const char *set);

#endif
