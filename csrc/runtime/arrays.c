#include "arrays.h"

/* From this size, calloc gives NumPy pages that cost nothing until they are used. */
enum { LEAST_UNTOUCHED = 32 << 20 };

const pymr_class pymr_storage_class = {.code = PYMR_CLASS_STORAGE};

pymr_storage *pymr_storage_new(pymr_heap *heap, size_t bytes, int64_t is_zeroed) {
    if (bytes > PYMR_MOST_BYTES || !pymr_vector_reserve(&heap->objects, 1, sizeof(void *)))
        return NULL;
    size_t size = sizeof(pymr_storage) + bytes;
    bool is_untouched = is_zeroed && bytes >= LEAST_UNTOUCHED;
    pymr_storage *storage = is_untouched ? pymr_take_untouched(heap, size) : pymr_take(heap, size);
    if (!storage)
        return NULL;
    *storage = (pymr_storage){{&pymr_storage_class, NULL}, (int64_t)bytes, 0};
    ((pymr_object **)heap->objects.items)[heap->objects.count++] = &storage->object;
    if (is_zeroed && !is_untouched)
        memset(storage + 1, 0, bytes);
    return storage;
}
