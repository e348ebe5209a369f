/* A tiny test harness. Each TEST registers itself and runs in a process of its own. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdatomic.h>
#include <sys/types.h>

#include "pymr.h"

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) { register_test(#name, name); } \
    static void name(void)

/* Usable from any thread. */
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Runs the following statement with a spread of thread counts, chunk sizes and schedules. */
#define FOR_EACH_OPTIONS(options)                                                                  \
    for (const pymr_options *options = option_sweep; options < option_sweep + OPTION_SWEEP_LENGTH; \
         options++)

enum { OPTION_SWEEP_LENGTH = 11 };
extern const pymr_options option_sweep[OPTION_SWEEP_LENGTH];

void register_test(const char *name, void (*run)(void));
_Noreturn void fail(const char *file, int line, const char *condition);

/* fork, with the test's time limit applied to the child. */
pid_t fork_with_timeout(void);
bool exits_cleanly(pid_t child);
void sleep_us(long microseconds);

/* Returns once `count` threads have called it with the same counter. */
void meet(atomic_uint *arrived, unsigned count);
/* Checks that a job visits each of 0..n once, and nothing else. */
void check_coverage(size_t n, const pymr_options *options);
/* Checks that a job gets `threads` threads at the same moment; hangs if it does not. */
void check_concurrency(unsigned threads);

/* A poll that cancels. */
bool stop_at_once(void *unused);
void wait_until_cancelled(void);

static inline void *as_item(uintptr_t number) { return (void *)number; }
static inline uintptr_t as_number(void *item) { return (uintptr_t)item; }

#endif
