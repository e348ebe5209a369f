/* The containers and instances of compiled Python. This is not part of the library's interface.
 *
 * The compiler describes what each object holds, and these functions follow the description.
 * Kernels read the fields that are declared here directly. A function that returns `int64_t` and
 * says nothing else gives 0 for "hand this item to the interpreter", and 1 for done.
 */
#ifndef PYMR_OBJECTS_H
#define PYMR_OBJECTS_H

#include <stddef.h>
#include <stdint.h>

/* cdef: begin */

/* ---- Descriptions. They outlive every object that refers to them. ---- */

typedef enum {
    PYMR_SHAPE_INT,      /* one word each */
    PYMR_SHAPE_UNSIGNED, /* an int from 0 to 2**64 - 1 */
    PYMR_SHAPE_FLOAT,
    PYMR_SHAPE_BOOL,     /* the first byte of its word; the other seven are undefined */
    PYMR_SHAPE_COMPLEX,  /* two words */
    PYMR_SHAPE_NUMPY,    /* parts[0], which is one of the first four, as the class `constant` */
    PYMR_SHAPE_CONSTANT, /* no words: the object `constant`, which equals only itself or `value` */
    PYMR_SHAPE_SYMBOL,   /* a pymr_symbol *, for a member of the enum `constant` */
    PYMR_SHAPE_STR,      /* a pymr_str, as is the next. `constant` is its class */
    PYMR_SHAPE_BYTES,
    PYMR_SHAPE_DATE, /* one word for these three, and two for the next two: see dates.h */
    PYMR_SHAPE_TIMEDELTA,
    PYMR_SHAPE_TIMEZONE,
    PYMR_SHAPE_DATETIME,
    PYMR_SHAPE_TIME,
    PYMR_SHAPE_OPAQUE, /* a PyObject * whose class is `constant`, which is only passed on */
    PYMR_SHAPE_TUPLE,  /* its parts in a row; `constant` is tuple or a named tuple's class */
    PYMR_SHAPE_OBJECT, /* a pointer to an object of `type` */
    /* The next two have parts: an owner, an address, the sizes and the strides. A part that
     * `is_int` is always `value`. `constant` is the class of an element. */
    PYMR_SHAPE_ARRAY, /* the owner itself */
    PYMR_SHAPE_VIEW,
    PYMR_SHAPE_HIDDEN /* its parts in a row. It cannot be compared or leave native code */
} pymr_shape_code;

typedef struct pymr_class pymr_class;

/* How a value of one Python type lies in consecutive words. */
typedef struct pymr_shape {
    pymr_shape_code code;
    int32_t words;
    int32_t tag;      /* as a variant of a slot: 1 or more */
    int32_t constant; /* an index into the tuple of constants that the boundary is given */
    int64_t hash;     /* of a constant: Python's hash, or -1 if it cannot be a key */
    int64_t value;    /* of a constant that `is_int`, as a member of an IntEnum is */
    int32_t is_int;
    int32_t count;
    const struct pymr_shape *parts;
    const pymr_class *type;
    const uint64_t *hash_key; /* of text or a date: Python's secret, or NULL if it is unknown */
} pymr_shape;

/* Room for one value, which has the shape of one of the variants.
 *
 * A tagged slot starts with a word whose first int32_t is the variant's tag, or 0 for no value.
 * Words past the variant's own are undefined. A slot with no variants is never read or filled.
 */
typedef struct {
    int32_t offset; /* in bytes, within its list item, table entry or instance */
    int32_t size;   /* in bytes: a multiple of 8, or 1 for a list's untagged bools */
    int32_t is_tagged;
    int32_t has_objects; /* whether any variant has an object or a buffer in it */
    int32_t name;        /* of an attribute: an index into the constants */
    int32_t is_computed; /* a cached_property, which a copy leaves unset, as to read it runs code */
    int32_t count;
    const pymr_shape *variants;
} pymr_slot;

typedef enum {
    PYMR_CLASS_LIST, /* a pymr_list with one slot, as are the next two */
    PYMR_CLASS_TUPLE,
    PYMR_CLASS_DEQUE,
    PYMR_CLASS_DICT, /* a pymr_table with slots for a key and a value */
    PYMR_CLASS_SET,  /* a pymr_table with one slot, as is the next */
    PYMR_CLASS_FROZENSET,
    PYMR_CLASS_INSTANCE, /* a pymr_object and then a tagged slot for each attribute */
    PYMR_CLASS_BUFFER,   /* a pymr_buffer */
    PYMR_CLASS_STORAGE   /* a pymr_storage */
} pymr_class_code;

/* What == and hash() mean for an instance. */
enum { PYMR_BY_IDENTITY = -1, PYMR_BY_USER_CODE = -2 };

