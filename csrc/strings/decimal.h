/* Between doubles and decimal digits, correctly rounded, whatever the C locale. */
#ifndef PYMR_DECIMAL_H
#define PYMR_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* No double has more decimal places than 1074, nor more digits before them than 309. */
    PYMR_MOST_PLACES = 1100,
    PYMR_LONGEST_FLOAT = PYMR_MOST_PLACES + 320,
    PYMR_LARGEST_EXACT_POWER = 22
};

static inline bool pymr_is_digit(char c) { return c >= '0' && c <= '9'; }

/* Appends a run of digits to `number`, which wraps past 19 of them. Gives the end of the run. */
static inline const char *pymr_add_digits(const char *at, const char *end, uint64_t *number) {
    for (; at < end && pymr_is_digit(*at); at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

/* `number` times 10 to the `exponent`. Both must be exact as doubles, so it rounds only once. */
static inline double pymr_scale_exactly(uint64_t number, int exponent) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    double exact = (double)(int64_t)number;
    return exponent > 0 ? exact * powers[exponent] : exact / powers[-exponent];
}

/* The same for any. False if it is too near a tie to tell quickly, or is not a normal double. */
bool pymr_scale(uint64_t number, int64_t exponent, double *value);

/* Writes up to 20 digits, and gives their end. */
char *pymr_put_unsigned(char *at, uint64_t number);

/* 0.DIGITS times 10 to the `point`, with no zero at either end. Zero has none, and a point of 1. */
typedef struct {
    int count, point;
    char digits[PYMR_LONGEST_FLOAT];
} pymr_decimal;

/* Each takes a finite `x` that is not negative. The fewest digits that read back as it: */
void pymr_shortest(double x, pymr_decimal *out);
/* Rounded to so many places, or significant digits, up to PYMR_MOST_PLACES. Ties go to even. */
void pymr_round_to_places(double x, int places, pymr_decimal *out);
void pymr_round_to_digits(double x, int digits, pymr_decimal *out);

#endif
