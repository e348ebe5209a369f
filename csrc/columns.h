/* Reads a typed column a block at a time, so that a kernel needs one loop and not eleven. */
#ifndef PYMR_COLUMNS_H
#define PYMR_COLUMNS_H

#include "pymr.h"
#include "specialize.h"

static inline bool pymr_is_float(pymr_type type) {
    return type == PYMR_FLOAT32 || type == PYMR_FLOAT64;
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

#endif
