/* A block of keys is looked up in rounds, one probe each, so that cache misses overlap and a
 * collision costs no mispredicted branch. */
#include "key_table.h"

#include "../hash.h"
#include "../pages.h"
#include "../pool/job.h"

enum {
    SLOTS_PER_KEY = 4,
    SLOTS_PER_KEY_WHILE_SMALL = 32,
    SMALL_SLOTS = 1 << 13,
    CACHED_BYTES = 1 << 18, /* a table with more in its entries prefetches them */
    SLOTS_AHEAD = 16
};

PYMR_INLINE uint32_t home_slot(uint64_t key, size_t slot_count) {
    return (uint32_t)(pymr_hash_word(key) >> (64 - __builtin_ctzll(slot_count)));
}

static bool grow(void *array, size_t used, size_t size) {
    void *old, *grown = pymr_allocate(size);
    if (!grown)
        return false;
    memcpy(&old, array, sizeof old);
    if (used)
        memcpy(grown, old, used);
    free(old);
    memcpy(array, &grown, sizeof grown);
    return true;
}

bool pymr_key_table_reserve(key_table *table, size_t entries) {
    if (entries <= table->room)
        return true;
    size_t room = pymr_max(entries, 2 * table->room), size = table->width * sizeof(uint64_t);
    if (!grow(&table->entries, table->count * size, room * size) ||
        !grow(&table->first_rows, table->count * sizeof(uint32_t), room * sizeof(uint32_t)))
        return false;
    table->room = room;
    return true;
}

/* Places the entries again, in at least `wanted` slots. */
static bool resize_slots(key_table *table, size_t wanted) {
    size_t count = 16;
    while (count < wanted && count <= UINT32_MAX)
        count *= 2;
    if (count == table->slot_count && table->forgotten < table->count)
        return true;
    if (count > table->slot_room && !grow(&table->slots, 0, count * sizeof(uint32_t)))
        return false;
    table->slot_room = pymr_max(table->slot_room, table->slot_count = count);
    uint32_t *slots = memset(table->slots, 0, count * sizeof *slots);
    const uint64_t *entries = table->entries;
    for (size_t i = table->forgotten, end = table->count, width = table->width; i < end; i++) {
        if (i + SLOTS_AHEAD < end)
            __builtin_prefetch(slots + home_slot(entries[(i + SLOTS_AHEAD) * width], count), 1);
        size_t slot = home_slot(entries[i * width], count);
        while (slots[slot])
            slot = (slot + 1) & (count - 1);
        slots[slot] = (uint32_t)i;
    }
    return true;
}

static size_t slots_for(size_t keys) {
    return pymr_max(pymr_min(keys * SLOTS_PER_KEY_WHILE_SMALL, SMALL_SLOTS), keys * SLOTS_PER_KEY);
}

bool pymr_key_table_forget(key_table *table, size_t expected) {
    table->forgotten = table->count;
    return resize_slots(table, expected * SLOTS_PER_KEY);
}

PYMR_INLINE uint32_t add_entry(key_table *table, int64_t key, uint32_t row) {
    table->entries[table->count * table->width] = (uint64_t)key;
    table->first_rows[table->count] = row;
    return (uint32_t)table->count++;
}

PYMR_INLINE void number_block_body(key_table *shared, const void *column, pymr_type type,
                                   row_block rows, uint32_t *restrict numbers) {
    key_table table = *shared;
    pymr_number room[KEY_BLOCK];
    uint32_t slots[KEY_BLOCK], unsettled[KEY_BLOCK];
    const pymr_bits *keys = key_words(column, type, rows.begin, rows.count, room);
    if (!table.count)
        add_entry(&table, keys[0], origin_of(rows, 0));
    for (size_t i = 0; i < rows.count; i++)
        slots[i] = home_slot((uint64_t)keys[i], table.slot_count);
    if ((table.count - table.forgotten) * table.width * sizeof(uint64_t) > CACHED_BYTES)
        for (size_t i = 0; i < rows.count; i++)
            __builtin_prefetch(table.entries + table.slots[slots[i]] * table.width, 1);

    size_t left = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t number = numbers[i] = table.slots[slots[i]];
        unsettled[left] = (uint32_t)i;
        left += table.entries[number * table.width] != (uint64_t)keys[i];
    }
    /* The rows of one key move together and in order, so the first of them adds it. */
    for (size_t round = 0; left; round++) {
        size_t count = left;
        left = 0;
        for (size_t j = 0; j < count; j++) {
            uint32_t i = unsettled[j];
            uint32_t *slot = table.slots + ((slots[i] + round) & (table.slot_count - 1));
            if (!*slot && table.entries[0] != (uint64_t)keys[i])
                *slot = add_entry(&table, keys[i], origin_of(rows, i));
            uint32_t number = numbers[i] = *slot;
            unsettled[left] = i;
            left += table.entries[number * table.width] != (uint64_t)keys[i];
        }
    }
    for (size_t word = 1; word < table.width; word++)
        for (size_t i = shared->count; i < table.count; i++)
            table.entries[i * table.width + word] = 0;
    shared->count = table.count;
}

PYMR_SPECIALIZE(number_block,
                (key_table * table, const void *column, pymr_type type, row_block rows,
                 uint32_t *numbers),
                (table, column, type, rows, numbers))

bool pymr_key_table_number(key_table *table, const void *keys, pymr_type type, row_block rows,
                           uint32_t *numbers) {
    size_t held = table->count - table->forgotten;
    size_t wanted = pymr_max(slots_for(held), 2 * (held + rows.count));
    if (!pymr_key_table_reserve(table, table->count + rows.count) ||
        (wanted > table->slot_count && !resize_slots(table, wanted)))
        return false;
    number_block(table, keys, type, rows, numbers);
    return true;
}

uint32_t pymr_key_table_find(const key_table *table, int64_t key) {
    if (!table->count)
        return UINT32_MAX;
    for (size_t slot = home_slot((uint64_t)key, table->slot_count);; slot++) {
        uint32_t number = table->slots[slot & (table->slot_count - 1)];
        if (table->entries[number * table->width] == (uint64_t)key)
            return number;
        if (!number)
            return UINT32_MAX;
    }
}

void pymr_key_table_free(key_table *table) {
    free(table->entries);
    free(table->first_rows);
    free(table->slots);
}
