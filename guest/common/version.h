/* The order of sort -V and ls -v. */
#ifndef NC_COMMON_VERSION_H
#define NC_COMMON_VERSION_H

#include "common/buffer.h"

int nc_compare_versions(nc_span a, nc_span b);

#endif
