/* Finds calls that make CPython build a set in the order that its model has. */
#include "kept.h"

/* An update from fewer keys than this leaves a new set at its least size. */
enum { LEAST_TO_GROW = 5, MOST_PASSES = 32 };

/* `order` holds slots of the model. */
typedef struct {
    pymr_heap *heap;
    const pymr_model *model;
    pymr_set_recipe *recipe;
    int64_t *order;
} planner;

/* Follows the recipe, for the keys in those slots or for their stand-ins. */
static pymr_model *rehearse(planner plan, int64_t count) {
    pymr_model *made = pymr_model_new(plan.heap, PYMR_LEAST_MASK);
    pymr_set_recipe recipe = *plan.recipe;
    bool has_room = made && pymr_model_expect(plan.heap, &made, recipe.first);
    for (int64_t i = 0; has_room && i <= count; i++) {
        if (i == recipe.first)
            has_room = pymr_model_expect(plan.heap, &made, recipe.second);
        if (!has_room || i == count)
            break;
        pymr_model_slot stand_in = {PYMR_STAND_IN + plan.order[i], 1};
        has_room = pymr_model_add(plan.heap, &made,
                                  recipe.stand_ins ? stand_in : plan.model->slots[plan.order[i]]);
    }
    if (has_room)
        return made;
    pymr_model_free(plan.heap, made);
    return NULL;
}

static bool gives_the_order(planner plan) {
    pymr_model *made = rehearse(plan, plan.model->used);
    bool agrees = made != NULL;
    for (int64_t at = 0, theirs = 0; agrees && at <= plan.model->mask; at++) {
        if (plan.model->slots[at].entry <= 0)
            continue;
        while (!made->slots[theirs].entry)
            theirs++;
        agrees = made->slots[theirs++].entry == plan.model->slots[at].entry;
    }
    pymr_model_free(plan.heap, made);
    return agrees;
}

/* Two updates from `count` keys size a set for their sum, even where they overlap. */
static pymr_set_recipe sized_like(const pymr_model *model, int64_t count) {
    if (model->mask == PYMR_LEAST_MASK)
        return (pymr_set_recipe){0, 0, 0};
    int64_t sum = (model->mask + 1) / 4 > LEAST_TO_GROW ? (model->mask + 1) / 4 : LEAST_TO_GROW;
    int64_t second = sum < count ? sum : count;
    return (pymr_set_recipe){sum - second < second ? sum - second : second, second, 0};
}

static int64_t list_slots(planner plan, int64_t count, bool of_dummies) {
    for (int64_t at = 0; at <= plan.model->mask; at++)
        if (of_dummies ? plan.model->slots[at].entry < 0 : plan.model->slots[at].entry > 0)
            plan.order[count++] = at;
    return count;
}

static bool try_entry_order(planner plan, const pymr_table *set) {
    if (set->length != set->used)
        return false;
    for (int64_t at = 0; at <= plan.model->mask; at++)
        if (plan.model->slots[at].entry > 0)
            plan.order[plan.model->slots[at].entry - 1] = at;
    *plan.recipe = (pymr_set_recipe){0, 0, 0};
    return gives_the_order(plan);
}

static bool try_slot_order(planner plan) {
    list_slots(plan, 0, false);
    *plan.recipe = (pymr_set_recipe){0, 0, 0};
    return gives_the_order(plan);
}

/* In a set of the same size, each key goes in after all those that it had to pass. */
static bool try_same_size(planner plan) {
    const pymr_model *model = plan.model;
    size_t bytes = (size_t)model->mask + 1;
    bool *is_taken = pymr_take(plan.heap, bytes);
    if (!is_taken)
        return false;
    memset(is_taken, 0, bytes);
    int64_t count = list_slots(plan, 0, false), placed = 0;
    for (int pass = 0; pass < MOST_PASSES && placed < count; pass++)
        for (int64_t i = placed; i < count; i++) {
            int64_t slot = plan.order[i];
            pymr_slot_probe probe = pymr_probe_start(model, model->slots[slot].hash);
            /* The first pass takes only keys that passed none, since a resize reorders them. */
            while (pass > 0 && is_taken[probe.at])
                pymr_probe_next(&probe);
            if ((int64_t)probe.at == slot) {
                is_taken[slot] = true;
                plan.order[i] = plan.order[placed];
                plan.order[placed++] = slot;
            }
        }
    pymr_give(plan.heap, is_taken, bytes);
    *plan.recipe = sized_like(model, count);
    return gives_the_order(plan);
}

/* Fewer could not bring a set to that size. */
static int64_t least_stand_ins(const pymr_model *model) { return (model->mask + 1) / 8 + 1; }

/* A key that replaces a stand-in passes only full slots, and takes the one dummy that it meets. */
static bool try_stand_ins(planner plan) {
    const pymr_model *model = plan.model;
    int64_t count = list_slots(plan, list_slots(plan, 0, false), true);
    for (int64_t at = 0; count < least_stand_ins(model); at++)
        if (model->slots[at].entry == PYMR_SLOT_UNUSED)
            plan.order[count++] = at;
    for (int64_t i = 0; i < model->used; i++)
        if ((model->slots[plan.order[i]].hash & ~model->mask) == PYMR_STAND_IN)
            return false;
    *plan.recipe = sized_like(model, count);
    plan.recipe->stand_ins = count;
    pymr_model *made = rehearse(plan, count);
    bool has_the_size = made && made->mask == model->mask;
    pymr_model_free(plan.heap, made);
    return has_the_size;
}

static bool has_arbitrary_order(const pymr_table *set) {
    for (int64_t number = 0; number < set->used; number++) {
        const char *entry = pymr_entry(set, number);
        if (pymr_word(entry) && pymr_hash_is_arbitrary(pymr_key(set, entry)))
            return true;
    }
    return false;
}

int64_t pymr_plan_size(const pymr_model *model) {
    return model ? model->fill + least_stand_ins(model) : 0;
}

bool pymr_plan_model(pymr_heap *heap, const pymr_model *model, bool is_frozen,
                     pymr_set_recipe *recipe, int64_t *slots) {
    planner plan = {heap, model, recipe, slots};
    return try_same_size(plan) || try_slot_order(plan) || (!is_frozen && try_stand_ins(plan));
}

bool pymr_plan_set(pymr_heap *heap, const pymr_table *set, pymr_set_recipe *recipe, int64_t *keys,
                   int64_t *slots) {
    const pymr_model *model = pymr_inner(set)->model;
    bool was_only_added_to = pymr_keeps_order(set) && !model && !pymr_inner(set)->has_lost_order;
    if (set->length < 2 || was_only_added_to || has_arbitrary_order(set)) {
        *recipe = (pymr_set_recipe){0, 0, 0};
        for (int64_t number = 0; number < set->used; number++)
            if (pymr_word(pymr_entry(set, number)))
                *keys++ = number;
        return true;
    }
    bool is_frozen = set->object.type->code == PYMR_CLASS_FROZENSET;
    if (!model || !(pymr_plan_model(heap, model, is_frozen, recipe, slots) ||
                    try_entry_order((planner){heap, model, recipe, slots}, set)))
        return false;
    for (int64_t i = 0; i < set->length; i++)
        keys[i] = model->slots[slots[i]].entry - 1;
    return true;
}
