/* The entry of jq. Parsing its builtins takes longer than most runs do, so the start image has them parsed. */
#include <jq.h>
#include <stdio.h>
#include <stdlib.h>

#include "posix/posix.h"

enum { BUFFER_SIZE = 1 << 14 };

int __main_argc_argv(int argc, char **argv);
/* From patches/jq.patch. */
void builtins_prepare(jq_state *jq);

uint32_t nc_jq_hash_seed(void) { return 0x432A9843; }

int nc_entry(uint32_t what, uint32_t a, uint32_t b) {
    (void)a, (void)b;
    if (what == NC_ENTRY_PREPARE) {
        builtins_prepare(jq_init());
        nc_prepare_image();
        return 0;
    }
    if (what != NC_ENTRY_MAIN) return 126;
    int argc;
    char **argv = nc_startup_strings(&argc, NC_STARTUP_ARGS);
    nc_load_environment();
    (void)setvbuf(stdin, malloc(BUFFER_SIZE), _IOFBF, BUFFER_SIZE);
    (void)setvbuf(stdout, malloc(BUFFER_SIZE), _IOFBF, BUFFER_SIZE);
    exit(__main_argc_argv(argc, argv));
}
