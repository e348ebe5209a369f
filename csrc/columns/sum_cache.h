/* Counts and sums of a table's few keys, each in the cell that a perfect hash gives it, so that a
 * row needs one look-up and no number. Internal. */
#ifndef PYMR_SUM_CACHE_H
#define PYMR_SUM_CACHE_H

#include "totals.h"

enum { SUM_CACHE_KEYS = 256 };

/* All zeros is an empty one. */
typedef struct {
    uint64_t *cells;
    size_t keys; /* the table's first */
    uint64_t multiplier;
    unsigned bits;
} sum_cache;

#pragma GCC visibility push(hidden)

/* Takes up the keys of a table whose records have only sums. False if memory runs out. */
bool pymr_sum_cache_follow(sum_cache *cache, key_table *table);
/* Adds rows until one has a new key, and returns how many. It adds none unless all their values fit
 * the unit. */
size_t pymr_sum_cache_add(const sum_cache *cache, const keyed_rows *columns, row_block rows,
                          int unit);
/* Adds what it holds to the table's records, and frees it. */
void pymr_sum_cache_close(sum_cache *cache, key_table *table);

#pragma GCC visibility pop

#endif
