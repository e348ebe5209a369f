/* Count, then scatter: each stripe of rows counts its parts, and so learns where to put its rows.
 */
#include <stdlib.h>
#include <string.h>

#include "../pages.h"
#include "../specialize.h"
#include "job.h"

enum {
    BLOCK = 2048, /* rows classified at once */
    STRIPES_PER_THREAD = 8,
    ROWS_PER_CURSOR = 16,         /* so that cursors take little memory and time */
    ROWS_PER_CURSOR_AT_WORST = 2, /* rather than leave a thread idle */
    CACHED_PARTS = 1 << 15,       /* with more, cursors are prefetched */
    CURSORS_AHEAD = 32,
    WRITE_AHEAD = 64 /* bytes; hardware prefetchers follow only a few dozen streams */
};

typedef struct {
    pymr_classify_fn classify;
    void *context;
    size_t n, parts, stripe_rows;
    const pymr_move *moves;
    size_t move_count;
    size_t *cursors; /* a row of `stride` for each stripe: first counts, then places */
    size_t stride;
    bool counted;
    atomic_bool misclassified;
} scatter;

PYMR_INLINE void move_values(const pymr_move move, size_t width, size_t begin, size_t count,
                             const size_t *places) {
    for (size_t i = 0; i < count; i++) {
        char *to = (char *)move.to + places[i] * width;
        __builtin_prefetch((void *)((uintptr_t)to + WRITE_AHEAD), 1, 2);
        uint64_t row = begin + i;
        if (move.from)
            memcpy(to, (const char *)move.from + row * width, width);
        else if (width == 4)
            memcpy(to, &(uint32_t){(uint32_t)row}, 4);
        else if (width == 8)
            memcpy(to, &row, 8);
    }
}

PYMR_INLINE void prefetch_cursor(bool is_wanted, const size_t *cursors, const uint32_t *parts,
                                 size_t i, size_t count) {
    if (is_wanted && i + CURSORS_AHEAD < count)
        __builtin_prefetch(cursors + parts[i + CURSORS_AHEAD], 1);
}

static void move_block(const scatter *job, size_t begin, size_t count, const uint32_t *parts,
                       size_t *cursors) {
    size_t places[BLOCK];
    bool prefetches = job->parts > CACHED_PARTS;
    for (size_t i = 0; i < count; i++) {
        prefetch_cursor(prefetches, cursors, parts, i, count);
        places[i] = cursors[parts[i]]++;
    }
    for (const pymr_move *move = job->moves; move < job->moves + job->move_count; move++) {
        if (move->width == 8)
            move_values(*move, 8, begin, count, places);
        else if (move->width == 4)
            move_values(*move, 4, begin, count, places);
        else if (move->width == 2)
            move_values(*move, 2, begin, count, places);
        else
            move_values(*move, 1, begin, count, places);
    }
}

static bool count_block(size_t limit, size_t count, const uint32_t *parts, size_t *counts) {
    uint32_t is_outside = 0;
    for (size_t i = 0; i < count; i++)
        is_outside |= parts[i] >= (uint32_t)limit;
    for (size_t i = 0; i < count && !is_outside; i++) {
        prefetch_cursor(limit > CACHED_PARTS, counts, parts, i, count);
        counts[parts[i]]++;
    }
    return !is_outside;
}

static void visit_stripes(void *context, size_t first_stripe, size_t end_stripe) {
    scatter *job = context;
    uint32_t parts[BLOCK];
    for (size_t stripe = first_stripe; stripe < end_stripe; stripe++) {
        size_t *cursors = job->cursors + stripe * job->stride;
        if (!job->counted)
            memset(cursors, 0, job->parts * sizeof *cursors);
        size_t end = pymr_min((stripe + 1) * job->stripe_rows, job->n);
        for (size_t row = stripe * job->stripe_rows; row < end; row += BLOCK) {
            if (pymr_cancelled())
                return;
            size_t count = pymr_min(BLOCK, end - row);
            job->classify(job->context, row, row + count, parts);
            if (job->counted)
                move_block(job, row, count, parts, cursors);
            else if (!count_block(job->parts, count, parts, cursors))
                atomic_store(&job->misclassified, true);
        }
    }
}

static void counts_to_places(scatter *job, size_t stripes, size_t *offsets) {
    size_t place = 0;
    for (size_t part = 0; part < job->parts; part++) {
        offsets[part] = place;
        for (size_t stripe = 0; stripe < stripes; stripe++) {
            size_t *cursor = &job->cursors[stripe * job->stride + part], count = *cursor;
            *cursor = place;
            place += count;
        }
    }
    offsets[job->parts] = place;
    job->counted = true;
}

static bool valid_moves(const pymr_move *moves, size_t count, size_t n) {
    for (size_t i = 0; i < count; i++) {
        if (!moves || (n > 0 && !moves[i].to))
            return false;
        size_t width = moves[i].width;
        bool holds_rows = width == 8 || (width == 4 && n <= UINT32_MAX);
        if (!holds_rows && !(moves[i].from && (width == 1 || width == 2 || width == 4)))
            return false;
    }
    return true;
}

pymr_status pymr_scatter(pymr_classify_fn classify, void *context, size_t n, size_t parts,
                         const pymr_move *moves, size_t move_count, size_t *offsets,
                         const pymr_options *options) {
    pymr_options per_stripe;
    if (!classify || !offsets || parts == 0 || parts > UINT32_MAX ||
        !valid_moves(moves, move_count, n) || pymr_resolve_options(options, n, &per_stripe))
        return PYMR_INVALID;
    per_stripe.chunk = 1;
    size_t affordable = n / pymr_max(parts * ROWS_PER_CURSOR, BLOCK);
    size_t at_worst = n / pymr_max(parts * ROWS_PER_CURSOR_AT_WORST, BLOCK);
    affordable = pymr_max(affordable, pymr_min(at_worst, per_stripe.threads));
    size_t stripes = pymr_max(pymr_min(per_stripe.threads * STRIPES_PER_THREAD, affordable), 1);
    scatter job = {.classify = classify,
                   .context = context,
                   .n = n,
                   .parts = parts,
                   .stripe_rows = pymr_divide_up(n, stripes),
                   .moves = moves,
                   .move_count = move_count,
                   .stride = parts + PYMR_CACHE_LINE / sizeof(size_t)};
    if (!(job.cursors = pymr_allocate(stripes * job.stride * sizeof(size_t))))
        return PYMR_NO_MEMORY;
    pymr_status status = pymr_parallel_for(visit_stripes, &job, stripes, &per_stripe);
    if (status == PYMR_OK && atomic_load(&job.misclassified))
        status = PYMR_INVALID;
    if (status == PYMR_OK)
        counts_to_places(&job, stripes, offsets);
    if (status == PYMR_OK && move_count > 0)
        status = pymr_parallel_for(visit_stripes, &job, stripes, &per_stripe);
    free(job.cursors);
    return status;
}

void pymr_classify_by_column(void *column, size_t begin, size_t end, uint32_t *parts) {
    memcpy(parts, (const uint32_t *)column + begin, (end - begin) * sizeof *parts);
}
