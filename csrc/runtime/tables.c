#include "searching.h"
#include "set_order.h"

/* Small tables grow fourfold, since to index them again costs more than their memory does. */
enum { LEAST_CAPACITY = 8, MOST_QUADRUPLED = 2048, MOST_SLACK = 16, MOST_DISPLACED = 16 };

const uint32_t pymr_no_cells[2];

/* ---- Digests ---- */

static inline uint64_t mix(uint64_t bits) {
    bits *= 0x9E3779B97F4A7C15u;
    return bits ^ bits >> 32;
}

static inline uint64_t unmix(uint64_t bits) { return (bits ^ bits >> 32) * 0xF1DE83E19937733Du; }

/* With `mix`, it steps one word by the golden ratio and the one before by the root of two. So near
 * numbers, and near points of a grid, seldom collide, and a search seldom takes a wrong branch. */
static inline uint64_t digest_words(const char *key, size_t bytes) {
    uint64_t sum = 0;
    for (size_t at = 0; at < bytes; at += PYMR_WORD)
        sum = sum * 0xFA7816E17439F225u + (sum >> 32) + pymr_word(key + at);
    return mix(sum) | 1;
}

/* It is 0 only for PYMR_NO_HASH. */
static inline uint64_t digest_hash(int64_t hash) { return mix((uint64_t)hash + 1); }

static inline uint64_t digest_value(pymr_value key) {
    return digest_hash(pymr_quick_hash(key.shape, key.words));
}

static uint64_t digest_key(const pymr_table *table, const char *key) {
    const pymr_class *type = table->object.type;
    if (type->has_plain_keys)
        return digest_words(key, key_size(table));
    return digest_value(pymr_read(type->slots, key));
}

int64_t pymr_entry_hash(const pymr_table *table, const char *entry) {
    const pymr_class *type = table->object.type;
    pymr_value key = pymr_key(table, entry);
    if (type->has_plain_keys || pymr_inner(table)->is_unsearchable)
        return pymr_hash(key);
    if (!type->has_text_in_keys)
        return (int64_t)(unmix(pymr_word(entry)) - 1);
    bool is_unchanged = pymr_is_text(key.shape->code) || digest_value(key) == pymr_word(entry);
    return is_unchanged ? pymr_hash(key) : PYMR_NO_HASH;
}

/* ---- The index ---- */

static inline uint32_t cell_for(const pymr_table_inner *inner, uint64_t digest, int64_t number) {
    return ((uint32_t)digest & ~inner->mask) | (uint32_t)(number + 1);
}

static inline uint32_t vacancy_for(const pymr_table_inner *inner, uint64_t digest) {
    uint32_t at = home_of(inner, digest);
    while (inner->index[at])
        at = (at + 1) & inner->mask;
    return at;
}

/* Keys with an unlucky stride pile up, unless they are scrambled. */
static inline bool is_piling_up(const pymr_table_inner *inner, uint64_t digest, uint32_t at) {
    return !inner->is_scrambled && ((at - home_of(inner, digest)) & inner->mask) > MOST_DISPLACED;
}

static void scramble(pymr_table *table);

static void index_all(pymr_table *table) {
    const pymr_table_inner inner = *pymr_inner(table);
    memset(inner.index, 0, ((size_t)inner.mask + 1) * sizeof *inner.index);
    const char *entry = table->entries;
    for (int64_t number = 0, used = table->used; number < used; number++, entry += inner.stride) {
        uint64_t digest = pymr_word(entry);
        if (!digest)
            continue;
        uint32_t at = vacancy_for(&inner, digest);
        if (is_piling_up(&inner, digest, at)) {
            scramble(table);
            return;
        }
        inner.index[at] = cell_for(&inner, digest, number);
    }
}

__attribute__((noinline)) static void scramble(pymr_table *table) {
    pymr_inner(table)->is_scrambled = true;
    index_all(table);
}

