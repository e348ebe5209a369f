/* Writes the arrays in a result as kept.h describes them. */
#include <stdlib.h>

#include "../hash.h"
#include "arrays.h"
#include "keeper.h"

/* Beyond this, copying an array again costs more than handing NumPy a block. */
enum { MOST_INLINE_BYTES = 4 << 10 };

static bool put_storage(keeper *keep, pymr_storage *storage, int32_t constant) {
    if (storage->object.origin)
        return put_again(keep, &storage->object);
    size_t bytes = (size_t)storage->bytes;
    pymr_kept_storage record = {0, storage->bytes, NULL};
    if (bytes > MOST_INLINE_BYTES) {
        if (!(record.block = pymr_block_new(bytes)))
            return false;
        memcpy(record.block->words, storage + 1, bytes);
        /* The first block may have room left, so it stays first. */
        pymr_kept **link = keep->heap->kept ? &keep->heap->kept->older : &keep->heap->kept;
        record.block->older = *link;
        *link = record.block;
        keep->heap->last_kept += bytes;
    }
    return remember(keep, &storage->object) && put_head(keep, PYMR_KEPT_STORAGE, constant, 0) &&
           put_bytes(keep, &record, sizeof record) &&
           (record.block || put_bytes(keep, storage + 1, bytes));
}

static bool note_view(pymr_heap *heap, uint64_t digest) {
    if (!pymr_vector_reserve(&heap->views, 1, sizeof digest))
        return false;
    ((uint64_t *)heap->views.items)[heap->views.count++] = digest;
    return true;
}

bool pymr_put_array(keeper *keep, pymr_value array) {
    const pymr_shape *shape = array.shape;
    bool is_view = shape->code == PYMR_SHAPE_VIEW;
    pymr_parts parts = pymr_parts_of(array);
    pymr_value owner = pymr_next_part(&parts);
    uint64_t address = pymr_word(pymr_next_part(&parts).words), digest = pymr_hash_word(address);
    pymr_storage *storage =
        pymr_is_borrowed(pymr_pointer(owner.words)) ? NULL : pymr_pointer(owner.words);
    int64_t start = (int64_t)(address - (storage ? (uintptr_t)(storage + 1) : 0));
    size_t place = keep->heap->stream.count;
    if (!put_head(keep, is_view ? PYMR_KEPT_VIEW : PYMR_KEPT_ARRAY, shape->constant, 0) ||
        !put_word(keep, start) || !put_word(keep, pymr_dimensions(shape)))
        return false;
    while (parts.left) {
        pymr_value part = pymr_next_part(&parts);
        int64_t extent = part.shape->is_int ? part.shape->value : (int64_t)pymr_word(part.words);
        digest = pymr_hash_word(digest + (uint64_t)extent);
        if (!put_word(keep, extent))
            return false;
    }
    if (is_view && !note_view(keep->heap, digest))
        return false;
    if (!storage)
        return put_origin(keep, (void *)(uintptr_t)(pymr_word(owner.words) & ~(uint64_t)1));
    if (!put_storage(keep, storage, shape->constant))
        return false;
    if (is_view)
        return true;
    pymr_kept_head *head = head_of(keep, &storage->object);
    ((pymr_kept_storage *)(head + 1))->whole =
        (pymr_kept_head *)keep->heap->stream.items + place - head;
    return start == 0;
}

static int compare_words(const void *left, const void *right) {
    return (pymr_word(left) > pymr_word(right)) - (pymr_word(left) < pymr_word(right));
}

bool pymr_are_views_distinct(pymr_heap *heap) {
    uint64_t *digests = heap->views.items;
    qsort(digests, heap->views.count, sizeof *digests, compare_words);
    for (size_t i = 1; i < heap->views.count; i++)
        if (digests[i - 1] == digests[i])
            return false;
    return true;
}
