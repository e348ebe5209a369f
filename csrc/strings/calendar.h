/* The arithmetic of dates that is too long to inline. runtime/dates.h has their words. */
#ifndef PYMR_CALENDAR_H
#define PYMR_CALENDAR_H

#include "../runtime/dates.h"
#include "parsing.h"

/* cdef: begin */

/* year * 512 + month * 32 + day */
int64_t pymr_date_fields(pymr_heap *heap, int64_t days);
/* year * 64 + week, in the ISO calendar */
int64_t pymr_date_iso_week(pymr_heap *heap, int64_t days);

/* ---- These fail as those of parsing.h do. A float is passed and given as its bits. ---- */

int64_t pymr_date_days(pymr_heap *heap, int64_t year, int64_t month, int64_t day);
int64_t pymr_date_of_iso_week(pymr_heap *heap, int64_t year, int64_t week, int64_t weekday);
/* Each exact result is rounded to the nearest, and to even at a tie. No divisor is zero. */
int64_t pymr_delta_times_float(pymr_heap *heap, int64_t count, int64_t factor);
int64_t pymr_delta_over_float(pymr_heap *heap, int64_t count, int64_t divisor);
int64_t pymr_delta_over_int(pymr_heap *heap, int64_t count, int64_t divisor);
/* This gives a float, and never fails. */
int64_t pymr_delta_ratio(pymr_heap *heap, int64_t count, int64_t divisor);

/* cdef: end */

/* Monday is 0. */
static inline int pymr_weekday(int64_t days) { return (int)((days - PYMR_FIRST_DAY) % 7); }

#endif
