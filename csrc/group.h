/* What the files of the group-by share. Internal. */
#ifndef PYMR_GROUP_H
#define PYMR_GROUP_H

#include "group_folds.h"
#include "hash.h"
#include "job.h"
#include "pages.h"

#pragma GCC visibility push(hidden)

enum { GROUP_BLOCK = 256 };

/* Columns to group. If they have been scattered, `origins` has each row's number in the input. */
typedef struct {
    const void *keys, *values;
    pymr_type key_type, value_type;
    const uint32_t *origins;
} group_input;

typedef struct {
    pymr_group_fold folds[PYMR_GROUP_FOLD_KINDS];
    size_t fold_count;
    number_kind kind;
    size_t record_size; /* bytes in a group_record */
    size_t results;     /* words that a finished group has */
} group_layout;

typedef struct {
    uint64_t key;
    uint32_t count; /* 0 in an empty slot */
    uint32_t first_row;
    word state[]; /* of each fold in turn */
} group_record;

/* Open addressing. All zeros but for `layout` is an empty table. */
typedef struct {
    const group_layout *layout;
    bool is_roomy; /* trades space for fewer collisions while it is small */
    char *slots;
    size_t capacity, count;
    uint32_t *used; /* the slots, in order of first appearance */
} group_table;

/* Finished groups. */
typedef struct {
    size_t count;
    uint32_t *first_rows;
    word *results; /* those of one group together */
} group_part;

struct pymr_groups {
    group_input input;
    group_layout layout;
    size_t n, part_count;
    group_part parts[];
};

/* Those that give a bool give false when memory runs out. */
bool pymr_group_table_reserve(group_table *table, size_t groups);
bool pymr_group_table_add_rows(group_table *table, const group_input *input, size_t begin,
                               size_t end);
/* Adds what later rows came to. The table must have room. */
void pymr_group_table_merge(group_table *table, const group_record *later);
/* Empties the table into `part`. */
bool pymr_group_table_finish(group_table *table, group_part *part);
void pymr_group_table_free(group_table *table);

#pragma GCC visibility pop

static inline group_record *table_record(const group_table *table, size_t position) {
    return (group_record *)(table->slots + table->used[position] * table->layout->record_size);
}

static inline size_t type_width(pymr_type type) {
    static const unsigned char widths[] = {[PYMR_BOOL] = 1,    [PYMR_INT8] = 1,   [PYMR_INT16] = 2,
                                           [PYMR_INT32] = 4,   [PYMR_INT64] = 8,  [PYMR_UINT8] = 1,
                                           [PYMR_UINT16] = 2,  [PYMR_UINT32] = 4, [PYMR_UINT64] = 8,
                                           [PYMR_FLOAT32] = 4, [PYMR_FLOAT64] = 8};
    return widths[type];
}

/* Up to GROUP_BLOCK keys as words that are equal when the keys belong together. */
PYMR_INLINE const int64_t *key_words(const void *keys, pymr_type type, size_t begin, size_t count,
                                     int64_t *restrict room) {
    if (!pymr_is_float(type))
        return pymr_integers(keys, type, begin, count, room);
    double widened[GROUP_BLOCK];
    const double *floats = pymr_floats(keys, type, begin, count, widened);
    for (size_t i = 0; i < count; i++)
        room[i] = isnan(floats[i]) ? -1 : (word){.f = floats[i] + 0.0}.i;
    return room;
}

#endif
