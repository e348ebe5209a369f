/* The search of a table's index, which each caller specialises for its keys. Internal. */
#ifndef PYMR_SEARCHING_H
#define PYMR_SEARCHING_H

#include "tables.h"

static inline size_t key_size(const pymr_table *table) {
    return (size_t)table->object.type->slots->size;
}

static inline uint32_t home_of(const pymr_table_inner *inner, uint64_t digest) {
    return (uint32_t)((inner->is_scrambled ? digest * 0xD1B54A32D192ED03u : digest) >>
                      inner->shift);
}

typedef struct {
    uint64_t digest;
    const char *key;
    size_t bytes;
    bool is_plain, is_text;
    pymr_value value; /* if it is neither */
    int depth;
} query;

static inline bool have_same_words(const char *left, const char *right, int32_t count) {
    bool is_same = true;
    for (int32_t i = 0; is_same && i < count; i++)
        is_same = pymr_word(left + i * PYMR_WORD) == pymr_word(right + i * PYMR_WORD);
    return is_same;
}

/* A quick test, for values that are mostly equal. If it fails, they still may be. */
static inline bool is_spelt_alike(pymr_value left, pymr_value right) {
    if (left.shape != right.shape || right.shape->code != PYMR_SHAPE_TUPLE)
        return left.shape == right.shape &&
               have_same_words(left.words, right.words, left.shape->words);
    bool is_alike = true;
    for (int32_t i = 0, at = 0; is_alike && i < left.shape->count; i++) {
        const pymr_shape *part = &left.shape->parts[i];
        const char *ours = left.words + at, *theirs = right.words + at;
        is_alike =
            have_same_words(ours, theirs, part->words) ||
            (pymr_is_text(part->code) && pymr_same_str(pymr_str_at(ours), pymr_str_at(theirs)));
        at += PYMR_WORD * part->words;
    }
    return is_alike;
}

/* Gives the entry, PYMR_ABSENT if it holds another key, or PYMR_CANNOT_TELL. */
PYMR_INLINE int64_t match(const pymr_table *table, const char *entry, query wanted) {
    const char *key = entry + pymr_inner(table)->key_offset;
    if (!wanted.is_plain) {
        if (pymr_word(entry) != wanted.digest)
            return PYMR_ABSENT;
        if (wanted.is_text)
            return pymr_same_str(pymr_str_at(key), pymr_str_at(wanted.key)) ? (intptr_t)entry
                                                                            : PYMR_ABSENT;
        pymr_value held = pymr_key(table, entry);
        if (is_spelt_alike(held, wanted.value))
            return (intptr_t)entry;
        pymr_relation relation = pymr_compare(held, wanted.value, wanted.depth);
        if (relation == PYMR_IN_DOUBT)
            return PYMR_CANNOT_TELL;
        return relation == PYMR_EQUAL ? (intptr_t)entry : PYMR_ABSENT;
    }
    for (size_t at = 0; at < wanted.bytes; at += PYMR_WORD)
        if (pymr_word(key + at) != pymr_word(wanted.key + at))
            return PYMR_ABSENT;
    return (intptr_t)entry;
}

PYMR_INLINE int64_t search(const pymr_table *table, query wanted, uint32_t *vacancy) {
    const pymr_table_inner *inner = pymr_inner(table);
    int64_t found;
    uint32_t mask = inner->mask, at = home_of(inner, wanted.digest);
    for (uint32_t cell; (cell = inner->index[at]); at = (at + 1) & mask)
        if ((cell ^ (uint32_t)wanted.digest) <= mask &&
            (found = match(table, pymr_entry(table, (cell & mask) - 1), wanted)) != PYMR_ABSENT)
            return found;
    *vacancy = at;
    return PYMR_ABSENT;
}

PYMR_INLINE int64_t find(const pymr_table *table, query wanted) {
    uint32_t vacancy;
    return search(table, wanted, &vacancy);
}

#endif
