#include "patterns.h"

#include "lanes.h"
#include "unicode.h"

enum { LARGEST_STACK = 128 << 20, EVERY_SORT = (1 << PYMR_SORT_BITS) - 1 };

struct pymr_charset {
    uint8_t has_byte[256], stops[PYMR_MOST_RANGES][2];
    uint32_t stop_count, count, steps[];
};

struct pymr_trie {
    uint32_t bits, empty_rank;
    struct edge {
        uint32_t key, child, rank;
    } slots[];
};

static const struct edge *follow(const pymr_trie *trie, uint32_t key) {
    uint32_t slot = key * PYMR_TRIE_MULTIPLIER >> (32 - trie->bits);
    while (trie->slots[slot].child && trie->slots[slot].key != key)
        slot = (slot + 1) & ((1u << trie->bits) - 1);
    return &trie->slots[slot];
}

int64_t pymr_pattern_word(pymr_heap *heap, const pymr_trie *trie, const char *at, const char *end,
                          int64_t tried) {
    (void)heap;
    int64_t best = trie->empty_rank > tried ? (int64_t)trie->empty_rank << 32 : 0;
    uint32_t node = 0;
    for (const char *next = at; next < end;) {
        const struct edge *edge = follow(trie, node << 8 | (unsigned char)*next++);
        if (!(node = edge->child))
            break;
        if (edge->rank > tried && (!best || edge->rank < best >> 32))
            best = (int64_t)edge->rank << 32 | (next - at);
    }
    return best;
}

static unsigned sort_of(uint32_t code) {
    unsigned traits = pymr_traits(code);
    return traits & PYMR_IS_DECIMAL ? PYMR_SORT_DIGIT
           : traits & PYMR_IS_ALNUM ? PYMR_SORT_LETTER
           : traits & PYMR_IS_SPACE ? PYMR_SORT_SPACE
                                    : PYMR_SORT_OTHER;
}

static inline bool has_wide(const pymr_charset *set, uint32_t code) {
    const uint32_t *step = set->steps;
    for (uint32_t count = set->count; count > 1; count -= count / 2)
        step += step[count / 2] >> PYMR_SORT_BITS <= code ? count / 2 : 0;
    unsigned sorts = *step & EVERY_SORT;
    return sorts == EVERY_SORT || (sorts && sorts & sort_of(code));
}

PYMR_INLINE const char *first_stop(const pymr_charset *set, uint32_t ranges, const char *at,
                                   const char *limit) {
    for (; at < limit; at += PYMR_LANES) {
        pymr_lanes lanes = pymr_load(at), stops = {0};
        for (uint32_t i = 0; i < ranges; i++)
            stops |= pymr_lanes_within(lanes, set->stops[i][0], set->stops[i][1]);
        uint64_t mask = pymr_mask(stops);
        if (mask) {
            at += pymr_lowest(mask);
            break;
        }
    }
    return at < limit ? at : limit;
}

static inline const char *after_bytes(const pymr_charset *set, const char *at, const char *limit) {
    if (!set->stop_count)
        return limit;
    if (set->stop_count == 1)
        return first_stop(set, 1, at, limit);
    if (set->stop_count <= PYMR_MOST_RANGES)
        return first_stop(set, set->stop_count, at, limit);
    while (at < limit && set->has_byte[(unsigned char)*at])
        at++;
    return at;
}

const char *pymr_pattern_run(pymr_heap *heap, const pymr_charset *set, const char *at,
                             const char *end, int64_t least, int64_t most) {
    (void)heap;
    int64_t count = 0;
    while (count < most && at < end) {
        const char *next = at;
        if (set->has_byte[(unsigned char)*at]) {
            next = after_bytes(set, at, most - count < end - at ? at + (most - count) : end);
            count += next - at;
        } else if (set->count && *at & 0x80 && has_wide(set, pymr_decode(&next))) {
            count++;
        } else {
            break;
        }
        at = next;
    }
    return count < least ? NULL : at;
}

const char *pymr_pattern_back(pymr_heap *heap, const char *begin, const char *at, int64_t count) {
    (void)heap;
    while (count && at > begin)
        count -= !pymr_continues(*--at);
    return count ? NULL : at;
}

static bool is_word(uint32_t code) { return code == '_' || pymr_traits(code) & PYMR_IS_ALNUM; }

int64_t pymr_pattern_boundary(pymr_heap *heap, const char *begin, const char *at, const char *end) {
    (void)heap;
    const char *before = at, *after = at;
    return (at > begin && is_word(pymr_previous(&before, true))) !=
           (at < end && is_word(pymr_decode(&after)));
}

static uint32_t next_folded(const char **at, bool is_unicode) {
    uint32_t code = pymr_next(at, is_unicode);
    return is_unicode || code < 0x80 ? pymr_simple_lower(code) : code;
}

const char *pymr_pattern_again(pymr_heap *heap, const char *group, const char *group_end,
                               const char *at, const char *end, int64_t folding) {
    (void)heap;
    if (folding == PYMR_FOLD_NOTHING) {
        ptrdiff_t size = group_end - group;
        return size <= end - at && pymr_same_bytes(group, at, (size_t)size) ? at + size : NULL;
    }
    bool is_unicode = folding == PYMR_FOLD_UNICODE;
    while (group < group_end)
        if (at >= end || next_folded(&group, is_unicode) != next_folded(&at, is_unicode))
            return NULL;
    return at;
}

int64_t pymr_pattern_release(pymr_heap *heap, void *stack, int64_t capacity) {
    if (capacity > PYMR_FIRST_STACK)
        pymr_give(heap, stack, (size_t)capacity);
    return 1;
}

void *pymr_pattern_grow(pymr_heap *heap, void *stack, int64_t capacity) {
    size_t size = (size_t)capacity * PYMR_STACK_GROWTH;
    void *larger = size <= LARGEST_STACK ? pymr_take(heap, size) : NULL;
    if (larger) {
        memcpy(larger, stack, (size_t)capacity);
        pymr_pattern_release(heap, stack, capacity);
    }
    return larger;
}
