#include "seed_batches.h"

enum { WORDS = PYMR_TWISTER_WORDS, LANES = PYMR_MOST_LANES, LEAST_RUN = 3 };

typedef struct {
    uint32_t keys[WORDS][LANES];
    pymr_short_seed seeds[LANES];
    int left;
    /* The latest place, the step to it, and how many steps in a row have been that long. */
    uint64_t place, step, run;
} batch;

static _Thread_local batch batches[PYMR_SERIES_COUNT];

/* Every lane is taken to have as many words as the first. */
PYMR_INLINE void fill_body(batch *ahead) {
    uint32_t words[4][LANES];
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 4; i++)
            words[i][lane] = ahead->seeds[lane].words[i];
    pymr_seed_lanes(*ahead->keys, *words, ahead->seeds->count, LANES);
    ahead->left = LANES;
}

PYMR_SPECIALIZE(fill, (batch * ahead), (ahead))

static bool take(batch *ahead, const pymr_short_seed *seed, pymr_generator *generator) {
    int lane = LANES - ahead->left;
    if (!ahead->left || seed->count != ahead->seeds->count ||
        memcmp(seed, &ahead->seeds[lane], sizeof *seed) != 0)
        return false;
    uint32_t *key = pymr_twister_key_to_seed(generator);
    for (int i = 0; i < WORDS; i++)
        key[i] = ahead->keys[i][lane];
    ahead->left--;
    return true;
}

void pymr_seed_in_series(pymr_generator *generator, pymr_series series, uint64_t place,
                         pymr_seed_source source, const void *context) {
    batch *ahead = &batches[series];
    pymr_short_seed seed = source(context, 0);
    uint64_t step = place - ahead->place;
    ahead->run = step == ahead->step ? ahead->run + 1 : 0;
    ahead->place = place;
    ahead->step = step;
    if (take(ahead, &seed, generator))
        return;
    if (ahead->run < LEAST_RUN) {
        pymr_twister_seed_array(NULL, generator, seed.words, seed.count);
        return;
    }
    for (uint64_t lane = 0; lane < LANES; lane++)
        ahead->seeds[lane] = source(context, lane * step);
    fill(ahead);
    take(ahead, &seed, generator);
}

static pymr_short_seed int_seed(const void *first, uint64_t later) {
    uint64_t number = *(const uint64_t *)first + later;
    return (pymr_short_seed){{(uint32_t)number, (uint32_t)(number >> 32)}, number >> 32 ? 2 : 1};
}

int64_t pymr_twister_seed_int(pymr_heap *heap, pymr_generator *generator, uint64_t seed) {
    (void)heap;
    pymr_seed_in_series(generator, PYMR_SERIES_INTS, seed, int_seed, &seed);
    return 1;
}
