#include "harness.h"

static int D[] = {55, 30, 68, 39, 1, 4,  49, 90, 34, 76, 82, 56, 31, 25, 78,
                  56, 38, 32, 88, 9, 44, 98, 11, 70, 66, 89, 99, 22, 23, 26};
enum { N = COUNT(D), PARTS = 3 };

static atomic_uint comparisons;

static int compare_ints(void *a, void *b) {
    comparisons++;
    return *(int *)a - *(int *)b;
}

static uint64_t hash_int(void *key) { return (uint64_t)*(int *)key; }

static pymr_partitions described(pymr_strategy strategy) {
    static int limits[] = {40, 80};
    static void *items[N], *bounds[] = {limits, limits + 1};
    static size_t positions[N], offsets[PARTS + 1];
    for (size_t i = 0; i < N; i++)
        items[i] = D + i;
    return (pymr_partitions){.items = items,
                             .n = N,
                             .strategy = strategy,
                             .parts = PARTS,
                             .hash = hash_int,
                             .compare = compare_ints,
                             .bounds = bounds,
                             .positions = positions,
                             .offsets = offsets};
}

TEST(range_parts_follow_their_bounds_and_prune) {
    pymr_partitions set = described(PYMR_BY_RANGE);
    CHECK(pymr_partition_serial(&set) == PYMR_OK);
    CHECK(set.offsets[1] == 14 && set.offsets[2] == 24 && set.offsets[3] == 30);
    size_t first, end, position;
    pymr_query thirties = {&(int){30}, &(int){40}, false, true};
    CHECK(pymr_partition_plan(&set, &thirties, &first, &end) == PYMR_OK && first == 0 && end == 1);
    int absent = 95;
    comparisons = 0;
    CHECK(pymr_partition_find_serial(&set, &(pymr_query){&absent, &absent, false, false},
                                     &position) == PYMR_OK);
    CHECK(position == N && comparisons < 14);
}

TEST(every_strategy_gives_the_same_answers) {
    pymr_query exact = {&(int){56}, &(int){56}, false, false};
    pymr_query thirties = {&(int){30}, &(int){40}, false, true};
    for (pymr_strategy strategy = 0; strategy <= PYMR_BY_RANDOM; strategy++) {
        FOR_EACH_OPTIONS(options) {
            pymr_partitions set = described(strategy);
            size_t found[N], count, first, end;
            CHECK(pymr_partition(&set, options) == PYMR_OK && set.offsets[PARTS] == N);
            CHECK(pymr_partition_find(&set, &exact, found, options) == PYMR_OK && *found == 11);
            CHECK(pymr_partition_find_all_serial(&set, &exact, found, &count) == PYMR_OK);
            CHECK(count == 2 && found[0] == 11 && found[1] == 15);
            CHECK(pymr_partition_find_all(&set, &thirties, found, &count, options) == PYMR_OK);
            CHECK(count == 6);
            for (size_t i = 0; i < count; i++)
                CHECK(D[found[i]] == ((int[]){30, 39, 34, 31, 38, 32})[i]);
            CHECK(pymr_partition_plan(&set, &exact, &first, &end) == PYMR_OK);
            CHECK(end - first ==
                  (strategy == PYMR_BY_HASH || strategy == PYMR_BY_RANGE ? 1 : PARTS));
        }
    }
}

TEST(partitioning_refuses_unsorted_bounds_and_a_missing_hash) {
    pymr_partitions set = described(PYMR_BY_RANGE);
    set.bounds = (void *[]){&(int){80}, &(int){40}};
    CHECK(pymr_partition(&set, NULL) == PYMR_INVALID);
    set = described(PYMR_BY_HASH);
    set.hash = NULL;
    CHECK(pymr_partition(&set, NULL) == PYMR_INVALID);
}
