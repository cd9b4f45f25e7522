/* Base64 as in RFC 4648, with padding. */
#ifndef NC_BASE_BASE64_H
#define NC_BASE_BASE64_H

#include "base/buf.h"

/* True only for the one text that an encoder would write, so that equal bytes are equal text. */
bool nc_base64_is_canonical(nacre_str text);
void nc_base64_encode(nc_buf *out, nacre_str data);
/* The text must be canonical. */
void nc_base64_decode(nc_buf *out, nacre_str text);

#endif
