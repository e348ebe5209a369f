#include "products.h"

#include <math.h>

static bool are_finite(const void *items, int64_t count, int64_t size) {
    const double *doubles = items;
    const float *floats = items;
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++)
        finite += size == sizeof(double) ? isfinite(doubles[i]) != 0 : isfinite(floats[i]) != 0;
    return finite == count;
}

int64_t pymr_matmul(pymr_heap *heap, const pymr_loop *matmul, char *a, char *b, char *out,
                    const intptr_t *shape, int64_t float_size, int64_t watched) {
    const intptr_t *strides = shape + 4;
    /* Reading the processor's flags takes as long as a small product. Any error but an underflow
     * shows in the result. */
    if (!(watched & PYMR_FLOAT_UNDER)) {
        if (!pymr_loop_run(matmul, (char *[]){a, b, out}, shape, strides))
            return 0;
        if (!float_size || are_finite(out, shape[1] * shape[3], float_size))
            return 1;
    }
    return pymr_loop_call(heap, matmul, (char *[]){a, b, out}, shape, strides, watched);
}
