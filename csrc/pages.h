/* Scratch memory on huge pages, which cost far less to fault in and to reach at random. */
#ifndef PYMR_PAGES_H
#define PYMR_PAGES_H

#include <stdlib.h>
#include <sys/mman.h>

enum { PYMR_HUGE_PAGE = 2 << 20, PYMR_SMALL_ALIGNMENT = 64 };

static inline void *pymr_prefer_huge_pages(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    if (size >= PYMR_HUGE_PAGE)
        madvise(memory, size, MADV_HUGEPAGE);
#else
    (void)size;
#endif
    return memory;
}

/* Like malloc, and aligned to a cache line. Release it with free. */
static inline void *pymr_allocate(size_t size) {
    void *memory;
    size_t alignment = size >= PYMR_HUGE_PAGE ? PYMR_HUGE_PAGE : PYMR_SMALL_ALIGNMENT;
    if (posix_memalign(&memory, alignment, size ? size : 1))
        return NULL;
    return pymr_prefer_huge_pages(memory, size);
}

/* The same, but straight from the system. Release it with munmap. */
static inline void *pymr_map_pages(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    return pymr_prefer_huge_pages(memory, size);
}

#endif
