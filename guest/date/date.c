/* date: print a time. The sandbox's clock cannot be set. */
#include "common/command.h"
#include "time/civil.h"

enum { RFC_3339 = NC_LONG, RESOLUTION, DEBUG };

static const nc_option options[] = {{'d', "date", NC_VALUE},
                                    {DEBUG, "debug", NC_UNSUPPORTED},
                                    {'f', "file", NC_VALUE},
                                    {'I', "iso-8601", NC_OPTIONAL},
                                    {'r', "reference", NC_VALUE},
                                    {RESOLUTION, "resolution"},
                                    {'R', "rfc-email"},
                                    {'R', "rfc-822"},
                                    {'R', "rfc-2822"},
                                    {RFC_3339, "rfc-3339", NC_VALUE},
                                    {'s', "set", NC_VALUE},
                                    {'u', "uct"},
                                    {'u', "utc"},
                                    {'u', "universal"},
                                    {0}};

static struct {
    const char *format, *date, *file, *reference, *new_date;
    bool shows_resolution;
    const nc_zone *zone;
} how;

static struct timespec current_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now;
}

static void show(struct timespec time) {
    struct tm fields;
    if (!nc_time_split(&fields, how.zone, time.tv_sec)) {
        nc_fail("time %s is out of range", nc_quote_value(nc_format("%lld", time.tv_sec)));
        return;
    }
    size_t size = 64, room;
    do {
        room = size + 1;
        size = nc_time_format(nc_writer_reserve(&nc_stdout, room), room, how.format, &fields, time.tv_nsec);
    } while (size >= room);
    nc_stdout.at += size;
    nc_putc('\n');
}

static bool parse(struct timespec *out, const char *text) {
    return nc_time_parse(out, text, current_time(), how.zone) || nc_fail("invalid date %s", nc_quote_value(text));
}

static void show_each_line(const char *path) {
    nc_reader in;
    if (!nc_reader_open(&in, path)) return;
    nc_buffer text = {0};
    for (nc_span line; nc_read_line(&in, &line, '\n'); text.len = 0) {
        struct timespec time;
        nc_buffer_add(&text, line.ptr, line.len);
        if (parse(&time, nc_buffer_string(&text))) show(time);
    }
    free(text.ptr);
    nc_reader_close(&in);
}

/* MMDDhhmm[[CC]YY][.ss] */
static bool parse_stamp(struct timespec *out, const char *stamp) {
    int len = (int)strspn(stamp, "0123456789");
    const char *second = stamp[len] == '.' ? stamp + len + 1 : stamp[len] ? "" : "00";
    bool is_valid = (len == 8 || len == 10 || len == 12) && strspn(second, "0123456789") == 2 && strlen(second) == 2;
    const char *text = is_valid ? nc_format("%.2s/%.2s%s%.*s %.2s:%.2s:%s", stamp, stamp + 2, len > 8 ? "/" : "",
                                            len - 8, stamp + 8, stamp + 4, stamp + 6, second)
                                : NULL;
    return (text && nc_time_parse(out, text, current_time(), how.zone)) ||
           nc_fail("invalid date %s", nc_quote_value(stamp));
}

static void set_format(const char *format) {
    if (how.format) nc_die("multiple output formats specified");
    how.format = format;
}

static void read_options(nc_args *args) {
    static const char *const precisions[] = {"hours", "minutes", "date", "seconds", "ns", NULL};
    static const char *const iso[] = {"%Y-%m-%dT%H%:z", "%Y-%m-%dT%H:%M%:z", "%Y-%m-%d", "%Y-%m-%dT%T%:z",
                                      "%Y-%m-%dT%T,%N%:z"};
    static const char *const rfc[] = {"%Y-%m-%d", "%Y-%m-%d %T%:z", "%Y-%m-%d %T.%N%:z"};
    for (int option; (option = nc_next_option(args));) {
        switch (option) {
        case 'd': how.date = args->value; break;
        case 'f': how.file = args->value; break;
        case 'r': how.reference = args->value; break;
        case 's': how.new_date = args->value; break;
        case 'u': how.zone = nc_zone_of(NULL); break;
        case RESOLUTION: how.shows_resolution = true; break;
        case 'R': set_format("%a, %d %b %Y %T %z"); break;
        case 'I': set_format(iso[nc_choose("--iso-8601", args->value ? args->value : "date", precisions)]); break;
        default: set_format(rfc[nc_choose("--rfc-3339", args->value, precisions + 2)]);
        }
    }
}

