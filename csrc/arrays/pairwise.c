/* NumPy's order of summing, for blocks that compiled code adds up itself. */
#include "pairwise.h"
#include "reductions.h"

static void descend(pymr_pairwise *state, int64_t count) {
    for (; count > BLOCK; count = first_half(count))
        state->seconds[state->depth++] = count - first_half(count);
    state->block = count;
}

static void start_run(pymr_pairwise *state) {
    int64_t count = least(state->left, state->longest);
    state->left -= count;
    descend(state, count);
}

void pymr_pairwise_start(pymr_pairwise *state, int64_t count, int64_t longest, int64_t is_single) {
    state->total = 0;
    state->left = count;
    state->longest = longest;
    state->is_single = is_single;
    state->depth = 0;
    start_run(state);
}

void pymr_pairwise_add(pymr_pairwise *state, double sum) {
    int64_t depth = state->depth;
    while (depth > 0 && state->seconds[depth - 1] == 0)
        sum = add(state->firsts[--depth], sum, state->is_single);
    state->depth = depth;
    if (depth == 0) {
        state->total = add(state->total, sum, state->is_single);
        start_run(state);
        return;
    }
    int64_t second = state->seconds[depth - 1];
    state->firsts[depth - 1] = sum;
    state->seconds[depth - 1] = 0;
    descend(state, second);
}
