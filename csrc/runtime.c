#include "runtime.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Lists are never freed one by one, so this bounds all that one item ever builds. */
enum { MOST_BYTES = 1 << 28, FIRST_BLOCK = 1 << 9, FIRST_CAPACITY = 4 };

struct pymr_scratch {
    pymr_scratch *older;
    size_t size, used;
    int64_t words[];
};

static void *take(pymr_scratch **scratch, size_t bytes) {
    pymr_scratch *block = *scratch;
    bytes = (bytes + 7) & ~(size_t)7;
    if (!block || bytes > block->size - block->used) {
        size_t size = block ? 2 * block->size : FIRST_BLOCK;
        size = size < bytes ? bytes : size;
        if (size > MOST_BYTES || !(block = malloc(sizeof *block + size)))
            return NULL;
        *block = (pymr_scratch){*scratch, size, 0};
        *scratch = block;
    }
    block->used += bytes;
    return (char *)block->words + block->used - bytes;
}

pymr_list *pymr_new_list(pymr_scratch **scratch) {
    pymr_list *list = take(scratch, sizeof *list);
    if (list)
        *list = (pymr_list){0};
    return list;
}

void *pymr_grow_list(pymr_scratch **scratch, pymr_list *list, uint64_t count, uint64_t item_size) {
    uint64_t capacity = list->capacity ? 2 * (uint64_t)list->capacity : FIRST_CAPACITY;
    capacity = capacity < count ? count : capacity;
    void *items = capacity > MOST_BYTES ? NULL : take(scratch, capacity * item_size);
    if (!items)
        return NULL;
    if (list->length)
        memcpy(items, list->items, (size_t)list->length * item_size);
    list->capacity = (int64_t)capacity;
    return list->items = items;
}

void *pymr_keep_items(pymr_scratch **kept, const pymr_list *list, uint64_t item_size) {
    size_t bytes = (size_t)list->length * item_size;
    void *items = take(kept, bytes);
    return items && bytes ? memcpy(items, list->items, bytes) : items;
}

void pymr_scratch_hand_over(pymr_scratch **scratch, pymr_scratch **owner) {
    for (pymr_scratch *block; (block = *scratch);) {
        *scratch = block->older;
        block->older = __atomic_exchange_n(owner, block, __ATOMIC_RELAXED);
    }
}

void pymr_scratch_reset(pymr_scratch **scratch) {
    if (*scratch) {
        pymr_scratch_free(&(*scratch)->older);
        (*scratch)->used = 0;
    }
}

void pymr_scratch_free(pymr_scratch **scratch) {
    for (pymr_scratch *block; (block = *scratch); free(block))
        *scratch = block->older;
}

void pymr_wide_divide(void *operands) {
    __extension__ __int128 pair[2];
    memcpy(pair, operands, sizeof pair);
    /* The one quotient that overflows would trap. It wraps instead, and is too large to be kept. */
    __extension__ __int128 quotient =
        pair[1] == -1 ? (__int128)-(unsigned __int128)pair[0] : pair[0] / pair[1];
    __extension__ __int128 remainder = pair[1] == -1 ? 0 : pair[0] - quotient * pair[1];
    int rounded_up = remainder != 0 && (remainder < 0) != (pair[1] < 0);
    pair[0] = quotient - rounded_up;
    pair[1] = remainder + (rounded_up ? pair[1] : 0);
    memcpy(operands, pair, sizeof pair);
}

size_t pymr_find_tag(const int64_t *context, int wanted, size_t start, size_t stop) {
    const char *tags = (const char *)(intptr_t)context[0];
    const char *found = start < stop ? memchr(tags + start, wanted, stop - start) : NULL;
    return found ? (size_t)(found - tags) : stop;
}

static void run_units(void *context, size_t first, size_t last) {
    pymr_form_run *run = context;
    size_t begin = run->start + first * run->unit, end = run->start + last * run->unit;
    end = end < run->stop ? end : run->stop;
    run->entry(run->context, begin, end);
    if (run->entry == run->scalar)
        return;
    const char *tags = (const char *)(intptr_t)run->context[0];
    size_t redone = 0;
    while ((begin = pymr_find_tag(run->context, 0, begin, end)) < end) {
        size_t from = begin;
        while (begin < end && !tags[begin])
            begin++;
        if (pymr_cancelled())
            return;
        run->scalar(run->context, from, begin);
        redone += begin - from;
    }
    __atomic_fetch_add(&run->redone, redone, __ATOMIC_RELAXED);
}

pymr_status pymr_run_form(pymr_form_run *run, const pymr_options *options) {
    size_t units = (run->stop - run->start + run->unit - 1) / run->unit;
    return pymr_parallel_for(run_units, run, units, options);
}
