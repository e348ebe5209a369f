/* Writes the entries of the log. Each item's lie end to end, in one block. */
#include "log.h"

#include <stdlib.h>

#include "dates.h"

enum { FIRST_BLOCK = 1 << 9, USUAL_BLOCK = 1 << 16, TAGGED_WORD = 1 + PYMR_WORD };
/* Room for the head of an entry, for a value apart from its text, or for the end of an item. */
enum { FIXED_BYTES = 16 };

typedef struct pymr_log_block {
    struct pymr_log_block *older;
    size_t size;
    char bytes[];
} block;

static void retire(pymr_logger *logger) {
    block *full = logger->block;
    if (!full)
        return;
    if (logger->item > full->bytes) {
        full->older = __atomic_exchange_n(&logger->log->blocks, full, __ATOMIC_RELAXED);
        return;
    }
    __atomic_fetch_sub(&logger->log->bytes, full->size, __ATOMIC_RELAXED);
    free(full);
}

/* Moves the item's entries, up to `at`, to a block with room for more. Gives the new `at`. */
__attribute__((noinline)) static char *move_on(pymr_logger *logger, char *at, size_t more) {
    size_t used = (size_t)(at - logger->item), whole = (size_t)(logger->next - logger->item);
    size_t size = logger->block ? 4 * logger->block->size : FIRST_BLOCK;
    size = size < USUAL_BLOCK ? size : USUAL_BLOCK;
    size = size > 2 * used + more ? size : 2 * used + more;
    block *fresh = NULL;
    if (used + more > PYMR_LONGEST_LOG || !(fresh = malloc(sizeof *fresh + size + PYMR_SLACK)))
        return NULL;
    fresh->size = size;
    __atomic_fetch_add(&logger->log->bytes, size, __ATOMIC_RELAXED);
    if (used)
        memcpy(fresh->bytes, logger->item, used);
    retire(logger);
    logger->block = fresh;
    logger->item = fresh->bytes;
    logger->next = fresh->bytes + whole;
    logger->end = fresh->bytes + size;
    return fresh->bytes + used;
}

PYMR_INLINE char *with_room(pymr_logger *logger, char *at, size_t more) {
    return __builtin_expect(more <= (size_t)(logger->end - at), 1) ? at : move_on(logger, at, more);
}

/* ---- Values. Each function gives the end of what it wrote, or NULL. ---- */

PYMR_INLINE char *put_word(char *at, pymr_packed tag, uint64_t word, uint32_t *seen) {
    *seen |= pymr_packed_bit(tag);
    *at = (char)tag;
    memcpy(at + 1, &word, sizeof word);
    return at + TAGGED_WORD;
}

