/* Dates as text. Each `put` function gives the end of what it wrote, or NULL to bail out. */
#include <stdio.h>

#include "date_texts.h"

/* No directive, ISO form or repr is longer. */
enum { LONGEST_PIECE = 192 };

#ifdef __GLIBC__
enum { IS_GLIBC = 1 };
#else
enum { IS_GLIBC = 0 };
#endif

const char *const pymr_month_names[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
const char *const pymr_day_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                      "Friday", "Saturday", "Sunday"};

typedef struct {
    pymr_civil civil;
    int64_t days, zone;
} moment;

static moment moment_of(int64_t count, int64_t zone) {
    return (moment){pymr_civil_of(count), pymr_floor_div(count, PYMR_DAY), zone};
}

static char *put_word(char *at, const char *word, size_t most) {
    while (*word && most--)
        *at++ = *word++;
    return at;
}

static char *put_digits(char *at, int64_t number, int width) {
    for (int i = width; i--; number /= 10)
        at[i] = (char)('0' + number % 10);
    return at + width;
}

static char *put_marked(char *at, char mark, int64_t number, int width) {
    *at = mark;
    return put_digits(at + (mark != 0), number, width);
}

static char *put_offset(char *at, int64_t zone, char mark) {
    if (!pymr_is_aware(zone))
        return at;
    int64_t offset = pymr_zone_seconds(zone), seconds = offset < 0 ? -offset : offset;
    at = put_marked(put_marked(at, offset < 0 ? '-' : '+', seconds / 3600, 2), mark,
                    seconds / 60 % 60, 2);
    return seconds % 60 ? put_marked(at, mark, seconds % 60, 2) : at;
}

/* One that existed before the call may have any name. */
static char *put_zone_name(char *at, int64_t zone) {
    if (pymr_zone_origin(zone) || !pymr_is_aware(zone))
        return pymr_is_aware(zone) ? NULL : at;
    at = put_word(at, "UTC", 3);
    return pymr_zone_seconds(zone) ? put_offset(at, zone, ':') : at;
}

static char *put_date(char *at, pymr_civil c) {
    return put_marked(put_marked(put_digits(at, c.year, 4), '-', c.month, 2), '-', c.day, 2);
}

/* The first `width` characters. */
static char *put_clock(char *at, pymr_civil c, int64_t width) {
    put_marked(
        put_marked(put_marked(put_digits(at, c.hour, 2), ':', c.minute, 2), ':', c.second, 2), '.',
        c.microsecond, 6);
    return at + (width ? width : c.microsecond ? 15 : 8);
}

static pymr_str made(pymr_heap *heap, const char *start, const char *end) {
    pymr_buffer *buffer = end ? pymr_buffer_new(heap, (size_t)(end - start)) : NULL;
    if (!buffer)
        return PYMR_NO_STR;
    memcpy(pymr_room(buffer), start, (size_t)(end - start));
    return pymr_buffer_seal(buffer, (size_t)(end - start), false);
}

/* ---- strftime ---- */

static int64_t day_of_year(const moment *m) { return m->days - pymr_days_of(m->civil.year, 1, 1); }

/* Platforms pad an early year in different ways. */
static char *put_year(char *at, int64_t year) {
    return year < 1000 ? NULL : put_digits(at, year, 4);
}

