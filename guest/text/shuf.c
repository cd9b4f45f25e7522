/* shuf: lines in random order. Random bytes are spent as GNU's spends them, so --random-source gives its order. */
#include "text/text.h"

static const nc_option options[] = {{'e', "echo"},
                                    {'i', "input-range", NC_VALUE},
                                    {'n', "head-count", NC_VALUE},
                                    {'o', "output", NC_VALUE},
                                    {NC_LONG, "random-source", NC_VALUE},
                                    {'r', "repeat"},
                                    {'z', "zero-terminated"},
                                    {0}};

enum { LARGE_FILE = 8 << 20 };

static NC_LIST(nc_span) lines;
static nc_reader source;
static uint64_t lowest, wanted = UINT64_MAX;
static bool has_range;
static char terminator = '\n';

static unsigned random_byte(void) {
    static unsigned char pool[256];
    static size_t left;
    if (source.name) {
        int byte = nc_read_byte(&source);
        if (byte >= 0) return (unsigned)byte;
        if ((errno = source.error)) nc_die_errno("%s: read error", nc_quote_value(source.name));
        nc_die("%s: end of file", nc_quote_value(source.name));
    }
    if (!left) nc_sys(NC_SYS_RANDOM, nc_bytes(pool, left = sizeof pool));
    return pool[--left];
}

/* `spare` is uniform from 0 to `spare_max`. What a choice does not use of it is kept for the next. */
static uint64_t choose(uint64_t choices) {
    static uint64_t spare, spare_max;
    for (;;) {
        for (; spare_max < choices - 1; spare_max = spare_max << 8 | 0xFF) spare = spare << 8 | random_byte();
        uint64_t excess = spare_max - (choices - 1), unfair = excess % choices, choice = spare % choices;
        if (spare <= spare_max - unfair) return spare /= choices, spare_max = excess / choices, choice;
        spare = choice, spare_max = unfair - 1;
    }
}

static void put_item(uint64_t index) {
    if (has_range)
        nc_put_number(lowest + index, 0);
    else
        nc_put_span(lines.items[index]);
    nc_putc(terminator);
}

/* An array whose items start as their indexes, and which holds only those that were looked at. */
typedef struct {
    uint64_t index_plus_one, value;
} slot;

static uint64_t *find_slot(slot *slots, size_t size, uint64_t index) {
    size_t at = (size_t)((index * 0x9E3779B97F4A7C15 >> 32) * size >> 32);
    while (slots[at].index_plus_one && slots[at].index_plus_one != index + 1) at = at + 1 < size ? at + 1 : 0;
    if (!slots[at].index_plus_one) slots[at] = (slot){index + 1, index};
    return &slots[at].value;
}

/* Returns the first `count` of a random order of `total`. */
static uint64_t *draw(uint64_t count, uint64_t total) {
    bool is_sparse = total / 8 > count;
    uint64_t *order = nc_resize(NULL, is_sparse ? count : total, sizeof *order);
    slot *slots = nc_allocate(is_sparse ? count * 3 : 0, sizeof *slots);
    for (size_t i = 0; i < (is_sparse ? count : total); i++) order[i] = i;
    for (size_t i = 0; i < count; i++) {
        uint64_t other = i + choose(total - i), moved = order[i];
        uint64_t *place = is_sparse && other >= count ? find_slot(slots, (size_t)count * 3, other) : &order[other];
        order[i] = *place;
        *place = moved;
    }
    free(slots);
    return order;
}

/* Keeps a fair sample, so that a few lines of a long input take little memory. */
static void sample_lines(nc_reader *in) {
    nc_span line;
    while (lines.count < wanted && nc_read_line(in, &line, terminator))
        NC_APPEND(lines, (nc_span){nc_duplicate(line.ptr, line.len), line.len});
    for (uint64_t seen = wanted; lines.count == wanted; seen++) {
        uint64_t place = choose(seen + 1);
        if (!nc_read_line(in, &line, terminator)) break;
        if (place >= wanted) continue;
        free((char *)lines.items[place].ptr);
        lines.items[place] = (nc_span){nc_duplicate(line.ptr, line.len), line.len};
    }
}

