/* The secrets that `nacre secret set` keeps: one private file for each, in the state folder's "secrets". */
#ifndef NC_TOOLS_SECRET_STORE_H
#define NC_TOOLS_SECRET_STORE_H

#include "base/buf.h"

enum { NC_SECRET_MIN = 4, NC_SECRET_MAX = 1 << 16 };

nacre_status nc_secret_check_name(nacre_str name, nacre_error *err);
/* Drops what editors and `echo` add: a BOM, and white space at either end. */
nacre_str nc_secret_trim(nacre_str value);

/* These give NACRE_ENOTFOUND if there is no such secret. */
nacre_status nc_secret_store_read(nc_buf *out, nacre_str name, nacre_error *err);
nacre_status nc_secret_store_remove(nacre_str name, nacre_error *err);

nacre_status nc_secret_store_write(nacre_str name, nacre_str value, nacre_error *err);
/* Appends the names in order, each on a line. */
nacre_status nc_secret_store_list(nc_buf *out, nacre_error *err);

#endif
