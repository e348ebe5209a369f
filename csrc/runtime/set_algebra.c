/* Operations on two sets. Their keys share a slot, so the digests of one serve for the other.
 *
 * Each adds the same keys as CPython's does, and in the same order if the result keeps one.
 */
#include "searching.h"
#include "set_order.h"

enum { MOST_ON_STACK = 256 };

static bool are_one(const pymr_table *set, const pymr_table *other) {
    return pymr_identity(&set->object) == pymr_identity(&other->object);
}

static bool have_digests(const pymr_table *set, const pymr_table *other) {
    return !pymr_inner(set)->is_unsearchable && !pymr_inner(other)->is_unsearchable;
}

/* ---- Finding the key of another table's entry ---- */

static int64_t find_any(const pymr_table *table, const char *entry) {
    const char *key = entry + pymr_inner(table)->key_offset;
    if (table->object.type->has_plain_keys)
        return find(table, (query){pymr_word(entry), key, key_size(table), .is_plain = true});
    return find(table, (query){pymr_word(entry), .value = pymr_key(table, entry)});
}

static bool has_word_keys(const pymr_table *table) {
    return table->object.type->has_plain_keys && key_size(table) == PYMR_WORD;
}

/* ---- Choosing some of a set's keys ----
 *
 * No processor could predict which, so the answers gather as bits: 64 entries to a word.
 */

/* Which of these entries have their keys in a table that is not empty. Most need only one cell. */
static uint64_t have_words(const pymr_table *table, const char *entries, int64_t count,
                           uint64_t *remaining) {
    const pymr_table_inner inner = *pymr_inner(table);
    const char *keys = table->entries + PYMR_WORD;
    uint64_t present = 0, unsettled = 0, live = 0;
    for (int64_t at = count - 1; at >= 0; at--) {
        const char *entry = entries + at * 2 * PYMR_WORD;
        uint32_t number = inner.index[home_of(&inner, pymr_word(entry))] & inner.mask;
        bool is_taken = number != 0;
        uint64_t held = pymr_word(keys + (int64_t)(number - is_taken) * inner.stride);
        live = 2 * live + (pymr_word(entry) != 0);
        unsettled = 2 * unsettled + is_taken;
        present = 2 * present + (held == pymr_word(entry + PYMR_WORD));
    }
    present &= unsettled;
    for (unsettled &= live & ~present; unsettled; unsettled &= unsettled - 1) {
        int at = __builtin_ctzll(unsettled);
        present |= (uint64_t)(find_any(table, entries + at * 2 * PYMR_WORD) != PYMR_ABSENT) << at;
    }
    *remaining = live;
    return present;
}

/* Lists the entries whose presence in `other` is as wanted. Gives their count, or -1. */
static int64_t sift(const pymr_table *set, const pymr_table *other, bool wanted, int32_t *numbers) {
    int64_t count = 0;
    bool by_word = other->length && has_word_keys(other);
    for (int64_t start = 0; start < set->used; start += 64) {
        int64_t batch = set->used - start < 64 ? set->used - start : 64;
        uint64_t live = 0,
                 present = by_word ? have_words(other, pymr_entry(set, start), batch, &live) : 0;
        for (int64_t at = 0; !by_word && at < batch; at++) {
            const char *entry = pymr_entry(set, start + at);
            if (!pymr_word(entry))
                continue;
            int64_t found = find_any(other, entry);
            if (found == PYMR_CANNOT_TELL)
                return -1;
            live |= (uint64_t)1 << at;
            present |= (uint64_t)(found != PYMR_ABSENT) << at;
        }
        for (uint64_t bits = live & (wanted ? present : ~present); bits; bits &= bits - 1)
            numbers[count++] = (int32_t)start + __builtin_ctzll(bits);
    }
    return count;
}

/* Sorts the numbers of some entries into the order of iteration. */
static bool arrange(pymr_heap *heap, const pymr_table *set, int32_t *numbers, int64_t count) {
    const pymr_model *model = pymr_order_of(heap, set);
    size_t bytes = (size_t)set->used;
    bool *is_chosen = model ? pymr_take(heap, bytes) : NULL;
    if (!is_chosen)
        return false;
    memset(is_chosen, 0, bytes);
    for (int64_t i = 0; i < count; i++)
        is_chosen[numbers[i]] = true;
    for (int64_t start = 0; start <= model->mask; start += 64)
        for (uint64_t full = pymr_full_slots(model, start); full; full &= full - 1) {
            int64_t number = model->slots[start + __builtin_ctzll(full)].entry - 1;
            if (is_chosen[number])
                *numbers++ = (int32_t)number;
        }
    pymr_give(heap, is_chosen, bytes);
    return true;
}

