/* split: cut a file into pieces. */
#include <signal.h>

#include "posix/posix.h"
#include "text/text.h"

enum { VERBOSE = NC_LONG, FILTER, EXTENSION };

static const nc_option options[] = {{'b', "bytes", NC_VALUE},
                                    {'l', "lines", NC_VALUE},
                                    {'C', "line-bytes", NC_VALUE},
                                    {'n', "number", NC_VALUE},
                                    {'e', "elide-empty-files"},
                                    {'u', "unbuffered"},
                                    {'a', "suffix-length", NC_VALUE},
                                    {EXTENSION, "additional-suffix", NC_VALUE},
                                    {'d', "numeric-suffixes", NC_LONG_OPTIONAL},
                                    {'x', "hex-suffixes", NC_LONG_OPTIONAL},
                                    {FILTER, "filter", NC_VALUE},
                                    {VERBOSE, "verbose"},
                                    {'t', "separator", NC_VALUE},
                                    {NC_DIGITS},
                                    {0}};

/* A file, or a pipe to a filter. It is opened by the first write. */
typedef struct {
    char *name;
    int fd;
    pid_t filter;
    nc_buffer waiting;
} piece;

static nc_reader in;
static int way, chunking, separator = -1;
static int64_t amount = 1000, only_chunk;
static const char *alphabet = "abcdefghijklmnopqrstuvwxyz", *extension = "", *filter, *first_suffix;
static nc_buffer stem, suffix;
static size_t suffix_len;
static bool widens, omits_empty, is_verbose, is_unbuffered;

/* With no set length, yz is followed by zaaa, so that names never run out and still sort in order. */
static void advance_suffix(void) {
    char highest = alphabet[strlen(alphabet) - 1];
    size_t at = suffix.len;
    while (at && suffix.ptr[at - 1] == highest) suffix.ptr[--at] = *alphabet;
    if (!at--) nc_die("output file suffixes exhausted");
    suffix.ptr[at] = strchr(alphabet, suffix.ptr[at])[1];
    if (!widens || *suffix.ptr != highest) return;
    nc_buffer_addc(&stem, highest);
    *suffix.ptr = *alphabet;
    nc_buffer_addc(&suffix, *alphabet);
}

static char *next_name(void) {
    if (suffix.len) {
        advance_suffix();
    } else {
        nc_buffer_repeat(&suffix, *alphabet, suffix_len - (first_suffix ? strlen(first_suffix) : 0));
        if (first_suffix) nc_buffer_adds(&suffix, first_suffix);
    }
    return nc_format("%s%s%s", nc_buffer_string(&stem), nc_buffer_string(&suffix), extension);
}

static void start_filter(piece *p) {
    int ends[2];
    if (is_verbose) nc_printf("executing with FILE=%s\n", nc_quote_if_needed(p->name));
    nc_flush();
    if (pipe(ends) != 0) nc_die_errno("failed to create pipe");
    setenv("FILE", p->name, 1);
    (void)signal(SIGPIPE, SIG_DFL);
    if ((p->filter = nc_spawn_shell(filter, (int[]){ends[0], 1, 2})) < 0)
        nc_die_errno("failed to run command: \"sh -c %s\"", filter);
    (void)signal(SIGPIPE, SIG_IGN);
    close(ends[0]);
    p->fd = ends[1];
}

static void open_piece(piece *p) {
    struct stat input, output;
    p->name = next_name();
    if (filter) {
        start_filter(p);
        return;
    }
    if (is_verbose) nc_printf("creating file %s\n", nc_quote(p->name));
    if (in.is_file && fstat(in.fd, &input) == 0 && stat(p->name, &output) == 0 && input.st_dev == output.st_dev &&
        input.st_ino == output.st_ino)
        nc_die("%s would overwrite input; aborting", nc_quote(p->name));
    if ((p->fd = open(p->name, O_WRONLY | O_CREAT | O_TRUNC, 0666)) < 0)
        nc_die_errno("%s", nc_quote_if_needed(p->name));
}

static void flush_piece(piece *p) {
    errno = (int)-nc_write_all(p->fd, p->waiting.ptr, p->waiting.len);
    if (errno && !(filter && errno == EPIPE)) nc_die_errno("%s", nc_quote_if_needed(p->name));
    p->waiting.len = 0;
}

