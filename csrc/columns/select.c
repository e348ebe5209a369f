/* The pass of a selection: count the values below each bracket, and keep the few inside it. */
#include <string.h>

#include "../pool/job.h"
#include "widening.h"

enum { BLOCK = 64, KEPT = 4 * BLOCK, BRACKETS_AT_ONCE = 8, READ_AHEAD = 4096 /* bytes */ };

typedef struct {
    const void *values;
    pymr_type type;
    pymr_bracket *brackets;
    size_t bracket_count;
    atomic_bool has_nan;
} selection;

/* One thread's share of a bracket, which it hands over in batches. */
typedef struct {
    size_t below_low, up_to_low, up_to_high, kept;
    int64_t codes[KEPT];
} tally;

static size_t add_to(size_t *total, size_t count) {
    return __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
}

static void hand_over(tally *mine, pymr_bracket *bracket) {
    add_to(&bracket->below_low, mine->below_low);
    add_to(&bracket->up_to_low, mine->up_to_low);
    add_to(&bracket->up_to_high, mine->up_to_high);
    size_t place = add_to(&bracket->inside, mine->kept);
    if (mine->kept && place + mine->kept <= bracket->room)
        memcpy(bracket->codes + place, mine->codes, mine->kept * sizeof(int64_t));
    mine->below_low = mine->up_to_low = mine->up_to_high = mine->kept = 0;
}

/* True if there is a NaN among them. */
PYMR_INLINE bool read_codes(const selection *job, size_t begin, size_t count,
                            int64_t *restrict codes) {
    int64_t nans = 0;
    if (pymr_is_float(job->type)) {
        double room[BLOCK];
        const double *values = pymr_floats(job->values, job->type, begin, count, room);
        for (size_t i = 0; i < count; i++) {
            int64_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            nans |= INT64_C(0x7ff0000000000000) - (bits & INT64_MAX);
            codes[i] = bits < 0 ? bits ^ INT64_MAX : bits;
        }
    } else {
        int64_t room[BLOCK], flip = job->type == PYMR_UINT64 ? INT64_MIN : 0;
        const int64_t *values = pymr_integers(job->values, job->type, begin, count, room);
        for (size_t i = 0; i < count; i++)
            codes[i] = values[i] ^ flip;
    }
    return nans < 0;
}

PYMR_INLINE void tally_block(const int64_t *codes, size_t count, int64_t low, int64_t high,
                             tally *mine) {
    /* Three counts share a word, so that the vector lanes are added up only once. */
    uint64_t counts = 0, inside = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t below_low = codes[i]<low, past_low = codes[i]> low;
        uint64_t below_high = codes[i]<high, past_high = codes[i]> high;
        counts += below_low | past_low << 8 | past_high << 16;
        inside |= (past_low & below_high) << i;
    }
    mine->below_low += counts & 255;
    mine->up_to_low += count - (counts >> 8 & 255);
    mine->up_to_high += count - (counts >> 16);
    for (; inside; inside &= inside - 1)
        mine->codes[mine->kept++] = codes[__builtin_ctzll(inside)];
}

PYMR_INLINE void select_chunk_body(void *context, size_t begin, size_t end) {
    selection *job = context;
    bool has_nan = false;
    bool is_wide = job->type == PYMR_FLOAT64 || job->type == PYMR_INT64 || job->type == PYMR_UINT64;
    tally tallies[BRACKETS_AT_ONCE];
    int64_t lows[BRACKETS_AT_ONCE], highs[BRACKETS_AT_ONCE];
    for (size_t b = 0; b < job->bracket_count; b++) {
        tallies[b].below_low = tallies[b].up_to_low = tallies[b].up_to_high = tallies[b].kept = 0;
        lows[b] = job->brackets[b].low;
        highs[b] = job->brackets[b].high;
    }
    for (size_t row = begin; row < end; row += BLOCK) {
        size_t count = pymr_min(BLOCK, end - row);
        _Alignas(64) int64_t codes[BLOCK];
        for (size_t i = 0; is_wide && i < BLOCK; i += 8)
            __builtin_prefetch((void *)((uintptr_t)job->values + (row + i) * 8 + READ_AHEAD));
        has_nan |= count == BLOCK ? read_codes(job, row, BLOCK, codes)
                                  : read_codes(job, row, count, codes);
        for (size_t b = 0; b < job->bracket_count; b++) {
            if (count == BLOCK)
                tally_block(codes, BLOCK, lows[b], highs[b], &tallies[b]);
            else
                tally_block(codes, count, lows[b], highs[b], &tallies[b]);
            if (tallies[b].kept > KEPT - BLOCK)
                hand_over(&tallies[b], &job->brackets[b]);
        }
    }
    for (size_t b = 0; b < job->bracket_count; b++)
        hand_over(&tallies[b], &job->brackets[b]);
    if (has_nan)
        atomic_store(&job->has_nan, true);
}
PYMR_SPECIALIZE(select_chunk, (void *context, size_t begin, size_t end), (context, begin, end))

pymr_status pymr_select(const void *values, pymr_type type, size_t n, pymr_bracket *brackets,
                        size_t bracket_count, bool *has_nan, const pymr_options *options) {
    if ((!values && n > 0) || !brackets || !has_nan)
        return PYMR_INVALID;
    pymr_status status = PYMR_OK;
    for (size_t first = 0; first < bracket_count && status == PYMR_OK; first += BRACKETS_AT_ONCE) {
        size_t count = pymr_min(BRACKETS_AT_ONCE, bracket_count - first);
        selection job = {values, type, brackets + first, count, false};
        status = pymr_parallel_for(select_chunk, &job, n, options);
        *has_nan |= atomic_load(&job.has_nan);
    }
    return status;
}
