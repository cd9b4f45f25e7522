/* Values to keep out of all that leaves the host's hands. A set never changes, so any thread may use it. NULL is the
 * empty set. */
#ifndef NC_BASE_SECRETS_H
#define NC_BASE_SECRETS_H

#include "base/buf.h"

typedef struct nc_secrets nc_secrets;

/* Replaces `*secrets` with a set that has the value too. */
nacre_status nc_secrets_add(nc_secrets **secrets, nacre_str value, nacre_error *err);
nc_secrets *nc_secrets_share(nc_secrets *secrets);
void nc_secrets_free(nc_secrets *secrets);

/* Appends the text with "[secret]" in place of each secret. Without memory it fails the buffer. */
void nc_secrets_scrub(nc_buf *out, const nc_secrets *secrets, nacre_str text);
/* The same, but if the text has no secret it appends nothing and returns false. */
bool nc_secrets_replace(nc_buf *out, const nc_secrets *secrets, nacre_str text);

/* Overwrites each secret with as many asterisks. Returns how many it found, or -1 if there is no memory. */
int64_t nc_secrets_mask(const nc_secrets *secrets, char *bytes, size_t len);

#endif
