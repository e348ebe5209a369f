/* The innermost loops of sums.c, for floats and for doubles. */
#ifndef PYMR_SUM_LOOPS_H
#define PYMR_SUM_LOOPS_H

#include "../columns/widening.h"
#include "pairwise.h"
#include "reductions.h"

#define CAST_FROM(tag, stored, T, result)                                                          \
    case tag:                                                                                      \
        for (int64_t i = 0; i < count; i++) {                                                      \
            stored x;                                                                              \
            memcpy(&x, data + i * stride, sizeof x);                                               \
            room[i] = (T)(result);                                                                 \
        }                                                                                          \
        break

#define DEFINE_LOOPS(T)                                                                            \
    typedef T vector_##T __attribute__((vector_size(16)));                                         \
    typedef T unaligned_##T __attribute__((aligned(1), may_alias));                                \
                                                                                                   \
    PYMR_INLINE T term_##T(const char *data, bool deviates, T centre) {                            \
        T x = *(const unaligned_##T *)data;                                                        \
        return deviates ? (x - centre) * (x - centre) : x;                                         \
    }                                                                                              \
                                                                                                   \
    PYMR_INLINE T block_##T(const char *data, int64_t count, int64_t stride, bool deviates,        \
                            T centre) {                                                            \
        enum { LANES = sizeof(vector_##T) / sizeof(T), VECTORS = ACCUMULATORS / LANES };           \
        T sum = 0;                                                                                 \
        if (count >= ACCUMULATORS) {                                                               \
            vector_##T sums[VECTORS] = {0};                                                        \
            for (; count >= ACCUMULATORS; count -= ACCUMULATORS)                                   \
                for (int i = 0; i < VECTORS; i++, data += LANES * stride) {                        \
                    vector_##T x;                                                                  \
                    if (stride == sizeof(T))                                                       \
                        memcpy(&x, data, sizeof x);                                                \
                    else                                                                           \
                        for (int lane = 0; lane < LANES; lane++)                                   \
                            x[lane] = term_##T(data + lane * stride, false, 0);                    \
                    sums[i] += deviates ? (x - centre) * (x - centre) : x;                         \
                }                                                                                  \
            T r[ACCUMULATORS];                                                                     \
            memcpy(r, sums, sizeof r);                                                             \
            sum = ((r[0] + r[1]) + (r[2] + r[3])) + ((r[4] + r[5]) + (r[6] + r[7]));               \
        }                                                                                          \
        for (int64_t i = 0; i < (count & (ACCUMULATORS - 1)); i++)                                 \
            sum += term_##T(data + i * stride, deviates, centre);                                  \
        return sum;                                                                                \
    }                                                                                              \
                                                                                                   \
    /* It starts from 0.0, not NumPy's -0.0, which the total's own 0.0 would absorb. */            \
    PYMR_INLINE T sum_block_##T(const char *data, int64_t count, int64_t stride, bool deviates,    \
                                T centre) {                                                        \
        if (stride == sizeof(T))                                                                   \
            return deviates ? block_##T(data, count, sizeof(T), true, centre)                      \
                            : block_##T(data, count, sizeof(T), false, 0);                         \
        return deviates ? block_##T(data, count, stride, true, centre)                             \
                        : block_##T(data, count, stride, false, 0);                                \
    }                                                                                              \
                                                                                                   \
    PYMR_INLINE void add_row_##T##_body(T *restrict out, const T *centres, int64_t out_stride,     \
                                        const char *data, int64_t count, int64_t stride) {         \
        if (stride != sizeof(T) || out_stride != 1)                                                \
            for (int64_t i = 0; i < count; i++)                                                    \
                out[i * out_stride] +=                                                             \
                    term_##T(data + i * stride, centres, centres ? centres[i * out_stride] : 0);   \
        else if (centres)                                                                          \
            for (int64_t i = 0; i < count; i++)                                                    \
                out[i] += term_##T(data + i * (int64_t)sizeof(T), true, centres[i]);               \
        else                                                                                       \
            for (int64_t i = 0; i < count; i++)                                                    \
                out[i] += term_##T(data + i * (int64_t)sizeof(T), false, 0);                       \
    }                                                                                              \
                                                                                                   \
    PYMR_SPECIALIZE(add_row_##T,                                                                   \
                    (T *restrict out, const T *centres, int64_t out_stride, const char *data,      \
                     int64_t count, int64_t stride),                                               \
                    (out, centres, out_stride, data, count, stride))                               \
                                                                                                   \
    static void cast_##T(T *restrict room, const char *data, int64_t count, int64_t stride,        \
                         pymr_type type) {                                                         \
        switch (type) {                                                                            \
            CAST_FROM(PYMR_BOOL, uint8_t, T, x != 0);                                              \
            CAST_FROM(PYMR_INT8, int8_t, T, x);                                                    \
            CAST_FROM(PYMR_INT16, int16_t, T, x);                                                  \
            CAST_FROM(PYMR_INT32, int32_t, T, x);                                                  \
            CAST_FROM(PYMR_INT64, int64_t, T, x);                                                  \
            CAST_FROM(PYMR_UINT8, uint8_t, T, x);                                                  \
            CAST_FROM(PYMR_UINT16, uint16_t, T, x);                                                \
            CAST_FROM(PYMR_UINT32, uint32_t, T, x);                                                \
            CAST_FROM(PYMR_UINT64, uint64_t, T, x);                                                \
            CAST_FROM(PYMR_FLOAT32, float, T, x);                                                  \
            CAST_FROM(PYMR_FLOAT64, double, T, x);                                                 \
        }                                                                                          \
    }

DEFINE_LOOPS(float)
DEFINE_LOOPS(double)

#endif
