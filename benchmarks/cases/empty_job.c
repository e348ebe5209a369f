/* Usage: empty_job pool|threads JOBS
 * Runs jobs of one trivial item for each core, and prints how many items ran. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pymr.h"

/* A cache line for each item, so that counting adds no contention. */
static struct {
    _Alignas(128) size_t runs;
} items[PYMR_MAX_THREADS];

static void count(void *context, size_t begin, size_t end) {
    (void)context;
    for (size_t i = begin; i < end; i++) {
        items[i].runs++;
    }
}

static void *count_one(void *index) {
    count(NULL, (size_t)index, (size_t)index + 1);
    return NULL;
}

static bool on_new_threads(size_t n) {
    pthread_t threads[PYMR_MAX_THREADS];
    for (size_t i = 1; i < n; i++) {
        if (pthread_create(&threads[i], NULL, count_one, (void *)i) != 0) {
            return false;
        }
    }
    count(NULL, 0, 1);
    for (size_t i = 1; i < n; i++) {
        pthread_join(threads[i], NULL);
    }
    return true;
}

static bool on_pool(size_t n) { return pymr_parallel_for(count, NULL, n, NULL) == PYMR_OK; }

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: empty_job pool|threads JOBS\n", stderr);
        return EXIT_FAILURE;
    }
    bool (*run)(size_t) = strcmp(argv[1], "pool") == 0 ? on_pool : on_new_threads;
    size_t cores = pymr_usable_cores();
    size_t n = cores < PYMR_MAX_THREADS ? cores : PYMR_MAX_THREADS;
    for (long jobs = atol(argv[2]); jobs > 0; jobs--) {
        if (!run(n)) {
            fputs("a job failed\n", stderr);
            return EXIT_FAILURE;
        }
    }
    size_t total = 0;
    for (size_t i = 0; i < n; i++) {
        total += items[i].runs;
    }
    printf("%zu\n", total);
    return EXIT_SUCCESS;
}
