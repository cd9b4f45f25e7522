/* sort: its options and files. */
#include "text/sort.h"

enum { CHECK = NC_LONG, BY_WORD, BATCH, PARALLEL, LIST, RANDOM_SOURCE, COMPRESS, DEBUG };

static const nc_option options[] = {{'b', "ignore-leading-blanks"},
                                    {'c'},
                                    {'C'},
                                    {CHECK, "check", NC_OPTIONAL},
                                    {COMPRESS, "compress-program", NC_UNSUPPORTED},
                                    {DEBUG, "debug", NC_UNSUPPORTED},
                                    {'d', "dictionary-order"},
                                    {'f', "ignore-case"},
                                    {LIST, "files0-from", NC_VALUE},
                                    {'g', "general-numeric-sort"},
                                    {'i', "ignore-nonprinting"},
                                    {'k', "key", NC_VALUE},
                                    {'m', "merge"},
                                    {'M', "month-sort"},
                                    {'n', "numeric-sort"},
                                    {'h', "human-numeric-sort"},
                                    {'V', "version-sort"},
                                    {'R', "random-sort"},
                                    {RANDOM_SOURCE, "random-source", NC_VALUE},
                                    {BY_WORD, "sort", NC_VALUE},
                                    {'o', "output", NC_VALUE},
                                    {'r', "reverse"},
                                    {'s', "stable"},
                                    {BATCH, "batch-size", NC_VALUE},
                                    {'S', "buffer-size", NC_VALUE},
                                    {'t', "field-separator", NC_VALUE},
                                    {'T', "temporary-directory", NC_VALUE},
                                    {'u', "unique"},
                                    {'z', "zero-terminated"},
                                    {PARALLEL, "parallel", NC_VALUE},
                                    {0}};

/* Half of the default memory limit. */
enum { MOST_IN_MEMORY = 128 << 20 };

static nc_sort_order order = {.separator = -1, .terminator = '\n'};
static nc_sorter sorter = {&order, MOST_IN_MEMORY};
static unsigned global_flags;
static const char *output, *list, *random_source;
static int check_mode;
static bool merges;

static const char *take_flags(unsigned *flags, const char *at, unsigned blanks) {
    static const char letters[] = NC_KEY_LETTERS;
    for (const char *letter; *at && (letter = strchr(letters, *at)); at++)
        *flags |= *at == 'b' ? blanks : 1U << (letter - letters);
    return at;
}

static size_t take_count(const char **at, const char *what) {
    const char *start = *at;
    *at += strspn(*at, " \t");
    *at += **at == '+';
    if (!nc_is_digit(**at)) nc_die("%s: invalid count at start of %s", what, nc_quote_value(start));
    uint64_t count = nc_take_number(at);
    return (size_t)NC_MIN(count, SIZE_MAX - 1);
}

static _Noreturn void refuse_key(const char *why, const char *text) {
    nc_die("%s: invalid field specification %s", why, nc_quote_value(text));
}

static void add_key(const char *text) {
    nc_sort_key key = {.end_field = SIZE_MAX};
    const char *at = text;
    if (!(key.start_field = take_count(&at, "invalid number at field start"))) refuse_key("field number is zero", text);
    key.start_field--;
    if (*at == '.') {
        at++;
        if (!(key.start_byte = take_count(&at, "invalid number after '.'")))
            refuse_key("character offset is zero", text);
        key.start_byte--;
    }
    at = take_flags(&key.flags, at, NC_KEY_START_BLANKS);
    if (*at == ',') {
        at++;
        if (!(key.end_field = take_count(&at, "invalid number after ','"))) refuse_key("field number is zero", text);
        key.end_field--;
        if (*at == '.') at++, key.end_byte = take_count(&at, "invalid number after '.'");
        at = take_flags(&key.flags, at, NC_KEY_END_BLANKS);
    }
    if (*at) refuse_key("stray character in field spec", text);
    NC_APPEND(order.keys, key);
}

