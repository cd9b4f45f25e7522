/* The grammar of GNU's date strings. An item takes as many words as it can, and is never read again another way. */
#include "time/phrase.h"

typedef struct {
    nc_date_words words;
    nc_date_word next;
    nc_date_phrase *out;
    bool has_failed;
} parser;

static nc_date_word take(parser *p) {
    nc_date_word word = p->next;
    p->next = nc_next_date_word(&p->words);
    return word;
}

static bool sees(const parser *p, int kind) { return p->next.kind == kind; }
static bool sees_unit(const parser *p) { return p->next.kind >= NC_WORD_YEARS; }
static bool skip(parser *p, int kind) { return sees(p, kind) && (take(p), true); }

static nc_date_word expect(parser *p, int kind) {
    p->has_failed |= !sees(p, kind);
    return take(p);
}

static void add_product(parser *p, int64_t *sum, int64_t a, int64_t b) {
    p->has_failed |= __builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(*sum, a, sum);
}

/* The unit is next. */
static void read_shift(parser *p, nc_date_word count, bool may_turn) {
    nc_date_shift *shift = &p->out->shift;
    nc_date_word unit = take(p);
    int64_t direction = may_turn && sees(p, NC_WORD_AGO) ? take(p).value : 1, multiple = unit.value * direction;
    switch (unit.kind) {
    case NC_WORD_YEARS: add_product(p, &shift->years, count.value, multiple); break;
    case NC_WORD_MONTHS: add_product(p, &shift->months, count.value, multiple); break;
    case NC_WORD_DAYS: add_product(p, &shift->days, count.value, multiple); break;
    case NC_WORD_MINUTES: add_product(p, &shift->seconds, count.value, multiple * NC_MINUTE); break;
    case NC_WORD_SECONDS: add_product(p, &shift->seconds, count.value, multiple); break;
    default: p->has_failed = true;
    }
    shift->nanoseconds += count.nanoseconds * direction;
    p->out->has_shift = true;
}

/* +H, +HHMM or +H:MM, of which the first number has been taken. */
static int read_offset(parser *p, nc_date_word number) {
    int64_t minutes = 0;
    if (skip(p, ':')) {
        add_product(p, &minutes, expect(p, NC_WORD_UNSIGNED).value, number.is_negative ? -1 : 1);
        add_product(p, &minutes, number.value, 60);
    } else {
        minutes = number.digits <= 2 ? number.value * 60 : number.value / 100 * 60 + number.value % 100;
    }
    p->has_failed |= minutes < -24 * 60 || minutes > 24 * 60;
    return p->has_failed ? 0 : (int)minutes * NC_MINUTE;
}

static void set_clock(nc_date_phrase *out, int64_t hour, int64_t minute) {
    out->times++;
    out->hour = hour, out->minute = minute, out->second = out->nanoseconds = 0;
}

static void set_zone(nc_date_phrase *out, int64_t offset) { out->zones++, out->offset = (int)offset; }
static void set_year(nc_date_phrase *out, nc_date_word year) { out->year = year.value, out->year_digits = year.digits; }
static void set_day(nc_date_phrase *out, int64_t month, int64_t day) {
    out->dates++, out->month = month, out->day = day;
}

/* What follows the hour. */
static void read_time(parser *p, int64_t hour, bool is_iso) {
    bool has_minutes = skip(p, ':');
    set_clock(p->out, hour, has_minutes ? expect(p, NC_WORD_UNSIGNED).value : 0);
    if (has_minutes && skip(p, ':')) {
        nc_date_word second = sees(p, NC_WORD_UNSIGNED_DECIMAL) ? take(p) : expect(p, NC_WORD_UNSIGNED);
        p->out->second = second.value, p->out->nanoseconds = second.nanoseconds;
    }
    if (!is_iso && sees(p, NC_WORD_MERIDIAN))
        p->out->meridian = (int)take(p).value;
    else if (sees(p, NC_WORD_SIGNED) || !has_minutes)
        set_zone(p->out, read_offset(p, expect(p, NC_WORD_SIGNED)));
}

/* A number by itself is a year, YYYYMMDD, HH or HHMM. */
static void take_bare_number(nc_date_phrase *out, nc_date_word number) {
    if (out->dates && !out->year_digits && !out->has_shift && (out->times || number.digits > 2)) {
        set_year(out, number);
    } else if (number.digits > 4) {
        set_day(out, number.value / 100 % 100, number.value % 100);
        set_year(out, (nc_date_word){.value = number.value / 10000, .digits = number.digits - 4});
    } else if (number.digits > 2) {
        set_clock(out, number.value / 100, number.value % 100);
    } else {
        set_clock(out, number.value, 0);
    }
}

static nc_date_word negated(nc_date_word number) { return number.value = -number.value, number; }

/* 2024-03-01, 20240301 +1 day, or 12+02 */
static void read_after_sign(parser *p, nc_date_word first) {
    nc_date_word second = take(p);
    if (sees(p, NC_WORD_SIGNED)) {
        set_year(p->out, first);
        set_day(p->out, -second.value, -take(p).value);
        if (skip(p, 'T')) read_time(p, expect(p, NC_WORD_UNSIGNED).value, true);
    } else if (sees_unit(p)) {
        take_bare_number(p->out, first);
        read_shift(p, second, false);
    } else {
        set_clock(p->out, first.value, 0);
        set_zone(p->out, read_offset(p, second));
    }
}

