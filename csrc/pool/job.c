#include "job.h"

#include "platform.h"

enum {
    CHUNKS_PER_THREAD = 16,
    LARGEST_AUTOMATIC_CHUNK = 1 << 16, /* so that the caller gets to poll */
    TAIL_SHRINKAGE = 32                /* the last chunks are this many times smaller */
};

/* The job whose kernel this thread is in. Its address also identifies the thread. */
static _Thread_local pymr_job *current;
/* Written only in a new child, which has one thread. */
static unsigned forks;

pymr_status pymr_resolve_options(const pymr_options *options, size_t n, pymr_options *resolved) {
    *resolved = options ? *options : (pymr_options){0};
    if (resolved->schedule != PYMR_DYNAMIC && resolved->schedule != PYMR_STATIC)
        return PYMR_INVALID;
    n = pymr_max(n, 1);
    size_t threads = resolved->threads ? resolved->threads : pymr_usable_cores();
    threads = pymr_min(threads, PYMR_MAX_THREADS);
    if (resolved->schedule == PYMR_STATIC) {
        resolved->chunk = pymr_divide_up(n, threads);
        resolved->threads = (unsigned)pymr_min(threads, n);
        return PYMR_OK;
    }
    if (resolved->chunk == 0) {
        size_t share = pymr_max(n / (threads * CHUNKS_PER_THREAD), 1);
        resolved->chunk = pymr_min(share, LARGEST_AUTOMATIC_CHUNK);
    }
    resolved->threads = (unsigned)pymr_min(threads, pymr_divide_up(n, resolved->chunk));
    return PYMR_OK;
}

pymr_status pymr_job_init(pymr_job *job, pymr_kernel kernel, void *context, size_t n,
                          const pymr_options *options) {
    *job = (pymr_job){.kernel = kernel,
                      .context = context,
                      .n = n,
                      .enclosing = current,
                      .caller = &current,
                      .forks = forks};
    if (!kernel || pymr_resolve_options(options, n, &job->options) != PYMR_OK)
        return PYMR_INVALID;
    bool automatic = !options || options->chunk == 0;
    job->smallest_chunk = pymr_divide_up(job->options.chunk, automatic ? TAIL_SHRINKAGE : 1);
    if (job->options.poll && !job->options.polls_at_once)
        job->poll_due = pymr_coarse_clock_ns() + PYMR_POLL_NS;
    return PYMR_OK;
}

static size_t chunk_size(const pymr_job *job, size_t begin) {
    size_t threads = job->options.threads;
    if (job->options.schedule == PYMR_STATIC) {
        size_t share = job->n / threads, longer_chunks = job->n % threads;
        return share + (begin < longer_chunks * (share + 1));
    }
    size_t left = job->n - begin;
    size_t size = pymr_max(left / (2 * threads), job->smallest_chunk);
    return pymr_min(pymr_min(size, job->options.chunk), left);
}

/* Compare-and-swap, not fetch-and-add: the counter never passes n, so it cannot wrap. */
static bool claim_chunk(pymr_job *job, size_t *begin, size_t *end) {
    *begin = atomic_load_explicit(&job->next, memory_order_relaxed);
    do {
        if (*begin == job->n)
            return false;
        *end = *begin + chunk_size(job, *begin);
    } while (!atomic_compare_exchange_weak(&job->next, begin, *end));
    return true;
}

bool pymr_job_has_chunks(const pymr_job *job) {
    return atomic_load(&job->next) < job->n && pymr_job_status(job) == PYMR_OK;
}

bool pymr_job_work(pymr_job *job) {
    pymr_job *outer = current;
    unsigned forks_before = forks;
    size_t begin, end;
    current = job;
    while (!pymr_job_poll(job) && claim_chunk(job, &begin, &end)) {
        job->kernel(job->context, begin, end);
        if (forks != forks_before)
            break;
    }
    if (forks != forks_before)
        return false;
    current = outer;
    return true;
}

/* poll runs outside every job, so it is not re-entered and the jobs it starts are independent. */
__attribute__((noinline)) static bool run_poll(pymr_job *job) {
    pymr_job *interrupted = current;
    current = NULL;
    bool stop = job->options.poll(job->options.poll_context);
    if (pymr_job_was_forked(job))
        return true;
    current = interrupted;
    job->poll_due = pymr_coarse_clock_ns() + PYMR_POLL_NS;
    if (stop)
        atomic_store(&job->cancelled, true);
    return stop;
}

static inline bool poll_outward(pymr_job *job) {
    for (; job; job = job->enclosing) {
        if (atomic_load_explicit(&job->cancelled, memory_order_relaxed))
            return true;
        bool polled_here = job->caller == &current && job->options.poll;
        if (polled_here && pymr_coarse_clock_ns() >= job->poll_due && run_poll(job))
            return true;
    }
    return false;
}

bool pymr_job_poll(pymr_job *job) { return poll_outward(job); }

bool pymr_cancelled(void) { return poll_outward(current); }

bool pymr_job_is_polled(const pymr_job *job) {
    while (job && !job->options.poll)
        job = job->enclosing;
    return job != NULL;
}

bool pymr_cancellable(void) { return pymr_job_is_polled(current); }

void pymr_skip_later_chunks(void) {
    if (current)
        atomic_store(&current->next, current->n);
}

pymr_status pymr_job_status(const pymr_job *job) {
    for (; job; job = job->enclosing)
        if (atomic_load(&job->cancelled))
            return PYMR_CANCELLED;
    return PYMR_OK;
}

bool pymr_job_was_forked(const pymr_job *job) { return job->forks != forks; }

void pymr_job_forget_all(void) {
    forks++;
    current = NULL;
}

const char *pymr_status_message(pymr_status status) {
    switch (status) {
    case PYMR_OK:
        return "success";
    case PYMR_CANCELLED:
        return "the job was cancelled";
    case PYMR_INVALID:
        return "a required pointer is NULL, or an argument is out of range";
    case PYMR_NO_MEMORY:
        return "out of memory";
    }
    return "unknown status";
}
