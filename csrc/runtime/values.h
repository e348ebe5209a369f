/* Reads values by their descriptions, and hashes and compares them as Python does. Internal. */
#ifndef PYMR_VALUES_H
#define PYMR_VALUES_H

#include "str.h"

enum { PYMR_MOST_NESTING = 100, PYMR_NO_HASH = -1 };

typedef struct {
    const pymr_shape *shape; /* NULL for no value */
    const char *words;
} pymr_value;

static inline uint64_t pymr_word(const void *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline double pymr_double(const void *at) {
    double number;
    memcpy(&number, at, sizeof number);
    return number;
}

static inline void *pymr_pointer(const void *at) { return (void *)(uintptr_t)pymr_word(at); }

static inline bool pymr_is_text(pymr_shape_code code) {
    return code == PYMR_SHAPE_STR || code == PYMR_SHAPE_BYTES;
}

static inline bool pymr_is_array(pymr_shape_code code) {
    return code == PYMR_SHAPE_ARRAY || code == PYMR_SHAPE_VIEW;
}

static inline int32_t pymr_dimensions(const pymr_shape *array) { return (array->count - 2) / 2; }

/* `at` is where the slot itself starts. */
static inline pymr_value pymr_read(const pymr_slot *slot, const char *at) {
    if (!slot->is_tagged || !slot->count)
        return (pymr_value){slot->count ? slot->variants : NULL, at};
    int32_t tag;
    memcpy(&tag, at, sizeof tag);
    for (int32_t i = 0; i < slot->count; i++)
        if (slot->variants[i].tag == tag)
            return (pymr_value){&slot->variants[i], at + PYMR_WORD};
    return (pymr_value){NULL, at};
}

/* While pymr_keep runs, it leaves odd numbers in the origins of the item's own objects. */
static inline bool pymr_is_copy(const pymr_object *object) {
    return object->origin && !((uintptr_t)object->origin & 1);
}

static inline const void *pymr_identity(const pymr_object *object) {
    return pymr_is_copy(object) ? object->origin : object;
}

/* Steps through the parts of a tuple, the items of a list or the compared fields of an instance. */
typedef struct {
    int64_t left;
    const char *at;
    const pymr_shape *part;
    const pymr_slot *slot;
    int32_t item_step, slot_step;
} pymr_parts;

PYMR_INLINE pymr_parts pymr_parts_of(pymr_value value) {
    if (value.shape->code != PYMR_SHAPE_OBJECT)
        return (pymr_parts){value.shape->count, value.words, value.shape->parts, NULL, 0, 0};
    const pymr_object *object = pymr_pointer(value.words);
    const pymr_class *type = object->type;
    if (type->code == PYMR_CLASS_INSTANCE)
        return (pymr_parts){type->compared, (const char *)object, NULL, type->slots, 0, 1};
    const pymr_list *list = (const pymr_list *)object;
    return (pymr_parts){list->length, list->items, NULL, type->slots, type->size, 0};
}

PYMR_INLINE pymr_value pymr_next_part(pymr_parts *parts) {
    pymr_value value = {parts->part, parts->at};
    parts->left--;
    if (parts->part) {
        parts->at += PYMR_WORD * parts->part++->words;
        return value;
    }
    value = pymr_read(parts->slot, parts->at + parts->slot->offset);
    parts->at += parts->item_step;
    parts->slot += parts->slot_step;
    return value;
}

/* Whether they are a list's items, and bare ints. */
PYMR_INLINE bool pymr_are_ints(pymr_parts parts) {
    return parts.item_step == PYMR_WORD && !parts.slot->is_tagged && parts.slot->count &&
           parts.slot->variants->code == PYMR_SHAPE_INT;
}

enum { PYMR_MODULUS_BITS = 61 };
#define PYMR_MODULUS (((uint64_t)1 << PYMR_MODULUS_BITS) - 1)

/* A number's hash is its magnitude modulo 2**61 - 1, with its sign. */
static inline int64_t pymr_hash_magnitude(uint64_t magnitude, bool is_negative) {
    uint64_t residue = (magnitude & PYMR_MODULUS) + (magnitude >> PYMR_MODULUS_BITS);
    residue -= residue >= PYMR_MODULUS ? PYMR_MODULUS : 0;
    int64_t hash = (int64_t)(is_negative ? -residue : residue);
    return hash == PYMR_NO_HASH ? -2 : hash;
}

static inline int64_t pymr_hash_int(const void *at) {
    uint64_t word = pymr_word(at);
    return word < PYMR_MODULUS ? (int64_t)word
                               : pymr_hash_magnitude(word >> 63 ? -word : word, word >> 63);
}

/* Python's hash, or PYMR_NO_HASH if it has none or that is in doubt. */
int64_t pymr_hash(pymr_value value);
/* The same, but with quicker ones for text and dates. Tables use this. The value comes in
 * halves, or GCC would move it through memory into a vector, which stalls. */
int64_t pymr_quick_hash(const pymr_shape *shape, const char *words);

static inline int64_t pymr_quick_str_hash(pymr_str text) {
    return (int64_t)(pymr_str_digest(text) >> 1);
}

/* Whether Python's hash depends on the address of an instance that the item made, or on a secret
 * that is unknown. */
bool pymr_hash_is_arbitrary(pymr_value value);

typedef enum {
    PYMR_LESS,
    PYMR_EQUAL,
    PYMR_GREATER,
    PYMR_UNEQUAL, /* and in no order */
    PYMR_IN_DOUBT
} pymr_relation;

/* As a container compares its members: an object is equal to itself. */
pymr_relation pymr_compare(pymr_value left, pymr_value right, int depth);
/* As < does. If each of some values is in order with the next, then any two of them are. */
pymr_relation pymr_compare_to_sort(pymr_value left, pymr_value right);

#endif