/* 3/1, 3/1/24 or 2024/3/1 */
static void read_after_slash(parser *p, nc_date_word first) {
    int64_t second = expect(p, NC_WORD_UNSIGNED).value;
    bool has_year = skip(p, '/');
    if (has_year && first.digits >= 4) {
        set_year(p->out, first);
        set_day(p->out, second, expect(p, NC_WORD_UNSIGNED).value);
        return;
    }
    set_day(p->out, first.value, second);
    if (has_year) set_year(p->out, expect(p, NC_WORD_UNSIGNED));
}

static void read_weekday(parser *p, int64_t ordinal) {
    p->out->weekdays++;
    p->out->weekday_ordinal = ordinal;
    p->out->weekday = (int)expect(p, NC_WORD_WEEKDAY).value;
}

static void read_after_number(parser *p, nc_date_word number) {
    if (sees(p, ':') || sees(p, NC_WORD_MERIDIAN)) {
        read_time(p, number.value, false);
    } else if (sees(p, NC_WORD_SIGNED)) {
        read_after_sign(p, number);
    } else if (skip(p, '/')) {
        read_after_slash(p, number);
    } else if (sees(p, NC_WORD_MONTH)) {
        set_day(p->out, take(p).value, number.value);
        if (sees(p, NC_WORD_UNSIGNED))
            set_year(p->out, take(p));
        else if (sees(p, NC_WORD_SIGNED))
            set_year(p->out, negated(take(p)));
    } else if (sees(p, NC_WORD_WEEKDAY)) {
        read_weekday(p, number.value);
    } else if (sees_unit(p)) {
        read_shift(p, number, true);
    } else {
        take_bare_number(p->out, number);
    }
}

/* Mar 1, Mar 1, 2024 or Mar-01-2024 */
static void read_after_month(parser *p, int64_t month) {
    if (sees(p, NC_WORD_SIGNED)) {
        set_day(p->out, month, -take(p).value);
        set_year(p->out, negated(expect(p, NC_WORD_SIGNED)));
        return;
    }
    set_day(p->out, month, expect(p, NC_WORD_UNSIGNED).value);
    if (skip(p, ',')) set_year(p->out, expect(p, NC_WORD_UNSIGNED));
}

static void read_after_zone(parser *p, nc_date_word zone) {
    if (sees(p, NC_WORD_SIGNED)) {
        nc_date_word number = take(p);
        if (sees_unit(p) || zone.kind == 'T')
            read_shift(p, number, false);
        else
            zone.value += read_offset(p, number);
    } else if (zone.kind != 'T' && skip(p, NC_WORD_DST)) {
        zone.value += NC_HOUR;
    }
    set_zone(p->out, zone.value);
}

static void read_item(parser *p) {
    if (sees_unit(p)) {
        read_shift(p, (nc_date_word){.value = 1}, true);
        return;
    }
    if (sees(p, NC_WORD_WEEKDAY)) {
        read_weekday(p, 0);
        skip(p, ',');
        return;
    }
    nc_date_word word = take(p);
    switch (word.kind) {
    case NC_WORD_UNSIGNED: read_after_number(p, word); break;
    case NC_WORD_MONTH: read_after_month(p, word.value); break;
    case NC_WORD_UNSIGNED_DECIMAL:
    case NC_WORD_SIGNED_DECIMAL: p->has_failed |= !sees(p, NC_WORD_SECONDS); __attribute__((fallthrough));
    case NC_WORD_SIGNED: read_shift(p, word, true); break;
    case NC_WORD_ORDINAL: sees_unit(p) ? read_shift(p, word, true) : read_weekday(p, word.value); break;
    case NC_WORD_DAY_SHIFT:
        add_product(p, &p->out->shift.days, word.value, 1);
        p->out->has_shift = true;
        break;
    case 'T':
    case NC_WORD_ZONE: read_after_zone(p, word); break;
    case NC_WORD_DAYLIGHT_ZONE: set_zone(p->out, word.value + NC_HOUR); break;
    case NC_WORD_LOCAL_ZONE:
        p->out->local_zones++;
        p->out->local_isdst = skip(p, NC_WORD_DST) ? 1 : (int)word.value;
        break;
    default: p->has_failed = true;
    }
}

bool nc_read_date_phrase(nc_date_phrase *phrase, nc_date_words words) {
    parser p = {words, .out = phrase};
    take(&p);
    if (skip(&p, '@')) {
        nc_date_word time = take(&p);
        *phrase = (nc_date_phrase){.is_timestamp = true, .second = time.value, .nanoseconds = time.nanoseconds};
        return time.kind >= NC_WORD_UNSIGNED && time.kind <= NC_WORD_SIGNED_DECIMAL && sees(&p, 0);
    }
    while (!p.has_failed && !sees(&p, 0)) read_item(&p);
    return !p.has_failed && phrase->dates <= 1 && phrase->times <= 1 && phrase->weekdays <= 1 &&
           phrase->zones + phrase->local_zones <= 1;
}
