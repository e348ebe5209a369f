/* Reading and writing numbers, against the C library. */
#include "harness.h"
#include "naive_numbers.h"

#ifndef NUMBER_TRIALS
#define NUMBER_TRIALS 10000
#endif

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state ^= state << 13, state ^= state >> 7;
    return state ^= state << 17;
}

/* Any double, a short decimal, or a short binary fraction, which is often a tie. */
static double random_double(void) {
    uint64_t bits = random_bits(), choice = random_bits();
    double x;
    memcpy(&x, &bits, sizeof x);
    double small = (double)(bits >> (11 + choice / 3 % 50));
    int scale = (int)(choice / 150 % 20);
    return choice % 3 == 0 ? x : choice % 3 == 1 ? small / pow(10, scale) : ldexp(small, -scale);
}

TEST(a_repr_is_the_shortest_that_reads_back) {
    for (int power = -1074; power <= 1024; power++) {
        double x = ldexp(1, power);
        CHECK(has_shortest_repr(x) && has_shortest_repr(nextafter(x, 0)));
    }
    for (int i = 0; i < NUMBER_TRIALS; i++)
        CHECK(has_shortest_repr(random_double()));
}

TEST(floats_are_rounded_as_by_printf) {
    for (int i = 0; i < 3 * NUMBER_TRIALS; i++)
        CHECK(writes_as_snprintf(random_double(), "efg"[i % 3], (int)(random_bits() % 21)));
    for (int type = 0; type < 3; type++) {
        CHECK(writes_as_snprintf(0x1p-1074, "efg"[type], PYMR_MOST_PLACES));
        CHECK(writes_as_snprintf(0x1.fffffffffffffp1023, "efg"[type], PYMR_MOST_PLACES));
    }
}

TEST(text_at_or_near_a_tie_is_read_as_by_strtod) {
    for (int i = 0; i < NUMBER_TRIALS; i++) {
        char text[1000];
        double x = random_double();
        long double tie = ((long double)x + nextafter(x, 0)) / 2;
        int digits = i % 50 ? (int)(random_bits() % 25) : 900;
        int size = snprintf(text, sizeof text, "%.*Le", digits, tie);
        CHECK(reads_as_strtod(text, (size_t)size));
    }
}

TEST(integers_of_every_length_are_written_and_read) {
    CHECK(writes_its_digits(INT64_MIN) && writes_its_digits(INT64_MAX));
    for (uint64_t power = 1; power <= INT64_MAX; power *= 10)
        CHECK(writes_its_digits((int64_t)power - 1) && writes_its_digits(-(int64_t)power));
}

TEST(odd_spellings_are_read_or_refused) {
    const char *texts[] = {
        "",     " 1_0 ",         "1__0",  "_1",    "1_",   "1_.0", ".",
        "5.",   ".5e",           "1e1_0", "1e+",   "-0",   "+inf", "infin",
        "-NaN", "1e99999999999", "- 1",   "0e999", "1._5", "1 2",  "9223372036854775808"};
    for (size_t i = 0; i < COUNT(texts); i++)
        CHECK(reads_as_strtod(texts[i], strlen(texts[i])) &&
              reads_as_strtoll(texts[i], strlen(texts[i])));
}
