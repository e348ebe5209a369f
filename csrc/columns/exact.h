/* Sums of doubles with no rounding at all, which therefore do not depend on the order of adding. */
#ifndef PYMR_EXACT_H
#define PYMR_EXACT_H

#include "widening.h"

enum {
    PYMR_EXACT_BLOCK = 1024,
    PYMR_LANES = 8,
    /* The bits that one level takes from each value: a block of them must add up within 63. */
    PYMR_LEVEL_BITS = 51,
    /* Splitters exist for the exponents between this and its negative. */
    PYMR_SAFE_EXPONENT = 900
};

/* A fixed-point number in base 2^32. Its digits have room for 2^30 additions between carries. */
typedef struct {
    int64_t digits[PYMR_EXACT_DIGITS];
} pymr_exact;

__extension__ typedef unsigned __int128 pymr_wide;

/* total += (negative ? -magnitude : magnitude) * 2^exponent, in the units of pymr_summary. */
static inline void pymr_exact_add(pymr_exact *total, pymr_wide magnitude, bool negative,
                                  int exponent) {
    int position = exponent + PYMR_EXACT_SCALE, shift = position % 32;
    int64_t *digit = total->digits + position / 32, sign = negative ? -1 : 1;
    *digit++ += sign * (uint32_t)(magnitude << shift);
    for (magnitude >>= 32 - shift; magnitude; magnitude >>= 32)
        *digit++ += sign * (uint32_t)magnitude;
}

static inline void pymr_exact_carry(pymr_exact *total) {
    for (int i = 0; i < PYMR_EXACT_DIGITS - 1; i++) {
        total->digits[i + 1] += total->digits[i] >> 32;
        total->digits[i] &= UINT32_MAX;
    }
}

static inline void pymr_exact_add_integer(pymr_exact *total, int64_t x, int exponent) {
    uint64_t magnitude = x < 0 ? -(uint64_t)x : (uint64_t)x;
    pymr_exact_add(total, magnitude, x < 0, exponent);
}

/* A finite double is +-mantissa * 2^exponent. */
typedef struct {
    uint64_t mantissa;
    int exponent;
    bool negative;
} pymr_float_parts;

static inline pymr_float_parts pymr_parts_of(double x) {
    uint64_t bits = pymr_bits_of(x);
    int field = (int)(bits >> 52 & 0x7ff);
    uint64_t mantissa = (bits & (UINT64_MAX >> 12)) | (uint64_t)(field != 0) << 52;
    return (pymr_float_parts){mantissa, (field ? field : 1) - 1075, bits >> 63};
}

/* An e such that every |x[i]| < 2^e; over 1024 if one of them is not finite. */
PYMR_INLINE int pymr_top_exponent(const double *x, size_t n) {
    int64_t top = 0;
    for (size_t i = 0; i < n; i++) {
        int64_t bits;
        memcpy(&bits, x + i, sizeof bits);
        bits &= INT64_MAX;
        top = bits > top ? bits : top;
    }
    return (int)(top >> 52) - 1022;
}

typedef double pymr_float_lanes __attribute__((vector_size(8 * PYMR_LANES)));
typedef uint64_t pymr_bit_lanes __attribute__((vector_size(8 * PYMR_LANES)));

/* Adding a huge splitter to a value rounds it to a fixed grid, and leaves it in the low bits of the
 * sum as an integer. Two such levels hold 102 bits, and need nothing but vector additions. */
typedef struct {
    int top;
    double upper, lower;
    pymr_bit_lanes first, second;
    pymr_bit_lanes overflowed, inexact;
} pymr_levels;

PYMR_INLINE double pymr_splitter(int top) {
    return pymr_float_of((uint64_t)(top + 2 + 1023) << 52 | UINT64_C(1) << 51);
}

/* For a block of values below 2^(top + 1). */
PYMR_INLINE pymr_levels pymr_levels_for(int top) {
    return (pymr_levels){
        .top = top, .upper = pymr_splitter(top), .lower = pymr_splitter(top - PYMR_LEVEL_BITS)};
}

/* Leaves in x the parts that are below both levels. */
PYMR_INLINE void pymr_levels_take(pymr_levels *levels, pymr_float_lanes *x) {
    pymr_float_lanes high = *x + levels->upper, below = *x - (high - levels->upper);
    pymr_float_lanes low = below + levels->lower, taken = low - levels->lower;
    levels->first += (pymr_bit_lanes)high;
    levels->second += (pymr_bit_lanes)low;
    levels->overflowed |= (pymr_bit_lanes)high ^ pymr_bits_of(levels->upper);
    levels->inexact |= (pymr_bit_lanes)below ^ (pymr_bit_lanes)taken;
    *x = below - taken;
}

/* Whether the levels hold the whole of every value. The sign of a zero does not count. */
PYMR_INLINE bool pymr_levels_are_exact(const pymr_levels *levels) {
    pymr_bit_lanes flaws = levels->overflowed >> 52 | levels->inexact << 1;
    uint64_t any = 0;
    for (int lane = 0; lane < PYMR_LANES; lane++)
        any |= flaws[lane];
    return !any;
}

PYMR_INLINE void pymr_exact_add_levels(pymr_exact *total, const pymr_levels *levels, size_t n) {
    uint64_t first = -n * pymr_bits_of(levels->upper), second = -n * pymr_bits_of(levels->lower);
    pymr_bit_lanes firsts = levels->first, seconds = levels->second;
    for (int lane = 0; lane < PYMR_LANES; lane++) {
        first += firsts[lane];
        second += seconds[lane];
    }
    pymr_exact_add_integer(total, (int64_t)first, levels->top - 50);
    pymr_exact_add_integer(total, (int64_t)second, levels->top - 50 - PYMR_LEVEL_BITS);
}

static inline void pymr_exact_add_each(pymr_exact *total, const double *x, size_t n) {
    for (size_t i = 0; i < n; i++) {
        pymr_float_parts parts = pymr_parts_of(x[i]);
        pymr_exact_add(total, parts.mantissa, parts.negative, parts.exponent);
    }
}

/* Adds a block of finite values of any sizes. */
PYMR_INLINE void pymr_exact_add_block(pymr_exact *total, const double *x, size_t n) {
    enum { MOST_PASSES = 4 };
    _Alignas(64) double rest[PYMR_EXACT_BLOCK];
    pymr_exact_add_each(total, x + n - n % PYMR_LANES, n % PYMR_LANES);
    n -= n % PYMR_LANES;
    for (int pass = 0, top; pass < MOST_PASSES; pass++, x = rest) {
        if ((top = pymr_top_exponent(x, n)) > PYMR_SAFE_EXPONENT)
            break;
        pymr_levels levels = pymr_levels_for(top < -PYMR_SAFE_EXPONENT ? -PYMR_SAFE_EXPONENT : top);
        for (size_t i = 0; i < n; i += PYMR_LANES) {
            pymr_float_lanes lanes;
            memcpy(&lanes, x + i, sizeof lanes);
            pymr_levels_take(&levels, &lanes);
            memcpy(rest + i, &lanes, sizeof lanes);
        }
        pymr_exact_add_levels(total, &levels, n);
        if (pymr_levels_are_exact(&levels))
            return;
    }
    pymr_exact_add_each(total, x, n);
}

#endif
