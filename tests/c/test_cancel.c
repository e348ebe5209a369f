#include "harness.h"

static _Thread_local bool is_caller;
static const pymr_options stopping = {.threads = 2, .poll = stop_at_once};

static void block(void *unused, size_t begin, size_t end) { wait_until_cancelled(); }

static void nap(void *unused, size_t begin, size_t end) { sleep_us(100); }

TEST(nothing_is_cancelled_outside_a_job) {
    CHECK(!pymr_cancelled());
    CHECK(pymr_parallel_for(block, NULL, 2, &stopping) == PYMR_CANCELLED);
    CHECK(!pymr_cancelled());
}

TEST(the_pool_works_after_a_cancelled_job) {
    CHECK(pymr_parallel_for(block, NULL, 100, &stopping) == PYMR_CANCELLED);
    check_coverage(1000, NULL);
    check_concurrency(2);
}

TEST(a_kernel_that_never_checks_is_cancelled_between_chunks) {
    CHECK(pymr_parallel_for(nap, NULL, SIZE_MAX, &stopping) == PYMR_CANCELLED);
    pymr_options alone = {.threads = 1, .poll = stop_at_once};
    CHECK(pymr_parallel_for(nap, NULL, SIZE_MAX, &alone) == PYMR_CANCELLED);
}

static atomic_bool worker_returned;

static void block_the_worker(void *arrived, size_t begin, size_t end) {
    meet(arrived, 2);
    if (!is_caller) {
        wait_until_cancelled();
        sleep_us(20000);
        worker_returned = true;
    }
}

static bool stop_once_both_arrive(void *arrived) { return *(atomic_uint *)arrived == 2; }

TEST(a_waiting_caller_polls_and_outlasts_its_callbacks) {
    is_caller = true;
    atomic_uint arrived = 0;
    pymr_options options = {.threads = 2, .poll = stop_once_both_arrive, .poll_context = &arrived};
    CHECK(pymr_parallel_for(block_the_worker, &arrived, 2, &options) == PYMR_CANCELLED);
    CHECK(worker_returned);
}

static void check_often(void *unused, size_t begin, size_t end) {
    for (int check = 0; check < 20; check++) {
        CHECK(!pymr_cancelled());
        sleep_us(1000);
    }
}

static bool run_jobs_then_stop(void *context) {
    static bool polling;
    unsigned *polls = context;
    CHECK(is_caller && !polling);
    polling = true;
    check_often(NULL, 0, 1);
    CHECK(pymr_parallel_for(check_often, NULL, 2, &(pymr_options){.threads = 2}) == PYMR_OK);
    polling = false;
    return ++*polls == 3;
}

TEST(poll_runs_on_the_caller_without_reentry_and_not_after_it_stops) {
    is_caller = true;
    unsigned polls = 0;
    pymr_options options = {.threads = 3, .poll = run_jobs_then_stop, .poll_context = &polls};
    CHECK(pymr_parallel_for(block, NULL, 3, &options) == PYMR_CANCELLED);
    CHECK(polls == 3);
}

static void run_blocked_job(void *unused, size_t begin, size_t end) {
    CHECK(pymr_parallel_for(block, NULL, 4, &(pymr_options){.threads = 4}) == PYMR_CANCELLED);
}

TEST(a_nested_job_is_cancelled_with_its_enclosing_job) {
    CHECK(pymr_parallel_for(run_blocked_job, NULL, 2, &stopping) == PYMR_CANCELLED);
}

static void wait_in_nested_job(void *unused, size_t begin, size_t end) {
    atomic_uint arrived = 0;
    pymr_options options = {.threads = 2};
    CHECK(pymr_parallel_for(block_the_worker, &arrived, 2, &options) == PYMR_CANCELLED);
}

TEST(a_caller_waiting_in_a_nested_job_polls_the_enclosing_job) {
    is_caller = true;
    CHECK(pymr_parallel_for(wait_in_nested_job, NULL, 1, &stopping) == PYMR_CANCELLED);
}

static void run_cancelled_job(void *unused, size_t begin, size_t end) {
    CHECK(pymr_parallel_for(block, NULL, 2, &stopping) == PYMR_CANCELLED);
    CHECK(!pymr_cancelled());
}

TEST(cancelling_a_nested_job_spares_the_enclosing_job) {
    CHECK(pymr_parallel_for(run_cancelled_job, NULL, 2, &(pymr_options){.threads = 2}) == PYMR_OK);
}

static unsigned calls;

static void *blocking_map(void *item) {
    calls++;
    wait_until_cancelled();
    return item;
}

static void *blocking_op(void *left, void *right) { return blocking_map(left); }

static bool blocking_match(void *item, void *context) { return blocking_map(item) != NULL; }

TEST(map_reduce_and_search_stop_inside_a_chunk) {
    void *items[100] = {0}, *total;
    size_t n = COUNT(items), position;
    pymr_options options = {.chunk = n, .poll = stop_at_once};
    CHECK(pymr_map(blocking_map, items, items, n, &options) == PYMR_CANCELLED);
    CHECK(pymr_reduce(blocking_op, items, n, NULL, &total, &options) == PYMR_CANCELLED);
    CHECK(pymr_search(blocking_match, NULL, items, n, &position, &options) == PYMR_CANCELLED);
    CHECK(calls <= 3);
}

TEST(is_prime_gives_up_when_cancelled) {
    int64_t prime = (INT64_C(1) << 61) - 1, primes[] = {prime, prime};
    bool results[2];
    CHECK(pymr_map_i64_bool(pymr_is_prime, primes, results, 2, &stopping) == PYMR_CANCELLED);
}
