/* seq: print a sequence of numbers. */
#include <math.h>

#include "text/text.h"

static const nc_option options[] = {{'w', "equal-width"}, {'f', "format", NC_VALUE}, {'s', "separator", NC_VALUE}, {0}};

enum { UNKNOWN = INT32_MAX };

/* The width and precision are those that it would have if written without an exponent. */
typedef struct {
    long double value;
    int width, precision;
} operand;

typedef struct {
    char *text;
    size_t before, after; /* the bytes that it prints around the number */
} format;

static nc_span separator = {"\n", 1};

static void measure(operand *number, const char *text) {
    const char *point = strchr(text, '.'), *exponent = strpbrk(text, "eE");
    if (!point && !strchr(text, 'p')) number->precision = 0;
    if (strpbrk(text, "xX") || !isfinite(number->value)) return;
    int fraction = point ? (int)strcspn(point + 1, "eE") : 0;
    number->width = (int)strlen(text);
    number->precision = fraction;
    if (point) number->width += !fraction ? -1 : point == text || !nc_is_digit(point[-1]);
    if (!exponent) return;
    long wanted = strtol(exponent + 1, NULL, 10);
    int shift = (int)NC_MAX(NC_MIN(wanted, 100000), -100000);
    number->precision = NC_MAX(fraction - shift, 0);
    number->width -= (int)strlen(exponent);
    if (shift < 0)
        number->width += -shift + !fraction;
    else
        number->width += NC_MAX(shift - fraction, 0) - (fraction && !number->precision);
}

static operand read_operand(const char *text) {
    char *end;
    errno = 0;
    operand number = {nc_extended(strtold(text, &end)), 0, UNKNOWN};
    if (end == text || *end || (errno == ERANGE && isinf(number.value)))
        nc_die_usage("invalid floating point argument: %s", nc_quote_value(text));
    if (isnan(number.value)) nc_die_usage("invalid ‘not-a-number’ argument: %s", nc_quote_value(text));
    measure(&number, text + strspn(text, " \t\n+"));
    return number;
}

static format read_format(const char *text) {
    format result = {0};
    const char *at = nc_skip_literal(text, &result.before);
    if (!*at++) nc_die("format %s has no %% directive", nc_quote_value(text));
    at += strspn(at, "-+#0 '");
    nc_take_number(&at);
    if (*at == '.') at++, nc_take_number(&at);
    int head = (int)(at - text);
    at += *at == 'L';
    if (!*at) nc_die("format %s ends in %%", nc_quote_value(text));
    if (!strchr("efgaEFGA", *at)) nc_die("format %s has unknown %%%c directive", nc_quote_value(text), *at);
    if (*nc_skip_literal(at + 1, &result.after)) nc_die("format %s has too many %% directives", nc_quote_value(text));
    result.text = nc_format("%.*sL%s", head, text, at);
    return result;
}

static int padded_width(operand first, operand last, int precision) {
    int first_width = first.width + precision - first.precision + (!first.precision && precision);
    int last_width = last.width + precision - last.precision + (!last.precision && precision);
    return NC_MAX(first_width, last_width - (last.precision && !precision));
}

static format default_format(operand first, operand step, operand last, bool is_padded) {
    int precision = NC_MAX(first.precision, step.precision);
    if (precision == UNKNOWN || last.precision == UNKNOWN) return (format){nc_format("%%Lg")};
    return (format){nc_format("%%0%d.%dLf", is_padded ? padded_width(first, last, precision) : 1, precision)};
}

/* A number just past the last is still printed if it prints as the last, since rounding may have put it there. */
static bool prints_as(const nc_buffer *text, const format *form, long double last) {
    char *end;
    long double value = nc_extended(strtold(text->ptr + form->before, &end));
    return end == text->ptr + text->len - form->after && value == last;
}

static void print_fractions(long double first, long double step, long double last, const format *form) {
    nc_buffer texts[2] = {0};
    uint64_t i = 0;
    for (bool is_past = false; !is_past; i++) {
        long double value = i ? nc_extended(first + nc_extended(i * step)) : first;
        is_past = step < 0 ? value < last : value > last;
        if (is_past && !i) return;
        nc_buffer *text = &texts[i & 1];
        text->len = 0;
        nc_buffer_addf(text, form->text, value);
        if (is_past && (!prints_as(text, form, last) || nc_equal(texts[0].ptr, texts[1].ptr))) break;
        if (i) nc_put_span(separator);
        nc_put(text->ptr, text->len);
    }
    nc_putc('\n');
    free(texts[0].ptr), free(texts[1].ptr);
}

static bool is_small_integer(operand number) {
    return !number.precision && fabsl(number.value) < 0x1p62L && !(number.value == 0 && signbit(number.value));
}