static inline uint32_t cell_of(const pymr_table *table, const char *entry) {
    const pymr_table_inner *inner = pymr_inner(table);
    uint32_t at = home_of(inner, pymr_word(entry));
    while (pymr_entry(table, (inner->index[at] & inner->mask) - 1) != entry)
        at = (at + 1) & inner->mask;
    return at;
}

/* Later cells move back into the gap, so that no search ever passes a removed key. */
static void unindex(pymr_table *table, const char *entry) {
    const pymr_table_inner *inner = pymr_inner(table);
    uint32_t *index = inner->index, mask = inner->mask, gap = cell_of(table, entry);
    for (uint32_t at = (gap + 1) & mask; index[at]; at = (at + 1) & mask) {
        uint32_t home = home_of(inner, pymr_word(pymr_entry(table, (index[at] & mask) - 1)));
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            index[gap] = index[at];
            gap = at;
        }
    }
    index[gap] = 0;
}

/* ---- Room ---- */

/* Replaces the block without giving it back. The new one is not filled. */
PYMR_INLINE bool take_block(pymr_heap *heap, pymr_table *table, int64_t capacity) {
    pymr_table_inner *inner = pymr_inner(table);
    unsigned bits = 64 - (unsigned)__builtin_clzll(2 * (uint64_t)capacity - 1);
    size_t cells = (size_t)1 << bits, bytes = (size_t)(capacity * inner->stride);
    char *block = pymr_take(heap, bytes + cells * sizeof *inner->index);
    if (!block)
        return false;
    table->entries = block;
    inner->capacity = capacity;
    inner->index = (uint32_t *)(block + bytes);
    inner->mask = (uint32_t)(cells - 1);
    inner->shift = 64 - bits;
    table->first = 0;
    return true;
}

/* Leaves each entry's new number in the first word of the old one. */
static void pack_entries(pymr_table *table, char *old) {
    size_t stride = (size_t)pymr_inner(table)->stride;
    int64_t packed = 0;
    for (int64_t number = 0; number < table->used; number++, old += stride)
        if (pymr_word(old)) {
            memcpy(pymr_entry(table, packed), old, stride);
            memcpy(old, &packed, sizeof packed);
            packed++;
        }
}

static bool move_to_block(pymr_heap *heap, pymr_table *table, int64_t capacity) {
    char *old = table->entries;
    size_t old_bytes = pymr_entries_size(table);
    if (!take_block(heap, table, capacity))
        return false;
    if (!old)
        return true;
    if (table->length == table->used) {
        memcpy(table->entries, old, (size_t)(table->used * pymr_inner(table)->stride));
    } else {
        pack_entries(table, old);
        pymr_order_renumber(table, old);
        table->used = table->length;
    }
    pymr_give(heap, old, old_bytes);
    table->changes++;
    return true;
}

/* Most tables need no other, and its sizes are constants. */
PYMR_INLINE bool take_first_block(pymr_heap *heap, pymr_table *table) {
    if (!take_block(heap, table, LEAST_CAPACITY))
        return false;
    memset(pymr_inner(table)->index, 0, 2 * LEAST_CAPACITY * sizeof(uint32_t));
    return true;
}

/* It leaves slack, so that the cost of packing is spread over the additions that fill it. */
static int64_t capacity_for(const pymr_table *table, int64_t more) {
    int64_t capacity = pymr_inner(table)->capacity, length = table->length;
    if (!capacity)
        capacity = LEAST_CAPACITY;
    /* A loop passes over removed entries, so a table that has emptied must not stay large. */
    while (capacity > MOST_SLACK * (length + more))
        capacity /= 2;
    while (capacity < length + more || capacity < length + length / 2)
        capacity *= capacity <= MOST_QUADRUPLED && more == 1 ? 4 : 2;
    return capacity;
}

static bool repack(pymr_heap *heap, pymr_table *table, int64_t more) {
    if (!move_to_block(heap, table, capacity_for(table, more)))
        return false;
    index_all(table);
    return true;
}

static bool make_room(pymr_heap *heap, pymr_table *table, int64_t more) {
    return table->used + more <= pymr_inner(table)->capacity || repack(heap, table, more);
}

