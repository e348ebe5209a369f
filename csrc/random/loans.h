/* The generators that outlive an item. This is not part of the library's interface.
 *
 * Python lends a batch a copy of each one's state, and takes back the state that the items settled
 * so far have left. An item that first uses a generator gets one of three things:
 *
 * - Under `seed=`, a state of its own, which is seeded then and is dropped with the item.
 * - If it begins by seeding a shared one, a state of its own, which the batch keeps.
 * - Otherwise the copy itself. Unless the items run in order, no other may then use that generator.
 *   One that tries has a conflict, and stays pending. So the items before the first that is pending
 *   have all drawn what the loop would.
 *
 * The interpreter draws for an item that bails out, so the batch ends there.
 */
#ifndef PYMR_LOANS_H
#define PYMR_LOANS_H

#include "generator.h"

/* cdef: begin */

typedef struct {
    uintptr_t origin; /* the PyObject */
    bool has_twister, is_shared;
    /* Under `seed=`: how it is seeded, and its number among the streams. It then has no `state`. */
    pymr_reseed reseed;
    uint64_t stream;
    pymr_generator *state;
    /* One more than the index of the latest item to use `state`, or -1 if items seed their own. */
    int64_t user;
    int64_t launch; /* in which that item did */
    /* As that item found them. The key is saved only if it changes. */
    pymr_generator_head saved_head;
    uint32_t *saved_key;
} pymr_loan;

/* Of a state that an item has seeded. */
typedef struct {
    const pymr_loan *loan;
    int64_t item;
} pymr_seeding;

/* For one batch. */
typedef struct {
    pymr_loan *loans; /* in the order of their origins */
    size_t count;
    bool is_in_order, ends_at_a_bail_out, has_conflict;
    /* It rises each time that the kernel starts. An unfinished item then begins again. */
    int64_t launch;
    int64_t end; /* No item from this one on is started. */
    const char *seed;
    const int64_t *positions; /* of the items in the input */
    pymr_seeding *seedings;   /* zeros at first */
    pymr_generator *seeded;
    size_t seeded_count, seeded_room;
} pymr_loans;

/* One thread's, for the item in hand. */
typedef struct pymr_borrower {
    pymr_loans *loans;
    int64_t item;
    struct pymr_own_state *own;
} pymr_borrower;

/* These two give 0 if the item must be left pending. */
int64_t pymr_loans_start_item(pymr_heap *heap, pymr_borrower *borrower, pymr_loans *loans,
                              int64_t item);
int64_t pymr_loans_bail_out(pymr_loans *loans, int64_t item);
/* With `will_seed`, the caller overwrites the whole state. NULL for "bail out". */
pymr_generator *pymr_borrow(pymr_heap *heap, uintptr_t origin, int64_t will_seed);

/* Whether the states that the items before `stop`, which are finished, have left are still known.
 * Items that run in order leave nothing of a state but that before the latest to use it. */
bool pymr_loans_can_settle(const pymr_loans *loans, int64_t stop);
/* Such a state, perhaps in `room`, or NULL if no item from `start` on has changed it. */
const pymr_generator *pymr_loan_settle(const pymr_loans *loans, size_t number, int64_t start,
                                       int64_t stop, pymr_generator *room);

/* cdef: end */

#endif