/* Returns the operand, if it is not a format. */
static const char *read_operand(const nc_args *args) {
    int sources = !!how.date + !!how.file + !!how.reference + how.shows_resolution;
    if (sources > 1) nc_die_usage("the options to specify dates for printing are mutually exclusive");
    if (sources && how.new_date) nc_die_usage("the options to print and set the time may not be used together");
    nc_expect_operands(args, 0, 1);
    const char *operand = args->operands[0];
    if (operand && *operand == '+') return set_format(operand + 1), NULL;
    if (operand && (sources || how.new_date))
        nc_die_usage("the argument %s lacks a leading '+';\nwhen using an option to specify date(s), any non-option\n"
                     "argument must be a format string beginning with '+'",
                     nc_quote_value(operand));
    return operand;
}

/* %-N means as many digits as the clock has, which is all nine. */
static const char *with_clock_precision(const char *format) {
    char *copy = nc_duplicate(format, strlen(format));
    for (char *at = copy; (at = strchr(at, '%')); at += at[1] ? 2 : 1)
        if (nc_starts_with(at, "%-N")) at[1] = '9';
    return copy;
}

static int date_main(nc_args *args) {
    read_options(args);
    const char *stamp = read_operand(args);
    if (!how.format) how.format = how.shows_resolution ? "%s.%N" : "%a %b %e %H:%M:%S %Z %Y";
    how.format = with_clock_precision(how.format);
    if (!how.zone) how.zone = nc_local_zone();
    if (how.file) return show_each_line(how.file), nc_status;

    struct timespec time = how.shows_resolution ? (struct timespec){0, 1} : current_time();
    struct stat status;
    const char *text = how.new_date ? how.new_date : how.date;
    if ((text && !parse(&time, text)) || (stamp && !parse_stamp(&time, stamp))) return nc_status;
    if (how.reference && stat(how.reference, &status) != 0) nc_die_errno("%s", nc_quote_if_needed(how.reference));
    if (how.new_date || stamp) nc_fail("cannot set date: %s", strerror(EPERM));
    show(how.reference ? status.st_mtim : time);
    return nc_status;
}

static const char usage[] =
    "[OPTION]... [+FORMAT]\n"
    "Print the time, in the zone that TZ names (such as Europe/Paris; UTC if it is not set).\n"
    "  -d, --date=STRING       print this time: '2024-03-01 12:00 UTC', 'last friday', '3 days ago', @1700000000\n"
    "  -f, --file=FILE         the same for each line of FILE\n"
    "  -r, --reference=FILE    print when FILE was last changed\n"
    "  -I[FMT], --iso-8601     ISO 8601, to the date (the default), hours, minutes, seconds or ns\n"
    "  -R, --rfc-email         as in mail headers\n"
    "      --rfc-3339=FMT      RFC 3339, to the date, seconds or ns\n"
    "      --resolution        print the clock's resolution\n"
    "  -u, --utc               read and print times in UTC\n"
    "In FORMAT:\n"
    "  %Y %y %C year, century   %m %b %B month   %d %e %j day   %a %A %u %w weekday   %q quarter\n"
    "  %H %k %I %l %p %P hour   %M minute        %S second      %N nanoseconds        %s seconds since 1970\n"
    "  %V %G %g ISO week, year  %U %W week       %Z %z %:z zone %n %t %% characters   %F %T %D %R %r %c %x %X\n"
    "After the %, - removes padding, _ pads with spaces, 0 with zeros, ^ makes capitals, and a number is a width.\n";

NC_COMMAND("date", date_main, options, usage);
