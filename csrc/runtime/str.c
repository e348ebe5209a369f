/* Buffers, and the operators of str and bytes. */
#include "str.h"

const pymr_class pymr_buffer_class = {.code = PYMR_CLASS_BUFFER};

pymr_buffer *pymr_buffer_new(pymr_heap *heap, size_t capacity) {
    if (capacity > PYMR_MOST_BYTES || !pymr_vector_reserve(&heap->objects, 1, sizeof(void *)))
        return NULL;
    pymr_buffer *buffer = pymr_take(heap, pymr_buffer_footprint(capacity));
    if (!buffer)
        return NULL;
    char *room = pymr_room(buffer);
    void *counts =
        capacity < PYMR_LEAST_COUNTED ? NULL : room + (capacity + PYMR_SLACK + 3) / 4 * 4;
    *buffer = (pymr_buffer){
        {&pymr_buffer_class, NULL}, room, .counts = counts, .capacity = (uint32_t)capacity};
    ((pymr_object **)heap->objects.items)[heap->objects.count++] = &buffer->object;
    return buffer;
}

/* With as much again to grow into, if there is memory for that. */
static pymr_buffer *new_roomy_buffer(pymr_heap *heap, size_t size) {
    pymr_buffer *buffer = size <= PYMR_MOST_BYTES / 4 ? pymr_buffer_new(heap, 2 * size) : NULL;
    return buffer ? buffer : pymr_buffer_new(heap, size + size / 8);
}

static pymr_writer writer_of(pymr_heap *heap, pymr_buffer *buffer) {
    char *room = buffer ? pymr_room(buffer) : NULL;
    return (pymr_writer){heap, buffer, room, buffer ? room + buffer->capacity : NULL, false};
}

pymr_writer pymr_writer_start(pymr_heap *heap, size_t expected) {
    return writer_of(heap, pymr_buffer_new(heap, expected));
}

bool pymr_writer_grow(pymr_writer *writer, size_t more) {
    if (!writer->buffer || more <= (size_t)(writer->end - writer->next))
        return writer->buffer != NULL;
    const char *written = pymr_room(writer->buffer);
    size_t size = (size_t)(writer->next - written);
    pymr_heap *heap = writer->heap;
    pymr_writer grown =
        writer_of(heap, more > PYMR_MOST_BYTES ? NULL : new_roomy_buffer(heap, size + more));
    if (grown.buffer)
        grown.next = (char *)memcpy(grown.next, written, size) + size;
    grown.is_wide = writer->is_wide;
    *writer = grown;
    return grown.buffer != NULL;
}

uint64_t pymr_remembered_digest(pymr_str text) {
    pymr_buffer *buffer = (pymr_buffer *)text.buffer;
    uint64_t digest = __atomic_load_n(&buffer->digest, __ATOMIC_RELAXED);
    if ((__atomic_load_n(&buffer->digested, __ATOMIC_RELAXED) ^ digest) != text.span) {
        __atomic_store_n(&buffer->digest, digest = pymr_digest_bytes(text), __ATOMIC_RELAXED);
        __atomic_store_n(&buffer->digested, digest ^ text.span, __ATOMIC_RELAXED);
    }
    return digest;
}

int64_t pymr_str_order(pymr_heap *heap, pymr_str left, pymr_str right) {
    (void)heap;
    size_t ours = pymr_size(left), theirs = pymr_size(right),
           common = ours < theirs ? ours : theirs;
    uint64_t first = __builtin_bswap64(pymr_leading_bytes(pymr_bytes(left), common));
    uint64_t second = __builtin_bswap64(pymr_leading_bytes(pymr_bytes(right), common));
    if (first != second)
        return first < second ? -1 : 1;
    int order = common > PYMR_WORD ? memcmp(pymr_bytes(left), pymr_bytes(right), common) : 0;
    return order ? (order > 0) - (order < 0) : (ours > theirs) - (ours < theirs);
}

int64_t pymr_str_equal(pymr_heap *heap, pymr_str left, pymr_str right) {
    (void)heap;
    return pymr_same_str(left, right);
}

pymr_str pymr_str_add(pymr_heap *heap, pymr_str left, pymr_str right) {
    if (!pymr_size(left) || !pymr_size(right))
        return pymr_size(right) ? right : left;
    pymr_buffer *buffer = (pymr_buffer *)left.buffer;
    size_t size = pymr_size(left) + pymr_size(right), start = left.span >> 32;
    bool is_latest =
        !buffer->object.origin && start + pymr_size(left) == (buffer->whole & PYMR_LONGEST_STR);
    /* No other view reaches what lies beyond the latest. */
    if (!is_latest || start + size > buffer->capacity) {
        if (!(buffer = (is_latest ? new_roomy_buffer : pymr_buffer_new)(heap, size)))
            return PYMR_NO_STR;
        pymr_put(pymr_room(buffer), left);
        start = 0;
    }
    pymr_put(pymr_room(buffer) + start + pymr_size(left), right);
    bool is_wide = pymr_is_wide(left) || pymr_is_wide(right);
    return pymr_view(pymr_buffer_seal(buffer, start + size, is_wide), start, start + size);
}

pymr_str pymr_str_repeat(pymr_heap *heap, pymr_str text, int64_t times) {
    size_t unit = pymr_size(text);
    if (times <= 1 || !unit)
        return times > 0 ? text : pymr_view(text, 0, 0);
    size_t size = unit * (size_t)times;
    pymr_buffer *buffer = times <= PYMR_MOST_BYTES ? pymr_buffer_new(heap, size) : NULL;
    if (!buffer)
        return PYMR_NO_STR;
    char *room = pymr_room(buffer);
    if (unit == 1) {
        memset(room, *pymr_bytes(text), size);
    } else {
        pymr_put(room, text);
        for (size_t done = unit; done < size; done *= 2)
            memcpy(room + done, room, done < size - done ? done : size - done);
    }
    return pymr_buffer_seal(buffer, size, pymr_is_wide(text));
}

pymr_str pymr_str_stride(pymr_heap *heap, pymr_str text, int64_t first, int64_t count,
                         int64_t step) {
    if (!count)
        return pymr_view(text, 0, 0);
    const char *bytes = pymr_bytes(text);
    if (!pymr_is_wide(text)) {
        pymr_buffer *buffer = pymr_buffer_new(heap, (size_t)count);
        if (!buffer)
            return PYMR_NO_STR;
        char *restrict room = pymr_room(buffer);
        for (int64_t i = 0; i < count; i++)
            room[i] = bytes[first + i * step];
        return pymr_buffer_seal(buffer, (size_t)count, false);
    }
    pymr_writer writer = pymr_writer_start(heap, (size_t)count + PYMR_WORD);
    const char *at = bytes;
    for (int64_t i = 0; i < count; i++) {
        if (i && step == -1)
            while (pymr_continues(*--at))
                continue;
        else
            at = bytes + pymr_str_offset(heap, text, first + i * step);
        pymr_write_code(&writer, pymr_decode(&(const char *){at}));
    }
    return pymr_written(&writer);
}
