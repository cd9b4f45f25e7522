/* A date in words, on its way to a time: words.c splits it, phrase.c reads its items, and resolve.c applies them. */
#ifndef NC_TIME_PHRASE_H
#define NC_TIME_PHRASE_H

#include "time/civil.h"

typedef enum {
    /* Below these, a token is a character that stands for itself, or 0 at the end. */
    NC_WORD_UNKNOWN = 256,
    NC_WORD_UNSIGNED,
    NC_WORD_SIGNED,
    NC_WORD_UNSIGNED_DECIMAL,
    NC_WORD_SIGNED_DECIMAL,
    NC_WORD_MERIDIAN, /* 0 or 12 */
    NC_WORD_MONTH,    /* from 1 */
    NC_WORD_WEEKDAY,
    NC_WORD_ORDINAL,
    NC_WORD_AGO,           /* -1 or 1 */
    NC_WORD_DAY_SHIFT,     /* such as "tomorrow" */
    NC_WORD_ZONE,          /* its offset */
    NC_WORD_DAYLIGHT_ZONE, /* the offset of its standard time */
    NC_WORD_LOCAL_ZONE,    /* its tm_isdst */
    NC_WORD_DST,
    /* Units, which come last. The value is a multiple. */
    NC_WORD_YEARS,
    NC_WORD_MONTHS,
    NC_WORD_DAYS,
    NC_WORD_MINUTES,
    NC_WORD_SECONDS
} nc_word_kind;

typedef struct {
    int kind;
    int64_t value; /* of a decimal, rounded down */
    long nanoseconds;
    int digits;
    bool is_negative;
} nc_date_word;

typedef struct {
    const char *at;
    const char *local_names[2]; /* by tm_isdst; either may be NULL */
} nc_date_words;

nc_date_word nc_next_date_word(nc_date_words *words);

typedef struct {
    int64_t years, months, days, seconds, nanoseconds;
} nc_date_shift;

/* The counts say how many items of each kind there were. */
typedef struct {
    int dates, times, weekdays, zones, local_zones;
    bool has_shift, is_timestamp;
    int64_t year, month, day, hour, minute, second;
    int year_digits;
    long nanoseconds;
    int meridian; /* or -1 */
    int weekday;
    int64_t weekday_ordinal;
    int offset, local_isdst;
    nc_date_shift shift;
} nc_date_phrase;

/* Overwrites the fields that the words give. */
bool nc_read_date_phrase(nc_date_phrase *phrase, nc_date_words words);

#endif
