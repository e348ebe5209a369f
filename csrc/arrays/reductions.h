/* Reductions of an array in memory, with NumPy's bits. Each function returns 0, or has 0 as its
 * first word, where NumPy would warn or where its answer depends on the processor. */
#ifndef PYMR_REDUCTIONS_H
#define PYMR_REDUCTIONS_H

#include "../pymr_columns.h"
#include "../runtime/arrays.h"

/* cdef: begin */

/* A float is given as the bits of a double. */
typedef struct {
    uint64_t is_exact, word;
} pymr_reduced;

/* How floats are summed. */
enum {
    PYMR_SUM_SINGLES = 1,    /* in float32, not float64 */
    PYMR_SUM_DEVIATIONS = 2, /* the terms are (element - centre) ** 2 */
    PYMR_SUM_WHOLE_ROWS = 4, /* as NumPy does since 2.3 */
    PYMR_NUMPY_BUFFER = 8192 /* the elements that NumPy's iterator takes at once */
};

/* Equivalent to: array.sum(dtype=float) */
pymr_reduced pymr_array_sum(pymr_heap *heap, const pymr_array *array, uint64_t type, uint64_t how,
                            uint64_t centre);

/* Equivalent to: out[...] = array.sum(axes, dtype=float)
 * `axes` has a bit for each. `out` and `centres` are in C order, and of the sum's type. */
uint64_t pymr_array_sums(pymr_heap *heap, const pymr_array *array, uint64_t type, uint64_t how,
                         uint64_t axes, void *out, const void *centres);

/* Equivalent to: array.sum(), for integers and bools. It wraps round. */
pymr_reduced pymr_array_total(pymr_heap *heap, const pymr_array *array, uint64_t type);

/* Equivalent to: array.max() if is_max else array.min()
 * For bools it is any() or all(), which also have an answer if there are none. */
pymr_reduced pymr_array_extreme(pymr_heap *heap, const pymr_array *array, uint64_t type,
                                uint64_t is_max);

/* Equivalent to: array.argmax() if is_max else array.argmin() */
pymr_reduced pymr_array_locate(pymr_heap *heap, const pymr_array *array, uint64_t type,
                               uint64_t is_max);

/* A sum of `count` terms whose blocks compiled code adds up itself. */
typedef struct {
    int64_t block;   /* the number of terms that are wanted next, or 0 at the end */
    double total;    /* at the end */
    int64_t left;    /* the terms beyond the current run */
    int64_t longest; /* run */
    int64_t is_single, depth;
    /* For each half that is being summed: the length of its second half, or 0 once the sum of the
     * first is in `firsts`. */
    int64_t seconds[64];
    double firsts[64];
} pymr_pairwise;

void pymr_pairwise_start(pymr_pairwise *state, int64_t count, int64_t longest, int64_t is_single);
void pymr_pairwise_add(pymr_pairwise *state, double block_sum);

/* cdef: end */

#endif
