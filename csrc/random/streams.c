#include "streams.h"

#include "digests.h"
#include "seed_batches.h"

enum { ENTROPY_WORDS = PYMR_ENTROPY_BYTES / 4 };

void pymr_entropy(const pymr_stream *stream, uint8_t *entropy) {
    pymr_hash_label(stream->seed, stream->position, stream->number, entropy);
}

static pymr_short_seed legacy_seed(const void *first, uint64_t later) {
    pymr_stream stream = *(const pymr_stream *)first;
    pymr_short_seed seed = {.count = ENTROPY_WORDS};
    stream.position += later;
    pymr_entropy(&stream, (uint8_t *)seed.words);
    return seed;
}

static pymr_short_seed python_seed(const void *first, uint64_t later) {
    pymr_short_seed bytes = legacy_seed(first, later), seed;
    for (int i = 0; i < ENTROPY_WORDS; i++)
        seed.words[i] = __builtin_bswap32(bytes.words[ENTROPY_WORDS - 1 - i]);
    seed.count = (uint32_t)pymr_words_in_int(seed.words, ENTROPY_WORDS);
    return seed;
}

void pymr_twister_reseed(pymr_generator *generator, const pymr_stream *stream) {
    pymr_seed_in_series(generator, PYMR_SERIES_PYTHON, stream->position, python_seed, stream);
}

void pymr_twister_reseed_legacy(pymr_generator *generator, const pymr_stream *stream) {
    pymr_seed_in_series(generator, PYMR_SERIES_LEGACY, stream->position, legacy_seed, stream);
}

void pymr_reseed_foreign(const pymr_foreign_generator *generators, size_t count,
                         uint64_t position) {
    for (const pymr_foreign_generator *each = generators; each < generators + count; each++) {
        pymr_generator seeded;
        pymr_generator_clear(&seeded);
        each->reseed(&seeded, &(pymr_stream){each->stream.seed, position, each->stream.number});
        if (each->position) {
            memcpy(each->words, seeded.key, sizeof seeded.key);
            *each->position = PYMR_TWISTER_WORDS;
        } else {
            const pymr_generator_head *head = &seeded.head;
            uint64_t words[] = {head->state_low, head->state_high, head->increment_low,
                                head->increment_high};
            memcpy(each->words, words, sizeof words);
        }
        if (each->cache)
            memset(each->cache, 0, sizeof(uint64_t));
    }
}
