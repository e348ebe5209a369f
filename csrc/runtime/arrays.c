#include "arrays.h"

const pymr_class pymr_storage_class = {.code = PYMR_CLASS_STORAGE};

pymr_storage *pymr_storage_new(pymr_heap *heap, size_t bytes, int64_t is_zeroed) {
    if (bytes > PYMR_MOST_BYTES || !pymr_vector_reserve(&heap->objects, 1, sizeof(void *)))
        return NULL;
    pymr_storage *storage = pymr_take(heap, sizeof *storage + bytes);
    if (!storage)
        return NULL;
    *storage = (pymr_storage){{&pymr_storage_class, NULL}, (int64_t)bytes, 0};
    ((pymr_object **)heap->objects.items)[heap->objects.count++] = &storage->object;
    if (is_zeroed)
        memset(storage + 1, 0, bytes);
    return storage;
}
