/* Lays out a number's digits, point and exponent. */
#include "writing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_PRECISION = 6, MOST_WHOLE_DIGITS_OF_A_REPR = 16, LEAST_POINT = -3 };

char *pymr_put_int(char *at, int64_t number) {
    *at = '-';
    return pymr_put_unsigned(at + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

char *pymr_put_float(char *at, double x) {
    *at = '-';
    return pymr_put_magnitude(at + (signbit(x) && !isnan(x)), x, 0, -1, false);
}

/* There are zeros before its first digit and after its last. */
static inline char *put_digits(char *at, const pymr_decimal *number, int start, int stop) {
    for (int i = start; i < stop; i++)
        *at++ = (unsigned)i < (unsigned)number->count ? number->digits[i] : '0';
    return at;
}

static char *put_fixed(char *at, const pymr_decimal *number, int point, int places,
                       bool keeps_point) {
    at = put_digits(at, number, point > 0 ? 0 : point - 1, point);
    if (places > 0 || keeps_point)
        *at++ = '.';
    return put_digits(at, number, point, point + places);
}

static char *put_scientific(char *at, const pymr_decimal *number, int places, bool keeps_point,
                            bool is_upper) {
    int exponent = number->point - 1;
    at = put_fixed(at, number, 1, places, keeps_point);
    *at++ = is_upper ? 'E' : 'e';
    *at++ = exponent < 0 ? '-' : '+';
    *at = '0';
    return pymr_put_unsigned(at + (abs(exponent) < 10), (uint64_t)abs(exponent));
}

char *pymr_put_magnitude(char *at, double x, char type, int precision, bool is_alternate) {
    bool is_upper = type >= 'A' && type <= 'Z', is_repr = !type && precision < 0;
    if (!isfinite(x)) {
        memcpy(at, isnan(x) ? (is_upper ? "NAN" : "nan") : (is_upper ? "INF" : "inf"), 3);
        return at + 3;
    }
    pymr_decimal number;
    x = fabs(x);
    precision = precision < 0 ? USUAL_PRECISION : precision;
    if (type == 'f' || type == 'F') {
        pymr_round_to_places(x, precision, &number);
        return put_fixed(at, &number, number.point, precision, is_alternate);
    }
    if (type == 'e' || type == 'E') {
        pymr_round_to_digits(x, precision + 1, &number);
        return put_scientific(at, &number, precision, is_alternate, is_upper);
    }
    precision += !precision;
    if (is_repr)
        pymr_shortest(x, &number);
    else
        pymr_round_to_digits(x, precision, &number);
    int shown = is_alternate && !is_repr ? precision : number.count;
    /* With no type, a whole number gains ".0", which counts as one of its digits. */
    int most_whole = is_repr ? MOST_WHOLE_DIGITS_OF_A_REPR : precision - !type;
    if (number.point < LEAST_POINT || number.point > most_whole)
        return put_scientific(at, &number, shown - 1, is_alternate, is_upper);
    int places = shown > number.point ? shown - number.point : !type;
    return put_fixed(at, &number, number.point, places, is_alternate);
}
