/* gzip's format, over readers and writers. */
#ifndef NC_ARCHIVE_COMPRESS_H
#define NC_ARCHIVE_COMPRESS_H

#include "common/command.h"

enum { NC_DEFAULT_LEVEL = 6, NC_GZIP_FRAME = 18 /* bytes of a plain header and the trailer */ };

typedef struct nc_deflater nc_deflater;

/* `name` may be NULL and `time` 0. */
nc_deflater *nc_deflater_new(nc_writer *out, int level, const char *name, uint32_t time);
void nc_deflater_add(nc_deflater *deflater, const char *bytes, size_t len);
/* Frees it, and returns the size of all that it wrote. */
uint64_t nc_deflater_finish(nc_deflater *deflater);

typedef struct {
    nc_reader *in;
    const char *error;  /* in gzip's words */
    bool has_garbage;   /* after the last member */
    char name[256];     /* from the first member, or empty */
    uint32_t time, crc; /* the first member's, and the last one's */
    uint64_t taken;
    struct nc_inflater_state *state;
} nc_inflater;

/* Reads ahead, but takes nothing. */
bool nc_starts_like(nc_reader *in, const char *magic);
#define NC_GZIP_MAGIC "\x1F\x8B"

/* Starts as {in}. Returns 0 at the end of the last member, or on an error. */
size_t nc_inflater_read(nc_inflater *inflater, char *out, size_t size);
void nc_inflater_dispose(nc_inflater *inflater);

#endif
