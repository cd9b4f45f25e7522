/* numfmt: numbers to and from forms such as 1.5K. */
#include <math.h>

#include "text/text.h"

enum {
    FROM = NC_LONG,
    FROM_UNIT,
    TO,
    TO_UNIT,
    ROUND,
    PADDING,
    SUFFIX,
    GROUPING,
    FIELD,
    DEBUG,
    HEADER,
    FORMAT,
    INVALID
};

static const nc_option options[] = {{FROM, "from", NC_VALUE},
                                    {FROM_UNIT, "from-unit", NC_VALUE},
                                    {TO, "to", NC_VALUE},
                                    {TO_UNIT, "to-unit", NC_VALUE},
                                    {ROUND, "round", NC_VALUE},
                                    {PADDING, "padding", NC_VALUE},
                                    {SUFFIX, "suffix", NC_VALUE},
                                    {GROUPING, "grouping"},
                                    {'d', "delimiter", NC_VALUE},
                                    {FIELD, "field", NC_VALUE},
                                    {DEBUG, "debug"},
                                    {HEADER, "header", NC_OPTIONAL},
                                    {FORMAT, "format", NC_VALUE},
                                    {INVALID, "invalid", NC_VALUE},
                                    {'z', "zero-terminated"},
                                    {0}};

enum { NONE, SI, IEC, IEC_I, AUTO };
enum { UP, DOWN, FROM_ZERO, TOWARDS_ZERO, NEAREST };
enum { ABORT, FAIL, WARN, IGNORE };
enum { EXACT_DIGITS = 18, MOST_DIGITS = 27, BAD_NUMBER = 2 };

typedef struct {
    long double value;
    int precision;
} number;

static const char units[] = "KMGTPEZY";
static int from, to, rounding = FROM_ZERO, on_invalid, delimiter = -1, precision = -1, zero_width;
static int64_t from_unit = 1, to_unit = 1, padding, header_lines;
static const char *suffix = "", *format, *before = "", *after = "";
static const nc_range *fields;
static bool groups, explains, has_invalid;
static char terminator = '\n';

/* Reports a bad number as --invalid asks, and is false. */
#define REFUSE(...) (on_invalid == IGNORE ? (void)0 : nc_warn(__VA_ARGS__), refused())

static bool refused(void) {
    if (on_invalid == ABORT) nc_exit(BAD_NUMBER);
    has_invalid = true;
    return false;
}

static long double power_of(long double base, int exponent) {
    long double result = 1;
    while (exponent-- > 0) result = nc_extended(result * base);
    return result;
}

/* Divides until the value is below the base, and returns how often. */
static int reduce(long double *value, long double base) {
    int power = 0;
    for (; isfinite(*value) && fabsl(*value) >= base; power++) *value = nc_extended(*value / base);
    return power;
}

/* Returns how many of the digits are significant. */
static int take_digits(long double *value, const char **at) {
    int count = 0;
    for (*value = 0; nc_is_digit(**at); ++*at) {
        *value = nc_extended(nc_extended(*value * 10) + (**at - '0'));
        count += *value != 0;
    }
    return count;
}

static bool read_unit(number *n, const char *at, const char *text) {
    if (*at) at += strspn(at, " \t");
    const char *unit = strchr(units, *at);
    if (!unit) return REFUSE("invalid suffix in input: %s", nc_quote_value(text));
    if (*at && from == NONE)
        return REFUSE("rejecting suffix in input: %s (consider using --from)", nc_quote_value(text));
    bool has_i = *at && *++at == 'i' && (from == AUTO || from == IEC_I);
    if (from == IEC_I && !has_i) return REFUSE("missing 'i' suffix in input: %s (e.g Ki/Mi/Gi)", nc_quote_value(text));
    if (at[has_i]) return REFUSE("invalid suffix in input %s: %s", nc_quote_value(text), nc_quote_value(at + has_i));
    if (*unit) *n = (number){nc_extended(n->value * power_of(has_i || from == IEC ? 1024 : 1000, unit - units + 1))};
    return true;
}

static bool read_number(number *n, const char *text) {
    const char *start = text + (*text == '-'), *at = start;
    int digits = take_digits(&n->value, &at);
    n->precision = 0;
    if (*at == '.') {
        long double fraction;
        start = ++at;
        int fraction_digits = take_digits(&fraction, &at);
        digits = NC_MAX(digits, fraction_digits);
        n->precision = (int)(at - start);
        n->value = nc_extended(n->value + nc_extended(fraction / power_of(10, n->precision)));
    }
    if (digits > MOST_DIGITS) return REFUSE("value too large to be converted: %s", nc_quote_value(text));
    if (at == start) return REFUSE("invalid number: %s", nc_quote_value(text));
    if (*text == '-') n->value = -n->value;
    if (!read_unit(n, at, text)) return false;
    if (digits > EXACT_DIGITS && explains)
        nc_warn("large input value %s: possible precision loss", nc_quote_value(text));
    n->value = nc_extended(nc_extended(n->value * from_unit) / to_unit);
    return true;
}

