/* Scratch memory on huge pages, which cost far less to fault in and to reach at random. */
#ifndef PYMR_PAGES_H
#define PYMR_PAGES_H

#include <stdlib.h>
#include <sys/mman.h>

enum { PYMR_HUGE_PAGE = 2 << 20, PYMR_SMALL_ALIGNMENT = 64 };

/* Like malloc, and aligned to a cache line. Release it with free. */
static inline void *pymr_allocate(size_t size) {
    void *memory;
    size_t alignment = size >= PYMR_HUGE_PAGE ? PYMR_HUGE_PAGE : PYMR_SMALL_ALIGNMENT;
    if (posix_memalign(&memory, alignment, size ? size : 1))
        return NULL;
#ifdef MADV_HUGEPAGE
    if (size >= PYMR_HUGE_PAGE)
        madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}

#endif
