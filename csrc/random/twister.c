#include "twister.h"

#include <sys/random.h>

#include "digests.h"

enum { WORDS = PYMR_TWISTER_WORDS, MIDDLE = 397, LONGEST_TEXT = 4096, FRESH_WORDS = 8 };

static void spare_the_key(pymr_generator *generator) {
    if (generator->spare_key)
        memcpy(generator->spare_key, generator->key, sizeof generator->key);
    generator->spare_key = NULL;
}

/* ---- Drawing ---- */

PYMR_INLINE uint32_t tempered(uint32_t word) {
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680u;
    word ^= word << 15 & 0xEFC60000u;
    return word ^ word >> 18;
}

PYMR_INLINE uint32_t twisted(uint32_t word, uint32_t next, uint32_t far) {
    uint32_t joined = (word & 0x80000000u) | (next & 0x7FFFFFFFu);
    return far ^ joined >> 1 ^ (-(next & 1) & 0x9908B0DFu);
}

PYMR_INLINE void temper_body(pymr_generator *generator) {
    for (int i = 0; i < WORDS; i++)
        generator->tempered[i] = tempered(generator->key[i]);
}

PYMR_SPECIALIZE(temper, (pymr_generator * generator), (generator))

/* `tempered` follows `key`. Copying the first new words there lets one loop run on past the end. */
PYMR_INLINE void refill_body(pymr_generator *generator) {
    enum { BLOCK = 16, EARLY = (WORDS - MIDDLE) / BLOCK * BLOCK };
    uint32_t *key = (uint32_t *)((char *)generator + offsetof(pymr_generator, key));
    for (int i = 0; i < EARLY; i++)
        key[i] = twisted(key[i], key[i + 1], key[i + MIDDLE]);
    memcpy(key + WORDS, key, BLOCK * sizeof *key);
    for (int i = EARLY; i < EARLY + BLOCK; i++)
        key[i] = twisted(key[i], key[i + 1], key[i + MIDDLE]);
    for (int i = EARLY + BLOCK; i < WORDS; i++)
        key[i] = twisted(key[i], key[i + 1], key[i + MIDDLE - WORDS]);
    temper_body(generator);
}

PYMR_SPECIALIZE(refill, (pymr_generator * generator), (generator))

void pymr_twister_load(pymr_generator *generator) { temper(generator); }

void pymr_twister_refill(pymr_generator *generator) {
    spare_the_key(generator);
    refill(generator);
    generator->head.position = 0;
}

uint64_t pymr_twister_draw(pymr_generator *generator, int64_t count) {
    uint64_t first = pymr_twister_next(generator);
    return count == 1 ? first : first | (uint64_t)pymr_twister_next(generator) << 32;
}

uint64_t pymr_twister_draw_below(pymr_generator *generator, uint64_t limit) {
    uint64_t word;
    do
        word = pymr_twister_next(generator);
    while (word >= limit);
    return word;
}

/* ---- Seeding ---- */

static void fill_from_word(uint32_t *key, uint32_t word) {
    for (uint32_t i = 0; i < WORDS; i++) {
        key[i] = word;
        word = 1812433253u * (word ^ word >> 30) + i + 1;
    }
}

uint32_t pymr_first_key[WORDS];

__attribute__((constructor)) static void fill_the_first_key(void) {
    fill_from_word(pymr_first_key, 19650218u);
}

uint32_t *pymr_twister_key_to_seed(pymr_generator *generator) {
    spare_the_key(generator);
    generator->head = (pymr_generator_head){.position = WORDS};
    return generator->key;
}

int64_t pymr_twister_seed_word(pymr_heap *heap, pymr_generator *generator, uint64_t seed) {
    (void)heap;
    fill_from_word(pymr_twister_key_to_seed(generator), (uint32_t)seed);
    return 1;
}

int64_t pymr_twister_seed_array(pymr_heap *heap, pymr_generator *generator, const uint32_t *words,
                                int64_t count) {
    (void)heap;
    pymr_seed_lanes(pymr_twister_key_to_seed(generator), words, (uint32_t)count, 1);
    return 1;
}

int64_t pymr_twister_seed_freshly(pymr_heap *heap, pymr_generator *generator) {
    uint32_t words[FRESH_WORDS];
    return getentropy(words, sizeof words) == 0 &&
           pymr_twister_seed_array(heap, generator, words, FRESH_WORDS);
}

/* With int.from_bytes(seed + sha512(seed).digest()). */
int64_t pymr_twister_seed_text(pymr_heap *heap, pymr_generator *generator, pymr_str seed) {
    uint8_t bytes[LONGEST_TEXT + PYMR_SHA512_BYTES];
    uint32_t words[sizeof bytes / 4];
    size_t size = pymr_size(seed);
    if (size > LONGEST_TEXT || (pymr_is_wide(seed) && memchr(pymr_bytes(seed), 0xED, size)))
        return 0;
    memcpy(bytes, pymr_bytes(seed), size);
    pymr_sha512(bytes, size, bytes + size);
    size += PYMR_SHA512_BYTES;
    size_t count = (size + 3) / 4;
    memset(words, 0, count * sizeof *words);
    for (size_t i = 0; i < size; i++)
        words[i / 4] |= (uint32_t)bytes[size - 1 - i] << i % 4 * 8;
    return pymr_twister_seed_array(heap, generator, words,
                                   (int64_t)pymr_words_in_int(words, count));
}
