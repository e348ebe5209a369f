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

void pymr_reseed_foreign(const pymr_foreign_twister *twisters, size_t count, uint64_t position) {
    for (const pymr_foreign_twister *twister = twisters; twister < twisters + count; twister++) {
        pymr_generator seeded;
        pymr_generator_clear(&seeded);
        pymr_stream stream = {twister->stream.seed, position, twister->stream.number};
        twister->reseed(&seeded, &stream);
        memcpy(twister->key, seeded.key, sizeof seeded.key);
        *twister->position = PYMR_TWISTER_WORDS;
        if (twister->has_gauss)
            *twister->has_gauss = 0;
    }
}
