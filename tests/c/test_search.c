#include "harness.h"

enum { N = 200 };

static bool at_least(void *item, void *bound) { return as_number(item) >= as_number(bound); }

static void *const *ascending(void) {
    static void *items[N];
    for (size_t i = 0; i < N; i++)
        items[i] = as_item(i);
    return items;
}

TEST(search_finds_the_first_match_or_gives_n) {
    void *const *items = ascending();
    for (size_t first = 0; first <= N; first++) {
        size_t position = SIZE_MAX;
        CHECK(pymr_search_serial(at_least, as_item(first), items, N, &position) == PYMR_OK);
        CHECK(position == first);
        FOR_EACH_OPTIONS(options) {
            position = SIZE_MAX;
            CHECK(pymr_search(at_least, as_item(first), items, N, &position, options) == PYMR_OK);
            CHECK(position == first);
        }
    }
}

static bool match_the_first_item_last(void *item, void *arrived) {
    meet(arrived, 2);
    if (as_number(item) == 0)
        sleep_us(5000);
    return true;
}

TEST(a_slow_early_match_beats_a_quick_later_one) {
    atomic_uint arrived = 0;
    size_t position;
    pymr_options options = {.threads = 2, .chunk = 1};
    CHECK(pymr_search(match_the_first_item_last, &arrived, ascending(), N, &position, &options) ==
          PYMR_OK);
    CHECK(position == 0);
    CHECK(arrived == 2);
}

TEST(search_needs_items_only_when_there_are_some) {
    size_t position = 1;
    CHECK(pymr_search(at_least, NULL, NULL, 0, &position, NULL) == PYMR_OK && position == 0);
    CHECK(pymr_search(at_least, NULL, NULL, 1, &position, NULL) == PYMR_INVALID);
    CHECK(pymr_search(NULL, NULL, ascending(), 1, &position, NULL) == PYMR_INVALID);
    CHECK(pymr_search_serial(at_least, NULL, ascending(), 1, NULL) == PYMR_INVALID);
}
