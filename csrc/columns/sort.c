/* The steps of a sample sort that surround the sorting of each bucket, which the caller does. */
#include <stdlib.h>
#include <string.h>

#include "../pool/job.h"
#include "widening.h"

enum { BLOCK = 256, SAMPLES_PER_BUCKET = 32, RESERVED_BOUNDS = 3, READ_AHEAD = 16 };

/* A rank is an int64 that compares as its value sorts. */
PYMR_INLINE void read_ranks(const pymr_order *order, size_t begin, size_t count,
                            int64_t *restrict ranks) {
    int64_t flip = order->descending ? -1 : 0;
    if (pymr_is_float(order->type)) {
        double room[BLOCK];
        const double *values = pymr_floats(order->values, order->type, begin, count, room);
        for (size_t i = 0; i < count; i++) {
            int64_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            int64_t size = bits & INT64_MAX, rank = (bits < 0 ? -size : size) ^ flip;
            ranks[i] = size > INT64_C(0x7ff0000000000000) ? INT64_MAX : rank;
        }
        return;
    }
    int64_t room[BLOCK];
    const int64_t *values = pymr_integers(order->values, order->type, begin, count, room);
    if (order->type == PYMR_UINT64)
        flip ^= INT64_MIN;
    /* Subtracting one wraps the least value round to the greatest. */
    uint64_t turn = order->is_time && !order->descending;
    for (size_t i = 0; i < count; i++)
        ranks[i] = (int64_t)((uint64_t)(values[i] ^ flip) - turn);
}

PYMR_INLINE int64_t rank_of(const pymr_order *order, size_t row) {
    int64_t rank;
    read_ranks(order, row, 1, &rank);
    return rank;
}

typedef struct {
    pymr_order order;
    size_t buckets;
    int64_t bounds[PYMR_MAX_BUCKETS]; /* the least rank of each bucket */
} splitter;

/* A block of binary searches in lockstep, which has no branches and vectorises. */
PYMR_INLINE void classify_body(void *context, size_t begin, size_t end, uint32_t *restrict parts) {
    const splitter *split = context;
    for (; begin < end; begin += BLOCK, parts += BLOCK) {
        size_t count = pymr_min(BLOCK, end - begin);
        int64_t ranks[BLOCK], found[BLOCK];
        read_ranks(&split->order, begin, count, ranks);
        int64_t half = (int64_t)split->buckets / 2, quarter = half / 2;
        const int64_t *bounds = split->bounds;
        int64_t lower = bounds[quarter], middle = bounds[half], upper = bounds[half + quarter];
        for (size_t i = 0; i < count; i++)
            found[i] = quarter * ((ranks[i] >= lower) + (ranks[i] >= middle) + (ranks[i] >= upper));
        for (int64_t step = quarter / 2; step; step /= 2)
            for (size_t i = 0; i < count; i++)
                found[i] += step & -(int64_t)(ranks[i] >= bounds[found[i] + step]);
        for (size_t i = 0; i < count; i++)
            parts[i] = (uint32_t)found[i];
    }
}
PYMR_SPECIALIZE(classify, (void *context, size_t begin, size_t end, uint32_t *parts),
                (context, begin, end, parts))