static long double round_to(long double value, int places) {
    long double scale = power_of(10, places), size = fabsl(nc_extended(value * scale));
    bool grows = rounding == FROM_ZERO || rounding == (value < 0 ? DOWN : UP);
    size = rounding == NEAREST ? floorl(nc_extended(size + 0.5L)) : grows ? ceill(size) : floorl(size);
    return nc_extended((value < 0 && size != 0 ? -size : size) / scale);
}

static void add_scaled(nc_buffer *out, long double value) {
    long double base = to == SI ? 1000 : 1024;
    int power = reduce(&value, base);
    value = round_to(value, precision >= 0 ? NC_MIN(power * 3, precision) : fabsl(value) < 10);
    power += reduce(&value, base);
    nc_buffer_addf(out, "%0*.*Lf", zero_width, precision >= 0 ? precision : value != 0 && fabsl(value) < 10 && power,
                   value);
    if (power) nc_buffer_addf(out, "%c%s", units[NC_MIN(power, 8) - 1], to == IEC_I ? "i" : "");
}

static bool print_number(number n, int64_t width) {
    static nc_buffer text;
    long double mantissa = n.value;
    int places = precision >= 0 ? precision : n.precision, magnitude = reduce(&mantissa, 10);
    if (to == NONE && magnitude > EXACT_DIGITS - places)
        return places
                   ? REFUSE("value/precision too large to be printed: '%Lg/%d' (consider using --to)", n.value, places)
                   : REFUSE("value too large to be printed: '%Lg' (consider using --to)", n.value);
    if (magnitude >= MOST_DIGITS)
        return REFUSE("value too large to be printed: '%Lg' (cannot handle values > 999Y)", n.value);
    text.len = 0;
    if (to == NONE)
        nc_buffer_addf(&text, "%0*.*Lf", zero_width, places, round_to(n.value, places));
    else
        add_scaled(&text, n.value);
    nc_buffer_adds(&text, suffix);
    size_t spaces = llabs(width) > text.len ? (size_t)llabs(width) - nc_text_width(text.ptr, text.len) : 0;
    nc_puts(before);
    nc_put_repeated(' ', width > 0 ? spaces : 0);
    nc_put(text.ptr, text.len);
    nc_put_repeated(' ', width < 0 ? spaces : 0);
    nc_puts(after);
    return true;
}

/* A field that blanks part keeps its width, so that columns stay in line. */
static void convert_field(nc_span field, uint64_t index) {
    static nc_buffer copy;
    size_t suffix_len = strlen(suffix);
    if (field.len > suffix_len && !memcmp(field.ptr + field.len - suffix_len, suffix, suffix_len))
        field.len -= suffix_len;
    nc_buffer_set(&copy, field);
    const char *text = nc_buffer_string(&copy), *start = text + strspn(text, " \t");
    bool keeps_width = !padding && delimiter < 0 && (start > text || index > 1);
    number n;
    if (!read_number(&n, start) || !print_number(n, keeps_width ? field.len : padding)) nc_put_span(field);
}

static void convert_line(nc_span line) {
    const nc_range *range = fields;
    const char *end = line.ptr + line.len;
    for (uint64_t index = 1;; index++) {
        const char *stop = delimiter < 0 ? nc_skip_field(line.ptr, end) : nc_find_byte(line.ptr, end, (char)delimiter);
        nc_span field = nc_span_between(line.ptr, stop ? stop : end);
        if (index > range->last) range++;
        if (index >= range->first)
            convert_field(field, index);
        else
            nc_put_span(field);
        if (!stop || stop == end) return;
        nc_putc(delimiter < 0 ? ' ' : (char)delimiter);
        line.ptr = stop + 1;
    }
}

static void read_format(void) {
    size_t len = 0;
    const char *quoted = nc_quote_value(format), *at = nc_skip_literal(format, &len);
    before = nc_duplicate(format, len);
    if (!*at++) nc_die("format %s has no %% directive", quoted);
    bool has_zero = false;
    for (; *at && strchr(" '0", *at); at++) has_zero |= *at == '0', groups |= *at == '\'';
    char *end;
    errno = 0;
    long width = strtol(at, &end, 10);
    if (errno == ERANGE) nc_die("invalid format %s (width overflow)", quoted);
    if (explains && width && padding && !(has_zero && width > 0)) nc_warn("--format padding overriding --padding");
    if (has_zero && width > 0)
        zero_width = (int)width;
    else if (width)
        padding = width;
    if (!*(at = end)) nc_die("format %s ends in %%", quoted);
    if (*at == '.') {
        if (*++at && strchr("+- \t", *at)) nc_die("invalid precision in format %s", quoted);
        uint64_t places = nc_take_number(&at);
        precision = (int)NC_MIN(places, INT32_MAX);
    }
    if (*at != 'f') nc_die("invalid format %s, directive must be %%[0]['][-][N][.][N]f", quoted);
    if (*nc_skip_literal(after = at + 1, &len)) nc_die("format %s has too many %% directives", quoted);
}

