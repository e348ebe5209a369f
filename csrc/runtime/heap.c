#include "heap.h"

#include <stdlib.h>

#include "../pages.h"
#include "tables.h"

enum {
    CHUNK_BYTES = (96 << 10) - 16, /* whole pages, with its header */
    MOST_SPARE = 128 << 20,        /* in large blocks, while the heap is open */
    KEPT_FOR_CHUNKS = 64 << 20,    /* by a closed heap, until its job ends */
    KEPT_FOR_JOBS = 4 << 20,
    MOST_FROM_MALLOC = 16 << 20,
    SHELVES = 256
};

typedef struct pymr_chunk {
    struct pymr_chunk *next;
    bool is_mapped;
    _Alignas(16) char bytes[CHUNK_BYTES];
} chunk;

typedef struct pymr_large {
    struct pymr_large *next, **link;
    unsigned size_class;
    bool is_mapped;
    _Alignas(PYMR_SMALL_ALIGNMENT) char bytes[];
} large;

bool pymr_vector_grow(pymr_vector *vector, size_t more, size_t item_size) {
    size_t capacity = vector->count + (more > vector->count ? more : vector->count) + 64;
    void *items = realloc(vector->items, capacity * item_size);
    if (items)
        *vector = (pymr_vector){items, vector->count, capacity};
    return items != NULL;
}

/* ---- Blocks ---- */

/* malloc is quick because it keeps what is freed, so a large heap goes to the system instead. */
static void *obtain(const pymr_heap *heap, size_t bytes, bool *is_mapped) {
    size_t held = heap->footprint > heap->chunk_bytes ? heap->footprint : heap->chunk_bytes;
    *is_mapped = held + heap->spare_bytes + bytes > MOST_FROM_MALLOC;
    return *is_mapped ? pymr_map_pages(bytes) : pymr_allocate(bytes);
}

static void surrender(void *memory, size_t bytes, bool is_mapped) {
    if (is_mapped)
        munmap(memory, bytes);
    else
        free(memory);
}

static void free_large(large *block) {
    surrender(block, sizeof *block + pymr_class_size(block->size_class), block->is_mapped);
}

static void enter_chunk(pymr_heap *heap, chunk *entered) {
    heap->chunk = entered;
    heap->next = entered->bytes;
    heap->end = entered->bytes + CHUNK_BYTES;
}

static chunk *new_chunk(pymr_heap *heap) {
    bool is_mapped;
    chunk *fresh = obtain(heap, sizeof *fresh, &is_mapped);
    if (fresh) {
        fresh->next = NULL;
        fresh->is_mapped = is_mapped;
        heap->chunk_bytes += CHUNK_BYTES;
    }
    return fresh;
}

bool pymr_next_chunk(pymr_heap *heap) {
    if (heap->footprint + CHUNK_BYTES > heap->limit)
        return false;
    if (!heap->chunk->next && !(heap->chunk->next = new_chunk(heap)))
        return false;
    heap->footprint += CHUNK_BYTES;
    enter_chunk(heap, heap->chunk->next);
    return true;
}

static void *take_large(pymr_heap *heap, size_t bytes, bool is_untouched) {
    if (bytes > PYMR_MOST_BYTES)
        return NULL;
    unsigned size_class = pymr_size_class(bytes);
    size_t size = pymr_class_size(size_class);
    if (heap->footprint + size > heap->limit)
        return NULL;
    large *block = heap->spare[size_class];
    bool is_mapped = is_untouched || (block && block->is_mapped);
    if (block) {
        heap->spare[size_class] = block->next;
        heap->spare_bytes -= size;
    }
    if (is_untouched) {
        if (block)
            free_large(block);
        block = pymr_map_pages(sizeof *block + size);
    } else if (!block) {
        block = obtain(heap, sizeof *block + size, &is_mapped);
    }
    if (!block)
        return NULL;
    *block = (large){heap->large, &heap->large, size_class, is_mapped};
    if (block->next)
        block->next->link = &block->next;
    heap->large = block;
    heap->footprint += size;
    pymr_charge(heap, size);
    return block->bytes;
}

