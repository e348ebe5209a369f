#include "set_order.h"

enum { MOST_QUADRUPLED = 50000 };

/* ---- The model ---- */

pymr_model *pymr_model_new(pymr_heap *heap, int64_t mask) {
    pymr_model *model = pymr_take(heap, pymr_model_size(mask));
    if (model) {
        memset(model, 0, pymr_model_size(mask));
        model->mask = mask;
    }
    return model;
}

/* A key takes the last dummy on its way to an unused slot. Gives whether there was none. */
static inline bool place(pymr_model *model, pymr_model_slot key) {
    pymr_model_slot *dummy = NULL;
    pymr_slot_probe probe = pymr_probe_start(model, key.hash);
    for (; model->slots[probe.at].entry != PYMR_SLOT_UNUSED; pymr_probe_next(&probe))
        if (model->slots[probe.at].entry == PYMR_SLOT_DUMMY)
            dummy = &model->slots[probe.at];
    *(dummy ? dummy : &model->slots[probe.at]) = key;
    model->used++;
    model->fill += !dummy;
    return !dummy;
}

static int64_t mask_of_at_least(int64_t least) {
    int64_t mask = PYMR_LEAST_MASK;
    while (mask < least)
        mask = 2 * mask + 1;
    return mask;
}

static pymr_model *rehashed(pymr_heap *heap, const pymr_model *old, int64_t mask) {
    pymr_model *fresh = pymr_model_new(heap, mask);
    if (!fresh)
        return NULL;
    for (int64_t start = 0; start <= old->mask; start += 64) {
        for (uint64_t full = pymr_full_slots(old, start); full; full &= full - 1) {
            pymr_model_slot key = old->slots[start + __builtin_ctzll(full)];
            pymr_slot_probe probe = pymr_probe_start(fresh, key.hash);
            while (fresh->slots[probe.at].entry)
                pymr_probe_next(&probe);
            fresh->slots[probe.at] = key;
        }
    }
    fresh->used = fresh->fill = old->used;
    return fresh;
}

static bool move_to_mask(pymr_heap *heap, pymr_model **model, int64_t mask) {
    pymr_model *fresh = rehashed(heap, *model, mask);
    if (!fresh)
        return false;
    pymr_model_free(heap, *model);
    *model = fresh;
    return true;
}

static bool resize(pymr_heap *heap, pymr_model **model, int64_t least_mask) {
    const pymr_model *old = *model;
    int64_t mask = mask_of_at_least(least_mask);
    return (mask == PYMR_LEAST_MASK && old->mask == mask && old->fill == old->used) ||
           move_to_mask(heap, model, mask);
}

static bool is_crowded(const pymr_model *model, int64_t more) {
    return 5 * (model->fill + more) >= 3 * model->mask;
}

static bool grow(pymr_heap *heap, pymr_model **model) {
    int64_t used = (*model)->used;
    return resize(heap, model, used * (used > MOST_QUADRUPLED ? 2 : 4));
}

bool pymr_model_add(pymr_heap *heap, pymr_model **model, pymr_model_slot key) {
    return !place(*model, key) || !is_crowded(*model, 0) || grow(heap, model);
}

bool pymr_model_expect(pymr_heap *heap, pymr_model **model, int64_t count) {
    return !is_crowded(*model, count) || resize(heap, model, 2 * ((*model)->used + count));
}

int64_t pymr_mask_of_copy(int64_t count) {
    const pymr_model empty = {.mask = PYMR_LEAST_MASK};
    return is_crowded(&empty, count) ? mask_of_at_least(2 * count) : PYMR_LEAST_MASK;
}

/* ---- Keeping it in step with a set ---- */

static pymr_model *lose_order(pymr_heap *heap, const pymr_table *set) {
    pymr_table_inner *inner = pymr_inner(set);
    pymr_model_free(heap, inner->model);
    inner->has_lost_order = true;
    return inner->model = NULL;
}

/* Adds the keys of the entries from `start` up to `stop`. */
static bool replay(pymr_heap *heap, const pymr_table *set, int64_t start, int64_t stop) {
    const pymr_slot *keys = set->object.type->slots;
    bool are_ints = !keys->is_tagged && keys->count && keys->variants->code == PYMR_SHAPE_INT;
    for (int64_t at = start; at < stop; at++) {
        const char *entry = pymr_entry(set, at);
        int64_t hash = are_ints ? pymr_hash_int(entry + keys->offset) : pymr_entry_hash(set, entry);
        if (hash == PYMR_NO_HASH ||
            !pymr_model_add(heap, &pymr_inner(set)->model, (pymr_model_slot){hash, at + 1}))
            return false;
    }
    return true;
}

/* A clone's first model is that of the set that it was made from, as set.copy() leaves it. */
static bool start_model(pymr_heap *heap, const pymr_table *set) {
    pymr_table_inner *inner = pymr_inner(set);
    if (!(inner->model = pymr_model_new(heap, PYMR_LEAST_MASK)) ||
        !replay(heap, set, 0, inner->cloned))
        return false;
    int64_t mask = pymr_mask_of_copy(inner->cloned);
    return mask == inner->model->mask || move_to_mask(heap, &inner->model, mask);
}

