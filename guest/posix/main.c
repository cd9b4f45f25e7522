/* The entry of a guest that has a main(). */
#include <stdlib.h>

#include "posix/posix.h"

/* What the compiler calls main(argc, argv) in WebAssembly. */
int __main_argc_argv(int argc, char **argv);

int nc_entry(uint32_t what, uint32_t a, uint32_t b) {
    (void)a, (void)b;
    if (what == NC_ENTRY_PREPARE) {
        nc_prepare_image();
        return 0;
    }
    if (what != NC_ENTRY_MAIN) return 126;
    int argc;
    char **argv = nc_startup_strings(&argc, NC_STARTUP_ARGS);
    nc_load_environment();
    exit(__main_argc_argv(argc, argv));
}
