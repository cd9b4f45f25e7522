/* What identifies a call to those who approve it. */
#ifndef NC_GATE_FINGERPRINT_H
#define NC_GATE_FINGERPRINT_H

#include "base/sha256.h"
#include "gate/work.h"

/* The SHA-256 of {"args": ARGS, "tool": TOOL} in the form of RFC 8785, but with integers kept exact. The arguments'
 * numbers must be normalised. */
nc_digest nc_fingerprint(nacre_str tool, const nc_json *args, nc_work *work);

#endif