int64_t pymr_table_compact(pymr_heap *heap, pymr_table *table) {
    return table->used <= 2 * MOST_SLACK * (table->length + LEAST_CAPACITY) ||
           repack(heap, table, 1);
}

/* Room is left behind too, or the next addition would pack this away again. */
static bool make_room_in_front(pymr_heap *heap, pymr_table *table) {
    int64_t length = table->length;
    if (!move_to_block(heap, table, capacity_for(table, length + LEAST_CAPACITY)))
        return false;
    const pymr_table_inner *inner = pymr_inner(table);
    table->first = (inner->capacity - length) / 2;
    table->used = table->first + length;
    memmove(pymr_entry(table, table->first), table->entries, (size_t)(length * inner->stride));
    memset(table->entries, 0, (size_t)(table->first * inner->stride));
    index_all(table);
    return true;
}

void pymr_table_release(pymr_heap *heap, pymr_table *table) {
    if (table->entries)
        pymr_give(heap, table->entries, pymr_entries_size(table));
    pymr_model_free(heap, pymr_inner(table)->model);
}

bool pymr_table_lay_out(pymr_heap *heap, pymr_table *table, int64_t count) {
    if (!count)
        return true;
    if (!take_block(heap, table, count))
        return false;
    memset(table->entries, 0, (size_t)(count * pymr_inner(table)->stride));
    table->length = table->used = count;
    return true;
}

/* Gives the end of the words, which may be `value`'s own. */
static char *spell_words(pymr_value value, char *words) {
    if (value.shape->code == PYMR_SHAPE_TUPLE) {
        for (pymr_parts parts = pymr_parts_of(value); parts.left;)
            words = spell_words(pymr_next_part(&parts), words);
    } else if (value.shape->words) {
        uint64_t word =
            value.shape->code == PYMR_SHAPE_BOOL ? *value.words != 0 : pymr_word(value.words);
        memcpy(words, &word, sizeof word);
        words += sizeof word;
    }
    return words;
}

void pymr_spell_key(const pymr_slot *slot, pymr_value value, char *key) {
    uint64_t tag = (uint64_t)value.shape->tag;
    if (slot->is_tagged)
        memcpy(key, &tag, sizeof tag);
    char *end = spell_words(value, key + (slot->is_tagged ? PYMR_WORD : 0));
    memset(end, 0, (size_t)(key + slot->size - end));
}

void pymr_table_seal(pymr_table *table) {
    pymr_table_inner *inner = pymr_inner(table);
    const pymr_slot *keys = table->object.type->slots;
    bool has_keys = keys->count > 0;
    for (int64_t number = 0; number < table->used; number++) {
        char *entry = pymr_entry(table, number);
        /* A variant that turned out not to fit may have left some words behind. */
        if (keys->is_tagged && table->object.type->has_plain_keys)
            pymr_spell_key(keys, pymr_key(table, entry), entry + inner->key_offset);
        uint64_t digest = has_keys ? digest_key(table, entry + inner->key_offset) : 0;
        inner->is_unsearchable |= !digest;
        digest += !digest;
        memcpy(entry, &digest, sizeof digest);
    }
    if (inner->is_unsearchable)
        pymr_table_drop_index(inner);
    else if (table->used)
        index_all(table);
}

/* ---- Finding and adding ---- */

PYMR_INLINE int64_t append(pymr_table *table, uint64_t digest, const char *key, size_t bytes,
                           uint32_t vacancy) {
    const pymr_table_inner inner = *pymr_inner(table);
    int64_t number = table->used++;
    char *entry = table->entries + number * inner.stride;
    table->length++;
    table->changes++;
    inner.index[vacancy] = cell_for(&inner, digest, number);
    pymr_clear(entry, inner.stride);
    memcpy(entry, &digest, sizeof digest);
    for (size_t at = 0; at < bytes; at += PYMR_WORD)
        memcpy(entry + inner.key_offset + at, key + at, PYMR_WORD);
    if (is_piling_up(&inner, digest, vacancy))
        scramble(table);
    return (intptr_t)entry;
}

