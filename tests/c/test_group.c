#include <stdio.h>
#include <string.h>

#include "harness.h"

enum { N = 5000, KEYS = 37 };

static void *whole_line(void *line) { return line; }
static size_t name_length(const char *line) { return (size_t)(strstr(line, " bought ") - line); }
static uint64_t hash_customer(void *line) { return pymr_checksum(line, name_length(line), 0); }
static void *add(void *a, void *b) { return as_item(as_number(a) + as_number(b)); }

static bool same_customer(void *a, void *b) {
    return name_length(a) == name_length(b) && !memcmp(a, b, name_length(a));
}

static void *fruit_bought(void *line) {
    unsigned count;
    CHECK(sscanf((char *)line + name_length(line), " bought %u", &count) == 1);
    return as_item(count);
}

TEST(group_reduce_totals_fruit_per_customer) {
    void *log[] = {"John Surname bought 2 apples", "Alice Challice bought 3 bananas",
                   "John Surname bought 5 pineapples"};
    const pymr_grouper grouper = {whole_line, fruit_bought, hash_customer, same_customer, add};
    FOR_EACH_OPTIONS(options) {
        void *keys[3], *totals[3];
        size_t count;
        CHECK(pymr_group_reduce(&grouper, log, 3, keys, totals, &count, options) == PYMR_OK);
        CHECK(count == 2 && keys[0] == log[0] && keys[1] == log[1]);
        CHECK(as_number(totals[0]) == 7 && as_number(totals[1]) == 3);
    }
}

static void *residue(void *item) { return as_item(as_number(item) % KEYS); }
static uint64_t colliding_hash(void *key) { return as_number(key) / 4; }
static bool same_item(void *a, void *b) { return a == b; }
static void *roll(void *a, void *b) { return as_item(as_number(a) * 31 + as_number(b)); }

TEST(group_reduce_folds_each_key_in_order_despite_collisions) {
    static void *items[N], *keys[N], *totals[N], *expected[KEYS];
    for (size_t i = 0; i < N; i++) {
        items[i] = as_item(i * 5);
        expected[i % KEYS] = roll(expected[i % KEYS], items[i]);
    }
    const pymr_grouper grouper = {residue, NULL, colliding_hash, same_item, roll};
    size_t count;
    CHECK(pymr_group_reduce_serial(&grouper, items, N, keys, totals, &count) == PYMR_OK);
    CHECK(count == KEYS && !memcmp(totals, expected, sizeof expected));
    FOR_EACH_OPTIONS(options) {
        CHECK(pymr_group_reduce(&grouper, items, N, keys, totals, &count, options) == PYMR_OK);
        CHECK(count == KEYS && !memcmp(totals, expected, sizeof expected));
        for (size_t i = 0; i < KEYS; i++)
            CHECK(keys[i] == residue(items[i]));
    }
    CHECK(pymr_group_reduce(&grouper, NULL, 0, NULL, NULL, &count, NULL) == PYMR_OK && count == 0);
    CHECK(pymr_group_reduce(NULL, items, N, keys, totals, &count, NULL) == PYMR_INVALID);
}

TEST(group_counts_and_sums_columns_with_few_or_many_keys) {
    enum { ROWS = 120000 };
    static int64_t keys[ROWS], distinct[ROWS], counts[ROWS];
    static double halves[ROWS], sums[ROWS];
    static uint32_t numbers[ROWS];
    const size_t key_counts[] = {1, 3000, 10000, ROWS};
    const pymr_group_fold folds[] = {PYMR_GROUP_COUNT, PYMR_GROUP_SUM};
    const pymr_options options = {.threads = 3};
    for (size_t k = 0; k < COUNT(key_counts); k++) {
        size_t count = key_counts[k];
        for (size_t i = 0; i < ROWS; i++) {
            keys[i] = (int64_t)(i % count) << 32;
            halves[i] = 0.5;
        }
        pymr_groups *groups;
        CHECK(
            !pymr_group(keys, PYMR_INT64, halves, PYMR_FLOAT64, ROWS, folds, 2, &groups, &options));
        CHECK(pymr_groups_count(groups) == count);
        CHECK(!pymr_groups_read(groups, distinct, (void *[]){counts, sums}, &options));
        pymr_groups_free(groups);
        for (size_t i = 0; i < count; i++)
            CHECK(distinct[i] == keys[i] && (size_t)counts[i] == ROWS / count &&
                  sums[i] * 2 == (double)counts[i]);
        CHECK(!pymr_group_numbers(keys, PYMR_INT64, ROWS, distinct, count, numbers, &options));
        for (size_t i = 0; i < ROWS; i++)
            CHECK(numbers[i] == i % count);
    }
}
