/* Correlates and interpolates vectors as NumPy does. Not part of the library's interface. */
#ifndef PYMR_SERIES_H
#define PYMR_SERIES_H

#include "numpy_loops.h"

/* cdef: begin */

typedef enum { PYMR_CORRELATE_VALID, PYMR_CORRELATE_SAME, PYMR_CORRELATE_FULL } pymr_correlate_mode;

/* Equivalent to: out[:] = np.convolve(a, v, mode), or np.correlate, for packed vectors that are not
 * empty. `matmul` is NumPy's loop for their dtype, and `kind` is that dtype's letter. */
int64_t pymr_correlate(pymr_heap *heap, const pymr_loop *matmul, int64_t kind, int64_t itemsize,
                       char *a, int64_t a_length, char *v, int64_t v_length, int64_t mode,
                       int64_t is_convolution, char *out);

/* Equivalent to: xs[:] = np.interp(xs, xp, fp, *ends). Gives 0 unless `xp` is in order. */
int64_t pymr_interpolate(pymr_heap *heap, double *xs, int64_t count, const double *xp,
                         const double *fp, int64_t length, const double *ends);

/* cdef: end */

#endif
