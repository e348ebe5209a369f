/* Looks for a multiplier under which no two keys collide, and again whenever a key is new. */
#include "sum_cache.h"

#include <stdlib.h>

#include "../hash.h"
#include "fixed_point.h"

/* The words of a cell, which are those of a table's entry. */
enum { KEY, COUNT, SUM, CELL_WORDS = SUM + SUM_WORDS };

enum {
    PAIRS_PER_CELL = 4, /* of keys; then about one multiplier in eight gives no collision */
    MOST_CELLS = SUM_CACHE_KEYS * SUM_CACHE_KEYS / PAIRS_PER_CELL,
    MOST_TRIES = 64
};

PYMR_INLINE size_t offset_of(const sum_cache *cache, uint64_t key) {
    return (key * cache->multiplier >> (64 - cache->bits)) * CELL_WORDS;
}

/* calloc leaves the pages that no key reaches untouched, but does not align. */
PYMR_INLINE uint64_t *cells_of(const sum_cache *cache) {
    return cache->cells + -(uintptr_t)cache->cells / sizeof(uint64_t) % CELL_WORDS;
}

/* What an empty cell holds: a key that no multiplier sends there. */
static uint64_t no_key(size_t offset) { return offset ? 0 : UINT64_C(1) << 63; }

static void empty_into(sum_cache *cache, key_table *table) {
    for (size_t i = 0; i < cache->keys; i++) {
        uint64_t *entry = table->entries + i * CELL_WORDS;
        size_t offset = offset_of(cache, entry[KEY]);
        uint64_t *cell = cells_of(cache) + offset;
        entry[COUNT] += cell[COUNT];
        add_wide(entry + SUM, wide_at(cell + SUM));
        memset(cell, 0, CELL_WORDS * sizeof *cell);
        cell[KEY] = no_key(offset);
    }
    cache->keys = 0;
}

/* Stops at a collision. */
static void place_keys(sum_cache *cache, const key_table *table) {
    for (; cache->keys < table->count; cache->keys++) {
        uint64_t key = table->entries[cache->keys * CELL_WORDS];
        size_t offset = offset_of(cache, key);
        if (cells_of(cache)[offset + KEY] != no_key(offset))
            return;
        cells_of(cache)[offset + KEY] = key;
    }
}

bool pymr_sum_cache_follow(sum_cache *cache, key_table *table) {
    if (!cache->cells) {
        if (!(cache->cells = calloc(MOST_CELLS + 1, CELL_WORDS * sizeof(uint64_t))))
            return false;
        cells_of(cache)[KEY] = no_key(0);
    }
    for (int tries = 0; cache->keys < table->count && tries < MOST_TRIES; tries++) {
        empty_into(cache, table);
        for (cache->bits = 1; (size_t)PAIRS_PER_CELL << cache->bits < table->count * table->count;)
            cache->bits++;
        cache->multiplier = pymr_hash_word(cache->multiplier + 1) | 1;
        place_keys(cache, table);
    }
    return true;
}

PYMR_INLINE void add_rows_body(sum_cache cache, const keyed_rows *columns, row_block rows, int unit,
                               size_t *added) {
    _Alignas(64) pymr_number key_room[KEY_BLOCK], value_room[KEY_BLOCK];
    _Alignas(64) size_t offsets[KEY_BLOCK];
    fixed_block fixed;
    const keyed_rows from = *columns;
    const pymr_bits *values =
        pymr_words_of(from.values, from.value_type, rows.begin, rows.count, value_room);
    if (!fix_block(values, pymr_widened(from.value_type), rows.count, unit, &fixed))
        return;
    const pymr_bits *keys = key_words(from.keys, from.key_type, rows.begin, rows.count, key_room);
    for (size_t i = 0; i < rows.count; i++)
        offsets[i] = offset_of(&cache, (uint64_t)keys[i]);
    uint64_t *cells = cells_of(&cache);
    lookahead values_ahead = lookahead_of(rows, from.values, from.value_type);
    FOR_EACH_ROW(i, rows, from.keys, from.key_type, {
        uint64_t *cell = cells + offsets[i];
        if (i % 8 == 0)
            fetch_eight(&values_ahead);
        if (__builtin_expect(cell[KEY] != (uint64_t)keys[i], false)) {
            *added = i;
            return;
        }
        add_count_and_sum(cell + COUNT, &fixed, i);
    });
    *added = rows.count;
}

PYMR_SPECIALIZE(add_rows,
                (sum_cache cache, const keyed_rows *columns, row_block rows, int unit,
                 size_t *added),
                (cache, columns, rows, unit, added))

size_t pymr_sum_cache_add(const sum_cache *cache, const keyed_rows *columns, row_block rows,
                          int unit) {
    size_t added = 0;
    add_rows(*cache, columns, rows, unit, &added);
    return added;
}

void pymr_sum_cache_close(sum_cache *cache, key_table *table) {
    empty_into(cache, table);
    free(cache->cells);
}
