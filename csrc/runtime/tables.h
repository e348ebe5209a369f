/* The runtime's own part of a dict or a set. Internal.
 *
 * An entry's first word is its key's digest. One block holds the entries and then the index, which
 * is probed linearly and is at most half full. A cell of the index has one more than an entry's
 * number under the mask, and bits of its digest above.
 */
#ifndef PYMR_TABLES_H
#define PYMR_TABLES_H

#include "values.h"

typedef struct __attribute__((may_alias)) {
    uint32_t *index;
    uint32_t mask, shift;
    int32_t stride, key_offset;
    int64_t capacity;
    struct pymr_model *model; /* see set_order.h */
    union {
        int64_t finger; /* where set.pop() starts to look */
        int64_t hash;   /* of a frozenset, or 0 until it is needed */
    };
    bool is_scrambled; /* whether digests are mixed again to choose a cell */
    bool has_lost_order;
    bool is_unsearchable; /* a copy whose keys were not read, or have no hash here */
    int32_t cloned;       /* with no model yet: how many of its keys came from set.copy() */
} pymr_table_inner;

_Static_assert(sizeof(pymr_table_inner) <= sizeof((pymr_table *)0)->rest, "it must fit");

static inline pymr_table_inner *pymr_inner(const pymr_table *table) {
    return (pymr_table_inner *)table->rest;
}

/* The index of a table that has no block. */
extern const uint32_t pymr_no_cells[2];

static inline void pymr_table_drop_index(pymr_table_inner *inner) {
    inner->index = (uint32_t *)pymr_no_cells;
    inner->mask = 1;
    inner->shift = 63;
}

static inline void pymr_table_start(pymr_table *table, const pymr_class *type) {
    table->length = table->used = table->changes = table->first = 0;
    table->entries = NULL;
    *pymr_inner(table) =
        (pymr_table_inner){.stride = type->size, .key_offset = type->slots->offset};
    pymr_table_drop_index(pymr_inner(table));
}

static inline char *pymr_entry(const pymr_table *table, int64_t number) {
    return table->entries + number * pymr_inner(table)->stride;
}

static inline pymr_value pymr_key(const pymr_table *table, const char *entry) {
    return pymr_read(table->object.type->slots, entry + pymr_inner(table)->key_offset);
}

static inline size_t pymr_entries_size(const pymr_table *table) {
    const pymr_table_inner *inner = pymr_inner(table);
    size_t cells = inner->capacity ? (size_t)inner->mask + 1 : 0;
    return (size_t)(inner->capacity * inner->stride) + cells * sizeof *inner->index;
}

/* Python's hash of an entry's key, as it was when the key was added. */
int64_t pymr_entry_hash(const pymr_table *table, const char *entry);
/* pymr_table_find for a key of any shape, in a table whose keys are not plain. */
int64_t pymr_table_find_value(const pymr_table *table, pymr_value key, int depth);
/* Writes a plain key. The value's shape is one of the slot's own. */
void pymr_spell_key(const pymr_slot *slot, pymr_value value, char *key);
/* pymr_table_add for a key whose digest is known. */
int64_t pymr_table_add_digested(pymr_heap *heap, pymr_table *table, uint64_t digest,
                                const char *key);
/* Gives a new set those entries of another that is laid out alike. */
bool pymr_table_fill(pymr_heap *heap, pymr_table *table, const pymr_table *other,
                     const int32_t *numbers, int64_t count);
/* Gives back the table's blocks, and leaves its fields as they are. */
void pymr_table_release(pymr_heap *heap, pymr_table *table);

/* A copy gets `count` zeroed entries, and its index once their distinct keys are complete. */
bool pymr_table_lay_out(pymr_heap *heap, pymr_table *table, int64_t count);
void pymr_table_seal(pymr_table *table);

#endif
