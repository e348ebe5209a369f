/* Dates from text and as text. runtime/dates.h has their words.
 *
 * Wherever versions of Python or platforms may differ, these leave the item to the interpreter.
 */
#ifndef PYMR_DATE_TEXTS_H
#define PYMR_DATE_TEXTS_H

#include "calendar.h"

/* cdef: begin */

enum {
    PYMR_HAS_ENGLISH_NAMES = 1, /* of the locale. Otherwise no name is read or written */
    PYMR_DAY_NEEDS_YEAR = 2,    /* Python warns of a format that has only the first */
    PYMR_OFFSET_IS_OPTIONAL = 4 /* %z also matches nothing */
};

/* `verdict` is 0 to bail out, PYMR_NOT_A_DATE for ValueError, or else the zone word plus 2. */
enum { PYMR_NOT_A_DATE = 1 };
typedef struct {
    int64_t verdict, count;
} pymr_date_reading;

/* `code` is a pymr_shape_code, here and below. */
pymr_date_reading pymr_date_from_iso(pymr_heap *heap, int64_t code, pymr_str text);
pymr_date_reading pymr_strptime(pymr_heap *heap, pymr_str text, pymr_str format, int64_t flags);

/* Of a datetime. */
pymr_str pymr_strftime(pymr_heap *heap, int64_t count, int64_t zone, pymr_str format,
                       int64_t flags);
/* isoformat(), or str() where there is none. `width` is that of the clock, or 0 for "auto". */
pymr_str pymr_date_to_iso(pymr_heap *heap, int64_t code, int64_t count, int64_t zone,
                          int64_t separator, int64_t width);
pymr_str pymr_date_repr(pymr_heap *heap, int64_t code, int64_t count, int64_t zone);

/* cdef: end */

/* The first three letters of each are its abbreviation. */
extern const char *const pymr_month_names[12], *const pymr_day_names[7];

#define PYMR_DATE_UNDECIDED ((pymr_date_reading){0, 0})
#define PYMR_DATE_MALFORMED ((pymr_date_reading){PYMR_NOT_A_DATE, 0})

static inline pymr_date_reading pymr_date_read(int64_t count, int64_t zone) {
    return (pymr_date_reading){zone + 2, count};
}

static inline bool pymr_is_digit_at(const char *at, const char *end) {
    return at < end && (unsigned)(*at - '0') < 10;
}

/* The value of exactly that many ASCII digits, or -1. */
static inline int pymr_digits_at(const char *at, const char *end, int count) {
    int value = 0;
    for (int i = 0; i < count; i++) {
        if (!pymr_is_digit_at(at + i, end))
            return -1;
        value = 10 * value + at[i] - '0';
    }
    return value;
}

#endif