__attribute__((noinline)) static int64_t grow_and_append(pymr_heap *heap, pymr_table *table,
                                                         uint64_t digest, const char *key) {
    if (!(table->entries ? make_room(heap, table, 1) : take_first_block(heap, table)))
        return PYMR_CANNOT_TELL;
    return append(table, digest, key, key_size(table), vacancy_for(pymr_inner(table), digest));
}

PYMR_INLINE int64_t add(pymr_heap *heap, pymr_table *table, query wanted) {
    uint32_t vacancy = 0;
    int64_t found = search(table, wanted, &vacancy);
    if (found != PYMR_ABSENT)
        return found;
    if (table->used == pymr_inner(table)->capacity)
        return grow_and_append(heap, table, wanted.digest, wanted.key);
    return append(table, wanted.digest, wanted.key, wanted.bytes, vacancy);
}

PYMR_INLINE query by_words(const void *key, size_t bytes) {
    return (query){digest_words(key, bytes), key, bytes, .is_plain = true};
}

int64_t pymr_table_add_digested(pymr_heap *heap, pymr_table *table, uint64_t digest,
                                const char *key) {
    const pymr_class *type = table->object.type;
    if (type->has_plain_keys)
        return add(heap, table, (query){digest, key, key_size(table), .is_plain = true});
    if (!digest)
        return PYMR_CANNOT_TELL;
    pymr_value value = pymr_read(type->slots, key);
    return add(heap, table, (query){digest, key, key_size(table), .value = value});
}

PYMR_INLINE int64_t find_value(const pymr_table *table, pymr_value key, int depth) {
    uint64_t digest = digest_value(key);
    if (!digest || pymr_inner(table)->is_unsearchable)
        return PYMR_CANNOT_TELL;
    return find(table, (query){digest, .value = key, .depth = depth});
}

int64_t pymr_table_find_value(const pymr_table *table, pymr_value key, int depth) {
    return find_value(table, key, depth);
}

int64_t pymr_table_find(pymr_heap *heap, const pymr_table *table, const void *key) {
    (void)heap;
    if (!table->object.type->has_plain_keys)
        return find_value(table, pymr_read(table->object.type->slots, key), 0);
    switch (key_size(table)) {
    case 3 * PYMR_WORD:
        return find(table, by_words(key, 3 * PYMR_WORD));
    case 4 * PYMR_WORD:
        return find(table, by_words(key, 4 * PYMR_WORD));
    default:
        return find(table, by_words(key, key_size(table)));
    }
}

int64_t pymr_table_add(pymr_heap *heap, pymr_table *table, const void *key) {
    switch (table->object.type->has_plain_keys ? key_size(table) : 0) {
    case 3 * PYMR_WORD:
        return add(heap, table, by_words(key, 3 * PYMR_WORD));
    case 4 * PYMR_WORD:
        return add(heap, table, by_words(key, 4 * PYMR_WORD));
    default:
        return pymr_table_add_digested(heap, table, digest_key(table, key), key);
    }
}

int64_t pymr_table_find_1(pymr_heap *heap, const pymr_table *table, int64_t key) {
    (void)heap;
    return find(table, by_words(&key, sizeof key));
}

int64_t pymr_table_add_1(pymr_heap *heap, pymr_table *table, int64_t key) {
    return add(heap, table, by_words(&key, sizeof key));
}

int64_t pymr_table_find_2(pymr_heap *heap, const pymr_table *table, int64_t first, int64_t second) {
    (void)heap;
    int64_t key[] = {first, second};
    return find(table, by_words(key, sizeof key));
}

int64_t pymr_table_add_2(pymr_heap *heap, pymr_table *table, int64_t first, int64_t second) {
    int64_t key[] = {first, second};
    return add(heap, table, by_words(key, sizeof key));
}

PYMR_INLINE query by_text(const pymr_str *key) {
    uint64_t digest = digest_hash(pymr_quick_str_hash(*key));
    return (query){digest, (const char *)key, sizeof *key, .is_text = true};
}

