#include "harness.h"

/* macOS and qemu-user do not enforce RLIMIT_AS, and the sanitizers cannot run under it. */
#if defined(__linux__) && !defined(QEMU_USER) && !defined(THREAD_SANITIZER) &&                     \
    !defined(ADDRESS_SANITIZER)

#include <sys/resource.h>

/* Returns the limit that it replaced. */
static rlim_t limit_address_space(rlim_t bytes) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    rlim_t previous = limit.rlim_cur;
    limit.rlim_cur = bytes;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
    return previous;
}

static _Thread_local size_t items_on_this_thread;

static void count_items(void *unused, size_t begin, size_t end) {
    items_on_this_thread += end - begin;
    sleep_us(100);
}

TEST(the_caller_does_everything_until_threads_can_start) {
    rlim_t previous = limit_address_space(0);
    CHECK(pymr_parallel_for(count_items, NULL, 100, &(pymr_options){.threads = 4}) == PYMR_OK);
    CHECK(items_on_this_thread == 100);
    limit_address_space(previous);
    check_concurrency(4);
}

TEST(a_job_runs_on_the_threads_that_could_start) {
    limit_address_space(64 << 20);
    check_coverage(10000, &(pymr_options){.threads = 100});
    check_coverage(10000, &(pymr_options){.threads = 100, .schedule = PYMR_STATIC});
}

static void *keep_left(void *left, void *right) { return left; }

TEST(reduce_reports_a_failed_allocation) {
    static void *items[1 << 20];
    void *total = as_item(7);
    pymr_options options = {.chunk = 2};
    limit_address_space(0);
    CHECK(pymr_reduce(keep_left, items, COUNT(items), NULL, &total, &options) == PYMR_NO_MEMORY);
    CHECK(total == as_item(7));
}

#endif
