/* printf and sprintf. */
#include <ctype.h>
#include <math.h>

#include "awk/value.h"
#include "common/number.h"

enum { WIDEST = 1 << 30 };

typedef struct {
    nc_buffer *out;
    value *args;
    size_t count, next;
    const char *at, *end;
    bool has_positions;
} formatter;

typedef struct {
    bool is_left, has_zeros, is_alternate;
    char sign, conversion;
    int width, precision; /* the precision is -1 if none was given */
    size_t position;      /* of %2$s, or 0 */
} directive;

static value *take_argument(formatter *f, size_t position) {
    if (position ? f->next > 1 : f->has_positions) fatal("must use `count$' on all formats or none");
    f->has_positions = position;
    if (position >= f->count) fatal("argument index %zu greater than total number of supplied arguments", position);
    if (position) return &f->args[position];
    const char *format = string_in(f->args[0])->text;
    if (f->next == f->count)
        fatal("not enough arguments to satisfy format string\n\t`%s'\n\t%*s^ ran out for this one", format,
              (int)(f->at - format - 1), "");
    return &f->args[f->next++];
}

static int take_digits(formatter *f) {
    int64_t number = 0;
    while (isdigit((unsigned char)*f->at)) {
        number = number * 10 + (*f->at++ - '0');
        number = NC_MIN(number, WIDEST);
    }
    return (int)number;
}

/* After the asterisk. */
static int take_star(formatter *f) {
    int position = take_digits(f);
    if (position && *f->at++ != '$') fatal("no `$' supplied for positional field width or precision");
    int64_t number = to_integer(*take_argument(f, position));
    return (int)NC_MAX(NC_MIN(number, WIDEST), -WIDEST);
}

static void take_width_or_position(formatter *f, directive *d) {
    int number = take_digits(f);
    if (*f->at == '$') {
        f->at++, d->position = number;
    } else {
        d->width = number;
    }
}

static void take_precision(formatter *f, directive *d) {
    bool is_negative = *f->at == '-';
    f->at += is_negative;
    d->precision = *f->at == '*' ? (f->at++, take_star(f)) : take_digits(f);
    if (is_negative || d->precision < 0) d->precision = -1;
}

/* The C.UTF-8 locale has no thousands separator, so the ' flag adds nothing. */
static void parse_directive(formatter *f, directive *d) {
    for (bool has_size = false; f->at < f->end;) {
        char c = *f->at++;
        switch (c) {
        case '-': d->is_left = true; break;
        case '+': d->sign = '+'; break;
        case ' ': d->sign = d->sign ? d->sign : ' '; break;
        case '#': d->is_alternate = true; break;
        case '0': d->has_zeros = true; break;
        case '\'': break;
        case '1' ... '9': f->at--, take_width_or_position(f, d); break;
        case '.': take_precision(f, d); break;
        case '*':
            d->width = take_star(f);
            if (d->width < 0) d->is_left = true, d->width = -d->width;
            break;
        default:
            if (has_size || (c != 'h' && c != 'l' && c != 'L' && c != 'j' && c != 't' && c != 'z')) {
                d->conversion = c;
                return;
            }
            has_size = true;
        }
    }
}

static void insert_repeated(nc_buffer *out, size_t at, char byte, size_t count) {
    char *end = nc_buffer_reserve(out, count), *gap = out->ptr + at;
    if (count + (end - gap) > 64) {
        memmove(gap + count, gap, end - gap);
        memset(gap, byte, count);
    } else {
        for (char *to = end + count; to-- > gap;) *to = to >= gap + count ? *(to - count) : byte;
    }
    out->len += count;
}

/* Pads what was written from `start` on, which is `chars` long. Zeros would go at `digits`. */
static inline void pad(nc_buffer *out, const directive *d, size_t start, size_t chars, size_t digits) {
    if ((size_t)d->width <= chars) return;
    bool has_zeros = d->has_zeros && !d->is_left;
    insert_repeated(out, d->is_left ? out->len : has_zeros ? digits : start, has_zeros ? '0' : ' ', d->width - chars);
}

static void add_text(nc_buffer *out, directive *d, const char *text, size_t len) {
    if (d->precision >= 0) len = skip_chars(text, text + len, d->precision) - text;
    size_t start = out->len;
    nc_buffer_add(out, text, len);
    d->has_zeros = false;
    if (d->width) pad(out, d, start, count_chars(text, len), start);
}

