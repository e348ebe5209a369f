/* Reads answers from totals, rounding each once. */
#include "../pool/job.h"
#include "limbs.h"
#include "totals.h"

enum { GROUPS_PER_CHUNK = 1 << 13 };

/* A group's sum, as a magnitude in units of 2^unit, and its squares, in units of 2^(2 * unit). */
typedef struct {
    const uint64_t *sum, *squares;
    size_t limbs; /* of the sum; the squares have twice as many */
    int unit;
    bool is_negative;
} moments;

typedef struct {
    const pymr_totals *totals;
    pymr_answer answer;
    pymr_number *column;
} reading;

/* ---- From the moments ---- */

PYMR_INLINE double with_sign(moments of, double size) { return of.is_negative ? -size : size; }

PYMR_INLINE double mean_of(moments of, uint64_t count, bool has_floats) {
    double sum = rounded(leading_of(of.sum, of.limbs, of.unit));
    if (has_floats ? isfinite(sum) : sum < 0x1p53 && count < UINT64_C(1) << 53)
        return with_sign(of, sum) / (double)count;
    return with_sign(of, rounded(quotient_of(of.sum, of.limbs, of.unit, count, 1)));
}

/* (count * squares - sum^2) / count^2 */
PYMR_INLINE leading_bits variance_of(moments of, uint64_t count) {
    uint64_t spread[2 * EXACT_LIMBS + 1], square[2 * EXACT_LIMBS + 1];
    size_t n = 2 * of.limbs;
    memset(spread, 0, n * sizeof *spread);
    memset(square, 0, (n + 1) * sizeof *square);
    add_product(spread, of.squares, n, count);
    for (size_t i = 0; i < of.limbs; i++)
        add_product(square + i, of.sum, of.limbs, of.sum[i]);
    subtract(spread, square, n + 1);
    return quotient_of(spread, n + 1, 2 * of.unit, count, count);
}

PYMR_INLINE double answer_of(moments of, uint64_t count, bool has_floats, pymr_answer answer) {
    if (answer == PYMR_SUMS)
        return with_sign(of, rounded(leading_of(of.sum, of.limbs, of.unit)));
    if (answer == PYMR_MEANS)
        return mean_of(of, count, has_floats);
    leading_bits variance = variance_of(of, count);
    return rounded(answer == PYMR_VARIANCES ? variance : root_of(variance));
}

/* ---- A group with spills ---- */

static const pymr_spill *first_spill_from(const pymr_totals *totals, size_t group) {
    size_t low = 0, high = totals->spill_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (totals->spills[middle].group < group)
            low = middle + 1;
        else
            high = middle;
    }
    return low < totals->spill_count ? totals->spills + low : NULL;
}

static void add_limbs(pymr_exact *to, const uint64_t *limbs, size_t n, int unit) {
    uint64_t size[SQUARE_WORDS];
    bool is_negative = take_sign(memcpy(size, limbs, n * sizeof *size), n);
    for (size_t i = 0; i < n; i++)
        if (size[i])
            pymr_exact_add(to, size[i], is_negative, unit + 64 * (int)i);
}

/* The whole sum and squares, in EXACT_LIMBS each. `spill` is the first of this group or a later
 * one, or NULL, and the same is returned for the next group. */
static const pymr_spill *add_up(const pymr_totals *totals, size_t group, const pymr_spill *spill,
                                uint64_t *sum, uint64_t *squares) {
    record_layout at = layout_of(totals->wanted);
    const uint64_t *record = totals->records + group * totals->width;
    pymr_exact exact_sum = {0}, exact_squares = {0};
    if (at.sum)
        add_limbs(&exact_sum, record + at.sum, SUM_WORDS, totals->unit);
    if (at.squares)
        add_limbs(&exact_squares, record + at.squares, SQUARE_WORDS, 2 * totals->unit);
    if (spill && spill->group == group) {
        const pymr_spill *end = totals->spills + totals->spill_count;
        spill = pymr_spills_total(spill, end, &exact_sum, &exact_squares);
        spill = spill < end ? spill : NULL;
    }
    limbs_of_exact(&exact_sum, sum);
    limbs_of_exact(&exact_squares, squares);
    return spill;
}

static double answer_with_spills(const pymr_totals *totals, size_t group, pymr_answer answer,
                                 const pymr_spill **spill) {
    /* No sum has bits in the lowest quarter of its limbs, nor in the highest. */
    enum { SKIPPED = EXACT_LIMBS / 4 };
    uint64_t sum[EXACT_LIMBS], squares[EXACT_LIMBS];
    *spill = add_up(totals, group, *spill, sum, squares);
    moments of = {sum + SKIPPED, squares, EXACT_LIMBS / 2, 64 * SKIPPED - PYMR_EXACT_SCALE,
                  take_sign(sum, EXACT_LIMBS)};
    uint64_t count = totals->records[group * totals->width] & COUNT_BITS;
    return answer_of(of, count, totals->has_floats, answer);
}

/* ---- Columns of answers ---- */

/* The sum of the infinities and NaNs. */
static double special_of(uint64_t flags) {
    flags &= ~COUNT_BITS;
    return !flags                        ? 0
           : flags == HAS_INFINITY       ? INFINITY
           : flags == HAS_MINUS_INFINITY ? -INFINITY
                                         : NAN;
}

