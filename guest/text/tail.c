/* tail: the end of files, and what is added to them. */
#include <signal.h>
#include <time.h>

#include "text/text.h"

enum { RETRY = NC_LONG, PID, UNCHANGED };

static const nc_option options[] = {{'c', "bytes", NC_VALUE},
                                    {'f', "follow", NC_LONG_OPTIONAL},
                                    {'F'},
                                    {'n', "lines", NC_VALUE},
                                    {UNCHANGED, "max-unchanged-stats", NC_VALUE},
                                    {PID, "pid", NC_VALUE},
                                    {'q', "quiet"},
                                    {RETRY, "retry"},
                                    {'q', "silent"},
                                    {'s', "sleep-interval", NC_VALUE},
                                    {'v', "verbose"},
                                    {'z', "zero-terminated"},
                                    {NC_DIGITS},
                                    {0}};

typedef struct {
    const char *path;
    int fd; /* or -1 */
    bool is_abandoned;
} source;

static nc_amount amount = {10, false, '\n'};
static bool from_start, follows, follows_name, retries, has_headers;
static int header_choice;
static pid_t writer;
/* GNU is told of changes at once. Looking often comes nearest to that. */
static int64_t interval = 20000000;
static const source *last_shown;

static void set_amount(const char *text, bool in_bytes) {
    from_start |= *text == '+';
    amount.in_bytes = in_bytes;
    amount.count =
        nc_count_argument(text + (*text == '-'), in_bytes ? "invalid number of bytes" : "invalid number of lines");
}

/* The old form, which allows only one file: -5, +5, -5c, -2bf. */
static bool read_old_option(int argc, char **argv) {
    bool has_dashes = argc > 2 && nc_equal(argv[2], "--");
    if (argc < 2 || argc > 3 + has_dashes || (argc == 3 && !has_dashes && argv[2][0] == '-' && argv[2][1]))
        return false;
    const char *word = argv[1], *at = word + 1;
    if (*word != '+' && (*word != '-' || !*at || nc_equal(at, "c"))) return false;
    uint64_t count = nc_is_digit(*at) ? nc_take_number(&at) : 10;
    int unit = *at && strchr("bcl", *at) ? (unsigned char)*at++ : 'l';
    if (*at && !nc_equal(at, "f")) return false;
    if (count > (unit == 'b' ? UINT64_MAX / 512 : UINT64_MAX - 1))
        errno = ERANGE, nc_die_errno("invalid number: %s", nc_quote_value(word));
    amount.count = (int64_t)NC_MIN(count * (unit == 'b' ? 512 : 1), (uint64_t)INT64_MAX);
    amount.in_bytes = unit != 'l';
    from_start = *word == '+';
    follows = *at == 'f';
    return true;
}

static void read_option(int option, const char *value) {
    static const char *const modes[] = {"descriptor", "name", NULL};
    switch (option) {
    case 'c':
    case 'n': set_amount(value, option == 'c'); break;
    case 'f': follows = true, follows_name = value && nc_choose("--follow", value, modes); break;
    case 'F': follows = follows_name = retries = true; break;
    case RETRY: retries = true; break;
    case PID: writer = (pid_t)nc_integer_argument(value, 0, INT32_MAX, "invalid PID"); break;
    case UNCHANGED:
        nc_integer_argument(value, 0, INT64_MAX, "invalid maximum number of unchanged stats between opens");
        break;
    case 's':
        if (!nc_parse_duration(&interval, value) || strchr("smhd", value[strlen(value) - 1]))
            nc_die("invalid number of seconds: %s", nc_quote_value(value));
        break;
    case 'z': amount.delimiter = 0; break;
    case NC_DIGITS: nc_die("option used in invalid context -- %c", *value);
    default: header_choice = option;
    }
}

/* Where the last lines of a file begin, found by reading backwards. */
static off_t find_last_lines(nc_reader *in, off_t start, off_t end) {
    int64_t left = amount.count;
    for (off_t at = end - 1; left && at > start;) {
        size_t len = (size_t)NC_MIN(at - start, (off_t)in->capacity);
        at -= len;
        if (pread(in->fd, in->start, len, at) != (ssize_t)len) return start;
        int64_t found = nc_count_byte(in->start, in->start + len, amount.delimiter);
        if (found < left) left -= found, len = 0;
        for (; len; len--)
            if (in->start[len - 1] == amount.delimiter && !--left) return at + len;
    }
    return left ? start : end;
}

static void print_end(nc_reader *in) {
    off_t start = in->is_file ? nc_position(in->fd) : 0, end = in->is_file ? lseek(in->fd, 0, SEEK_END) : 0;
    if (from_start) {
        nc_amount skipped = {NC_MAX(amount.count - 1, 0), amount.in_bytes, amount.delimiter};
        if (in->is_file && amount.in_bytes) start += NC_MIN(skipped.count, NC_MAX(end - start, 0)), skipped.count = 0;
        if (in->is_file) lseek(in->fd, start, SEEK_SET);
        nc_take_first(in, skipped, false);
    } else if (in->is_file) {
        lseek(in->fd, amount.in_bytes ? NC_MAX(start, end - amount.count) : find_last_lines(in, start, end), SEEK_SET);
    } else {
        nc_keep_last(in, amount, false);
    }
    nc_copy_rest(in);
}

