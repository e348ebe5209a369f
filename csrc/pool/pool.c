/* The persistent workers. docs/c-api.md argues why they cannot deadlock. */
#include <sched.h>
#include <unistd.h>

#include "job.h"
#include "platform.h"

enum { SPIN_NS = 20000, LOCK_SPINS = 100 };

static struct {
    pthread_mutex_t lock; /* never held while a callback runs */
    pthread_cond_t job_opened, job_finished;
    pymr_job *open_jobs; /* oldest first */
    unsigned workers, spinning, sleeping;
    /* Spinning workers watch this, on a line of its own, and leave the lock alone. */
    _Alignas(PYMR_CACHE_LINE) atomic_uint jobs_opened;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool pool_usable;

/* The lock is held for nanoseconds, and sleeping on it would cost microseconds. */
static void lock_pool(void) {
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        if (pthread_mutex_trylock(&pool.lock) == 0)
            return;
        pymr_relax();
    }
    pthread_mutex_lock(&pool.lock);
}

static void unlock_pool(void) { pthread_mutex_unlock(&pool.lock); }

static void empty_pool(void) {
    pymr_condition_init(&pool.job_opened);
    pymr_condition_init(&pool.job_finished);
    pool.open_jobs = NULL;
    pool.workers = pool.spinning = pool.sleeping = 0;
}

static void reset_in_child(void) {
    empty_pool();
    pymr_job_forget_all();
    unlock_pool();
}

/* At load time, since a fork could interrupt a lazy initialisation. It starts no thread. */
__attribute__((constructor)) static void init_pool(void) {
    empty_pool();
    pool_usable = pthread_atfork(lock_pool, unlock_pool, reset_in_child) == 0;
}

/* ---- Workers. These functions are entered and left with the lock held. ---- */

static pymr_job *job_needing_help(void) {
    pymr_job *job = pool.open_jobs;
    while (job && !(job->helpers + 1 < job->options.threads && pymr_job_has_chunks(job)))
        job = job->next_open;
    return job;
}

static void help(pymr_job *job) {
    job->helpers++;
    unlock_pool();
    /* The scheduler may wake a thread on its waker's core, and leave it there for milliseconds. */
    if (pymr_current_core() == job->caller_core)
        pymr_leave_core(job->caller_core);
    if (!pymr_job_work(job))
        _exit(0); /* The kernel forked, and the child has no caller to return to. */
    lock_pool();
    /* A spinning caller may return, and the job vanish, as soon as the count reaches zero. */
    bool caller_asleep = job->caller_asleep;
    if (--job->helpers == 0 && caller_asleep)
        pthread_cond_broadcast(&pool.job_finished);
}

static void await_new_job(void) {
    unsigned seen = pool.jobs_opened;
    pool.spinning++;
    unlock_pool();
    int64_t deadline = pymr_clock_ns() + SPIN_NS;
    while (pool.jobs_opened == seen && pymr_clock_ns() < deadline)
        pymr_relax();
    lock_pool();
    pool.spinning--;
    if (pool.jobs_opened == seen) {
        pool.sleeping++;
        pthread_cond_wait(&pool.job_opened, &pool.lock);
        pool.sleeping--;
    }
}

static void *run_worker(void *unused) {
    pymr_begin_thread();
    lock_pool();
    for (;;) {
        pymr_job *job = job_needing_help();
        if (job)
            help(job);
        else
            await_new_job();
    }
    return unused;
}

/* ---- Callers ---- */

static pymr_job **link_to(const pymr_job *job) {
    pymr_job **link = &pool.open_jobs;
    while (*link != job)
        link = &(*link)->next_open;
    return link;
}

static void open_job(pymr_job *job) {
    unsigned wanted = job->options.threads - 1;
    job->caller_core = pymr_current_core();
    lock_pool();
    while (pool.workers < wanted && pymr_start_thread(run_worker))
        pool.workers++;
    /* Workers that are spinning now may be about to join an older job. */
    unsigned on_their_way = pool.open_jobs ? 0 : pool.spinning;
    unsigned to_wake = wanted > on_their_way ? wanted - on_their_way : 0;
    unsigned sleeping = pool.sleeping;
    *link_to(NULL) = job;
    pool.jobs_opened++;
    unlock_pool();

    if (to_wake >= sleeping && sleeping > 0)
        pthread_cond_broadcast(&pool.job_opened);
    else if (to_wake < sleeping)
        while (to_wake-- > 0)
            pthread_cond_signal(&pool.job_opened);
}

static void sleep_until_helpers_leave(pymr_job *job) {
    bool polled = pymr_job_is_polled(job);
    while (job->helpers > 0) {
        pymr_job_poll(job);
        if (pymr_job_was_forked(job))
            return;
        lock_pool();
        job->caller_asleep = true;
        if (job->helpers > 0 && polled)
            pymr_condition_wait_ns(&pool.job_finished, &pool.lock, PYMR_POLL_NS / 2);
        else if (job->helpers > 0)
            pthread_cond_wait(&pool.job_finished, &pool.lock);
        unlock_pool();
    }
}

/* Waits only for the workers that joined the job, not for those that are still waking. */
static void close_job(pymr_job *job) {
    lock_pool();
    *link_to(job) = job->next_open;
    unlock_pool();
    int64_t deadline = pymr_clock_ns() + SPIN_NS;
    while (job->helpers > 0 && pymr_clock_ns() < deadline)
        pymr_relax();
    sleep_until_helpers_leave(job);
}

pymr_status pymr_parallel_for(pymr_kernel kernel, void *context, size_t n,
                              const pymr_options *options) {
    pymr_job job;
    pymr_status status = pymr_job_init(&job, kernel, context, n, options);
    if (status != PYMR_OK || n == 0)
        return status;
    bool shared = job.options.threads > 1 && pool_usable;
    if (shared)
        open_job(&job);
    if (pymr_job_work(&job) && shared)
        close_job(&job);
    return pymr_job_was_forked(&job) ? PYMR_CANCELLED : pymr_job_status(&job);
}
