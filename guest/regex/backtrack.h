/* Backtracking, for groups and for what no automaton can match. It first tries with no bookkeeping. If that proves
 * slow it starts again and remembers where it has failed, which takes linear time unless groups are referred to. */
#ifndef NC_REGEX_BACKTRACK_H
#define NC_REGEX_BACKTRACK_H

#include "regex/tree.h"

typedef struct nc_rx_matcher nc_rx_matcher;

nc_rx_matcher *nc_rx_matcher_new(nc_rx_tree *tree);
/* Accepts NULL. */
void nc_rx_matcher_free(nc_rx_matcher *matcher);

/* These return the start and the end of the match and of each group, NULL where unset. They last until the next call.
 * The first finds the groups of a known match, and the second searches, and returns NULL if there is no match. */
const char *const *nc_rx_find_groups(nc_rx_matcher *matcher, nc_span text, const char *start, const char *end);
const char *const *nc_rx_find_match(nc_rx_matcher *matcher, nc_span text, const char *from, bool any_will_do);

#endif
