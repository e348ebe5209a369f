/* The hashes of a 64-bit CPython. A set's order depends on every bit of them. */
#include <math.h>

#include "dates.h"
#include "tables.h"

enum { HASH_OF_INFINITY = 314159, IMAGINARY_WEIGHT = 1000003 };

static int64_t unless_reserved(uint64_t hash, int64_t substitute) {
    return (int64_t)hash == PYMR_NO_HASH ? substitute : (int64_t)hash;
}

static int64_t hash_float(const char *word) {
    double number = pymr_double(word);
    if (!isfinite(number))
        return isnan(number) ? PYMR_NO_HASH : number > 0 ? HASH_OF_INFINITY : -HASH_OF_INFINITY;
    uint64_t bits = pymr_word(word), leading = (uint64_t)1 << 52;
    unsigned exponent = bits >> 52 & 0x7FF;
    uint64_t digits = (bits & (leading - 1)) | (exponent ? leading : 0);
    /* Modulo 2**61 - 1, to multiply by a power of two is to rotate. */
    unsigned turn = ((exponent ? exponent : 1) + 18 * PYMR_MODULUS_BITS - 1075) % PYMR_MODULUS_BITS;
    return pymr_hash_magnitude(
        (digits << turn & PYMR_MODULUS) | digits >> (PYMR_MODULUS_BITS - turn), bits >> 63);
}

static int64_t hash_complex(const char *words) {
    int64_t real = hash_float(words), imaginary = hash_float(words + PYMR_WORD);
    if (real == PYMR_NO_HASH || imaginary == PYMR_NO_HASH)
        return PYMR_NO_HASH;
    return unless_reserved((uint64_t)real + IMAGINARY_WEIGHT * (uint64_t)imaginary, -2);
}

static int64_t hash_nested(pymr_value value, int depth, bool is_quick);

PYMR_INLINE int64_t hash_value(pymr_value value, int depth, bool is_quick) {
    if (is_quick && value.shape && pymr_is_text(value.shape->code))
        return pymr_quick_str_hash(pymr_str_at(value.words));
    if (!value.shape || value.shape->code != PYMR_SHAPE_INT)
        return hash_nested(value, depth, is_quick);
    return pymr_hash_int(value.words);
}

static inline uint64_t with_part(uint64_t state, int64_t hash) {
    state += (uint64_t)hash * 14029467366897019727u;
    return (state << 31 | state >> 33) * 11400714785074694791u;
}

PYMR_INLINE int64_t hash_parts(pymr_parts parts, int depth, bool is_quick) {
    const uint64_t seed = 2870177450012600261u;
    uint64_t state = seed, length = (uint64_t)parts.left;
    if (pymr_are_ints(parts))
        for (; parts.left; parts.left--, parts.at += PYMR_WORD)
            state = with_part(state, pymr_hash_int(parts.at));
    while (parts.left) {
        int64_t part = hash_value(pymr_next_part(&parts), depth + 1, is_quick);
        if (part == PYMR_NO_HASH)
            return PYMR_NO_HASH;
        state = with_part(state, part);
    }
    return unless_reserved(state + (length ^ seed ^ 3527539u), 1546275796);
}

static int64_t hash_members(const pymr_table *set, int depth) {
    uint64_t state = ((uint64_t)set->length + 1) * 1927868237u;
    /* A copy may be hashed before it has digests. */
    bool has_hashes = !set->object.type->has_plain_keys && !pymr_is_copy(&set->object);
    for (int64_t number = 0; number < set->used; number++) {
        const char *entry = pymr_entry(set, number);
        if (!pymr_word(entry))
            continue;
        uint64_t member =
            (uint64_t)(has_hashes ? pymr_entry_hash(set, entry)
                                  : hash_value(pymr_key(set, entry), depth + 1, false));
        if ((int64_t)member == PYMR_NO_HASH)
            return PYMR_NO_HASH;
        state ^= (member ^ member << 16 ^ 89869747u) * 3644798167u;
    }
    state ^= state >> 11 ^ state >> 25;
    return unless_reserved(state * 69069u + 907133923u, 590923713);
}

static int64_t hash_frozenset(const pymr_table *set, int depth) {
    pymr_table_inner *inner = pymr_inner(set);
    /* Threads share a copy, and all find the same hash. */
    int64_t hash = __atomic_load_n(&inner->hash, __ATOMIC_RELAXED);
    if (!hash && (hash = hash_members(set, depth)) != PYMR_NO_HASH)
        __atomic_store_n(&inner->hash, hash, __ATOMIC_RELAXED);
    return hash;
}

