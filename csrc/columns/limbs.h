/* Whole numbers of a few 64-bit limbs, lowest first, and their rounding to doubles. Internal. */
#ifndef PYMR_LIMBS_H
#define PYMR_LIMBS_H

#include <math.h>

#include "exact.h"

enum { EXACT_LIMBS = PYMR_EXACT_DIGITS / 2 };

PYMR_INLINE pymr_wide wide_at(const uint64_t *limbs) {
    return (pymr_wide)limbs[1] << 64 | limbs[0];
}

PYMR_INLINE void set_wide(uint64_t *limbs, pymr_wide value) {
    limbs[0] = (uint64_t)value;
    limbs[1] = (uint64_t)(value >> 64);
}

/* Compilers turn neither of these into additions to memory, which take two thirds of the time. */
PYMR_INLINE void add_wide(uint64_t *limbs, pymr_wide value) {
#ifdef __x86_64__
    __asm__("addq %2, %0; adcq %3, %1"
            : "+m"(limbs[0]), "+m"(limbs[1])
            : "r"((uint64_t)value), "r"((uint64_t)(value >> 64))
            : "cc");
#else
    set_wide(limbs, wide_at(limbs) + value);
#endif
}

/* To four limbs. */
PYMR_INLINE void add_wides(uint64_t *limbs, pymr_wide low, pymr_wide high) {
#ifdef __x86_64__
    __asm__("addq %4, %0; adcq %5, %1; adcq %6, %2; adcq %7, %3"
            : "+m"(limbs[0]), "+m"(limbs[1]), "+m"(limbs[2]), "+m"(limbs[3])
            : "r"((uint64_t)low), "r"((uint64_t)(low >> 64)), "r"((uint64_t)high),
              "r"((uint64_t)(high >> 64))
            : "cc");
#else
    add_wide(limbs, low);
    add_wide(limbs + 2, high + (wide_at(limbs) < low));
#endif
}

PYMR_INLINE void negate(uint64_t *limbs, size_t n) {
    bool carry = true;
    for (size_t i = 0; i < n; i++)
        carry = __builtin_add_overflow(~limbs[i], (uint64_t)carry, &limbs[i]);
}

/* Turns two's complement into a magnitude, and says whether it was negative. */
PYMR_INLINE bool take_sign(uint64_t *limbs, size_t n) {
    bool is_negative = limbs[n - 1] >> 63;
    if (is_negative)
        negate(limbs, n);
    return is_negative;
}

/* EXACT_LIMBS of them, in two's complement. */
static inline void limbs_of_exact(pymr_exact *exact, uint64_t *limbs) {
    pymr_exact_carry(exact);
    for (size_t i = 0; i < EXACT_LIMBS; i++)
        limbs[i] = (uint64_t)exact->digits[2 * i + 1] << 32 | (uint32_t)exact->digits[2 * i];
}

/* to += x * factor, where `to` has n + 1 limbs and the last is yet to be written. */
PYMR_INLINE void add_product(uint64_t *to, const uint64_t *x, size_t n, uint64_t factor) {
    uint64_t carry = 0;
    for (size_t i = 0; i < n; i++) {
        pymr_wide sum = (pymr_wide)x[i] * factor + to[i] + carry;
        to[i] = (uint64_t)sum;
        carry = (uint64_t)(sum >> 64);
    }
    to[n] = carry;
}

PYMR_INLINE void subtract(uint64_t *from, const uint64_t *x, size_t n) {
    bool borrow = false;
    for (size_t i = 0; i < n; i++) {
        pymr_wide difference = (pymr_wide)from[i] - x[i] - borrow;
        from[i] = (uint64_t)difference;
        borrow = difference >> 127;
    }
}

/* bits * 2^exponent, and a little more if it is inexact. The top bit is set, unless it is zero. */
typedef struct {
    pymr_wide bits;
    int exponent;
    bool is_inexact;
} leading_bits;

PYMR_INLINE size_t used_limbs(const uint64_t *limbs, size_t n) {
    while (n && !limbs[n - 1])
        n--;
    return n;
}

