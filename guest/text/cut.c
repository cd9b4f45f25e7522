/* cut: parts of each line. As in GNU's, a character is a byte. */
#include "text/text.h"

enum { COMPLEMENT = NC_LONG, JOINER };

static const nc_option options[] = {{'b', "bytes", NC_VALUE},
                                    {'c', "characters", NC_VALUE},
                                    {'f', "fields", NC_VALUE},
                                    {'d', "delimiter", NC_VALUE},
                                    {'n'},
                                    {'s', "only-delimited"},
                                    {JOINER, "output-delimiter", NC_VALUE},
                                    {COMPLEMENT, "complement"},
                                    {'z', "zero-terminated"},
                                    {0}};

static const nc_range *ranges;
static nc_span joiner;
static char separator = '\t', terminator = '\n';
static bool needs_separator, keeps_separator;

static void cut_bytes(nc_reader *in) {
    for (nc_span line; nc_read_line(in, &line, terminator); nc_putc(terminator)) {
        for (const nc_range *range = ranges; range->first <= line.len; range++) {
            if (range != ranges) nc_put_span(joiner);
            nc_put_span(nc_span_between(line.ptr + range->first - 1, line.ptr + NC_MIN(range->last, line.len)));
        }
    }
}

static inline const char *field_end(const char *at, const char *end) {
    const char *stop = nc_find_byte(at, end, separator);
    return stop ? stop : end;
}

static inline void cut_line(const char *at, const char *end, bool is_divided) {
    const char *stop = field_end(at, end);
    if (stop == end && !is_divided) {
        if (!needs_separator) nc_put_span(nc_span_between(at, end)), nc_putc(terminator);
        return;
    }
    const nc_range *range = ranges;
    for (uint64_t field = 1; range->first != UINT64_MAX; field++, stop = field_end(at = stop + 1, end)) {
        if (field >= range->first) {
            if (field != ranges->first) nc_put_span(joiner);
            if (range->last == UINT64_MAX && keeps_separator) stop = end;
            nc_put_span(nc_span_between(at, stop));
            if (field == range->last && (++range)->first == UINT64_MAX) break;
        }
        if (stop == end) break;
    }
    nc_putc(terminator);
}

static void cut_fields(nc_reader *in) {
    if (separator != terminator) {
        for (nc_span line; nc_read_line(in, &line, terminator);) cut_line(line.ptr, line.ptr + line.len, false);
        return;
    }
    /* The lines are then the fields of one record. */
    nc_span all = nc_read_rest(in);
    bool is_terminated = all.len && all.ptr[all.len - 1] == terminator;
    if (all.len) cut_line(all.ptr, all.ptr + all.len - is_terminated, is_terminated);
}

static int cut_main(nc_args *args) {
    const char *list = NULL;
    int flags = 0;
    bool has_separator = false;
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'b':
        case 'c':
        case 'f':
            if (list) nc_die_usage("only one list may be specified");
            list = args->value;
            if (option != 'f') flags |= NC_RANGES_POSITIONS;
            break;
        case 'd':
            if (strlen(args->value) > 1) nc_die_usage("the delimiter must be a single character");
            separator = *args->value, has_separator = true;
            break;
        case 's': needs_separator = true; break;
        case 'z': terminator = 0; break;
        case JOINER: joiner = (nc_span){args->value, NC_MAX(strlen(args->value), 1)}; break;
        case COMPLEMENT: flags |= NC_RANGES_COMPLEMENT; break;
        default: break; /* -n */
        }
    }
    bool by_position = flags & NC_RANGES_POSITIONS;
    if (!list) nc_die_usage("you must specify a list of bytes, characters, or fields");
    if (by_position && has_separator) nc_die_usage("an input delimiter may be specified only when operating on fields");
    if (by_position && needs_separator)
        nc_die_usage("suppressing non-delimited lines makes sense\n\tonly when operating on fields");
    ranges = nc_parse_ranges(list, flags);
    keeps_separator = !joiner.ptr;
    if (!joiner.ptr) joiner = (nc_span){&separator, !by_position};
    return nc_each_input(args, by_position ? cut_bytes : cut_fields);
}

static const char usage[] = "OPTION... [FILE]...\n"
                            "Print the chosen parts of each line. LIST is such as 1,3-5,7- and counts from 1.\n"
                            "  -b, --bytes=LIST\n"
                            "  -c, --characters=LIST        the same as -b\n"
                            "  -f, --fields=LIST            a line with no delimiter is printed whole\n"
                            "  -d, --delimiter=BYTE         what parts fields, in place of a tab\n"
                            "  -n                           has no effect, as in GNU's cut\n"
                            "      --complement             choose what LIST does not\n"
                            "  -s, --only-delimited         omit lines with no delimiter\n"
                            "      --output-delimiter=TEXT  what to put between the parts\n"
                            "  -z, --zero-terminated        lines end in NUL\n";

NC_COMMAND("cut", cut_main, options, usage);
