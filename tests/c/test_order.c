#include <stdlib.h>

#include "harness.h"

enum { N = 5000, BUCKETS = 16, ROW_BITS = 13 };

static int compare_words(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void sort_rows(const pymr_order *order, uint64_t *rows, size_t n) {
    if (!pymr_sort_pack(order, rows, n, ROW_BITS))
        return;
    qsort(rows, n, sizeof *rows, compare_words);
    size_t ties[2 * N / PYMR_SHORT_TIE];
    for (size_t i = pymr_sort_unpack(order, rows, n, ROW_BITS, ties); i-- > 0;)
        sort_rows(order, rows + ties[2 * i], ties[2 * i + 1] - ties[2 * i]);
}

TEST(the_steps_of_a_sort_give_the_stable_order) {
    static int64_t values[N];
    for (int64_t i = 0; i < N; i++)
        values[i] = (i % 61 - 30) * (INT64_MAX / 32) + i * 7919 % 13;
    pymr_order order = {.values = values, .type = PYMR_INT64};
    FOR_EACH_OPTIONS(options) {
        uint64_t rows[N];
        size_t offsets[BUCKETS + 1];
        bool settled[BUCKETS];
        pymr_move move = {NULL, rows, sizeof *rows};
        CHECK(pymr_sort_split(&order, N, move, BUCKETS, offsets, settled, options) == PYMR_OK);
        for (size_t b = 0; b < BUCKETS; b++)
            if (!settled[b])
                sort_rows(&order, rows + offsets[b], offsets[b + 1] - offsets[b]);
        for (size_t i = 1; i < N; i++) {
            int64_t before = values[rows[i - 1]], after = values[rows[i]];
            CHECK(before < after || (before == after && rows[i - 1] < rows[i]));
        }
    }
}

TEST(select_tallies_each_bracket_and_keeps_to_its_room) {
    static int32_t values[N];
    for (int32_t i = 0; i < N; i++)
        values[i] = i * 7919 % N;
    FOR_EACH_OPTIONS(options) {
        int64_t codes[2], few[3];
        pymr_bracket brackets[] = {{.low = 10, .high = 13, .codes = codes, .room = 2},
                                   {.low = -1, .high = N, .codes = few, .room = 3}};
        bool has_nan = false;
        CHECK(pymr_select(values, PYMR_INT32, N, brackets, 2, &has_nan, options) == PYMR_OK);
        CHECK(brackets[0].below_low == 10 && brackets[0].up_to_low == 11);
        CHECK(brackets[0].up_to_high == 14 && codes[0] * codes[1] == 11 * 12);
        CHECK(brackets[1].inside == N && !has_nan);
    }
}
