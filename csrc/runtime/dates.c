/* Python's hashes of dates, on which the order of a set depends. */
#include "dates.h"

/* That of the tuple of its fields. */
static int64_t hash_delta(int64_t microseconds) {
    static const pymr_shape fields[] = {{.code = PYMR_SHAPE_INT, .words = 1},
                                        {.code = PYMR_SHAPE_INT, .words = 1},
                                        {.code = PYMR_SHAPE_INT, .words = 1}};
    static const pymr_shape tuple = {.code = PYMR_SHAPE_TUPLE, .count = 3, .parts = fields};
    pymr_delta delta = pymr_delta_of(microseconds);
    return pymr_hash((pymr_value){&tuple, (const char *)&delta});
}

/* That of the bytes that it is pickled as. */
static int64_t hash_naive(const pymr_shape *shape, int64_t count) {
    enum { DATE_BYTES = 4, ALL_BYTES = 10 };
    bool is_date = shape->code == PYMR_SHAPE_DATE;
    pymr_civil c = is_date ? pymr_civil_of_days(count) : pymr_civil_of(count);
    int fields[ALL_BYTES] = {c.year >> 8,
                             c.year,
                             c.month,
                             c.day,
                             c.hour,
                             c.minute,
                             c.second,
                             c.microsecond >> 16,
                             c.microsecond >> 8,
                             c.microsecond};
    char bytes[ALL_BYTES + PYMR_SLACK] = {0};
    for (int i = 0; i < ALL_BYTES; i++)
        bytes[i] = (char)fields[i];
    pymr_buffer buffer = {.bytes = bytes};
    pymr_str state =
        pymr_view((pymr_str){&buffer, 0}, shape->code == PYMR_SHAPE_TIME ? DATE_BYTES : 0,
                  is_date ? DATE_BYTES : ALL_BYTES);
    return shape->hash_key ? pymr_str_hash(state, shape->hash_key) : PYMR_NO_HASH;
}

int64_t pymr_dated_hash(pymr_value value) {
    pymr_shape_code code = value.shape->code;
    pymr_dated dated = pymr_dated_at(code, value.words);
    if (code == PYMR_SHAPE_TIMEZONE)
        return hash_delta(pymr_zone_seconds(dated.zone) * PYMR_SECOND);
    if (code != PYMR_SHAPE_TIMEDELTA && !pymr_is_aware(dated.zone))
        return hash_naive(value.shape, dated.count);
    int64_t ordinal_of_epoch = code == PYMR_SHAPE_DATETIME ? 1 - PYMR_FIRST_DAY : 0;
    return hash_delta(pymr_instant(dated) + ordinal_of_epoch * PYMR_DAY);
}
