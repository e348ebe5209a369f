/* Groups as the threads find them, before they are put in order and merged. Internal. */
#ifndef PYMR_SHARDS_H
#define PYMR_SHARDS_H

#include "../pool/job.h"
#include "sum_cache.h"

/* What one thread has found. Each entry of the table ends in a record, if totals are wanted. */
typedef struct {
    _Alignas(PYMR_CACHE_LINE) key_table table;
    spill_list spills;
    sum_cache cache;
    uint32_t *places; /* each entry's group, once that is known */
} shard;

/* The rows are cut into segments, and each is taken whole by one shard. */
typedef struct {
    keyed_rows rows;
    const pymr_totals *form; /* of the records, or NULL */
    uint32_t *numbers;       /* for each of `rows`, its entry in its shard; or NULL */
    shard *shards;
    size_t shard_count, segment_count;
    size_t *offsets; /* of the segments */
    uint32_t *owners;
    bool is_disjoint;                    /* no key is in two shards */
    uint32_t *own_origins, *own_numbers; /* of scattered rows */
} sharding;

#pragma GCC visibility push(hidden)

/* Fills in the rest, given the first three fields. With `must_be_disjoint`, the keys are known to
 * repeat little. If it scatters the rows, only their origins and numbers are kept. */
pymr_status pymr_shards_fill(sharding *found, bool must_be_disjoint, const pymr_options *options);
/* Also after an error. */
void pymr_shards_free(sharding *found);

#pragma GCC visibility pop

/* A view of a shard's records, until its table next grows. */
static inline pymr_totals totals_of(const sharding *found, const shard *own) {
    pymr_totals totals = *found->form;
    totals.count = own->table.count;
    totals.width = own->table.width;
    totals.records = totals.count ? own->table.entries + 1 : NULL;
    totals.spills = own->spills.items;
    totals.spill_count = own->spills.count;
    return totals;
}

#endif
