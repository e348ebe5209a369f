/* Draws from NumPy's generators: a Generator over PCG64 or, where `is_legacy`, a RandomState over
 * the Mersenne Twister. Parameters have been checked, and 0 means "bail out". Internal. */
#ifndef PYMR_DISTRIBUTIONS_H
#define PYMR_DISTRIBUTIONS_H

#include <stdbool.h>

#include "pcg.h"
#include "twister.h"

/* cdef: begin */

/* What a distribution's function takes after its bit generator, and what it gives. */
typedef enum {
    PYMR_REAL_OF_0, /* a double, of so many doubles */
    PYMR_REAL_OF_1,
    PYMR_REAL_OF_2,
    PYMR_REAL_OF_3,
    PYMR_SINGLE_OF_0, /* a float, which is passed on as a double */
    PYMR_COUNT_OF_1,  /* an int64_t, of so many doubles */
    PYMR_COUNT_OF_2,
    PYMR_BINOMIAL,
    PYMR_HYPERGEOMETRIC
} pymr_signature;

/* A function that NumPy exports, or one of legacy.h. */
typedef struct {
    void (*function)(void);
    pymr_signature signature;
    int32_t is_legacy;
} pymr_distribution;

/* The common case of a ziggurat, in which one word gives a draw. Some of its bits choose a layer,
 * and others are a magnitude. If that is below the layer's limit, the draw is magnitude * width. */
typedef struct {
    pymr_distribution distribution; /* for the other cases */
    int32_t layer_shift, layer_mask, magnitude_shift, magnitude_bits;
    int64_t limits[512];
    double widths[512];
} pymr_ziggurat;

typedef struct {
    int64_t is_done;
    uint64_t word;
} pymr_drawn;

/* The parameters are the bits of doubles, or integers, as the signature says. So is the result. */
pymr_drawn pymr_numpy_draw(pymr_heap *heap, pymr_generator *generator,
                           const pymr_distribution *distribution, uint64_t first, uint64_t second,
                           uint64_t third);
int64_t pymr_numpy_fill_fractions(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                                  double *out, int64_t count);

/* Finds the limits and the widths, by giving chosen words to the distribution's function. */
void pymr_ziggurat_survey(pymr_ziggurat *ziggurat);
/* The draw that starts with `word`, which the generator has just given. */
pymr_drawn pymr_ziggurat_finish(pymr_heap *heap, pymr_generator *generator,
                                const pymr_ziggurat *ziggurat, uint64_t word);
int64_t pymr_ziggurat_fill(pymr_heap *heap, pymr_generator *generator,
                           const pymr_ziggurat *ziggurat, double *out, int64_t count);

/* From 0 to `most`, as `integers` and `randint` draw them for a dtype of 32 or 64 bits. */
pymr_drawn pymr_numpy_integer(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                              uint64_t most);
int64_t pymr_numpy_fill_integers(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                                 uint64_t least, uint64_t most, uint64_t *out, int64_t count);
/* The same for a dtype of 1, 8 or 16 bits, of which one draw gives several. */
int64_t pymr_numpy_fill_narrow(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                               uint64_t least, uint64_t most, uint64_t *out, int64_t count,
                               int64_t bits);

/* Of `count` items of `size` bytes, which lie `stride` apart. */
int64_t pymr_numpy_shuffle(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                           char *items, int64_t count, int64_t stride, int64_t size);
/* choice(population, count, replace=False) */
int64_t pymr_numpy_sample(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                          int64_t population, int64_t *out, int64_t count);
/* choice(population, count, replace, p). This and the next check their probabilities. */
int64_t pymr_numpy_choose(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                          int64_t population, int64_t *out, int64_t count, int64_t replace,
                          const double *p);
/* `rows` draws of multinomial(trials, p). */
int64_t pymr_numpy_multinomial(pymr_heap *heap, pymr_generator *generator,
                               const pymr_distribution *binomial, int64_t trials, const double *p,
                               int64_t outcomes, int64_t *out, int64_t rows);
/* `rows` draws of dirichlet(alpha). */
int64_t pymr_numpy_dirichlet(pymr_heap *heap, pymr_generator *generator,
                             const pymr_distribution *gamma, const double *alpha, int64_t outcomes,
                             double *out, int64_t rows);

/* cdef: end */

/* NumPy's `bitgen_t`. */
typedef struct {
    void *state;
    uint64_t (*word)(void *);
    uint32_t (*half)(void *);
    double (*fraction)(void *);
    uint64_t (*raw)(void *);
} pymr_bit_generator;

/* The words that a bulk fill takes at a time. */
enum { PYMR_BLOCK_WORDS = 512 };

PYMR_INLINE uint32_t pymr_numpy_half(pymr_generator *generator, bool is_legacy) {
    return is_legacy ? pymr_twister_next(generator) : pymr_pcg_half(&generator->head);
}

PYMR_INLINE uint64_t pymr_numpy_word(pymr_generator *generator, bool is_legacy) {
    if (!is_legacy)
        return pymr_pcg_word(&generator->head);
    uint64_t high = pymr_twister_next(generator);
    return high << 32 | pymr_twister_next(generator);
}

PYMR_INLINE double pymr_numpy_fraction(pymr_generator *generator, bool is_legacy) {
    return is_legacy ? pymr_twister_double(generator)
                     : pymr_pcg_fraction(pymr_pcg_word(&generator->head));
}

/* So many of `pymr_numpy_half`, which are at most a block. */
void pymr_numpy_halves(pymr_generator *generator, bool is_legacy, uint32_t *out, int64_t count);

/* The least number of all ones that is no less than `most`, which is not 0. */
PYMR_INLINE uint64_t pymr_mask_over(uint64_t most) { return UINT64_MAX >> __builtin_clzll(most); }

PYMR_INLINE uint64_t pymr_bits_of(double real) {
    uint64_t bits;
    __builtin_memcpy(&bits, &real, sizeof bits);
    return bits;
}

PYMR_INLINE double pymr_real_of(uint64_t bits) {
    double real;
    __builtin_memcpy(&real, &bits, sizeof real);
    return real;
}

#endif
