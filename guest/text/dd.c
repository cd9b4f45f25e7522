/* dd: copy a file in blocks. */
#include <math.h>

#include "text/text.h"

/* In the order of the names below. */
enum { UCASE = 1, LCASE = 2, SWAB = 4, SYNC = 8, BLOCK = 16, UNBLOCK = 32, NOTRUNC = 64, EXCL = 128, NOCREAT = 256 };
enum { APPEND = 1, FULLBLOCK = 2, COUNT_BYTES = 4, SKIP_BYTES = 8, SEEK_BYTES = 16, NOFOLLOW = 32, DIRECTORY = 64 };
enum { SILENT = 1, NO_TRANSFER = 2 };

/* Those that have no constant tune a disk or a device, and change nothing in what is copied. */
static const char *const conversion_names[] = {"ucase", "lcase",   "swab",  "sync",      "block",  "unblock", "notrunc",
                                               "excl",  "nocreat", "fsync", "fdatasync", "sparse", "noerror", NULL};
static const char *const flag_names[] = {
    "append", "fullblock", "count_bytes", "skip_bytes", "seek_bytes", "nofollow", "directory", "direct", "dsync",
    "sync",   "nonblock",  "noatime",     "nocache",    "noctty",     "binary",   "text",      NULL};
static const char *const status_names[] = {"none", "noxfer", "progress", NULL};

typedef struct {
    const char *path;
    int fd;
    unsigned flags;
    int64_t size, offset; /* of a block, and to start at */
    uint64_t whole, partial;
} stream;

static stream input = {.fd = 0, .size = 512}, output = {.fd = 1, .size = 512};
static int64_t both_sizes, record_size, count = -1, column, spaces;
static unsigned conversions, status;
static uint64_t written, truncated;
static nc_buffer waiting;
static int odd_byte = -1;

static unsigned read_names(char *list, const char *const *names, const char *what) {
    unsigned bits = 0;
    for (const char *word; (word = strsep(&list, ","));) {
        int i = 0;
        while (names[i] && !nc_equal(names[i], word)) i++;
        if (!names[i] && names == conversion_names &&
            (nc_equal(word, "ascii") || nc_equal(word, "ebcdic") || nc_equal(word, "ibm")))
            nc_die("conv=%s is not supported in this sandbox; use iconv with IBM1047", word);
        if (!names[i]) nc_die_usage("invalid %s: %s", what, nc_quote_value(word));
        bits |= 1U << i;
    }
    return bits;
}

/* Sizes may be multiplied, as in 2x3K. */
static int64_t read_size(const char *text, int64_t least) {
    char *copy = nc_duplicate(text, strlen(text)), *rest = copy;
    int64_t product = 1, size;
    for (char *part; (part = strsep(&rest, "x"));) {
        char *last = part + strlen(part) - (*part != 0);
        int unit = last > part && nc_is_digit(last[-1]) && strchr("cwB", *last) ? 1 + (*last == 'w') : 0;
        if (unit) *last = 0;
        if (!nc_parse_size(&size, part) && errno == EINVAL) nc_die("invalid number: %s", nc_quote_value(text));
        if (size == INT64_MAX || __builtin_mul_overflow(product, size, &product) ||
            __builtin_mul_overflow(product, NC_MAX(unit, 1), &product))
            errno = EOVERFLOW, nc_die_errno("invalid number: %s", nc_quote_value(text));
    }
    if (product < least) nc_die("invalid number: %s", nc_quote_value(text));
    free(copy);
    return product;
}

/* An amount that ends in B counts bytes, not blocks. */
static int64_t read_amount(const char *text, stream *s, unsigned in_bytes) {
    if (strchr(text, 'B')) s->flags |= in_bytes;
    return read_size(text, 0);
}

static void read_operand(char *word) {
    static const char *const keys[] = {"if=",    "of=",   "bs=",    "ibs=",  "obs=",   "cbs=",   "count=", "skip=",
                                       "iseek=", "seek=", "oseek=", "conv=", "iflag=", "oflag=", "status="};
    enum { IF, OF, BS, IBS, OBS, CBS, COUNT, SKIP, ISEEK, SEEK, OSEEK, CONV, IFLAG, OFLAG, STATUS };
    size_t key = 0;
    while (!nc_starts_with(word, keys[key]))
        if (++key == NC_COUNT(keys)) nc_die_usage("unrecognized operand %s", nc_quote_value(word));
    char *value = word + strlen(keys[key]);
    switch (key) {
    case IF: input.path = value; break;
    case OF: output.path = value; break;
    case BS: both_sizes = read_size(value, 1); break;
    case IBS: input.size = read_size(value, 1); break;
    case OBS: output.size = read_size(value, 1); break;
    case CBS: record_size = read_size(value, 1); break;
    case COUNT: count = read_amount(value, &input, COUNT_BYTES); break;
    case SKIP:
    case ISEEK: input.offset = read_amount(value, &input, SKIP_BYTES); break;
    case SEEK:
    case OSEEK: output.offset = read_amount(value, &output, SEEK_BYTES); break;
    case CONV: conversions |= read_names(value, conversion_names, "conversion"); break;
    case IFLAG: input.flags |= read_names(value, flag_names, "input flag"); break;
    case OFLAG: output.flags |= read_names(value, flag_names, "output flag"); break;
    default: status = read_names(value, status_names, "status level");
    }
}

