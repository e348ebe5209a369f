/* How NumPy halves a sum: until a block has at most 128 terms, which go round eight accumulators.
 */
#ifndef PYMR_PAIRWISE_H
#define PYMR_PAIRWISE_H

#include <stdbool.h>
#include <stdint.h>

enum { BLOCK = 128, ACCUMULATORS = 8 };

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static inline int64_t first_half(int64_t count) { return count / 2 / ACCUMULATORS * ACCUMULATORS; }

static inline double add(double a, double b, bool is_single) {
    return is_single ? (double)((float)a + (float)b) : a + b;
}

#endif
