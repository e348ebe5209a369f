#include "wide.h"

#include <string.h>

void pymr_wide_divide(void *operands) {
    __extension__ __int128 pair[2];
    memcpy(pair, operands, sizeof pair);
    /* The one quotient that overflows would trap. It wraps instead, and is too large to be kept. */
    __extension__ __int128 quotient =
        pair[1] == -1 ? (__int128)-(unsigned __int128)pair[0] : pair[0] / pair[1];
    __extension__ __int128 remainder = pair[1] == -1 ? 0 : pair[0] - quotient * pair[1];
    int rounded_up = remainder != 0 && (remainder < 0) != (pair[1] < 0);
    pair[0] = quotient - rounded_up;
    pair[1] = remainder + (rounded_up ? pair[1] : 0);
    memcpy(operands, pair, sizeof pair);
}
