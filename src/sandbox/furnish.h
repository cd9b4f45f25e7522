/* Adding to the read-only layout, for layers that present another sandbox's. It is not in nacre.h, because forks and
 * saves leave the layout out. It is exported only because the wheel's extension is linked apart from the library. */
#ifndef NC_SANDBOX_FURNISH_H
#define NC_SANDBOX_FURNISH_H

#include "nacre.h"

/* Makes a read-only file and the folders that lead to it, or a writable folder if the absolute path ends in a slash.
 * A folder on the way, such as /tools, stops making up entries of its own. Call it before the first run. */
__attribute__((visibility("default"))) nacre_status nacre_private_furnish(nacre_sandbox *sandbox, nacre_str path,
                                                                          nacre_str data, nacre_error *err);

#endif
