/* The hash table that folds rows into groups, on one thread. */
#include "group.h"

enum {
    ROOMY_SLOTS = 1 << 14,  /* a roomy table below this size is kept an eighth full */
    CACHED_GROUPS = 1 << 9, /* with more groups, slots are prefetched */
    SLOTS_AHEAD = 24,
    ROWS_AHEAD = 2 * GROUP_BLOCK
};

static unsigned index_shift(const group_table *table) {
    return 64 - (unsigned)__builtin_ctzll(table->capacity);
}

/* The record of `key`, or the empty slot where it belongs, which is then counted as used. */
static group_record *claim(group_table *table, uint64_t key) {
    size_t index = pymr_hash_word(key) >> index_shift(table);
    for (;; index = (index + 1) & (table->capacity - 1)) {
        group_record *record = (group_record *)(table->slots + index * table->layout->record_size);
        if (!record->count)
            table->used[table->count++] = (uint32_t)index;
        if (!record->count || record->key == key)
            return record;
    }
}

static size_t room(const group_table *table, size_t capacity) {
    return capacity / (table->is_roomy && capacity < ROOMY_SLOTS ? 8 : 2);
}

static void prefetch_slot(const group_table *table, uint64_t key) {
    size_t index = pymr_hash_word(key) >> index_shift(table);
    __builtin_prefetch(table->slots + index * table->layout->record_size, 1);
}

bool pymr_group_table_reserve(group_table *table, size_t groups) {
    if (table->slots && groups <= room(table, table->capacity))
        return true;
    group_table grown = {.layout = table->layout, .is_roomy = table->is_roomy, .capacity = 16};
    while (room(table, grown.capacity) < groups)
        grown.capacity *= 2;
    size_t record_size = table->layout->record_size;
    grown.slots = pymr_allocate(grown.capacity * record_size);
    grown.used = malloc(grown.capacity / 2 * sizeof(uint32_t));
    if (!grown.slots || !grown.used || grown.capacity - 1 > UINT32_MAX) {
        pymr_group_table_free(&grown);
        return false;
    }
    memset(grown.slots, 0, grown.capacity * record_size);
    for (size_t i = 0; i < table->count; i++) {
        if (i + 2 * SLOTS_AHEAD < table->count) {
            __builtin_prefetch(table_record(table, i + 2 * SLOTS_AHEAD));
            prefetch_slot(&grown, table_record(table, i + SLOTS_AHEAD)->key);
        }
        const group_record *record = table_record(table, i);
        memcpy(claim(&grown, record->key), record, record_size);
    }
    pymr_group_table_free(table);
    *table = grown;
    return true;
}

void pymr_group_table_free(group_table *table) {
    free(table->slots);
    free(table->used);
}

/* Up to GROUP_BLOCK rows, widened, with each one's first slot. */
typedef struct {
    size_t begin, count;
    const int64_t *keys;
    const char *values;
    const uint32_t *origins;
    uint32_t indices[GROUP_BLOCK + SLOTS_AHEAD];
} row_block;

PYMR_INLINE void prefetch_ahead(const void *row) {
    __builtin_prefetch((const void *)((uintptr_t)row + ROWS_AHEAD * sizeof(word)), 0, 2);
}

/* Inlined with constant folds, this is a loop for those folds alone. */
PYMR_INLINE void add_block(group_table *table, const row_block *block, const pymr_group_fold *folds,
                           size_t fold_count, number_kind kind, size_t record_size,
                           bool prefetches) {
    char *slots = table->slots;
    const int64_t *keys = block->keys;
    const char *values = block->values;
    size_t count = block->count, mask = table->capacity - 1;
    for (size_t i = 0; prefetches && i < SLOTS_AHEAD; i++)
        __builtin_prefetch(slots + block->indices[i] * record_size, 1);
    for (size_t i = 0; i < count; i++) {
        prefetch_ahead(keys + i);
        prefetch_ahead(values + i * sizeof(word));
        if (prefetches)
            __builtin_prefetch(slots + block->indices[i + SLOTS_AHEAD] * record_size, 1);
        word value;
        memcpy(&value, values + i * sizeof value, sizeof value);
        uint64_t key = (uint64_t)keys[i];
        size_t index = block->indices[i];
        group_record *record = (group_record *)(slots + index * record_size);
        while (__builtin_expect(record->key != key || !record->count, false)) {
            if (!record->count) {
                size_t row = block->begin + i;
                record->key = key;
                record->first_row = block->origins ? block->origins[row] : (uint32_t)row;
                table->used[table->count++] = (uint32_t)index;
                for (size_t f = 0, at = 0; f < fold_count; at += state_words(folds[f++]))
                    fold_start(folds[f], record->state + at, value);
                break;
            }
            index = (index + 1) & mask;
            record = (group_record *)(slots + index * record_size);
        }
        uint32_t seen = ++record->count;
        for (size_t f = 0, at = 0; f < fold_count; at += state_words(folds[f++]))
            fold_add(folds[f], kind, record->state + at, value, seen);
    }
}

