/* One table of powers of ten serves reading (after Eisel and Lemire), the shortest digits (after
 * Giulietti's Schubfach) and rounding. What its 128 bits cannot settle is left to the C library. */
#include "decimal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

enum {
    MOST_POWER = 342,
    /* Up to these, a power of ten fits the first word of its entry, and the whole entry. */
    EXACT_IN_A_WORD = 27,
    EXACT_IN_TWO_WORDS = 55,
    LIMBS = 32,
    FRACTION_BITS = 52,
    BIAS = 1075,
    MOST_QUICK_DIGITS = 18
};

/* The leading 128 bits of each, rounded down. */
static uint128 powers[2 * MOST_POWER + 1];

static uint128 leading_bits(const uint32_t *limbs) {
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    uint128 bits = 0;
    for (int i = 0; i < 4; i++)
        bits = bits << 32 | limbs[top - i];
    int zeros = __builtin_clz(limbs[top]);
    return bits << zeros | (uint64_t)limbs[top - 4] >> (32 - zeros);
}

/* Powers of five have the same bits. */
__attribute__((constructor)) static void fill_powers(void) {
    uint32_t rising[LIMBS] = {[4] = 1}, falling[LIMBS] = {[LIMBS - 1] = 1u << 31};
    for (int power = 0; power <= MOST_POWER; power++) {
        powers[MOST_POWER + power] = leading_bits(rising);
        powers[MOST_POWER - power] = leading_bits(falling);
        uint64_t carry = 0, rest = 0;
        for (int i = 0; i < LIMBS; i++) {
            carry = (carry >> 32) + (uint64_t)rising[i] * 5;
            rising[i] = (uint32_t)carry;
            rest = rest % 5 << 32 | falling[LIMBS - 1 - i];
            falling[LIMBS - 1 - i] = (uint32_t)(rest / 5);
        }
    }
}

/* Both are rounded down. */
static inline int log2_of_power_of_ten(int power) { return (power * 1741647) >> 19; }
static inline int log10_of_power_of_two(int power) { return (power * 1262611) >> 22; }

/* The leading two words of three. */
static inline uint128 product(uint128 wide, uint64_t word) {
    return (wide >> 64) * word + ((uint128)(uint64_t)wide * word >> 64);
}

/* `bits` times 2 to the `exponent`. The true value is less than two units above that. */
typedef struct {
    uint128 bits;
    int exponent;
    bool is_exact;
} estimate;

static inline estimate scaled(uint64_t number, int twos, int tens) {
    int zeros = __builtin_clzll(number);
    return (estimate){product(powers[MOST_POWER + tens], number << zeros),
                      twos - zeros + log2_of_power_of_ten(tens) - 63,
                      tens >= 0 && tens <= EXACT_IN_A_WORD};
}

/* Rounds away from 64 to 127 of its bits, unless it may lie on either side of a tie. */
static inline bool round_off(estimate value, int dropped, uint64_t *rounded) {
    uint128 half = (uint128)1 << (dropped - 1), rest = value.bits & (2 * half - 1);
    uint64_t kept = (uint64_t)(value.bits >> dropped);
    *rounded = kept + (rest + (kept & 1) > half);
    return value.is_exact || half - rest > 1;
}

bool pymr_scale(uint64_t number, int64_t exponent, double *value) {
    if (!number ||
        (number >> (FRACTION_BITS + 1) == 0 && llabs(exponent) <= PYMR_LARGEST_EXACT_POWER)) {
        *value = number ? pymr_scale_exactly(number, (int)exponent) : 0.0;
        return true;
    }
    if (llabs(exponent) > MOST_POWER)
        return false;
    estimate near = scaled(number, 0, (int)exponent);
    int dropped = 126 - FRACTION_BITS + (int)(near.bits >> 127);
    int biased = near.exponent + dropped + BIAS;
    uint64_t bits;
    if (biased < 1 || biased > 2046 || !round_off(near, dropped, &bits))
        return false;
    /* The leading bit, and any carry, add to the exponent. */
    bits += (uint64_t)(biased - 1) << FRACTION_BITS;
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* ---- Digits ---- */

static const uint64_t tens[] = {1u,
                                10u,
                                100u,
                                1000u,
                                10000u,
                                100000u,
                                1000000u,
                                10000000u,
                                100000000u,
                                1000000000u,
                                10000000000u,
                                100000000000u,
                                1000000000000u,
                                10000000000000u,
                                100000000000000u,
                                1000000000000000u,
                                10000000000000000u,
                                100000000000000000u,
                                1000000000000000000u,
                                10000000000000000000u};

#define PAIRS(tens)                                                                                \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

char *pymr_put_unsigned(char *at, uint64_t number) {
    static const char pairs[] = PAIRS("0") PAIRS("1") PAIRS("2") PAIRS("3") PAIRS("4") PAIRS("5")
        PAIRS("6") PAIRS("7") PAIRS("8") PAIRS("9");
    int guess = log10_of_power_of_two(64 - __builtin_clzll(number | 1));
    char *end = at + guess + ((number | 1) >= tens[guess]), *next = end;
    for (; number >= 100; number /= 100)
        memcpy(next -= 2, pairs + 2 * (number % 100), 2);
    *at = pairs[2 * number + (number < 10)];
    next[-1] = pairs[2 * number + 1];
    return end;
}

static void trim(pymr_decimal *out) {
    while (out->count && out->digits[out->count - 1] == '0')
        out->count--;
    if (!out->count)
        out->point = 1;
}

static void set_digits(pymr_decimal *out, uint64_t number, int exponent) {
    /* Most short decimals come with many zeros. */
    if (number % tens[8] == 0)
        number /= tens[8], exponent += 8;
    if (number % tens[4] == 0)
        number /= tens[4], exponent += 4;
    out->count = (int)(pymr_put_unsigned(out->digits, number) - out->digits);
    out->point = out->count + exponent;
    trim(out);
}

/* `x` is the result times 2 to the `*exponent`. */
static inline uint64_t significand_of(double x, int *exponent) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    int biased = (int)(bits >> FRACTION_BITS);
    *exponent = (biased ? biased : 1) - BIAS;
    return bits - ((uint64_t)(biased ? biased - 1 : 0) << FRACTION_BITS);
}

