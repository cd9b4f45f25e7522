/* Keeping secrets out of JSON. */
#ifndef NC_GATE_SECRETS_H
#define NC_GATE_SECRETS_H

#include "base/secrets.h"

/* Like nc_secrets_scrub(), but valid JSON stays so. Bytes are scrubbed as bytes. */
void nc_secrets_scrub_json(nc_buf *out, const nc_secrets *secrets, nacre_str json);

#endif
