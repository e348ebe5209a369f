/* list.sort. The numbers and strings with which every key starts are its columns. Items are sorted
 * by the bits of one column, ties by the next, and what is still tied by comparing whole keys.
 * A list that is nearly in order has its few runs merged instead. */
#include <math.h>

#include "values.h"

enum { MOST_COLUMNS = 8, MOST_INSERTED = 20, MOST_DIGIT_BITS = 11, MOST_UNMERGED = 4 };
enum { FEWEST_FOR_RUNS = 128, MOST_RUNS = 32, ITEMS_PER_COMPARISON = 8 };
#define SIGN ((uint64_t)1 << 63)

typedef struct {
    uint64_t rank;
    int64_t index;
} record;

typedef struct {
    pymr_shape_code code;
    int32_t offset;
} column;

typedef struct {
    const pymr_slot *slot;
    const char *keys;
    int64_t stride;
    bool reverse, columns_decide;
    int count;
    column columns[MOST_COLUMNS];
} sorter;

/* ---- By rank ---- */

static inline void insert_each(record *to, const record *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        record moving = from[i];
        size_t at = i;
        for (; at > 0 && to[at - 1].rank > moving.rank; at--)
            to[at] = to[at - 1];
        to[at] = moving;
    }
}

/* Spreads them over about as many buckets, so that little is left for insertion to do. */
static void sort_ranks(record *records, record *spare, size_t count) {
    if (count <= MOST_INSERTED) {
        insert_each(records, records, count);
        return;
    }
    uint64_t least = records->rank, most = least;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t rank = records[i].rank;
        is_sorted &= rank >= most;
        least = rank < least ? rank : least;
        most = rank > most ? rank : most;
    }
    if (is_sorted)
        return;
    int bits = 65 - __builtin_clzll(count), spread = 64 - __builtin_clzll(most - least);
    bits = bits < MOST_DIGIT_BITS ? bits : MOST_DIGIT_BITS;
    int shift = spread > bits ? spread - bits : 0;
    size_t buckets = ((most - least) >> shift) + 1;
    uint32_t ends[buckets], largest = 0;
    memset(ends, 0, sizeof ends);
    for (size_t i = 0; i < count; i++)
        ends[(records[i].rank - least) >> shift]++;
    for (uint32_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        uint32_t size = ends[bucket];
        largest = size > largest ? size : largest;
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[(records[i].rank - least) >> shift]++] = records[i];
    if (shift && largest > MOST_INSERTED)
        for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++])
            if (ends[bucket] - start > MOST_INSERTED)
                sort_ranks(spare + start, records + start, ends[bucket] - start);
    insert_each(records, spare, count);
}

/* ---- By comparing ---- */

/* 1 if `later` must go before `earlier`, 0 if not, and -1 if they have no order. */
static int overtakes(const sorter *sort, record later, record earlier) {
    pymr_relation relation =
        pymr_compare_to_sort(pymr_read(sort->slot, sort->keys + later.index * sort->stride),
                             pymr_read(sort->slot, sort->keys + earlier.index * sort->stride));
    if (relation > PYMR_GREATER)
        return -1;
    return relation == (sort->reverse ? PYMR_GREATER : PYMR_LESS);
}

static bool merge_sort(const sorter *sort, record *records, record *spare, size_t count) {
    if (count < 2)
        return true;
    size_t half = count / 2, left = 0, right = half;
    if (!merge_sort(sort, records, spare, half) ||
        !merge_sort(sort, records + half, spare, count - half))
        return false;
    if (count > MOST_UNMERGED && overtakes(sort, records[half], records[half - 1]) == 0)
        return true;
    memcpy(spare, records, half * sizeof *records);
    while (left < half && right < count) {
        int takes_right = overtakes(sort, records[right], spare[left]);
        if (takes_right < 0)
            return false;
        records[left + right - half] = takes_right ? records[right] : spare[left];
        right += (size_t)takes_right;
        left += (size_t)!takes_right;
    }
    memcpy(records + left + right - half, spare + left, (half - left) * sizeof *records);
    return true;
}

/* ---- By columns ---- */

