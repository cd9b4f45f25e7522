#include "archive/compress.h"

#include <zlib-ng.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8, UNIX = 3, STEP = 1 << 14 };

struct nc_deflater {
    zng_stream stream;
    zng_gz_header header;
    nc_writer *out;
    uint64_t written;
};

nc_deflater *nc_deflater_new(nc_writer *out, int level, const char *name, uint32_t time) {
    nc_deflater *d = nc_allocate(1, sizeof *d);
    d->out = out;
    d->header = (zng_gz_header){.time = time, .os = UNIX, .name = (uint8_t *)name};
    if (zng_deflateInit2(&d->stream, level, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        nc_die("memory exhausted");
    zng_deflateSetHeader(&d->stream, &d->header);
    return d;
}

static void pump(nc_deflater *d, int flush) {
    do {
        d->stream.next_out = (uint8_t *)nc_writer_reserve(d->out, STEP), d->stream.avail_out = STEP;
        zng_deflate(&d->stream, flush);
        d->out->at = (char *)d->stream.next_out, d->written += STEP - d->stream.avail_out;
    } while (!d->stream.avail_out);
}

void nc_deflater_add(nc_deflater *d, const char *bytes, size_t len) {
    d->stream.next_in = (const uint8_t *)bytes, d->stream.avail_in = len;
    pump(d, Z_NO_FLUSH);
}

uint64_t nc_deflater_finish(nc_deflater *d) {
    pump(d, Z_FINISH);
    uint64_t written = d->written;
    zng_deflateEnd(&d->stream);
    free(d);
    return written;
}

struct nc_inflater_state {
    zng_stream stream;
    zng_gz_header header;
    bool is_in_member, is_over;
};

bool nc_starts_like(nc_reader *in, const char *magic) {
    size_t len = strlen(magic);
    while ((size_t)(in->end - in->at) < len)
        if (!nc_reader_fill(in)) return false;
    return memcmp(in->at, magic, len) == 0;
}

static void start(nc_inflater *z) {
    struct nc_inflater_state *s = z->state = nc_allocate(1, sizeof *s);
    s->header = (zng_gz_header){.name = (uint8_t *)z->name, .name_max = sizeof z->name - 1};
    if (zng_inflateInit2(&s->stream, GZIP_WINDOW) != Z_OK) nc_die("memory exhausted");
    zng_inflateGetHeader(&s->stream, &s->header);
    s->is_in_member = nc_starts_like(z->in, NC_GZIP_MAGIC);
    if (!s->is_in_member) z->error = z->in->end - z->in->at < 2 ? "unexpected end of file" : "not in gzip format";
}

/* Another member may follow, and so may the zeros that pad a tape's last block. */
static void go_past_member(nc_inflater *z) {
    struct nc_inflater_state *s = z->state;
    s->is_in_member = nc_starts_like(z->in, NC_GZIP_MAGIC);
    if (s->is_in_member) return (void)zng_inflateReset(&s->stream);
    int byte;
    while ((byte = nc_read_byte(z->in)) == 0) {
    }
    z->has_garbage = byte > 0, s->is_over = true;
}

static const char *words_for(const char *message) {
    if (message && nc_equal(message, "incorrect data check")) return "invalid compressed data--crc error";
    if (message && nc_equal(message, "incorrect length check")) return "invalid compressed data--length error";
    return "invalid compressed data--format violated";
}

size_t nc_inflater_read(nc_inflater *z, char *out, size_t size) {
    if (!z->state) start(z);
    struct nc_inflater_state *s = z->state;
    zng_stream *stream = &s->stream;
    nc_reader *in = z->in;
    for (stream->next_out = (uint8_t *)out, stream->avail_out = size; stream->avail_out == size && !z->error;) {
        if (!s->is_in_member && !s->is_over) go_past_member(z);
        if (s->is_over) break;
        stream->next_in = (const uint8_t *)in->at, stream->avail_in = (uint32_t)(in->end - in->at);
        int result = zng_inflate(stream, Z_NO_FLUSH);
        z->taken += (uint64_t)((char *)stream->next_in - in->at), in->at = (char *)stream->next_in;
        z->time = s->header.time, z->crc = stream->adler;
        s->is_in_member = result != Z_STREAM_END;
        if (result == Z_BUF_ERROR && !nc_reader_fill(in))
            z->error = in->error ? strerror(in->error) : "unexpected end of file";
        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) z->error = words_for(stream->msg);
    }
    return size - stream->avail_out;
}

void nc_inflater_dispose(nc_inflater *z) {
    if (z->state) zng_inflateEnd(&z->state->stream);
    free(z->state);
    z->state = NULL;
}
