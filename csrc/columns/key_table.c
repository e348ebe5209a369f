/* A block of keys is looked up in rounds, one probe each, so that cache misses overlap and a
 * collision costs no mispredicted branch. */
#include "key_table.h"

#include "../hash.h"
#include "../pages.h"
#include "../pool/job.h"

enum {
    SLOTS_PER_KEY = 4,         /* at least */
    SPARSE_SLOTS_PER_KEY = 32, /* with so many, a branch on a miss is predictable */
    /* Up to this many, slots are doubled once collisions have cost about what that does. */
    CHEAP_SLOTS = 1 << 16,
    SLOTS_PER_COLLISION = 16,
    GENEROUS_BELOW = 1 << 20,    /* a smaller array grows eightfold */
    KEYS_IN_OWN_CACHE = 1 << 15, /* about 1 MB */
    KEYS_IN_ANY_CACHE = 1 << 17, /* about 8 MB */
    ROUNDS_AHEAD = 3,
    SLOTS_AHEAD = 16
};

PYMR_INLINE uint32_t home_slot(uint64_t key, size_t slot_count) {
    return (uint32_t)(pymr_hash_word(key) >> (64 - __builtin_ctzll(slot_count)));
}

/* `array` is the address of a pointer. */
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

/* Pages cost nothing until they are used, but each move uses new ones. */
static size_t next_room(size_t room, size_t needed) {
    return pymr_max(needed, room < GENEROUS_BELOW ? 8 * room : 2 * room);
}