static void check_operands(void) {
    if (both_sizes) input.size = output.size = both_sizes;
    if (!record_size) conversions &= ~(unsigned)(BLOCK | UNBLOCK);
    if (output.flags & FULLBLOCK) nc_die_usage("invalid output flag: ‘fullblock’");
    if ((conversions & BLOCK) && (conversions & UNBLOCK)) nc_die("cannot combine block and unblock");
    if ((conversions & UCASE) && (conversions & LCASE)) nc_die("cannot combine lcase and ucase");
    if ((conversions & EXCL) && (conversions & NOCREAT)) nc_die("cannot combine excl and nocreat");
    if ((!(input.flags & SKIP_BYTES) && __builtin_mul_overflow(input.offset, input.size, &input.offset)) ||
        (!(output.flags & SEEK_BYTES) && __builtin_mul_overflow(output.offset, output.size, &output.offset)))
        nc_die("offset too large");
}

static void open_stream(stream *s, int flags) {
    flags |= (s->flags & APPEND ? O_APPEND : 0) | (s->flags & NOFOLLOW ? O_NOFOLLOW : 0) |
             (s->flags & DIRECTORY ? O_DIRECTORY : 0);
    if (s->path && (s->fd = open(s->path, flags, 0666)) < 0) nc_die_errno("failed to open %s", nc_quote(s->path));
    if (!s->path) s->path = s == &input ? "standard input" : "standard output";
}

static void open_output(void) {
    struct stat file;
    bool truncates = output.path && !(conversions & NOTRUNC);
    open_stream(&output, O_WRONLY | (conversions & NOCREAT ? 0 : O_CREAT) | (conversions & EXCL ? O_EXCL : 0));
    if (fstat(output.fd, &file) != 0) nc_die_errno("cannot fstat %s", nc_quote(output.path));
    if (truncates && S_ISREG(file.st_mode) && ftruncate(output.fd, output.offset) != 0)
        nc_die_errno("failed to truncate to %lld bytes in output file %s", output.offset, nc_quote(output.path));
    if (output.offset && !S_ISCHR(file.st_mode) && lseek(output.fd, output.offset, SEEK_CUR) < 0)
        nc_die_errno("%s: cannot seek", nc_quote_if_needed(output.path));
}

/* A read of a pipe gives what is there, but a file's is as long as was asked for, whatever one system call can move. */
static size_t read_block(char *block, size_t size, bool fills) {
    size_t len = 0;
    for (ssize_t got = 1; got > 0 && len < size && (fills || !len);) {
        if ((got = read(input.fd, block + len, size - len)) < 0)
            nc_fail_errno("error reading %s", nc_quote(input.path));
        len += (size_t)NC_MAX(got, 0);
    }
    return len;
}

static void skip_input(char *block, const struct stat *file) {
    int64_t left = input.offset;
    if (left && S_ISREG(file->st_mode)) left = NC_MAX(lseek(input.fd, left, SEEK_CUR) - file->st_size, 0);
    for (size_t len = 1; left && len && !S_ISREG(file->st_mode); left -= len)
        len = read_block(block, (size_t)NC_MIN(left, input.size), true);
    if (left && !(status & SILENT)) nc_warn("%s: cannot skip to specified offset", nc_quote_if_needed(input.path));
}

static void write_block(const char *bytes, size_t len) {
    if (nc_status || !len) return;
    if ((errno = (int)-nc_write_all(output.fd, bytes, len))) {
        nc_fail_errno("error writing %s", nc_quote(output.path));
        return;
    }
    ++*(len == output.size ? &output.whole : &output.partial);
    written += len;
}

static void emit(char byte) {
    nc_buffer_addc(&waiting, byte);
    if (waiting.len == output.size) write_block(waiting.ptr, waiting.len), waiting.len = 0;
}

static void end_record(void) {
    for (; (conversions & BLOCK) && column < record_size; column++) emit(' ');
    if (conversions & UNBLOCK) emit('\n');
    column = spaces = 0;
}

static void convert_byte(char byte) {
    if (conversions & UCASE) byte = nc_upper(byte);
    if ((conversions & LCASE) && nc_is_letter(byte)) byte |= 32;
    if (conversions & UNBLOCK) {
        for (; byte != ' ' && spaces; spaces--) emit(' ');
        byte == ' ' ? (void)spaces++ : emit(byte);
        if (++column == record_size) end_record();
    } else if ((conversions & BLOCK) && byte == '\n') {
        end_record();
    } else if (!(conversions & BLOCK) || column++ < record_size) {
        emit(byte);
    } else {
        truncated += column == record_size + 1;
    }
}

