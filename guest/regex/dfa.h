/* A deterministic automaton whose states are made as the text reaches them, and forgotten when they grow too many. */
#ifndef NC_REGEX_DFA_H
#define NC_REGEX_DFA_H

#include "regex/literal.h"

typedef struct nc_rx_dfa nc_rx_dfa;

nc_rx_dfa *nc_rx_dfa_new(nc_rx_tree *tree, const nc_rx_literal *literal, bool is_backward);
/* Accepts NULL. */
void nc_rx_dfa_free(nc_rx_dfa *dfa);

/* Returns the end of the first match that starts at or after `at`, or NULL. With `any_will_do`, it is the earliest
 * place where some match ends. */
const char *nc_rx_dfa_find_end(nc_rx_dfa *dfa, nc_span text, const char *at, bool any_will_do);
/* For a backward automaton: returns the start of the longest match that ends at `at` and starts at or after `from`. */
const char *nc_rx_dfa_find_start(nc_rx_dfa *dfa, nc_span text, const char *from, const char *at);

#endif