/* Gives whether two values of this shape are equal if those columns are. */
static bool add_columns(sorter *sort, const pymr_shape *shape, int32_t offset) {
    if (shape->code == PYMR_SHAPE_NUMPY)
        shape = shape->parts;
    if (shape->code == PYMR_SHAPE_TUPLE) {
        for (int32_t i = 0; i < shape->count; offset += PYMR_WORD * shape->parts[i++].words)
            if (!add_columns(sort, &shape->parts[i], offset))
                return false;
        return true;
    }
    bool is_count = shape->code == PYMR_SHAPE_DATE || shape->code == PYMR_SHAPE_TIMEDELTA;
    bool is_number = shape->code <= PYMR_SHAPE_BOOL || is_count;
    if (sort->count == MOST_COLUMNS || !(is_number || pymr_is_text(shape->code)))
        return false;
    sort->columns[sort->count++] = (column){is_count ? PYMR_SHAPE_INT : shape->code, offset};
    return is_number;
}

/* False if it has none. */
PYMR_INLINE bool find_rank(pymr_shape_code code, const char *value, uint64_t *rank) {
    if (code == PYMR_SHAPE_INT) {
        *rank = pymr_word(value) ^ SIGN;
    } else if (code == PYMR_SHAPE_FLOAT) {
        uint64_t bits = pymr_word(value);
        *rank = bits & SIGN ? -bits : bits | SIGN; /* the two zeros meet */
        return !isnan(pymr_double(value));
    } else if (pymr_is_text(code)) {
        pymr_str text = pymr_str_at(value);
        *rank = __builtin_bswap64(pymr_leading_bytes(pymr_bytes(text), pymr_size(text)));
    } else {
        *rank = code == PYMR_SHAPE_BOOL ? *value != 0 : pymr_word(value);
    }
    return true;
}

/* False if a value has no rank. */
static bool rank_by(const sorter *sort, column by, record *records, size_t count) {
    uint64_t flip = sort->reverse ? UINT64_MAX : 0, rank;
    const char *values = sort->keys + by.offset;
    int64_t stride = sort->stride;
    for (size_t i = 0; i < count; i++) {
        if (!find_rank(by.code, values + records[i].index * stride, &rank))
            return false;
        records[i].rank = rank ^ flip;
    }
    return true;
}

static bool sort_from(const sorter *sort, int first, record *records, record *spare, size_t count) {
    if (first == sort->count && sort->columns_decide)
        return true;
    if (first == sort->count || !rank_by(sort, sort->columns[first], records, count))
        return merge_sort(sort, records, spare, count);
    sort_ranks(records, spare, count);
    if (first + 1 == sort->count && sort->columns_decide)
        return true;
    for (size_t start = 0, stop = 1; start < count; start = stop++) {
        while (stop < count && records[stop].rank == records[start].rank)
            stop++;
        if (stop - start > 1 && !sort_from(sort, first + 1, records + start, spare, stop - start))
            return false;
    }
    return true;
}

/* ---- By runs ---- */

typedef struct {
    int64_t start, stop;
} run;

static int overtakes_at(const sorter *sort, int64_t later, int64_t earlier) {
    return overtakes(sort, (record){.index = later}, (record){.index = earlier});
}

PYMR_INLINE int64_t skip_by_rank(const sorter *sort, pymr_shape_code code, int64_t at,
                                 int64_t count) {
    const char *values = sort->keys + sort->columns->offset;
    uint64_t flip = sort->reverse ? UINT64_MAX : 0, last, rank;
    bool may_tie = sort->columns_decide && sort->count == 1;
    if (!find_rank(code, values + (at - 1) * sort->stride, &last))
        return at;
    for (; at < count && find_rank(code, values + at * sort->stride, &rank); at++, last = rank)
        if (may_tie ? (rank ^ flip) < (last ^ flip) : (rank ^ flip) <= (last ^ flip))
            break;
    return at;
}

/* The first item, from `at`, that its first column does not show to follow the one before. */
static int64_t skip_ordered(const sorter *sort, int64_t at, int64_t count) {
    if (!sort->count)
        return at;
    if (sort->columns->code == PYMR_SHAPE_INT)
        return skip_by_rank(sort, PYMR_SHAPE_INT, at, count);
    if (sort->columns->code == PYMR_SHAPE_FLOAT)
        return skip_by_rank(sort, PYMR_SHAPE_FLOAT, at, count);
    return skip_by_rank(sort, sort->columns->code, at, count);
}

/* Gives their number, or 0 if there are too many or two items have no order. */
static int find_runs(const sorter *sort, int64_t count, run *runs) {
    int found = 0;
    for (int64_t start = 0, stop; start < count; start = stop) {
        int descends = 0;
        for (stop = start + 1; (stop = skip_ordered(sort, stop, count)) < count; stop++)
            if ((descends = overtakes_at(sort, stop, stop - 1)))
                break;
        if (descends < 0 || found == MOST_RUNS)
            return 0;
        runs[found++] = (run){start, stop};
    }
    return found;
}

