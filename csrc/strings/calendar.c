#include "calendar.h"

#include <math.h>

__extension__ typedef unsigned __int128 wide;

#define MALFORMED (INT64_MIN + PYMR_MALFORMED)
#define UNDECIDED (INT64_MIN + PYMR_UNDECIDED)

int64_t pymr_date_fields(pymr_heap *heap, int64_t days) {
    (void)heap;
    pymr_civil civil = pymr_civil_of_days(days);
    return civil.year * 512 + civil.month * 32 + civil.day;
}

int64_t pymr_date_days(pymr_heap *heap, int64_t year, int64_t month, int64_t day) {
    (void)heap;
    return pymr_is_date(year, month, day) ? pymr_days_of((int)year, (int)month, (int)day)
                                          : MALFORMED;
}

/* A week belongs to the year of its Thursday. */
int64_t pymr_date_iso_week(pymr_heap *heap, int64_t days) {
    (void)heap;
    int64_t thursday = days - pymr_weekday(days) + 3;
    int year = pymr_civil_of_days(thursday).year;
    return year * 64 + (thursday - pymr_days_of(year, 1, 1)) / 7 + 1;
}

int64_t pymr_date_of_iso_week(pymr_heap *heap, int64_t year, int64_t week, int64_t weekday) {
    if (!pymr_is_date(year, 1, 4) || week < 1 || week > 53 || weekday < 1 || weekday > 7)
        return MALFORMED;
    int64_t fourth = pymr_days_of((int)year, 1, 4);
    int64_t days = fourth - pymr_weekday(fourth) + 7 * (week - 1) + weekday - 1;
    return days <= PYMR_LAST_DAY && pymr_date_iso_week(heap, days) / 64 == year ? days : MALFORMED;
}

/* ---- Scaling a timedelta ---- */

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static int bit_length(wide number) {
    uint64_t high = (uint64_t)(number >> 64);
    return high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)number | 1);
}

/* top * 2**shift / bottom */
static int64_t nearest(wide top, int shift, wide bottom, bool is_negative) {
    if (shift > 0 ? bit_length(top) + shift > 126 : bit_length(bottom) - shift > 126)
        return shift > 0 && top ? UNDECIDED : 0;
    top <<= shift > 0 ? shift : 0, bottom <<= shift < 0 ? -shift : 0;
    wide quotient = top / bottom;
    quotient += 2 * (top % bottom) + (quotient & 1) > bottom;
    return quotient >> 62 ? UNDECIDED : is_negative ? -(int64_t)quotient : (int64_t)quotient;
}

/* Its magnitude is the result times 2**exponent. */
static uint64_t digits_of(double number, int *exponent) {
    uint64_t digits = (uint64_t)(fabs(frexp(number, exponent)) * 0x1p53);
    *exponent -= 53;
    return digits;
}

int64_t pymr_delta_times_float(pymr_heap *heap, int64_t count, int64_t factor) {
    (void)heap;
    int exponent;
    if (!isfinite(pymr_double(&factor)))
        return UNDECIDED;
    wide top = (wide)magnitude(count) * digits_of(pymr_double(&factor), &exponent);
    return nearest(top, exponent, 1, (count ^ factor) < 0);
}

int64_t pymr_delta_over_float(pymr_heap *heap, int64_t count, int64_t divisor) {
    (void)heap;
    int exponent;
    if (!isnormal(pymr_double(&divisor)))
        return UNDECIDED;
    uint64_t bottom = digits_of(pymr_double(&divisor), &exponent);
    return nearest(magnitude(count), -exponent, bottom, (count ^ divisor) < 0);
}

int64_t pymr_delta_over_int(pymr_heap *heap, int64_t count, int64_t divisor) {
    (void)heap;
    return divisor ? nearest(magnitude(count), 0, magnitude(divisor), (count ^ divisor) < 0)
                   : UNDECIDED;
}

int64_t pymr_delta_ratio(pymr_heap *heap, int64_t count, int64_t divisor) {
    (void)heap;
    uint64_t top = magnitude(count), bottom = magnitude(divisor);
    double ratio = (double)count / (double)divisor;
    if ((top | bottom) >> 53 && top && bottom) {
        /* The quotient has bits to spare, and the last records that it is inexact. */
        int shift = 127 - bit_length(top);
        wide scaled = (wide)top << shift;
        ratio = copysign(ldexp((double)(scaled / bottom | (scaled % bottom != 0)), -shift), ratio);
    }
    return (int64_t)pymr_word(&ratio);
}
