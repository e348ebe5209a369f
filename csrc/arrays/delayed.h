/* Stores that a kernel has left in its results. This is not part of the library's interface. */
#ifndef PYMR_DELAYED_H
#define PYMR_DELAYED_H

#include <stddef.h>
#include <stdint.h>

/* cdef: begin */

typedef struct {
    void *address; /* NULL if the item did not come to this store */
    uint64_t word; /* an integer, a double, or a bool in the first byte */
} pymr_delayed_store;

/* Makes the stores of `count` items in order. Each item's are `stride` bytes after the last one's,
 * and `sizes` has the size of each element, or 'f' for a float, and then 0. */
void pymr_make_stores(const char *stores, size_t stride, size_t count, const char *sizes);

/* cdef: end */

#endif
