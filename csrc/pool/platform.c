#define _GNU_SOURCE
#include "platform.h"

#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "../pymr_pool.h"

enum { STACK_BYTES = 8 << 20, NS_PER_SECOND = 1000000000 };

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static struct timespec as_timespec(int64_t ns) {
    return (struct timespec){.tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
}

static unsigned online_cores(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (unsigned)cores : 1;
}

int64_t pymr_clock_ns(void) { return read_clock(CLOCK_MONOTONIC); }

bool pymr_start_thread(void *(*run)(void *)) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    /* The new thread inherits this mask, so there is no moment when it can take a signal. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool started = pthread_create(&thread, &attributes, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

#ifdef __linux__

int64_t pymr_coarse_clock_ns(void) { return read_clock(CLOCK_MONOTONIC_COARSE); }

unsigned pymr_usable_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return online_cores();
    return (unsigned)CPU_COUNT(&allowed);
}

int pymr_current_core(void) { return sched_getcpu(); }

void pymr_leave_core(int core) {
    cpu_set_t allowed;
    if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR((size_t)core, &others);
    if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

void pymr_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void pymr_condition_wait_ns(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t timeout) {
    struct timespec deadline = as_timespec(pymr_clock_ns() + timeout);
    pthread_cond_timedwait(condition, mutex, &deadline);
}

#else /* macOS */

int64_t pymr_coarse_clock_ns(void) { return read_clock(CLOCK_UPTIME_RAW); }

unsigned pymr_usable_cores(void) { return online_cores(); }

int pymr_current_core(void) { return -1; }

void pymr_leave_core(int core) { (void)core; }

void pymr_condition_init(pthread_cond_t *condition) { pthread_cond_init(condition, NULL); }

void pymr_condition_wait_ns(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t timeout) {
    struct timespec relative = as_timespec(timeout);
    pthread_cond_timedwait_relative_np(condition, mutex, &relative);
}

#endif
