/* A hash table that numbers keys, on one thread. Internal. */
#ifndef PYMR_KEY_TABLE_H
#define PYMR_KEY_TABLE_H

#include <math.h>

#include "widening.h"

enum { KEY_BLOCK = 512 };

/* Up to KEY_BLOCK rows of some columns. If these were scattered, `origins` has each row's number in
 * the input. */
typedef struct {
    size_t begin, count;
    const uint32_t *origins;
} row_block;

/* All zeros but for `width` is an empty table. */
typedef struct {
    size_t width;      /* words in an entry: the key, then the caller's own, which start as zeros */
    uint64_t *entries; /* by number, which is only roughly the order of first appearance */
    uint32_t *first_rows;
    size_t count, room;
    size_t forgotten; /* the entries before this one are no longer looked for */
    /* Open addressing. An empty slot names entry 0, so looking there needs no special case. */
    uint32_t *slots;
    size_t slot_count, slot_room;
    size_t collisions; /* since the slots were last filled */
} key_table;

#pragma GCC visibility push(hidden)

/* Those that give a bool give false when memory runs out. */
bool pymr_key_table_reserve(key_table *table, size_t entries);
/* Gives each row the number of its key, and adds the keys that are new. */
bool pymr_key_table_number(key_table *table, const void *keys, pymr_type type, row_block rows,
                           uint32_t *numbers);
/* Makes way for about `expected` keys, none of which has an entry yet. */
bool pymr_key_table_forget(key_table *table, size_t expected);
/* The number of a key word, or UINT32_MAX. */
uint32_t pymr_key_table_find(const key_table *table, int64_t key);
void pymr_key_table_free(key_table *table);

#pragma GCC visibility pop

static inline uint32_t origin_of(row_block rows, size_t i) {
    return rows.origins ? rows.origins[rows.begin + i] : (uint32_t)(rows.begin + i);
}

/* A place in a later block of a column. Left to itself, the processor would fetch none of that
 * while it works on other arrays. */
typedef struct {
    uintptr_t address;
    size_t width;
} lookahead;

PYMR_INLINE lookahead lookahead_of(row_block rows, const void *column, pymr_type type) {
    size_t width = pymr_width_of(type);
    return (lookahead){(uintptr_t)column + (rows.begin + 2 * KEY_BLOCK) * width, width};
}

PYMR_INLINE void fetch_eight(lookahead *ahead) {
    __builtin_prefetch((const void *)ahead->address, 0, 2);
    ahead->address += 8 * ahead->width;
}

/* Runs `statement` for each row `i` of a block, and meanwhile fetches a later block of `column`. */
#define FOR_EACH_ROW(i, rows, column, type, statement)                                             \
    do {                                                                                           \
        lookahead ahead_ = lookahead_of(rows, column, type);                                       \
        for (size_t eight_ = 0; eight_ < (rows).count / 8; eight_++) {                             \
            fetch_eight(&ahead_);                                                                  \
            _Pragma("GCC unroll 8") for (size_t lane_ = 0; lane_ < 8; lane_++) {                   \
                size_t i = 8 * eight_ + lane_;                                                     \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        for (size_t i = (rows).count / 8 * 8; i < (rows).count; i++)                               \
            statement;                                                                             \
    } while (0)

/* Up to KEY_BLOCK keys, widened, as words that are equal when the keys belong together. */
PYMR_INLINE const pymr_bits *key_words(const void *keys, pymr_type type, size_t begin, size_t count,
                                       pymr_number *room) {
    const pymr_bits *words = pymr_words_of(keys, type, begin, count, room);
    if (!pymr_is_float(type))
        return words;
    pymr_bits *same = (pymr_bits *)room;
    for (size_t i = 0; i < count; i++) {
        int64_t size = words[i] & INT64_MAX;
        same[i] = size > (int64_t)pymr_bits_of(INFINITY) ? (int64_t)pymr_bits_of(NAN)
                  : size                                 ? words[i]
                                                         : 0;
    }
    return same;
}

#endif
