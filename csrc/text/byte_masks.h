/* Tests 64 bytes at once, and gives a bit for each. Internal. */
#ifndef PYMR_BYTE_MASKS_H
#define PYMR_BYTE_MASKS_H

#include <stdint.h>
#include <string.h>

#include "../specialize.h"

enum { PYMR_MASK_BITS = 64 };

typedef struct {
    uint64_t (*equal)(const char *bytes, char value);
    uint64_t (*high)(const char *bytes); /* 0x80 and above */
} pymr_mask_functions;

static inline uint64_t pymr_high_plain(const char *bytes) {
    uint64_t mask = 0;
    for (unsigned at = 0; at < PYMR_MASK_BITS; at += 8) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        /* The product has the top bit of each byte in its own top byte. */
        mask |= (word & 0x8080808080808080u) * 0x0002040810204081u >> 56 << at;
    }
    return mask;
}

static inline uint64_t pymr_equal_plain(const char *bytes, char value) {
    char matches[PYMR_MASK_BITS];
    for (unsigned at = 0; at < PYMR_MASK_BITS; at++)
        matches[at] = (char)-(bytes[at] == value);
    return pymr_high_plain(matches);
}

/* Defines `static void name params` as `body(arguments..., masks)`, with the machine's best. */
#if defined(__x86_64__)
#include <immintrin.h>

#define PYMR_AVX2 __attribute__((target("avx2,popcnt")))
#define PYMR_AVX512 __attribute__((target("avx512bw,popcnt")))

PYMR_AVX2 static inline uint64_t pymr_top_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high)
                                                     << 32;
}

PYMR_AVX2 static inline uint64_t pymr_high_avx2(const char *bytes) {
    return pymr_top_bits(_mm256_loadu_si256((const void *)bytes),
                         _mm256_loadu_si256((const void *)(bytes + 32)));
}

PYMR_AVX2 static inline uint64_t pymr_equal_avx2(const char *bytes, char value) {
    __m256i all = _mm256_set1_epi8(value);
    return pymr_top_bits(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)bytes), all),
                         _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(bytes + 32)), all));
}

PYMR_AVX512 static inline uint64_t pymr_high_avx512(const char *bytes) {
    return _mm512_movepi8_mask(_mm512_loadu_si512(bytes));
}

PYMR_AVX512 static inline uint64_t pymr_equal_avx512(const char *bytes, char value) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(value));
}

#define PYMR_WITH_MASKS(name, params, body, ...)                                                   \
    PYMR_AVX512 static void name##_avx512 params {                                                 \
        body(__VA_ARGS__, (pymr_mask_functions){pymr_equal_avx512, pymr_high_avx512});             \
    }                                                                                              \
    PYMR_AVX2 static void name##_avx2 params {                                                     \
        body(__VA_ARGS__, (pymr_mask_functions){pymr_equal_avx2, pymr_high_avx2});                 \
    }                                                                                              \
    static void name params {                                                                      \
        if (__builtin_cpu_supports("avx512bw"))                                                    \
            name##_avx512(__VA_ARGS__);                                                            \
        else if (__builtin_cpu_supports("avx2"))                                                   \
            name##_avx2(__VA_ARGS__);                                                              \
        else                                                                                       \
            body(__VA_ARGS__, (pymr_mask_functions){pymr_equal_plain, pymr_high_plain});           \
    }
#else
#define PYMR_WITH_MASKS(name, params, body, ...)                                                   \
    static void name params {                                                                      \
        body(__VA_ARGS__, (pymr_mask_functions){pymr_equal_plain, pymr_high_plain});               \
    }
#endif

#endif
