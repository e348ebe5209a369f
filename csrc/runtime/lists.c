/* Lists, tuples and deques: a run of items in a buffer that may have room at both ends. */
#include "values.h"

enum { LEAST_SLACK = 8, FIRST_CAPACITY = 16 };

static void move_items(char *to, const char *from, int64_t count, int64_t size) {
    if (count && to != from)
        memmove(to, from, (size_t)(count * size));
}

/* Makes room for `count` items, and for as many again as it has. Some of that goes `in_front`. */
static bool make_room(pymr_heap *heap, pymr_list *list, int64_t count, bool in_front) {
    const pymr_class *type = list->object.type;
    int64_t size = type->size, length = list->length;
    if (count > PYMR_MOST_BYTES)
        return false;
    if (!size) {
        list->capacity = PYMR_MOST_BYTES;
        return true;
    }
    int64_t wanted = 2 * length + LEAST_SLACK > count ? 2 * length + LEAST_SLACK : count;
    size_t old_bytes = pymr_buffer_size(list), bytes = (size_t)(wanted * size);
    char *buffer = list->buffer;
    if (bytes <= old_bytes) {
        bytes = old_bytes;
    } else {
        if (!(buffer = pymr_take(heap, bytes)))
            return false;
        bytes = pymr_class_size(pymr_size_class(bytes));
    }
    int64_t total = (uint32_t)bytes / (uint32_t)size;
    int64_t front = in_front ? count - length + (total - count) / 2 : 0;
    char *items = buffer + front * size;
    move_items(items, list->items, length, size);
    if (buffer != list->buffer && type->slots->has_objects) {
        memset(buffer, 0, (size_t)(front * size));
        memset(items + length * size, 0, (size_t)((total - front - length) * size));
    }
    if (buffer != list->buffer && old_bytes)
        pymr_give(heap, list->buffer, old_bytes);
    list->buffer = buffer;
    list->items = items;
    list->capacity = total - front;
    return true;
}

/* The commonest growth, with no division and no call. */
PYMR_INLINE bool leave_header(pymr_heap *heap, pymr_list *list, size_t size) {
    char *buffer = pymr_take(heap, FIRST_CAPACITY * size);
    if (!buffer)
        return false;
    memcpy(buffer, list->items, PYMR_INLINE_ITEMS);
    if (list->object.type->slots->has_objects)
        pymr_clear(buffer + PYMR_INLINE_ITEMS,
                   (int32_t)(FIRST_CAPACITY * size) - PYMR_INLINE_ITEMS);
    list->items = list->buffer = buffer;
    list->capacity = FIRST_CAPACITY;
    return true;
}

int64_t pymr_list_reserve(pymr_heap *heap, pymr_list *list, int64_t count) {
    const pymr_class *type = list->object.type;
    if (count > list->capacity && count <= FIRST_CAPACITY && list->items == list->buffer &&
        !pymr_buffer_size(list)) {
        if (type->size == PYMR_WORD)
            return leave_header(heap, list, PYMR_WORD);
        if (type->size == 2 * PYMR_WORD)
            return leave_header(heap, list, 2 * PYMR_WORD);
    }
    return count <= list->capacity || make_room(heap, list, count, false);
}

/* Makes list[start:stop] `count` items long, by moving the shorter side. */
static bool resize_gap(pymr_heap *heap, pymr_list *list, int64_t start, int64_t stop,
                       int64_t count) {
    int64_t size = list->object.type->size, tail = list->length - stop;
    int64_t growth = count - (stop - start), length = list->length + growth;
    if (start < tail && size) {
        if (growth * size > list->items - list->buffer && !make_room(heap, list, length, true))
            return false;
        move_items(list->items - growth * size, list->items, start, size);
        list->items -= growth * size;
        list->capacity += growth;
    } else {
        if (!pymr_list_reserve(heap, list, length))
            return false;
        move_items(list->items + (stop + growth) * size, list->items + stop * size, tail, size);
    }
    list->length = length;
    return true;
}

int64_t pymr_list_splice(pymr_heap *heap, pymr_list *list, int64_t start, int64_t stop,
                         const pymr_list *source, int64_t from, int64_t count) {
    if (count > PYMR_MOST_BYTES)
        return 0;
    int64_t size = list->object.type->size;
    size_t bytes = (size_t)(count * size);
    const char *items = source && bytes ? source->items + from * size : NULL;
    char *spare = NULL;
    if (items && source == list) {
        if (!(spare = pymr_take(heap, bytes)))
            return 0;
        items = memcpy(spare, items, bytes);
    }
    bool has_room = resize_gap(heap, list, start, stop, count);
    if (has_room && items)
        memcpy(list->items + start * size, items, bytes);
    else if (has_room && bytes)
        memset(list->items + start * size, 0, bytes);
    if (spare)
        pymr_give(heap, spare, bytes);
    return has_room;
}

int64_t pymr_list_repeat(pymr_heap *heap, pymr_list *list, int64_t times) {
    int64_t length;
    if (__builtin_mul_overflow(list->length, times > 0 ? times : 0, &length) ||
        !pymr_list_reserve(heap, list, length))
        return 0;
    int64_t size = list->object.type->size;
    /* The run that is copied doubles only while it fits the cache. */
    for (int64_t done = list->length, run = done; done < length;) {
        int64_t count = run < length - done ? run : length - done;
        move_items(list->items + done * size, list->items, count, size);
        done += count;
        run = run * size < PYMR_LARGEST_SMALL ? done : run;
    }
    list->length = length;
    return 1;
}

PYMR_INLINE void reverse_items(char *items, int64_t length, int64_t size, size_t unit) {
    for (int64_t low = 0, high = length - 1; low < high; low++, high--)
        for (int64_t at = 0; at < size; at += (int64_t)unit) {
            char held[PYMR_WORD], *first = items + low * size + at,
                                  *last = items + high * size + at;
            memcpy(held, first, unit);
            memcpy(first, last, unit);
            memcpy(last, held, unit);
        }
}

int64_t pymr_list_reverse(pymr_heap *heap, pymr_list *list) {
    (void)heap;
    int64_t size = list->object.type->size;
    if (size == 1)
        reverse_items(list->items, list->length, 1, 1);
    else if (size == PYMR_WORD)
        reverse_items(list->items, list->length, PYMR_WORD, PYMR_WORD);
    else
        reverse_items(list->items, list->length, size, PYMR_WORD);
    return 1;
}
