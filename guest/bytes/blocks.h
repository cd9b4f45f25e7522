/* Several files as one run of bytes, taken a block at a time, as od and hexdump take them. */
#ifndef NC_BYTES_BLOCKS_H
#define NC_BYTES_BLOCKS_H

#include "common/command.h"

typedef struct {
    char **paths; /* ends in NULL */
    int64_t left; /* the most that may still be read */
    nc_reader reader;
    bool is_open, has_opened;
} nc_blocks;

/* Fills `out`, or with NULL skips, and returns less than `size` only at the end. Files that fail are reported. */
int64_t nc_blocks_read(nc_blocks *in, unsigned char *out, int64_t size);
/* Gives back to standard input what was not taken. */
void nc_blocks_close(nc_blocks *in);

/* A count in decimal, octal (0) or hexadecimal (0x), with any of the usual suffixes. */
bool nc_parse_byte_count(int64_t *out, const char *text);

#endif