static char *put_number(char *at, char letter, const moment *m) {
    switch (letter) {
    case 'Y':
        return put_year(at, m->civil.year);
    case 'G':
        return put_year(at, pymr_date_iso_week(NULL, m->days) / 64);
    case 'y':
        return put_digits(at, m->civil.year, 2);
    case 'm':
        return put_digits(at, m->civil.month, 2);
    case 'd':
        return put_digits(at, m->civil.day, 2);
    case 'H':
        return put_digits(at, m->civil.hour, 2);
    case 'I':
        return put_digits(at, (m->civil.hour + 11) % 12 + 1, 2);
    case 'M':
        return put_digits(at, m->civil.minute, 2);
    case 'S':
        return put_digits(at, m->civil.second, 2);
    case 'j':
        return put_digits(at, day_of_year(m) + 1, 3);
    case 'u':
        return put_digits(at, pymr_weekday(m->days) + 1, 1);
    case 'w':
        return put_digits(at, pymr_weekday(m->days + 1), 1);
    case 'U':
        return put_digits(at, (day_of_year(m) + 7 - pymr_weekday(m->days + 1)) / 7, 2);
    case 'W':
        return put_digits(at, (day_of_year(m) + 7 - pymr_weekday(m->days)) / 7, 2);
    case 'V':
        return put_digits(at, pymr_date_iso_week(NULL, m->days) % 64, 2);
    default:
        return NULL;
    }
}

static char *put_unpadded(char *at, char letter, const moment *m) {
    char *end = IS_GLIBC ? put_number(at, letter, m) : NULL;
    while (end && end - at > 1 && *at == '0')
        memmove(at, at + 1, (size_t)(--end - at));
    return end;
}

static char *put_directive(char *at, char letter, const moment *m, bool has_names) {
    size_t most = letter >= 'a' ? 3 : SIZE_MAX;
    switch (letter) {
    case 'a':
    case 'A':
        return has_names ? put_word(at, pymr_day_names[pymr_weekday(m->days)], most) : NULL;
    case 'b':
    case 'B':
        return has_names ? put_word(at, pymr_month_names[m->civil.month - 1], most) : NULL;
    case 'p':
        return has_names ? put_word(at, m->civil.hour < 12 ? "AM" : "PM", 2) : NULL;
    case 'e':
        return put_marked(at, m->civil.day < 10 ? ' ' : (char)('0' + m->civil.day / 10),
                          m->civil.day, 1);
    case 'f':
        return put_digits(at, m->civil.microsecond, 6);
    case 'F':
        return m->civil.year < 1000 ? NULL : put_date(at, m->civil);
    case 'R':
        return put_clock(at, m->civil, 5);
    case 'T':
        return put_clock(at, m->civil, 8);
    case 'z':
        return put_offset(at, m->zone, 0);
    case 'Z':
        return put_zone_name(at, m->zone);
    case '%':
        return put_word(at, "%", 1);
    default:
        return put_number(at, letter, m);
    }
}

/* Not a NUL or a surrogate. Elsewhere, text beyond ASCII goes through the locale's encoding. */
static bool is_copied(const char *at) {
    unsigned char byte = (unsigned char)*at;
    return byte < 0x80 ? byte != 0 : IS_GLIBC && (byte != 0xED || (unsigned char)at[1] < 0xA0);
}

pymr_str pymr_strftime(pymr_heap *heap, int64_t count, int64_t zone, pymr_str format,
                       int64_t flags) {
    char text[4 * LONGEST_PIECE], *next = text;
    moment m = moment_of(count, zone);
    for (const char *at = pymr_bytes(format), *end = at + pymr_size(format); next && at < end;
         at++) {
        if (next > text + sizeof text - LONGEST_PIECE || !is_copied(at) ||
            (*at == '%' && at + 1 == end))
            return PYMR_NO_STR;
        if (*at != '%')
            *next++ = *at;
        else if (*++at == '-' && at + 1 < end)
            next = put_unpadded(next, *++at, &m);
        else
            next = put_directive(next, *at, &m, flags & PYMR_HAS_ENGLISH_NAMES);
    }
    pymr_str result = made(heap, text, next);
    if (result.buffer && pymr_is_wide(format))
        return pymr_buffer_seal((pymr_buffer *)(uintptr_t)result.buffer, pymr_size(result), true);
    return result;
}

/* ---- isoformat and str ---- */

