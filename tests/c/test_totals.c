#include <math.h>
#include <stdlib.h>

#include "harness.h"

enum { ROWS = 300000, ALL = PYMR_SUM | PYMR_SQUARES | PYMR_EXTREMES | PYMR_NONZERO };

/* Each leads to another way of sharing out the rows. */
static const size_t KEY_COUNTS[] = {1, 100, 20000, ROWS / 3};
static const pymr_options THREE = {.threads = 3};

static int64_t keys[ROWS];
static double values[ROWS], answers[ROWS];
static uint32_t places[ROWS];

/* Each key has a huge value, small ones, and the huge one's negative. */
static void fill(size_t count) {
    for (size_t i = 0; i < ROWS; i++) {
        keys[i] = (int64_t)(i % count) * -7;
        values[i] = i < count ? 1e300 : i >= ROWS - count ? -1e300 : (double)(i % count) + 0.25;
    }
}

static void check_sums(const pymr_totals *totals, size_t count, size_t copies) {
    CHECK(totals->count == count && !pymr_totals_read(totals, PYMR_SUMS, answers, &THREE));
    for (size_t i = 0; i < count; i++)
        CHECK(answers[i] == (double)(copies * (ROWS / count - 2)) * ((double)i + 0.25));
}

static void free_totals(pymr_totals *totals) {
    pymr_free(totals->records);
    pymr_free(totals->spills);
}

TEST(totals_lose_nothing_in_a_fold_or_a_merge) {
    for (size_t k = 0; k < COUNT(KEY_COUNTS); k++) {
        size_t count = KEY_COUNTS[k];
        fill(count);
        pymr_totals part, merged;
        int64_t *first_rows;
        CHECK(!pymr_totals_fold(keys, PYMR_INT64, values, PYMR_FLOAT64, ROWS, ALL, &part,
                                &first_rows, &THREE));
        check_sums(&part, count, 1);
        for (uint32_t i = 0; i < count; i++)
            CHECK(first_rows[places[i] = i] == i);
        CHECK(!pymr_totals_merge((pymr_totals[]){part, part}, (const uint32_t *[]){places, places},
                                 2, count, PYMR_FLOAT64, &merged, &THREE));
        check_sums(&merged, count, 2);
        CHECK(!pymr_totals_read(&merged, PYMR_DEVIATIONS, answers, &THREE));
        CHECK(fabs(answers[0] / (1e300 * sqrt(2.0 * (double)count / (double)ROWS)) - 1) < 1e-15);
        pymr_summary summary;
        CHECK(!pymr_totals_summary(&merged, count - 1, &summary));
        CHECK(summary.count == 2 * ROWS / count && summary.low.as_float == -1e300);
        free_totals(&part);
        free_totals(&merged);
        pymr_free(first_rows);
    }
}

TEST(a_long_sum_of_few_keys_loses_nothing) {
    pymr_totals totals;
    int64_t *first_rows;
    fill(200);
    CHECK(!pymr_totals_fold(keys, PYMR_INT64, values, PYMR_FLOAT64, ROWS, PYMR_SUM, &totals,
                            &first_rows, &(pymr_options){.threads = 1}));
    check_sums(&totals, 200, 1);
    free_totals(&totals);
    pymr_free(first_rows);
}

TEST(totals_of_different_units_merge) {
    pymr_totals parts[2], merged;
    int64_t *first_rows[2], integers[] = {INT64_MAX, -INT64_MAX, 3};
    double floats[] = {0x1p-30, 0x1p-31};
    CHECK(!pymr_totals_fold(keys, PYMR_INT64, integers, PYMR_INT64, 3, ALL, parts, first_rows, 0));
    CHECK(!pymr_totals_fold(keys, PYMR_INT64, floats, PYMR_FLOAT64, 2, ALL, parts + 1,
                            first_rows + 1, NULL));
    const uint32_t *both[] = {places, places};
    CHECK(pymr_totals_merge(parts, both, 2, 0, PYMR_FLOAT64, &merged, NULL) == PYMR_INVALID);
    CHECK(!pymr_totals_merge(parts, both, 2, 1, PYMR_FLOAT64, &merged, NULL));
    CHECK(!pymr_totals_read(&merged, PYMR_SUMS, answers, NULL) && answers[0] == 3 + 0x3p-31);
    CHECK(pymr_totals_read(&merged, PYMR_WRAPS, answers, NULL) == PYMR_INVALID);
    free_totals(&merged);
    for (size_t i = 0; i < 2; i++) {
        free_totals(parts + i);
        pymr_free(first_rows[i]);
    }
}

TEST(totals_of_no_rows_have_no_groups) {
    pymr_totals totals;
    int64_t *first_rows;
    CHECK(!pymr_totals_fold(NULL, PYMR_INT8, NULL, PYMR_FLOAT32, 0, ALL, &totals, &first_rows, 0));
    CHECK(totals.count == 0 && !pymr_totals_read(&totals, PYMR_MEANS, NULL, NULL));
    free_totals(&totals);
    pymr_free(first_rows);
}

static void fold_when_cancelled(void *context, size_t begin, size_t end) {
    wait_until_cancelled();
    pymr_totals totals;
    int64_t *first_rows;
    CHECK(pymr_totals_fold(keys, PYMR_INT64, values, PYMR_FLOAT64, ROWS, ALL, &totals, &first_rows,
                           &THREE) == PYMR_CANCELLED);
    CHECK(!totals.count && !totals.records && !first_rows);
}

TEST(a_cancelled_fold_leaves_nothing_to_free) {
    for (size_t k = 0; k < COUNT(KEY_COUNTS); k++) {
        fill(KEY_COUNTS[k]);
        pymr_options options = {.poll = stop_at_once};
        CHECK(pymr_parallel_for(fold_when_cancelled, NULL, 1, &options) == PYMR_CANCELLED);
    }
}

TEST(runs_give_each_key_its_median_and_distinct_values) {
    static double moved[ROWS];
    static size_t offsets[ROWS + 1], kept[ROWS + 1];
    static int64_t ranks[ROWS];
    for (size_t k = 0; k < COUNT(KEY_COUNTS); k++) {
        size_t count;
        int64_t *first_rows;
        fill(KEY_COUNTS[k]);
        CHECK(!pymr_number_keys(keys, PYMR_INT64, ROWS, places, &count, &first_rows, &THREE));
        CHECK(count == KEY_COUNTS[k]);
        pymr_free(first_rows);
        pymr_move move = {values, moved, sizeof *moved};
        CHECK(!pymr_scatter(pymr_classify_by_column, places, ROWS, count, &move, 1, offsets, NULL));

        pymr_runs runs = {moved, PYMR_FLOAT64, offsets, count};
        for (size_t i = 0; i < count; i++)
            ranks[i] = (int64_t)(ROWS / count / 2);
        CHECK(!pymr_runs_select(&runs, ranks, 1, answers, &THREE));
        for (size_t i = 0; i < count; i++)
            CHECK(answers[i] == (double)i + 0.25);

        CHECK(!pymr_runs_unique(&runs, kept, &THREE) && kept[count] == 3 * count);
        CHECK(!pymr_runs_pack(&runs, kept, answers, &THREE));
        for (size_t i = 0; i < 3 * count; i++)
            CHECK(fabs(answers[i]) == 1e300 || answers[i] == (double)(i / 3) + 0.25);
    }
}
