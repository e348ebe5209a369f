/* NumPy's default bit generator, PCG64, and the SeedSequence that starts it. Internal. */
#ifndef PYMR_PCG_H
#define PYMR_PCG_H

#include "../specialize.h"
#include "generator.h"

/* cdef: begin */

/* These work on `head.seeds`. This adds an integer of the entropy or, after that, of the key. */
int64_t pymr_seeds_add(pymr_heap *heap, pymr_generator *generator, uint64_t number);
int64_t pymr_seeds_add_entropy(pymr_heap *heap, pymr_generator *generator);
int64_t pymr_seeds_end_entropy(pymr_heap *heap, pymr_generator *generator, int64_t may_spawn);
/* Makes a new `child` the next of SeedSequence.spawn. It gives 0 if the parent has no seeds. */
int64_t pymr_seeds_spawn(pymr_heap *heap, pymr_generator *parent, pymr_generator *child);

/* SeedSequence.generate_state(count), and PCG64(seed_sequence), from the four words of its pool. */
int64_t pymr_seeds_generate(pymr_heap *heap, const uint32_t *pool, uint32_t *out, int64_t count);
int64_t pymr_pcg_seed(pymr_heap *heap, pymr_generator *generator, const uint32_t *pool);
/* PCG64(np.frombuffer(entropy, "<u4")) */
void pymr_pcg_reseed(pymr_generator *generator, const pymr_stream *stream);

/* cdef: end */

__extension__ typedef unsigned __int128 pymr_uint128;

#define PYMR_PCG_MULTIPLIER ((pymr_uint128)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645)

typedef pymr_generator_head pymr_pcg;

PYMR_INLINE pymr_uint128 pymr_pcg_state(const pymr_pcg *pcg) {
    return (pymr_uint128)pcg->state_high << 64 | pcg->state_low;
}

PYMR_INLINE pymr_uint128 pymr_pcg_increment(const pymr_pcg *pcg) {
    return (pymr_uint128)pcg->increment_high << 64 | pcg->increment_low;
}

PYMR_INLINE void pymr_pcg_set_state(pymr_pcg *pcg, pymr_uint128 state) {
    pcg->state_low = (uint64_t)state;
    pcg->state_high = (uint64_t)(state >> 64);
}

PYMR_INLINE uint64_t pymr_pcg_output(pymr_uint128 state) {
    uint64_t high = (uint64_t)(state >> 64), folded = high ^ (uint64_t)state, turn = high >> 58;
    return folded >> turn | folded << (-turn & 63);
}

PYMR_INLINE uint64_t pymr_pcg_word(pymr_pcg *pcg) {
    pymr_uint128 state = pymr_pcg_state(pcg) * PYMR_PCG_MULTIPLIER + pymr_pcg_increment(pcg);
    pymr_pcg_set_state(pcg, state);
    return pymr_pcg_output(state);
}

/* The low half of a word, whose high half is left for the next call. */
PYMR_INLINE uint32_t pymr_pcg_half(pymr_pcg *pcg) {
    if (!(pcg->has_uint32 ^= 1))
        return (uint32_t)pcg->uinteger;
    uint64_t word = pymr_pcg_word(pcg);
    pcg->uinteger = word >> 32;
    return (uint32_t)word;
}

PYMR_INLINE double pymr_pcg_fraction(uint64_t word) {
    return (double)(int64_t)(word >> 11) * 0x1p-53;
}

/* Equivalent to: for (i = 0; i < count; i++) out[i] = pymr_pcg_word(pcg); */
void pymr_pcg_words(pymr_pcg *pcg, uint64_t *out, int64_t count);

#endif
