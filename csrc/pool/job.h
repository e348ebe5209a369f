/* One call of pymr_parallel_for: its chunks and its cancellation. Internal. */
#ifndef PYMR_JOB_H
#define PYMR_JOB_H

#include <stdatomic.h>

#include "../pymr_pool.h"

#pragma GCC visibility push(hidden)

enum {
    PYMR_CACHE_LINE = 128, /* x86 fetches lines in pairs, and Apple's are this long */
    PYMR_POLL_NS = 10000000
};

/* A job lives on its caller's stack. Fields are grouped by who writes them. */
typedef struct pymr_job {
    /* Fixed once the job starts, except that the caller may set `cancelled`. */
    pymr_kernel kernel;
    void *context;
    size_t n;
    pymr_options options;  /* resolved: no field still means "default" */
    size_t smallest_chunk; /* options.chunk is the largest */
    struct pymr_job *enclosing;
    const void *caller;
    unsigned forks; /* how many forks made this process */
    atomic_bool cancelled;

    /* Every thread on the job. */
    _Alignas(PYMR_CACHE_LINE) atomic_size_t next;

    /* The pool, under its lock. */
    _Alignas(PYMR_CACHE_LINE) atomic_uint helpers;
    struct pymr_job *next_open;
    int caller_core;
    bool caller_asleep;

    /* The caller alone. */
    _Alignas(PYMR_CACHE_LINE) int64_t poll_due;
} pymr_job;

/* Copies options with the thread count and chunk size for n items filled in. */
pymr_status pymr_resolve_options(const pymr_options *options, size_t n, pymr_options *resolved);

pymr_status pymr_job_init(pymr_job *job, pymr_kernel kernel, void *context, size_t n,
                          const pymr_options *options);
bool pymr_job_has_chunks(const pymr_job *job);
/* Runs chunks until none is left or the job is cancelled. Returns false in the child of a fork
 * that a callback made, where the job's other threads no longer exist. */
bool pymr_job_work(pymr_job *job);
/* Runs every poll that is due on this thread, and says whether the job is cancelled. */
bool pymr_job_poll(pymr_job *job);
/* Whether the job, or one that encloses it, has a poll. */
bool pymr_job_is_polled(const pymr_job *job);
/* For the job's caller: whether this process was forked since the job began. */
bool pymr_job_was_forked(const pymr_job *job);
pymr_status pymr_job_status(const pymr_job *job);
/* For the child of a fork. */
void pymr_job_forget_all(void);

/* For kernels: whether pymr_cancelled can ever be true here. */
bool pymr_cancellable(void);
/* For kernels: hand out no more chunks. Every chunk before this one still runs. */
void pymr_skip_later_chunks(void);

#pragma GCC visibility pop

static inline size_t pymr_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t pymr_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t pymr_divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }

/* The caller's options, for a step whose items are not the caller's. */
static inline pymr_options pymr_in_chunks(const pymr_options *options, size_t chunk) {
    pymr_options each = options ? *options : (pymr_options){0};
    each.chunk = chunk;
    return each;
}

/* The same for items that each keep a thread busy, with `threads` filled in: from 1 to `most`. */
static inline pymr_options pymr_for_shares(const pymr_options *options, size_t most) {
    pymr_options each = pymr_in_chunks(options, 1);
    size_t threads = most < 2 ? 1 : each.threads ? each.threads : pymr_usable_cores();
    each.threads = (unsigned)pymr_min(pymr_min(threads, PYMR_MAX_THREADS), pymr_max(most, 1));
    return each;
}

/* For the kernels of searches: lowers *first to a match, after which no later chunk matters. */
static inline void pymr_record_first(atomic_size_t *first, size_t position) {
    size_t lowest = atomic_load(first);
    while (position < lowest && !atomic_compare_exchange_weak(first, &lowest, position))
        continue;
    pymr_skip_later_chunks();
}

#endif
