/* NumPy's SeedSequence, with its default pool of four words. */
#include <unistd.h>
#if defined(__APPLE__)
#include <sys/random.h>
#endif

#include "pcg.h"

enum { POOL = 4, MOST_CHILDREN = INT32_MAX };

static const uint32_t MIXING_START = 0x43b0d7e5, MIXING_STEP = 0x931e8875;
static const uint32_t OUTPUT_START = 0x8b51f9dd, OUTPUT_STEP = 0x58f38ded;

PYMR_INLINE uint32_t folded(uint32_t word) { return word ^ word >> 16; }

/* Each use of a key changes it. */
PYMR_INLINE uint32_t hashed(uint32_t word, uint32_t *key, uint32_t step) {
    word ^= *key;
    return folded(word * (*key *= step));
}

PYMR_INLINE void stir(uint32_t *into, uint32_t word, uint32_t *key) {
    *into = folded(0xca01f9dd * *into - 0x4973f715 * hashed(word, key, MIXING_STEP));
}

/* The first words are hashed, and then each is stirred into the others. */
static void mix_first_words(uint32_t *pool) {
    uint32_t key = MIXING_START;
    for (int i = 0; i < POOL; i++)
        pool[i] = hashed(pool[i], &key, MIXING_STEP);
    for (int from = 0; from < POOL; from++)
        for (int to = 0; to < POOL; to++)
            if (to != from)
                stir(&pool[to], pool[from], &key);
}

/* The key is used once for each word of the pool, for each word that has been taken. */
static uint32_t key_after(uint64_t words) {
    uint32_t key = MIXING_START, step = MIXING_STEP;
    for (uint64_t uses = POOL * words; uses; uses /= 2, step *= step)
        key *= uses % 2 ? step : 1;
    return key;
}

static void take(pymr_seeds *seeds, uint32_t word) {
    uint64_t position = seeds->words_taken++;
    if (position < POOL) {
        seeds->pool[position] = word;
        if (position == POOL - 1)
            mix_first_words(seeds->pool);
        return;
    }
    uint32_t key = key_after(position);
    for (int i = 0; i < POOL; i++)
        stir(&seeds->pool[i], word, &key);
}

int64_t pymr_seeds_add(pymr_heap *heap, pymr_generator *generator, uint64_t number) {
    (void)heap;
    do
        take(&generator->head.seeds, (uint32_t)number);
    while (number >>= 32);
    return 1;
}

int64_t pymr_seeds_add_entropy(pymr_heap *heap, pymr_generator *generator) {
    (void)heap;
    uint32_t words[POOL];
    if (getentropy(words, sizeof words))
        return 0;
    for (int i = 0; i < POOL; i++)
        take(&generator->head.seeds, words[i]);
    return 1;
}

int64_t pymr_seeds_end_entropy(pymr_heap *heap, pymr_generator *generator, int64_t may_spawn) {
    (void)heap;
    generator->head.seeds.children = may_spawn ? 0 : MOST_CHILDREN;
    while (generator->head.seeds.words_taken < POOL)
        take(&generator->head.seeds, 0);
    return 1;
}

/* A child's key is its parent's and one more word, so its pool follows from its parent's. */
int64_t pymr_seeds_spawn(pymr_heap *heap, pymr_generator *parent, pymr_generator *child) {
    (void)heap;
    pymr_seeds *seeds = &parent->head.seeds;
    if (!seeds->words_taken || seeds->children == MOST_CHILDREN)
        return 0;
    child->head.seeds = *seeds;
    child->head.seeds.children = 0;
    take(&child->head.seeds, seeds->children++);
    return 1;
}

PYMR_INLINE void generate(const uint32_t *pool, uint32_t *out, int64_t count) {
    uint32_t key = OUTPUT_START;
    for (int64_t i = 0; i < count; i++)
        out[i] = hashed(pool[i % POOL], &key, OUTPUT_STEP);
}

int64_t pymr_seeds_generate(pymr_heap *heap, const uint32_t *pool, uint32_t *out, int64_t count) {
    (void)heap;
    generate(pool, out, count);
    return 1;
}

/* Of the two 64-bit words, the first is the high one. */
static pymr_uint128 number_in(const uint32_t *words) {
    uint64_t high = (uint64_t)words[1] << 32 | words[0], low = (uint64_t)words[3] << 32 | words[2];
    return (pymr_uint128)high << 64 | low;
}

int64_t pymr_pcg_seed(pymr_heap *heap, pymr_generator *generator, const uint32_t *pool) {
    (void)heap;
    uint32_t words[8];
    generate(pool, words, 8);
    pymr_uint128 increment = number_in(words + 4) << 1 | 1;
    pymr_pcg *pcg = &generator->head;
    pcg->increment_low = (uint64_t)increment;
    pcg->increment_high = (uint64_t)(increment >> 64);
    pymr_pcg_set_state(pcg, (increment + number_in(words)) * PYMR_PCG_MULTIPLIER + increment);
    pcg->has_uint32 = 0;
    pcg->uinteger = 0;
    return 1;
}

void pymr_pcg_reseed(pymr_generator *generator, const pymr_stream *stream) {
    uint32_t pool[POOL];
    pymr_entropy(stream, (uint8_t *)pool);
    mix_first_words(pool);
    pymr_pcg_seed(NULL, generator, pool);
}
