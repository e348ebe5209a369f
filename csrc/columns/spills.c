/* The list of what does not fit in the records of a pymr_totals. */
#include <stdlib.h>

#include "../pool/job.h"
#include "limbs.h"
#include "totals.h"

enum { ADDS_BETWEEN_CARRIES = 1 << 20, RADIX_BITS = 8 };

bool pymr_spills_add(spill_list *list, pymr_spill spill) {
    if (!spill.amount)
        return true;
    if (list->count == list->room) {
        size_t room = pymr_max(2 * list->room, 16);
        pymr_spill *items = realloc(list->items, room * sizeof *items);
        if (!items)
            return false;
        *list = (spill_list){items, list->count, room};
    }
    list->items[list->count++] = spill;
    return true;
}

bool pymr_spills_add_words(spill_list *list, pymr_spill like, const uint64_t *words, size_t count) {
    for (size_t half = 0; half < 2 * count; half++) {
        pymr_spill spill = like;
        spill.amount *= (uint32_t)(words[half / 2] >> half % 2 * 32);
        spill.exponent = (int16_t)(like.exponent + 32 * (int)half);
        if (!pymr_spills_add(list, spill))
            return false;
    }
    return true;
}

const pymr_spill *pymr_spills_total(const pymr_spill *spill, const pymr_spill *end, pymr_exact *sum,
                                    pymr_exact *squares) {
    uint32_t group = spill->group;
    for (size_t added = 1; spill < end && spill->group == group; spill++, added++) {
        pymr_exact_add_integer(spill->is_square ? squares : sum, spill->amount, spill->exponent);
        if (added % ADDS_BETWEEN_CARRIES == 0) {
            pymr_exact_carry(sum);
            pymr_exact_carry(squares);
        }
    }
    return spill;
}

static bool sort_by_group(spill_list *list) {
    uint32_t varying = 0;
    for (size_t i = 1; i < list->count; i++)
        varying |= list->items[i].group ^ list->items[0].group;
    for (unsigned shift = 0; shift < 32 && varying >> shift; shift += RADIX_BITS) {
        pymr_spill *from = list->items, *to = malloc(list->count * sizeof *to);
        if (!to)
            return false;
        size_t starts[(1 << RADIX_BITS) + 1] = {0}, mask = (1 << RADIX_BITS) - 1;
        for (size_t i = 0; i < list->count; i++)
            starts[(from[i].group >> shift & mask) + 1]++;
        for (size_t digit = 0; digit < mask; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t i = 0; i < list->count; i++)
            to[starts[from[i].group >> shift & mask]++] = from[i];
        free(from);
        *list = (spill_list){to, list->count, list->count};
    }
    return true;
}

static void add_exact(spill_list *list, pymr_exact *exact, uint32_t group, bool is_square) {
    uint64_t limbs[EXACT_LIMBS];
    limbs_of_exact(exact, limbs);
    pymr_spill like = {take_sign(limbs, EXACT_LIMBS) ? -1 : 1, group, -PYMR_EXACT_SCALE, is_square};
    pymr_spills_add_words(list, like, limbs, EXACT_LIMBS);
}

bool pymr_spills_settle(spill_list *list) {
    if (!list->count)
        return true;
    if (!sort_by_group(list))
        return false;
    /* No more is written than has been read, so the list is rewritten in place and cannot fail. */
    const pymr_spill *spill = list->items, *end = spill + list->count;
    for (list->count = 0; spill < end;) {
        uint32_t group = spill->group;
        if (end - spill <= SPILLS_PER_GROUP || spill[SPILLS_PER_GROUP].group != group) {
            list->items[list->count++] = *spill++;
            continue;
        }
        pymr_exact sum = {0}, squares = {0};
        spill = pymr_spills_total(spill, end, &sum, &squares);
        add_exact(list, &sum, group, false);
        add_exact(list, &squares, group, true);
    }
    pymr_spill *shrunk = realloc(list->items, (list->count + 1) * sizeof *shrunk);
    if (shrunk)
        *list = (spill_list){shrunk, list->count, list->count + 1};
    return true;
}
