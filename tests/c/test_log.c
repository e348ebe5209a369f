#include <stdio.h>
#include <stdlib.h>

#include "columns/codebook.h"
#include "harness.h"
#include "pymr.h"

enum { ITEMS = 6000, KEYS = 1500, LONG_KEY = 300 };

static const pymr_shape parts[] = {{.code = PYMR_SHAPE_STR, .words = 2},
                                   {.code = PYMR_SHAPE_INT, .words = 1}};
static const pymr_shape both = {.code = PYMR_SHAPE_TUPLE, .words = 3, .count = 2, .parts = parts};

static size_t pairs_of(size_t item) { return item % 1000 == 7 ? 3000 : item % 6; }
static size_t key_of(size_t item, size_t pair) { return (item * 31 + pair * 17) % KEYS; }
static bool bails_out(size_t item) { return item % 11 == 0; }

static void log_items(void *log, size_t begin, size_t end) {
    pymr_heap *heap = pymr_heap_open();
    pymr_logger logger;
    pymr_log_open(heap, &logger, log);
    for (size_t item = begin; item < end && pymr_log_start_item(&logger, item); item++) {
        for (size_t pair = 0; pair < pairs_of(item); pair++) {
            char text[LONG_KEY + PYMR_SLACK] = {0};
            size_t key = key_of(item, pair);
            int size = snprintf(text, LONG_KEY, "%*zu", (int)(key % LONG_KEY) - 1, key);
            pymr_buffer buffer = {.bytes = text};
            uint64_t words[] = {(uintptr_t)&buffer, (uint64_t)size, item / 2};
            CHECK(pymr_log_pair(heap, &both, words));
        }
        if (!bails_out(item))
            CHECK(pymr_log_finish_item(heap, item));
    }
    pymr_log_close(heap, &logger);
    pymr_heap_close(heap);
}

TEST(finished_items_pairs_get_codes_in_order_of_first_appearance) {
    pymr_options options = {.threads = 4, .chunk = 50};
    pymr_log log = {calloc(ITEMS, sizeof(pymr_logged)), .budget = SIZE_MAX};
    CHECK(pymr_parallel_for(log_items, &log, ITEMS, &options) == PYMR_OK);
    size_t n = pymr_count_pairs(log.items, ITEMS), row = 0;
    uint32_t *codes = malloc(n * sizeof *codes), *labels = malloc(n * sizeof *labels);
    uint64_t *numbers = malloc(n * sizeof *numbers);
    pymr_codebook keys = {0}, values = {0};
    CHECK(pymr_encode_pairs(&keys, log.items, ITEMS, false, codes, numbers, NULL, &options) ==
          PYMR_OK);
    CHECK(pymr_encode_pairs(&values, log.items, ITEMS, true, labels, NULL, NULL, &options) ==
          PYMR_OK);

    uint32_t ranks[KEYS] = {0}, seen = 0, label = 0;
    uint64_t sums[KEYS] = {0}, found[KEYS];
    for (size_t item = 0; item < ITEMS; item++)
        for (size_t pair = 0; !bails_out(item) && pair < pairs_of(item); pair++, row++) {
            uint32_t *rank = &ranks[key_of(item, pair)];
            *rank = *rank ? *rank : ++seen;
            label += row && numbers[row] != numbers[row - 1];
            CHECK(codes[row] == *rank - 1 && numbers[row] == item / 2 && labels[row] == label);
            sums[*rank - 1] += item / 2;
        }
    CHECK(row == n && keys.count == seen);

    pymr_totals totals;
    CHECK(pymr_totals_of_numbered(codes, seen, numbers, PYMR_INT64, n, PYMR_SUM, &totals,
                                  &options) == PYMR_OK);
    CHECK(pymr_totals_read(&totals, PYMR_SUMS, found, &options) == PYMR_OK);
    CHECK(!memcmp(found, sums, seen * sizeof *sums));
    free(totals.records), free(totals.spills), free(codes), free(labels), free(numbers);
    pymr_codebook_free(&keys), pymr_codebook_free(&values);
    pymr_log_free(&log), free(log.items);
}

TEST(a_full_log_starts_only_the_assured_items) {
    pymr_log log = {calloc(ITEMS, sizeof(pymr_logged)), .assured = 5};
    log_items(&log, 0, ITEMS);
    CHECK(pymr_count_pairs(log.items, ITEMS) == 1 + 2 + 3 + 4);
    pymr_log_free(&log), free(log.items);
}
