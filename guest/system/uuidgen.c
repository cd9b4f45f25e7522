/* uuidgen: print a random UUID. */
#include "common/command.h"

static const nc_option options[] = {
    {'r', "random"}, {'t', "time", NC_UNSUPPORTED}, {'m', "md5", NC_UNSUPPORTED}, {'s', "sha1", NC_UNSUPPORTED}, {0}};

static int uuidgen_main(nc_args *args) {
    enum { VERSION_AT = 6, VARIANT_AT = 8 };
    unsigned char bytes[16] = {0};
    while (nc_next_option(args)) continue;
    nc_expect_operands(args, 0, 0);
    if (nc_sys(NC_SYS_RANDOM, nc_bytes(bytes, sizeof bytes)) < 0) nc_die("cannot get random bytes");
    bytes[VERSION_AT] = (bytes[VERSION_AT] & 0x0F) | 0x40;
    bytes[VARIANT_AT] = (bytes[VARIANT_AT] & 0x3F) | 0x80;
    for (size_t i = 0; i < sizeof bytes; i++) nc_printf("%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
    nc_putc('\n');
    return 0;
}

NC_COMMAND("uuidgen", uuidgen_main, options, "[-r]\nPrint a random (version 4) UUID.\n");
