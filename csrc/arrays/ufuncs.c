/* Many of NumPy's loops leave SIMD, and so round otherwise, for a negative stride or an overlap. */
#include "ufuncs.h"

#include <stdlib.h>

enum { MOST_OPERANDS = 4 };

/* The axes that are worth a loop, innermost first. */
typedef struct {
    int64_t axes, operands;
    intptr_t sizes[PYMR_MOST_AXES], strides[PYMR_MOST_AXES][MOST_OPERANDS];
} nest;

static void add_axis(nest *n, const pymr_array *const *operands, int64_t axis) {
    int64_t last = n->axes - 1;
    bool continues = last >= 0;
    for (int64_t k = 0; k < n->operands; k++) {
        intptr_t stride = n->strides[n->axes][k] = operands[k]->strides[axis];
        continues = continues && stride == n->strides[last][k] * n->sizes[last];
    }
    if (continues)
        n->sizes[last] *= operands[0]->sizes[axis];
    else
        n->sizes[n->axes++] = operands[0]->sizes[axis];
}

static void arrange(nest *n, const pymr_array *const *operands) {
    const pymr_array *out = operands[n->operands - 1];
    bool is_fortran = llabs(out->strides[0]) < llabs(out->strides[out->ndim - 1]);
    for (int64_t step = 0; step < out->ndim; step++) {
        int64_t axis = is_fortran ? step : out->ndim - 1 - step;
        if (out->sizes[axis] != 1)
            add_axis(n, operands, axis);
    }
    if (!n->axes)
        add_axis(n, operands, out->ndim - 1);
}

static intptr_t bound(const nest *n, int64_t k, const char *data, bool is_upper) {
    intptr_t address = (intptr_t)data;
    for (int64_t axis = 0; axis < n->axes; axis++)
        if ((n->strides[axis][k] > 0) == is_upper)
            address += n->strides[axis][k] * (n->sizes[axis] - 1);
    return address;
}

static bool overlap_in_part(const nest *n, char *const *data, int64_t in, int64_t out) {
    bool is_same = data[in] == data[out];
    for (int64_t axis = 0; axis < n->axes; axis++)
        is_same = is_same && n->strides[axis][in] == n->strides[axis][out];
    return !is_same && bound(n, in, data[in], true) >= bound(n, out, data[out], false) &&
           bound(n, out, data[out], true) >= bound(n, in, data[in], false);
}

static bool is_predictable(const nest *n, char *const *data, int64_t inputs, int64_t traits) {
    int64_t out = n->operands - 1;
    for (int64_t k = 0; k < inputs; k++) {
        bool is_backwards = n->strides[0][k] < 0 && !(traits & PYMR_MAY_RUN_BACKWARDS);
        if (is_backwards || overlap_in_part(n, data, k, out))
            return false;
    }
    bool is_still = traits & PYMR_NEEDS_MOVING_EXPONENT && !n->strides[0][1];
    return !is_still && n->strides[0][out] > 0;
}

static bool visit(const pymr_loop *loop, const nest *n, int64_t axis, char *const *data) {
    if (!axis)
        return pymr_loop_run(loop, data, n->sizes, n->strides[0]);
    for (intptr_t index = 0; index < n->sizes[axis]; index++) {
        char *row[MOST_OPERANDS];
        for (int64_t k = 0; k < n->operands; k++)
            row[k] = data[k] + index * n->strides[axis][k];
        if (!visit(loop, n, axis - 1, row))
            return false;
    }
    return true;
}

int64_t pymr_loop_apply(pymr_heap *heap, const pymr_loop *loop, const pymr_array *const *operands,
                        int64_t inputs, int64_t count, int64_t traits, int64_t watched) {
    if (count > MOST_OPERANDS)
        return 0;
    for (int64_t axis = 0; axis < operands[0]->ndim; axis++)
        if (!operands[0]->sizes[axis])
            return 1;
    char *data[MOST_OPERANDS];
    for (int64_t k = 0; k < count; k++)
        data[k] = operands[k]->data;
    nest n;
    n.axes = 0;
    n.operands = count;
    arrange(&n, operands);
    if (!is_predictable(&n, data, inputs, traits))
        return 0;
    watched = loop->ignores_flags ? 0 : watched;
    pymr_errors_clear(heap, watched);
    return visit(loop, &n, n.axes - 1, data) && pymr_errors_absent(heap, watched);
}