static void read_lines(const char *path, bool repeats) {
    static nc_reader in;
    struct stat status;
    nc_open_input(&in, path);
    if (!repeats && wanted != UINT64_MAX &&
        (!in.is_file || fstat(in.fd, &status) != 0 || status.st_size > LARGE_FILE)) {
        sample_lines(&in);
    } else {
        in.at -= nc_read_rest(&in).len;
        for (nc_span line; nc_read_line(&in, &line, terminator);) NC_APPEND(lines, line);
    }
    if ((errno = in.error)) nc_die_errno("read error");
}

static uint64_t bound_argument(const char *text) {
    const char *end = text;
    uint64_t bound = nc_take_number(&end);
    if (end == text || *end) nc_die("invalid input range: %s", nc_quote_value(text));
    if (bound == UINT64_MAX) errno = EOVERFLOW, nc_die_errno("invalid input range: %s", nc_quote_value(text));
    return bound;
}

/* Returns how many numbers it has. */
static uint64_t read_range(const char *text) {
    const char *dash = strchr(text, '-');
    if (has_range) nc_die("multiple -i options specified");
    has_range = true;
    if (dash) lowest = bound_argument(nc_duplicate(text, (size_t)(dash - text)));
    uint64_t highest = bound_argument(dash ? dash + 1 : text);
    if (!dash || highest + 1 < lowest) nc_die("invalid input range: %s", nc_quote_value(text));
    return highest + 1 - lowest;
}

static void limit_count(const char *text) {
    const char *end = text;
    uint64_t count = nc_take_number(&end);
    if (end == text || *end) nc_die("invalid line count: %s", nc_quote_value(text));
    wanted = NC_MIN(wanted, count);
}

static int shuf_main(nc_args *args) {
    const char *output = NULL, *source_path = NULL;
    bool echoes = false, repeats = false;
    uint64_t total = 0;
    for (int option; (option = nc_next_option(args));) {
        echoes |= option == 'e';
        repeats |= option == 'r';
        if (option == 'i') total = read_range(args->value);
        if (option == 'n') limit_count(args->value);
        if (option == 'o') nc_set_once(&output, args->value, "output files");
        if (option == NC_LONG) nc_set_once(&source_path, args->value, "random sources");
        if (option == 'z') terminator = 0;
    }
    if (echoes && has_range) nc_die_usage("cannot combine -e and -i options");
    if (!echoes) nc_expect_operands(args, 0, !has_range);
    if (source_path && wanted) nc_open_input(&source, source_path);
    for (int i = 0; echoes && i < args->count; i++) NC_APPEND(lines, nc_span_of(args->operands[i]));
    if (!echoes && !has_range && wanted) read_lines(args->count ? args->operands[0] : "-", repeats);
    if (!has_range) total = lines.count;
    if (repeats && wanted && !total) nc_die("no lines to repeat");
    uint64_t count = repeats ? wanted : NC_MIN(wanted, total), *order = repeats ? NULL : draw(count, total);
    if (output && !nc_redirect_output(output)) nc_die_errno("%s", nc_quote_if_needed(output));
    for (uint64_t i = 0; i < count; i++) put_item(order ? order[i] : choose(total));
    free(order);
    return 0;
}

static const char usage[] = "[OPTION]... [FILE]\n"
                            "Print the lines of FILE in a random order.\n"
                            "  -e, --echo                the operands are the lines\n"
                            "  -i, --input-range=LO-HI   the numbers from LO to HI are the lines\n"
                            "  -n, --head-count=COUNT    print at most COUNT lines\n"
                            "  -o, --output=FILE\n"
                            "      --random-source=FILE  take random bytes from FILE\n"
                            "  -r, --repeat              choose each line afresh, with no end unless -n is given\n"
                            "  -z, --zero-terminated     lines end in NUL\n";

NC_COMMAND("shuf", shuf_main, options, usage);
