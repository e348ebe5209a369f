#include <math.h>

#include "ordering.h"

enum {
    /* NumPy sorts this many in a few vector registers. */
    MOST_SORTED = 256,
    /* For more ranks than this, one sort is quicker than selecting each. */
    MOST_SELECTED = 8,
    SAMPLES = 15,
    /* After this many splits the pivots have been unlucky, and what is left is sorted. */
    MOST_SPLITS = 48
};

/* No sum or difference of two such values overflows, even as floats. */
static const double LARGEST = 1e38;
static const uint64_t SIGN_BIT = (uint64_t)1 << 63, QUIET_BIT = (uint64_t)1 << 51;

static inline uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

enum { HAS_NAN = 1, HAS_NEGATIVE_ZERO = 2 };

/* This comes first, since NumPy's vector sorts may change the sign of a zero. */
PYMR_INLINE void survey_body(const double *values, int64_t length, int64_t *oddities) {
    int64_t found = 0;
    for (int64_t i = 0; i < length; i++)
        found |= (values[i] != values[i] ? HAS_NAN : 0) |
                 (bits_of(values[i]) == SIGN_BIT ? HAS_NEGATIVE_ZERO : 0);
    *oddities = found;
}
PYMR_SPECIALIZE(survey, (const double *values, int64_t length, int64_t *oddities),
                (values, length, oddities))

static int64_t oddities_in(const double *values, int64_t length) {
    int64_t oddities;
    survey(values, length, &oddities);
    return oddities;
}

/* Whether no arithmetic on two of them would warn. NumPy does some before it looks for NaNs. */
static bool are_harmless(const double *values, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        if (isnan(values[i]) ? !(bits_of(values[i]) & QUIET_BIT) : fabs(values[i]) > LARGEST)
            return false;
    return true;
}

/* Moves those below `pivot` to the front, with no branch to mispredict, and counts them. */
static int64_t partition(double *values, int64_t length, double pivot) {
    int64_t below = 0;
    for (int64_t i = 0; i < length; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < pivot;
    }
    return below;
}

/* One that is likely to leave `rank` just inside the smaller part. */
static double pivot_for(const pymr_sorter *sorter, const double *values, int64_t length,
                        int64_t rank) {
    double samples[SAMPLES];
    int64_t step = length / SAMPLES, place = rank * SAMPLES / length;
    for (int64_t i = 0; i < SAMPLES; i++)
        samples[i] = values[i * step + i * i * 7 % 8];
    sorter->sort(samples, SAMPLES, NULL);
    return samples[place + (place < SAMPLES / 2) - (place > SAMPLES / 2)];
}

/* Puts the values of two ranks, which are equal or adjacent, where a sort would. None is a NaN. */
static void select_ranks(const pymr_sorter *sorter, double *values, int64_t length, int64_t first,
                         int64_t last) {
    for (int splits = 0; length > MOST_SORTED && splits < MOST_SPLITS; splits++) {
        double pivot = pivot_for(sorter, values, length, first);
        int64_t below = partition(values, length, pivot);
        if (!below) {
            /* The pivot is the least, so its equals go to the front instead, and are in order. */
            below =
                pivot == INFINITY ? length : partition(values, length, nextafter(pivot, INFINITY));
            if (last < below)
                return;
            first = first < below ? last : first;
        }
        if (last < below) {
            length = below;
            continue;
        }
        if (first < below)
            select_ranks(sorter, values, below, first, first);
        first = first < below ? 0 : first - below;
        values += below, length -= below, last -= below;
    }
    sorter->sort(values, length, NULL);
}

int64_t pymr_middles(pymr_heap *heap, const pymr_sorter *sorter, double *values, int64_t rows,
                     int64_t length, double *pairs) {
    (void)heap;
    int64_t first = (length - 1) / 2, last = length / 2;
    if (!length)
        return 0;
    for (int64_t row = 0; row < rows; row++, values += length, pairs += 2) {
        if (oddities_in(values, length) & HAS_NAN) {
            if (!are_harmless(values, length))
                return 0;
            pairs[0] = pairs[1] = NAN;
        } else {
            select_ranks(sorter, values, length, first, last);
            pairs[0] = values[first], pairs[1] = values[last];
        }
    }
    return 1;
}

static bool quantile(const pymr_sorter *sorter, double *values, int64_t length, double fraction,
                     int64_t widest_gap, double *out) {
    double place = (double)(length - 1) * fraction;
    int64_t first = (int64_t)place, last = first < length - 1 ? first + 1 : first;
    if (sorter)
        select_ranks(sorter, values, length, first, last);
    double low = values[first], high = values[last], gap = high - low;
    double weight = place - (double)first;
    *out = weight >= 0.5 ? high - gap * (1 - weight) : low + gap * weight;
    if (widest_gap)
        return gap <= (double)widest_gap && fabs(low) < 0x1p52 && fabs(high) < 0x1p52;
    return fabs(low) < 1e307 && fabs(high) < 1e307;
}

int64_t pymr_quantiles(pymr_heap *heap, const pymr_sorter *sorter, double *values, int64_t rows,
                       int64_t length, const double *fractions, int64_t count, int64_t widest_gap,
                       double *out) {
    (void)heap;
    bool is_well = length > 0 && count > 0;
    bool sorts_all = length <= MOST_SORTED * count || count > MOST_SELECTED;
    for (int64_t k = 0; k < count; k++)
        is_well &= fractions[k] >= 0 && fractions[k] <= 1;
    for (int64_t row = 0; is_well && row < rows; row++, values += length) {
        int64_t oddities = oddities_in(values, length);
        bool is_nan = oddities & HAS_NAN;
        if (is_nan)
            is_well = are_harmless(values, length);
        else if (sorts_all)
            sorter->sort(values, length, NULL);
        for (int64_t k = 0; k < count; k++) {
            double *result = &out[k * rows + row];
            *result = NAN;
            is_well &= is_nan || quantile(sorts_all ? NULL : sorter, values, length, fractions[k],
                                          widest_gap, result);
            is_well &= *result != 0 || !(oddities & HAS_NEGATIVE_ZERO);
        }
    }
    return is_well;
}