typedef struct {
    const sorter *sort;
    int64_t comparisons_left; /* below 0 once the merge has failed */
} merger;

static bool goes_before(merger *merge, int64_t item, int64_t other) {
    int answer = item > other ? overtakes_at(merge->sort, item, other)
                              : overtakes_at(merge->sort, other, item);
    merge->comparisons_left = answer < 0 ? -1 : merge->comparisons_left - 1;
    return answer == (item > other);
}

/* The end of the items of a run that go before `rival`, as its first does. */
static int64_t gallop(merger *merge, run items, int64_t rival) {
    int64_t low = items.start, step = 1;
    for (; low + step < items.stop && goes_before(merge, low + step, rival); step *= 2)
        low += step;
    int64_t high = low + step < items.stop ? low + step : items.stop;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(goes_before(merge, middle, rival) ? &low : &high) = middle;
    }
    return high;
}

/* Moves the run at `at` past the later ones whose first items go before its own. */
static void sink(merger *merge, run *runs, int at, int count) {
    run moving = runs[at];
    for (; at + 1 < count && goes_before(merge, runs[at + 1].start, moving.start); at++)
        runs[at] = runs[at + 1];
    runs[at] = moving;
}

/* False, with the items as they were, unless they fall into place in long stretches. */
static bool merge_runs(const sorter *sort, char *items, char *spare, int64_t count, int64_t size) {
    run runs[MOST_RUNS];
    int found = find_runs(sort, count, runs);
    if (found < 2)
        return found;
    merger merge = {sort, count / ITEMS_PER_COMPARISON};
    for (int at = found - 2; at >= 0; at--)
        sink(&merge, runs, at, found);
    char *end = spare;
    for (int at = 0; at < found && merge.comparisons_left >= 0;) {
        run *least = &runs[at];
        int64_t stop = at + 1 < found ? gallop(&merge, *least, least[1].start) : least->stop;
        memcpy(end, items + least->start * size, (size_t)((stop - least->start) * size));
        end += (stop - least->start) * size;
        least->start = stop;
        if (stop == least->stop)
            at++;
        else
            sink(&merge, runs, at, found);
    }
    if (merge.comparisons_left >= 0)
        memcpy(items, spare, (size_t)(count * size));
    return merge.comparisons_left >= 0;
}

/* ---- The list ---- */

PYMR_INLINE void gather(char *items, char *spare, const record *records, size_t count,
                        size_t size) {
    memcpy(spare, items, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(items + i * size, spare + (size_t)records[i].index * size, size);
}

int64_t pymr_list_sort(pymr_heap *heap, pymr_list *list, const pymr_list *keys, int64_t reverse) {
    size_t count = (size_t)list->length, size = (size_t)list->object.type->size;
    if (keys->length != list->length)
        return 0;
    if (count < 2)
        return 1;
    const pymr_slot *slot = keys->object.type->slots;
    sorter sort = {slot, keys->items + slot->offset, keys->object.type->size, .reverse = reverse};
    if (slot->count == 1) {
        int32_t offset = slot->is_tagged ? PYMR_WORD : 0;
        sort.columns_decide = add_columns(&sort, slot->variants, offset);
    }
    size_t bytes = count * (sizeof(record) + (size > sizeof(record) ? size : sizeof(record)));
    record *records = pymr_take(heap, bytes);
    if (!records)
        return 0;
    if (count >= FEWEST_FOR_RUNS &&
        merge_runs(&sort, list->items, (char *)records, list->length, (int64_t)size)) {
        pymr_give(heap, records, bytes);
        return 1;
    }
    for (size_t i = 0; i < count; i++)
        records[i].index = (int64_t)i;
    bool is_sorted = sort_from(&sort, 0, records, records + count, count);
    char *spare = (char *)(records + count);
    if (is_sorted && size == PYMR_WORD)
        gather(list->items, spare, records, count, PYMR_WORD);
    else if (is_sorted && size == 2 * PYMR_WORD)
        gather(list->items, spare, records, count, 2 * PYMR_WORD);
    else if (is_sorted)
        gather(list->items, spare, records, count, size);
    pymr_give(heap, records, bytes);
    return is_sorted;
}
