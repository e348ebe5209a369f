/* Multiplies matrices with NumPy's own loop. This is not part of the library's interface. */
#ifndef PYMR_PRODUCTS_H
#define PYMR_PRODUCTS_H

#include "numpy_loops.h"

/* cdef: begin */

/* Like pymr_loop_call, for one product, and quicker. `shape` has the loop's four sizes and then its
 * nine strides. `out` is packed. `float_size` is that of an element, or 0 if it is not a float. */
int64_t pymr_matmul(pymr_heap *heap, const pymr_loop *matmul, char *a, char *b, char *out,
                    const intptr_t *shape, int64_t float_size, int64_t watched);

/* cdef: end */

#endif