struct pymr_class {
    pymr_class_code code;
    int32_t constant; /* its exact class: also Counter, defaultdict or OrderedDict for a dict */
    int32_t factory;  /* a defaultdict's default_factory among the constants, or else -1 */
    int32_t size;     /* in bytes: of a list's item, a table's entry or a whole instance */
    /* Of an instance: one of the two above, or n for "as the tuple of the first n slots". */
    int32_t compared;
    int32_t is_hashable;
    /* Of an instance: whether a copy must have a slot for everything in its origin's __dict__. */
    int32_t is_whole;
    /* Of a set: whether CPython's order of iteration must be kept up. */
    int32_t keeps_order;
    /* Of a table: whether keys are equal exactly if all their words are. Such a key has zeros
     * wherever its slot leaves bytes undefined. */
    int32_t has_plain_keys;
    /* Of a table: whether text or a date may be found at any depth in a key. */
    int32_t has_text_in_keys;
    int32_t count;
    const pymr_slot *slots;
    /* Of an instance: the methods that compiled code takes from its class, which its own attributes
     * must not hide. Each is two indices into the constants: its name, and what the class has. */
    int32_t method_count;
    const int32_t *methods;
};

/* ---- Objects ---- */

/* A member of an enum. Each has one address. */
typedef struct {
    void *origin; /* the PyObject */
    int64_t hash; /* Python's */
} pymr_symbol;

typedef struct {
    const pymr_class *type;
    /* The PyObject that this is a copy of, or NULL if an item made it. Threads share a copy, so
     * only a frozenset's hash is ever written to it, and it refers only to other copies. */
    void *origin;
} pymr_object;

/* An instance: the second int32_t of each slot's tag word gives the order of its __dict__. */
typedef struct {
    pymr_object object;
    int64_t attributes_set;
} pymr_instance;

typedef struct {
    pymr_object object;
    int64_t length;
    int64_t capacity; /* counted from `items` */
    char *items;      /* a kernel drops the first item by moving this on, and lowering both above */
    char *buffer;
    int64_t maxlen;  /* only a deque has these last two. -1 is None */
    int64_t changes; /* the kernel's own count */
} pymr_list;

/* Entries stay in the order of insertion. An entry's first word is 0 once it has been removed. */
typedef struct {
    pymr_object object;
    int64_t length; /* of the entries that remain */
    int64_t used;   /* with the removed ones */
    char *entries;
    int64_t changes; /* rises when an entry is added, removed or moved */
    int64_t first;   /* the number of the first entry that remains, or 0 if none does */
    int64_t rest[7]; /* the runtime's own */
} pymr_table;

/* ---- Memory ---- */

/* One thread's objects, for the item in hand. Its first int64_t is nonzero when it asks the kernel
 * to call pymr_collect. Nothing else ever collects, and objects never move. */
typedef struct pymr_heap pymr_heap;

/* The objects that one call of a compiled function holds. Some may be NULL. */
typedef struct pymr_roots {
    const struct pymr_roots *caller;
    int64_t count;
    pymr_object *objects[1];
} pymr_roots;

pymr_heap *pymr_heap_open(void);
/* Forgets every object, in a few nanoseconds if there are few. */
void pymr_heap_reset(pymr_heap *heap);
void pymr_heap_close(pymr_heap *heap);
/* Closed heaps keep their memory for the next chunk. This gives back all but a little of it. */
void pymr_heaps_trim(void);
void pymr_collect(pymr_heap *heap, const pymr_roots *roots);
/* The lowest address to which this thread's stack may safely grow. */
int64_t pymr_stack_limit(void);

/* An empty container, or an instance with no attribute set. NULL at the limit on memory. */
pymr_object *pymr_new(pymr_heap *heap, const pymr_class *type);
/* Gives a new instance the attributes of another of its type. */
int64_t pymr_instance_fill(pymr_heap *heap, pymr_object *instance, const pymr_object *other);

/* ---- Lists, tuples and deques. Two in one call have the same slot, and may be one. ---- */

/* Room for `count` items. Where they have objects, room beyond `length` holds zeros or values that
 * the list once had, and the kernel fills it before it raises `length`. */
int64_t pymr_list_reserve(pymr_heap *heap, pymr_list *list, int64_t count);
/* list[start:stop] = source[from:from + count], all in range. With no source, that many zeroed
 * items. Dropping or adding items at either end takes amortised constant time for each. */
int64_t pymr_list_splice(pymr_heap *heap, pymr_list *list, int64_t start, int64_t stop,
                         const pymr_list *source, int64_t from, int64_t count);
/* list *= times */
int64_t pymr_list_repeat(pymr_heap *heap, pymr_list *list, int64_t times);
int64_t pymr_list_reverse(pymr_heap *heap, pymr_list *list);
/* list.sort(reverse=), where keys[i] is the key of list[i]. `keys` has a slot of its own, or is
 * the list. It gives 0 wherever Python would raise, or the result depends on its algorithm. */