static char *put_duration(char *at, int64_t count) {
    pymr_delta delta = pymr_delta_of(count);
    pymr_civil clock = pymr_civil_of(delta.seconds * PYMR_SECOND + delta.microseconds);
    if (delta.days)
        at += snprintf(at, 32, "%d day%s, ", (int)delta.days,
                       delta.days * delta.days == 1 ? "" : "s");
    char *end = put_clock(at, clock, 0);
    if (clock.hour < 10)
        memmove(at, at + 1, (size_t)(--end - at));
    return end;
}

pymr_str pymr_date_to_iso(pymr_heap *heap, int64_t code, int64_t count, int64_t zone,
                          int64_t separator, int64_t width) {
    char text[LONGEST_PIECE], *at = text;
    if (code == PYMR_SHAPE_TIMEDELTA)
        return made(heap, text, put_duration(at, count));
    if (code == PYMR_SHAPE_TIMEZONE)
        return made(heap, text, put_zone_name(at, zone));
    if (code == PYMR_SHAPE_DATE)
        return made(heap, text, put_date(at, pymr_civil_of_days(count)));
    pymr_civil civil = pymr_civil_of(count);
    if (code == PYMR_SHAPE_DATETIME) {
        at = put_date(at, civil);
        *at++ = (char)separator;
    }
    return made(heap, text, put_offset(put_clock(at, civil, width), zone, ':'));
}

/* ---- repr ---- */

static char *put_argument(char *at, const char *name, int64_t number) {
    return at + snprintf(at, 32, "%s%s%d", at[-1] == '(' ? "" : ", ", name, (int)number);
}

static char *put_all(char *at, const char *word) { return put_word(at, word, SIZE_MAX); }

static char *put_delta_repr(char *at, int64_t count) {
    pymr_delta delta = pymr_delta_of(count);
    at = put_all(at, count ? "datetime.timedelta(" : "datetime.timedelta(0");
    at = delta.days ? put_argument(at, "days=", delta.days) : at;
    at = delta.seconds ? put_argument(at, "seconds=", delta.seconds) : at;
    at = delta.microseconds ? put_argument(at, "microseconds=", delta.microseconds) : at;
    return put_all(at, ")");
}

static char *put_zone_repr(char *at, int64_t zone) {
    if (!pymr_zone_seconds(zone))
        return put_all(at, "datetime.timezone.utc");
    return put_all(
        put_delta_repr(put_all(at, "datetime.timezone("), pymr_zone_seconds(zone) * PYMR_SECOND),
        ")");
}

pymr_str pymr_date_repr(pymr_heap *heap, int64_t code, int64_t count, int64_t zone) {
    char text[LONGEST_PIECE], *at = text;
    if (pymr_zone_origin(zone))
        return PYMR_NO_STR;
    if (code == PYMR_SHAPE_TIMEDELTA || code == PYMR_SHAPE_TIMEZONE)
        return made(heap, text, zone ? put_zone_repr(at, zone) : put_delta_repr(at, count));
    bool is_date = code == PYMR_SHAPE_DATE, is_time = code == PYMR_SHAPE_TIME;
    pymr_civil c = is_date ? pymr_civil_of_days(count) : pymr_civil_of(count);
    int fields[] = {c.year, c.month, c.day, c.hour, c.minute, c.second, c.microsecond};
    at = put_all(at, is_date   ? "datetime.date("
                     : is_time ? "datetime.time("
                               : "datetime.datetime(");
    for (int i = is_time ? 3 : 0; i < (is_date ? 3 : c.microsecond ? 7 : c.second ? 6 : 5); i++)
        at = put_argument(at, "", fields[i]);
    at = put_all(at, zone & 1 && !is_time ? ", fold=1" : "");
    at = pymr_is_aware(zone) ? put_zone_repr(put_all(at, ", tzinfo="), zone) : at;
    return made(heap, text, put_all(at, zone & 1 && is_time ? ", fold=1)" : ")"));
}
