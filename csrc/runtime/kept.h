/* What pymr_keep writes and the boundary reads. Internal.
 *
 * It is a run of words: the number of shared objects, a value, any number of PYMR_KEPT_FILL, and
 * PYMR_KEPT_END. A value is a head, followed by what is said below.
 *
 * A result that is only a str or bytes is shorter: PYMR_LONE_TEXT added to the word that would
 * follow its head, and then its bytes. Or, if it is a whole Python object, no words are written,
 * and the address is that object's plus one.
 */
#ifndef PYMR_KEPT_H
#define PYMR_KEPT_H

#include "set_order.h"

#define PYMR_LONE_TEXT ((uint64_t)1 << 63)
/* A text's size has this added for bytes, and PYMR_WIDE for a str that may go beyond ASCII. */
#define PYMR_KEPT_AS_BYTES ((uint64_t)1 << 32)

typedef enum {
    PYMR_KEPT_INT, /* its word, for these four */
    PYMR_KEPT_UNSIGNED,
    PYMR_KEPT_FLOAT,
    PYMR_KEPT_BOOL,
    PYMR_KEPT_DATED,    /* a pymr_dated, whose pymr_shape_code is in `constant` */
    PYMR_KEPT_COMPLEX,  /* two words */
    PYMR_KEPT_NUMPY,    /* a value */
    PYMR_KEPT_CONSTANT, /* nothing */
    PYMR_KEPT_ORIGIN,   /* a PyObject * */
    PYMR_KEPT_TEXT,     /* of str or bytes: its size, and its bytes */
    PYMR_KEPT_SHARED,   /* nothing: it is the earlier object with the same `shared` */
    PYMR_KEPT_TUPLE,    /* contents: a count, and that many values */
    PYMR_KEPT_LIST,     /* contents: a count, a pymr_shape_code, and bare numbers or values */
    PYMR_KEPT_DEQUE,    /* maxlen, and contents as of a list */
    PYMR_KEPT_DICT,     /* the factory, and contents: a count, and that many keys with values */
    PYMR_KEPT_SET,      /* contents: a count, a pymr_set_recipe with its slots, and the keys */
    PYMR_KEPT_FROZENSET,
    PYMR_KEPT_INSTANCE, /* contents: a count, and that many names with values */
    PYMR_KEPT_ARRAY,    /* a pymr_kept_geometry, and a value that is the array itself */
    PYMR_KEPT_VIEW,     /* the same, and a value that is the array which it views */
    PYMR_KEPT_STORAGE,  /* a pymr_kept_storage, and then its bytes unless it has a block */
    PYMR_KEPT_FILL,     /* a word for the object's code, and the contents that were put off */
    PYMR_KEPT_END
} pymr_kept_code;

typedef struct __attribute__((may_alias)) {
    uint32_t code : 5;
    uint32_t is_put_off : 1; /* its contents come in a PYMR_KEPT_FILL, to bound the recursion */
    uint32_t is_open : 1;    /* only while its contents are being written */
    uint32_t constant : 25;
    uint32_t shared; /* counted from 1, or 0 if nothing refers back to it */
} pymr_kept_head;

typedef struct __attribute__((may_alias)) {
    int64_t start; /* an offset in a storage, or an address in one of Python's arrays */
    int64_t ndim;
    int64_t extents[]; /* the sizes, and then the strides */
} pymr_kept_geometry;

/* The memory of an array that the item made. */
typedef struct __attribute__((may_alias)) {
    int64_t whole; /* in words, from its head to that of its PYMR_KEPT_ARRAY, or 0 if none */
    int64_t bytes;
    pymr_kept *block;
} pymr_kept_storage;

/* A large array has a block to itself, which NumPy takes over. */
struct pymr_kept {
    pymr_kept *older;
    size_t size, used; /* in words */
    size_t holders;
    uint64_t words[];
};

/* It has one holder, and is full. */
pymr_kept *pymr_block_new(size_t bytes);
void pymr_block_release(pymr_kept *block);

/* How to make a set whose keys come out in the right order:
 *
 *     result.update(dict.fromkeys(keys[:first]))
 *     result.update(dict.fromkeys(keys[:second]))
 *     for key in keys[second:]: result.add(key)
 *
 * With stand-ins, that is done to ints that each fall in a slot of their own. Then each real key
 * in turn replaces one, and the rest are discarded. The numbers of those slots follow the recipe.
 */
typedef struct {
    int64_t first, second, stand_ins;
} pymr_set_recipe;

/* A stand-in is this plus the number of its slot. */
#define PYMR_STAND_IN ((int64_t)0x1A5 << 50)

/* The room that a plan needs for slots. */
int64_t pymr_plan_size(const pymr_model *model);
/* Gives `slots` those of the keys in the recipe's order, and then those of any more stand-ins. */
bool pymr_plan_model(pymr_heap *heap, const pymr_model *model, bool is_frozen,
                     pymr_set_recipe *recipe, int64_t *slots);
/* The same for a set whose model, if any, is up to date. `keys` gets the entries' numbers. */
bool pymr_plan_set(pymr_heap *heap, const pymr_table *set, pymr_set_recipe *recipe, int64_t *keys,
                   int64_t *slots);

#endif
