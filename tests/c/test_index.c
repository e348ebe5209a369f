#include <stdlib.h>

#include "harness.h"

enum { N = 20000, DISTINCT = 7000, PARTS = 5 };

TEST(index_finds_the_first_row_of_each_key) {
    static int64_t keys[N], moved[N], wanted[2 * DISTINCT], found[2 * DISTINCT];
    static uint32_t rows[N];
    for (int64_t i = 0; i < N; i++)
        keys[i] = i % DISTINCT * 8;
    for (int64_t i = 0; i < 2 * DISTINCT; i++)
        wanted[i] = i * 4;
    const pymr_move moves[] = {{NULL, rows, sizeof *rows}, {keys, moved, sizeof *moved}};
    pymr_hashed column = {keys, PYMR_INT64, PARTS};
    uint32_t *cells = malloc(pymr_index_cells(N, PARTS) * sizeof *cells);
    FOR_EACH_OPTIONS(options) {
        size_t offsets[PARTS + 1];
        CHECK(!pymr_scatter(pymr_classify_by_hash, &column, N, PARTS, moves, 2, offsets, options));
        pymr_index index = {{moved, PYMR_INT64, PARTS}, rows, offsets, cells};
        CHECK(!pymr_index_build(&index, options));
        CHECK(!pymr_index_find(&index, wanted, 2 * DISTINCT, found, options));
        for (int64_t i = 0; i < 2 * DISTINCT; i++)
            CHECK(found[i] == (i % 2 ? -1 : i / 2));
        CHECK(rows[pymr_index_slot(&index, &keys[DISTINCT + 3])] == 3);
    }
    free(cells);
}

TEST(a_whole_float_hashes_as_its_integer) {
    CHECK(pymr_hash_float(-3.0) == pymr_hash_integer((uint64_t)-3));
    CHECK(pymr_hash_float(-0.0) == pymr_hash_integer(0));
    CHECK(pymr_hash_float(0.5) != pymr_hash_integer(0));
}
