/* The checksums that are not digests: POSIX's CRC, and those of BSD's and System V's sum. */
#ifndef NC_BYTES_CHECKSUM_H
#define NC_BYTES_CHECKSUM_H

#include "common/command.h"

/* Prints a line for each operand. `algorithm` is "crc", "bsd" or "sysv". */
int nc_print_checksums(nc_args *args, const char *algorithm, char terminator);

#endif