/* A null piece is one that was not asked for. With K/N, the one that was goes to standard output. */
static void write_piece(piece *p, nc_span bytes) {
    if (p && only_chunk) nc_put_span(bytes);
    if (!p || only_chunk) return;
    if (!p->name) open_piece(p);
    nc_buffer_add(&p->waiting, bytes.ptr, bytes.len);
    if (p->waiting.len >= 16 << 10 || is_unbuffered) flush_piece(p);
}

static void close_piece(piece *p) {
    if (!p || !p->name) return;
    flush_piece(p);
    close(p->fd);
    int status = filter ? nc_wait_for(p->filter) : 0;
    if (status && status != 128 + SIGPIPE) {
        nc_warn("with FILE=%s, exit %d from command: %s", nc_quote_if_needed(p->name), status, filter);
        nc_exit(status);
    }
    free(p->name);
    p->name = NULL;
}

/* Returns how many bytes it copied. */
static int64_t copy_amount(piece *p, int64_t count, bool in_bytes) {
    nc_amount left = {count, in_bytes, (char)separator};
    int64_t copied = 0;
    for (nc_span chunk; left.count && nc_read_chunk(&in, &chunk);) {
        size_t len = nc_measure(chunk, &left);
        in.at -= chunk.len - len;
        write_piece(p, (nc_span){chunk.ptr, len});
        copied += len;
    }
    return copied;
}

static void split_by_line_bytes(piece *p) {
    int64_t room = amount;
    for (nc_span line; nc_read_line(&in, &line, (char)separator);) {
        line.len += in.was_terminated;
        if (line.len + !in.was_terminated > room) close_piece(p), room = amount;
        for (; line.len > room; line.ptr += room, line.len -= (size_t)room)
            write_piece(p, (nc_span){line.ptr, (size_t)room}), close_piece(p);
        write_piece(p, line);
        room -= line.len;
    }
    close_piece(p);
}

static void split_in_chunks(piece *output) {
    struct stat status;
    if (!in.is_file || fstat(in.fd, &status) != 0)
        nc_die("%s: cannot determine file size", nc_quote_if_needed(in.name));
    int64_t size = NC_MAX(status.st_size - nc_position(in.fd), 0), share = NC_MAX(size / amount, 1), done = 0;
    for (int64_t chunk = 1; chunk <= (only_chunk ? only_chunk : amount); chunk++) {
        piece *p = only_chunk && chunk != only_chunk ? NULL : output;
        int64_t due = (chunk == amount ? size : NC_MIN(chunk * share, size)) - done;
        if (due > 0) done += copy_amount(p, due - (chunking == 'l'), true);
        if (due > 0 && chunking == 'l') done += copy_amount(p, 1, false);
        if (!omits_empty) write_piece(p, (nc_span){""});
        close_piece(p);
    }
}

static void deal_lines(void) {
    piece *pieces = nc_allocate(only_chunk ? 1 : (uint64_t)amount, sizeof *pieces);
    int64_t turn = 0;
    for (nc_span line; nc_read_line(&in, &line, (char)separator); turn = (turn + 1) % amount)
        write_piece(!only_chunk              ? &pieces[turn]
                    : turn + 1 == only_chunk ? pieces
                                             : NULL,
                    (nc_span){line.ptr, line.len + in.was_terminated});
    for (turn = 0; turn < amount && !only_chunk; turn++) {
        if (!omits_empty) write_piece(&pieces[turn], (nc_span){""});
        close_piece(&pieces[turn]);
    }
    free(pieces);
}

static void read_chunks(const char *text) {
    if ((*text == 'l' || *text == 'r') && text[1] == '/') chunking = (unsigned char)*text, text += 2;
    const char *slash = strchr(text, '/');
    amount = nc_integer_argument(slash ? slash + 1 : text, 1, INT64_MAX, "invalid number of chunks");
    if (slash > text)
        only_chunk = nc_integer_argument(nc_duplicate(text, (size_t)(slash - text)), 1, amount, "invalid chunk number");
}

static void set_way(int option, const char *value) {
    if (way) nc_die_usage("cannot split in more than one way");
    way = option;
    if (option == 'n')
        read_chunks(value);
    else if (option == 'l')
        amount = nc_integer_argument(value, 1, INT64_MAX, "invalid number of lines");
    else
        amount = nc_size_argument(value, 1, INT64_MAX, "invalid number of bytes");
}

