/* Numbers distinct byte strings in order of first appearance. All zeros is an empty table.
 * It borrows the bytes of each first appearance. Internal. */
#ifndef PYMR_STRING_TABLE_H
#define PYMR_STRING_TABLE_H

#include <stdbool.h>

#include "../hash.h"
#include "../pages.h"

enum { PYMR_STRING_BATCH = 128 };

typedef struct {
    const char *bytes;
    size_t size;
} pymr_string;

typedef struct {
    uint64_t hash;
    uint32_t size;    /* enough of it to tell a short string */
    uint32_t ordinal; /* the string's number plus one; 0 in an empty slot */
} pymr_string_slot;

typedef struct {
    pymr_string *strings; /* by number */
    size_t count;
    pymr_string_slot *slots;
    size_t capacity;
    unsigned shift;
} pymr_string_table;

static inline void pymr_string_table_free(pymr_string_table *table) {
    free(table->strings);
    free(table->slots);
}

static inline bool pymr_string_table_grow(pymr_string_table *table) {
    size_t capacity = table->capacity ? table->capacity * 2 : 8 * PYMR_STRING_BATCH;
    unsigned shift = 64 - (unsigned)__builtin_ctzll(capacity);
    pymr_string *strings = realloc(table->strings, capacity / 2 * sizeof *strings);
    if (!strings)
        return false;
    table->strings = strings;
    pymr_string_slot *slots = pymr_allocate(capacity * sizeof *slots);
    if (!slots)
        return false;
    memset(slots, 0, capacity * sizeof *slots);
    for (size_t old = 0; old < table->capacity; old++) {
        if (!table->slots[old].ordinal)
            continue;
        size_t index = table->slots[old].hash >> shift;
        while (slots[index].ordinal)
            index = (index + 1) & (capacity - 1);
        slots[index] = table->slots[old];
    }
    free(table->slots);
    *table = (pymr_string_table){strings, table->count, slots, capacity, shift};
    return true;
}

static inline uint32_t pymr_string_number(pymr_string_table *table, pymr_string string,
                                          uint64_t hash) {
    uint32_t size = string.size < UINT32_MAX ? (uint32_t)string.size : UINT32_MAX;
    for (size_t index = hash >> table->shift;; index = (index + 1) & (table->capacity - 1)) {
        pymr_string_slot *slot = &table->slots[index];
        if (!slot->ordinal) {
            table->strings[table->count++] = string;
            *slot = (pymr_string_slot){hash, size, (uint32_t)table->count};
            return slot->ordinal - 1;
        }
        if (slot->hash != hash || slot->size != size)
            continue;
        const pymr_string *known = &table->strings[slot->ordinal - 1];
        if (size <= 8 || known->bytes == string.bytes ||
            (known->size == string.size && !memcmp(known->bytes, string.bytes, string.size)))
            return slot->ordinal - 1;
    }
}

/* Numbers up to PYMR_STRING_BATCH strings, so that their cache misses overlap.
 * False if memory or numbers run out. */
static inline bool pymr_number_strings(pymr_string_table *table, const pymr_string *strings,
                                       size_t count, uint32_t *numbers) {
    size_t most = table->count + count;
    if (most >= UINT32_MAX || (most > table->capacity / 2 && !pymr_string_table_grow(table)))
        return false;
    uint64_t hashes[PYMR_STRING_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = pymr_hash_bytes(strings[i].bytes, strings[i].size);
        __builtin_prefetch(&table->slots[hashes[i] >> table->shift]);
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = pymr_string_number(table, strings[i], hashes[i]);
    return true;
}

#endif
