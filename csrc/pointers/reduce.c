/* Reduce in rounds: fold each block of neighbours to one value, until one value is left. */
#include <stdlib.h>

#include "../pool/job.h"
#include "../pymr_pointers.h"

typedef struct {
    pymr_reduce_fn op;
    void *const *in;
    size_t n, block;
    void *const *initial; /* goes before the first block */
    void **totals;        /* one for each block */
} fold_round;

static void fold_blocks(void *context, size_t first_block, size_t end_block) {
    const fold_round round = *(fold_round *)context;
    bool cancellable = pymr_cancellable();
    for (size_t block = first_block; block < end_block; block++) {
        size_t i = block * round.block;
        size_t end = i + pymr_min(round.block, round.n - i);
        void *total = block == 0 && round.initial ? *round.initial : round.in[i++];
        for (; i < end; i++) {
            if (cancellable && pymr_cancelled())
                return;
            total = round.op(total, round.in[i]);
        }
        round.totals[block] = total;
    }
}

static bool valid(pymr_reduce_fn op, void *const *in, size_t n, void *const *initial,
                  void **total) {
    return op && total && (n > 0 ? in : initial);
}

pymr_status pymr_reduce(pymr_reduce_fn op, void *const *in, size_t n, void *const *initial,
                        void **total, const pymr_options *options) {
    pymr_options per_block;
    if (!valid(op, in, n, initial, total) || pymr_resolve_options(options, n, &per_block))
        return PYMR_INVALID;
    if (n == 0)
        return pymr_reduce_serial(op, in, n, initial, total);

    fold_round round = {op, in, n, pymr_max(per_block.chunk, 2), initial, NULL};
    per_block.chunk = 1;
    size_t blocks = pymr_divide_up(n, round.block);
    if (!(round.totals = calloc(blocks, sizeof(void *))))
        return PYMR_NO_MEMORY;
    pymr_status status = pymr_parallel_for(fold_blocks, &round, blocks, &per_block);
    if (status == PYMR_OK && blocks == 1) {
        *total = round.totals[0];
    } else if (status == PYMR_OK) {
        per_block.chunk = 0;
        status = pymr_reduce(op, round.totals, blocks, NULL, total, &per_block);
    }
    free(round.totals);
    return status;
}

pymr_status pymr_reduce_serial(pymr_reduce_fn op, void *const *in, size_t n, void *const *initial,
                               void **total) {
    if (!valid(op, in, n, initial, total))
        return PYMR_INVALID;
    size_t i = 0;
    void *running = initial ? *initial : in[i++];
    while (i < n)
        running = op(running, in[i++]);
    *total = running;
    return PYMR_OK;
}
