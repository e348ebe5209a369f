/* NumPy's arrays in compiled code. This is not part of the library's interface.
 *
 * An array is a value: its owner, the address of its first element, its sizes and its strides. The
 * owner of one that an item made is a pymr_storage. That of a borrowed one is its PyObject * with
 * the lowest bit set, or that bit alone if the object is not known.
 */
#ifndef PYMR_ARRAYS_H
#define PYMR_ARRAYS_H

#include "heap.h"

/* cdef: begin */

enum { PYMR_MOST_AXES = 6 };

/* Its bytes follow it. */
typedef struct {
    pymr_object object;
    int64_t bytes;
    int64_t unused;
} pymr_storage;

/* How a kernel shows an array to C. The strides are in bytes. */
typedef struct {
    char *data;
    int64_t ndim;
    int64_t sizes[PYMR_MOST_AXES], strides[PYMR_MOST_AXES];
} pymr_array;

/* NULL at the limit on memory. */
pymr_storage *pymr_storage_new(pymr_heap *heap, size_t bytes, int64_t is_zeroed);

/* cdef: end */

extern const pymr_class pymr_storage_class;

static inline bool pymr_is_borrowed(const void *owner) { return (uintptr_t)owner & 1; }

#endif
