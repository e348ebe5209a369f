
#include "harness.h"

enum { N = 150001, UNITS_DIGIT = PYMR_EXACT_SCALE / 32 };

static uint64_t whole_part(const uint32_t *digits) {
    return (uint64_t)digits[UNITS_DIGIT + 1] << 32 | digits[UNITS_DIGIT];
}

TEST(summary_of_floats_loses_nothing_to_rounding) {
    static double values[N];
    for (size_t i = 0; i < N; i++)
        values[i] = i % 3 == 0 ? 1 : i % 3 == 1 ? 1e100 : -1e100;
    FOR_EACH_OPTIONS(options) {
        pymr_summary found;
        CHECK(pymr_summarize(values, PYMR_FLOAT64, N - 1, NULL, ~0u, &found, options) == PYMR_OK);
        CHECK(whole_part(found.sum) == N / 3 && found.special == 0);
        CHECK(found.low.as_float == -1e100 && found.high.as_float == 1e100);
    }
}

TEST(summary_counts_only_what_the_mask_picks) {
    static int16_t values[N];
    static bool mask[N];
    uint64_t count = 0, squares = 0;
    for (size_t i = 0; i < N; i++) {
        values[i] = (int16_t)((int)(i % 2001) - 1000);
        mask[i] = i % 7 < 3;
        count += mask[i];
        squares += mask[i] ? (uint64_t)(values[i] * values[i]) : 0;
    }
    pymr_summary found;
    CHECK(pymr_summarize(values, PYMR_INT16, N, mask, PYMR_SQUARES, &found, NULL) == PYMR_OK);
    CHECK(found.count == count && whole_part(found.squares) == squares);
}

TEST(checksum_changes_with_any_byte) {
    char bytes[150] = {0};
    uint64_t before = pymr_checksum(bytes, sizeof bytes, 0);
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = 1;
        CHECK(pymr_checksum(bytes, sizeof bytes, 0) != before);
        bytes[i] = 0;
    }
}
