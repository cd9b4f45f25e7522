/* The parser for Perl's syntax, as PCRE2 has it, and for the part of it that ripgrep has. */
#ifndef NC_REGEX_PERL_PARSER_H
#define NC_REGEX_PERL_PARSER_H

#include "regex/tree.h"

/* What (?i) and its like set, until the end of their group. */
typedef struct {
    bool folds, is_multiline, is_dotall, is_spaced, is_ungreedy, skips_captures, is_unicode;
} nc_perl_modes;

/* A reference to a group, which may come later in the pattern. */
typedef struct {
    nc_rx_node *node;
    nc_span name;
} nc_perl_reference;

typedef struct {
    nc_rx_tree *tree;
    const char *start, *at, *end;
    const char *mark; /* where the construct being parsed began */
    nc_regex_report *report;
    nc_perl_modes modes;
    bool is_rust, is_quoting;
    size_t first_group;
    int depth;
    NC_LIST(nc_perl_reference) references;
} nc_perl_parser;

/* Reports in the words of PCRE2 or of ripgrep, and returns NULL. Without words of its own, ripgrep has PCRE2's. */
void *nc_perl_fail(nc_perl_parser *p, const char *pcre_words, const char *rust_words);

static inline bool nc_perl_sees(const nc_perl_parser *p, const char *text) {
    return (size_t)(p->end - p->at) >= strlen(text) && memcmp(p->at, text, strlen(text)) == 0;
}

static inline bool nc_perl_take(nc_perl_parser *p, const char *text) {
    if (!nc_perl_sees(p, text)) return false;
    p->at += strlen(text);
    return true;
}

uint32_t nc_perl_take_char(nc_perl_parser *p);
/* Returns -1 if there are no digits. */
int32_t nc_perl_take_number(nc_perl_parser *p, int base, int most_digits);

/* These follow a backslash. The first returns false, having taken nothing, if the escape is not a class. */
bool nc_perl_parse_class_escape(nc_perl_parser *p, nc_rx_set *set);
bool nc_perl_parse_char_escape(nc_perl_parser *p, uint32_t *character);
/* This follows the opening bracket. */
nc_rx_node *nc_perl_parse_bracket(nc_perl_parser *p);

#endif
