/* Calls a distribution's function, with a bit generator that draws from one of our generators. */
#include "distributions.h"

static uint64_t pcg_word(void *generator) { return pymr_numpy_word(generator, false); }
static uint32_t pcg_half(void *generator) { return pymr_numpy_half(generator, false); }
static double pcg_fraction(void *generator) { return pymr_numpy_fraction(generator, false); }
static uint64_t twister_word(void *generator) { return pymr_numpy_word(generator, true); }
static uint32_t twister_half(void *generator) { return pymr_numpy_half(generator, true); }
static double twister_fraction(void *generator) { return pymr_numpy_fraction(generator, true); }

enum { FEWEST_IN_BULK = 8 };

typedef pymr_bit_generator *source;

/* Room, and to spare, for the `binomial_t` in which NumPy keeps what it worked out from n and p. */
static _Thread_local uint64_t binomial_setup[64];

static uint64_t call(const pymr_distribution *distribution, source bits, uint64_t first,
                     uint64_t second, uint64_t third) {
    void (*f)(void) = distribution->function;
    double a = pymr_real_of(first), b = pymr_real_of(second), c = pymr_real_of(third);
    switch (distribution->signature) {
    case PYMR_REAL_OF_0:
        return pymr_bits_of(((double (*)(source))f)(bits));
    case PYMR_REAL_OF_1:
        return pymr_bits_of(((double (*)(source, double))f)(bits, a));
    case PYMR_REAL_OF_2:
        return pymr_bits_of(((double (*)(source, double, double))f)(bits, a, b));
    case PYMR_REAL_OF_3:
        return pymr_bits_of(((double (*)(source, double, double, double))f)(bits, a, b, c));
    case PYMR_SINGLE_OF_0:
        return pymr_bits_of(((float (*)(source))f)(bits));
    case PYMR_COUNT_OF_1:
        return (uint64_t)((int64_t (*)(source, double))f)(bits, a);
    case PYMR_COUNT_OF_2:
        return (uint64_t)((int64_t (*)(source, double, double))f)(bits, a, b);
    case PYMR_BINOMIAL:
        return (uint64_t)((int64_t (*)(source, double, int64_t, void *))f)(bits, b, (int64_t)first,
                                                                           binomial_setup);
    default:
        return (uint64_t)((int64_t (*)(source, int64_t, int64_t, int64_t))f)(
            bits, (int64_t)first, (int64_t)second, (int64_t)third);
    }
}

pymr_drawn pymr_numpy_draw(pymr_heap *heap, pymr_generator *generator,
                           const pymr_distribution *distribution, uint64_t first, uint64_t second,
                           uint64_t third) {
    (void)heap;
    pymr_bit_generator bits = {generator, pcg_word, pcg_half, pcg_fraction, NULL};
    if (distribution->is_legacy)
        bits = (pymr_bit_generator){generator, twister_word, twister_half, twister_fraction, NULL};
    return (pymr_drawn){1, call(distribution, &bits, first, second, third)};
}

void pymr_numpy_halves(pymr_generator *generator, bool is_legacy, uint32_t *restrict out,
                       int64_t count) {
    const uint32_t *end = out + count;
    if (!is_legacy && count >= FEWEST_IN_BULK) {
        uint64_t words[PYMR_BLOCK_WORDS / 2];
        if (generator->head.has_uint32)
            *out++ = pymr_pcg_half(&generator->head);
        int64_t size = (end - out) / 2;
        pymr_pcg_words(&generator->head, words, size);
        generator->head.uinteger = words[size - 1] >> 32;
        /* The low half of a word comes first, as it does in memory. */
        __builtin_memcpy(out, words, (size_t)size * sizeof *words);
        out += 2 * size;
    } else if (is_legacy && generator->head.position + count <= PYMR_TWISTER_WORDS) {
        __builtin_memcpy(out, generator->tempered + generator->head.position,
                         (size_t)count * sizeof *out);
        generator->head.position += count;
        return;
    }
    while (out < end)
        *out++ = pymr_numpy_half(generator, is_legacy);
}

PYMR_INLINE void pcg_fractions_body(pymr_pcg *pcg, double *out, int64_t count) {
    uint64_t words[PYMR_BLOCK_WORDS];
    for (; count > 0; count -= PYMR_BLOCK_WORDS, out += PYMR_BLOCK_WORDS) {
        int64_t size = count < PYMR_BLOCK_WORDS ? count : PYMR_BLOCK_WORDS;
        pymr_pcg_words(pcg, words, size);
        for (int64_t i = 0; i < size; i++)
            out[i] = pymr_pcg_fraction(words[i]);
    }
}
PYMR_SPECIALIZE(pcg_fractions, (pymr_pcg * pcg, double *out, int64_t count), (pcg, out, count))

int64_t pymr_numpy_fill_fractions(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                                  double *out, int64_t count) {
    (void)heap;
    if (is_legacy)
        for (int64_t i = 0; i < count; i++)
            out[i] = pymr_twister_double(generator);
    else
        pcg_fractions(&generator->head, out, count);
    return 1;
}