static void add_character(nc_buffer *out, directive *d, value *arg) {
    double number;
    d->precision = -1;
    if (!is_numeric(*arg, &number)) {
        const string *s = string_in(*arg);
        add_text(out, d, s->text, s->len ? char_size(s->text, s->text + s->len) : 1);
        return;
    }
    int64_t code = to_integer(from_number(number));
    char bytes[4] = {(char)code};
    bool is_character = !text_is_bytes && code >= 0 && code < NC_BAD_BYTE && (code < 0xD800 || code > 0xDFFF);
    add_text(out, d, bytes, is_character ? nc_encode_char(bytes, (uint32_t)code) : 1);
}

static void add_float(nc_buffer *out, const directive *d, double number) {
    size_t start = out->len;
    if (signbit(number) || d->sign) nc_buffer_addc(out, signbit(number) ? '-' : d->sign);
    size_t digits = out->len + ((d->conversion | 0x20) == 'a' ? 2 : 0);
    int precision = d->precision < 0 ? 6 : d->precision;
    if (!d->is_alternate && d->conversion == 'f') {
        add_fixed(out, fabs(number), precision);
    } else if (!d->is_alternate && d->conversion == 'g') {
        add_general(out, fabs(number), precision);
    } else {
        char format[] = {'%', d->is_alternate ? '#' : '-', '.', '*', d->conversion, 0};
        nc_buffer_addf(out, format, d->precision, fabs(number));
    }
    pad(out, d, start, out->len - start, digits);
}

static void add_digits(nc_buffer *out, uint64_t number, char conversion) {
    char text[NC_NUMBER_MAX], *end = text + sizeof text, *start = end;
    if (conversion == 'o' || (conversion | 0x20) == 'x') {
        unsigned bits = conversion == 'o' ? 3 : 4;
        const char *digits = conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
        do *--start = digits[number % (1U << bits)];
        while (number >>= bits);
    } else {
        start = nc_format_digits(end, number);
    }
    nc_buffer_add(out, start, end - start);
}

static void add_integer(nc_buffer *out, directive *d, double exact) {
    double number = trunc(exact);
    bool is_signed = d->conversion == 'd' || d->conversion == 'i';
    if (!is_signed && (number < -0x1p63 || number >= 0x1p64)) {
        d->conversion = 'g';
        add_float(out, d, exact);
        return;
    }
    size_t start = out->len;
    if (is_signed && (number < 0 || d->sign)) nc_buffer_addc(out, number < 0 ? '-' : d->sign);
    if (d->is_alternate && number != 0 && (d->conversion | 0x20) == 'x')
        nc_buffer_add(out, (char[]){'0', d->conversion}, 2);
    size_t digits = out->len;
    if (fabs(number) >= 0x1p64) {
        nc_buffer_addf(out, "%.0f", fabs(number));
    } else if (number != 0 || d->precision != 0) {
        add_digits(out, number < 0 && !is_signed ? (uint64_t)(int64_t)number : (uint64_t)fabs(number), d->conversion);
    }
    int len = (int)(out->len - digits), least = d->precision;
    if (d->is_alternate && d->conversion == 'o' && (number != 0 || !len)) least = NC_MAX(least, len + 1);
    if (least > len) insert_repeated(out, digits, '0', least - len);
    if (d->precision >= 0) d->has_zeros = false;
    pad(out, d, start, out->len - start, digits);
}

static void add_numeric(nc_buffer *out, directive *d, double number, bool is_integer) {
    if (!isfinite(number)) {
        d->precision = -1;
        add_text(out, d, name_of_non_finite(number, d->conversion < 'a'), 4);
    } else if (is_integer) {
        add_integer(out, d, number);
    } else {
        add_float(out, d, number);
    }
}

/* What is not a conversion stands for itself. */
static void add_directive(formatter *f) {
    const char *start = f->at++;
    directive d = {.precision = -1};
    parse_directive(f, &d);
    switch (d.conversion) {
    case '%': nc_buffer_addc(f->out, '%'); break;
    case 'c': add_character(f->out, &d, take_argument(f, d.position)); break;
    case 's': {
        string *s = to_string(*take_argument(f, d.position));
        add_text(f->out, &d, s->text, s->len);
        release_string(s);
        break;
    }
    case 'd':
    case 'i':
    case 'o':
    case 'u':
    case 'x':
    case 'X': add_numeric(f->out, &d, to_number(*take_argument(f, d.position)), true); break;
    case 'a':
    case 'A':
    case 'e' ... 'g':
    case 'E' ... 'G': add_numeric(f->out, &d, to_number(*take_argument(f, d.position)), false); break;
    default: nc_buffer_add(f->out, start, f->at - start);
    }
}

void add_formatted(nc_buffer *out, value *args, size_t count) {
    const string *format = as_string(&args[0]);
    formatter f = {out, args, count, 1, format->text, format->text + format->len};
    while (f.at < f.end) {
        if (*f.at == '%') {
            add_directive(&f);
        } else {
            nc_buffer_addc(out, *f.at++);
        }
    }
}
