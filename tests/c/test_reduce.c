#include "harness.h"

enum { N = 30011, BITS = 16 };

/* An item is an interval. Joining is associative, and fails unless left ends where right begins. */
static void *interval(uintptr_t begin, uintptr_t end) { return as_item(begin << BITS | end); }

static void *join(void *left, void *right) {
    uintptr_t mask = (1 << BITS) - 1;
    CHECK((as_number(left) & mask) == as_number(right) >> BITS);
    return interval(as_number(left) >> BITS, as_number(right) & mask);
}

static void *const *unit_intervals(void) {
    static void *items[N];
    for (size_t i = 0; i < N; i++)
        items[i] = interval(i + 1, i + 2);
    return items;
}

TEST(reduce_keeps_operands_in_order_and_uses_initial_once) {
    void *const *items = unit_intervals();
    void *initial = interval(0, 1), *total;
    FOR_EACH_OPTIONS(options) {
        for (size_t n = 1; n <= N; n += n < 130 ? 1 : n) {
            CHECK(pymr_reduce(join, items, n, NULL, &total, options) == PYMR_OK);
            CHECK(total == interval(1, n + 1));
            CHECK(pymr_reduce(join, items, n, &initial, &total, options) == PYMR_OK);
            CHECK(total == interval(0, n + 1));
        }
    }
}

TEST(serial_reduce_folds_from_the_left) {
    void *initial = interval(0, 1), *total;
    CHECK(pymr_reduce_serial(join, unit_intervals(), N, NULL, &total) == PYMR_OK);
    CHECK(total == interval(1, N + 1));
    CHECK(pymr_reduce_serial(join, unit_intervals(), N, &initial, &total) == PYMR_OK);
    CHECK(total == interval(0, N + 1));
}

TEST(reducing_nothing_needs_an_initial_value) {
    void *initial = as_item(7), *total = NULL;
    CHECK(pymr_reduce(join, NULL, 0, NULL, &total, NULL) == PYMR_INVALID);
    CHECK(pymr_reduce_serial(join, NULL, 0, NULL, &total) == PYMR_INVALID);
    CHECK(pymr_reduce(join, NULL, 0, &initial, &total, NULL) == PYMR_OK && total == initial);
}

TEST(reduce_rejects_missing_pointers) {
    void *items[1] = {0}, *total;
    CHECK(pymr_reduce(NULL, items, 1, NULL, &total, NULL) == PYMR_INVALID);
    CHECK(pymr_reduce(join, NULL, 1, items, &total, NULL) == PYMR_INVALID);
    CHECK(pymr_reduce(join, items, 1, NULL, NULL, NULL) == PYMR_INVALID);
}
