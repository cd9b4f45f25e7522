/* printf. */
#include <inttypes.h>
#include <math.h>

#include "sh/builtins/builtin.h"
#include "time/civil.h"

enum { FLUSH_AT = 16 << 10 };

typedef struct {
    sh_call *call;
    sh_text *out;
    size_t start; /* where this round of the format began in `out` */
    int status;
    bool is_stopped;
} printer;

typedef struct {
    char flags[8];
    bool is_left;
    int width, precision; /* -1 if there is no precision */
} conversion;

int64_t sh_current_time(void) { return sh_sys(NC_SYS_CLOCK, NC_CLOCK_REAL) / 1000000000; }

const char *sh_format_time(const char *format, int64_t seconds) {
    const sh_variable *zone = sh_intern("TZ")->variable;
    struct tm time;
    if (!nc_time_split(&time, nc_zone_of(zone && (zone->flags & SH_EXPORTED) ? sh_value_of(zone) : NULL), seconds))
        nc_time_split(&time, nc_zone_of(NULL), 0);
    size_t size = nc_time_format(NULL, 0, format, &time, -1) + 1;
    char *text = sh_arena_alloc(&sh_scratch, size);
    nc_time_format(text, size, format, &time, -1);
    return text;
}

static const char *next_text(printer *p) { return p->call->count ? sh_shift(p->call) : ""; }

static bool read_character_code(uint32_t *code, const char *text) {
    if (*text != '\'' && *text != '"') return false;
    sh_decode(code, text + 1);
    *code %= SH_RAW_BYTE;
    return true;
}

static void check_number(printer *p, const char *text, const char *end) {
    const char *kind = text[0] != '0' ? "" : sh_is_digit(text[1]) ? "octal " : text[1] == 'x' ? "hex " : "";
    if (*end)
        p->status = sh_fail("%s: invalid %snumber", text, kind);
    else if (errno == ERANGE)
        sh_fail("warning: %s: %s", text, strerror(ERANGE));
}

static int64_t next_integer(printer *p, bool is_signed) {
    const char *text = next_text(p);
    uint32_t code;
    char *end;
    if (read_character_code(&code, text)) return code;
    errno = 0;
    int64_t number = is_signed ? strtoll(text, &end, 0) : (int64_t)strtoull(text, &end, 0);
    check_number(p, text, end);
    return number;
}

/* Bash on x86 keeps 64 bits, where long double here has 113. Halves such as 2.675 round by those bits. */
static long double rounded_to_64_bits(long double number) {
    const unsigned __int128 unit = (unsigned __int128)1 << (113 - 64);
    unsigned __int128 bits;
    if (!isfinite(number)) return number;
    memcpy(&bits, &number, sizeof bits);
    bits = (bits + unit / 2 - 1 + ((bits & unit) != 0)) & ~(unit - 1);
    memcpy(&number, &bits, sizeof bits);
    return number;
}

static long double next_real(printer *p) {
    const char *text = next_text(p);
    uint32_t code;
    char *end;
    if (read_character_code(&code, text)) return code;
    errno = 0;
    long double number = strtold(text, &end);
    check_number(p, text, end);
    return rounded_to_64_bits(number);
}

static int clamped(int64_t number) {
    return number > INT32_MAX ? INT32_MAX : number < -INT32_MAX ? -INT32_MAX : (int)number;
}

static const char *read_amount(int *out, printer *p, const char *at) {
    char *end = (char *)at;
    *out = *at == '*' ? clamped(next_integer(p, true)) : sh_is_digit(*at) ? clamped(strtoll(at, &end, 10)) : 0;
    return *at == '*' ? at + 1 : end;
}

static const char *read_conversion(conversion *c, printer *p, const char *at) {
    *c = (conversion){.precision = -1};
    for (size_t count = 0; sh_is_one_of(*at, "-+ #0'"); at++)
        if (*at != '\'' && !sh_is_one_of(*at, c->flags)) c->flags[count++] = *at;
    at = read_amount(&c->width, p, at);
    if (*at == '.') at = read_amount(&c->precision, p, at + 1);
    c->is_left = c->width < 0 || sh_is_one_of('-', c->flags);
    return at + strspn(at, "hjlLtz");
}

static void put_padded(printer *p, const conversion *c, const char *text, size_t len) {
    if (c->precision >= 0 && (size_t)c->precision < len) len = (size_t)c->precision;
    size_t width = (size_t)abs(c->width), padding = width > len ? width - len : 0;
    if (padding && !c->is_left) sh_add_repeated(p->out, ' ', padding);
    sh_add(p->out, text, len);
    if (padding && c->is_left) sh_add_repeated(p->out, ' ', padding);
}

static void put_text(printer *p, const conversion *c, const char *text) { put_padded(p, c, text, strlen(text)); }

