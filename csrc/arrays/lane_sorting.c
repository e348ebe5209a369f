#include "ordering.h"

/* A lane is a run of elements along the last axis. */
static int64_t lane_count(const pymr_array *array) {
    int64_t count = array->sizes[array->ndim - 1] > 0;
    for (int64_t axis = 0; axis < array->ndim - 1; axis++)
        count *= array->sizes[axis];
    return count;
}

static char *lane_start(const pymr_array *array, int64_t lane) {
    char *start = array->data;
    for (int64_t axis = array->ndim - 2; axis > 0; lane /= array->sizes[axis--])
        start += lane % array->sizes[axis] * array->strides[axis];
    return start + lane * array->strides[0];
}

PYMR_INLINE void copy_sized(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                            int64_t count, size_t size) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void copy_lane(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                      int64_t count, int64_t size) {
    if (size == 8)
        copy_sized(to, to_stride, from, from_stride, count, 8);
    else if (size == 4)
        copy_sized(to, to_stride, from, from_stride, count, 4);
    else if (size == 2)
        copy_sized(to, to_stride, from, from_stride, count, 2);
    else
        copy_sized(to, to_stride, from, from_stride, count, 1);
}

/* Shows the lanes of an array as NumPy's routines need them: packed and aligned. */
typedef struct {
    const pymr_array *array;
    int64_t length, stride, itemsize;
    char *buffer;
} packer;

static bool packer_open(packer *p, pymr_heap *heap, const pymr_array *array, int64_t itemsize) {
    int64_t last = array->ndim - 1, addresses = (int64_t)(intptr_t)array->data;
    for (int64_t axis = 0; axis < last; axis++)
        addresses |= array->strides[axis];
    *p = (packer){array, array->sizes[last], array->strides[last], itemsize, NULL};
    if (!p->length || (p->stride == itemsize && !(addresses & (itemsize - 1))))
        return true;
    p->buffer = pymr_take(heap, (size_t)(p->length * itemsize));
    return p->buffer != NULL;
}

static void *packer_read(const packer *p, int64_t lane) {
    char *start = lane_start(p->array, lane);
    if (!p->buffer)
        return start;
    copy_lane(p->buffer, p->itemsize, start, p->stride, p->length, p->itemsize);
    return p->buffer;
}

static void packer_write(const packer *p, int64_t lane) {
    if (p->buffer)
        copy_lane(lane_start(p->array, lane), p->stride, p->buffer, p->itemsize, p->length,
                  p->itemsize);
}

static void packer_close(const packer *p, pymr_heap *heap) {
    if (p->buffer)
        pymr_give(heap, p->buffer, (size_t)(p->length * p->itemsize));
}

int64_t pymr_array_sort(pymr_heap *heap, const pymr_sorter *sorter, const pymr_array *array) {
    packer items;
    bool is_well = packer_open(&items, heap, array, sorter->itemsize);
    for (int64_t lane = 0, count = lane_count(array); is_well && lane < count; lane++) {
        is_well =
            items.length < 2 || sorter->sort(packer_read(&items, lane), items.length, NULL) >= 0;
        if (items.length > 1)
            packer_write(&items, lane);
    }
    packer_close(&items, heap);
    return is_well;
}

int64_t pymr_array_argsort(pymr_heap *heap, const pymr_sorter *sorter, const pymr_array *array,
                           const pymr_array *order) {
    packer items, places;
    bool is_well = packer_open(&items, heap, array, sorter->itemsize);
    is_well &= packer_open(&places, heap, order, sizeof(intptr_t));
    for (int64_t lane = 0, count = lane_count(array); is_well && lane < count; lane++) {
        intptr_t *indices = (void *)(places.buffer ? places.buffer : lane_start(order, lane));
        for (intptr_t i = 0, length = items.length; i < length; i++)
            indices[i] = i;
        is_well = items.length < 2 ||
                  sorter->argsort(packer_read(&items, lane), indices, items.length, NULL) >= 0;
        packer_write(&places, lane);
    }
    packer_close(&places, heap);
    packer_close(&items, heap);
    return is_well;
}
