/* MT19937, as Python and NumPy use it. This is not part of the library's interface.
 *
 * All the words of a key are tempered at once, so a draw is one load.
 */
#ifndef PYMR_TWISTER_H
#define PYMR_TWISTER_H

#include "generator.h"

/* cdef: begin */

/* The reference's init_genrand and init_by_array. Seeding drops a cached normal, and gives 1. */
int64_t pymr_twister_seed_word(pymr_heap *heap, pymr_generator *generator, uint64_t seed);
int64_t pymr_twister_seed_array(pymr_heap *heap, pymr_generator *generator, const uint32_t *words,
                                int64_t count);
/* random.Random.seed(seed). It gives 0 for long text, and for a str that may have surrogates. */
int64_t pymr_twister_seed_text(pymr_heap *heap, pymr_generator *generator, pymr_str seed);
int64_t pymr_twister_seed_int(pymr_heap *heap, pymr_generator *generator, uint64_t seed);

/* Random.seed(int.from_bytes(entropy)), and RandomState.seed(np.frombuffer(entropy, "<u4")) */
void pymr_twister_reseed(pymr_generator *generator, const uint8_t *entropy);
void pymr_twister_reseed_legacy(pymr_generator *generator, const uint8_t *entropy);

/* For a key that has been filled from outside. */
void pymr_twister_load(pymr_generator *generator);

/* The next word or two, the first in the low half, where the key may not have that many left. */
uint64_t pymr_twister_draw(pymr_generator *generator, int64_t count);
/* The next word that is less than `limit`. */
uint64_t pymr_twister_draw_below(pymr_generator *generator, uint64_t limit);

/* cdef: end */

void pymr_twister_refill(pymr_generator *generator);

static inline uint32_t pymr_twister_next(pymr_generator *generator) {
    if (generator->head.position >= PYMR_TWISTER_WORDS)
        pymr_twister_refill(generator);
    return generator->tempered[generator->head.position++];
}

static inline double pymr_twister_double(pymr_generator *generator) {
    int64_t high = pymr_twister_next(generator) >> 5, low = pymr_twister_next(generator) >> 6;
    return (double)(high << 26 | low) * 0x1p-53;
}

#endif