static int compare_ranks(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static bool choose_bounds(splitter *split, size_t n) {
    size_t sampled = split->buckets - RESERVED_BOUNDS, size = sampled * SAMPLES_PER_BUCKET;
    int64_t *sample = malloc(size * sizeof *sample), *bounds = split->bounds;
    if (!sample)
        return false;
    for (size_t i = 0; i < size; i++)
        sample[i] = rank_of(&split->order, pymr_checksum(&i, sizeof i, 0) % n);
    qsort(sample, size, sizeof *sample, compare_ranks);
    bounds[0] = INT64_MIN;
    for (size_t i = 1; i < sampled; i++) {
        /* A value that is drawn twice is common, and gets a bucket to itself. */
        int64_t rank = sample[i * SAMPLES_PER_BUCKET];
        bounds[i] = rank + (rank <= bounds[i - 1] && rank < INT64_MAX);
    }
    free(sample);
    /* So do zero and NaN: their equal values differ in bits, which an unstable sort would show. */
    int64_t zero = split->order.descending ? -1 : 0;
    memcpy(bounds + sampled, (int64_t[]){zero, zero + 1, INT64_MAX}, RESERVED_BOUNDS * sizeof zero);
    qsort(bounds, split->buckets, sizeof *bounds, compare_ranks);
    return true;
}

pymr_status pymr_sort_split(const pymr_order *order, size_t n, pymr_move move, size_t buckets,
                            size_t *offsets, bool *settled, const pymr_options *options) {
    if (!order || !order->values || !settled || n == 0 || buckets < 8 ||
        buckets > PYMR_MAX_BUCKETS || (buckets & (buckets - 1)))
        return PYMR_INVALID;
    splitter split = {.order = *order, .buckets = buckets};
    if (!choose_bounds(&split, n))
        return PYMR_NO_MEMORY;
    for (size_t i = 0; i < buckets; i++)
        settled[i] = split.bounds[i] == INT64_MAX || split.bounds[i] + 1 == split.bounds[i + 1];
    return pymr_scatter(classify, &split, n, buckets, &move, 1, offsets, options);
}

/* The rows of a bucket lie far apart. */
PYMR_INLINE int64_t gather_rank(const pymr_order *order, const uint64_t *rows, size_t i, size_t n) {
    bool is_wide =
        order->type == PYMR_FLOAT64 || order->type == PYMR_INT64 || order->type == PYMR_UINT64;
    if (i + READ_AHEAD < n)
        __builtin_prefetch(
            (void *)((uintptr_t)order->values + rows[i + READ_AHEAD] * (is_wide ? 8 : 4)));
    return rank_of(order, rows[i]);
}

bool pymr_sort_pack(const pymr_order *order, uint64_t *rows, size_t n, unsigned row_bits) {
    const pymr_order column = *order;
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    bool is_unsorted = false;
    for (size_t i = 0; i < n; i++) {
        int64_t rank = gather_rank(&column, rows, i, n);
        is_unsorted |= rank < greatest;
        least = rank < least ? rank : least;
        greatest = rank > greatest ? rank : greatest;
    }
    if (!is_unsorted)
        return false;
    int spare_bits = __builtin_clzll((uint64_t)greatest - (uint64_t)least);
    for (size_t i = 0; i < n; i++) {
        uint64_t rise = (uint64_t)gather_rank(&column, rows, i, n) - (uint64_t)least;
        rows[i] |= rise << spare_bits >> row_bits << row_bits;
    }
    return true;
}

static void insertion_sort(const pymr_order *order, uint64_t *rows, size_t n) {
    int64_t ranks[PYMR_SHORT_TIE];
    for (size_t i = 0; i < n; i++) {
        uint64_t row = rows[i];
        int64_t rank = rank_of(order, row);
        size_t place = i;
        for (; place > 0 && ranks[place - 1] > rank; place--) {
            ranks[place] = ranks[place - 1];
            rows[place] = rows[place - 1];
        }
        ranks[place] = rank;
        rows[place] = row;
    }
}

static bool in_order(const pymr_order *order, const uint64_t *rows, size_t n) {
    int64_t previous = INT64_MIN;
    for (size_t i = 0; i < n; i++) {
        int64_t rank = gather_rank(order, rows, i, n);
        if (rank < previous)
            return false;
        previous = rank;
    }
    return true;
}

size_t pymr_sort_unpack(const pymr_order *order, uint64_t *words, size_t n, unsigned row_bits,
                        size_t *ties) {
    if (n == 0)
        return 0;
    uint64_t mask = (UINT64_C(1) << row_bits) - 1;
    uint64_t span =
        (uint64_t)rank_of(order, words[n - 1] & mask) - (uint64_t)rank_of(order, words[0] & mask);
    /* With a bit to spare, since the ends may be ties. Then the words held whole ranks. */
    bool is_exact = span >> (63 - row_bits) == 0;
    size_t tie_count = 0;
    for (size_t begin = 0, end = 0; begin < n; begin = end) {
        uint64_t lead = words[begin] & ~mask;
        while (end < n && (is_exact || (words[end] & ~mask) == lead))
            words[end++] &= mask;
        size_t length = end - begin;
        if (is_exact || length == 1)
            continue;
        if (length <= PYMR_SHORT_TIE) {
            insertion_sort(order, words + begin, length);
        } else if (!in_order(order, words + begin, length)) {
            ties[2 * tie_count] = begin;
            ties[2 * tie_count++ + 1] = end;
        }
    }
    return tie_count;
}
