#define _GNU_SOURCE
#include "platform.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../pymr_pool.h"

enum { STACK_BYTES = 8 << 20, LOCAL_BYTES = 1 << 20, NS_PER_SECOND = 1000000000 };

static atomic_uint threads_begun;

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

/* glibc allocates a library's thread-local data at its first use, and aborts if it cannot. So a
 * thread starts only if there is room for that, and uses it before the caller takes the room. */
static bool has_room_for_a_thread(void) {
    size_t size = STACK_BYTES + LOCAL_BYTES;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, size) == 0;
}

void pymr_begin_thread(void) {
    static _Thread_local volatile unsigned uses;
    uses = uses + 1;
    atomic_fetch_add(&threads_begun, 1);
}

/* Not for ever: the thread may need the loader's lock, which a library's constructor holds. */
static void await_thread(unsigned begun_before) {
    int64_t deadline = pymr_clock_ns() + NS_PER_SECOND / 10;
    while (atomic_load(&threads_begun) == begun_before && pymr_clock_ns() < deadline)
        sched_yield();
}

bool pymr_start_thread(void *(*run)(void *)) {
    pthread_attr_t attributes;
    if (!has_room_for_a_thread() || pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

    /* The new thread inherits this mask, so there is no moment when it can take a signal. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    unsigned begun = atomic_load(&threads_begun);
    bool started = pthread_create(&thread, &attributes, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (started)
        await_thread(begun);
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
