/* Calls NumPy's own inner loops. This is not part of the library's interface. */
#ifndef PYMR_NUMPY_LOOPS_H
#define PYMR_NUMPY_LOOPS_H

#include <stdbool.h>
#include <stdint.h>

#include "../runtime/objects.h"

/* cdef: begin */

/* What NumPy keeps in a capsule named "numpy_1.24_ufunc_call_info". */
typedef struct {
    int (*function)(void *context, char *const *data, const intptr_t *sizes,
                    const intptr_t *strides, void *extra);
    void *context, *extra;
    bool needs_python, ignores_flags;
} pymr_loop;

/* The floating-point errors, as `np.errstate` names them. A `watched` is a set of these. */
enum { PYMR_FLOAT_DIVIDE = 1, PYMR_FLOAT_OVER = 2, PYMR_FLOAT_UNDER = 4, PYMR_FLOAT_INVALID = 8 };

/* Runs the loop once. Gives 0 if it failed, or met one of the `watched` errors. */
int64_t pymr_loop_call(pymr_heap *heap, const pymr_loop *loop, char *const *data,
                       const intptr_t *sizes, const intptr_t *strides, int64_t watched);

/* For a run of calls, or for other C code: forget the errors so far, and later ask for new ones.
 * The first gives 1, and the second 0 if there was one. */
int64_t pymr_errors_clear(pymr_heap *heap, int64_t watched);
int64_t pymr_errors_absent(pymr_heap *heap, int64_t watched);

/* cdef: end */

/* Leaves the errors to its caller. */
static inline bool pymr_loop_run(const pymr_loop *loop, char *const *data, const intptr_t *sizes,
                                 const intptr_t *strides) {
    return loop->function(loop->context, data, sizes, strides, loop->extra) == 0;
}

#endif