pymr_model *pymr_order_of(pymr_heap *heap, const pymr_table *set) {
    pymr_table_inner *inner = pymr_inner(set);
    if (inner->model && inner->model->used == set->length)
        return inner->model;
    if (inner->has_lost_order || !pymr_keeps_order(set) || pymr_is_copy(&set->object))
        return NULL;
    if ((!inner->model && !start_model(heap, set)) ||
        !replay(heap, set, set->used - (set->length - inner->model->used), set->used))
        return lose_order(heap, set);
    return inner->model;
}

void pymr_order_remove(pymr_heap *heap, pymr_table *set, const char *entry) {
    pymr_model *model = pymr_order_of(heap, set);
    if (!model)
        return;
    pymr_slot_probe probe = pymr_probe_start(model, pymr_entry_hash(set, entry));
    for (int64_t held; (held = model->slots[probe.at].entry); pymr_probe_next(&probe))
        if (held > 0 && pymr_entry(set, held - 1) == entry) {
            model->slots[probe.at].entry = PYMR_SLOT_DUMMY;
            model->used--;
            return;
        }
    lose_order(heap, set);
}

void pymr_order_renumber(pymr_table *set, const char *old_entries) {
    pymr_model *model = pymr_inner(set)->model;
    int64_t stride = pymr_inner(set)->stride;
    for (int64_t at = 0; model && at <= model->mask; at++) {
        int64_t *entry = &model->slots[at].entry;
        if (*entry > 0)
            *entry = (int64_t)pymr_word(old_entries + (*entry - 1) * stride) + 1;
    }
}

bool pymr_order_clone(pymr_heap *heap, pymr_table *set, const pymr_table *other) {
    pymr_table_inner *inner = pymr_inner(set);
    const pymr_table_inner *theirs = pymr_inner(other);
    if (inner->model || inner->has_lost_order || theirs->has_lost_order || !pymr_keeps_order(other))
        return false;
    /* To copy a fresh copy moves no key. */
    if (!theirs->model && !other->object.origin &&
        (!theirs->cloned || theirs->cloned == other->length)) {
        inner->cloned = (int32_t)other->length;
        return true;
    }
    const pymr_model *source = pymr_order_of(heap, other);
    if (!source)
        return false;
    int64_t mask = pymr_mask_of_copy(source->used);
    if (source->mask != mask || source->fill != source->used)
        inner->model = rehashed(heap, source, mask);
    else if ((inner->model = pymr_take(heap, pymr_model_size(mask))))
        memcpy(inner->model, source, pymr_model_size(mask));
    return inner->model != NULL;
}

const pymr_model *pymr_order_merge(pymr_heap *heap, pymr_table *set, const pymr_table *other) {
    pymr_model **model = &pymr_inner(set)->model;
    if (!pymr_order_of(heap, set) || !pymr_model_expect(heap, model, other->length))
        return lose_order(heap, set);
    if (other->object.type->code == PYMR_CLASS_DICT || other->length == 1)
        return NULL;
    /* An untouched set takes the very slots of one of its own size that has no dummies. */
    int64_t mask = (*model)->mask;
    bool is_untouched = (*model)->fill == 0;
    if (pymr_is_copy(&other->object) && !pymr_inner(other)->model)
        return is_untouched && pymr_inner(other)->has_lost_order ? lose_order(heap, set) : NULL;
    const pymr_model *source = pymr_order_of(heap, other);
    if (!source)
        return lose_order(heap, set);
    if (is_untouched && source->mask == mask && source->fill == source->used) {
        memcpy(*model, source, pymr_model_size(mask));
        for (int64_t at = 0, entry = 0; at <= mask; at++)
            if (source->slots[at].entry)
                (*model)->slots[at].entry = ++entry;
    }
    return source;
}

/* ---- What kernels call ---- */

int64_t pymr_set_next(pymr_heap *heap, const pymr_table *set, int64_t position) {
    if (set->object.origin)
        return position < set->used ? (position + 1) << 32 | position : -1;
    if (!set->length)
        return -1;
    const pymr_model *model = pymr_inner(set)->model;
    if ((!model || model->used != set->length) && !(model = pymr_order_of(heap, set)))
        return 0;
    /* Eight slots at a time, since a branch for each would often be mispredicted. */
    for (int64_t start = position & ~7; start <= model->mask; position = start += 8) {
        unsigned full = 0;
        for (int at = 7; at >= 0; at--)
            full = 2 * full + (model->slots[start + at].entry > 0);
        if (full >>= position - start) {
            position += __builtin_ctz(full);
            return (position + 1) << 32 | (model->slots[position].entry - 1);
        }
    }
    return -1;
}

int64_t pymr_set_pop(pymr_heap *heap, pymr_table *set) {
    const pymr_model *model = pymr_order_of(heap, set);
    if (!model || !model->used)
        return PYMR_CANNOT_TELL;
    int64_t at = pymr_inner(set)->finger & model->mask;
    while (model->slots[at].entry <= 0)
        at = (at + 1) & model->mask;
    pymr_inner(set)->finger = at + 1;
    return (intptr_t)pymr_entry(set, model->slots[at].entry - 1);
}

int64_t pymr_set_tidy(pymr_heap *heap, pymr_table *set) {
    /* Without a model it has no dummies, or no order to keep. */
    const pymr_model *model = pymr_inner(set)->model ? pymr_order_of(heap, set) : NULL;
    if (!model || model->fill - model->used <= model->mask / 4)
        return 1;
    set->changes++;
    if (!grow(heap, &pymr_inner(set)->model))
        lose_order(heap, set);
    return 1;
}
