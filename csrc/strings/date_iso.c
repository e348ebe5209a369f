/* fromisoformat, for calendar dates with an offset of whole minutes. */
#include "date_texts.h"

typedef struct {
    const char *at, *end;
} cursor;

static bool skip(cursor *text, char mark) {
    bool is_there = text->at < text->end && *text->at == mark;
    text->at += is_there;
    return is_there;
}

static bool take(cursor *text, int digits, int *value) {
    if ((*value = pymr_digits_at(text->at, text->end, digits)) < 0)
        return false;
    text->at += digits;
    return true;
}

static bool take_date(cursor *text, pymr_civil *civil) {
    bool has_marks = skip(text, '-');
    return take(text, 2, &civil->month) && (!has_marks || skip(text, '-')) &&
           take(text, 2, &civil->day);
}

/* Up to `most` numbers, with colons between all or none. Gives how many, or 0 for a fault. */
static int take_pairs(cursor *text, int *values, int most) {
    bool has_marks = text->end - text->at > 2 && text->at[2] == ':';
    for (int count = 1; take(text, 2, values++); count++)
        if (count == most || !(has_marks ? skip(text, ':') : pymr_is_digit_at(text->at, text->end)))
            return count;
    return 0;
}

static bool take_clock(cursor *text, pymr_civil *civil) {
    int values[3] = {0}, count = take_pairs(text, values, 3);
    civil->hour = values[0], civil->minute = values[1], civil->second = values[2];
    if (count < 3 || !(skip(text, '.') || skip(text, ',')))
        return count > 0;
    const char *first = text->at;
    for (int unit = 100000; pymr_is_digit_at(text->at, text->end); unit /= 10)
        civil->microsecond += unit * (*text->at++ - '0');
    return text->at > first;
}

static bool take_zone(cursor *text, int64_t *zone) {
    int values[2] = {0}, sign = 0;
    if (!skip(text, 'Z')) {
        if (!(sign = skip(text, '+') ? 1 : skip(text, '-') ? -1 : 0))
            return true;
        if (!take_pairs(text, values, 2) || !pymr_is_clock(values[0], values[1], 0, 0))
            return false;
    }
    *zone = pymr_zone(sign * (values[0] * 3600 + values[1] * 60));
    return true;
}

pymr_date_reading pymr_date_from_iso(pymr_heap *heap, int64_t code, pymr_str source) {
    (void)heap;
    cursor text = {pymr_bytes(source), pymr_bytes(source) + pymr_size(source)};
    pymr_civil civil = {.year = 1970, .month = 1, .day = 1};
    int64_t zone = 0;
    bool has_clock = code == PYMR_SHAPE_TIME;
    if (!has_clock) {
        if (pymr_size(source) < sizeof "2000W01" - 1 || !take(&text, 4, &civil.year))
            return PYMR_DATE_MALFORMED;
        if (!take_date(&text, &civil))
            return PYMR_DATE_UNDECIDED;
        if (code == PYMR_SHAPE_DATE && pymr_size(source) > sizeof "2000-01-01" - 1)
            return PYMR_DATE_MALFORMED;
        has_clock = code == PYMR_SHAPE_DATETIME &&
                    (skip(&text, 'T') || skip(&text, ' ') || skip(&text, 't') || skip(&text, '_'));
    }
    /* From 3.14, a day may end at 24:00. */
    if ((has_clock && !(take_clock(&text, &civil) && take_zone(&text, &zone))) ||
        text.at < text.end || civil.hour == 24)
        return PYMR_DATE_UNDECIDED;
    if (!pymr_is_date(civil.year, civil.month, civil.day) ||
        !pymr_is_clock(civil.hour, civil.minute, civil.second, 0))
        return PYMR_DATE_MALFORMED;
    int64_t count = pymr_microseconds_of(civil);
    return pymr_date_read(code == PYMR_SHAPE_DATE ? count / PYMR_DAY : count, zone);
}