PYMR_INLINE leading_bits leading_of(const uint64_t *limbs, size_t n, int exponent) {
    if (!(n = used_limbs(limbs, n)))
        return (leading_bits){0};
    int shift = __builtin_clzll(limbs[n - 1]);
    uint64_t second = n > 1 ? limbs[n - 2] : 0, third = n > 2 ? limbs[n - 3] : 0;
    pymr_wide bits = ((pymr_wide)limbs[n - 1] << 64 | second) << shift | third >> 1 >> (63 - shift);
    return (leading_bits){bits, exponent + 64 * ((int)n - 2) - shift,
                          third << shift || (n > 3 && used_limbs(limbs, n - 3))};
}

PYMR_INLINE bool divide_with_remainder(uint64_t *limbs, size_t n, uint64_t divisor) {
    uint64_t remainder = 0;
    while (n--) {
        uint64_t quotient = (uint64_t)(((pymr_wide)remainder << 64 | limbs[n]) / divisor);
        remainder = limbs[n] - quotient * divisor;
        limbs[n] = quotient;
    }
    return remainder;
}

/* limbs * 2^exponent / (divisor * other_divisor) */
PYMR_INLINE leading_bits quotient_of(const uint64_t *limbs, size_t n, int exponent,
                                     uint64_t divisor, uint64_t other_divisor) {
    uint64_t top[5], both;
    bool divides_twice = __builtin_mul_overflow(divisor, other_divisor, &both);
    size_t kept = divides_twice ? 5 : 4; /* so that 128 bits are left */
    if (!(n = used_limbs(limbs, n)))
        return (leading_bits){0};
    for (size_t i = 0; i < kept; i++)
        top[i] = n + i >= kept ? limbs[n + i - kept] : 0;
    bool is_inexact = n > kept && used_limbs(limbs, n - kept);
    is_inexact |= divide_with_remainder(top, kept, divides_twice ? divisor : both);
    if (divides_twice)
        is_inexact |= divide_with_remainder(top, kept, other_divisor);
    leading_bits quotient = leading_of(top, kept, exponent + 64 * ((int)n - (int)kept));
    quotient.is_inexact |= is_inexact;
    return quotient;
}

/* Only its first 56 bits are found, which is enough to round it. */
PYMR_INLINE leading_bits root_of(leading_bits x) {
    if (!x.bits)
        return x;
    int dropped = 16 + (x.exponent & 1);
    pymr_wide square = x.bits >> dropped;
    double guess = sqrt((double)(int64_t)(square >> 50) * 0x1p50);
    uint64_t root = (uint64_t)(int64_t)guess;
    /* One step of Newton's method, offset so that the cast rounds down. */
    double step = (double)(int64_t)(square - (pymr_wide)root * root) / (2 * guess);
    root += (uint64_t)(int64_t)(step + 64) - 64;
    while ((pymr_wide)root * root > square)
        root--;
    while ((pymr_wide)(root + 1) * (root + 1) <= square)
        root++;
    leading_bits found = leading_of(&root, 1, (x.exponent + dropped) / 2);
    found.is_inexact = x.is_inexact || (pymr_wide)root * root << dropped != x.bits;
    return found;
}

/* To the nearest double, and a tie to the even one. */
PYMR_INLINE double rounded(leading_bits x) {
    int top = x.exponent + 127, below_normal = top < -1022 ? -1022 - top : 0;
    if (!x.bits || below_normal > 53)
        return 0;
    if (top > 1023)
        return INFINITY;
    uint64_t high = (uint64_t)(x.bits >> 64), halves = high >> (10 + below_normal);
    bool has_more = x.is_inexact | ((uint64_t)x.bits != 0) | (high << (54 - below_normal) != 0);
    uint64_t mantissa = (halves + (has_more | (halves >> 1 & 1))) >> 1;
    return pymr_float_of(((uint64_t)(top + below_normal + 1022) << 52) + mantissa);
}

#endif
