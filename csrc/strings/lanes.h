/* Sixteen bytes at a time, which every supported processor can do. Internal. */
#ifndef PYMR_LANES_H
#define PYMR_LANES_H

#include "../runtime/str.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { PYMR_LANES = 16 };

typedef uint8_t pymr_lanes __attribute__((vector_size(PYMR_LANES)));

PYMR_INLINE pymr_lanes pymr_load(const char *bytes) {
    pymr_lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/* A test leaves each lane all ones or all zeros. */
PYMR_INLINE pymr_lanes pymr_lanes_equal(pymr_lanes lanes, char byte) {
    return (pymr_lanes)(lanes == (uint8_t)byte);
}

PYMR_INLINE pymr_lanes pymr_lanes_within(pymr_lanes lanes, uint8_t first, uint8_t last) {
    return (pymr_lanes)(lanes - first <= (uint8_t)(last - first));
}

/* A bit for each lane that passed a test. */
PYMR_INLINE uint64_t pymr_mask(pymr_lanes passed) {
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_epi8((__m128i)passed);
#elif defined(__aarch64__)
    uint8x16_t bits =
        passed & (pymr_lanes){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
#else
    uint64_t mask = 0;
    for (int lane = 0; lane < PYMR_LANES; lane++)
        mask |= (uint64_t)(passed[lane] & 1) << lane;
    return mask;
#endif
}

/* The lowest `count` bits, or all of them. */
PYMR_INLINE uint64_t pymr_low_bits(size_t count) {
    return ((uint64_t)(count < 64) << count % 64) - 1;
}

PYMR_INLINE size_t pymr_lowest(uint64_t mask) { return (size_t)__builtin_ctzll(mask); }

#endif
