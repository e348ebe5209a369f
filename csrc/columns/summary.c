/* Counts, exact sums and extremes of a typed column, in one pass. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "exact.h"
#include "widening.h"

enum { BLOCK = PYMR_EXACT_BLOCK, BLOCKS_IN_A_UNIT = 16, UNIT = BLOCK * BLOCKS_IN_A_UNIT };

/* Within these exponents, whatever two levels hold has a square that is exactly two doubles. */
enum { SQUARABLE = 330, NO_GUESS = SQUARABLE + 1 };

typedef struct {
    uint64_t count, nonzero;
    pymr_exact sum, squares;
    double special;
    int64_t low, high; /* as keys that compare like the values */
    int guessed_top;   /* what the last block suggests for the next */
} tally;

typedef struct {
    const void *column;
    pymr_type type;
    size_t n;
    const bool *mask;
    unsigned wanted;
    pthread_mutex_t lock;
    tally total;
} summary_job;

static const tally EMPTY = {.low = INT64_MAX, .high = INT64_MIN, .guessed_top = NO_GUESS};

PYMR_INLINE void add_extremes(tally *t, const void *values, size_t n, pymr_type widened) {
    int64_t low = t->low, high = t->high;
    for (size_t i = 0; i < n; i++) {
        int64_t key;
        memcpy(&key, (const char *)values + 8 * i, sizeof key);
        key = pymr_code_of(key, widened);
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    t->low = low;
    t->high = high;
}

PYMR_INLINE void add_float_squares(tally *t, const double *x, size_t n, int top) {
    _Alignas(64) double rounded[BLOCK], error[BLOCK];
    int64_t too_small = 0;
    for (size_t i = 0; i < n; i++) {
        rounded[i] = x[i] * x[i];
        error[i] = fma(x[i], x[i], -rounded[i]);
        too_small |= (rounded[i] < 0x1p-880) & (x[i] != 0);
    }
    if (top < SQUARABLE && !too_small) {
        pymr_exact_add_block(&t->squares, rounded, n);
        pymr_exact_add_block(&t->squares, error, n);
        return;
    }
    for (size_t i = 0; i < n; i++) {
        pymr_float_parts parts = pymr_parts_of(isfinite(x[i]) ? x[i] : 0);
        pymr_wide square = (pymr_wide)parts.mantissa * parts.mantissa;
        pymr_exact_add(&t->squares, square, false, 2 * parts.exponent);
    }
}

/* The usual case, in one pass at the speed of memory. False if the guess at the sizes was wrong. */
PYMR_INLINE bool add_like_the_last(tally *t, const double *x, const char *ahead,
                                   bool with_squares) {
    int top = t->guessed_top;
    pymr_levels sum = pymr_levels_for(top);
    pymr_levels rounded = pymr_levels_for(2 * top + 2), error = pymr_levels_for(2 * top + 2 - 53);
    for (size_t i = 0; i < BLOCK; i += PYMR_LANES) {
        __builtin_prefetch(ahead + 8 * i, 0, 2);
        pymr_float_lanes lanes;
        memcpy(&lanes, x + i, sizeof lanes);
        if (with_squares) {
            pymr_float_lanes square = lanes * lanes, lost;
            for (int lane = 0; lane < PYMR_LANES; lane++)
                lost[lane] = fma(lanes[lane], lanes[lane], -square[lane]);
            pymr_levels_take(&rounded, &square);
            pymr_levels_take(&error, &lost);
        }
        pymr_levels_take(&sum, &lanes);
    }
    /* The squares cannot overflow unless the values do. */
    rounded.overflowed = error.overflowed = sum.overflowed;
    if (!pymr_levels_are_exact(&sum) || !pymr_levels_are_exact(&rounded) ||
        !pymr_levels_are_exact(&error))
        return false;
    pymr_exact_add_levels(&t->sum, &sum, BLOCK);
    if (with_squares) {
        pymr_exact_add_levels(&t->squares, &rounded, BLOCK);
        pymr_exact_add_levels(&t->squares, &error, BLOCK);
    }
    return true;
}

PYMR_INLINE void add_floats(tally *t, const double *x, size_t n, unsigned wanted,
                            const void *ahead) {
    if (wanted & PYMR_EXTREMES)
        add_extremes(t, x, n, PYMR_FLOAT64);
    if (wanted & PYMR_NONZERO) {
        uint64_t nonzero = 0;
        for (size_t i = 0; i < n; i++)
            nonzero += x[i] != 0;
        t->nonzero += nonzero;
    }
    if (!(wanted & (PYMR_SUM | PYMR_SQUARES)))
        return;
    bool may_guess = n == BLOCK && abs(t->guessed_top) <= SQUARABLE;
    if (may_guess && (wanted & PYMR_SQUARES ? add_like_the_last(t, x, ahead, true)
                                            : add_like_the_last(t, x, ahead, false)))
        return;
    int top = t->guessed_top = pymr_top_exponent(x, n);
    if (top > 1024) {
        /* The finite values no longer matter. */
        for (size_t i = 0; i < n; i++)
            t->special += isfinite(x[i]) ? 0 : x[i];
        return;
    }
    pymr_exact_add_block(&t->sum, x, n);
    if (wanted & PYMR_SQUARES)
        add_float_squares(t, x, n, top);
}

PYMR_INLINE void add_integers(tally *t, const int64_t *x, size_t n, unsigned wanted,
                              bool is_unsigned) {
    if (wanted & PYMR_EXTREMES)
        add_extremes(t, x, n, is_unsigned ? PYMR_UINT64 : PYMR_INT64);
    if (wanted & PYMR_NONZERO) {
        uint64_t nonzero = 0;
        for (size_t i = 0; i < n; i++)
            nonzero += x[i] != 0;
        t->nonzero += nonzero;
    }
    if (wanted & (PYMR_SUM | PYMR_SQUARES)) {
        int64_t lows = 0, highs = 0;
        for (size_t i = 0; i < n; i++) {
            lows += x[i] & UINT32_MAX;
            highs += is_unsigned ? (int64_t)((uint64_t)x[i] >> 32) : x[i] >> 32;
        }
        pymr_exact_add_integer(&t->sum, lows, 0);
        pymr_exact_add_integer(&t->sum, highs, 32);
    }
    if (wanted & PYMR_SQUARES) {
        pymr_wide squares = 0;
        uint64_t carries = 0;
        for (size_t i = 0; i < n; i++) {
            uint64_t size = x[i] < 0 && !is_unsigned ? -(uint64_t)x[i] : (uint64_t)x[i];
            carries += __builtin_add_overflow(squares, (pymr_wide)size * size, &squares);
        }
        pymr_exact_add(&t->squares, squares, false, 0);
        pymr_exact_add(&t->squares, carries, false, 128);
    }
}

PYMR_INLINE size_t keep_masked(void *kept, const void *values, const bool *mask, size_t n) {
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        memmove((char *)kept + 8 * count, (const char *)values + 8 * i, 8);
        count += mask[i];
    }
    return count;
}