static const char *c_format(const conversion *c, const char *size, char letter) {
    return sh_join((char *[]){"%", (char *)c->flags, "*.*", (char *)size, (char[]){letter, 0}}, 5, "");
}

static void put_integer(printer *p, const conversion *c, char letter) {
    bool is_signed = letter == 'd' || letter == 'i';
    int64_t number = next_integer(p, is_signed);
    if (is_signed && c->precision < 0 && (!*c->flags || sh_equal(c->flags, "-")))
        put_text(p, c, sh_decimal(number));
    else
        sh_addf(p->out, c_format(c, "ll", letter), c->width, c->precision, number);
}

static void put_real(printer *p, const conversion *c, char letter) {
    long double number = next_real(p);
    sh_addf(p->out, c_format(c, "L", letter), c->width, c->precision, number);
}

static const char *put_time(printer *p, const conversion *c, const char *open) {
    const char *close = open;
    for (int depth = 0; *close && (depth += (*close == '(') - (*close == ')')) > 0;) close++;
    if (!*close || close[1] != 'T')
        return sh_fail("warning: `%c': invalid time format specification", *close ? close[1] : ' '), NULL;
    int64_t seconds = p->call->count ? next_integer(p, true) : -1;
    if (seconds == -1 || seconds == -2) seconds = seconds == -1 ? sh_current_time() : sh_starting_time();
    put_text(p, c, sh_format_time(close > open + 1 ? sh_slice(open + 1, (size_t)(close - open) - 1) : "%X", seconds));
    return close + 2;
}

static void put_special(printer *p, conversion *c, char letter) {
    const char *argument = next_text(p);
    sh_text text = {0};
    if (letter == 'b') {
        p->is_stopped = !sh_add_unescaped(&text, argument, SH_ESCAPE_ARGUMENT);
        put_padded(p, c, text.ptr, text.len);
    } else if (letter == 'n') {
        if (*argument && !sh_set(argument, sh_decimal(p->out->len - p->start))) p->status = 1;
    } else {
        if (letter == 'Q' && c->precision >= 0) argument = sh_slice(argument, strnlen(argument, (size_t)c->precision));
        if (letter != 'q') c->precision = -1;
        if (letter == 'c')
            put_padded(p, c, argument, 1);
        else
            put_text(p, c, (sh.is_program ? sh_quote_if_needed : sh_quote_backslash)(argument));
    }
}

/* Given a percent sign, returns the end of its conversion. */
static const char *convert(printer *p, const char *start) {
    conversion c;
    const char *at = read_conversion(&c, p, start + 1);
    if (*at == 's')
        put_text(p, &c, next_text(p));
    else if (sh_is_one_of(*at, "diouxX"))
        put_integer(p, &c, *at);
    else if (sh_is_one_of(*at, "feEgGFaA"))
        put_real(p, &c, *at);
    else if (sh_is_one_of(*at, "bcqQn"))
        put_special(p, &c, *at);
    else if (*at != '(')
        p->is_stopped = (p->status = *at ? sh_fail("`%c': invalid format character", *at)
                                         : sh_fail("`%s': missing format character", start));
    if (*at != '(') return at + 1;
    const char *end = put_time(p, &c, at);
    if (!end) sh_addc(p->out, '%');
    return end ? end : start + 1;
}

static void print_round(printer *p, const char *at) {
    p->start = p->out->len;
    while (!p->is_stopped && *at) {
        if (*at == '\\' && sh_is_one_of(at[1], "xuU") && sh_digit_value(at[2]) >= 16)
            sh_fail("missing %s digit for \\%c", at[1] == 'x' ? "hex" : "unicode", at[1]);
        if (*at == '\\')
            at = sh_add_escape(p->out, at + 1, SH_ESCAPE_FORMAT);
        else if (*at == '%' && at[1] != '%')
            at = convert(p, at);
        else {
            sh_addc(p->out, *at);
            at += 1 + (*at == '%');
        }
    }
}

int sh_run_printf(sh_call *call) {
    const char *name = sh_value(call, 'v'), *format = sh_shift(call);
    sh_text value = {0};
    sh_symbol *symbol;
    sh_word *subscript;
    if (name && !sh_parse_reference(&symbol, &subscript, name)) return sh_bad_name(name), SH_USAGE;
    if (!format) return sh_usage(call);
    printer p = {call, name ? &value : &sh.out};
    size_t left;
    do {
        left = call->count;
        print_round(&p, format);
        if (sh.out.len >= FLUSH_AT) sh_flush();
    } while (call->count && call->count < left && !p.is_stopped && !sh.unwind && !sh.has_write_error);
    return name && !sh_set(name, sh_string(&value)) ? 1 : p.status;
}
