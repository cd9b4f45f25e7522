/* yes: print a line for ever. */
#include "text/text.h"

static int yes_main(nc_args *args) {
    nc_buffer text = {0};
    nc_next_option(args);
    if (!args->count) args->operands[args->count++] = "y";
    for (int i = 0; i < args->count; i++) {
        nc_buffer_adds(&text, args->operands[i]);
        nc_buffer_addc(&text, i + 1 < args->count ? ' ' : '\n');
    }
    /* Most readers want a few lines, so the writes start small. */
    while (!(errno = (int)-nc_write_all(1, text.ptr, text.len))) {
        if (text.len > 32 << 10) continue;
        char *copy = nc_buffer_reserve(&text, text.len);
        memcpy(copy, text.ptr, text.len);
        text.len *= 2;
    }
    nc_die_errno("standard output");
}

NC_COMMAND("yes", yes_main, NULL, "[STRING]...\nPrint a line of the STRINGs, or y, until stopped.\n");