int64_t pymr_table_find_str(pymr_heap *heap, const pymr_table *table, pymr_str key) {
    (void)heap;
    return pymr_inner(table)->is_unsearchable ? PYMR_CANNOT_TELL : find(table, by_text(&key));
}

int64_t pymr_table_add_str(pymr_heap *heap, pymr_table *table, pymr_str key) {
    return add(heap, table, by_text(&key));
}

/* ---- Removing ---- */

/* Brings `first` and `used` in to the entries that remain. */
static inline void trim(pymr_table *table) {
    if (!table->length) {
        table->first = table->used = 0;
        return;
    }
    while (!pymr_word(pymr_entry(table, table->used - 1)))
        table->used--;
    while (!pymr_word(pymr_entry(table, table->first)))
        table->first++;
}

int64_t pymr_table_remove(pymr_heap *heap, pymr_table *table, char *entry) {
    if (pymr_keeps_order(table))
        pymr_order_remove(heap, table, entry);
    unindex(table, entry);
    memset(entry, 0, PYMR_WORD);
    table->length--;
    table->changes++;
    trim(table);
    return 1;
}

int64_t pymr_table_clear(pymr_heap *heap, pymr_table *table) {
    int64_t changes = table->changes + (table->length > 0), finger = pymr_inner(table)->finger;
    pymr_table_release(heap, table);
    pymr_table_start(table, table->object.type);
    table->changes = changes;
    pymr_inner(table)->finger = finger;
    return 1;
}

int64_t pymr_table_end(pymr_heap *heap, pymr_table *table, int64_t wants_last) {
    (void)heap;
    if (!table->length)
        return PYMR_ABSENT;
    return (intptr_t)pymr_entry(table, wants_last ? table->used - 1 : table->first);
}

int64_t pymr_table_rotate(pymr_heap *heap, pymr_table *table) {
    if (!table->first && !make_room_in_front(heap, table))
        return 0;
    const pymr_table_inner *inner = pymr_inner(table);
    char *last = pymr_entry(table, table->used - 1);
    uint32_t at = cell_of(table, last);
    inner->index[at] = cell_for(inner, pymr_word(last), --table->first);
    memcpy(pymr_entry(table, table->first), last, (size_t)inner->stride);
    memset(last, 0, PYMR_WORD);
    table->changes++;
    trim(table);
    return 1;
}

/* ---- Two tables ---- */

/* If `is_new`, the table has room for the key, and is known not to hold it. */
static bool merge_entry(pymr_heap *heap, pymr_table *table, const pymr_table *other,
                        const char *entry, bool is_new) {
    const pymr_class *type = table->object.type, *other_type = other->object.type;
    const char *key = entry + other_type->slots->offset;
    bool is_alike = !type->has_plain_keys == !other_type->has_plain_keys;
    uint64_t digest = is_alike ? pymr_word(entry) : digest_key(table, key);
    int64_t added = is_new && digest ? append(table, digest, key, key_size(table),
                                              vacancy_for(pymr_inner(table), digest))
                                     : pymr_table_add_digested(heap, table, digest, key);
    if (added && type->code == PYMR_CLASS_DICT)
        memcpy((char *)(intptr_t)added + type->slots[1].offset, entry + other_type->slots[1].offset,
               (size_t)type->slots[1].size);
    return added != PYMR_CANNOT_TELL;
}

bool pymr_table_fill(pymr_heap *heap, pymr_table *table, const pymr_table *other,
                     const int32_t *numbers, int64_t count) {
    if (!(count > LEAST_CAPACITY ? make_room(heap, table, count) : take_first_block(heap, table)))
        return false;
    const pymr_table_inner inner = *pymr_inner(table);
    const char *theirs = other->entries;
    char *entry = table->entries;
    bool has_pile = false;
    for (int64_t i = 0; i < count; i++, entry += inner.stride) {
        const char *source = theirs + (int64_t)numbers[i] * inner.stride;
        uint64_t digest = pymr_word(source);
        if (inner.stride == 2 * PYMR_WORD)
            memcpy(entry, source, 2 * PYMR_WORD);
        else
            memcpy(entry, source, (size_t)inner.stride);
        if (has_pile)
            continue;
        uint32_t at = vacancy_for(&inner, digest);
        inner.index[at] = cell_for(&inner, digest, i);
        has_pile = is_piling_up(&inner, digest, at);
    }
    table->length = table->used = count;
    table->changes++;
    if (has_pile)
        scramble(table);
    return true;
}