PYMR_INLINE char *put_count(char *at, pymr_packed tag, size_t count, uint32_t *seen) {
    *seen |= pymr_packed_bit(tag);
    *at = (char)tag;
    memcpy(at + 1, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
    return at + 1 + sizeof(uint32_t);
}

PYMR_INLINE char *put_text(pymr_logger *logger, char *at, pymr_packed tag, pymr_str text,
                           uint32_t *seen) {
    if (!(at = with_room(logger, at, FIXED_BYTES + pymr_size(text))))
        return NULL;
    if (tag == PYMR_PACKED_BYTES || pymr_size(text) >= PYMR_PACKED_STR)
        return pymr_put(put_count(at, tag, pymr_size(text), seen), text);
    *seen |= pymr_packed_bit(tag);
    *at = (char)pymr_size(text);
    if (pymr_size(text) > PYMR_SLACK)
        return pymr_put(at + 1, text);
    memcpy(at + 1, pymr_bytes(text), PYMR_SLACK);
    return at + 1 + pymr_size(text);
}

static char *put_dated(pymr_logger *logger, char *at, pymr_shape_code code, pymr_dated dated,
                       uint32_t *seen) {
    pymr_packed tag = dated.zone ? PYMR_PACKED_ZONED : PYMR_PACKED_DATED;
    if (!(at = with_room(logger, at, 2 + sizeof dated)))
        return NULL;
    *seen |= pymr_packed_bit(tag);
    *at++ = (char)tag, *at++ = (char)code;
    memcpy(at, &dated, sizeof dated);
    return at + (dated.zone ? sizeof dated : sizeof dated.count);
}

static char *put_late(pymr_heap *heap, char *at, pymr_value value, uint32_t *seen) {
    pymr_logger *logger = heap->logger;
    size_t words = (size_t)value.shape->words, most = logger->late_words + logger->late_count;
    if (most + words >= logger->late_room) {
        size_t room = 2 * (most + words + 1);
        void *shapes = NULL, *late = NULL;
        if (room <= PYMR_LONGEST_LOG / sizeof(pymr_shape) &&
            (shapes = realloc(logger->late_shapes, room * sizeof(pymr_shape))))
            logger->late_shapes = shapes;
        if (!shapes || !(late = realloc(logger->late, room * PYMR_WORD)))
            return NULL;
        logger->late = late;
        logger->late_room = room;
    }
    memcpy(logger->late + logger->late_words, value.words,
           value.shape->code == PYMR_SHAPE_BOOL ? 1 : words * PYMR_WORD);
    logger->late_words += words;
    logger->late_shapes[logger->late_count] = *value.shape;
    return put_word(at, PYMR_PACKED_LATE, logger->late_count++, seen);
}

static char *put_any(pymr_heap *heap, char *at, pymr_value value, pymr_channel channel, int depth,
                     uint32_t *seen);

PYMR_INLINE char *put(pymr_heap *heap, char *at, pymr_value value, pymr_channel channel, int depth,
                      uint32_t *seen) {
    pymr_logger *logger = heap->logger;
    if (value.shape->code == PYMR_SHAPE_STR &&
        (channel == PYMR_LOG_PAIR || channel == PYMR_LOG_WRITE))
        return put_text(logger, at, PYMR_PACKED_STR, pymr_str_at(value.words), seen);
    if (!(at = with_room(logger, at, FIXED_BYTES)))
        return NULL;
    if (value.shape->code == PYMR_SHAPE_INT)
        return put_word(at, PYMR_PACKED_INT, pymr_word(value.words), seen);
    return put_any(heap, at, value, channel, depth, seen);
}

PYMR_INLINE char *put_tuple(pymr_heap *heap, char *at, pymr_parts parts, pymr_channel channel,
                            int depth, uint32_t *seen) {
    at = put_count(at, PYMR_PACKED_TUPLE, (size_t)parts.left, seen);
    while (at && parts.left) {
        pymr_value part = pymr_next_part(&parts);
        bool fits = part.shape && depth < PYMR_MOST_NESTING;
        at = fits ? put(heap, at, part, channel, depth + 1, seen) : NULL;
    }
    return at;
}

static char *put_any(pymr_heap *heap, char *at, pymr_value value, pymr_channel channel, int depth,
                     uint32_t *seen) {
    const pymr_shape *shape = value.shape;
    const pymr_log *log = heap->logger->log;
    bool is_pair = channel == PYMR_LOG_PAIR;
    switch (shape->code) {
    case PYMR_SHAPE_UNSIGNED: {
        uint64_t word = pymr_word(value.words);
        return put_word(at, word >> 63 ? PYMR_PACKED_UNSIGNED : PYMR_PACKED_INT, word, seen);
    }
    case PYMR_SHAPE_FLOAT:
        /* Tuples that hold a NaN are equal only if it is the same object. */
        if (is_pair && depth && __builtin_isnan(pymr_double(value.words)))
            return NULL;
        return put_word(at, PYMR_PACKED_FLOAT, pymr_word(value.words), seen);
    case PYMR_SHAPE_BOOL:
        return put_word(at, PYMR_PACKED_BOOL, *value.words != 0, seen);
    case PYMR_SHAPE_STR:
    case PYMR_SHAPE_BYTES: {
        pymr_str text = pymr_str_at(value.words);
        if (!is_pair && pymr_str_origin(text))
            return put_word(at, PYMR_PACKED_ORIGIN, (uintptr_t)pymr_str_origin(text), seen);
        pymr_packed tag = shape->code == PYMR_SHAPE_STR ? PYMR_PACKED_STR : PYMR_PACKED_BYTES;
        return put_text(heap->logger, at, tag, text, seen);
    }
    case PYMR_SHAPE_CONSTANT:
        if (shape->constant != log->none_constant)
            return put_word(at, PYMR_PACKED_CONSTANT, (uint64_t)shape->constant, seen);
        *seen |= pymr_packed_bit(PYMR_PACKED_NONE);
        *at = (char)PYMR_PACKED_NONE;
        return at + 1;
    case PYMR_SHAPE_TUPLE:
        if (shape->constant == log->tuple_constant)
            return put_tuple(heap, at, pymr_parts_of(value), channel, depth, seen);
        break;
    case PYMR_SHAPE_OBJECT: {
        const pymr_object *object = pymr_pointer(value.words);
        if (object && pymr_is_copy(object) && object->type->code != PYMR_CLASS_TUPLE)
            return put_word(at, PYMR_PACKED_ORIGIN, (uintptr_t)object->origin, seen);
        if (object && is_pair && object->type->constant == log->tuple_constant &&
            object->type->slots->count)
            return put_tuple(heap, at, pymr_parts_of(value), channel, depth, seen);
        break;
    }
    default:
        if (pymr_is_dated(shape->code)) {
            pymr_dated dated = pymr_dated_at(shape->code, value.words);
            if (!pymr_zone_origin(dated.zone))
                return put_dated(heap->logger, at, shape->code, dated, seen);
        }
    }
    if (channel != PYMR_LOG_CALL)
        return put_late(heap, at, value, seen);
    int64_t kept = pymr_keep(heap, shape, value.words);
    return kept ? put_word(at, PYMR_PACKED_KEPT, (uint64_t)kept, seen) : NULL;
}

/* ---- Entries ---- */

PYMR_INLINE int64_t add(pymr_heap *heap, const pymr_shape *both, const char *words,
                        pymr_channel channel, uint32_t *in_first, uint32_t *in_second) {
    pymr_logger *logger = heap->logger;
    pymr_entry_head head = {.channel = channel & 15};
    pymr_value first = {both->parts, words};
    pymr_value second = {both->parts + 1, words + PYMR_WORD * first.shape->words};
    char *at = with_room(logger, logger->next, sizeof head + FIXED_BYTES);
    if (!at)
        return 0;
    if (first.shape->code == PYMR_SHAPE_TUPLE &&
        first.shape->constant == logger->log->tuple_constant)
        at = put_tuple(heap, at + sizeof head, pymr_parts_of(first), channel, 0, in_first);
    else
        at = put(heap, at + sizeof head, first, channel, 0, in_first);
    if (!at)
        return 0;
    head.first_size = (uint32_t)((size_t)(at - logger->next) - sizeof head);
    if (!(at = put(heap, at, second, channel, 0, in_second)))
        return 0;
    head.second_size = ((size_t)(at - logger->next) - sizeof head - head.first_size) & 0xFFFFFFF;
    memcpy(logger->next, &head, sizeof head);
    logger->next = at;
    return 1;
}

int64_t pymr_log_pair(pymr_heap *heap, const pymr_shape *both, const void *words) {
    pymr_logger *logger = heap->logger;
    uint32_t in_key = 0;
    if (!add(heap, both, words, PYMR_LOG_PAIR, &in_key, &logger->in_values))
        return 0;
    logger->pairs++;
    logger->in_keys |= in_key;
    /* Filing any other key may raise, which would be after later effects had been committed. */
    return in_key < pymr_packed_bit(PYMR_PACKED_CONSTANT) || !logger->log->has_effects;
}

int64_t pymr_log_effect(pymr_heap *heap, const pymr_shape *both, const void *words,
                        int64_t channel) {
    uint32_t unused = 0;
    return add(heap, both, words, (pymr_channel)channel, &unused, &unused);
}

int64_t pymr_log_has_at_most_late(pymr_heap *heap, size_t count) {
    return heap->logger->late_count <= count;
}

/* ---- Items ---- */

/* TSan refuses fences. */
PYMR_INLINE void release(void) {
#ifndef THREAD_SANITIZER
    __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
}

int64_t pymr_log_start_item(pymr_logger *logger, size_t index) {
    const pymr_log *log = logger->log;
    logger->next = logger->item;
    logger->pairs = 0;
    logger->late_count = logger->late_words = 0;
    return __atomic_load_n(&log->bytes, __ATOMIC_RELAXED) <= log->budget || index < log->assured;
}

int64_t pymr_log_finish_item(pymr_heap *heap, size_t index) {
    pymr_logger *logger = heap->logger;
    if (logger->next == logger->item)
        return 1;
    int64_t late = 0;
    if (logger->late_count) {
        pymr_shape all = {.code = PYMR_SHAPE_TUPLE,
                          .constant = logger->log->tuple_constant,
                          .count = (int32_t)logger->late_count,
                          .parts = logger->late_shapes};
        if (!(late = pymr_keep(heap, &all, logger->late)))
            return 0;
        __atomic_fetch_add(&logger->log->bytes, heap->last_kept, __ATOMIC_RELAXED);
    }
    char *at = with_room(logger, logger->next, FIXED_BYTES);
    if (!at)
        return 0;
    memcpy(at, &late, sizeof late);
    /* The caller commits an item as soon as it sees its tag, even if it is being run again. */
    release();
    logger->log->items[index] =
        (pymr_logged){logger->item, (uint32_t)(at - logger->item), logger->pairs};
    release();
    logger->item = logger->next = at + sizeof late;
    return 1;
}

void pymr_log_open(pymr_heap *heap, pymr_logger *logger, pymr_log *log) {
    *logger = (pymr_logger){.log = log};
    if (heap)
        heap->logger = logger;
}

void pymr_log_close(pymr_heap *heap, pymr_logger *logger) {
    if (heap)
        heap->logger = NULL;
    retire(logger);
    free(logger->late_shapes);
    free(logger->late);
    __atomic_fetch_or(&logger->log->in_keys, logger->in_keys, __ATOMIC_RELAXED);
    __atomic_fetch_or(&logger->log->in_values, logger->in_values, __ATOMIC_RELAXED);
}

void pymr_log_free(pymr_log *log) {
    for (block *each; (each = log->blocks); free(each))
        log->blocks = each->older;
}