static void print_integers(int64_t first, int64_t step, int64_t last, int width) {
    int64_t value = first;
    for (; step < 0 ? value >= last : value <= last; value += step) {
        char digits[NC_NUMBER_MAX], *end = digits + sizeof digits,
                                    *start = nc_format_digits(end, (uint64_t)llabs(value));
        if (value != first) nc_put_span(separator);
        if (value < 0) nc_putc('-');
        for (int used = (int)(end - start) + (value < 0); used < width; used++) nc_putc('0');
        nc_put_span(nc_span_between(start, end));
    }
    if (value != first) nc_putc('\n');
}

static bool is_whole(const char *text) { return *text && !text[strspn(text, "0123456789")]; }

static nc_span without_zeros(const char *digits) {
    while (*digits == '0' && digits[1]) digits++;
    return nc_span_of(digits);
}

/* Counts in decimal text, which is fast and has no upper bound. `last` may be NULL for no end. */
static void print_whole_numbers(const char *first, uint32_t step, const char *last) {
    nc_span start = without_zeros(first), bound = last ? without_zeros(last) : (nc_span){NULL, SIZE_MAX};
    size_t room = NC_MAX(start.len, last ? bound.len : 0) + 32;
    nc_buffer digits = {0};
    nc_buffer_repeat(&digits, '0', room);
    char *end = digits.ptr + room;
    char *at = memcpy(end - start.len, start.ptr, start.len);
    bool has_printed = false;
    for (;; has_printed = true) {
        nc_span number = nc_span_between(at, end);
        if (number.len > bound.len || (number.len == bound.len && nc_span_compare(number, bound) > 0)) break;
        if (has_printed) nc_put_span(separator);
        nc_put_span(number);
        char *digit = end;
        for (uint32_t carry = step; carry; carry /= 10) {
            carry += (uint32_t)*--digit - '0';
            *digit = (char)('0' + carry % 10);
        }
        at = NC_MIN(at, digit);
    }
    if (has_printed) nc_putc('\n');
    free(digits.ptr);
}

static bool is_negative_number(const char *word) { return word[0] == '-' && (word[1] == '.' || nc_is_digit(word[1])); }

static int seq_main(nc_args *args) {
    static format form;
    const char *format_text = NULL;
    bool is_padded = false;
    for (int option = -1; option && args->next < args->argc + (args->cluster && *args->cluster);) {
        if (!(args->cluster && *args->cluster) && is_negative_number(args->argv[args->next])) break;
        option = nc_next_option(args);
        if (option == 'w') is_padded = true;
        if (option == 'f') format_text = args->value;
        if (option == 's') separator = nc_span_of(args->value);
    }
    while (args->next < args->argc) args->operands[args->count++] = args->argv[args->next++];
    nc_expect_operands(args, 1, 3);
    if (format_text) form = read_format(format_text);
    if (format_text && is_padded) nc_die_usage("format string may not be specified when printing equal width strings");
    const char *first_text = args->count > 1 ? args->operands[0] : "1", *last_text = args->operands[args->count - 1];
    const char *step_text = args->count > 2 ? args->operands[1] : "1";
    bool is_endless = nc_equal(last_text, "inf");
    if (!format_text && !is_padded && is_whole(first_text) && (is_endless || is_whole(last_text)) &&
        is_whole(step_text) && strlen(step_text) < 10 && *step_text != '0') {
        print_whole_numbers(first_text, (uint32_t)nc_take_number(&step_text), is_endless ? NULL : last_text);
        return 0;
    }
    operand first = read_operand(first_text), step = read_operand(step_text);
    if (step.value == 0) nc_die_usage("invalid Zero increment value: %s", nc_quote_value(step_text));
    operand last = read_operand(last_text);
    if (!format_text && is_small_integer(first) && is_small_integer(step) && is_small_integer(last)) {
        print_integers((int64_t)first.value, (int64_t)step.value, (int64_t)last.value,
                       is_padded ? padded_width(first, last, 0) : 0);
        return 0;
    }
    if (!format_text) form = default_format(first, step, last, is_padded);
    print_fractions(first.value, step.value, last.value, &form);
    return 0;
}

static const char usage[] = "[OPTION]... [FIRST [STEP]] LAST\n"
                            "Print the numbers from FIRST to LAST. FIRST and STEP are 1 if left out.\n"
                            "  -f, --format=FORMAT   as for printf, with one %e, %f, %g or %a\n"
                            "  -s, --separator=TEXT  what goes between numbers, in place of a newline\n"
                            "  -w, --equal-width     pad with zeros\n";

NC_COMMAND("seq", seq_main, options, usage, .stops_at_operand = true);
