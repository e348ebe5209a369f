/* Chooses the unit of some totals, and adds rows to their records. */
#include "../pool/job.h"
#include "fixed_point.h"
#include "totals.h"

enum {
    SAMPLES = 256,
    BITS_ABOVE_THE_SAMPLE = 5,
    BITS_ABOVE_THE_MEDIAN = 24, /* at most, so that an outlier does not spill all the rest */
    UNIT_STEP = 4,              /* so that batches of like values have the same unit */
    LEAST_UNIT = -1074
};

/* ---- The unit ---- */

static int median_of(const int16_t *numbers, size_t n, int low, int high) {
    while (low < high) {
        int16_t middle = (int16_t)((low + high) >> 1);
        uint16_t up_to = 0;
        for (size_t i = 0; i < n; i++)
            up_to = (uint16_t)(up_to + (numbers[i] <= middle));
        if (2 * (size_t)up_to > n)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static int unit_for(const void *values, pymr_type type, size_t n) {
    int16_t tops[SAMPLES];
    int low = INT16_MAX, high = INT16_MIN;
    size_t count = 0;
    /* An odd step meets both kinds of value where two alternate. */
    for (size_t row = 0, step = pymr_divide_up(n, SAMPLES) | 1; row < n; row += step) {
        double room, x = *pymr_floats(values, type, row, 1, &room);
        if (x == 0 || !isfinite(x))
            continue;
        int top = tops[count++] = (int16_t)(pymr_parts_of(x).exponent + 53);
        low = top < low ? top : low;
        high = top > high ? top : high;
    }
    int top = BITS_ABOVE_THE_MEDIAN;
    if (count) {
        top += median_of(tops, count, low, high);
        top = high + BITS_ABOVE_THE_SAMPLE < top ? high + BITS_ABOVE_THE_SAMPLE : top;
    }
    int unit = (top - VALUE_BITS + UNIT_STEP - 1) & -UNIT_STEP;
    return unit < LEAST_UNIT ? LEAST_UNIT : unit > PYMR_SAFE_EXPONENT ? PYMR_SAFE_EXPONENT : unit;
}

pymr_totals pymr_totals_for(const void *values, pymr_type type, size_t n, unsigned wanted) {
    record_layout at = layout_of(wanted);
    return (pymr_totals){.wanted = wanted,
                         .type = pymr_widened(type),
                         .has_floats = pymr_is_float(type),
                         .unit = at.sum && pymr_is_float(type) ? unit_for(values, type, n) : 0,
                         .rows = n,
                         .width = at.width};
}

/* ---- Values that do not fit it ---- */

static bool spill_value(const pymr_totals *totals, spill_list *spills, uint32_t group, double x) {
    if (!isfinite(x)) {
        totals->records[group * totals->width] |= isnan(x) ? HAS_NAN
                                                  : x > 0  ? HAS_INFINITY
                                                           : HAS_MINUS_INFINITY;
        return true;
    }
    pymr_float_parts parts = pymr_parts_of(x);
    int64_t amount = parts.negative ? -(int64_t)parts.mantissa : (int64_t)parts.mantissa;
    if (!pymr_spills_add(spills, (pymr_spill){amount, group, (int16_t)parts.exponent, false}))
        return false;
    pymr_wide square = (pymr_wide)parts.mantissa * parts.mantissa;
    pymr_spill low = {(int64_t)(square & INT64_MAX), group, (int16_t)(2 * parts.exponent), true};
    pymr_spill high = {(int64_t)(square >> 63), group, (int16_t)(low.exponent + 63), true};
    return !(totals->wanted & PYMR_SQUARES) ||
           (pymr_spills_add(spills, low) && pymr_spills_add(spills, high));
}

PYMR_INLINE bool spill_misfits(const pymr_totals *totals, spill_list *spills,
                               const pymr_bits *values, size_t n, const uint32_t *numbers,
                               fixed_block *restrict fixed) {
    grid on = grid_of(totals->unit);
    for (size_t i = 0; i < n; i++) {
        flaws met = {0};
        fix(values[i], on, &(uint64_t){0}, &(uint64_t){0}, &met);
        if (all_fit(met))
            continue;
        fixed->low[i] = fixed->high[i] = 0;
        if (!spill_value(totals, spills, numbers[i], pymr_float_of((uint64_t)values[i])))
            return false;
    }
    return true;
}

/* ---- Adding ---- */

/* A field of the records that a block's rows belong to. */
typedef struct {
    uint64_t *first;
    size_t width, count;
    const uint32_t *numbers;
} field;

PYMR_INLINE uint64_t *field_of(field to, size_t i) { return to.first + to.numbers[i] * to.width; }

PYMR_INLINE void add_squares(field to, fixed_block *fixed) {
    for (size_t i = 0; i < to.count; i++) {
        uint64_t sign = (uint64_t)((int64_t)fixed->high[i] >> 63);
        fixed->high[i] = (fixed->high[i] ^ sign) + (sign & (fixed->low[i] == 0));
        fixed->low[i] = (fixed->low[i] ^ sign) - sign;
    }
    for (size_t i = 0; i < to.count; i++) {
        uint64_t low = fixed->low[i], high = fixed->high[i];
        pymr_wide lowest = (pymr_wide)low * low;
        pymr_wide middle = (pymr_wide)(2 * high) * low + (uint64_t)(lowest >> 64);
        add_wides(field_of(to, i), middle << 64 | (uint64_t)lowest,
                  high * high + (uint64_t)(middle >> 64));
    }
}

/* All but the sign of a float. */
PYMR_INLINE int64_t size_bits(pymr_type type) { return type == PYMR_FLOAT64 ? INT64_MAX : -1; }

PYMR_INLINE void add_extremes(field to, const pymr_bits *values, pymr_type type, row_block rows) {
    uint64_t heights[KEY_BLOCK], has_zero = 0;
    for (size_t i = 0; i < to.count; i++) {
        heights[i] = height_of(values[i], type);
        has_zero |= !(values[i] & size_bits(type));
    }
    for (size_t i = 0; i < to.count; i++) {
        uint64_t *extremes = field_of(to, i);
        keep_greater(extremes + LOWEST, ~heights[i]);
        keep_greater(extremes + HIGHEST, heights[i]);
    }
    for (size_t i = 0; has_zero && i < to.count; i++) {
        uint64_t mark = ~((uint64_t)origin_of(rows, i) << 1 | (values[i] < 0));
        keep_greater(field_of(to, i) + FIRST_ZERO,
                     mark & -(uint64_t)!(values[i] & size_bits(type)));
    }
}

PYMR_INLINE void add_block_body(const pymr_totals *totals, spill_list *spills, const void *column,
                                pymr_type type, row_block rows, const uint32_t *numbers,
                                bool *sufficed) {
    const record_layout at = layout_of(totals->wanted);
    uint64_t *records = totals->records;
    field to = {records, totals->width, rows.count, numbers};
    pymr_number room[KEY_BLOCK];
    const pymr_bits *values =
        totals->wanted ? pymr_words_of(column, type, rows.begin, rows.count, room) : NULL;
    fixed_block fixed;
    if (at.sum) {
        if (!fix_block(values, totals->type, rows.count, totals->unit, &fixed))
            *sufficed = spill_misfits(totals, spills, values, rows.count, numbers, &fixed);
        FOR_EACH_ROW(i, rows, column, type, add_count_and_sum(field_of(to, i), &fixed, i));
    } else {
        for (size_t i = 0; i < to.count; i++)
            ++*field_of(to, i);
    }
    to.first = records + at.squares;
    if (at.squares)
        add_squares(to, &fixed);
    to.first = records + at.extremes;
    if (at.extremes)
        add_extremes(to, values, totals->type, rows);
    to.first = records + at.nonzero;
    for (size_t i = 0; at.nonzero && i < to.count; i++)
        *field_of(to, i) += (values[i] & size_bits(pymr_widened(type))) != 0;
}

PYMR_SPECIALIZE(add_block,
                (const pymr_totals *totals, spill_list *spills, const void *column, pymr_type type,
                 row_block rows, const uint32_t *numbers, bool *sufficed),
                (totals, spills, column, type, rows, numbers, sufficed))

bool pymr_totals_add(const pymr_totals *totals, spill_list *spills, const void *values,
                     pymr_type type, row_block rows, const uint32_t *numbers) {
    bool sufficed = true;
    add_block(totals, spills, values, type, rows, numbers, &sufficed);
    return sufficed;
}
