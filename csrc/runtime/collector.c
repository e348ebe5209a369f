/* Mark and sweep. The mark is the lowest bit of an object's `type`, and the sweep clears it. */
#include "arrays.h"
#include "log.h"
#include "set_order.h"

enum { MOST_WASTE = 16 };

static bool is_marked(const pymr_object *object) { return (uintptr_t)object->type & 1; }

static const pymr_class *with_mark_flipped(const pymr_class *type) {
    return (const pymr_class *)((uintptr_t)type ^ 1);
}

static inline void mark(pymr_vector *pending, pymr_object *object) {
    if (!object || pymr_is_borrowed(object) || object->origin || is_marked(object))
        return;
    object->type = with_mark_flipped(object->type);
    ((pymr_object **)pending->items)[pending->count++] = object;
}

/* A short view that an object holds must not keep a long buffer alive, so it gets its own. */
static void mark_text(pymr_heap *heap, char *words) {
    pymr_str text = pymr_str_at(words);
    pymr_buffer *buffer = (pymr_buffer *)text.buffer, *copy;
    if (!buffer || buffer->object.origin || is_marked(&buffer->object))
        return;
    if (buffer->capacity > MOST_WASTE * pymr_buffer_footprint(pymr_size(text)) &&
        (copy = pymr_buffer_new(heap, pymr_size(text)))) {
        pymr_put(pymr_room(copy), text);
        text = pymr_buffer_seal(buffer = copy, pymr_size(text), pymr_is_wide(text));
        memcpy(words, &text, sizeof text);
    }
    buffer->object.type = with_mark_flipped(buffer->object.type);
}

static void mark_value(pymr_heap *heap, pymr_value value) {
    if (!value.shape)
        return;
    if (value.shape->code == PYMR_SHAPE_OBJECT)
        mark(&heap->marked, pymr_pointer(value.words));
    else if (pymr_is_text(value.shape->code))
        mark_text(heap, (char *)value.words);
    else if (value.shape->code >= PYMR_SHAPE_TUPLE)
        for (pymr_parts parts = pymr_parts_of(value); parts.left;)
            mark_value(heap, pymr_next_part(&parts));
}

static void mark_contents(pymr_heap *heap, const pymr_object *object) {
    const pymr_class *type = with_mark_flipped(object->type);
    const char *rows = (const char *)object;
    int64_t count = 1;
    bool has_removals = false;
    if (pymr_is_list(type)) {
        rows = ((const pymr_list *)object)->items;
        count = ((const pymr_list *)object)->length;
    } else if (pymr_is_table(type)) {
        rows = ((const pymr_table *)object)->entries;
        count = ((const pymr_table *)object)->used;
        has_removals = true;
    }
    for (int32_t i = 0; i < type->count; i++) {
        const pymr_slot *slot = &type->slots[i];
        for (int64_t number = 0; slot->has_objects && number < count; number++) {
            const char *row = rows + number * type->size;
            if (!has_removals || pymr_word(row))
                mark_value(heap, pymr_read(slot, row + slot->offset));
        }
    }
}

/* What the item has logged is kept only when it ends. Gives the bytes that this has read. */
static size_t mark_late_values(pymr_heap *heap) {
    const pymr_logger *logger = heap->logger;
    if (!logger)
        return 0;
    const uint64_t *words = logger->late;
    for (size_t i = 0; i < logger->late_count; words += logger->late_shapes[i++].words)
        mark_value(heap, (pymr_value){&logger->late_shapes[i], (const char *)words});
    return logger->late_count * sizeof(pymr_shape);
}

static size_t own_size(const pymr_object *object) {
    if (object->type->code == PYMR_CLASS_BUFFER)
        return pymr_buffer_footprint(((const pymr_buffer *)object)->capacity);
    if (object->type->code == PYMR_CLASS_STORAGE)
        return sizeof(pymr_storage) + (size_t)((const pymr_storage *)object)->bytes;
    return pymr_object_size(object->type);
}

static size_t bytes_of(const pymr_object *object) {
    size_t bytes = own_size(object);
    if (pymr_is_list(object->type))
        return bytes + pymr_buffer_size((const pymr_list *)object);
    if (!pymr_is_table(object->type))
        return bytes;
    const pymr_table *table = (const pymr_table *)object;
    const pymr_model *model = pymr_inner(table)->model;
    return bytes + pymr_entries_size(table) + (model ? pymr_model_size(model->mask) : 0);
}

static void release(pymr_heap *heap, pymr_object *object) {
    if (pymr_is_list(object->type)) {
        pymr_list *list = (pymr_list *)object;
        size_t bytes = pymr_buffer_size(list);
        if (bytes)
            pymr_give(heap, list->buffer, bytes);
    } else if (pymr_is_table(object->type)) {
        pymr_table_release(heap, (pymr_table *)object);
    }
    pymr_give(heap, object, own_size(object));
}

/* Gives the bytes that are left. */
static size_t sweep(pymr_heap *heap) {
    pymr_object **objects = heap->objects.items;
    size_t count = heap->objects.count, survivors = 0, live = 0;
    for (size_t i = 0; i < count; i++) {
        pymr_object *object = objects[i];
        if (is_marked(object)) {
            object->type = with_mark_flipped(object->type);
            live += bytes_of(object);
            objects[survivors++] = object;
        } else {
            release(heap, object);
        }
    }
    heap->objects.count = survivors;
    return live;
}

void pymr_collect(pymr_heap *heap, const pymr_roots *roots) {
    pymr_vector *pending = &heap->marked;
    size_t allowance = 0;
    /* No object is pending twice. */
    if (pymr_vector_reserve(pending, heap->objects.count, sizeof(pymr_object *))) {
        for (; roots; roots = roots->caller)
            for (int64_t i = 0; i < roots->count; i++)
                mark(pending, pymr_pointer((const char *)roots->objects + i * PYMR_WORD));
        size_t logged = mark_late_values(heap);
        while (pending->count)
            mark_contents(heap, ((pymr_object **)pending->items)[--pending->count]);
        size_t live = logged + sweep(heap), room = live < heap->limit ? heap->limit - live : 0;
        allowance = 2 * live < room / 2 ? 2 * live : room / 2;
    }
    heap->allowance = allowance > PYMR_LEAST_GARBAGE ? (int64_t)allowance : PYMR_LEAST_GARBAGE;
    heap->wants_collection = 0;
}
