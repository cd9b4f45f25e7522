/* fold: break long lines. As in GNU's, each byte takes a column. */
#include "text/text.h"

static const nc_option options[] = {{'b', "bytes"}, {'s', "spaces"}, {'w', "width", NC_VALUE}, {NC_DIGITS}, {0}};

static uint64_t width = 80;
static bool counts_bytes, breaks_at_blanks;

static inline uint64_t column_after(uint64_t column, char byte) {
    if ((unsigned char)byte > '\r' || counts_bytes) return column + 1;
    return byte == '\b' ? column - (column > 0) : byte == '\r' ? 0 : byte == '\t' ? (column | 7) + 1 : column + 1;
}

/* Prints the lines that are settled, and leaves the rest in the reader. `scanned` bytes of it reach `column`. */
static void fold_available(nc_reader *in, size_t *scanned, uint64_t *reached) {
    char *start = in->at, *end = in->end;
    uint64_t column = *reached;
    for (char *at = start + *scanned; at < end;) {
        if (*at != '\n' && ((column = column_after(column, *at)) <= width || at == start)) {
            at++;
            continue;
        }
        char *stop = at;
        if (*at != '\n' && breaks_at_blanks) {
            while (stop > start && !nc_is_blank(stop[-1])) stop--;
            if (stop == start) stop = at;
        }
        nc_put_span(nc_span_between(start, stop));
        nc_putc('\n');
        start = at = stop + (*at == '\n');
        column = 0;
    }
    in->at = start;
    *scanned = (size_t)(end - start);
    *reached = column;
}

static void fold(nc_reader *in) {
    size_t scanned = 0;
    uint64_t column = 0;
    while (nc_reader_fill(in)) fold_available(in, &scanned, &column);
    nc_copy_rest(in);
}

static int fold_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        counts_bytes |= option == 'b';
        breaks_at_blanks |= option == 's';
        if (args->value) width = (uint64_t)nc_integer_argument(args->value, 1, INT64_MAX, "invalid number of columns");
    }
    return nc_each_input(args, fold);
}

static const char usage[] = "[OPTION]... [FILE]...\n"
                            "Break the lines of each FILE so that they fit a width.\n"
                            "  -b, --bytes        count tabs, backspaces and returns as one column each\n"
                            "  -s, --spaces       break after a blank where there is one\n"
                            "  -w, --width=WIDTH  80 if not given\n";

NC_COMMAND("fold", fold_main, options, usage);
