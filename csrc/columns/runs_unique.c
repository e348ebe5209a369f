/* The distinct values of each run. */
#include "key_table.h"
#include "runs.h"

enum { SHORT_RUN = 32 };

typedef struct {
    const pymr_runs *runs;
    size_t *counts;
    atomic_bool is_out_of_memory;
} sifting;

typedef struct {
    const pymr_runs *runs;
    const size_t *offsets;
    char *packed;
} packing;

PYMR_INLINE size_t sift_short(const pymr_runs *runs, size_t begin, size_t n) {
    pymr_number room[SHORT_RUN];
    int64_t words[SHORT_RUN];
    const pymr_bits *keys = key_words(runs->values, runs->type, begin, n, room);
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        int64_t key = words[i] = keys[i], seen = 0;
        for (size_t j = 0; j < i; j++)
            seen |= words[j] == key;
        pymr_store(runs->values, runs->type, begin + count, key);
        count += !seen;
    }
    return count;
}

/* SIZE_MAX if memory runs out. */
PYMR_INLINE size_t sift_long(const pymr_runs *runs, size_t begin, size_t n, key_table *table) {
    size_t expected = pymr_min(table->count, n); /* like the run before */
    table->count = 0;
    if (!pymr_key_table_forget(table, expected))
        return SIZE_MAX;
    uint32_t numbers[KEY_BLOCK];
    for (size_t done = 0; done < n && !pymr_cancelled(); done += KEY_BLOCK) {
        row_block block = {begin + done, pymr_min(KEY_BLOCK, n - done), NULL};
        if (!pymr_key_table_number(table, runs->values, runs->type, block, numbers))
            return SIZE_MAX;
    }
    for (size_t i = 0; i < table->count; i++)
        pymr_store(runs->values, runs->type, begin + i, (int64_t)table->entries[i]);
    return table->count;
}

PYMR_INLINE void sift_runs_body(void *context, size_t first_step, size_t last_step) {
    sifting *job = context;
    const pymr_runs runs = *job->runs;
    key_table table = {.width = 1};
    for (size_t r = run_from(&runs, first_step), last = run_from(&runs, last_step); r < last; r++) {
        size_t begin = runs.offsets[r], n = runs.offsets[r + 1] - begin;
        job->counts[r] = n < 2            ? n
                         : n <= SHORT_RUN ? sift_short(&runs, begin, n)
                                          : sift_long(&runs, begin, n, &table);
        if (job->counts[r] == SIZE_MAX)
            job->is_out_of_memory = true;
    }
    pymr_key_table_free(&table);
}

PYMR_SPECIALIZE(sift_runs, (void *context, size_t first, size_t last), (context, first, last))

pymr_status pymr_runs_unique(const pymr_runs *runs, size_t *offsets, const pymr_options *options) {
    if (!are_runs(runs) || !offsets)
        return PYMR_INVALID;
    sifting job = {runs, offsets + 1, false};
    pymr_status status = for_runs(sift_runs, &job, runs, options);
    if (status != PYMR_OK || job.is_out_of_memory)
        return status ? status : PYMR_NO_MEMORY;
    offsets[0] = 0;
    for (size_t r = 0; r < runs->count; r++)
        offsets[r + 1] += offsets[r];
    return PYMR_OK;
}

static void pack_runs(void *context, size_t first_step, size_t last_step) {
    const packing job = *(packing *)context;
    const pymr_runs runs = *job.runs;
    size_t width = pymr_width_of(runs.type);
    for (size_t r = run_from(&runs, first_step), last = run_from(&runs, last_step); r < last; r++)
        memcpy(job.packed + job.offsets[r] * width, (char *)runs.values + runs.offsets[r] * width,
               (job.offsets[r + 1] - job.offsets[r]) * width);
}

pymr_status pymr_runs_pack(const pymr_runs *runs, const size_t *offsets, void *packed,
                           const pymr_options *options) {
    if (!are_runs(runs) || !offsets || (offsets[runs->count] && !packed))
        return PYMR_INVALID;
    if (!offsets[runs->count])
        return PYMR_OK;
    return for_runs(pack_runs, &(packing){runs, offsets, packed}, runs, options);
}