PYMR_INLINE void read_rounded(const pymr_totals totals, pymr_answer answer, size_t group,
                              size_t end, pymr_number *column) {
    const record_layout at = layout_of(totals.wanted);
    const pymr_spill *spill = first_spill_from(&totals, group);
    for (; group < end; group++) {
        const uint64_t *record = totals.records + group * totals.width;
        double *found = &column[group].as_float;
        if (spill && spill->group == group) {
            *found = answer_with_spills(&totals, group, answer, &spill);
        } else if (record[0]) {
            uint64_t sum[SUM_WORDS];
            pymr_wide sign = -(pymr_wide)(record[at.sum + 1] >> 63);
            set_wide(sum, (wide_at(record + at.sum) ^ sign) - sign);
            moments of = {sum, record + at.squares, SUM_WORDS, totals.unit, sign};
            *found = answer_of(of, record[0] & COUNT_BITS, totals.has_floats, answer);
        } else {
            *found = 0;
        }
        if (record[0] > COUNT_BITS)
            *found = answer == PYMR_SUMS || answer == PYMR_MEANS ? special_of(record[0]) : NAN;
    }
}

static pymr_number extreme_of(const uint64_t *extremes, pymr_type type, bool is_low) {
    pymr_number low = {value_at(~extremes[LOWEST], type)};
    pymr_number high = {value_at(extremes[HIGHEST], type)}, found = is_low ? low : high;
    if (type == PYMR_FLOAT64 && (isnan(low.as_float) || isnan(high.as_float)))
        found.as_float = NAN;
    else if (type == PYMR_FLOAT64 && found.as_float == 0)
        found.as_unsigned = ~extremes[FIRST_ZERO] << 63;
    return found;
}

PYMR_INLINE pymr_number stored_answer(const uint64_t *record, record_layout at, pymr_type type,
                                      pymr_answer answer) {
    switch (answer) {
    case PYMR_COUNTS:
        return (pymr_number){.as_unsigned = record[0] & COUNT_BITS};
    case PYMR_SUMS:
        return (pymr_number){.as_unsigned = record[at.sum]};
    case PYMR_WRAPS:
        return (pymr_number){.as_unsigned = record[at.sum + 1] + (record[at.sum] >> 63)};
    case PYMR_NONZEROS:
        return (pymr_number){.as_unsigned = record[at.nonzero]};
    default:
        return extreme_of(record + at.extremes, type, answer == PYMR_LOWS);
    }
}

PYMR_INLINE void read_groups_body(void *context, size_t begin, size_t end) {
    const reading job = *(reading *)context;
    const pymr_totals totals = *job.totals;
    const record_layout at = layout_of(totals.wanted);
    if (job.answer == PYMR_SUMS && totals.has_floats)
        read_rounded(totals, PYMR_SUMS, begin, end, job.column);
    else if (job.answer >= PYMR_MEANS && job.answer <= PYMR_DEVIATIONS)
        read_rounded(totals, job.answer, begin, end, job.column);
    else
        for (size_t i = begin; i < end; i++)
            job.column[i] =
                stored_answer(totals.records + i * totals.width, at, totals.type, job.answer);
}

PYMR_SPECIALIZE(read_groups, (void *context, size_t begin, size_t end), (context, begin, end))

static bool has_answer(const pymr_totals *totals, pymr_answer answer) {
    record_layout at = layout_of(totals->wanted);
    const bool has[] = {[PYMR_COUNTS] = true,
                        [PYMR_SUMS] = at.sum,
                        [PYMR_WRAPS] = at.sum && !totals->has_floats,
                        [PYMR_MEANS] = at.sum,
                        [PYMR_VARIANCES] = at.squares,
                        [PYMR_DEVIATIONS] = at.squares,
                        [PYMR_LOWS] = at.extremes,
                        [PYMR_HIGHS] = at.extremes,
                        [PYMR_NONZEROS] = at.nonzero};
    return (size_t)answer < sizeof has && has[answer];
}

pymr_status pymr_totals_read(const pymr_totals *totals, pymr_answer answer, void *column,
                             const pymr_options *options) {
    if (!totals || (totals->count && !column) || !has_answer(totals, answer))
        return PYMR_INVALID;
    pymr_options each = pymr_in_chunks(options, GROUPS_PER_CHUNK);
    return pymr_parallel_for(read_groups, &(reading){totals, answer, column}, totals->count, &each);
}

pymr_status pymr_totals_summary(const pymr_totals *totals, size_t group, pymr_summary *summary) {
    if (!totals || !summary || group >= totals->count)
        return PYMR_INVALID;
    record_layout at = layout_of(totals->wanted);
    const uint64_t *record = totals->records + group * totals->width;
    *summary = (pymr_summary){.count = record[0] & COUNT_BITS,
                              .nonzero = at.nonzero ? record[at.nonzero] : 0,
                              .special = special_of(record[0])};
    if (at.extremes) {
        summary->low = extreme_of(record + at.extremes, totals->type, true);
        summary->high = extreme_of(record + at.extremes, totals->type, false);
    }
    uint64_t sum[EXACT_LIMBS], squares[EXACT_LIMBS];
    add_up(totals, group, first_spill_from(totals, group), sum, squares);
    for (size_t i = 0; i < PYMR_EXACT_DIGITS; i++) {
        summary->sum[i] = (uint32_t)(sum[i / 2] >> i % 2 * 32);
        summary->squares[i] = (uint32_t)(squares[i / 2] >> i % 2 * 32);
    }
    return PYMR_OK;
}
