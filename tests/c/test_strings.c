#include "harness.h"
#include "naive_strings.h"

static size_t draw(size_t bound) {
    static uint64_t state = 17;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % bound;
}

TEST(string_methods_agree_with_naive_loops_at_every_length) {
    static const char *const units[] = {"a",    " ",    "b",        "Z",           "\r\n",
                                        "\x1C", "\xE2", "\xC2\xA0", "\xE2\x80\xA8"};
    char bytes[1024];
    for (size_t trial = 0; trial < 1800; trial++) {
        size_t size = 0, variety = 2 + draw(COUNT(units) - 1);
        while (size < trial % 900)
            size = (size_t)(stpcpy(bytes + size, units[draw(variety)]) - bytes);
        CHECK(agrees_with_naive_methods(bytes, size, size < 4 ? 0 : draw(4)));
    }
}

TEST(searches_agree_with_naive_loops_on_periodic_text) {
    char bytes[900];
    for (size_t trial = 0; trial < 1500; trial++) {
        size_t period = 1 + draw(6), pattern = draw(64), cut = 20 + draw(100);
        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = "ab"[(pattern >> at % period & 1) ^ !draw(at < cut ? cut : 200)];
        if (trial % 2)
            memcpy(bytes + cut + draw(sizeof bytes - 2 * cut), bytes, cut);
        CHECK(agrees_with_naive_methods(bytes, sizeof bytes, cut));
    }
}

/* A quadratic search would compare a million million bytes, and outlast the harness's patience. */
TEST(a_search_that_nearly_matches_everywhere_is_linear) {
    enum { PART = 2 << 20 };
    char *bytes = memset(malloc(2 * PART), 'a', 2 * PART);
    pymr_str text = isolated(bytes, 2 * PART, false);
    bytes[PART / 2] = 'b';
    pymr_str part = isolated(bytes, PART, false);
    CHECK(pymr_str_find(NULL, text, part) == -1 && pymr_str_rfind(NULL, text, part) == -1);
    free((void *)text.buffer);
    free((void *)part.buffer);
    free(bytes);
}
