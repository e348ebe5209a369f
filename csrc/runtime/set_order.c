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

static bool resize(pymr_heap *heap, pymr_model **model, int64_t least_mask) {
    pymr_model *old = *model;
    int64_t mask = mask_of_at_least(least_mask);
    if (mask == PYMR_LEAST_MASK && old->mask == mask && old->fill == old->used)
        return true;
    pymr_model *fresh = pymr_model_new(heap, mask);
    if (!fresh)
        return false;
    for (int64_t at = 0; fresh->used < old->used; at++)
        if (old->slots[at].entry > 0)
            place(fresh, old->slots[at]);
    pymr_model_free(heap, old);
    *model = fresh;
    return true;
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

pymr_model *pymr_order_of(pymr_heap *heap, const pymr_table *set) {
    pymr_table_inner *inner = pymr_inner(set);
    if (inner->model && inner->model->used == set->length)
        return inner->model;
    if (inner->has_lost_order || !pymr_keeps_order(set) || pymr_is_copy(&set->object))
        return NULL;
    if (!inner->model && !(inner->model = pymr_model_new(heap, PYMR_LEAST_MASK)))
        return lose_order(heap, set);
    for (int64_t at = set->used - (set->length - inner->model->used); at < set->used; at++) {
        pymr_model_slot key = {pymr_entry_hash(set, pymr_entry(set, at)), at + 1};
        if (key.hash == PYMR_NO_HASH || !pymr_model_add(heap, &inner->model, key))
            return lose_order(heap, set);
    }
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
        return position < set->used ? position + 1 : -1;
    if (!set->length)
        return -1;
    const pymr_model *model = pymr_order_of(heap, set);
    if (!model)
        return 0;
    for (; position <= model->mask; position++)
        if (model->slots[position].entry > 0)
            return position + 1;
    return -1;
}

int64_t pymr_set_entry(pymr_heap *heap, const pymr_table *set, int64_t position) {
    (void)heap;
    const pymr_model *model = set->object.origin ? NULL : pymr_inner(set)->model;
    return (intptr_t)pymr_entry(set, model ? model->slots[position].entry - 1 : position);
}

int64_t pymr_set_pop(pymr_heap *heap, pymr_table *set) {
    const pymr_model *model = pymr_order_of(heap, set);
    if (!model || !model->used)
        return PYMR_CANNOT_TELL;
    int64_t at = pymr_inner(set)->finger & model->mask;
    while (model->slots[at].entry <= 0)
        at = (at + 1) & model->mask;
    pymr_inner(set)->finger = at + 1;
    return pymr_set_entry(heap, set, at);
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