static int64_t hash_object(pymr_value value, int depth, bool is_quick) {
    const pymr_object *object = pymr_pointer(value.words);
    if (!object)
        return PYMR_NO_HASH;
    const pymr_class *type = object->type;
    if (type->code == PYMR_CLASS_TUPLE)
        return hash_parts(pymr_parts_of(value), depth, is_quick);
    if (type->code == PYMR_CLASS_FROZENSET)
        return hash_frozenset((const pymr_table *)object, depth);
    if (type->code != PYMR_CLASS_INSTANCE || !type->is_hashable ||
        type->compared == PYMR_BY_USER_CODE)
        return PYMR_NO_HASH;
    if (type->compared != PYMR_BY_IDENTITY)
        return hash_parts(pymr_parts_of(value), depth, is_quick);
    uint64_t address = (uintptr_t)pymr_identity(object);
    return unless_reserved(address >> 4 | address << 60, -2);
}

static int64_t hash_dated(pymr_value value, bool is_quick) {
    int64_t instant = pymr_instant(pymr_dated_at(value.shape->code, value.words));
    return is_quick ? (int64_t)(with_part(0, instant) >> 1) : pymr_dated_hash(value);
}

static int64_t hash_nested(pymr_value value, int depth, bool is_quick) {
    if (!value.shape || depth > PYMR_MOST_NESTING)
        return PYMR_NO_HASH;
    switch (value.shape->code) {
    case PYMR_SHAPE_UNSIGNED:
        return pymr_hash_magnitude(pymr_word(value.words), false);
    case PYMR_SHAPE_FLOAT:
        return hash_float(value.words);
    case PYMR_SHAPE_BOOL:
        return *value.words != 0;
    case PYMR_SHAPE_COMPLEX:
        return hash_complex(value.words);
    case PYMR_SHAPE_NUMPY:
        return hash_value((pymr_value){value.shape->parts, value.words}, depth, is_quick);
    case PYMR_SHAPE_CONSTANT:
        return value.shape->hash;
    case PYMR_SHAPE_SYMBOL:
        return ((const pymr_symbol *)pymr_pointer(value.words))->hash;
    case PYMR_SHAPE_STR:
    case PYMR_SHAPE_BYTES:
        return value.shape->hash_key
                   ? pymr_str_hash(pymr_str_at(value.words), value.shape->hash_key)
                   : PYMR_NO_HASH;
    case PYMR_SHAPE_TUPLE:
        return hash_parts(pymr_parts_of(value), depth, is_quick);
    case PYMR_SHAPE_OBJECT:
        return hash_object(value, depth, is_quick);
    default:
        return pymr_is_dated(value.shape->code) ? hash_dated(value, is_quick) : PYMR_NO_HASH;
    }
}

int64_t pymr_hash(pymr_value value) { return hash_value(value, 0, false); }

int64_t pymr_quick_hash(const pymr_shape *shape, const char *words) {
    if (shape && shape->code == PYMR_SHAPE_TUPLE)
        return hash_parts((pymr_parts){shape->count, words, shape->parts, NULL, 0, 0}, 0, true);
    return hash_value((pymr_value){shape, words}, 0, true);
}

static bool is_arbitrary(pymr_value value, int depth) {
    if (!value.shape || depth > PYMR_MOST_NESTING)
        return false;
    if (value.shape->code == PYMR_SHAPE_OBJECT) {
        const pymr_object *object = pymr_pointer(value.words);
        const pymr_class *type = object->type;
        if (type->code == PYMR_CLASS_INSTANCE && type->compared < 0)
            return type->compared == PYMR_BY_IDENTITY && !pymr_is_copy(object);
        if (type->code != PYMR_CLASS_INSTANCE && type->code != PYMR_CLASS_TUPLE)
            return false;
    } else if (value.shape->code != PYMR_SHAPE_TUPLE) {
        return (pymr_is_text(value.shape->code) || pymr_is_dated(value.shape->code)) &&
               !value.shape->hash_key;
    }
    for (pymr_parts parts = pymr_parts_of(value); parts.left;)
        if (is_arbitrary(pymr_next_part(&parts), depth + 1))
            return true;
    return false;
}

bool pymr_hash_is_arbitrary(pymr_value value) { return is_arbitrary(value, 0); }

int64_t pymr_hash_in_slot(pymr_heap *heap, const pymr_slot *slot, const void *words) {
    (void)heap;
    pymr_value value = pymr_read(slot, words);
    return is_arbitrary(value, 0) ? 0 : ~pymr_hash(value);
}