/* K is 1000 here, and Ki 1024. */
static int64_t unit_argument(const char *text) {
    size_t len = strlen(text);
    char *spelled = nc_format("%s%s", text, len && nc_is_digit(text[len - 1]) ? "" : "B");
    int64_t size;
    if (!nc_parse_size(&size, spelled) || !size) nc_die("invalid unit size: %s", nc_quote_value(text));
    free(spelled);
    return size;
}

static void read_option(int option, const char *value) {
    static const char *const inputs[] = {"none", "auto", "si", "iec", "iec-i", NULL};
    static const char *const outputs[] = {"none", "si", "iec", "iec-i", NULL};
    static const char *const roundings[] = {"up", "down", "from-zero", "towards-zero", "nearest", NULL};
    static const char *const responses[] = {"abort", "fail", "warn", "ignore", NULL};
    switch (option) {
    case FROM: from = (const int[]){NONE, AUTO, SI, IEC, IEC_I}[nc_choose("--from", value, inputs)]; break;
    case TO: to = nc_choose("--to", value, outputs); break;
    case ROUND: rounding = nc_choose("--round", value, roundings); break;
    case INVALID: on_invalid = nc_choose("--invalid", value, responses); break;
    case FROM_UNIT: from_unit = unit_argument(value); break;
    case TO_UNIT: to_unit = unit_argument(value); break;
    case SUFFIX: suffix = value; break;
    case FORMAT: format = value; break;
    case GROUPING: groups = true; break;
    case DEBUG: explains = true; break;
    case PADDING:
        if (!nc_parse_integer(&padding, value) || !padding || padding > INT32_MAX || padding < -INT32_MAX)
            nc_die("invalid padding value %s", nc_quote_value(value));
        break;
    case FIELD:
        if (fields) nc_die("multiple field specifications");
        fields = nc_parse_ranges(value, NC_RANGES_LONE_DASH);
        break;
    case HEADER:
        if (!nc_parse_integer(&header_lines, value ? value : "1") || header_lines < 1)
            nc_die("invalid header value %s", nc_quote_value(value));
        break;
    case 'd':
        if (strlen(value) > 1) nc_die("the delimiter must be a single character");
        delimiter = (unsigned char)*value;
        break;
    default: terminator = 0;
    }
}

static void convert_input(void) {
    nc_reader in;
    nc_reader_init(&in, 0);
    for (nc_span line; nc_read_line(&in, &line, terminator); header_lines -= header_lines > 0) {
        (header_lines ? nc_put_span : convert_line)(line);
        if (in.was_terminated) nc_putc(terminator);
    }
    nc_close_saying(&in, "error reading input", NULL);
}

static int numfmt_main(nc_args *args) {
    for (int option; (option = nc_next_option(args));) read_option(option, args->value);
    if (format && groups) nc_die("--grouping cannot be combined with --format");
    if (explains && !from && !to && !groups && !padding && !format) nc_warn("no conversion option specified");
    if (format) read_format();
    if (groups && to) nc_die("grouping cannot be combined with --to");
    if (groups && explains) nc_warn("grouping has no effect in this locale");
    if (args->count && header_lines && explains) nc_warn("--header ignored with command-line input");
    if (!fields) fields = nc_parse_ranges("1", 0);
    for (int i = 0; i < args->count; i++) convert_line(nc_span_of(args->operands[i])), nc_putc(terminator);
    if (!args->count) convert_input();
    if (has_invalid && explains) nc_warn("failed to convert some of the input numbers");
    return has_invalid && on_invalid == FAIL ? BAD_NUMBER : nc_status;
}

static const char usage[] =
    "[OPTION]... [NUMBER]...\n"
    "Rewrite each NUMBER, or the first field of each line of standard input.\n"
    "A UNIT is none, si (1K is 1000), iec (1K is 1024), iec-i (1Ki is 1024) or, for --from, auto.\n"
    "      --from=UNIT, --to=UNIT        read or write suffixes such as K and M\n"
    "      --from-unit=N, --to-unit=N    the size of one, in input or output\n"
    "      --debug                       warn of doubtful input\n"
    "  -d, --delimiter=BYTE              what parts fields, in place of blanks\n"
    "      --field=LIST                  the fields to rewrite, such as 1,3-5\n"
    "      --format=FORMAT               as for printf, with one %f\n"
    "      --grouping                    group digits as the locale does; C.UTF-8 does not\n"
    "      --header[=N]                  leave the first N lines as they are\n"
    "      --invalid=MODE                on a bad number: abort, fail, warn or ignore\n"
    "      --padding=N                   pad to N columns; on the right if N is negative\n"
    "      --round=HOW                   up, down, from-zero (the default), towards-zero or nearest\n"
    "      --suffix=TEXT                 allow TEXT after input, and add it to output\n"
    "  -z, --zero-terminated             lines end in NUL\n";

NC_COMMAND("numfmt", numfmt_main, options, usage);
