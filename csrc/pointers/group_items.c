/* Group-and-reduce over `void *`. Rows are scattered by hash, so one thread sees all of a key's. */
#include <stdlib.h>

#include "../hash.h"
#include "../pool/job.h"
#include "../pymr_pointers.h"

enum { PARTS_PER_THREAD = 16 };

typedef struct {
    const pymr_grouper *grouper;
    void *const *in;
    void **keys, **totals; /* by row, until the groups are gathered */
    uint64_t *hashes;
    bool *starts_group;
    size_t *rows, *offsets; /* NULL rows are in their own order */
    size_t parts;
    atomic_bool is_out_of_memory;
} item_grouping;

static void hash_items(void *context, size_t begin, size_t end) {
    item_grouping *job = context;
    for (size_t row = begin; row < end && !pymr_cancelled(); row++) {
        job->keys[row] = job->grouper->key(job->in[row]);
        job->hashes[row] = pymr_hash_word(job->grouper->hash(job->keys[row]));
    }
}

static void classify_items(void *context, size_t begin, size_t end, uint32_t *parts) {
    const item_grouping *job = context;
    for (size_t row = begin; row < end; row++)
        parts[row - begin] = pymr_hash_part(job->hashes[row], (uint32_t)job->parts);
}

/* A slot holds a group's first row plus one. */
static void fold_item(item_grouping *job, size_t row, size_t *slots, unsigned shift) {
    const pymr_grouper *grouper = job->grouper;
    void *value = grouper->value ? grouper->value(job->in[row]) : job->in[row];
    size_t index = job->hashes[row] >> shift;
    for (; slots[index]; index = (index + 1) & (SIZE_MAX >> shift)) {
        size_t first = slots[index] - 1;
        if (job->hashes[first] == job->hashes[row] &&
            grouper->equal(job->keys[first], job->keys[row])) {
            job->totals[first] = grouper->op(job->totals[first], value);
            return;
        }
    }
    slots[index] = row + 1;
    job->totals[row] = value;
    job->starts_group[row] = true;
}

static void fold_item_parts(void *context, size_t first, size_t last) {
    item_grouping *job = context;
    for (size_t part = first; part < last; part++) {
        size_t begin = job->offsets[part], end = job->offsets[part + 1];
        unsigned shift = 63;
        while (SIZE_MAX >> shift < 2 * (end - begin))
            shift--;
        size_t *slots = calloc((SIZE_MAX >> shift) + 1, sizeof *slots);
        if (!slots)
            atomic_store(&job->is_out_of_memory, true);
        for (size_t i = begin; slots && i < end && !pymr_cancelled(); i++)
            fold_item(job, job->rows ? job->rows[i] : i, slots, shift);
        free(slots);
    }
}

static pymr_status fold_in_parallel(item_grouping *job, size_t n, const pymr_options *options) {
    pymr_options per_part;
    if (pymr_resolve_options(options, n, &per_part))
        return PYMR_INVALID;
    per_part.chunk = 1;
    job->parts = per_part.threads * PARTS_PER_THREAD;
    job->rows = calloc(n, sizeof *job->rows);
    job->offsets = calloc(job->parts + 1, sizeof *job->offsets);
    pymr_move rows = {NULL, job->rows, sizeof *job->rows};
    pymr_status status =
        job->rows && job->offsets ? pymr_parallel_for(hash_items, job, n, options) : PYMR_NO_MEMORY;
    if (status == PYMR_OK)
        status = pymr_scatter(classify_items, job, n, job->parts, &rows, 1, job->offsets, options);
    if (status == PYMR_OK)
        status = pymr_parallel_for(fold_item_parts, job, job->parts, &per_part);
    free(job->rows);
    free(job->offsets);
    return status;
}

static pymr_status fold_serially(item_grouping *job, size_t n, const pymr_options *unused) {
    (void)unused;
    size_t offsets[] = {0, n};
    job->offsets = offsets;
    hash_items(job, 0, n);
    fold_item_parts(job, 0, 1);
    job->offsets = NULL;
    return pymr_cancelled() ? PYMR_CANCELLED : PYMR_OK;
}

static pymr_status group_items(const pymr_grouper *grouper, void *const *in, size_t n, void **keys,
                               void **totals, size_t *count, const pymr_options *options,
                               pymr_status (*fold)(item_grouping *, size_t, const pymr_options *)) {
    if (!grouper || !grouper->key || !grouper->hash || !grouper->equal || !grouper->op || !count ||
        (n > 0 && !(in && keys && totals)))
        return PYMR_INVALID;
    *count = 0;
    if (n == 0)
        return PYMR_OK;
    item_grouping job = {grouper,
                         in,
                         keys,
                         totals,
                         .hashes = calloc(n, sizeof(uint64_t)),
                         .starts_group = calloc(n, sizeof(bool))};
    pymr_status status = job.hashes && job.starts_group ? fold(&job, n, options) : PYMR_NO_MEMORY;
    if (atomic_load(&job.is_out_of_memory))
        status = PYMR_NO_MEMORY;
    for (size_t row = 0; status == PYMR_OK && row < n; row++) {
        if (job.starts_group[row]) {
            keys[*count] = keys[row];
            totals[(*count)++] = totals[row];
        }
    }
    free(job.hashes);
    free(job.starts_group);
    return status;
}

pymr_status pymr_group_reduce(const pymr_grouper *grouper, void *const *in, size_t n, void **keys,
                              void **totals, size_t *count, const pymr_options *options) {
    return group_items(grouper, in, n, keys, totals, count, options, fold_in_parallel);
}

pymr_status pymr_group_reduce_serial(const pymr_grouper *grouper, void *const *in, size_t n,
                                     void **keys, void **totals, size_t *count) {
    return group_items(grouper, in, n, keys, totals, count, NULL, fold_serially);
}
