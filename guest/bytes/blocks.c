#include "bytes/blocks.h"

static bool has_bytes(nc_blocks *in) {
    while (!in->is_open || (in->reader.at == in->reader.end && !nc_reader_fill(&in->reader))) {
        nc_blocks_close(in);
        if (!*in->paths) return false;
        in->has_opened |= in->is_open = nc_reader_open(&in->reader, *in->paths++);
    }
    return true;
}

int64_t nc_blocks_read(nc_blocks *in, unsigned char *out, int64_t size) {
    int64_t done = 0;
    if (out) size = NC_MIN(size, in->left);
    while (done < size && has_bytes(in)) {
        size_t count = (size_t)NC_MIN(size - done, in->reader.end - in->reader.at);
        if (out) nc_copy_bytes((char *)out + done, in->reader.at, count);
        in->reader.at += count, done += count;
    }
    if (out) in->left -= done;
    return done;
}

void nc_blocks_close(nc_blocks *in) {
    if (in->is_open) nc_reader_close(&in->reader);
    in->is_open = false;
}

bool nc_parse_byte_count(int64_t *out, const char *text) {
    if (*text != '0') return nc_parse_size(out, text);
    char *end;
    long long number = strtoll(text, &end, 0);
    char *decimal = nc_format("%lld%s", number, end);
    bool is_valid = (*end < '0' || *end > '9') && nc_parse_size(out, decimal);
    free(decimal);
    return is_valid;
}
