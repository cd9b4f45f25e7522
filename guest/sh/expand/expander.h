/* What the expansion of words and that of parameters share. */
#ifndef SH_EXPAND_EXPANDER_H
#define SH_EXPAND_EXPANDER_H

#include "sh/expand/expand.h"

typedef enum { SH_TO_FIELDS, SH_TO_STRING, SH_TO_PATTERN, SH_TO_REGEX, SH_TO_REPLACEMENT } sh_goal;

/* A stretch of a field that was quoted. */
typedef struct sh_span {
    size_t start, end;
    struct sh_span *next;
} sh_span;

typedef struct {
    sh_goal goal;
    sh_list *fields;
    sh_text text;
    sh_span *first_quoted, *last_quoted;
    bool has_field; /* even if it is empty */
    bool may_glob;
    bool follows_space;   /* white space ended the last field, and one more separator belongs with it */
    bool has_empty_list;  /* "$@" had no items, so its quotes make no field */
    bool splits_literals; /* as in ${name:-a b} */
} sh_expander;

void sh_emit(sh_expander *x, const char *text, bool is_quoted);
/* `all` is '@' or '*'. */
void sh_emit_list(sh_expander *x, sh_list items, char all, bool is_quoted);
void sh_emit_operand(sh_expander *x, sh_word *word);
void sh_emit_parameter(sh_expander *x, const sh_part *part);
const char *sh_expand_to(sh_goal goal, sh_word *word);
/* What "$*" puts between items. */
const char *sh_list_separator(void);

/* An operator that changes each string by itself, with its operands expanded. */
typedef struct {
    const sh_parameter *parameter;
    const char *pattern, *replacement;
} sh_edit;

sh_edit sh_edit_prepare(const sh_parameter *parameter);
const char *sh_edit_apply(const sh_edit *edit, const char *value);

#endif