static void start_source(source *file) {
    nc_reader in;
    if (!nc_try_input(&in, file->path)) {
        file->is_abandoned = !retries;
        return;
    }
    if (has_headers) nc_put_header(file->path);
    last_shown = file;
    print_end(&in);
    if (follows && !in.error) file->fd = dup(in.fd);
    if (nc_close_saying(&in, "error reading", nc_input_label(file->path)) || !follows) return;
    file->is_abandoned = !(retries && follows_name);
    nc_warn("%s: cannot follow end of this type of file%s", nc_quote_if_needed(nc_input_label(file->path)),
            file->is_abandoned ? "; giving up on this name" : "");
}

static void print_added(source *file) {
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0) return;
    if (S_ISREG(status.st_mode) && status.st_size < nc_position(file->fd)) {
        nc_warn("%s: file truncated", nc_quote_if_needed(nc_input_label(file->path)));
        lseek(file->fd, 0, SEEK_SET);
    }
    nc_reader in;
    nc_reader_init(&in, file->fd);
    for (nc_span chunk; nc_read_chunk(&in, &chunk); last_shown = file) {
        if (has_headers && last_shown != file) nc_put_header(file->path);
        nc_put_span(chunk);
    }
    free(in.start);
    if ((errno = in.error)) nc_die_errno("error reading %s", nc_quote(nc_input_label(file->path)));
}

/* Sees whether the name has come to mean another file, or none. */
static void reopen(source *file) {
    struct stat now, before;
    bool exists = stat(file->path, &now) == 0, was_open = file->fd >= 0 && fstat(file->fd, &before) == 0;
    if (exists && (was_open ? now.st_dev == before.st_dev && now.st_ino == before.st_ino : S_ISDIR(now.st_mode)))
        return;
    if (was_open) close(file->fd);
    if ((file->fd = open(file->path, O_RDONLY)) >= 0) {
        nc_warn("%s has %s;  following new file", nc_quote(file->path), was_open ? "been replaced" : "appeared");
        print_added(file);
    } else if (was_open && retries) {
        nc_warn_errno("%s has become inaccessible", nc_quote(file->path));
    } else if (was_open) {
        nc_warn_errno("%s", nc_quote_if_needed(file->path));
        file->is_abandoned = true;
    }
}

static void follow(source *files, int count) {
    for (bool is_last = false; !is_last;) {
        bool has_any = false;
        is_last = writer && kill(writer, 0) != 0;
        for (source *file = files; file < files + count; file++) {
            if (file->is_abandoned) continue;
            print_added(file);
            if (follows_name || file->fd < 0) reopen(file);
            has_any |= !file->is_abandoned;
        }
        if (!has_any) nc_die("no files remaining");
        nc_flush();
        /* Writing nothing still raises SIGPIPE once the reader has gone. */
        if (write(1, "", 0) < 0) nc_die_errno("write error");
        if (!is_last) nanosleep(&(struct timespec){interval / 1000000000, (long)(interval % 1000000000)}, NULL);
    }
}

static int tail_main(nc_args *args) {
    args->next += read_old_option(args->argc, args->argv);
    for (int option; (option = nc_next_option(args));) read_option(option, args->value);
    if (retries && !follows) nc_warn("warning: --retry ignored; --retry is useful only when following");
    if (retries && follows && !follows_name) nc_warn("warning: --retry only effective for the initial open");
    if (writer && !follows) nc_warn("warning: PID ignored; --pid=PID is useful only when following");
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++)
        if (follows_name && nc_equal(args->operands[i], "-")) nc_die("cannot follow '-' by name");
    if (!amount.count && !from_start && !follows) return 0;
    has_headers = header_choice ? header_choice == 'v' : args->count > 1;
    source *files = nc_allocate((size_t)args->count, sizeof *files);
    bool has_more_than_pipes = false;
    for (int i = 0; i < args->count; i++) {
        struct stat status;
        files[i] = (source){args->operands[i], -1};
        start_source(&files[i]);
        if (nc_equal(files[i].path, "-") && fstat(0, &status) == 0 && S_ISFIFO(status.st_mode))
            files[i].is_abandoned = true;
        else
            has_more_than_pipes = true;
    }
    if (follows && has_more_than_pipes) follow(files, args->count);
    free(files);
    return nc_status;
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Print the last 10 lines of each FILE, under its name if there are several.\n"
                            "  -c, --bytes=[+]NUM       the last NUM bytes; with +, from byte NUM on\n"
                            "  -f, --follow[=HOW]       go on to print what is added; HOW: descriptor or name\n"
                            "  -F                       --follow=name --retry\n"
                            "  -n, --lines=[+]NUM       the last NUM lines; with +, from line NUM on\n"
                            "      --max-unchanged-stats=N  look at names at least this often, as is always done\n"
                            "      --pid=PID            stop following when this process ends\n"
                            "  -q, --quiet, --silent    never print names\n"
                            "      --retry              keep trying a file that cannot be opened\n"
                            "  -s, --sleep-interval=N   seconds between looks at a followed file\n"
                            "  -v, --verbose            always print names\n"
                            "  -z, --zero-terminated    lines end in NUL\n"
                            "NUM may end in b (512), K (1024), KB (1000), M, MB, G and so on.\n";

NC_COMMAND("tail", tail_main, options, usage);
