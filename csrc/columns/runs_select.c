/* The values at some ranks of each run, by quickselect on their codes. */
#include <math.h>

#include "../hash.h"
#include "../pages.h"
#include "runs.h"

enum { SHORT_RUN = 16, LONG_RUN = 1 << 11, SAMPLES = 127, SAMPLES_OF_MARGIN = 10 };

typedef struct {
    const pymr_runs *runs;
    const int64_t *ranks;
    size_t ranks_per_run;
    void *found;
    _Atomic pymr_status failure;
} selection;

/* The codes before `settled` are no greater than the rest. Those from `sorted` up to it are where a
 * sort would put them. */
typedef struct {
    pymr_bits *codes;
    size_t n, sorted, settled;
} partly_sorted;

/* Moves the codes below `limit` to the front, with no branch to mispredict, and counts them. */
PYMR_INLINE size_t partition(pymr_bits *codes, size_t n, int64_t limit) {
    size_t below = 0;
    for (size_t i = 0; i < n; i++) {
        int64_t code = codes[i];
        codes[i] = codes[below];
        codes[below] = code;
        below += code < limit;
    }
    return below;
}

PYMR_INLINE void sort_short(pymr_bits *codes, size_t n) {
    for (size_t i = 1; i < n; i++) {
        int64_t carried = codes[i];
        for (size_t j = 0; j < i; j++) {
            int64_t code = codes[j];
            codes[j] = code < carried ? code : carried;
            carried = code < carried ? carried : code;
        }
        codes[i] = carried;
    }
}

/* The median of three, from places that no ordinary pattern in the values follows. */
PYMR_INLINE int64_t pivot_of(const pymr_bits *codes, size_t n) {
    uint64_t hash = pymr_hash_word(n);
    int64_t a = codes[(uint32_t)hash * n >> 32], b = codes[(uint32_t)(hash >> 16) * n >> 32];
    int64_t c = codes[(hash >> 32) * n >> 32], low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

static int64_t sampled_code(const pymr_bits *codes, size_t n, size_t place);

/* In a long run, a pivot a little beyond the rank on the side with more codes. Two such steps leave
 * few, where halving would pass over the codes twice as often. */
PYMR_INLINE int64_t pivot_near(const pymr_bits *codes, size_t n, size_t rank) {
    if (n < LONG_RUN)
        return pivot_of(codes, n);
    size_t place = rank * SAMPLES / n;
    return sampled_code(codes, n,
                        2 * rank < n ? place + SAMPLES_OF_MARGIN : place - SAMPLES_OF_MARGIN);
}

PYMR_INLINE int64_t code_at(partly_sorted *run, size_t rank) {
    if (rank >= run->sorted && rank < run->settled)
        return run->codes[rank];
    size_t begin = rank < run->settled ? 0 : run->settled;
    size_t end = rank < run->settled ? run->sorted : run->n;
    for (;;) {
        pymr_bits *codes = run->codes + begin;
        size_t n = end - begin;
        if (n <= SHORT_RUN) {
            sort_short(codes, n);
            break;
        }
        int64_t pivot = pivot_near(codes, n, rank - begin);
        size_t split = begin + partition(codes, n, pivot);
        if (split == begin) { /* the pivot is the least, and may be repeated */
            split = pivot == INT64_MAX ? end : begin + partition(codes, n, pivot + 1);
            if (rank < split) {
                end = split;
                break;
            }
        }
        *(rank < split ? &end : &begin) = split;
    }
    run->sorted = begin;
    run->settled = end;
    return run->codes[rank];
}

static int64_t sampled_code(const pymr_bits *codes, size_t n, size_t place) {
    pymr_bits sample[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        sample[i] = codes[(pymr_hash_word(n + i) >> 32) * n >> 32];
    return code_at(&(partly_sorted){sample, SAMPLES, 0, 0}, place);
}

/* False if there is a NaN. */
PYMR_INLINE bool encode(const pymr_runs *runs, size_t begin, size_t n, pymr_number *room) {
    const pymr_bits *values = pymr_words_of(runs->values, runs->type, begin, n, room);
    pymr_type type = pymr_widened(runs->type);
    int64_t largest = 0;
    for (size_t i = 0; i < n; i++) {
        int64_t size = values[i] & INT64_MAX;
        largest = size > largest ? size : largest;
        ((pymr_bits *)room)[i] = pymr_code_of(values[i], type);
    }
    return type != PYMR_FLOAT64 || largest <= (int64_t)pymr_bits_of(INFINITY);
}

PYMR_INLINE void select_in_runs_body(void *context, size_t first_step, size_t last_step) {
    selection *job = context;
    const pymr_runs runs = *job->runs;
    size_t first = run_from(&runs, first_step), last = run_from(&runs, last_step), longest = 0;
    for (size_t r = first; r < last; r++)
        longest = pymr_max(longest, runs.offsets[r + 1] - runs.offsets[r]);
    pymr_number *room = pymr_allocate(longest * sizeof *room);
    if (!room) {
        job->failure = PYMR_NO_MEMORY;
        return;
    }
    for (size_t r = first; r < last; r++) {
        partly_sorted run = {(pymr_bits *)room, runs.offsets[r + 1] - runs.offsets[r], 0, 0};
        if (run.n > SHORT_RUN && pymr_cancelled())
            break;
        bool is_ordered = run.n && encode(&runs, runs.offsets[r], run.n, room);
        for (size_t k = 0, at = r; k < job->ranks_per_run; k++, at += runs.count) {
            size_t rank = (size_t)job->ranks[at];
            int64_t bits = run.n ? (int64_t)pymr_bits_of(NAN) : 0;
            if (run.n && rank >= run.n)
                job->failure = PYMR_INVALID;
            else if (is_ordered)
                bits = pymr_code_of(code_at(&run, rank), pymr_widened(runs.type));
            pymr_store(job->found, runs.type, at, bits);
        }
    }
    free(room);
}

PYMR_SPECIALIZE(select_in_runs, (void *context, size_t first, size_t last), (context, first, last))

pymr_status pymr_runs_select(const pymr_runs *runs, const int64_t *ranks, size_t ranks_per_run,
                             void *found, const pymr_options *options) {
    if (!are_runs(runs) || (runs->count && ranks_per_run && (!ranks || !found)))
        return PYMR_INVALID;
    selection job = {runs, ranks, ranks_per_run, found, PYMR_OK};
    pymr_status status = for_runs(select_in_runs, &job, runs, options);
    return status ? status : job.failure;
}
