/* The words and numbers of GNU's date strings. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "time/phrase.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { LONGEST_WORD = 19, BILLION = 1000000000 };

typedef struct {
    const char *name;
    int value;
} entry;

// clang-format off
static const entry meridians[] = {{"AM", 0}, {"A.M.", 0}, {"PM", 12}, {"P.M.", 12}, {0}};
static const entry short_days[] = {{"TUES", 2}, {"WEDNES", 3}, {"THUR", 4}, {"THURS", 4}, {0}};
static const entry universal_zones[] = {{"GMT"}, {"UT"}, {"UTC"}, {0}};
/* In minutes. */
static const entry zones[] = {
    {"WET", 0}, {"ART", -180}, {"BRT", -180}, {"NST", -210}, {"AST", -240}, {"CLT", -240}, {"EST", -300},
    {"CST", -360}, {"MST", -420}, {"PST", -480}, {"AKST", -540}, {"HST", -600}, {"HAST", -600}, {"SST", -720},
    {"WAT", 60}, {"CET", 60}, {"MET", 60}, {"MEZ", 60}, {"EET", 120}, {"CAT", 120}, {"SAST", 120}, {"EAT", 180},
    {"MSK", 180}, {"IST", 330}, {"SGT", 480}, {"KST", 540}, {"JST", 540}, {"GST", 600}, {"NZST", 720}, {0}};
static const entry daylight_zones[] = {
    {"WEST", 0}, {"BST", 0}, {"BRST", -180}, {"NDT", -210}, {"ADT", -240}, {"CLST", -240}, {"EDT", -300},
    {"CDT", -360}, {"MDT", -420}, {"PDT", -480}, {"AKDT", -540}, {"HADT", -600}, {"CEST", 60}, {"MEST", 60},
    {"MESZ", 60}, {"EEST", 120}, {"MSD", 180}, {"NZDT", 720}, {0}};
/* "Second" is always the unit. */
static const entry ordinals[] = {
    {"LAST", -1}, {"THIS", 0}, {"NEXT", 1}, {"FIRST", 1}, {"THIRD", 3}, {"FOURTH", 4}, {"FIFTH", 5}, {"SIXTH", 6},
    {"SEVENTH", 7}, {"EIGHTH", 8}, {"NINTH", 9}, {"TENTH", 10}, {"ELEVENTH", 11}, {"TWELFTH", 12}, {0}};
static const entry day_shifts[] = {{"TOMORROW", 1}, {"YESTERDAY", -1}, {"TODAY", 0}, {"NOW", 0}, {0}};
static const entry directions[] = {{"AGO", -1}, {"HENCE", 1}, {0}};
static const struct {
    const char *name;
    int kind, multiple;
} units[] = {
    {"YEAR", NC_WORD_YEARS, 1}, {"MONTH", NC_WORD_MONTHS, 1}, {"FORTNIGHT", NC_WORD_DAYS, 14},
    {"WEEK", NC_WORD_DAYS, 7}, {"DAY", NC_WORD_DAYS, 1}, {"HOUR", NC_WORD_MINUTES, 60}, {"MINUTE", NC_WORD_MINUTES, 1},
    {"MIN", NC_WORD_MINUTES, 1}, {"SECOND", NC_WORD_SECONDS, 1}, {"SEC", NC_WORD_SECONDS, 1}};
// clang-format on

static bool found(nc_date_word *out, int kind, int64_t value) {
    *out = (nc_date_word){kind, value};
    return true;
}

static bool find(nc_date_word *out, const char *word, const entry *table, int kind, int scale) {
    for (; table->name; table++)
        if (!strcmp(word, table->name)) return found(out, kind, table->value * scale);
    return false;
}

static bool find_month_or_day(nc_date_word *out, const char *word) {
    size_t len = strlen(word), compared = len == 3 || (len == 4 && word[3] == '.') ? 3 : LONGEST_WORD;
    for (int i = 0; i < 12; i++)
        if (!strncasecmp(word, nc_month_names[i], compared)) return found(out, NC_WORD_MONTH, i + 1);
    for (int i = 0; i < 7; i++)
        if (!strncasecmp(word, nc_day_names[i], compared)) return found(out, NC_WORD_WEEKDAY, i);
    return strcmp(word, "SEPT") ? find(out, word, short_days, NC_WORD_WEEKDAY, 1) : found(out, NC_WORD_MONTH, 9);
}