static bool choose(pymr_heap *heap, pymr_table *result, const pymr_table *set,
                   const pymr_table *other, bool wanted) {
    int32_t few[MOST_ON_STACK];
    size_t bytes = (size_t)set->length * sizeof *few;
    int32_t *numbers = bytes <= sizeof few ? few : pymr_take(heap, bytes);
    if (!numbers)
        return false;
    int64_t count = sift(set, other, wanted, numbers);
    if (count > 1 && pymr_keeps_order(result) && !set->object.origin)
        pymr_inner(result)->has_lost_order = !arrange(heap, set, numbers, count);
    bool is_done = count > 0 ? pymr_table_fill(heap, result, set, numbers, count) : !count;
    if (numbers != few)
        pymr_give(heap, numbers, bytes);
    return is_done;
}

int64_t pymr_set_intersection(pymr_heap *heap, pymr_table *result, const pymr_table *set,
                              const pymr_table *other) {
    if (!have_digests(set, other))
        return 0;
    if (are_one(set, other))
        return pymr_table_merge(heap, result, set);
    return other->length > set->length ? choose(heap, result, set, other, true)
                                       : choose(heap, result, other, set, true);
}

int64_t pymr_set_difference(pymr_heap *heap, pymr_table *result, const pymr_table *set,
                            const pymr_table *other) {
    if (set->length >> 2 > other->length)
        return pymr_table_merge(heap, result, set) && pymr_set_subtract(heap, result, other);
    return have_digests(set, other) && choose(heap, result, set, other, false);
}

/* ---- In place ---- */

int64_t pymr_set_subtract(pymr_heap *heap, pymr_table *set, const pymr_table *other) {
    if (set == other)
        return pymr_table_clear(heap, set);
    if (!have_digests(set, other))
        return 0;
    /* The order of removals leaves no trace, so the shorter is walked. */
    const pymr_table *walked = set->used < other->used ? set : other;
    for (int64_t number = 0; number < walked->used; number++) {
        char *entry = pymr_entry(walked, number);
        int64_t found =
            pymr_word(entry) ? find_any(walked == set ? other : set, entry) : PYMR_ABSENT;
        if (found == PYMR_CANNOT_TELL)
            return 0;
        if (found != PYMR_ABSENT)
            pymr_table_remove(heap, set, walked == set ? entry : (char *)(intptr_t)found);
    }
    return pymr_set_tidy(heap, set);
}

static bool toggle_key(pymr_heap *heap, pymr_table *set, const char *entry) {
    int64_t length = set->length;
    int64_t held =
        pymr_table_add_digested(heap, set, pymr_word(entry), entry + pymr_inner(set)->key_offset);
    return held && (set->length > length || pymr_table_remove(heap, set, (char *)(intptr_t)held));
}

int64_t pymr_set_toggle(pymr_heap *heap, pymr_table *set, const pymr_table *other) {
    if (set == other)
        return pymr_table_clear(heap, set);
    bool is_by_slots = pymr_keeps_order(set) && other->length > 1 && !other->object.origin &&
                       other->object.type->code != PYMR_CLASS_DICT;
    const pymr_model *order = is_by_slots ? pymr_order_of(heap, other) : NULL;
    if (!have_digests(set, other) || (is_by_slots && !order))
        return 0;
    for (int64_t at = 0, end = order ? order->mask + 1 : other->used; at < end; at++) {
        int64_t number = order ? order->slots[at].entry - 1 : at;
        if (number >= 0 && pymr_word(pymr_entry(other, number)) &&
            !toggle_key(heap, set, pymr_entry(other, number)))
            return 0;
    }
    return 1;
}

/* ---- Questions ---- */

/* Whether each key's presence in `other` is as wanted. */
static int64_t is_each(const pymr_table *set, const pymr_table *other, bool wanted) {
    if (!have_digests(set, other))
        return PYMR_CANNOT_TELL;
    for (int64_t number = 0; number < set->used; number++) {
        const char *entry = pymr_entry(set, number);
        if (!pymr_word(entry))
            continue;
        int64_t found = find_any(other, entry);
        if (found == PYMR_CANNOT_TELL)
            return PYMR_CANNOT_TELL;
        if ((found != PYMR_ABSENT) != wanted)
            return PYMR_NO;
    }
    return PYMR_YES;
}

int64_t pymr_set_is_subset(pymr_heap *heap, const pymr_table *set, const pymr_table *other) {
    (void)heap;
    return set->length > other->length ? PYMR_NO : is_each(set, other, true);
}

int64_t pymr_set_is_disjoint(pymr_heap *heap, const pymr_table *set, const pymr_table *other) {
    (void)heap;
    return other->length > set->length ? is_each(set, other, false) : is_each(other, set, false);
}
