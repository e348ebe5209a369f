/* What the pool needs from the operating system. Internal. */
#ifndef PYMR_PLATFORM_H
#define PYMR_PLATFORM_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

int64_t pymr_clock_ns(void);
/* Cheaper, but it may advance only every few milliseconds. */
int64_t pymr_coarse_clock_ns(void);

/* Starts a detached thread with a large stack and no signals. `run` calls the second first. */
bool pymr_start_thread(void *(*run)(void *));
void pymr_begin_thread(void);

/* The core that this thread is on, or -1 if unknown. */
int pymr_current_core(void);
/* Moves this thread to any other core that it may use, without pinning it there. */
void pymr_leave_core(int core);

/* A condition whose timed waits ignore changes to the wall clock. */
void pymr_condition_init(pthread_cond_t *condition);
void pymr_condition_wait_ns(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t timeout);

#pragma GCC visibility pop

static inline void pymr_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

#endif