void *pymr_take_large(pymr_heap *heap, size_t bytes) { return take_large(heap, bytes, false); }

void *pymr_take_untouched(pymr_heap *heap, size_t bytes) { return take_large(heap, bytes, true); }

void pymr_give_large(pymr_heap *heap, void *bytes) {
    large *block = (large *)((char *)bytes - offsetof(large, bytes));
    size_t size = pymr_class_size(block->size_class);
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    heap->footprint -= size;
    heap->allowance += (int64_t)size;
    if (heap->spare_bytes + size > MOST_SPARE) {
        free_large(block);
        return;
    }
    block->next = heap->spare[block->size_class];
    heap->spare[block->size_class] = block;
    heap->spare_bytes += size;
}

/* ---- Objects ---- */

static void start_list(pymr_list *list, const pymr_class *type) {
    static const uint8_t capacities[] = {PYMR_INLINE_ITEMS, 4, 2, 1, 1};
    list->length = 0;
    list->capacity = type->size > PYMR_INLINE_ITEMS ? 0 : capacities[type->size / PYMR_WORD];
    list->items = list->buffer = (char *)list + pymr_list_header(type);
    memset(list->items, 0, PYMR_INLINE_ITEMS);
    if (type->code == PYMR_CLASS_DEQUE) {
        list->maxlen = -1;
        list->changes = 0;
    }
}

PYMR_INLINE pymr_object *new_object(pymr_heap *heap, const pymr_class *type, void *origin) {
    pymr_object *object;
    if (pymr_is_list(type)) {
        if (!(object = pymr_take(heap, pymr_list_header(type) + PYMR_INLINE_ITEMS)))
            return NULL;
        start_list((pymr_list *)object, type);
    } else if (type->code == PYMR_CLASS_INSTANCE) {
        if (!(object = pymr_take(heap, (size_t)type->size)))
            return NULL;
        pymr_clear((char *)object, type->size);
    } else {
        if (!(object = pymr_take(heap, sizeof(pymr_table))))
            return NULL;
        pymr_table_start((pymr_table *)object, type);
    }
    *object = (pymr_object){type, origin};
    return object;
}

pymr_object *pymr_new(pymr_heap *heap, const pymr_class *type) {
    if (!pymr_vector_reserve(&heap->objects, 1, sizeof(pymr_object *)))
        return NULL;
    pymr_object *object = new_object(heap, type, NULL);
    if (object)
        ((pymr_object **)heap->objects.items)[heap->objects.count++] = object;
    return object;
}

pymr_object *pymr_new_copy(pymr_heap *heap, const pymr_class *type, void *origin) {
    return new_object(heap, type, origin);
}

int64_t pymr_instance_fill(pymr_heap *heap, pymr_object *instance, const pymr_object *other) {
    (void)heap;
    memcpy(instance + 1, other + 1, (size_t)instance->type->size - sizeof *instance);
    return 1;
}

/* ---- Heaps ---- */

void pymr_heap_reset(pymr_heap *heap) {
    while (heap->large)
        pymr_give_large(heap, heap->large->bytes);
    for (uint64_t classes = heap->freed_classes; classes; classes &= classes - 1)
        heap->freed[__builtin_ctzll(classes)] = NULL;
    heap->freed_classes = 0;
    heap->wants_collection = 0;
    heap->allowance = PYMR_LEAST_GARBAGE;
    heap->objects.count = 0;
    heap->repr_depth = 0;
    heap->footprint = 0;
    enter_chunk(heap, heap->first_chunk);
}

pymr_heap *pymr_heap_create(void) {
    pymr_heap *heap = pymr_allocate(sizeof *heap);
    if (!heap)
        return NULL;
    *heap = (pymr_heap){.limit = PYMR_MOST_BYTES};
    if (!(heap->first_chunk = new_chunk(heap))) {
        free(heap);
        return NULL;
    }
    pymr_heap_reset(heap);
    return heap;
}

