/* What a group remembers for each pymr_group_fold: to start, to add a value, to merge, to finish.
 */
#ifndef PYMR_GROUP_FOLDS_H
#define PYMR_GROUP_FOLDS_H

#include <math.h>

#include "columns.h"

typedef union {
    int64_t i;
    uint64_t u;
    double f;
} word;

/* What a value is once it has been widened to a word. */
typedef enum { SIGNED, UNSIGNED, FLOATING } number_kind;

/* Welford's state, of distances from the first value so that a large mean costs no precision. */
enum { ORIGIN, MEAN, SQUARES, SQUARES_ERROR, VARIANCE_WORDS };

static inline number_kind kind_of(pymr_type type) {
    return pymr_is_float(type) ? FLOATING : type == PYMR_UINT64 ? UNSIGNED : SIGNED;
}

PYMR_INLINE size_t state_words(pymr_group_fold fold) {
    if (fold == PYMR_GROUP_VARIANCE)
        return VARIANCE_WORDS;
    return fold == PYMR_GROUP_COUNT ? 0 : fold == PYMR_GROUP_SUM ? 2 : 1;
}

static inline size_t result_words(pymr_group_fold fold, number_kind kind) {
    return fold == PYMR_GROUP_SUM && kind != FLOATING ? 2 : 1;
}

/* sum[1] gathers exactly what each addition to sum[0] rounds away. */
PYMR_INLINE void add_compensated(word *sum, double value) {
    double before = sum[0].f, after = before + value, taken = after - before;
    /* volatile forbids one vector store for both, where each sum would wait for the last error. */
    ((volatile word *)sum)->f = after;
    sum[1].f += (before - (after - taken)) + (value - taken);
}

static inline double compensated_total(const word *sum) {
    return isfinite(sum[1].f) ? sum[0].f + sum[1].f : sum[0].f;
}

/* sum[1] counts the times that sum[0], which is signed, has wrapped. */
PYMR_INLINE void add_exact(word *sum, int64_t value) {
    int64_t total;
    bool wrapped = __builtin_add_overflow(sum[0].i, value, &total);
    sum[0].i = total;
    if (__builtin_expect(wrapped, false))
        sum[1].i += value < 0 ? -1 : 1;
}

PYMR_INLINE bool is_less(word a, word b, number_kind kind) {
    return kind == FLOATING ? a.f < b.f : kind == SIGNED ? a.i < b.i : a.u < b.u;
}

PYMR_INLINE double difference(word a, word b, number_kind kind) {
    if (kind == FLOATING)
        return a.f - b.f;
    bool negative = is_less(a, b, kind);
    return (double)(negative ? b.u - a.u : a.u - b.u) * (negative ? -1 : 1);
}

/* The state is all zeros before this, and fold_add follows with the same value. */
PYMR_INLINE void fold_start(pymr_group_fold fold, word *state, word value) {
    if (fold == PYMR_GROUP_MIN || fold == PYMR_GROUP_MAX || fold == PYMR_GROUP_VARIANCE)
        state[0] = value;
}

/* `count` includes this value. */
PYMR_INLINE void fold_add(pymr_group_fold fold, number_kind kind, word *state, word value,
                          uint32_t count) {
    if (fold == PYMR_GROUP_SUM && kind == FLOATING) {
        add_compensated(state, value.f);
    } else if (fold == PYMR_GROUP_SUM) {
        add_exact(state, value.i);
        if (kind == UNSIGNED)
            state[1].i += value.i < 0;
    } else if (fold == PYMR_GROUP_MIN || fold == PYMR_GROUP_MAX) {
        bool wins =
            fold == PYMR_GROUP_MIN ? is_less(value, *state, kind) : is_less(*state, value, kind);
        if (wins || (kind == FLOATING && isnan(value.f)))
            *state = value;
    } else if (fold == PYMR_GROUP_NONZERO) {
        state->u += kind == FLOATING ? value.f != 0 : value.u != 0;
    } else if (fold == PYMR_GROUP_VARIANCE) {
        double distance = difference(value, state[ORIGIN], kind), step = distance - state[MEAN].f;
        state[MEAN].f += step * (1.0 / count);
        add_compensated(state + SQUARES, step * (distance - state[MEAN].f));
    }
}

static inline void fold_merge(pymr_group_fold fold, number_kind kind, word *state, double count,
                              const word *later, double later_count) {
    if (fold == PYMR_GROUP_SUM && kind == FLOATING) {
        add_compensated(state, later[0].f);
        state[1].f += later[1].f;
    } else if (fold == PYMR_GROUP_SUM) {
        add_exact(state, later[0].i);
        state[1].i += later[1].i;
    } else if (fold == PYMR_GROUP_MIN || fold == PYMR_GROUP_MAX) {
        fold_add(fold, kind, state, *later, 0);
    } else if (fold == PYMR_GROUP_NONZERO) {
        state->u += later->u;
    } else if (fold == PYMR_GROUP_VARIANCE) {
        double step =
            difference(later[ORIGIN], state[ORIGIN], kind) + later[MEAN].f - state[MEAN].f;
        double share = later_count / (count + later_count);
        state[MEAN].f += step * share;
        add_compensated(state + SQUARES,
                        compensated_total(later + SQUARES) + step * step * count * share);
    }
}

static inline void fold_finish(pymr_group_fold fold, number_kind kind, const word *state,
                               uint32_t count, word *result) {
    if (fold == PYMR_GROUP_COUNT)
        result->u = count;
    else if (fold == PYMR_GROUP_VARIANCE)
        result->f = compensated_total(state + SQUARES) / count;
    else if (fold == PYMR_GROUP_SUM && kind == FLOATING)
        result->f = compensated_total(state);
    else
        for (size_t i = 0; i < result_words(fold, kind); i++)
            result[i] = state[i];
}

#endif
