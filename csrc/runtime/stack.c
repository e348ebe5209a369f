#define _GNU_SOURCE
#include <pthread.h>

#include "objects.h"

/* The margin is for the runtime's own calls, and for signal handlers. */
enum { MARGIN = 256 << 10, MOST_STACK = 256 << 20 };

static int64_t find_limit(void) {
    size_t size = 0;
#ifdef __APPLE__
    int64_t top = (intptr_t)pthread_get_stackaddr_np(pthread_self());
    size = pthread_get_stacksize_np(pthread_self());
#else
    void *bottom = __builtin_frame_address(0);
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    int64_t top = (intptr_t)bottom + (int64_t)size;
#endif
    return top - (int64_t)(size < MOST_STACK ? size : MOST_STACK) + MARGIN;
}

int64_t pymr_stack_limit(void) {
    static _Thread_local int64_t limit;
    return limit ? limit : (limit = find_limit());
}
