/* Seeds the twisters of consecutive items together. This is not part of the library's interface.
 *
 * Seeding is a chain of over a thousand steps, each of which waits for the one before. So when a
 * thread's seeds are seen to form a series, it runs the next few side by side, in vector lanes.
 */
#ifndef PYMR_SEED_BATCHES_H
#define PYMR_SEED_BATCHES_H

#include "twister.h"

typedef struct {
    uint32_t words[4], count;
} pymr_short_seed;

/* Each has a batch of its own. */
typedef enum {
    PYMR_SERIES_INTS,
    PYMR_SERIES_PYTHON,
    PYMR_SERIES_LEGACY,
    PYMR_SERIES_COUNT
} pymr_series;

/* The seed whose place in the series is `later` beyond that of the one in hand. */
typedef pymr_short_seed (*pymr_seed_source)(const void *context, uint64_t later);

/* Equivalent to pymr_twister_seed_array with `source(context, 0)`, which is at `place`. */
void pymr_seed_in_series(pymr_generator *generator, pymr_series series, uint64_t place,
                         pymr_seed_source source, const void *context);

#endif
