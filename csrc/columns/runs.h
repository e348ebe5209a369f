/* Shares out runs of any lengths among threads. Internal. */
#ifndef PYMR_RUNS_H
#define PYMR_RUNS_H

#include "../pool/job.h"
#include "widening.h"

enum { RUN_STEPS_PER_THREAD = 1 << 14 };

static inline bool are_runs(const pymr_runs *runs) {
    if (!runs || !runs->offsets || !pymr_is_type(runs->type))
        return false;
    bool is_valid = runs->values || !runs->offsets[runs->count];
    for (size_t run = 0; run < runs->count; run++)
        is_valid &= runs->offsets[run + 1] - runs->offsets[run] <= UINT32_MAX;
    return is_valid;
}

/* Work is counted in steps, one for each run and each value. This is the first run that starts at
 * `step` or later. */
static inline size_t run_from(const pymr_runs *runs, size_t step) {
    size_t low = 0, high = runs->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (runs->offsets[middle] + middle < step)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* kernel is given ranges of steps. */
static inline pymr_status for_runs(pymr_kernel kernel, void *context, const pymr_runs *runs,
                                   const pymr_options *options) {
    size_t steps = runs->offsets[runs->count] + runs->count;
    pymr_options each = pymr_for_shares(options, steps / RUN_STEPS_PER_THREAD);
    /* Few chunks, since each sets up its own scratch memory. */
    each.chunk = pymr_max(steps / (16 * each.threads), RUN_STEPS_PER_THREAD);
    return pymr_parallel_for(kernel, context, steps, &each);
}

#endif
