/* Lists that are never freed. This is not part of the library's interface. */
#ifndef PYMR_SCRATCH_H
#define PYMR_SCRATCH_H

#include <stdint.h>

/* cdef: begin */

/* A kernel's memory for the lists of the item in hand. It starts as NULL. */
typedef struct pymr_scratch pymr_scratch;

typedef struct {
    int64_t length, capacity;
    void *items;
} pymr_scratch_list;

/* These two give NULL when the item would pass its limit, or memory runs out. */
pymr_scratch_list *pymr_new_list(pymr_scratch **scratch);
void *pymr_grow_list(pymr_scratch **scratch, pymr_scratch_list *list, uint64_t count,
                     uint64_t item_size);

/* A copy of the list's items, or NULL. */
void *pymr_keep_items(pymr_scratch **kept, const pymr_scratch_list *list, uint64_t item_size);
/* Moves every block to `owner`, which other threads may be adding to. */
void pymr_scratch_hand_over(pymr_scratch **scratch, pymr_scratch **owner);

/* Forgets every list, and keeps the largest block for the next item. */
void pymr_scratch_reset(pymr_scratch **scratch);
void pymr_scratch_free(pymr_scratch **scratch);

/* cdef: end */

#endif
