/* The `host` and `under` tests. We do not know which URL parser or file system the handler uses, so text that two of
 * them could read differently is undecided. */
#ifndef NC_GATE_LOCATION_H
#define NC_GATE_LOCATION_H

#include "base/str.h"

/* In this order "and" is the minimum and "or" the maximum. */
typedef enum { NC_NO, NC_UNDECIDED, NC_YES } nc_truth;

static inline nc_truth nc_truth_of(bool holds) { return holds ? NC_YES : NC_NO; }
static inline nc_truth nc_truth_not(nc_truth truth) { return (nc_truth)(NC_YES - truth); }

/* Longer URLs and paths are undecided, which bounds the work. */
enum { NC_LOCATION_MAX = 1 << 16 };

/* A name, *.name for its subdomains, an IPv4 address, or an IPv6 address in brackets. */
bool nc_host_pattern_is_valid(nacre_str pattern);
nc_truth nc_host_matches(nacre_str pattern, nacre_str url);

/* A path, or a URL without a query. */
bool nc_root_is_valid(nacre_str root);
nc_truth nc_is_under(nacre_str root, nacre_str location);

#endif