PYMR_INLINE void add_block_of(group_table *table, const row_block *block, pymr_group_fold fold,
                              number_kind kind) {
    size_t record_size = sizeof(group_record) + state_words(fold) * sizeof(word);
    if (table->count > CACHED_GROUPS)
        add_block(table, block, &fold, 1, kind, record_size, true);
    else
        add_block(table, block, &fold, 1, kind, record_size, false);
}

PYMR_INLINE void add_block_in(group_table *table, const row_block *block, number_kind kind) {
    const group_layout *layout = table->layout;
    /* Every record has a count, so that fold changes nothing here. */
    size_t skipped = layout->fold_count > 1 && layout->folds[0] == PYMR_GROUP_COUNT;
    const pymr_group_fold *folds = layout->folds + skipped;
    size_t fold_count = layout->fold_count - skipped;
    if (fold_count == 1 && *folds == PYMR_GROUP_COUNT)
        add_block_of(table, block, PYMR_GROUP_COUNT, SIGNED);
    else if (fold_count == 1 && *folds == PYMR_GROUP_SUM)
        add_block_of(table, block, PYMR_GROUP_SUM, kind);
    else
        add_block(table, block, folds, fold_count, kind, layout->record_size, true);
}

PYMR_INLINE void add_rows_body(group_table *table, const group_input *input, size_t begin,
                               size_t count) {
    int64_t key_room[GROUP_BLOCK], integer_room[GROUP_BLOCK];
    double float_room[GROUP_BLOCK];
    row_block block;
    block.begin = begin;
    block.count = count;
    block.origins = input->origins;
    const int64_t *keys = block.keys =
        key_words(input->keys, input->key_type, begin, count, key_room);
    unsigned shift = index_shift(table);
    for (size_t i = 0; i < count; i++)
        block.indices[i] = (uint32_t)(pymr_hash_word((uint64_t)keys[i]) >> shift);
    memset(block.indices + count, 0, SLOTS_AHEAD * sizeof *block.indices);

    pymr_type type = input->value_type;
    if (!input->values)
        block.values = (const char *)keys;
    else if (pymr_is_float(type))
        block.values = (const char *)pymr_floats(input->values, type, begin, count, float_room);
    else
        block.values = (const char *)pymr_integers(input->values, type, begin, count, integer_room);

    if (table->layout->kind == FLOATING)
        add_block_in(table, &block, FLOATING);
    else if (table->layout->kind == SIGNED)
        add_block_in(table, &block, SIGNED);
    else
        add_block_in(table, &block, UNSIGNED);
}

PYMR_SPECIALIZE(add_rows,
                (group_table * table, const group_input *input, size_t begin, size_t count),
                (table, input, begin, count))

bool pymr_group_table_add_rows(group_table *table, const group_input *input, size_t begin,
                               size_t end) {
    for (; begin < end; begin += GROUP_BLOCK) {
        size_t count = pymr_min(GROUP_BLOCK, end - begin);
        if (!pymr_group_table_reserve(table, table->count + count))
            return false;
        add_rows(table, input, begin, count);
    }
    return true;
}

void pymr_group_table_merge(group_table *table, const group_record *later) {
    const group_layout *layout = table->layout;
    group_record *record = claim(table, later->key);
    if (!record->count) {
        memcpy(record, later, layout->record_size);
        return;
    }
    for (size_t f = 0, at = 0; f < layout->fold_count; at += state_words(layout->folds[f++]))
        fold_merge(layout->folds[f], layout->kind, record->state + at, record->count,
                   later->state + at, later->count);
    record->count += later->count;
}

bool pymr_group_table_finish(group_table *table, group_part *part) {
    const group_layout *layout = table->layout;
    if (table->count == 0)
        return true;
    part->first_rows = malloc(table->count * sizeof(uint32_t));
    word *result = part->results = malloc(table->count * layout->results * sizeof(word));
    if (!part->first_rows || !part->results)
        return false;
    for (size_t i = 0; i < table->count; i++) {
        group_record *record = table_record(table, i);
        part->first_rows[i] = record->first_row;
        for (size_t f = 0, at = 0; f < layout->fold_count; at += state_words(layout->folds[f++])) {
            fold_finish(layout->folds[f], layout->kind, record->state + at, record->count, result);
            result += result_words(layout->folds[f], layout->kind);
        }
        memset(record, 0, layout->record_size);
    }
    part->count = table->count;
    table->count = 0;
    return true;
}
