#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "harness.h"

TEST(each_index_is_visited_once) {
    FOR_EACH_OPTIONS(options) {
        for (size_t n = 0; n < 130; n++)
            check_coverage(n, options);
        check_coverage(100003, options);
    }
    check_coverage(1000, NULL);
}

typedef struct {
    atomic_size_t items, chunks, largest;
} chunk_census;

static void measure_chunk(void *context, size_t begin, size_t end) {
    chunk_census *census = context;
    CHECK(begin < end);
    census->items += end - begin;
    census->chunks++;
    size_t largest = census->largest;
    while (end - begin > largest &&
           !atomic_compare_exchange_weak(&census->largest, &largest, end - begin))
        continue;
}

static chunk_census take_census(size_t n, pymr_options options) {
    chunk_census census = {0};
    CHECK(pymr_parallel_for(measure_chunk, &census, n, &options) == PYMR_OK);
    CHECK(census.items == n);
    return census;
}

TEST(few_items_get_a_chunk_each) {
    CHECK(take_census(48, (pymr_options){.threads = 3}).chunks == 48);
}

TEST(automatic_chunks_are_many_and_bounded) {
    CHECK(take_census(9600, (pymr_options){.threads = 3}).largest == 9600 / 48);
    CHECK(take_census(100000000, (pymr_options){.threads = 2}).largest == 65536);
}

TEST(an_explicit_chunk_size_is_kept) {
    chunk_census census = take_census(1003, (pymr_options){.threads = 4, .chunk = 10});
    CHECK(census.chunks == 101 && census.largest == 10);
}

TEST(static_chunks_are_equal_and_one_a_thread) {
    chunk_census census = take_census(9, (pymr_options){.threads = 4, .schedule = PYMR_STATIC});
    CHECK(census.chunks == 4 && census.largest == 3);
}

TEST(huge_sizes_do_not_overflow) {
    CHECK(take_census(SIZE_MAX, (pymr_options){.threads = 4, .chunk = SIZE_MAX}).chunks == 1);
    CHECK(take_census(SIZE_MAX, (pymr_options){.threads = 4, .chunk = SIZE_MAX - 1}).chunks == 2);
    CHECK(take_census(SIZE_MAX, (pymr_options){.threads = 4, .chunk = SIZE_MAX / 7}).chunks == 8);
    CHECK(take_census(SIZE_MAX, (pymr_options){.threads = 7, .schedule = PYMR_STATIC}).chunks == 7);
    CHECK(take_census(5, (pymr_options){.threads = UINT_MAX}).chunks == 5);
}

TEST(threads_may_outnumber_cores) { check_concurrency(pymr_usable_cores() + 5); }

TEST(sleeping_workers_wake_for_the_next_job) {
    for (unsigned round = 0; round < 200; round++) {
        check_concurrency(2 + round % 4);
        sleep_us(round % 5 * 10);
    }
}

static void check_at_most_three_inside(void *context, size_t begin, size_t end) {
    atomic_uint *inside = context;
    CHECK(++*inside <= 3);
    sleep_us(100);
    --*inside;
}

TEST(a_large_pool_respects_a_small_thread_count) {
    check_concurrency(8);
    atomic_uint inside = 0;
    pymr_options options = {.threads = 3, .chunk = 1};
    CHECK(pymr_parallel_for(check_at_most_three_inside, &inside, 300, &options) == PYMR_OK);
    CHECK(inside == 0);
}

static void *call_repeatedly(void *unused) {
    for (size_t n = 0; n < 100; n++)
        FOR_EACH_OPTIONS(options) { check_coverage(n * 7, options); }
    return NULL;
}

TEST(concurrent_callers_each_get_their_own_result) {
    pthread_t callers[6];
    for (size_t i = 0; i < COUNT(callers); i++)
        CHECK(pthread_create(&callers[i], NULL, call_repeatedly, NULL) == 0);
    for (size_t i = 0; i < COUNT(callers); i++)
        pthread_join(callers[i], NULL);
}

static void nest(void *context, size_t begin, size_t end) {
    uintptr_t depth = as_number(context);
    pymr_options options = {.threads = 4};
    for (size_t i = begin; i < end; i++)
        if (depth == 0)
            check_coverage(50, &options);
        else
            CHECK(pymr_parallel_for(nest, as_item(depth - 1), 5, &options) == PYMR_OK);
}

TEST(nested_jobs_finish_when_every_worker_is_busy) { nest(as_item(4), 0, 1); }

static _Thread_local bool is_caller;

static void inspect_worker(void *arrived, size_t begin, size_t end) {
    meet(arrived, 2);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(sigismember(&blocked, SIGINT) == !is_caller);
    if (!is_caller) {
        volatile char *deep = __builtin_alloca(6 << 20);
        for (size_t i = 6 << 20; i > 0; i -= 1024)
            deep[i - 1] = 1;
    }
}

TEST(workers_have_deep_stacks_and_leave_signals_to_the_caller) {
    is_caller = true;
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    atomic_uint arrived = 0;
    CHECK(pymr_parallel_for(inspect_worker, &arrived, 2, &(pymr_options){.threads = 2}) == PYMR_OK);
}

TEST(a_missing_kernel_or_unknown_schedule_is_invalid) {
    CHECK(pymr_parallel_for(NULL, NULL, 1, NULL) == PYMR_INVALID);
    pymr_options options = {.schedule = (pymr_schedule)2};
    CHECK(pymr_parallel_for(measure_chunk, NULL, 1, &options) == PYMR_INVALID);
}

TEST(each_status_has_its_own_message) {
    for (pymr_status a = PYMR_OK; a <= PYMR_NO_MEMORY; a++)
        for (pymr_status b = PYMR_OK; b < a; b++)
            CHECK(strcmp(pymr_status_message(a), pymr_status_message(b)) != 0);
}
