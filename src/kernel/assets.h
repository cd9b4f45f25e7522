/* A guest's read-only data, as scripts/embed.py packs it. The build made it, so it is trusted. */
#ifndef NC_KERNEL_ASSETS_H
#define NC_KERNEL_ASSETS_H

#include "base/str.h"

/* Returns a NULL pointer if there is no such asset. */
nacre_str nc_asset_find(nacre_str pack, nacre_str name);

#endif