static size_t bytes_held(const pymr_heap *heap) {
    size_t words = heap->objects.capacity + heap->marked.capacity + heap->stream.capacity +
                   heap->views.capacity;
    return heap->chunk_bytes + heap->spare_bytes + words * PYMR_WORD;
}

/* Of a heap that has been reset. The first chunk stays. */
static void trim(pymr_heap *heap, size_t most) {
    if (bytes_held(heap) <= most)
        return;
    pymr_vector *vectors[] = {&heap->objects, &heap->marked, &heap->stream, &heap->views};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        free(vectors[i]->items);
        *vectors[i] = (pymr_vector){0};
    }
    for (unsigned size_class = PYMR_CLASSES; size_class-- > 0;)
        for (large *block; bytes_held(heap) > most && (block = heap->spare[size_class]);) {
            heap->spare[size_class] = block->next;
            heap->spare_bytes -= pymr_class_size(size_class);
            free_large(block);
        }
    /* The newest go, since malloc can give back only what lies above all that is in use. */
    chunk *last = heap->first_chunk;
    for (size_t kept = 2 * CHUNK_BYTES; kept <= most && last->next; kept += CHUNK_BYTES)
        last = last->next;
    for (chunk *extra; (extra = last->next);) {
        last->next = extra->next;
        heap->chunk_bytes -= CHUNK_BYTES;
        surrender(extra, sizeof *extra, extra->is_mapped);
    }
}

void pymr_heap_destroy(pymr_heap *heap) {
    pymr_heap_reset(heap);
    trim(heap, 0);
    surrender(heap->first_chunk, sizeof(chunk), heap->first_chunk->is_mapped);
    free(heap);
}

/* Closed heaps wait here. A thread goes back to the shelf that it last used, but owns none, so
 * nothing is lost when it ends, and there is no lock for a fork to catch. */
static struct {
    _Alignas(64) pymr_heap *heap;
} shelves[SHELVES];
static _Thread_local unsigned last_shelf;
static bool any_is_heavy;

static pymr_heap *take_from(unsigned shelf) {
    if (!__atomic_load_n(&shelves[shelf].heap, __ATOMIC_RELAXED))
        return NULL;
    return __atomic_exchange_n(&shelves[shelf].heap, NULL, __ATOMIC_ACQUIRE);
}

/* Gives the shelf that took it, which is `first` if that is empty. */
static unsigned shelve(pymr_heap *heap, unsigned first) {
    for (unsigned i = 0; i < SHELVES; i++) {
        unsigned shelf = (first + i) % SHELVES;
        pymr_heap *none = NULL;
        if (__atomic_compare_exchange_n(&shelves[shelf].heap, &none, heap, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return shelf;
    }
    pymr_heap_destroy(heap);
    return first;
}

pymr_heap *pymr_heap_open(void) {
    for (unsigned i = 0, first = last_shelf; i < SHELVES; i++) {
        pymr_heap *heap = take_from((first + i) % SHELVES);
        if (heap)
            return heap;
    }
    return pymr_heap_create();
}

void pymr_heap_close(pymr_heap *heap) {
    if (!heap)
        return;
    pymr_heap_reset(heap);
    pymr_kept_free(&heap->kept);
    trim(heap, KEPT_FOR_CHUNKS);
    bool is_heavy = bytes_held(heap) > KEPT_FOR_JOBS;
    last_shelf = shelve(heap, last_shelf);
    if (is_heavy)
        __atomic_store_n(&any_is_heavy, true, __ATOMIC_RELEASE);
}

void pymr_heaps_trim(void) {
    if (!__atomic_exchange_n(&any_is_heavy, false, __ATOMIC_ACQUIRE))
        return;
    for (unsigned shelf = 0; shelf < SHELVES; shelf++) {
        pymr_heap *heap = take_from(shelf);
        if (heap) {
            trim(heap, KEPT_FOR_JOBS);
            shelve(heap, shelf);
        }
    }
}
