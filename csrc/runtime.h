/* What compiled Python calls. It is not part of the library's interface. */
#ifndef PYMR_RUNTIME_H
#define PYMR_RUNTIME_H

#include "pymr.h"

/* cdef: begin */

/* A kernel's memory for the lists of the item in hand. It starts as NULL. */
typedef struct pymr_scratch pymr_scratch;

typedef struct {
    int64_t length, capacity;
    void *items;
} pymr_list;

/* These two give NULL when the item would pass its limit, or memory runs out. */
pymr_list *pymr_new_list(pymr_scratch **scratch);
void *pymr_grow_list(pymr_scratch **scratch, pymr_list *list, uint64_t count, uint64_t item_size);

/* A copy of the list's items, or NULL. */
void *pymr_keep_items(pymr_scratch **kept, const pymr_list *list, uint64_t item_size);
/* Moves every block to `owner`, which other threads may be adding to. */
void pymr_scratch_hand_over(pymr_scratch **scratch, pymr_scratch **owner);

/* Forgets every list, and keeps the largest block for the next item. */
void pymr_scratch_reset(pymr_scratch **scratch);
void pymr_scratch_free(pymr_scratch **scratch);

/* Replaces two 128-bit integers by Python's divmod of them. The divisor is not zero. */
void pymr_wide_divide(void *operands);

typedef struct {
    pymr_kernel entry, scalar;
    int64_t *context; /* Its first word is the address of the items' tags. */
    size_t start, stop, unit;
    size_t redone;
} pymr_form_run;

/* Runs `entry` over start..stop, and then `scalar` on the items whose tags it has left at zero. */
pymr_status pymr_run_form(pymr_form_run *run, const pymr_options *options);

/* The first index in start..stop whose tag is `wanted`, or `stop`. */
size_t pymr_find_tag(const int64_t *context, int wanted, size_t start, size_t stop);

/* cdef: end */

#endif
