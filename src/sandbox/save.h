/* The envelope of a save; docs/saves.md has the format. */
#ifndef NC_SANDBOX_SAVE_H
#define NC_SANDBOX_SAVE_H

#include "base/buf.h"

enum { NC_SAVE_SIGNED = 1, NC_SAVE_HAS_RUN = 2, NC_SAVE_MASKED = 4, NC_SAVE_HAS_ORIGIN = 8, NC_SAVE_HEADER = 10 };

/* Leaves room for the header. The body follows, and then nc_save_seal(). `key` may be empty. */
nc_buf nc_save_begin(void);
void nc_save_seal(nc_buf *save, unsigned flags, nacre_str key);
/* Gives the body only of a save that is whole, unchanged, of this version, and signed with `key` or else not at all. */
nacre_status nc_save_open(nacre_str *body, unsigned *flags, nacre_str save, nacre_str key, nacre_error *err);

#endif