static bool find_zone(nc_date_word *out, const char *word, const char *const local_names[2]) {
    if (find(out, word, universal_zones, NC_WORD_ZONE, 0)) return true;
    bool is_standard = local_names[0] && !strcmp(word, local_names[0]);
    bool is_daylight = local_names[1] && !strcmp(word, local_names[1]);
    if (is_standard || is_daylight)
        return found(out, NC_WORD_LOCAL_ZONE, is_standard == is_daylight ? -1 : is_daylight);
    return find(out, word, zones, NC_WORD_ZONE, NC_MINUTE) ||
           find(out, word, daylight_zones, NC_WORD_DAYLIGHT_ZONE, NC_MINUTE);
}

static bool find_unit(nc_date_word *out, const char *word) {
    for (size_t i = 0; i < COUNT(units); i++) {
        size_t len = strlen(units[i].name);
        if (!strncmp(word, units[i].name, len) && (!word[len] || !strcmp(word + len, "S")))
            return found(out, units[i].kind, units[i].multiple);
    }
    return false;
}

/* T may also part a date from its time. */
static bool find_military_zone(nc_date_word *out, const char *word) {
    static const char letters[] = "YXWVUTSRQPONZABCDEFGHIKLM";
    const char *letter = word[1] ? NULL : strchr(letters, *word);
    return letter && found(out, *word == 'T' ? 'T' : NC_WORD_ZONE, (letter - letters - 12) * NC_HOUR);
}

static nc_date_word read_word(nc_date_words *words) {
    char word[LONGEST_WORD + 1] = "", undotted[LONGEST_WORD + 1] = "";
    for (size_t len = 0, letters = 0; isalpha((unsigned char)*words->at) || *words->at == '.'; words->at++) {
        if (len == LONGEST_WORD) continue;
        word[len++] = (char)toupper(*words->at);
        if (*words->at != '.') undotted[letters++] = word[len - 1];
    }
    nc_date_word out;
    bool is_known = find(&out, word, meridians, NC_WORD_MERIDIAN, 1) || find_month_or_day(&out, word) ||
                    find_zone(&out, undotted, words->local_names) || find_unit(&out, word) ||
                    find(&out, word, ordinals, NC_WORD_ORDINAL, 1) || find(&out, word, directions, NC_WORD_AGO, 1) ||
                    find(&out, word, day_shifts, NC_WORD_DAY_SHIFT, 1) || find_military_zone(&out, word);
    return is_known ? out : (nc_date_word){strcmp(word, "DST") ? NC_WORD_UNKNOWN : NC_WORD_DST};
}

static void read_fraction(nc_date_word *number, const char **at) {
    bool has_more = false;
    for (long scale = BILLION / 10; isdigit((unsigned char)*++*at); scale /= 10) {
        number->nanoseconds += (**at - '0') * scale;
        has_more |= !scale && **at != '0';
    }
    number->kind = number->kind == NC_WORD_SIGNED ? NC_WORD_SIGNED_DECIMAL : NC_WORD_UNSIGNED_DECIMAL;
    if (!number->is_negative || !(number->nanoseconds += has_more)) return;
    number->nanoseconds = BILLION - number->nanoseconds;
    number->value--;
}

static nc_date_word read_number(const char **at, char sign) {
    nc_date_word number = {sign ? NC_WORD_SIGNED : NC_WORD_UNSIGNED, .is_negative = sign == '-'};
    for (; isdigit((unsigned char)**at); ++*at, number.digits++)
        if (__builtin_mul_overflow(number.value, 10, &number.value) ||
            __builtin_add_overflow(number.value, **at - '0', &number.value))
            return (nc_date_word){NC_WORD_UNKNOWN};
    if (number.is_negative) number.value = -number.value;
    if ((**at == '.' || **at == ',') && isdigit((unsigned char)(*at)[1])) read_fraction(&number, at);
    return number;
}

nc_date_word nc_next_date_word(nc_date_words *words) {
    char sign = 0;
    for (size_t comments = 0; *words->at; words->at++) {
        int byte = (unsigned char)*words->at;
        if (comments || byte == '(') {
            comments += (size_t)((byte == '(') - (byte == ')'));
            sign = 0;
        } else if (byte == '+' || byte == '-') {
            sign = (char)byte; /* ignored unless a number follows */
        } else if (isdigit(byte)) {
            return read_number(&words->at, sign);
        } else if (isalpha(byte)) {
            return read_word(words);
        } else if (!isspace(byte)) {
            words->at++;
            return (nc_date_word){byte};
        }
    }
    return (nc_date_word){0};
}
