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
/* From the system's entropy. 0 if there is none. */
int64_t pymr_twister_seed_freshly(pymr_heap *heap, pymr_generator *generator);
/* random.Random.seed(seed). It gives 0 for long text, and for a str that may have surrogates. */
int64_t pymr_twister_seed_text(pymr_heap *heap, pymr_generator *generator, pymr_str seed);
int64_t pymr_twister_seed_int(pymr_heap *heap, pymr_generator *generator, uint64_t seed);

/* For a key that has been filled from outside. */
void pymr_twister_load(pymr_generator *generator);

/* The next word or two, the first in the low half, where the key may not have that many left. */
uint64_t pymr_twister_draw(pymr_generator *generator, int64_t count);
/* The next word that is less than `limit`. */
uint64_t pymr_twister_draw_below(pymr_generator *generator, uint64_t limit);

/* cdef: end */

void pymr_twister_refill(pymr_generator *generator);

/* ---- For those who seed ---- */

enum { PYMR_MOST_LANES = 16 };

/* Seeding by an array starts from this. */
extern uint32_t pymr_first_key[PYMR_TWISTER_WORDS];

/* The caller fills all of it. */
uint32_t *pymr_twister_key_to_seed(pymr_generator *generator);

/* Python seeds with the words of an int, from the lowest to the last that is not zero. */
static inline size_t pymr_words_in_int(const uint32_t *words, size_t count) {
    while (count > 1 && !words[count - 1])
        count--;
    return count;
}

/* init_by_array for several seeds at once. Both arrays have a row for each word. */
PYMR_INLINE void pymr_seed_lanes(uint32_t *restrict keys, const uint32_t *restrict words,
                                 uint32_t count, size_t lanes) {
    enum { WORDS = PYMR_TWISTER_WORDS };
    uint32_t last[PYMR_MOST_LANES], i = 1, j = 0;
    for (size_t word = 0; word < WORDS; word++)
        for (size_t lane = 0; lane < lanes; lane++)
            keys[word * lanes + lane] = pymr_first_key[word];
    memcpy(last, keys, lanes * sizeof *last);
    for (uint32_t steps = count > WORDS ? count : WORDS; steps; steps--) {
        uint32_t *row = keys + i * lanes;
#pragma GCC unroll 1
        for (size_t lane = 0; lane < lanes; lane++) {
            uint32_t mixed = (last[lane] ^ last[lane] >> 30) * 1664525u;
            row[lane] = last[lane] = (row[lane] ^ mixed) + (words[j * lanes + lane] + j);
        }
        i = i + 1 == WORDS ? 1 : i + 1;
        j = j + 1 == count ? 0 : j + 1;
    }
    for (int steps = WORDS - 1; steps; steps--) {
        uint32_t *row = keys + i * lanes;
#pragma GCC unroll 1
        for (size_t lane = 0; lane < lanes; lane++)
            row[lane] = last[lane] =
                (row[lane] ^ (last[lane] ^ last[lane] >> 30) * 1566083941u) - i;
        i = i + 1 == WORDS ? 1 : i + 1;
    }
    for (size_t lane = 0; lane < lanes; lane++)
        keys[lane] = 0x80000000u;
}

/* ---- For those who draw ---- */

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
