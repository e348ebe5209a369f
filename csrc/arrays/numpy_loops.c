#include "numpy_loops.h"

#include <fenv.h>

static int flags_of(int64_t watched) {
    return (watched & PYMR_FLOAT_DIVIDE ? FE_DIVBYZERO : 0) |
           (watched & PYMR_FLOAT_OVER ? FE_OVERFLOW : 0) |
           (watched & PYMR_FLOAT_UNDER ? FE_UNDERFLOW : 0) |
           (watched & PYMR_FLOAT_INVALID ? FE_INVALID : 0);
}

int64_t pymr_errors_clear(pymr_heap *heap, int64_t watched) {
    /* Clearing takes many times as long as asking. */
    if (!pymr_errors_absent(heap, watched))
        feclearexcept(flags_of(watched));
    return 1;
}

int64_t pymr_errors_absent(pymr_heap *heap, int64_t watched) {
    (void)heap;
    return !watched || !fetestexcept(flags_of(watched));
}

int64_t pymr_loop_call(pymr_heap *heap, const pymr_loop *loop, char *const *data,
                       const intptr_t *sizes, const intptr_t *strides, int64_t watched) {
    watched = loop->ignores_flags ? 0 : watched;
    pymr_errors_clear(heap, watched);
    return pymr_loop_run(loop, data, sizes, strides) && pymr_errors_absent(heap, watched);
}
