/* Many words of PCG64 at once. Any number of its steps is one multiplication and one addition, so
 * each lane can leap over the states of the others. */
#include "pcg.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum { VECTOR = 8, VECTORS = 2, LANES = VECTOR * VECTORS, SCALAR_LANES = 2 };

typedef struct {
    pymr_uint128 multiplier, increment;
} leap;

/* `steps` is a power of two. */
PYMR_INLINE leap leap_of(const pymr_pcg *pcg, int steps) {
    pymr_uint128 multiplier = PYMR_PCG_MULTIPLIER, increments = 1;
    for (; steps > 1; steps /= 2) {
        increments *= multiplier + 1;
        multiplier *= multiplier;
    }
    return (leap){multiplier, increments * pymr_pcg_increment(pcg)};
}

/* This and the next take a positive number of rounds, each of which gives a word for each lane. */
static void scalar_rounds(pymr_pcg *pcg, uint64_t *restrict out, int64_t rounds) {
    leap by = leap_of(pcg, SCALAR_LANES);
    *out++ = pymr_pcg_word(pcg);
    pymr_uint128 first = pymr_pcg_state(pcg);
    *out++ = pymr_pcg_word(pcg);
    pymr_uint128 second = pymr_pcg_state(pcg);
    while (--rounds) {
        *out++ = pymr_pcg_output(first = first * by.multiplier + by.increment);
        *out++ = pymr_pcg_output(second = second * by.multiplier + by.increment);
    }
    pymr_pcg_set_state(pcg, second);
}

#if defined(__x86_64__)
#define WITH_AVX512 __attribute__((target("avx512f,avx512dq,bmi2")))

WITH_AVX512 PYMR_INLINE __m512i each(pymr_uint128 number, int shift) {
    return _mm512_set1_epi64((int64_t)(uint64_t)(number >> shift));
}

WITH_AVX512 PYMR_INLINE void advance(__m512i *low, __m512i *high, leap by) {
    /* The high word of the low words' product, from their halves. */
    __m512i upper = _mm512_srli_epi64(*low, 32), mask = each(UINT32_MAX, 0);
    __m512i least = _mm512_mul_epu32(*low, each(by.multiplier, 0));
    __m512i inner = _mm512_mul_epu32(upper, each(by.multiplier, 0)) + _mm512_srli_epi64(least, 32);
    __m512i outer = _mm512_mul_epu32(*low, each(by.multiplier, 32)) + (inner & mask);
    __m512i carried = _mm512_add_epi64(_mm512_mul_epu32(upper, each(by.multiplier, 32)),
                                       _mm512_srli_epi64(inner, 32) + _mm512_srli_epi64(outer, 32));
    __m512i crossed = _mm512_add_epi64(_mm512_mullo_epi64(*low, each(by.multiplier, 64)),
                                       _mm512_mullo_epi64(*high, each(by.multiplier, 0)));
    __m512i sum = _mm512_add_epi64(_mm512_add_epi64(crossed, each(by.increment, 64)), carried);
    *low =
        _mm512_add_epi64(_mm512_mullo_epi64(*low, each(by.multiplier, 0)), each(by.increment, 0));
    __mmask8 has_wrapped = _mm512_cmplt_epu64_mask(*low, each(by.increment, 0));
    *high = _mm512_mask_add_epi64(sum, has_wrapped, sum, each(1, 0));
}

WITH_AVX512 static void vector_rounds(pymr_pcg *pcg, uint64_t *restrict out, int64_t rounds) {
    uint64_t lows[LANES], highs[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        *out++ = pymr_pcg_word(pcg);
        lows[lane] = pcg->state_low;
        highs[lane] = pcg->state_high;
    }
    __m512i low[VECTORS], high[VECTORS];
    for (int i = 0; i < VECTORS; i++) {
        low[i] = _mm512_loadu_si512(lows + VECTOR * i);
        high[i] = _mm512_loadu_si512(highs + VECTOR * i);
    }
    leap by = leap_of(pcg, LANES);
    while (--rounds)
        for (int i = 0; i < VECTORS; i++, out += VECTOR) {
            advance(&low[i], &high[i], by);
            __m512i turn = _mm512_srli_epi64(high[i], 58);
            _mm512_storeu_si512(out, _mm512_rorv_epi64(low[i] ^ high[i], turn));
        }
    pcg->state_low = (uint64_t)low[VECTORS - 1][VECTOR - 1];
    pcg->state_high = (uint64_t)high[VECTORS - 1][VECTOR - 1];
}
#endif

void pymr_pcg_words(pymr_pcg *pcg, uint64_t *restrict out, int64_t count) {
    int64_t done = 0;
#if defined(__x86_64__)
    if (count >= 3 * LANES && __builtin_cpu_supports("avx512dq")) {
        vector_rounds(pcg, out, count / LANES);
        done = count - count % LANES;
    }
#endif
    if (count - done >= SCALAR_LANES)
        scalar_rounds(pcg, out + done, (count - done) / SCALAR_LANES);
    if (count % SCALAR_LANES)
        out[count - 1] = pymr_pcg_word(pcg);
}
