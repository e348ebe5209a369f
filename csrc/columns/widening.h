/* Reads a typed column a block at a time, so that a kernel needs one loop and not eleven. */
#ifndef PYMR_WIDENING_H
#define PYMR_WIDENING_H

#include <string.h>

#include "../pymr_columns.h"
#include "../specialize.h"

static inline bool pymr_is_float(pymr_type type) {
    return type == PYMR_FLOAT32 || type == PYMR_FLOAT64;
}

static inline bool pymr_is_type(pymr_type type) { return (unsigned)type <= PYMR_FLOAT64; }

static inline size_t pymr_width_of(pymr_type type) {
    static const unsigned char widths[] = {[PYMR_BOOL] = 1,    [PYMR_INT8] = 1,   [PYMR_INT16] = 2,
                                           [PYMR_INT32] = 4,   [PYMR_INT64] = 8,  [PYMR_UINT8] = 1,
                                           [PYMR_UINT16] = 2,  [PYMR_UINT32] = 4, [PYMR_UINT64] = 8,
                                           [PYMR_FLOAT32] = 4, [PYMR_FLOAT64] = 8};
    return widths[type];
}

/* The type of 8 bytes that a value is widened to. */
static inline pymr_type pymr_widened(pymr_type type) {
    return pymr_is_float(type) ? PYMR_FLOAT64 : type == PYMR_UINT64 ? type : PYMR_INT64;
}

PYMR_INLINE uint64_t pymr_bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

PYMR_INLINE double pymr_float_of(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Turns a widened value's bits into a code that compares as the value does, and back again. */
PYMR_INLINE int64_t pymr_code_of(int64_t bits, pymr_type widened) {
    return widened == PYMR_FLOAT64  ? bits ^ (bits >> 63 & INT64_MAX)
           : widened == PYMR_UINT64 ? bits ^ INT64_MIN
                                    : bits;
}

#define PYMR_WIDEN(tag, stored)                                                                    \
    case tag:                                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            room[i] = ((const stored *)column)[begin + i];                                         \
        return room

/* `count` integers from `begin`: in place if they have 64 bits, and otherwise widened into `room`.
 * Those of PYMR_UINT64 keep their bits. */
PYMR_INLINE const int64_t *pymr_integers(const void *column, pymr_type type, size_t begin,
                                         size_t count, int64_t *restrict room) {
    switch (type) {
        PYMR_WIDEN(PYMR_INT8, int8_t);
        PYMR_WIDEN(PYMR_INT16, int16_t);
        PYMR_WIDEN(PYMR_INT32, int32_t);
        PYMR_WIDEN(PYMR_UINT8, uint8_t);
        PYMR_WIDEN(PYMR_UINT16, uint16_t);
        PYMR_WIDEN(PYMR_UINT32, uint32_t);
    case PYMR_BOOL:
        for (size_t i = 0; i < count; i++)
            room[i] = ((const uint8_t *)column)[begin + i] != 0;
        return room;
    default:
        return (const int64_t *)column + begin;
    }
}

/* The same for a column of floats. */
PYMR_INLINE const double *pymr_floats(const void *column, pymr_type type, size_t begin,
                                      size_t count, double *restrict room) {
    switch (type) {
        PYMR_WIDEN(PYMR_FLOAT32, float);
    default:
        return (const double *)column + begin;
    }
}

#undef PYMR_WIDEN

/* The bits of a widened value of any type. */
typedef int64_t __attribute__((may_alias)) pymr_bits;

/* Either of the two. */
PYMR_INLINE const pymr_bits *pymr_words_of(const void *column, pymr_type type, size_t begin,
                                           size_t count, pymr_number *room) {
    if (pymr_is_float(type))
        return (const pymr_bits *)pymr_floats(column, type, begin, count, &room->as_float);
    return pymr_integers(column, type, begin, count, &room->as_int);
}

/* column[row] = a value that was widened from `type`. */
PYMR_INLINE void pymr_store(void *column, pymr_type type, size_t row, int64_t bits) {
    size_t width = pymr_width_of(type);
    if (width == 8)
        ((pymr_bits *)column)[row] = bits;
    else if (type == PYMR_FLOAT32)
        ((float *)column)[row] = (float)pymr_float_of((uint64_t)bits);
    else if (width == 4)
        ((uint32_t *)column)[row] = (uint32_t)bits;
    else if (width == 2)
        ((uint16_t *)column)[row] = (uint16_t)bits;
    else
        ((uint8_t *)column)[row] = (uint8_t)bits;
}

#endif
