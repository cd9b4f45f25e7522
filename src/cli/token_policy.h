/* The policy of a token's new block, from a file and options. */
#ifndef NC_CLI_TOKEN_POLICY_H
#define NC_CLI_TOKEN_POLICY_H

#include "serve/token.h"

typedef struct {
    const char *file;                           /* may be NULL */
    const char *const *allowed, *const *limits; /* patterns, and NAME=VALUE; each list ends in NULL */
} nc_policy_parts;

/* Refuses whatever a server would, as far as that can be known without its tools and limits. `narrowed` is the token
 * that the block is for, or NULL if it is the first. */
nacre_status nc_token_policy_make(nc_json *out, nc_arena *arena, const nc_policy_parts *parts, const nc_token *narrowed,
                                  nacre_error *err);

#endif
