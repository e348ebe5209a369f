#include "scratch.h"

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

pymr_scratch_list *pymr_new_list(pymr_scratch **scratch) {
    pymr_scratch_list *list = take(scratch, sizeof *list);
    if (list)
        *list = (pymr_scratch_list){0};
    return list;
}

void *pymr_grow_list(pymr_scratch **scratch, pymr_scratch_list *list, uint64_t count,
                     uint64_t item_size) {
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

void *pymr_keep_items(pymr_scratch **kept, const pymr_scratch_list *list, uint64_t item_size) {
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
