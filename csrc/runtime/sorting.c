/* list.sort. The numbers and strings with which every key starts are its columns. Items are sorted
 * by the bits of one column, ties by the next, and what is still tied by comparing whole keys. */
#include <math.h>

#include "values.h"

enum { MOST_COLUMNS = 8, MOST_INSERTED = 20, MOST_DIGIT_BITS = 11, MOST_UNMERGED = 4 };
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
    bool is_number = shape->code <= PYMR_SHAPE_BOOL;
    if (sort->count == MOST_COLUMNS || !(is_number || shape->code == PYMR_SHAPE_SYMBOL))
        return false;
    sort->columns[sort->count++] = (column){shape->code, offset};
    return is_number;
}

static uint64_t leading_bytes(const pymr_symbol *string) {
    uint64_t rank = 0;
    for (int64_t i = 0; i < PYMR_WORD && i < string->length; i++)
        rank |= (uint64_t)(unsigned char)string->text[i] << (56 - 8 * i);
    return rank;
}

/* False if a value has no rank. */
static bool rank_by(const sorter *sort, column by, record *records, size_t count) {
    uint64_t flip = sort->reverse ? UINT64_MAX : 0;
    const char *values = sort->keys + by.offset;
    int64_t stride = sort->stride;
    for (size_t i = 0; i < count; i++) {
        const char *value = values + records[i].index * stride;
        uint64_t rank;
        if (by.code == PYMR_SHAPE_INT) {
            rank = pymr_word(value) ^ SIGN;
        } else if (by.code == PYMR_SHAPE_FLOAT) {
            if (isnan(pymr_double(value)))
                return false;
            rank = pymr_word(value);
            rank = rank & SIGN ? -rank : rank | SIGN; /* the two zeros meet */
        } else if (by.code == PYMR_SHAPE_SYMBOL) {
            const pymr_symbol *symbol = pymr_pointer(value);
            if (!symbol->text)
                return false;
            rank = leading_bytes(symbol);
        } else {
            rank = by.code == PYMR_SHAPE_BOOL ? *value != 0 : pymr_word(value);
        }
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
