#include "../pymr_columns.h"

enum { SLOW_WRITES = 1000, DIVISIONS_PER_CHECK = 1 << 16 };

int64_t pymr_twice(int64_t n) { return (int64_t)((uint64_t)n * 2); }

int64_t pymr_slow_twice(int64_t n) {
    volatile int64_t result = 0;
    for (int write = 0; write < SLOW_WRITES; write++)
        result = pymr_twice(n);
    return result;
}

/* Divides in 32 bits where that is exact, which is faster on most processors. */
static bool has_divisor(uint64_t n, uint64_t begin, uint64_t end) {
    if (n <= UINT32_MAX) {
        for (uint32_t divisor = (uint32_t)begin; divisor < (uint32_t)end; divisor++)
            if ((uint32_t)n % divisor == 0)
                return true;
    } else {
        for (uint64_t divisor = begin; divisor < end; divisor++)
            if (n % divisor == 0)
                return true;
    }
    return false;
}

bool pymr_is_prime(int64_t n) {
    if (n < 2)
        return false;
    uint64_t number = (uint64_t)n, begin = 2;
    for (; number - begin > DIVISIONS_PER_CHECK; begin += DIVISIONS_PER_CHECK)
        if (has_divisor(number, begin, begin + DIVISIONS_PER_CHECK) || pymr_cancelled())
            return false;
    return !has_divisor(number, begin, number);
}
