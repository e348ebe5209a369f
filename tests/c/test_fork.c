#include <pthread.h>
#include <unistd.h>

#include "harness.h"

static _Thread_local bool is_caller;
static pid_t child = -1;

static void use_the_pool(void) {
    CHECK(!pymr_cancelled());
/* Neither can follow threads started after a multi-threaded fork. */
#if defined(THREAD_SANITIZER) || defined(QEMU_USER)
    check_coverage(1000, &(pymr_options){.threads = 1});
#else
    check_coverage(1000, &(pymr_options){.threads = 3});
    check_concurrency(3);
#endif
}

static void use_the_pool_in_a_child(void) {
    pid_t user = fork_with_timeout();
    if (user == 0) {
        use_the_pool();
        _exit(0);
    }
    CHECK(exits_cleanly(user));
}

TEST(a_child_gets_workers_of_its_own) {
    check_concurrency(3);
    use_the_pool_in_a_child();
    check_concurrency(3);
}

static void do_nothing(void *unused, size_t begin, size_t end) {}

/* Allocates nothing: a sanitizer's allocator may be left locked by a fork. */
static void *run_jobs_until(void *context) {
    atomic_bool *done = context;
    while (!*done)
        CHECK(pymr_parallel_for(do_nothing, NULL, 500, &(pymr_options){.threads = 3}) == PYMR_OK);
    return NULL;
}

TEST(fork_is_safe_while_another_thread_runs_jobs) {
    check_concurrency(3);
    atomic_bool done = false;
    pthread_t caller;
    CHECK(pthread_create(&caller, NULL, run_jobs_until, &done) == 0);
    sleep_us(20000);
    for (int round = 0; round < 20; round++)
        use_the_pool_in_a_child();
    done = true;
    pthread_join(caller, NULL);
}

typedef struct {
    bool on_caller;
    atomic_uint arrived, forked;
} fork_plan;

/* One thread forks while the other is held inside its chunk. */
static void fork_in_kernel(void *context, size_t begin, size_t end) {
    fork_plan *plan = context;
    meet(&plan->arrived, 2);
    if (is_caller == plan->on_caller && (child = fork_with_timeout()) == 0)
        use_the_pool();
    else
        meet(&plan->forked, 2);
}

static void check_both_sides(pymr_status status, pymr_status in_parent) {
    if (child == 0) {
        CHECK(status == PYMR_CANCELLED);
        use_the_pool();
        _exit(0);
    }
    CHECK(status == in_parent && child > 0 && exits_cleanly(child));
}

static void check_fork_in_kernel(bool on_caller) {
    is_caller = true;
    fork_plan plan = {.on_caller = on_caller};
    pymr_options options = {.threads = 2};
    check_both_sides(pymr_parallel_for(fork_in_kernel, &plan, 2, &options), PYMR_OK);
}

TEST(a_job_forked_on_its_caller_is_cancelled_in_the_child) { check_fork_in_kernel(true); }

TEST(a_child_forked_on_a_worker_exits_when_the_kernel_returns) { check_fork_in_kernel(false); }

static bool fork_in_poll(void *arrived) {
    if (*(atomic_uint *)arrived < 2)
        return false;
    child = fork_with_timeout();
    return child != 0;
}

static void block_both(void *arrived, size_t begin, size_t end) {
    meet(arrived, 2);
    wait_until_cancelled();
}

static void block_the_worker(void *arrived, size_t begin, size_t end) {
    meet(arrived, 2);
    if (!is_caller)
        wait_until_cancelled();
}

static void check_fork_in_poll(pymr_kernel kernel) {
    is_caller = true;
    atomic_uint arrived = 0;
    pymr_options options = {.threads = 2, .poll = fork_in_poll, .poll_context = &arrived};
    check_both_sides(pymr_parallel_for(kernel, &arrived, 2, &options), PYMR_CANCELLED);
}

TEST(poll_may_fork_while_the_caller_works) { check_fork_in_poll(block_both); }

TEST(poll_may_fork_while_the_caller_waits) { check_fork_in_poll(block_the_worker); }