/* Whether the other's entries would serve the table as they are. */
static bool has_entries_like(const pymr_table *table, const pymr_table *other) {
    const pymr_class *type = table->object.type, *other_type = other->object.type;
    return other->length == other->used && type->size == other_type->size &&
           type->count == other_type->count &&
           !type->has_plain_keys == !other_type->has_plain_keys &&
           type->slots->offset == other_type->slots->offset;
}

/* The index is copied too, unless it is far larger than the entries need. */
static bool clone_entries(pymr_heap *heap, pymr_table *table, const pymr_table *other) {
    pymr_table_inner *inner = pymr_inner(table);
    const pymr_table_inner *theirs = pymr_inner(other);
    int64_t capacity = LEAST_CAPACITY, room = ((int64_t)theirs->mask + 1) / 2;
    while (capacity < other->used)
        capacity *= 2;
    if (!take_block(heap, table, room == 2 * capacity ? room : capacity))
        return false;
    memcpy(table->entries, other->entries, (size_t)(other->used * inner->stride));
    table->length = table->used = other->used;
    table->changes++;
    inner->is_scrambled = theirs->is_scrambled;
    if (inner->mask == theirs->mask)
        memcpy(inner->index, theirs->index, ((size_t)inner->mask + 1) * sizeof *inner->index);
    else
        index_all(table);
    return true;
}

int64_t pymr_table_merge(pymr_heap *heap, pymr_table *table, const pymr_table *other) {
    if (table == other || (!other->length && other->object.type->code != PYMR_CLASS_DICT))
        return 1;
    if (pymr_inner(other)->is_unsearchable)
        return 0;
    if (!table->entries && other->length && has_entries_like(table, other) &&
        (!pymr_keeps_order(table) || pymr_order_clone(heap, table, other)))
        return clone_entries(heap, table, other);
    bool was_empty = !table->length;
    if (was_empty && !make_room(heap, table, other->length))
        return 0;
    /* A new size moves the keys, even if none is added. */
    table->changes += pymr_keeps_order(table);
    const pymr_model *order = pymr_keeps_order(table) ? pymr_order_merge(heap, table, other) : NULL;
    if (was_empty && other->length && (!order || other->object.origin) &&
        has_entries_like(table, other)) {
        memcpy(table->entries, other->entries, (size_t)(other->used * pymr_inner(table)->stride));
        table->length = table->used = other->used;
        table->changes++;
        index_all(table);
        return 1;
    }
    for (int64_t at = 0, end = order ? order->mask + 1 : other->used; at < end; at++) {
        int64_t number = order ? order->slots[at].entry - 1 : at;
        if (number >= 0 && pymr_word(pymr_entry(other, number)) &&
            !merge_entry(heap, table, other, pymr_entry(other, number), was_empty))
            return 0;
    }
    return 1;
}

int64_t pymr_set_swap(pymr_heap *heap, pymr_table *set, pymr_table *other) {
    (void)heap;
    if (set->object.origin || other->object.origin)
        return 0;
    pymr_table first, second;
    memcpy(&first, set, sizeof first);
    memcpy(&second, other, sizeof second);
    memcpy(set, &second, sizeof second);
    memcpy(other, &first, sizeof first);
    set->object = first.object;
    other->object = second.object;
    set->changes = first.changes + 1;
    other->changes = second.changes + 1;
    pymr_inner(set)->finger = pymr_inner(&first)->finger;
    pymr_inner(other)->finger = pymr_inner(&second)->finger;
    return 1;
}