/* One end of an old key: FIELD[.BYTE][FLAGS], counted from 0. Returns the flags, or NULL. */
static const char *read_old_position(uint64_t *field, uint64_t *byte, const char *at) {
    unsigned flags = 0;
    if (!nc_is_digit(*at)) return NULL;
    *field = nc_take_number(&at), *byte = 0;
    if (*at == '.') at++, *byte = nc_take_number(&at);
    return *take_flags(&flags, at, 0) ? NULL : at;
}

/* Rewrites each +POS1 [-POS2] as a -k. */
static void replace_old_keys(nc_args *args) {
    int kept = 1;
    bool is_past_options = false;
    for (int i = 1; i < args->argc; i++) {
        char *word = args->argv[i];
        const char *before = args->argv[kept - 1], *flags;
        bool is_value = *before == '-' && (before[1] == '-' ? !strchr(before, '=') && strstr(before, "key")
                                                            : strchr("koStT", before[strlen(before) - 1]) != NULL);
        uint64_t field, byte;
        is_past_options |= nc_equal(word, "--");
        if (*word == '+' && !is_value && !is_past_options && (flags = read_old_position(&field, &byte, word + 1))) {
            word = nc_format("-k%llu.%llu%s", field + 1, byte + 1, flags);
            const char *next = i + 1 < args->argc ? args->argv[i + 1] : "";
            if (*next == '-' && (flags = read_old_position(&field, &byte, next + 1))) {
                char *start = word;
                word = nc_format("%s,%llu.%llu%s", start, field + (byte || !field), byte, flags);
                free(start), i++;
            }
        }
        args->argv[kept++] = word;
    }
    args->argc = kept;
}

static void set_separator(const char *text) {
    if (!*text) nc_die("empty tab");
    if (text[1] && !nc_equal(text, "\\0")) nc_die("multi-character tab %s", nc_quote_value(text));
    int separator = text[1] ? 0 : (unsigned char)*text;
    if (order.separator >= 0 && order.separator != separator) nc_die("incompatible tabs");
    order.separator = separator;
}

static void set_budget(const char *text) {
    const char *unit = text;
    uint64_t size = nc_take_number(&unit);
    if (unit == text) nc_die("invalid -S argument '%s'", text);
    if (*unit && (unit[1] || !strchr("%bkKmMgGtTPEZY", *unit))) nc_die("invalid suffix in -S argument '%s'", text);
    if (*unit && !strchr("%b", *unit) && !nc_parse_size(&sorter.budget, text))
        nc_die("-S argument '%s' too large", text);
    if (!*unit || strchr("%b", *unit))
        sorter.budget = (int64_t)NC_MIN(size, INT32_MAX) * (!*unit ? 1024 : *unit == 'b' ? 1 : MOST_IN_MEMORY / 50);
    sorter.budget = NC_MIN(sorter.budget, MOST_IN_MEMORY);
}

static uint64_t count_argument(const char *option, const char *text) {
    const char *end = text;
    uint64_t count = nc_take_number(&end);
    if (end == text || *end) nc_die("invalid %s%s argument '%s'", end == text ? "" : "suffix in ", option, text);
    return count;
}

static void read_option(int option, const char *value) {
    static const char *const checks[] = {"quiet", "silent", "diagnose-first", NULL};
    static const char *const words[] = {"general-numeric", "human-numeric", "month", "numeric",
                                        "random",          "version",       NULL};
    if (option == CHECK) option = value && nc_choose("--check", value, checks) < 2 ? 'C' : 'c';
    if (option == BY_WORD) option = (unsigned char)"ghMnRV"[nc_choose("--sort", value, words)];
    switch (option) {
    case 'c':
    case 'C':
        if (check_mode && check_mode != option) nc_die("options '-cC' are incompatible");
        check_mode = option;
        break;
    case 'k': add_key(value); break;
    case 'm': merges = true; break;
    case 'o': nc_set_once(&output, value, "output files"); break;
    case 's': order.is_stable = true; break;
    case 'S': set_budget(value); break;
    case 't': set_separator(value); break;
    case 'T': sorter.folder = value; break;
    case 'u': order.is_unique = true; break;
    case 'z': order.terminator = 0; break;
    case LIST: list = value; break;
    case RANDOM_SOURCE: nc_set_once(&random_source, value, "random sources"); break;
    case BATCH:
        if (count_argument("--batch-size", value) >= 2) break;
        nc_warn("invalid --batch-size argument %s", nc_quote_value(value));
        nc_die("minimum --batch-size argument is ‘2’");
    case PARALLEL:
        if (!count_argument("--parallel", value)) nc_die("number in parallel must be nonzero");
        break;
    default: take_flags(&global_flags, (char[]){(char)option, 0}, NC_KEY_START_BLANKS | NC_KEY_END_BLANKS);
    }
}