bool pymr_key_table_reserve(key_table *table, size_t entries) {
    if (entries <= table->room)
        return true;
    size_t room = next_room(table->room, entries), size = table->width * sizeof(uint64_t);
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
    if (count > table->slot_room) {
        size_t room = next_room(table->slot_room, count);
        if (!grow(&table->slots, 0, room * sizeof(uint32_t)))
            return false;
        table->slot_room = room;
    }
    table->slot_count = count;
    table->collisions = 0;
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

bool pymr_key_table_forget(key_table *table, size_t expected) {
    table->forgotten = table->count;
    return resize_slots(table, expected * SLOTS_PER_KEY);
}

PYMR_INLINE uint32_t add_entry(key_table *table, int64_t key, uint32_t row) {
    table->entries[table->count * table->width] = (uint64_t)key;
    table->first_rows[table->count] = row;
    return (uint32_t)table->count++;
}

/* Lists the rows whose key is not the one that was found. */
PYMR_INLINE size_t list_misses(const pymr_bits *keys, const uint64_t *found, size_t n,
                               uint32_t *misses) {
    size_t count = 0;
    for (size_t begin = 0; begin < n; begin += 64) {
        uint64_t differing = 0;
        for (uint64_t i = 0, end = pymr_min(64, n - begin); i < end; i++)
            differing |= (uint64_t)((uint64_t)keys[begin + i] != found[begin + i]) << i;
        for (; differing; differing &= differing - 1)
            misses[count++] = (uint32_t)begin + (uint32_t)__builtin_ctzll(differing);
    }
    return count;
}

/* Keeps a loop of loads scalar. To gather them into vectors is slower. */
PYMR_INLINE uint64_t scalar(uint64_t loaded) {
    __asm__("" : "+r"(loaded));
    return loaded;
}

PYMR_INLINE uint64_t key_at(const key_table *table, uint32_t number) {
    return scalar(table->entries[number * table->width]);
}

PYMR_INLINE void prefetch_entry(const key_table *table, uint32_t number) {
    __builtin_prefetch(table->entries + number * table->width, 1);
}

/* The rows of a block that are yet to be numbered, and the slot that each row has come to. */
typedef struct {
    _Alignas(64) uint32_t slots[KEY_BLOCK], rows[KEY_BLOCK];
} probing;

PYMR_INLINE size_t probe_homes(const key_table *table, const void *column, pymr_type type,
                               row_block rows, const pymr_bits *keys, probing *left,
                               uint32_t *restrict numbers) {
    for (size_t i = 0; i < rows.count; i++)
        left->slots[i] = home_slot((uint64_t)keys[i], table->slot_count);
    size_t held = table->count - table->forgotten;
    if (table->slot_count >= held * SPARSE_SLOTS_PER_KEY) {
        size_t count = 0;
        FOR_EACH_ROW(i, rows, column, type, {
            numbers[i] = table->slots[left->slots[i]];
            if (__builtin_expect(key_at(table, numbers[i]) != (uint64_t)keys[i], false))
                left->rows[count++] = (uint32_t)i;
        });
        return count;
    }
    /* A load that misses the cache stalls the rows far behind it, and a prefetch does not. */
    _Alignas(64) uint64_t found[KEY_BLOCK];
    if (held > KEYS_IN_ANY_CACHE) {
        FOR_EACH_ROW(i, rows, column, type, __builtin_prefetch(table->slots + left->slots[i]));
#pragma GCC unroll 8
        for (size_t i = 0; i < rows.count; i++)
            prefetch_entry(table, numbers[i] = table->slots[left->slots[i]]);
    } else {
        FOR_EACH_ROW(i, rows, column, type,
                     numbers[i] = (uint32_t)scalar(table->slots[left->slots[i]]));
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < rows.count; i++)
        found[i] = key_at(table, numbers[i]);
    size_t count = list_misses(keys, found, rows.count, left->rows);
    /* Otherwise each later round would wait for memory in its turn. */
    for (size_t j = 0; held > KEYS_IN_OWN_CACHE && j < count; j++) {
        for (size_t step = 1; step <= ROUNDS_AHEAD; step++) {
            size_t slot = (left->slots[left->rows[j]] + step) & (table->slot_count - 1);
            prefetch_entry(table, table->slots[slot]);
        }
    }
    return count;
}

/* The rows of one key move together and in order, so it is the first of them that adds it. */
PYMR_INLINE size_t probe_further(key_table *table, row_block rows, const pymr_bits *keys,
                                 probing *left, size_t count, uint32_t *restrict numbers) {
    uint8_t differs[KEY_BLOCK];
    for (size_t j = 0; j < count; j++) {
        uint32_t i = left->rows[j];
        bool has_collided = numbers[i]; /* or else the slot was empty, and is tried again */
        left->slots[i] = (left->slots[i] + has_collided) & (uint32_t)(table->slot_count - 1);
        uint32_t *slot = table->slots + left->slots[i];
        if (!*slot && key_at(table, 0) != (uint64_t)keys[i])
            *slot = add_entry(table, keys[i], origin_of(rows, i));
        table->collisions += has_collided;
        differs[j] = key_at(table, numbers[i] = *slot) != (uint64_t)keys[i];
    }
    /* In the loop above, these stores to unknown places would hold up its loads. */
    size_t kept = 0;
    for (size_t j = 0; j < count; kept += differs[j++])
        left->rows[kept] = left->rows[j];
    return kept;
}

PYMR_INLINE void number_block_body(key_table *shared, const void *column, pymr_type type,
                                   row_block rows, uint32_t *restrict numbers) {
    key_table table = *shared;
    _Alignas(64) pymr_number room[KEY_BLOCK];
    probing left;
    const pymr_bits *keys = key_words(column, type, rows.begin, rows.count, room);
    if (!table.count)
        add_entry(&table, keys[0], origin_of(rows, 0));
    for (size_t count = probe_homes(&table, column, type, rows, keys, &left, numbers); count;)
        count = probe_further(&table, rows, keys, &left, count, numbers);
    for (size_t word = 1; word < table.width; word++)
        for (size_t i = shared->count; i < table.count; i++)
            table.entries[i * table.width + word] = 0;
    shared->count = table.count;
    shared->collisions = table.collisions;
}

PYMR_SPECIALIZE(number_block,
                (key_table * table, const void *column, pymr_type type, row_block rows,
                 uint32_t *numbers),
                (table, column, type, rows, numbers))

bool pymr_key_table_number(key_table *table, const void *keys, pymr_type type, row_block rows,
                           uint32_t *numbers) {
    size_t held = table->count - table->forgotten;
    size_t wanted = pymr_max(held * SLOTS_PER_KEY, 2 * (held + rows.count));
    if (table->slot_count < CHEAP_SLOTS &&
        table->collisions * SLOTS_PER_COLLISION > table->slot_count)
        wanted = pymr_max(wanted, 2 * table->slot_count);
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
