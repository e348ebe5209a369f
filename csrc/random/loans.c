#include "loans.h"

#include "twister.h"

enum { UNUSED = 0, SEEDED = -1 };

typedef struct pymr_own_state {
    const pymr_loan *loan;
    pymr_generator *state;
    struct pymr_own_state *next;
} own_state;

static int64_t user_of(const pymr_loan *loan) {
    return __atomic_load_n(&loan->user, __ATOMIC_RELAXED);
}

static bool is_before_the_end(const pymr_loans *loans, int64_t item) {
    return item < __atomic_load_n(&loans->end, __ATOMIC_RELAXED);
}

static void end_before(pymr_loans *loans, int64_t item) {
    int64_t end = __atomic_load_n(&loans->end, __ATOMIC_RELAXED);
    while (item < end && !__atomic_compare_exchange_n(&loans->end, &end, item, true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

int64_t pymr_loans_start_item(pymr_heap *heap, pymr_borrower *borrower, pymr_loans *loans,
                              int64_t item) {
    *borrower = (pymr_borrower){loans, item, NULL};
    heap->borrower = borrower;
    return is_before_the_end(loans, item);
}

int64_t pymr_loans_bail_out(pymr_loans *loans, int64_t item) {
    if (loans->ends_at_a_bail_out)
        end_before(loans, item + 1);
    return is_before_the_end(loans, item);
}

/* ---- Borrowing ---- */

static pymr_loan *loan_of(const pymr_loans *loans, uintptr_t origin) {
    size_t low = 0, high = loans->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (loans->loans[middle].origin == origin)
            return &loans->loans[middle];
        if (loans->loans[middle].origin < origin)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static pymr_generator *conflict(const pymr_borrower *borrower) {
    __atomic_store_n(&borrower->loans->has_conflict, true, __ATOMIC_RELAXED);
    end_before(borrower->loans, borrower->item);
    return NULL;
}

static bool claim(pymr_loan *loan, int64_t user) {
    int64_t found = user_of(loan);
    if (found == UNUSED && __atomic_compare_exchange_n(&loan->user, &found, user, false,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return true;
    return found == user;
}

static pymr_generator *keep_as_own(pymr_heap *heap, const pymr_loan *loan, pymr_generator *state) {
    own_state *own = pymr_take(heap, sizeof *own);
    if (!own || !state)
        return NULL;
    pymr_generator_clear(state);
    *own = (own_state){loan, state, heap->borrower->own};
    heap->borrower->own = own;
    return state;
}

static pymr_generator *start_stream(pymr_heap *heap, const pymr_loan *loan, bool will_seed) {
    const pymr_loans *loans = heap->borrower->loans;
    pymr_generator *state =
        keep_as_own(heap, loan, pymr_take(heap, pymr_generator_size(loan->has_twister)));
    if (state && !will_seed) {
        uint64_t position = (uint64_t)loans->positions[heap->borrower->item];
        loan->reseed(state, &(pymr_stream){loans->seed, position, loan->stream});
    }
    return state;
}

static pymr_generator *start_seeding(pymr_heap *heap, pymr_loan *loan) {
    pymr_loans *loans = heap->borrower->loans;
    size_t number = __atomic_fetch_add(&loans->seeded_count, 1, __ATOMIC_RELAXED);
    if (number >= loans->seeded_room || !claim(loan, SEEDED))
        return conflict(heap->borrower);
    __atomic_store_n(&loans->seedings[number].item, heap->borrower->item, __ATOMIC_RELAXED);
    __atomic_store_n(&loans->seedings[number].loan, loan, __ATOMIC_RELEASE);
    return keep_as_own(heap, loan, &loans->seeded[number]);
}

/* Makes `state` what the loan's was before its latest user. */
static void undo(const pymr_loan *loan, pymr_generator *state) {
    state->head = loan->saved_head;
    if (loan->has_twister) {
        memmove(state->key, loan->state->spare_key ? loan->state->key : loan->saved_key,
                sizeof state->key);
        pymr_twister_load(state);
    }
}

static pymr_generator *take_over(const pymr_borrower *borrower, pymr_loan *loan) {
    int64_t user = borrower->item + 1;
    if (user_of(loan) == user) {
        if (loan->launch == borrower->loans->launch)
            return loan->state;
        undo(loan, loan->state);
    } else if (borrower->loans->is_in_order) {
        loan->user = user;
    } else if (!claim(loan, user)) {
        return conflict(borrower);
    }
    loan->launch = borrower->loans->launch;
    loan->saved_head = loan->state->head;
    loan->state->spare_key = loan->saved_key;
    return loan->state;
}

pymr_generator *pymr_borrow(pymr_heap *heap, uintptr_t origin, int64_t will_seed) {
    const pymr_borrower *borrower = heap->borrower;
    pymr_loan *loan = loan_of(borrower->loans, origin);
    if (!loan)
        return NULL;
    for (const own_state *own = borrower->own; own; own = own->next)
        if (own->loan == loan)
            return own->state;
    if (loan->reseed)
        return start_stream(heap, loan, will_seed);
    bool is_apart = will_seed && loan->is_shared && !borrower->loans->is_in_order;
    if (is_apart && user_of(loan) <= UNUSED)
        return start_seeding(heap, loan);
    return take_over(borrower, loan);
}

/* ---- Settling ---- */

bool pymr_loans_can_settle(const pymr_loans *loans, int64_t stop) {
    for (size_t number = 0; loans->is_in_order && number < loans->count; number++)
        if (loans->loans[number].user > stop + 1)
            return false;
    return true;
}

static const pymr_generator *last_seeded(const pymr_loans *loans, const pymr_loan *loan,
                                         int64_t start, int64_t stop) {
    const pymr_generator *state = NULL;
    for (size_t number = 0; number < loans->seeded_room; number++) {
        const pymr_seeding *seeding = &loans->seedings[number];
        bool is_its = __atomic_load_n(&seeding->loan, __ATOMIC_ACQUIRE) == loan;
        /* An item that began again has a later entry. */
        if (is_its && seeding->item >= start && seeding->item < stop) {
            start = seeding->item;
            state = &loans->seeded[number];
        }
    }
    return state;
}

const pymr_generator *pymr_loan_settle(const pymr_loans *loans, size_t number, int64_t start,
                                       int64_t stop, pymr_generator *room) {
    const pymr_loan *loan = &loans->loans[number];
    int64_t user = user_of(loan);
    if (user == SEEDED)
        return last_seeded(loans, loan, start, stop);
    if (user <= stop)
        return user > start ? loan->state : NULL;
    if (!loans->is_in_order)
        return NULL;
    undo(loan, room);
    return room;
}
