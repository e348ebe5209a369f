/* Applies one of NumPy's loops to whole arrays. This is not part of the library's interface. */
#ifndef PYMR_UFUNCS_H
#define PYMR_UFUNCS_H

#include "../runtime/arrays.h"
#include "numpy_loops.h"

/* cdef: begin */

enum {
    /* NumPy would hand vectors to the loop as they are, whichever way they run. */
    PYMR_MAY_RUN_BACKWARDS = 1,
    /* The loop rounds otherwise if its second input has a stride of 0. */
    PYMR_NEEDS_MOVING_EXPONENT = 2
};

/* The `count` operands have one shape, and the outputs follow the inputs. Gives 0 for a `watched`
 * error, and for layouts on which the result would depend on how NumPy buffers them. */
int64_t pymr_loop_apply(pymr_heap *heap, const pymr_loop *loop, const pymr_array *const *operands,
                        int64_t inputs, int64_t count, int64_t traits, int64_t watched);

/* cdef: end */

#endif
