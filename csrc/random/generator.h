/* The state of a random generator in compiled code. This is not part of the library's interface. */
#ifndef PYMR_GENERATOR_H
#define PYMR_GENERATOR_H

#include "../runtime/str.h"

/* cdef: begin */

enum { PYMR_TWISTER_WORDS = 624, PYMR_ENTROPY_BYTES = 16 };

/* One of NumPy's SeedSequences. It is all zeros for a generator that has none of its own. */
typedef struct {
    uint32_t pool[4];
    uint64_t words_taken; /* of its entropy and its spawn key */
    uint32_t children;
} pymr_seeds;

/* All that a draw changes, unless it exhausts the twister's key. */
typedef struct {
    int64_t position; /* of the twister's next word */
    int64_t has_gauss;
    double gauss;
    uint64_t state_low, state_high, increment_low, increment_high; /* PCG64 */
    int64_t has_uint32;
    uint64_t uinteger;
    pymr_seeds seeds;
    int64_t is_wrapped; /* of a bit generator: whether a Generator has been made of it */
} pymr_generator_head;

/* One that is no Mersenne Twister ends before `key`. */
typedef struct {
    pymr_buffer object; /* so that one which an item makes can be collected */
    pymr_generator_head head;
    uint32_t *spare_key; /* If set, it is given the key before that next changes. */
    uint32_t key[PYMR_TWISTER_WORDS], tempered[PYMR_TWISTER_WORDS];
} pymr_generator;

/* Its head is zeroed, and it has yet to be seeded. NULL at the limit on memory. */
pymr_generator *pymr_generator_new(pymr_heap *heap, int64_t has_twister);

/* Under `seed=`. Its entropy is the 16-byte BLAKE2b of f"{seed} {position} {number}". */
typedef struct {
    const char *seed;
    uint64_t position, number;
} pymr_stream;

typedef void (*pymr_reseed)(pymr_generator *, const pymr_stream *);

/* cdef: end */

void pymr_entropy(const pymr_stream *stream, uint8_t *entropy);

static inline size_t pymr_generator_size(bool has_twister) {
    return has_twister ? sizeof(pymr_generator) : offsetof(pymr_generator, key);
}

static inline void pymr_generator_clear(pymr_generator *generator) {
    generator->head = (pymr_generator_head){0};
    generator->spare_key = NULL;
}

#endif
