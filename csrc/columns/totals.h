/* How a pymr_totals keeps each group. Internal.
 *
 * A record has a fixed-point sum of 128 bits and squares of 256, in a unit that suits most of the
 * values. Whatever does not fit is spilled to a list. Nothing is rounded until it is read, so
 * neither the unit nor the order of adding can change an answer. */
#ifndef PYMR_TOTALS_H
#define PYMR_TOTALS_H

#include "exact.h"
#include "key_table.h"

enum { SUM_WORDS = 2, SQUARE_WORDS = 4 };
/* What any sum and squares can be written in. */
enum { SPILLS_PER_GROUP = 2 * PYMR_EXACT_DIGITS };

/* A record's first word is its count, under these flags. */
#define HAS_INFINITY (UINT64_C(1) << 61)
#define HAS_MINUS_INFINITY (UINT64_C(1) << 62)
#define HAS_NAN (UINT64_C(1) << 63)
#define COUNT_BITS (HAS_INFINITY - 1)

/* The words of the extremes. In each the greatest wins, so a record starts as zeros. FIRST_ZERO is
 * the inverse of twice the row of the first zero, plus its sign bit. */
enum { LOWEST, HIGHEST, FIRST_ZERO, EXTREME_WORDS };

/* Where each statistic starts in a record, or 0 if it is not wanted. */
typedef struct {
    size_t sum, squares, extremes, nonzero, width;
} record_layout;

static inline record_layout layout_of(unsigned wanted) {
    record_layout at = {.width = 1};
    if (wanted & (PYMR_SUM | PYMR_SQUARES))
        at.sum = at.width, at.width += SUM_WORDS;
    if (wanted & PYMR_SQUARES)
        at.squares = at.width, at.width += SQUARE_WORDS;
    if (wanted & PYMR_EXTREMES)
        at.extremes = at.width, at.width += EXTREME_WORDS;
    if (wanted & PYMR_NONZERO)
        at.nonzero = at.width++;
    return at;
}

/* What HIGHEST holds for a value; LOWEST holds the inverse. */
PYMR_INLINE uint64_t height_of(int64_t bits, pymr_type type) {
    return (uint64_t)(pymr_code_of(bits, type) ^ INT64_MIN);
}

PYMR_INLINE int64_t value_at(uint64_t height, pymr_type type) {
    return pymr_code_of((int64_t)height ^ INT64_MIN, type);
}

PYMR_INLINE void keep_greater(uint64_t *kept, uint64_t other) {
    *kept = other > *kept ? other : *kept;
}

/* If the columns have been scattered, `origins` has each row's number in the input. */
typedef struct {
    const void *keys, *values;
    pymr_type key_type, value_type;
    size_t n;
    const uint32_t *origins;
} keyed_rows;

typedef struct {
    pymr_spill *items;
    size_t count, room;
} spill_list;

/* Groups to merge. Their records may lie further apart than they need, and their spills in any
 * order. */
typedef struct {
    pymr_totals totals;
    const uint32_t *places;
    uint64_t rows_before;
} merged_part;

#pragma GCC visibility push(hidden)

/* Those that give a bool give false when memory runs out. */

/* Totals of no groups yet, in a unit that suits a sample of the values. */
pymr_totals pymr_totals_for(const void *values, pymr_type type, size_t n, unsigned wanted);
/* Adds each row to the record of its number. Spills go to the list, not to `totals`. */
bool pymr_totals_add(const pymr_totals *totals, spill_list *spills, const void *values,
                     pymr_type type, row_block rows, const uint32_t *numbers);
/* Gives records and spills to `merged`, whose other fields are set. */
pymr_status pymr_totals_gather(const merged_part *parts, size_t part_count, pymr_totals *merged,
                               const pymr_options *options);

bool pymr_spills_add(spill_list *list, pymr_spill spill);
/* Adds a magnitude of `count` words, times 2^like.exponent and like.amount, which is 1 or -1. */
bool pymr_spills_add_words(spill_list *list, pymr_spill like, const uint64_t *words, size_t count);
/* Sorts by group, and leaves no group more than SPILLS_PER_GROUP. */
bool pymr_spills_settle(spill_list *list);
/* Adds up those of the first one's group, and returns where the next group's begin. */
const pymr_spill *pymr_spills_total(const pymr_spill *spill, const pymr_spill *end, pymr_exact *sum,
                                    pymr_exact *squares);

#pragma GCC visibility pop

#endif
