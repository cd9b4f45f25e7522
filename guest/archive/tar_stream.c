/* The archive's bytes, through gzip or not. */
#include "archive/compress.h"
#include "archive/tar.h"

enum { STEP = 1 << 15 };

static nc_reader in;
static nc_inflater inflater;
static nc_span inflated;
static nc_writer file_out, *out;
static nc_deflater *deflater;
static struct stat out_status;
static int64_t position;

static void refuse_other_compression(void) {
    static const char *const kinds[][2] = {{"BZh91AY", "bzip2"},
                                           {"\xFD"
                                            "7zXZ",
                                            "xz"},
                                           {"\x28\xB5\x2F\xFD", "zstd"}};
    for (size_t i = 0; i < NC_COUNT(kinds); i++)
        if (nc_starts_like(&in, kinds[i][0]))
            nc_warn("%s is not supported in this sandbox; use gzip", kinds[i][1]), nc_tar_give_up();
}

void nc_tar_open_input(void) {
    if (!nc_reader_try_open(&in, nc_tar.archive)) {
        if (!nc_tar.compresses) nc_tar_cannot("open", nc_tar.archive), nc_tar_give_up();
        nc_eprintf("tar (child): %s: Cannot open: %s\n", nc_tar_quote(nc_tar.archive), strerror(errno));
        nc_eprintf("tar (child): Error is not recoverable: exiting now\n");
        nc_warn("Child returned status 2"), nc_tar_give_up();
    }
    refuse_other_compression();
    if ((nc_tar.compresses |= nc_starts_like(&in, NC_GZIP_MAGIC))) inflater.in = &in;
}

static nc_span read_inflated(int64_t most) {
    static char *buffer;
    if (!buffer) buffer = nc_resize(NULL, STEP, 1);
    if (!inflated.len) inflated = (nc_span){buffer, nc_inflater_read(&inflater, buffer, STEP)};
    if (!inflated.len && inflater.error) {
        nc_flush(), nc_eprintf("\ngzip: stdin: %s\n", inflater.error);
        nc_warn("Child returned status 1"), nc_tar_give_up();
    }
    nc_span taken = {inflated.ptr, (size_t)NC_MIN(most, (int64_t)inflated.len)};
    inflated.ptr += taken.len, inflated.len -= taken.len;
    return taken;
}

nc_span nc_tar_read(int64_t most) {
    nc_span taken = {0};
    if (inflater.in) {
        taken = read_inflated(most);
    } else if (in.at < in.end || nc_reader_fill(&in)) {
        taken = (nc_span){in.at, (size_t)NC_MIN(most, in.end - in.at)};
        in.at += taken.len;
    }
    if (in.error) errno = in.error, nc_tar_cannot("read", nc_tar.archive), nc_tar_give_up();
    position += taken.len;
    return taken;
}

void nc_tar_read_data(int64_t size, void (*take)(nc_span bytes, void *context), void *context) {
    for (int64_t padding = -size & (TAR_BLOCK - 1); size || padding;) {
        nc_span bytes = nc_tar_read(size ? size : padding);
        if (!bytes.len) nc_warn("Unexpected EOF in archive"), nc_tar_give_up();
        if (size && take) take(bytes, context);
        *(size ? &size : &padding) -= bytes.len;
    }
}

int64_t nc_tar_position(void) { return position; }

/* Reading to the end checks gzip's CRC, and spares a writer SIGPIPE. */
void nc_tar_close_input(void) {
    while (nc_tar_read(STEP).len) {
    }
    nc_inflater_dispose(&inflater);
    nc_reader_close(&in);
}

void nc_tar_open_output(int64_t start) {
    out = nc_equal(nc_tar.archive, "-") ? &nc_stdout : &file_out;
    if (out == &file_out) {
        file_out = (nc_writer){.fd = open(nc_tar.archive, O_WRONLY | O_CREAT | (start < 0 ? O_TRUNC : 0), 0666),
                               .name = nc_tar.archive};
        if (out->fd < 0 || (start > 0 && lseek(out->fd, start, SEEK_SET) < 0))
            nc_tar_cannot("open", nc_tar.archive), nc_tar_give_up();
    }
    position = NC_MAX(start, 0);
    fstat(out->fd, &out_status);
    if (nc_tar.compresses) deflater = nc_deflater_new(out, NC_DEFAULT_LEVEL, NULL, 0);
}

bool nc_tar_is_output(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_ino == out_status.st_ino && status->st_dev == out_status.st_dev;
}

void nc_tar_write(const char *bytes, size_t len) {
    position += len;
    if (deflater) return nc_deflater_add(deflater, bytes, len);
    nc_write(out, bytes, len);
}

void nc_tar_pad(int64_t multiple) {
    static const char zeros[TAR_BLOCK];
    while (position % multiple) nc_tar_write(zeros, (size_t)(TAR_BLOCK - position % TAR_BLOCK));
}

void nc_tar_close_output(void) {
    for (int i = 0; i < 2; i++) nc_tar_write("", 1), nc_tar_pad(TAR_BLOCK);
    nc_tar_pad((int64_t)nc_tar.record_blocks * TAR_BLOCK);
    if (deflater) nc_deflater_finish(deflater);
    nc_writer_flush(out);
}