PYMR_INLINE void add_unit_body(const summary_job *job, tally *t, size_t begin, size_t end) {
    _Alignas(64) union {
        int64_t integers[BLOCK];
        double floats[BLOCK];
    } room;
    bool is_float = pymr_is_float(job->type);
    for (; begin < end; begin += BLOCK) {
        size_t n = end - begin < BLOCK ? end - begin : BLOCK;
        const void *x =
            is_float ? (const void *)pymr_floats(job->column, job->type, begin, n, room.floats)
                     : pymr_integers(job->column, job->type, begin, n, room.integers);
        bool has_more = x != &room && job->n - begin >= 2 * BLOCK;
        const void *ahead = (const char *)x + (has_more ? sizeof room : 0);
        if (job->mask) {
            n = keep_masked(&room, x, job->mask + begin, n);
            x = &room;
        }
        t->count += n;
        if (is_float)
            add_floats(t, x, n, job->wanted, ahead);
        else if (job->type == PYMR_UINT64)
            add_integers(t, x, n, job->wanted, true);
        else
            add_integers(t, x, n, job->wanted, false);
    }
}

PYMR_SPECIALIZE(add_unit, (const summary_job *job, tally *t, size_t begin, size_t end),
                (job, t, begin, end))

static void merge_exact(pymr_exact *total, const pymr_exact *part) {
    for (int i = 0; i < PYMR_EXACT_DIGITS; i++)
        total->digits[i] += part->digits[i];
    pymr_exact_carry(total);
}

static void summarize_units(void *context, size_t first, size_t last) {
    summary_job *job = context;
    tally t = EMPTY;
    for (size_t unit = first; unit < last && !pymr_cancelled(); unit++) {
        size_t begin = unit * UNIT;
        add_unit(job, &t, begin, job->n - begin < UNIT ? job->n : begin + UNIT);
        if (unit % 1024 == 1023) {
            pymr_exact_carry(&t.sum);
            pymr_exact_carry(&t.squares);
        }
    }
    pthread_mutex_lock(&job->lock);
    tally *total = &job->total;
    total->count += t.count;
    total->nonzero += t.nonzero;
    total->special += t.special;
    total->low = t.low < total->low ? t.low : total->low;
    total->high = t.high > total->high ? t.high : total->high;
    merge_exact(&total->sum, &t.sum);
    merge_exact(&total->squares, &t.squares);
    pthread_mutex_unlock(&job->lock);
}

static pymr_number number_of(int64_t key, pymr_type type) {
    return (pymr_number){.as_int = pymr_code_of(key, pymr_widened(type))};
}

pymr_status pymr_summarize(const void *column, pymr_type type, size_t n, const bool *mask,
                           unsigned wanted, pymr_summary *summary, const pymr_options *options) {
    if (!summary || (n && !column) || (unsigned)type > PYMR_FLOAT64)
        return PYMR_INVALID;
    summary_job job = {column, type, n, mask, wanted, PTHREAD_MUTEX_INITIALIZER, EMPTY};
    pymr_options in_units = options ? *options : (pymr_options){0};
    in_units.chunk = in_units.chunk ? (in_units.chunk - 1) / UNIT + 1 : 0;
    if (n < 8 * UNIT)
        in_units.threads = 1; /* It would be over before a worker woke. */
    pymr_status status = pymr_parallel_for(summarize_units, &job, (n + UNIT - 1) / UNIT, &in_units);
    pthread_mutex_destroy(&job.lock);

    const tally *total = &job.total;
    *summary = (pymr_summary){.count = total->count,
                              .nonzero = total->nonzero,
                              .special = total->special,
                              .low = number_of(total->low, type),
                              .high = number_of(total->high, type)};
    for (int i = 0; i < PYMR_EXACT_DIGITS; i++) {
        summary->sum[i] = (uint32_t)total->sum.digits[i];
        summary->squares[i] = (uint32_t)total->squares.digits[i];
    }
    return status;
}
