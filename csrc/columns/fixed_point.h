/* Turns a block of values into whole numbers of some unit, with vector additions. Internal. */
#ifndef PYMR_FIXED_POINT_H
#define PYMR_FIXED_POINT_H

#include "key_table.h"
#include "limbs.h"

/* So that 2^32 values add up within 128 bits. */
enum { VALUE_BITS = 95 };

/* The halves of 128-bit numbers. */
typedef struct {
    _Alignas(64) uint64_t low[KEY_BLOCK], high[KEY_BLOCK];
} fixed_block;

/* The splitters of two levels, as in pymr_levels. */
typedef struct {
    double upper, lower;
} grid;

/* What fix has met. It is gathered without a comparison, which would cost more than the rest. */
typedef struct {
    uint64_t sizes, lost;
} flaws;

enum { COARSE_BITS = VALUE_BITS - PYMR_LEVEL_BITS };

PYMR_INLINE grid grid_of(int unit) {
    return (grid){pymr_splitter(unit + 50 + PYMR_LEVEL_BITS), pymr_splitter(unit + 50)};
}

PYMR_INLINE void fix(int64_t bits, grid on, uint64_t *low, uint64_t *high, flaws *met) {
    double x = pymr_float_of((uint64_t)bits);
    double upper = x + on.upper, below = x - (upper - on.upper), lower = below + on.lower;
    uint64_t coarse = pymr_bits_of(upper) - pymr_bits_of(on.upper);
    uint64_t fine = pymr_bits_of(lower) - pymr_bits_of(on.lower);
    met->sizes |= coarse + (UINT64_C(1) << COARSE_BITS);
    met->lost |= pymr_bits_of(lower - on.lower) ^ pymr_bits_of(below);
    *low = (coarse << PYMR_LEVEL_BITS) + fine;
    coarse += (uint64_t)((int64_t)fine >> PYMR_LEVEL_BITS);
    *high = (uint64_t)((int64_t)coarse >> (64 - PYMR_LEVEL_BITS));
}

/* The sign of a zero does not count. */
PYMR_INLINE bool all_fit(flaws met) { return !(met.sizes >> (COARSE_BITS + 1) | met.lost << 1); }

/* False if some value does not fit. Integers always do, since their unit is 1. */
PYMR_INLINE bool fix_block(const pymr_bits *values, pymr_type widened, size_t n, int unit,
                           fixed_block *restrict fixed) {
    flaws met = {0};
    if (widened == PYMR_FLOAT64) {
        grid on = grid_of(unit);
        for (size_t i = 0; i < n; i++)
            fix(values[i], on, fixed->low + i, fixed->high + i, &met);
    } else {
        for (size_t i = 0; i < n; i++) {
            fixed->low[i] = (uint64_t)values[i];
            fixed->high[i] = widened == PYMR_INT64 ? (uint64_t)(values[i] >> 63) : 0;
        }
    }
    return all_fit(met);
}

/* To the first three words of a record. */
PYMR_INLINE void add_count_and_sum(uint64_t *record, const fixed_block *fixed, size_t i) {
    record[0]++;
    add_wide(record + 1, (pymr_wide)fixed->high[i] << 64 | fixed->low[i]);
}

#endif
