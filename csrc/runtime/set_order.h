/* A model of the slots of a CPython set, which give its order of iteration. Internal.
 *
 * Adding a key does not touch the model. The entries that it has not met are the last ones, and it
 * catches up before anything else happens. So a set with no model has only ever been added to, or
 * began as a clone of such a set.
 * A copy's entries are in its origin's order. It has a model only if set.copy() would keep each key
 * in its slot, and has lost its order if there is no telling.
 */
#ifndef PYMR_SET_ORDER_H
#define PYMR_SET_ORDER_H

#include "tables.h"

enum { PYMR_SLOT_UNUSED = 0, PYMR_SLOT_DUMMY = -1, PYMR_LEAST_MASK = 7 };

typedef struct {
    int64_t hash;
    int64_t entry; /* one more than its number, or one of the two above */
} pymr_model_slot;

typedef struct pymr_model {
    int64_t mask, used;
    int64_t fill; /* with the dummies that removed keys leave */
    pymr_model_slot slots[];
} pymr_model;

static inline size_t pymr_model_size(int64_t mask) {
    return sizeof(pymr_model) + (size_t)(mask + 1) * sizeof(pymr_model_slot);
}

static inline void pymr_model_free(pymr_heap *heap, pymr_model *model) {
    if (model)
        pymr_give(heap, model, pymr_model_size(model->mask));
}

/* A bit for each of the next 64 slots that holds a key. A branch for each would be mispredicted. */
static inline uint64_t pymr_full_slots(const pymr_model *model, int64_t start) {
    uint64_t full = 0;
    for (int64_t at = model->mask < 63 ? model->mask : 63; at >= 0; at--)
        full = 2 * full + (model->slots[start + at].entry > 0);
    return full;
}

/* The slots that a hash visits: a run of neighbours, and then a jump. */
typedef struct {
    uint64_t at, start, perturbation, mask;
} pymr_slot_probe;

static inline pymr_slot_probe pymr_probe_start(const pymr_model *model, int64_t hash) {
    uint64_t home = (uint64_t)(hash & model->mask);
    return (pymr_slot_probe){home, home, (uint64_t)hash, (uint64_t)model->mask};
}

static inline void pymr_probe_next(pymr_slot_probe *probe) {
    uint64_t run_end = probe->start + 9;
    if (run_end <= probe->mask && probe->at < run_end) {
        probe->at++;
        return;
    }
    probe->perturbation >>= 5;
    probe->at = probe->start = (5 * probe->start + 1 + probe->perturbation) & probe->mask;
}

/* These may replace the model. They give false if memory runs out. */
pymr_model *pymr_model_new(pymr_heap *heap, int64_t mask);
bool pymr_model_add(pymr_heap *heap, pymr_model **model, pymr_model_slot key);
/* What an update from a set or a dict of `count` keys does first. */
bool pymr_model_expect(pymr_heap *heap, pymr_model **model, int64_t count);

/* Of the set that set.copy() makes of one with `count` keys. */
int64_t pymr_mask_of_copy(int64_t count);

static inline bool pymr_keeps_order(const pymr_table *table) {
    return table->object.type->keeps_order && table->object.type->code != PYMR_CLASS_DICT;
}

/* A set's model, brought up to date. NULL if its order is not known, or it is a copy with none. */
pymr_model *pymr_order_of(pymr_heap *heap, const pymr_table *set);
void pymr_order_remove(pymr_heap *heap, pymr_table *set, const char *entry);
/* After packing. Each old entry's first word is its new number. */
void pymr_order_renumber(pymr_table *set, const char *old_entries);
/* Before a new set takes the other's entries as they are. False if it must merge them instead. */
bool pymr_order_clone(pymr_heap *heap, pymr_table *set, const pymr_table *other);
/* Before a merge. The keys must then be added in the order of the model that this gives, or else
 * in that of the other's entries. */
const pymr_model *pymr_order_merge(pymr_heap *heap, pymr_table *set, const pymr_table *other);

#endif
