/* expand and unexpand: tabs to spaces, and back. As in GNU's, each byte takes a column. */
#include "text/text.h"

static NC_LIST(uint64_t) stops;
/* After the last stop there is one at each multiple of `period`, or at each `stride` from the last. */
static uint64_t period, stride;
static bool only_leading;

/* A line may go on in the next file. */
static uint64_t column;
static bool is_past_leading;

static void add_stop(uint64_t value, char mark) {
    uint64_t *repeat = mark == '/' ? &period : &stride;
    if (mark && *repeat) nc_die("'%c' specifier only allowed with the last value", mark);
    if (mark)
        *repeat = value;
    else
        NC_APPEND(stops, value);
}

static void read_stops(const char *at) {
    for (char mark = 0; *at;) {
        const char *start = at;
        uint64_t value = nc_take_number(&at);
        if (value == UINT64_MAX)
            nc_die("tab stop is too large %s", nc_quote_value(nc_duplicate(start, (size_t)(at - start))));
        if (*at == '/' || *at == '+') {
            if (at > start) nc_die("'%c' specifier not at start of number: %s", *at, nc_quote_value(at));
            mark = *at;
        } else if (*at && *at != ',' && !nc_is_blank(*at)) {
            nc_die("tab size contains invalid character(s): %s", nc_quote_value(at));
        }
        if (at > start) add_stop(value, mark);
        at += *at != 0;
    }
}

static void settle_stops(void) {
    for (size_t i = 0; i < stops.count; i++) {
        if (!stops.items[i]) nc_die("tab size cannot be 0");
        if (i && stops.items[i] <= stops.items[i - 1]) nc_die("tab sizes must be ascending");
    }
    if (period && stride) nc_die("'/' specifier is mutually exclusive with '+'");
    if (!period && !stride && stops.count < 2) period = stops.count ? stops.items[--stops.count] : 8;
}

/* Returns 0 if there is none. */
static uint64_t next_stop(void) {
    for (size_t i = 0; i < stops.count; i++)
        if (stops.items[i] > column) return stops.items[i];
    if (period) return column + period - column % period;
    return stride ? column + stride - (column - (stops.count ? stops.items[stops.count - 1] : 0)) % stride : 0;
}

static inline void put_plain(char byte) {
    column = byte == '\n' ? 0 : byte == '\b' ? column - (column > 0) : column + 1;
    is_past_leading = byte != '\n' && (is_past_leading || (only_leading && !nc_is_blank(byte)));
    nc_putc(byte);
}

static void expand(nc_reader *in) {
    for (int byte; (byte = nc_read_byte(in)) >= 0;) {
        if (byte != '\t' || is_past_leading) {
            put_plain((char)byte);
            continue;
        }
        uint64_t stop = next_stop();
        do nc_putc(' ');
        while (++column < stop);
    }
}

/* Spaces that are not yet printed. If the first ended at a stop, it becomes a tab only if another blank follows. */
static uint64_t waiting;
static bool first_reached_stop, follows_text;

static void put_waiting(bool blank_follows) {
    if (first_reached_stop && (waiting > 1 || blank_follows)) nc_putc('\t'), waiting--;
    for (; waiting && !blank_follows; waiting--) nc_putc(' ');
    waiting = 0;
    first_reached_stop = false;
}

static void unexpand(nc_reader *in) {
    for (int byte; (byte = nc_read_byte(in)) >= 0;) {
        uint64_t stop = nc_is_blank(byte) && !is_past_leading ? next_stop() : 0;
        if (!stop) {
            if (waiting) put_waiting(false);
            is_past_leading |= nc_is_blank(byte);
            put_plain((char)byte);
            follows_text = byte != '\n';
            continue;
        }
        column = byte == '\t' ? stop : column + 1;
        if (byte == '\t' || (column == stop && !follows_text)) {
            put_waiting(true);
            nc_putc('\t');
        } else {
            first_reached_stop |= column == stop;
            waiting++;
        }
        follows_text = false;
    }
}

/* The old form -4,8 is a list too. */
static void read_list_option(nc_args *args, int option) {
    if (option == NC_DIGITS && *args->cluster == ',') {
        args->value = args->cluster - strlen(args->value);
        args->cluster = NULL;
    }
    read_stops(args->value);
}

static int expand_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) {
        only_leading |= option == 'i';
        if (args->value) read_list_option(args, option);
    }
    settle_stops();
    return nc_each_input(args, expand);
}

static int unexpand_main(nc_args *args) {
    bool converts_all = false;
    for (int option; (option = nc_next_option(args));) {
        converts_all |= option == 'a' || option == 't';
        only_leading |= option == NC_LONG;
        if (args->value) read_list_option(args, option);
    }
    only_leading |= !converts_all;
    settle_stops();
    nc_each_input(args, unexpand);
    put_waiting(false);
    return nc_status;
}

#define TABS_USAGE                                                    \
    "  -t, --tabs=N      a tab stop every N columns, in place of 8\n" \
    "  -t, --tabs=LIST   stops at these columns; a last /N or +N adds one every N after them\n"

static const nc_option expand_options[] = {{'t', "tabs", NC_VALUE}, {'i', "initial"}, {NC_DIGITS}, {0}};
static const char expand_usage[] = "[OPTION]... [FILE]...\n"
                                   "Turn tabs into spaces.\n"
                                   "  -i, --initial     only at the start of a line\n" TABS_USAGE;

static const nc_option unexpand_options[] = {
    {'t', "tabs", NC_VALUE}, {'a', "all"}, {NC_LONG, "first-only"}, {NC_DIGITS}, {0}};
static const char unexpand_usage[] = "[OPTION]... [FILE]...\n"
                                     "Turn the spaces at the start of each line into tabs.\n"
                                     "  -a, --all         all through the line, as -t also asks\n"
                                     "      --first-only  only at the start, in spite of -a and -t\n" TABS_USAGE;

NC_COMMAND("expand", expand_main, expand_options, expand_usage);
NC_COMMAND("unexpand", unexpand_main, unexpand_options, unexpand_usage);
