/* The pool, and the two loops that the rest of pymr builds on. */
#ifndef PYMR_POOL_H
#define PYMR_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cdef: begin. The Python binding is generated from this region: plain declarations only. */

typedef enum {
    PYMR_OK = 0,
    PYMR_CANCELLED, /* poll asked to stop; the outputs are incomplete */
    PYMR_INVALID,   /* a required pointer is NULL, or an option is out of range */
    PYMR_NO_MEMORY
} pymr_status;

const char *pymr_status_message(pymr_status status);

/* ---- The pool ---- */

enum { PYMR_MAX_THREADS = 1024 };

typedef enum {
    PYMR_DYNAMIC = 0, /* threads claim chunks in index order as they become free */
    PYMR_STATIC       /* one equal chunk for each thread */
} pymr_schedule;

/* All zeros, like a NULL pointer to it, selects every default. */
typedef struct {
    /* The most threads to use, the caller included; 0 means the usable cores. The job runs on
     * fewer when threads cannot be started, or above PYMR_MAX_THREADS. */
    unsigned threads;
    /* Items in a dynamic chunk; 0 means 16 or more chunks a thread, shrinking toward the end. */
    size_t chunk;
    pymr_schedule schedule;
    /* Optional. Called on the calling thread about every 10 ms, first after 10 ms; returning true
     * cancels the job. It may block, and may start other jobs. */
    bool (*poll)(void *poll_context);
    void *poll_context;
    /* Whether poll is also called as soon as the other threads have been woken. */
    bool polls_at_once;
} pymr_options;

typedef void (*pymr_kernel)(void *context, size_t begin, size_t end);

/* Equivalent to: kernel(context, 0, n);
 * kernel is called from several threads, on disjoint ranges that cover 0..n once. */
pymr_status pymr_parallel_for(pymr_kernel kernel, void *context, size_t n,
                              const pymr_options *options);

/* For callbacks that run long: true once the job that this thread is working on, or a job that
 * encloses it, is cancelled. Return soon after that. On the calling thread it runs poll when
 * that is due. It costs a few nanoseconds, and is false outside a job. */
bool pymr_cancelled(void);

/* The cores that this process may run on. */
unsigned pymr_usable_cores(void);

/* ---- Scatter ---- */

/* Sets parts[i - begin] to the part number of row i, for i in begin..end. */
typedef void (*pymr_classify_fn)(void *context, size_t begin, size_t end, uint32_t *parts);

/* A column of values of 1, 2, 4 or 8 bytes. A NULL `from` gives the row numbers, in 4 or 8. */
typedef struct {
    const void *from;
    void *to; /* must not overlap anything that is read */
    size_t width;
} pymr_move;

/* Equivalent to: a stable sort of n rows by part number, from each column's `from` to its `to`.
 * Part p ends up in offsets[p]..offsets[p + 1], so offsets has room for parts + 1.
 * classify is called from several threads, twice for each row, and must answer the same each time.
 * A part number that is not below `parts` is PYMR_INVALID. */
pymr_status pymr_scatter(pymr_classify_fn classify, void *context, size_t n, size_t parts,
                         const pymr_move *moves, size_t move_count, size_t *offsets,
                         const pymr_options *options);

/* A pymr_classify_fn whose context is a uint32_t column of part numbers. */
void pymr_classify_by_column(void *column, size_t begin, size_t end, uint32_t *parts);

/* cdef: end */

#ifdef __cplusplus
}
#endif

#endif
