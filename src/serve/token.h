/* Bearer tokens that a holder can narrow offline.
 *
 * A token is a chain of blocks, and then a secret key. The issuer signs the first block. Each block names the public
 * key that signs the next, and the token ends with the secret key of the last. Narrowing signs one more block with that
 * key and leaves it out, so whoever gets the result cannot take the block off again. docs/tokens.md has the format. */
#ifndef NC_SERVE_TOKEN_H
#define NC_SERVE_TOKEN_H

#include "base/clock.h"
#include "base/json.h"
#include "serve/key.h"

enum { NC_TOKEN_MAX = 12 << 10, NC_TOKEN_BLOCKS = 16, NC_TOKEN_NAME_MAX = 64 };

/* The end of the year 9999. */
#define NC_TOKEN_LATEST INT64_C(253402300799)

/* Unix seconds. time() may lag behind the clock that ends a run. */
static inline int64_t nc_token_now(void) { return nc_clock_ns(CLOCK_REALTIME) / NC_SECOND; }

typedef struct {
    nacre_str tenant; /* in the first block alone */
    nacre_str id;     /* with the blocks before it and the policy, it says whose budgets and sessions are used */
    int64_t expires;  /* Unix seconds */
    nc_json policy;   /* any of grants, guards, limits and env */
} nc_claims;

typedef struct {
    nc_arena arena;
    nacre_str text;
    size_t count;
    nc_claims blocks[NC_TOKEN_BLOCKS];
    int64_t expires; /* the earliest */
    nc_signature last_signature;
    nc_secret_key proof;
} nc_token;

/* Checks the form, and every signature but, if there are no `issuers`, the first. Does not look at the clock. Borrows
 * the text. Dispose of the token whether or not this fails. */
nacre_status nc_token_read(nc_token *out, nacre_str text, const nc_public_key *issuers, size_t issuer_count,
                           nacre_error *err);
static inline void nc_token_dispose(nc_token *token) { nc_arena_dispose(&token->arena); }

/* These append a token. An id whose pointer is NULL stands for a random one. */
nacre_status nc_token_mint(nc_buf *out, const nc_secret_key *issuer, const nc_claims *claims, nacre_error *err);
nacre_status nc_token_narrow(nc_buf *out, const nc_token *token, const nc_claims *claims, nacre_error *err);

/* What a block's policy may hold. */
extern const char *const nc_token_policy_keys[4];

#endif
