/* Formats that are known by their first bytes. */
#include "files/file.h"

static uint32_t byte_at(nc_span data, size_t at) { return at < data.len ? (unsigned char)data.ptr[at] : 0; }

static uint32_t little(nc_span data, size_t at, int size) {
    return size ? byte_at(data, at) | little(data, at + 1, size - 1) << 8 : 0;
}
static uint32_t big(nc_span data, size_t at, int size) {
    return size ? big(data, at, size - 1) << 8 | byte_at(data, at + (size_t)size - 1) : 0;
}

static void add_gzip(nc_buffer *out, nc_span data, bool is_whole) {
    enum { HAS_EXTRA = 4, HAS_NAME = 8 };
    if ((byte_at(data, 3) & (HAS_EXTRA | HAS_NAME)) == HAS_NAME && data.len > 10)
        nc_buffer_addf(out, ", was \"%.255s\"", data.ptr + 10);
    if (little(data, 4, 4)) nc_add_time(out, ", last modified: %c", (struct timespec){little(data, 4, 4)});
    if (byte_at(data, 8)) nc_buffer_adds(out, byte_at(data, 8) == 2 ? ", max compression" : ", max speed");
    if (byte_at(data, 9) == 3) nc_buffer_adds(out, ", from Unix");
    if (is_whole && data.len >= 18)
        nc_buffer_addf(out, ", original size modulo 2^32 %u", little(data, data.len - 4, 4));
}

static void add_zip(nc_buffer *out, nc_span data, bool is_whole) {
    (void)is_whole;
    nc_buffer_addf(out, ", at least v%u.%u to extract", byte_at(data, 4) / 10, byte_at(data, 4) % 10);
    if (little(data, 8, 2) == 0 || little(data, 8, 2) == 8)
        nc_buffer_addf(out, ", compression method=%s", byte_at(data, 8) ? "deflate" : "store");
}

static void add_png(nc_buffer *out, nc_span data, bool is_whole) {
    static const char *const colors[8] = {" grayscale",  "", "/color RGB",  " colormap",
                                          " gray+alpha", "", "/color RGBA", ""};
    (void)is_whole;
    nc_buffer_addf(out, ", %u x %u, %u-bit%s, %sinterlaced", big(data, 16, 4), big(data, 20, 4), byte_at(data, 24),
                   colors[byte_at(data, 25) % 8], byte_at(data, 28) ? "" : "non-");
}

static void add_gif(nc_buffer *out, nc_span data, bool is_whole) {
    (void)is_whole;
    nc_buffer_addf(out, ", version %.3s, %u x %u", data.ptr + 3, little(data, 6, 2), little(data, 8, 2));
}

static void add_jpeg(nc_buffer *out, nc_span data, bool is_whole) {
    (void)is_whole;
    for (size_t at = 2; byte_at(data, at) == 0xFF; at += 2 + big(data, at + 2, 2)) {
        uint32_t marker = byte_at(data, at + 1);
        if (marker == 0xE0)
            nc_buffer_addf(out, ", JFIF standard %u.%02u", byte_at(data, at + 9), byte_at(data, at + 10));
        if (marker >= 0xC0 && marker <= 0xC2)
            nc_buffer_addf(out, ", %s, precision %u, %ux%u, components %u", marker == 0xC2 ? "progressive" : "baseline",
                           byte_at(data, at + 4), big(data, at + 7, 2), big(data, at + 5, 2), byte_at(data, at + 9));
    }
}

static void add_pdf(nc_buffer *out, nc_span data, bool is_whole) {
    (void)is_whole, nc_buffer_addf(out, ", version %.3s", data.ptr + 5);
}

#define MAGIC(literal) {literal, sizeof(literal) - 1}

static const struct {
    size_t offset;
    nc_span magic;
    const char *description, *type;
    void (*add_details)(nc_buffer *out, nc_span data, bool is_whole);
} formats[] = {
    {0, MAGIC("\x1F\x8B"), "gzip compressed data", "application/gzip", add_gzip},
    {0, MAGIC("PK\3\4"), "Zip archive data", "application/zip", add_zip},
    {0, MAGIC("PK\5\6"), "Zip archive data (empty)", "application/zip"},
    {257, MAGIC("ustar  \0"), "POSIX tar archive (GNU)", "application/x-tar"},
    {257, MAGIC("ustar\0"), "POSIX tar archive", "application/x-tar"},
    {4, MAGIC("1AY&SY"), "bzip2 compressed data", "application/x-bzip2"},
    {0, MAGIC("\3757zXZ\0"), "XZ compressed data", "application/x-xz"},
    {0, MAGIC("\x28\xB5\x2F\xFD"), "Zstandard compressed data (v0.8+)", "application/zstd"},
    {0, MAGIC("7z\xBC\xAF\x27\x1C"), "7-zip archive data", "application/x-7z-compressed"},
    {0, MAGIC("\x89PNG\r\n\x1A\n"), "PNG image data", "image/png", add_png},
    {0, MAGIC("GIF87a"), "GIF image data", "image/gif", add_gif},
    {0, MAGIC("GIF89a"), "GIF image data", "image/gif", add_gif},
    {0, MAGIC("\xFF\xD8\xFF"), "JPEG image data", "image/jpeg", add_jpeg},
    {8, MAGIC("WEBPVP8"), "RIFF (little-endian) data, Web/P image", "image/webp"},
    {8, MAGIC("WAVEfmt "), "RIFF (little-endian) data, WAVE audio", "audio/x-wav"},
    {0, MAGIC("II*\0"), "TIFF image data, little-endian", "image/tiff"},
    {0, MAGIC("MM\0*"), "TIFF image data, big-endian", "image/tiff"},
    {3,
     MAGIC("\x20"
           "ftyp"),
     "ISO Media", "video/mp4"},
    {3,
     MAGIC("\x18"
           "ftyp"),
     "ISO Media", "video/mp4"},
    {0, MAGIC("ID3\3"), "Audio file with ID3 version 2.3.0", "audio/mpeg"},
    {0, MAGIC("ID3\4"), "Audio file with ID3 version 2.4.0", "audio/mpeg"},
    {0, MAGIC("OggS\0"), "Ogg data", "audio/ogg"},
    {0, MAGIC("%PDF-"), "PDF document", "application/pdf", add_pdf},
    {0, MAGIC("SQLite format 3\0"), "SQLite 3.x database", "application/vnd.sqlite3"},
    {0, MAGIC("PAR1\x15"), "Apache Parquet", "application/octet-stream"},
    {0, MAGIC("\177ELF\1"), "ELF 32-bit", "application/x-executable"},
    {0, MAGIC("\177ELF\2"), "ELF 64-bit", "application/x-executable"},
    {0, MAGIC("\0asm\1\0\0\0"), "WebAssembly (wasm) binary module version 0x1 (MVP)", "application/wasm"},
};

bool nc_recognise_format(nc_file_kind *kind, nc_span data, bool is_whole) {
    for (size_t i = 0; i < NC_COUNT(formats); i++) {
        nc_span magic = formats[i].magic;
        if (data.len < formats[i].offset + magic.len || memcmp(data.ptr + formats[i].offset, magic.ptr, magic.len) != 0)
            continue;
        nc_buffer_adds(&kind->description, formats[i].description);
        kind->type = formats[i].type;
        if (formats[i].add_details) formats[i].add_details(&kind->description, data, is_whole);
        return true;
    }
    return false;
}