static void set_numbering(bool is_hex, const char *start) {
    alphabet = is_hex ? "0123456789abcdef" : "0123456789";
    if (!start) return;
    if (start[strspn(start, alphabet)])
        nc_die_usage("%s: invalid start value for %s suffix", nc_quote_value(start),
                     is_hex ? "hexadecimal" : "numerical");
    while (*start == '0' && start[1]) start++;
    first_suffix = start;
}

static void set_separator(const char *text) {
    if (!*text) nc_die("empty record separator");
    if (text[1] && !nc_equal(text, "\\0")) nc_die("multi-character separator %s", nc_quote_value(text));
    int byte = text[1] ? 0 : (unsigned char)*text;
    if (separator >= 0 && separator != byte) nc_die("multiple separator characters specified");
    separator = byte;
}

static void read_option(int option, const char *value) {
    switch (option) {
    case 'a': suffix_len = (size_t)nc_integer_argument(value, 0, INT32_MAX, "invalid suffix length"); break;
    case 'd':
    case 'x': set_numbering(option == 'x', value); break;
    case 'e': omits_empty = true; break;
    case 't': set_separator(value); break;
    case 'u': is_unbuffered = true; break;
    case VERBOSE: is_verbose = true; break;
    case FILTER: filter = value; break;
    case EXTENSION:
        if (strchr(value, '/')) nc_die_usage("invalid suffix %s, contains directory separator", nc_quote_value(value));
        extension = value;
        break;
    default: set_way(option == NC_DIGITS ? 'l' : option, value);
    }
}

static void settle_suffix(void) {
    size_t needed = 0;
    widens = !suffix_len && !first_suffix && way != 'n';
    if (way == 'n') {
        uint64_t start = first_suffix ? strtoull(first_suffix, NULL, 10) : 0, last = (uint64_t)amount - 1;
        if (start <= last) last += start;
        do needed++;
        while (last /= strlen(alphabet));
    }
    if (suffix_len && suffix_len < needed) nc_die("the suffix length needs to be at least %zu", needed);
    if (!suffix_len) suffix_len = NC_MAX(needed, 2);
    if (first_suffix && strlen(first_suffix) > suffix_len)
        nc_die_usage("numerical suffix start value is too large for the suffix length");
}

static int split_main(nc_args *args) {
    static piece output;
    for (int option; (option = nc_next_option(args));) read_option(option, args->value);
    if (only_chunk && filter) nc_die_usage("--filter does not process a chunk extracted to stdout");
    if (separator < 0) separator = '\n';
    settle_suffix();
    nc_expect_operands(args, 0, 2);
    nc_default_to_stdin(args);
    nc_buffer_adds(&stem, args->count > 1 ? args->operands[1] : "x");
    if (!nc_try_input(&in, args->operands[0])) return 1;
    if (way == 'C')
        split_by_line_bytes(&output);
    else if (chunking == 'r')
        deal_lines();
    else if (way == 'n')
        split_in_chunks(&output);
    else
        while (copy_amount(&output, amount, way == 'b')) close_piece(&output);
    nc_reader_close(&in);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [FILE [PREFIX]]\n"
    "Write FILE to PREFIXaa, PREFIXab and so on, 1000 lines to each. PREFIX is x if not given.\n"
    "  -a, --suffix-length=N\n"
    "      --additional-suffix=TEXT   end each name with TEXT\n"
    "  -b, --bytes=SIZE               SIZE bytes to each file\n"
    "  -C, --line-bytes=SIZE          as many whole lines as fit in SIZE\n"
    "  -d, --numeric-suffixes[=FROM]  number the files\n"
    "  -x, --hex-suffixes[=FROM]      number them in hexadecimal\n"
    "  -e, --elide-empty-files        make no empty files for -n\n"
    "      --filter=COMMAND           send each piece to COMMAND, with its name in $FILE\n"
    "  -l, --lines=N                  N lines to each file\n"
    "  -n, --number=CHUNKS            N equal files; l/N of whole lines; r/N dealt line by line.\n"
    "                                 K/N, l/K/N and r/K/N print only the Kth\n"
    "  -t, --separator=BYTE           what ends a line\n"
    "  -u, --unbuffered               write without delay\n"
    "      --verbose                  name each file as it is made\n";

NC_COMMAND("split", split_main, options, usage);
