/* Integers in a range. RandomState masks a draw and rejects it if it is too large. Generator scales
 * it, and rejects those that would be one too many for their result (Lemire, 2019). */
#include "distributions.h"

/* Whether a draw of `bits` bits, which are at most 32, gives a result. */
PYMR_INLINE bool accepts(uint64_t draw, int bits, bool is_legacy, uint64_t most, uint64_t *result) {
    if (is_legacy)
        return (*result = draw & pymr_mask_over(most)) <= most;
    uint64_t scaled = draw * (most + 1), all = (uint64_t)1 << bits, rest = scaled & (all - 1);
    *result = scaled >> bits;
    return __builtin_expect(rest > most, 1) || rest >= all % (most + 1);
}

static uint64_t wide_integer(pymr_generator *generator, bool is_legacy, uint64_t most) {
    for (;;) {
        uint64_t word = pymr_numpy_word(generator, is_legacy);
        if (is_legacy || most == UINT64_MAX) {
            if ((word &= pymr_mask_over(most)) <= most)
                return word;
            continue;
        }
        pymr_uint128 scaled = (pymr_uint128)word * (most + 1);
        if ((uint64_t)scaled > most || (uint64_t)scaled >= ~most % (most + 1))
            return (uint64_t)(scaled >> 64);
    }
}

PYMR_INLINE uint64_t integer(pymr_generator *generator, bool is_legacy, uint64_t most) {
    uint64_t result = 0;
    if (most > UINT32_MAX)
        return wide_integer(generator, is_legacy, most);
    while (most && !accepts(pymr_numpy_half(generator, is_legacy), 32, is_legacy, most, &result))
        continue;
    return result;
}

pymr_drawn pymr_numpy_integer(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                              uint64_t most) {
    (void)heap;
    return (pymr_drawn){1, is_legacy ? integer(generator, true, most)
                                     : integer(generator, false, most)};
}

/* Uses both halves of each word, and so leaves the last result or two to the caller. */
PYMR_INLINE void fill_from_pcg_body(pymr_pcg *pcg, uint64_t least, uint32_t range, uint64_t **next,
                                    uint64_t *end) {
    uint64_t words[PYMR_BLOCK_WORDS], *out = *next;
    uint32_t threshold = -range % range;
    while (end - out >= 2) {
        int64_t size = (end - out) / 2 < PYMR_BLOCK_WORDS ? (end - out) / 2 : PYMR_BLOCK_WORDS;
        pymr_pcg_words(pcg, words, size);
        pcg->uinteger = words[size - 1] >> 32;
        uint64_t rejections = 0;
        for (int64_t i = 0; i < size; i++) {
            uint64_t low = (words[i] & UINT32_MAX) * range, high = (words[i] >> 32) * range;
            out[2 * i] = least + (low >> 32);
            out[2 * i + 1] = least + (high >> 32);
            rejections |= ((low & UINT32_MAX) - threshold) | ((high & UINT32_MAX) - threshold);
        }
        const uint64_t *results = out;
        if (rejections >> 63)
            for (int64_t i = 0; i < 2 * size; i++) {
                *out = results[i];
                out += (uint32_t)(words[i / 2] >> i % 2 * 32) * range >= threshold;
            }
        else
            out += 2 * size;
    }
    *next = out;
}
PYMR_SPECIALIZE(fill_from_pcg,
                (pymr_pcg * pcg, uint64_t least, uint32_t range, uint64_t **next, uint64_t *end),
                (pcg, least, range, next, end))

int64_t pymr_numpy_fill_integers(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                                 uint64_t least, uint64_t most, uint64_t *out, int64_t count) {
    (void)heap;
    uint64_t *end = out + count, result;
    bool takes_halves = most && most < UINT32_MAX;
    while (out < end) {
        if (!takes_halves) {
            *out++ = least + integer(generator, is_legacy, most);
        } else if (!is_legacy && !generator->head.has_uint32 && end - out >= 2) {
            fill_from_pcg(&generator->head, least, (uint32_t)most + 1, &out, end);
        } else {
            /* Without a branch, which a mask's rejections would make hard to predict. */
            bool is_kept =
                accepts(pymr_numpy_half(generator, is_legacy), 32, is_legacy, most, &result);
            *out = least + result;
            out += is_kept;
        }
    }
    return 1;
}

int64_t pymr_numpy_fill_narrow(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                               uint64_t least, uint64_t most, uint64_t *out, int64_t count,
                               int64_t bits) {
    (void)heap;
    uint64_t spare = 0, spare_bits = 0, result = 0, mask = ((uint64_t)1 << bits) - 1;
    for (uint64_t *end = out + count; out < end; spare >>= bits, spare_bits -= (uint64_t)bits) {
        if (most && !spare_bits) {
            spare = pymr_numpy_half(generator, is_legacy);
            spare_bits = 32;
        }
        bool is_kept = !most || accepts(spare & mask, (int)bits, is_legacy, most, &result);
        *out = least + result;
        out += is_kept;
    }
    return 1;
}
