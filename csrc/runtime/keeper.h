/* The state of one call of pymr_keep. Internal. */
#ifndef PYMR_KEEPER_H
#define PYMR_KEEPER_H

#include "kept.h"

/* An object that has been written is in `heap->marked`, and its origin says where its head is. */
typedef struct {
    pymr_heap *heap;
    uint32_t shared;
    int keys_open;
    /* A key must be complete when Python hashes it. With both of these, one might not be. */
    bool has_objects_in_keys, has_incomplete_hashables;
} keeper;

static inline uint64_t *extend(keeper *keep, size_t words) {
    pymr_vector *stream = &keep->heap->stream;
    if (stream->count + words > PYMR_MOST_BYTES / PYMR_WORD ||
        !pymr_vector_reserve(stream, words, PYMR_WORD))
        return NULL;
    stream->count += words;
    return (uint64_t *)stream->items + stream->count - words;
}

static inline bool put_bytes(keeper *keep, const void *bytes, size_t size) {
    uint64_t *words = extend(keep, (size + PYMR_WORD - 1) / PYMR_WORD);
    if (words && size)
        memcpy(words, bytes, size);
    return words != NULL;
}

static inline bool put_word(keeper *keep, int64_t word) {
    return put_bytes(keep, &word, sizeof word);
}

static inline bool put_head(keeper *keep, pymr_kept_code code, int32_t constant, uint32_t shared) {
    pymr_kept_head head = {code & 31, 0, 0, (uint32_t)constant & 0x1FFFFFF, shared};
    return put_bytes(keep, &head, sizeof head);
}

static inline bool put_origin(keeper *keep, const void *origin) {
    return origin && put_head(keep, PYMR_KEPT_ORIGIN, 0, 0) && put_word(keep, (intptr_t)origin);
}

static inline pymr_kept_head *head_of(const keeper *keep, const pymr_object *object) {
    return (pymr_kept_head *)keep->heap->stream.items + ((uintptr_t)object->origin >> 1);
}

/* Notes that the object's head comes next. */
static inline bool remember(keeper *keep, pymr_object *object) {
    pymr_vector *written = &keep->heap->marked;
    if (!pymr_vector_reserve(written, 1, sizeof object))
        return false;
    ((pymr_object **)written->items)[written->count++] = object;
    object->origin = (void *)(keep->heap->stream.count << 1 | 1);
    return true;
}

static inline bool put_again(keeper *keep, const pymr_object *object) {
    pymr_kept_head *head = head_of(keep, object);
    if (!head->shared)
        head->shared = ++keep->shared;
    return put_head(keep, PYMR_KEPT_SHARED, 0, head->shared);
}

bool pymr_put_array(keeper *keep, pymr_value array);
/* Two views with the same words may be one object or two, and nothing tells which. */
bool pymr_are_views_distinct(pymr_heap *heap);

#endif
