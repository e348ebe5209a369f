/* The C library as the oracle for reading and writing numbers. */
#ifndef NAIVE_NUMBERS_H
#define NAIVE_NUMBERS_H

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "strings/parsing.h"
#include "strings/writing.h"

enum { LONGEST_NUMBER = 4096 };

static inline bool is_same_double(double a, double b) {
    return isnan(a) ? isnan(b) : !memcmp(&a, &b, sizeof a);
}

/* Without its underscores and trailing spaces. False if C would not read it as Python does. */
static inline bool as_c_text(const char *text, size_t size, char *out) {
    while (size && memchr(" \t\n\v\f\r", text[size - 1], 6))
        size--;
    for (size_t i = 0; i < size; i++) {
        bool is_between_digits =
            i && i + 1 < size && pymr_is_digit(text[i - 1]) && pymr_is_digit(text[i + 1]);
        if (memchr("xX(", text[i], 4))
            return false;
        if (text[i] != '_' || !is_between_digits)
            *out++ = text[i];
    }
    *out = '\0';
    return size > 0;
}

static inline bool reads_as_strtod(const char *text, size_t size) {
    char plain[LONGEST_NUMBER], *stop = plain;
    double found = 0, wanted = as_c_text(text, size, plain) ? strtod(plain, &stop) : 0;
    pymr_parsing parsing = pymr_parse_float(text, text + size, &found);
    if (stop == plain || *stop)
        return parsing == PYMR_MALFORMED;
    return parsing == PYMR_PARSED && is_same_double(found, wanted);
}

static inline bool reads_as_strtoll(const char *text, size_t size) {
    char plain[LONGEST_NUMBER], *stop = plain;
    errno = 0;
    int64_t found = 0, wanted = as_c_text(text, size, plain) ? strtoll(plain, &stop, 10) : 0;
    pymr_parsing parsing = pymr_parse_int(text, text + size, 10, &found);
    if (stop == plain || *stop)
        return parsing == PYMR_MALFORMED;
    if (parsing == PYMR_UNDECIDED)
        return errno || size > 640;
    return parsing == PYMR_PARSED && !errno && found == wanted;
}

static inline bool writes_as_snprintf(double x, char type, int precision) {
    char found[PYMR_LONGEST_FLOAT + 1], wanted[PYMR_LONGEST_FLOAT + 1];
    *pymr_put_magnitude(found, x, type, precision, false) = '\0';
    snprintf(wanted, sizeof wanted,
             type == 'e'   ? "%.*e"
             : type == 'f' ? "%.*f"
                           : "%.*g",
             precision, fabs(x));
    return !strcmp(found, wanted);
}

static inline bool writes_its_digits(int64_t number) {
    char found[PYMR_LONGEST_REPR + 1], wanted[PYMR_LONGEST_REPR + 1];
    *pymr_put_int(found, number) = '\0';
    snprintf(wanted, sizeof wanted, "%lld", (long long)number);
    return !strcmp(found, wanted) && reads_as_strtoll(found, strlen(found));
}

/* It reads back, one digit fewer does not, and it is the nearest of its length if that does. */
static inline bool has_shortest_repr(double x) {
    char found[PYMR_LONGEST_REPR + 1], other[64];
    *pymr_put_float(found, x) = '\0';
    if (!is_same_double(strtod(found, NULL), x) || !reads_as_strtod(found, strlen(found)))
        return false;
    if (!isfinite(x) || x == 0)
        return true;
    pymr_decimal digits;
    pymr_shortest(fabs(x), &digits);
    int count = digits.count > 17 ? 17 : digits.count;
    snprintf(other, sizeof other, "%.*e", count - 2, x);
    if (count > 1 && strtod(other, NULL) == x)
        return false;
    snprintf(other, sizeof other, "%.*e", count - 1, fabs(x));
    return strtod(other, NULL) != fabs(x) ||
           (*other == *digits.digits && !memcmp(other + 2, digits.digits + 1, (size_t)count - 1));
}

#endif
