/* Totals of rows whose groups are numbered already, so that nothing need be hashed. */
#include "../pages.h"
#include "../pool/job.h"
#include "totals.h"

/* Each share has a record for every group, which so many rows repay. */
enum { ROWS_FOR_A_RECORD = 4, FEWEST_ROWS = 1 << 15, BLOCKS_PER_POLL = 256 };

typedef struct {
    const uint32_t *groups;
    const void *values;
    pymr_type type;
    size_t n, share;
    merged_part *parts;
    bool has_failed;
} totalling;

static bool add_share(const totalling *job, pymr_totals *totals, size_t begin, size_t end) {
    size_t size = totals->count * totals->width * sizeof(uint64_t), blocks = 0;
    if (!(totals->records = pymr_allocate(size)))
        return false;
    memset(totals->records, 0, size);
    spill_list spills = {0};
    bool is_done = true;
    for (size_t row = begin; is_done && row < end; row += KEY_BLOCK) {
        row_block rows = {row, pymr_min(KEY_BLOCK, end - row), NULL};
        is_done = pymr_totals_add(totals, &spills, job->values, job->type, rows, job->groups + row);
        if (++blocks % BLOCKS_PER_POLL == 0 && pymr_cancelled())
            break;
    }
    totals->spills = spills.items;
    totals->spill_count = spills.count;
    return is_done;
}

static void add_shares(void *context, size_t first, size_t last) {
    totalling *job = context;
    for (size_t i = first; i < last; i++) {
        size_t begin = i * job->share, end = pymr_min(job->n, begin + job->share);
        if (!add_share(job, &job->parts[i].totals, begin, end))
            __atomic_store_n(&job->has_failed, true, __ATOMIC_RELAXED);
    }
}

pymr_status pymr_totals_of_numbered(const uint32_t *groups, size_t count, const void *values,
                                    pymr_type type, size_t n, unsigned wanted, pymr_totals *totals,
                                    const pymr_options *options) {
    *totals = pymr_totals_for(values, type, n, wanted);
    totals->count = count;
    pymr_options each = pymr_for_shares(options, n / (FEWEST_ROWS + ROWS_FOR_A_RECORD * count));
    size_t shares = each.threads;
    totalling job = {groups,
                     values,
                     type,
                     n,
                     pymr_divide_up(n, shares),
                     .parts = calloc(shares, sizeof(merged_part))};
    uint32_t *places = pymr_allocate(count * sizeof *places);
    pymr_status status = job.parts && places ? PYMR_OK : PYMR_NO_MEMORY;
    if (status == PYMR_OK) {
        for (size_t i = 0; i < count; i++)
            places[i] = (uint32_t)i;
        for (size_t i = 0; i < shares; i++)
            job.parts[i] = (merged_part){*totals, places, 0};
        status = pymr_parallel_for(add_shares, &job, shares, &each);
    }
    if (status == PYMR_OK)
        status = job.has_failed ? PYMR_NO_MEMORY
                                : pymr_totals_gather(job.parts, shares, totals, options);
    for (size_t i = 0; job.parts && i < shares; i++) {
        free(job.parts[i].totals.records);
        free(job.parts[i].totals.spills);
    }
    free(job.parts);
    free(places);
    return status;
}
