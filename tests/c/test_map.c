#include "harness.h"

enum { N = 1001 };

static void *successor(void *item) { return as_item(as_number(item) + 1); }
static int64_t square(int64_t x) { return x * x; }
static double half(double x) { return x / 2; }
static bool is_odd(int64_t x) { return x % 2 != 0; }

/* Maps 0..N, with one spare slot that must stay untouched. */
#define CHECK_MAP(map, In, Out, f, ...)                                                            \
    do {                                                                                           \
        In in[N];                                                                                  \
        Out out[N + 1] = {[N] = (Out)1};                                                           \
        for (uintptr_t i = 0; i < N; i++)                                                          \
            in[i] = (In)i;                                                                         \
        CHECK(map(f, in, out, __VA_ARGS__) == PYMR_OK);                                            \
        for (size_t i = 0; i < N; i++)                                                             \
            CHECK(out[i] == f(in[i]));                                                             \
        CHECK(out[N] == (Out)1);                                                                   \
    } while (0)

TEST(map_gives_the_loops_result) {
    FOR_EACH_OPTIONS(options) {
        CHECK_MAP(pymr_map, void *, void *, successor, N, options);
        CHECK_MAP(pymr_map_i64, int64_t, int64_t, square, N, options);
        CHECK_MAP(pymr_map_f64, double, double, half, N, options);
        CHECK_MAP(pymr_map_i64_bool, int64_t, bool, is_odd, N, options);
    }
}

TEST(serial_map_gives_the_loops_result) {
    CHECK_MAP(pymr_map_serial, void *, void *, successor, N);
    CHECK_MAP(pymr_map_i64_serial, int64_t, int64_t, square, N);
    CHECK_MAP(pymr_map_f64_serial, double, double, half, N);
    CHECK_MAP(pymr_map_i64_bool_serial, int64_t, bool, is_odd, N);
}

static bool never_stop(void *unused) { return false; }

TEST(a_polled_map_gives_the_loops_result) {
    CHECK_MAP(pymr_map, void *, void *, successor, N, &(pymr_options){.poll = never_stop});
}

TEST(map_in_place_applies_f_once) {
    FOR_EACH_OPTIONS(options) {
        void *items[N] = {0};
        CHECK(pymr_map(successor, items, items, N, options) == PYMR_OK);
        for (size_t i = 0; i < N; i++)
            CHECK(items[i] == as_item(1));
    }
}

TEST(map_needs_arrays_only_when_there_are_items) {
    void *items[1] = {0};
    CHECK(pymr_map(successor, NULL, NULL, 0, NULL) == PYMR_OK);
    CHECK(pymr_map_serial(successor, NULL, NULL, 0) == PYMR_OK);
    CHECK(pymr_map(NULL, items, items, 1, NULL) == PYMR_INVALID);
    CHECK(pymr_map(successor, NULL, items, 1, NULL) == PYMR_INVALID);
    CHECK(pymr_map(successor, items, NULL, 1, NULL) == PYMR_INVALID);
    CHECK(pymr_map_serial(successor, items, NULL, 1) == PYMR_INVALID);
}