static void convert_block(const char *at, size_t len) {
    if (!(conversions & (UCASE | LCASE | SWAB | BLOCK | UNBLOCK)) && !waiting.len) {
        for (size_t size = both_sizes ? len : (size_t)NC_MIN(output.size, SIZE_MAX); len && len >= size;
             at += size, len -= size)
            write_block(at, size);
    }
    for (; len--; at++) {
        if (!(conversions & SWAB))
            convert_byte(*at);
        else if (odd_byte < 0)
            odd_byte = (unsigned char)*at;
        else
            convert_byte(*at), convert_byte((char)odd_byte), odd_byte = -1;
    }
}

static void copy(void) {
    struct stat file;
    if (fstat(input.fd, &file) != 0) nc_die_errno("cannot fstat %s", nc_quote(input.path));
    char *block = nc_resize(NULL, count || input.offset ? (uint64_t)input.size : 0, 1);
    skip_input(block, &file);
    bool in_bytes = input.flags & COUNT_BYTES, fills = (input.flags & FULLBLOCK) || !S_ISFIFO(file.st_mode);
    while (count && !nc_status) {
        size_t size = (size_t)(in_bytes && count > 0 ? NC_MIN(count, input.size) : input.size);
        size_t len = read_block(block, size, fills);
        if (!len) break;
        if (count > 0) count -= in_bytes ? size : 1;
        ++*(len == input.size ? &input.whole : &input.partial);
        if (conversions & SYNC)
            memset(block + len, conversions & (BLOCK | UNBLOCK) ? ' ' : 0, (size_t)input.size - len);
        convert_block(block, conversions & SYNC ? (size_t)input.size : len);
    }
    if (odd_byte >= 0) convert_byte((char)odd_byte);
    if (column) end_record();
    write_block(waiting.ptr, waiting.len);
    free(block);
}

static char *spell_size(double size, int base) {
    int power = 0;
    for (; round(size) >= base && power < 6; power++) size /= base;
    if (!power) return nc_format("%.0f B", size);
    return nc_format("%.*f %c%sB", size < 9.95, size, (base == 1000 ? "kMGTPE" : "KMGTPE")[power - 1],
                     base == 1000 ? "" : "i");
}

static void report(double seconds) {
    nc_eprintf("%llu+%llu records in\n%llu+%llu records out\n", input.whole, input.partial, output.whole,
               output.partial);
    if (truncated) nc_eprintf("%llu truncated record%s\n", truncated, truncated == 1 ? "" : "s");
    if (status & NO_TRANSFER) return;
    char *decimal = spell_size((double)written, 1000), *binary = spell_size((double)written, 1024);
    char *rate = spell_size((double)written / NC_MAX(seconds, 1e-9), 1000);
    nc_eprintf("%llu byte%s ", written, written == 1 ? "" : "s");
    if (written >= 1000) nc_eprintf(written >= 1024 ? "(%s, %s) " : "(%s) ", decimal, binary);
    nc_eprintf("copied, %g s, %s/s\n", seconds, written ? rate : "0.0 kB");
    free(decimal), free(binary), free(rate);
}

static int dd_main(nc_args *args) {
    nc_next_option(args);
    for (int i = 0; i < args->count; i++) read_operand(args->operands[i]);
    check_operands();
    open_stream(&input, O_RDONLY);
    open_output();
    int64_t start = nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC);
    copy();
    if (!(status & SILENT)) report((double)(nc_sys(NC_SYS_CLOCK, NC_CLOCK_MONOTONIC) - start) / 1e9);
    return nc_status;
}

static const char usage[] =
    "[OPERAND]...\n"
    "Copy standard input to standard output, a block at a time.\n"
    "  if=FILE, of=FILE       read or write FILE instead\n"
    "  bs=SIZE                the size of a block, in place of 512; or ibs= and obs= for one side\n"
    "  count=N                copy only N blocks\n"
    "  skip=N, seek=N         start N blocks into the input, or the output\n"
    "  conv=LIST              notrunc, excl, nocreat, sync, swab, ucase, lcase, block, unblock\n"
    "  cbs=SIZE               the size of a record, for block and unblock\n"
    "  iflag=LIST             fullblock, count_bytes, skip_bytes, nofollow, directory\n"
    "  oflag=LIST             append, seek_bytes, nofollow\n"
    "  status=LEVEL           none, noxfer or progress\n"
    "A number may end in c (1), w (2), b (512), K, kB, M and so on. An N with a B counts bytes.\n";

NC_COMMAND("dd", dd_main, NULL, usage);
