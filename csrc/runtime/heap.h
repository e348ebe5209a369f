/* A heap's memory: small blocks are cut from chunks, and large ones stand alone. Internal. */
#ifndef PYMR_HEAP_H
#define PYMR_HEAP_H

#include <stdbool.h>
#include <string.h>

#include "../specialize.h"
#include "objects.h"

enum {
    PYMR_WORD = 8,
    PYMR_MOST_BYTES = 1 << 30,
    PYMR_LEAST_GARBAGE = 2 << 20,
    PYMR_LARGEST_SMALL = 16 << 10,
    PYMR_SMALL_CLASSES = 37,
    PYMR_CLASSES = 101,
    PYMR_DEEPEST_REPR = 32,
    PYMR_INLINE_ITEMS = 32 /* bytes that follow a list, and are its first buffer */
};

/* An array in memory from malloc. */
typedef struct {
    void *items;
    size_t count, capacity;
} pymr_vector;

struct pymr_heap {
    int64_t wants_collection;
    int64_t allowance; /* bytes that may be taken before it does */
    char *next, *end;  /* what is left of the chunk in hand */
    pymr_vector objects;
    uint64_t freed_classes; /* a bit for each list of `freed` that may have a block */
    struct pymr_chunk *first_chunk, *chunk;
    struct pymr_large *large;
    void *freed[PYMR_SMALL_CLASSES];
    size_t footprint, limit; /* of the chunks and large blocks in use */
    size_t chunk_bytes, spare_bytes;
    struct pymr_large *spare[PYMR_CLASSES];
    pymr_vector marked, stream, views;
    size_t last_kept; /* the bytes of what pymr_keep last wrote, with its arrays */
    pymr_kept *kept;
    struct pymr_logger *logger;
    struct pymr_borrower *borrower;
    int64_t repr_depth;
    const void *in_repr[PYMR_DEEPEST_REPR]; /* the objects whose repr() is in progress */
};

/* One that shares no memory with those that were closed. */
pymr_heap *pymr_heap_create(void);
void pymr_heap_destroy(pymr_heap *heap);

bool pymr_vector_grow(pymr_vector *vector, size_t more, size_t item_size);

static inline bool pymr_vector_reserve(pymr_vector *vector, size_t more, size_t item_size) {
    return more <= vector->capacity - vector->count || pymr_vector_grow(vector, more, item_size);
}

/* Sizes rise by 16 bytes up to 128, and then in four steps to each doubling. */
static inline unsigned pymr_size_class(size_t bytes) {
    if (bytes <= 128)
        return (unsigned)(bytes + 15) / 16;
    unsigned power = 63 - (unsigned)__builtin_clzll(bytes - 1);
    return 4 * power - 23 + (unsigned)((bytes - 1) >> (power - 2));
}

static inline size_t pymr_class_size(unsigned size_class) {
    if (size_class <= 8)
        return 16 * size_class;
    return (size_t)(5 + (size_class - 9) % 4) << (5 + (size_class - 9) / 4);
}

void *pymr_take_large(pymr_heap *heap, size_t bytes);
/* A large block that is all zeros, straight from the system. */
void *pymr_take_untouched(pymr_heap *heap, size_t bytes);
void pymr_give_large(pymr_heap *heap, void *block);
bool pymr_next_chunk(pymr_heap *heap);

static inline void pymr_charge(pymr_heap *heap, size_t bytes) {
    if ((heap->allowance -= (int64_t)bytes) < 0)
        heap->wants_collection = 1;
}

/* At least one byte, not zeroed. NULL at the limit. */
PYMR_INLINE void *pymr_take(pymr_heap *heap, size_t bytes) {
    if (bytes > PYMR_LARGEST_SMALL)
        return pymr_take_large(heap, bytes);
    unsigned size_class = pymr_size_class(bytes);
    size_t size = pymr_class_size(size_class);
    pymr_charge(heap, size);
    void *block = heap->freed[size_class];
    if (block) {
        memcpy(&heap->freed[size_class], block, sizeof block);
        return block;
    }
    if (size > (size_t)(heap->end - heap->next) && !pymr_next_chunk(heap))
        return NULL;
    heap->next += size;
    return heap->next - size;
}

/* `bytes` is of the class that the block was taken from. */
PYMR_INLINE void pymr_give(pymr_heap *heap, void *block, size_t bytes) {
    if (bytes > PYMR_LARGEST_SMALL) {
        pymr_give_large(heap, block);
        return;
    }
    unsigned size_class = pymr_size_class(bytes);
    heap->allowance += (int64_t)pymr_class_size(size_class);
    memcpy(block, &heap->freed[size_class], sizeof block);
    heap->freed[size_class] = block;
    heap->freed_classes |= (uint64_t)1 << size_class;
}

/* Of an odd number of words it leaves the first. Pairs cost less than a call of memset. */
PYMR_INLINE void pymr_clear(char *words, int32_t bytes) {
    for (int32_t end = bytes; end > PYMR_WORD; end -= 2 * PYMR_WORD) {
        memset(words + end - 2 * PYMR_WORD, 0, 2 * PYMR_WORD);
        __asm__("");
    }
}

static inline bool pymr_is_list(const pymr_class *type) { return type->code <= PYMR_CLASS_DEQUE; }

static inline bool pymr_is_table(const pymr_class *type) {
    return type->code >= PYMR_CLASS_DICT && type->code <= PYMR_CLASS_FROZENSET;
}

static inline size_t pymr_list_header(const pymr_class *type) {
    return type->code == PYMR_CLASS_DEQUE ? sizeof(pymr_list) : offsetof(pymr_list, maxlen);
}

static inline size_t pymr_object_size(const pymr_class *type) {
    if (pymr_is_list(type))
        return pymr_list_header(type) + PYMR_INLINE_ITEMS;
    return type->code == PYMR_CLASS_INSTANCE ? (size_t)type->size : sizeof(pymr_table);
}

/* The size of the block that holds a list's items, or 0 if they are inside the list. */
static inline size_t pymr_buffer_size(const pymr_list *list) {
    const pymr_class *type = list->object.type;
    if (list->buffer == (const char *)list + pymr_list_header(type))
        return 0;
    return (size_t)(list->items - list->buffer + list->capacity * type->size);
}

/* Like pymr_new, but unknown to the collector. */
pymr_object *pymr_new_copy(pymr_heap *heap, const pymr_class *type, void *origin);

#endif