static void check_flags(unsigned flags) {
    unsigned numbers = flags & (NC_KEY_NUMERIC | NC_KEY_GENERAL | NC_KEY_HUMAN | NC_KEY_MONTH);
    bool is_text = flags & (NC_KEY_VERSION | NC_KEY_RANDOM | NC_KEY_DICTIONARY | NC_KEY_PRINTABLE);
    if (__builtin_popcount(numbers) + is_text < 2) return;
    if (flags & NC_KEY_DICTIONARY) flags &= ~(unsigned)NC_KEY_PRINTABLE;
    nc_buffer letters = {0};
    for (int bit = 0; 1 << bit < NC_KEY_REVERSE; bit++)
        if (flags >> bit & 1) nc_buffer_addc(&letters, NC_KEY_LETTERS[bit]);
    nc_die("options '-%s' are incompatible", nc_buffer_string(&letters));
}

static void choose_salt(void) {
    if (!random_source) {
        nc_sys(NC_SYS_RANDOM, nc_bytes(&order.salt, sizeof order.salt));
        return;
    }
    nc_reader in;
    if (!nc_reader_try_open(&in, random_source)) nc_die_errno("open failed: %s", nc_quote_if_needed(random_source));
    for (int i = 0; i < 16; i++) {
        int byte = nc_read_byte(&in);
        if (byte < 0) nc_die("%s: end of file", nc_quote_value(random_source));
        order.salt = order.salt * 257 + (unsigned)byte;
    }
    nc_reader_close(&in);
}

/* A key with no flags of its own takes the global ones. */
static void settle_order(void) {
    if (!order.keys.count && (global_flags & ~(unsigned)NC_KEY_REVERSE))
        NC_APPEND(order.keys, (nc_sort_key){.end_field = SIZE_MAX});
    unsigned all = 0;
    for (size_t i = 0; i < order.keys.count; i++) {
        nc_sort_key *key = &order.keys.items[i];
        if (!key->flags) key->flags = global_flags;
        check_flags(key->flags);
        all |= key->flags;
    }
    if (all & NC_KEY_RANDOM) choose_salt();
    order.is_stable = order.keys.count && (order.is_stable || order.is_unique);
    order.is_descending = (global_flags & NC_KEY_REVERSE) && !order.is_stable;
}

static void read_list(nc_args *args) {
    nc_read_operands(args, list, nc_format("open failed: %s", nc_quote_if_needed(list)));
    if (!args->count) nc_die("no input from %s", nc_quote(list));
    for (int i = 0; i < args->count; i++) {
        if (nc_equal(args->operands[i], "-")) nc_die("when reading file names from stdin, no file name of '-' allowed");
        if (!*args->operands[i]) nc_die("%s:%d: invalid zero-length file name", nc_quote_if_needed(list), i + 1);
    }
}

static void open_input(nc_reader *in, const char *path) {
    if (!nc_reader_try_open(in, path))
        nc_die_errno("%s: %s", check_mode ? "open failed" : "cannot read", nc_quote_if_needed(path));
}

static void close_input(nc_reader *in) {
    if ((errno = in->error)) nc_die_errno("read failed: %s", nc_quote_if_needed(in->name));
    nc_reader_close(in);
}

static void open_output(void) {
    if (output && !nc_redirect_output(output)) nc_die_errno("open failed: %s", nc_quote_if_needed(output));
}

