/* Goes through an array's elements in the order of NumPy's iterator. */
#ifndef PYMR_WALKING_H
#define PYMR_WALKING_H

#include <stdlib.h>

#include "../runtime/arrays.h"
#include "../specialize.h"

/* `stride` is in bytes. `out_stride` is in elements of the result, and 0 if the axis is reduced. */
typedef struct {
    int64_t size, stride, out_stride;
} pymr_axis;

/* The innermost axis is first, and there is at least one. */
typedef struct {
    int count;
    pymr_axis axes[PYMR_MOST_AXES];
} pymr_walk;

/* Leaves out axes of size 1, puts the rest in the order of memory if `sorts`, and joins those that
 * one stride can cover. `reduced` has a bit for each axis. Gives the size of the result. */
PYMR_INLINE int64_t pymr_plan_walk(pymr_walk *walk, const pymr_array *array, uint64_t reduced,
                                   bool sorts) {
    pymr_axis *axes = walk->axes;
    int count = 0;
    int64_t out_size = 1;
    for (int64_t i = array->ndim - 1; i >= 0; i--) {
        bool is_reduced = reduced >> i & 1;
        pymr_axis axis = {array->sizes[i], array->strides[i], is_reduced ? 0 : out_size};
        if (axis.size == 1)
            continue;
        if (!is_reduced)
            out_size *= axis.size;
        int place = count++;
        for (; sorts && place > 0 && llabs(axes[place - 1].stride) > llabs(axis.stride); place--)
            axes[place] = axes[place - 1];
        axes[place] = axis;
    }
    if (count == 0)
        axes[count++] = (pymr_axis){1, 0, 0};
    walk->count = 1;
    for (int i = 1; i < count; i++) {
        pymr_axis *inner = &axes[walk->count - 1];
        if (inner->stride * inner->size == axes[i].stride &&
            inner->out_stride * inner->size == axes[i].out_stride)
            inner->size *= axes[i].size;
        else
            axes[walk->count++] = axes[i];
    }
    return out_size;
}

static inline int64_t pymr_walk_size(const pymr_axis *axes, int count) {
    int64_t size = 1;
    for (int i = 0; i < count; i++)
        size *= axes[i].size;
    return size;
}

typedef struct {
    const char *data;
    int64_t out, indices[PYMR_MOST_AXES];
} pymr_place;

/* Moves on by one along these axes, like an odometer. False once it is back at the start. */
PYMR_INLINE bool pymr_advance(pymr_place *place, const pymr_axis *axes, int count) {
    for (int i = 0; i < count; i++) {
        int64_t steps = ++place->indices[i] < axes[i].size ? 1 : 1 - axes[i].size;
        place->data += steps * axes[i].stride;
        place->out += steps * axes[i].out_stride;
        if (steps == 1)
            return true;
        place->indices[i] = 0;
    }
    return false;
}

#endif
