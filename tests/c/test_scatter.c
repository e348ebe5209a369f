#include "harness.h"

enum { N = 20000, PARTS = 7 };

TEST(scatter_is_stable_and_moves_every_column) {
    static uint32_t parts[N], rows[N];
    static uint16_t values[N], moved[N];
    for (uint32_t i = 0; i < N; i++) {
        parts[i] = i * i % PARTS;
        values[i] = (uint16_t)(i * 3);
    }
    const pymr_move moves[] = {{NULL, rows, sizeof *rows}, {values, moved, sizeof *moved}};
    FOR_EACH_OPTIONS(options) {
        size_t offsets[PARTS + 1], place = 0;
        CHECK(!pymr_scatter(pymr_classify_by_column, parts, N, PARTS, moves, 2, offsets, options));
        for (uint32_t part = 0; part < PARTS; part++) {
            CHECK(offsets[part] == place);
            for (size_t row = 0; row < N; row++)
                if (parts[row] == part)
                    CHECK(rows[place] == row && moved[place++] == values[row]);
        }
        CHECK(offsets[PARTS] == N);
    }
}

TEST(scatter_refuses_a_part_number_out_of_range) {
    uint32_t parts[] = {0, 2}, rows[2];
    size_t offsets[3];
    const pymr_move move = {NULL, rows, sizeof *rows};
    CHECK(pymr_scatter(pymr_classify_by_column, parts, 2, 2, &move, 1, offsets, NULL) ==
          PYMR_INVALID);
}
