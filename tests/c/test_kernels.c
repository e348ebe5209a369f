#include "harness.h"

TEST(twice_and_slow_twice_double_and_keep_the_low_bits) {
    const int64_t cases[][2] = {
        {0, 0}, {21, 42}, {-3, -6}, {INT64_MIN / 2, INT64_MIN}, {INT64_MAX, -2}};
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK(pymr_twice(cases[i][0]) == cases[i][1] &&
              pymr_slow_twice(cases[i][0]) == cases[i][1]);
}

TEST(is_prime_agrees_with_a_sieve) {
    static bool composite[67000];
    for (size_t n = 2; n < COUNT(composite); n++) {
        for (size_t multiple = 2 * n; multiple < COUNT(composite); multiple += n)
            composite[multiple] = true;
        if (n < 3000 || n > 65000)
            CHECK(pymr_is_prime((int64_t)n) == !composite[n]);
    }
}

TEST(is_prime_is_false_below_two) {
    CHECK(!pymr_is_prime(1) && !pymr_is_prime(0) && !pymr_is_prime(-7) &&
          !pymr_is_prime(INT64_MIN));
}

TEST(is_prime_finds_divisors_of_large_numbers) {
    CHECK(pymr_is_prime(1000003));
    CHECK(!pymr_is_prime(INT64_C(65537) * 65537) && !pymr_is_prime(INT64_C(65539) * 65539));
    CHECK(!pymr_is_prime(UINT32_MAX) && !pymr_is_prime(INT64_MAX));
}
