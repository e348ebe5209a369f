/* The values of Python's datetime module. This is not part of the library's interface.
 *
 * A date counts days from 1970-01-01, and a timedelta microseconds. A datetime counts microseconds
 * from then on its own wall clock, and a time from midnight; each of those has a zone word too.
 * A timezone is only a zone word.
 */
#ifndef PYMR_DATES_H
#define PYMR_DATES_H

#include "values.h"

/* cdef: begin */

/* A zone word has `fold` in its lowest bit. Then comes the offset in seconds plus the bias, or 0
 * for no tzinfo. The rest is the address of a timezone that existed before the call, over 16, or 0
 * for a nameless one that an item made. With an offset of zero, that is timezone.utc. */
enum { PYMR_OFFSET_BIAS = 131072, PYMR_ZONE_ORIGIN_BIT = 19 };

/* cdef: end */

#define PYMR_SECOND ((int64_t)1000000)
#define PYMR_DAY (86400 * PYMR_SECOND)

enum { PYMR_FIRST_DAY = -719162, PYMR_LAST_DAY = 2932896 };

typedef struct {
    int64_t count, zone;
} pymr_dated;

static inline bool pymr_is_dated(pymr_shape_code code) {
    return code >= PYMR_SHAPE_DATE && code <= PYMR_SHAPE_TIME;
}

static inline int pymr_dated_words(pymr_shape_code code) {
    return 1 + (code > PYMR_SHAPE_TIMEZONE);
}

static inline pymr_dated pymr_dated_at(pymr_shape_code code, const char *words) {
    int64_t first = (int64_t)pymr_word(words);
    if (code == PYMR_SHAPE_TIMEZONE)
        return (pymr_dated){0, first};
    return (pymr_dated){first, code > PYMR_SHAPE_TIMEZONE ? (int64_t)pymr_word(words + 8) : 0};
}

/* ---- Zones ---- */

static inline int64_t pymr_zone(int64_t seconds) { return (seconds + PYMR_OFFSET_BIAS) * 2; }

static inline bool pymr_is_aware(int64_t zone) { return zone > 1; }

static inline int64_t pymr_zone_seconds(int64_t zone) {
    return pymr_is_aware(zone) ? (zone >> 1 & (2 * PYMR_OFFSET_BIAS - 1)) - PYMR_OFFSET_BIAS : 0;
}

static inline void *pymr_zone_origin(int64_t zone) {
    return (void *)((uintptr_t)zone >> PYMR_ZONE_ORIGIN_BIT << 4);
}

/* Values of one class, both naive or both aware, compare as this does. */
static inline int64_t pymr_instant(pymr_dated value) {
    return value.count - pymr_zone_seconds(value.zone) * PYMR_SECOND;
}

/* ---- The calendar ---- */

typedef struct {
    int year, month, day, hour, minute, second, microsecond;
} pymr_civil;

static inline bool pymr_is_date(int64_t year, int64_t month, int64_t day) {
    if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1)
        return false;
    if (month != 2)
        return day <= 30 + ((month + month / 8) & 1);
    return day <= 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* None of these is negative. */
static inline bool pymr_is_clock(int hour, int minute, int second, int microsecond) {
    return hour < 24 && minute < 60 && second < 60 && microsecond < PYMR_SECOND;
}

/* For a positive divisor. */
static inline int64_t pymr_floor_div(int64_t number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

/* These two count in years that start in March, from the year 0, so a leap day comes last. */
enum { PYMR_MARCH_TO_EPOCH = 719468 };

static inline int64_t pymr_days_of(int year, int month, int day) {
    int64_t years = year - (month < 3), months = month < 3 ? month + 9 : month - 3;
    return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1 -
           PYMR_MARCH_TO_EPOCH;
}

static inline pymr_civil pymr_civil_of_days(int64_t days) {
    uint32_t quarters = 4 * (uint32_t)(days + PYMR_MARCH_TO_EPOCH) + 3;
    uint32_t in_century = quarters % 146097 | 3, in_year = in_century % 1461 / 4;
    uint32_t months = (5 * in_year + 2) / 153, is_early = months >= 10;
    return (pymr_civil){.year = (int)(quarters / 146097 * 100 + in_century / 1461 + is_early),
                        .month = (int)(months + 3 - 12 * is_early),
                        .day = (int)(in_year - (153 * months + 2) / 5 + 1)};
}

static inline pymr_civil pymr_civil_of(int64_t microseconds) {
    int64_t days = pymr_floor_div(microseconds, PYMR_DAY), rest = microseconds - days * PYMR_DAY;
    pymr_civil civil = pymr_civil_of_days(days);
    int seconds = (int)(rest / PYMR_SECOND);
    civil.hour = seconds / 3600, civil.minute = seconds / 60 % 60, civil.second = seconds % 60;
    civil.microsecond = (int)(rest % PYMR_SECOND);
    return civil;
}

static inline int64_t pymr_microseconds_of(pymr_civil civil) {
    return pymr_days_of(civil.year, civil.month, civil.day) * PYMR_DAY +
           ((civil.hour * 60 + civil.minute) * 60 + civil.second) * PYMR_SECOND + civil.microsecond;
}

/* A timedelta's own fields. */
typedef struct {
    int64_t days, seconds, microseconds;
} pymr_delta;

static inline pymr_delta pymr_delta_of(int64_t microseconds) {
    int64_t rest = microseconds % PYMR_DAY;
    rest += rest < 0 ? PYMR_DAY : 0;
    return (pymr_delta){pymr_floor_div(microseconds, PYMR_DAY), rest / PYMR_SECOND,
                        rest % PYMR_SECOND};
}

/* Python's hash, or PYMR_NO_HASH if that needs a secret which is unknown. */
int64_t pymr_dated_hash(pymr_value value);

#endif
