/* Sorts arrays, and finds their quantiles, as NumPy does. Not part of the library's interface. */
#ifndef PYMR_ORDERING_H
#define PYMR_ORDERING_H

#include "../runtime/arrays.h"

/* cdef: begin */

/* NumPy's own routines for one dtype and one kind of sort. Which of two equal items comes first is
 * theirs to say. Each gives a negative number if it fails. */
typedef struct {
    int (*sort)(void *items, intptr_t count, void *unused);
    int (*argsort)(void *items, intptr_t *order, intptr_t count, void *unused);
    int64_t itemsize;
} pymr_sorter;

/* Equivalent to: array.sort(axis=-1) */
int64_t pymr_array_sort(pymr_heap *heap, const pymr_sorter *sorter, const pymr_array *array);

/* Equivalent to: order[...] = array.argsort(axis=-1) */
int64_t pymr_array_argsort(pymr_heap *heap, const pymr_sorter *sorter, const pymr_array *array,
                           const pymr_array *order);

/* For each of the `rows` of `length` values, which it reorders, writes the two middle ones: the
 * same one twice if `length` is odd, and NaNs if any is a NaN. `sorter` is for doubles.
 * Gives 0 where NumPy might warn. */
int64_t pymr_middles(pymr_heap *heap, const pymr_sorter *sorter, double *values, int64_t rows,
                     int64_t length, double *pairs);

/* Equivalent to: out[...] = np.quantile(values, fractions, axis=1), and likewise reorders them.
 * Gives 0 where NumPy might warn or raise, or where the sign of a zero depends on its algorithm,
 * or if two neighbours are further apart than `widest_gap`, unless that is 0. */
int64_t pymr_quantiles(pymr_heap *heap, const pymr_sorter *sorter, double *values, int64_t rows,
                       int64_t length, const double *fractions, int64_t count, int64_t widest_gap,
                       double *out);

/* cdef: end */

#endif