/* The leading word, made odd if it is inexact. */
static inline uint64_t sticky_product(uint128 wide, uint64_t word) {
    uint128 both = product(wide, word);
    return (uint64_t)(both >> 64) | ((uint64_t)both > 1);
}

void pymr_shortest(double x, pymr_decimal *out) {
    int twos;
    uint64_t binary = significand_of(x, &twos), is_odd = binary & 1;
    if (!binary) {
        set_digits(out, 0, 0);
        return;
    }
    /* Below a power of two, the next double is half as far. */
    bool is_lopsided = binary == (uint64_t)1 << FRACTION_BITS && twos > 1 - BIAS;
    int unit = is_lopsided ? (twos * 1262611 - 524031) >> 22 : log10_of_power_of_two(twos);
    int shift = twos + log2_of_power_of_ten(-unit) + 1;
    uint128 power = powers[MOST_POWER - unit] + (unit > 0 || -unit > EXACT_IN_TWO_WORDS);
    /* In quarters of 10 to the `unit`: x, and the ends of what reads back as x. */
    uint64_t middle = sticky_product(power, 4 * binary << shift);
    uint64_t low = sticky_product(power, (4 * binary - 2 + is_lopsided) << shift) + is_odd;
    uint64_t high = sticky_product(power, (4 * binary + 2) << shift) - is_odd;

    uint64_t below = middle / 4, coarse = below / 10;
    bool has_lower = low <= 40 * coarse, has_upper = 40 * (coarse + 1) <= high;
    if (coarse && has_lower != has_upper) {
        set_digits(out, coarse + has_upper, unit + 1);
        return;
    }
    has_lower = low <= 4 * below, has_upper = 4 * (below + 1) <= high;
    bool is_nearer_above = middle % 4 + below % 2 > 2;
    set_digits(out, below + (has_lower != has_upper ? has_upper : is_nearer_above), unit);
}

/* Reads "%.*e" or "%.*f" back, passing over whatever the locale has for a point. */
static void ask_the_library(double x, bool has_exponent, int places, pymr_decimal *out) {
    char text[PYMR_LONGEST_FLOAT + 32];
    snprintf(text, sizeof text, has_exponent ? "%.*e" : "%.*f", places, x);
    const char *at = text;
    for (out->count = 0; *at && *at != 'e'; at++)
        if (pymr_is_digit(*at) && (out->count || *at != '0'))
            out->digits[out->count++] = *at;
    out->point = out->count - places + (*at ? atoi(at + 1) : 0);
    trim(out);
}

/* The integer nearest to `x` times 10 to the `places`, if that fits and is sure. */
static inline bool round_quickly(double x, int places, uint64_t *rounded) {
    int twos;
    uint64_t binary = significand_of(x, &twos);
    *rounded = 0;
    if (!binary || places > MOST_POWER)
        return !binary;
    estimate near = scaled(binary, twos, places);
    if (-near.exponent > 128)
        return true;
    return -near.exponent > 64 && -near.exponent < 128 && round_off(near, -near.exponent, rounded);
}

void pymr_round_to_places(double x, int places, pymr_decimal *out) {
    uint64_t rounded;
    if (round_quickly(x, places, &rounded))
        set_digits(out, rounded, -places);
    else
        ask_the_library(x, false, places, out);
}

void pymr_round_to_digits(double x, int digits, pymr_decimal *out) {
    int twos;
    uint64_t binary = significand_of(x, &twos), rounded = 0;
    /* This may be one place too many. */
    int places = digits - 1 - log10_of_power_of_two(twos + 63 - __builtin_clzll(binary | 1));
    bool is_sure = digits <= MOST_QUICK_DIGITS && round_quickly(x, places, &rounded);
    if (is_sure && rounded >= tens[digits])
        is_sure = round_quickly(x, --places, &rounded);
    if (is_sure)
        set_digits(out, rounded, -places);
    else
        ask_the_library(x, true, digits - 1, out);
}