static int check(const nc_args *args) {
    if (args->count > 1) nc_die("extra operand %s not allowed with -%c", nc_quote(args->operands[1]), check_mode);
    if (output) nc_die("options '-%co' are incompatible", check_mode);
    nc_reader in;
    nc_span line;
    open_input(&in, args->operands[0]);
    uint64_t number = nc_sort_check(&line, &order, &in);
    if (number && check_mode == 'c') {
        nc_eprintf("%s: %s:%llu: disorder: ", nc_program, in.name, number);
        nc_write_all(2, line.ptr, line.len + 1);
    }
    close_input(&in);
    return number != 0;
}

static bool is_output(const nc_reader *in) {
    struct stat input, target;
    return in->is_file && fstat(in->fd, &input) == 0 && (output ? stat(output, &target) : fstat(1, &target)) == 0 &&
           input.st_dev == target.st_dev && input.st_ino == target.st_ino;
}

static void merge(const nc_args *args) {
    nc_reader *inputs = nc_allocate((size_t)args->count, sizeof *inputs);
    for (int i = 0; i < args->count; i++) {
        open_input(&inputs[i], args->operands[i]);
        if (is_output(&inputs[i])) inputs[i].at -= nc_read_rest(&inputs[i]).len;
    }
    open_output();
    nc_sort_merge(&order, inputs, (size_t)args->count);
    for (int i = 0; i < args->count; i++) close_input(&inputs[i]);
    free(inputs);
}

static void sort(const nc_args *args) {
    if (!sorter.folder) sorter.folder = getenv("TMPDIR");
    if (!sorter.folder) sorter.folder = "/tmp";
    for (int i = 0; i < args->count; i++) {
        nc_reader in;
        open_input(&in, args->operands[i]);
        nc_sorter_add(&sorter, &in);
        close_input(&in);
    }
    open_output();
    nc_sorter_print(&sorter);
}

static int sort_main(nc_args *args) {
    replace_old_keys(args);
    for (int option; (option = nc_next_option(args));) read_option(option, args->value);
    if (list) read_list(args);
    nc_default_to_stdin(args);
    settle_order();
    if (check_mode) return check(args);
    (merges ? merge : sort)(args);
    return 0;
}

static const char usage[] =
    "[OPTION]... [FILE]...\n"
    "Print the lines of all FILEs in order. These options choose the order, and a KEY may have its own:\n"
    "  -b, --ignore-leading-blanks\n"
    "  -d, --dictionary-order         compare only blanks, letters and digits\n"
    "  -f, --ignore-case\n"
    "  -g, --general-numeric-sort     as floating-point numbers, such as 1e3\n"
    "  -h, --human-numeric-sort       as sizes, such as 2K and 1G\n"
    "  -i, --ignore-nonprinting\n"
    "  -M, --month-sort               JAN to DEC\n"
    "  -n, --numeric-sort             as decimal numbers\n"
    "  -R, --random-sort              shuffle, keeping equal keys together\n"
    "  -r, --reverse\n"
    "  -V, --version-sort             compare the numbers within text as numbers\n"
    "      --sort=WORD                general-numeric, human-numeric, month, numeric, random or version\n"
    "Other options:\n"
    "  -c, --check                    report the first line that is out of order\n"
    "  -C, --check=quiet              only exit with 1 if there is one\n"
    "      --files0-from=F            read the names of the files from F, each ended by NUL\n"
    "  -k, --key=KEY                  FIELD[.BYTE][OPTIONS][,FIELD[.BYTE][OPTIONS]], counted from 1\n"
    "  -m, --merge                    merge files that are already sorted\n"
    "  -o, --output=FILE              write to FILE, which may be one of the inputs\n"
    "      --random-source=FILE       seed -R from FILE\n"
    "  -s, --stable                   leave lines with equal keys as they came\n"
    "  -S, --buffer-size=SIZE         keep what is past SIZE (128M at most) in temporary files\n"
    "  -t, --field-separator=BYTE     what parts fields, in place of the start of blanks\n"
    "  -T, --temporary-directory=DIR\n"
    "  -u, --unique                   print only the first of lines with equal keys\n"
    "  -z, --zero-terminated          lines end in NUL\n"
    "      --batch-size=N, --parallel=N  tune GNU's sort; this one has one thread and merges once\n";

NC_COMMAND("sort", sort_main, options, usage, .failure = 2);