int64_t pymr_list_sort(pymr_heap *heap, pymr_list *list, const pymr_list *keys, int64_t reverse);

/* ---- Dicts and sets. A key is laid out as the first slot says, but from offset 0. ---- */

/* Each of these gives an entry's address, or one of these two. */
enum { PYMR_CANNOT_TELL = 0, PYMR_ABSENT = 1 };
int64_t pymr_table_find(pymr_heap *heap, const pymr_table *table, const void *key);
/* Adds the key if it is absent, with a zeroed value. Kernels compare `length` to learn which. */
int64_t pymr_table_add(pymr_heap *heap, pymr_table *table, const void *key);
/* The same two for plain keys of one word, and of two. */
int64_t pymr_table_find_1(pymr_heap *heap, const pymr_table *table, int64_t key);
int64_t pymr_table_add_1(pymr_heap *heap, pymr_table *table, int64_t key);
int64_t pymr_table_find_2(pymr_heap *heap, const pymr_table *table, int64_t first, int64_t second);
int64_t pymr_table_add_2(pymr_heap *heap, pymr_table *table, int64_t first, int64_t second);

/* The entry's key and value can still be read, until the table next changes. */
int64_t pymr_table_remove(pymr_heap *heap, pymr_table *table, char *entry);
int64_t pymr_table_clear(pymr_heap *heap, pymr_table *table);
/* The first or the last entry of a dict that is not empty, in constant time. */
int64_t pymr_table_end(pymr_heap *heap, pymr_table *table, int64_t wants_last);
/* Makes the last entry of a dict that is not empty its first, in amortised constant time. */
int64_t pymr_table_rotate(pymr_heap *heap, pymr_table *table);
/* Packs a dict if nearly all its entries are removed ones, which a loop would pass over. */
int64_t pymr_table_compact(pymr_heap *heap, pymr_table *table);
/* dict.update(dict), set.update(set) or set.update(dict), which size a set's table beforehand.
 * Both have the same slot for keys, and two dicts for values. They may be one. */
int64_t pymr_table_merge(pymr_heap *heap, pymr_table *table, const pymr_table *other);

/* For a set that keeps order. Iteration starts at position 0. Gives the next entry's number in the
 * low 32 bits and the position after it above, -1 at the end, or 0 if the order is not known. */
int64_t pymr_set_next(pymr_heap *heap, const pymr_table *set, int64_t position);
/* The entry that set.pop() takes from a set that is not empty. The kernel then removes it. */
int64_t pymr_set_pop(pymr_heap *heap, pymr_table *set);
/* What set.difference_update does last: if many entries were removed, CPython makes a new table. */
int64_t pymr_set_tidy(pymr_heap *heap, pymr_table *set);
/* Exchanges the contents of two sets of one type, as set.intersection_update does. */
int64_t pymr_set_swap(pymr_heap *heap, pymr_table *set, pymr_table *other);

/* ---- Two sets, which have the same slot for keys and may be one. A `result` is new. ---- */

/* result = set & other */
int64_t pymr_set_intersection(pymr_heap *heap, pymr_table *result, const pymr_table *set,
                              const pymr_table *other);
/* result = set - other, set -= other and set ^= other. Here `other` may be a dict. */
int64_t pymr_set_difference(pymr_heap *heap, pymr_table *result, const pymr_table *set,
                            const pymr_table *other);
int64_t pymr_set_subtract(pymr_heap *heap, pymr_table *set, const pymr_table *other);
int64_t pymr_set_toggle(pymr_heap *heap, pymr_table *set, const pymr_table *other);

/* These give one of the two answers, or PYMR_CANNOT_TELL. */
enum { PYMR_NO = 1, PYMR_YES = 2 };
int64_t pymr_set_is_subset(pymr_heap *heap, const pymr_table *set, const pymr_table *other);
int64_t pymr_set_is_disjoint(pymr_heap *heap, const pymr_table *set, const pymr_table *other);

/* The complement of Python's hash of the value at `words`, or 0 if that is not certain. */
int64_t pymr_hash_in_slot(pymr_heap *heap, const pymr_slot *slot, const void *words);

/* ---- Results ---- */

/* Memory that outlives an item. It starts as NULL. */
typedef struct pymr_kept pymr_kept;

/* Copies the value in `words`, with all that it refers to, for the boundary to build in Python.
 * Gives the copy's address, or 0. */
int64_t pymr_keep(pymr_heap *heap, const pymr_shape *shape, const void *words);
/* Moves all that the heap has kept to `owner`, which other threads may be adding to. */
void pymr_hand_over(pymr_heap *heap, pymr_kept **owner);
size_t pymr_kept_size(const pymr_kept *kept);
void pymr_kept_free(pymr_kept **kept);

/* cdef: end */

#endif
