/* The log of effects. This is not part of the library's interface.
 *
 * Compiled code changes nothing outside its item. It logs what it would do, and the caller commits
 * the entries in item order. An item that bails out leaves none.
 */
#ifndef PYMR_LOG_H
#define PYMR_LOG_H

#include "values.h"

/* cdef: begin */

/* An entry has two values, and its channel says what to do with them. */
typedef enum {
    PYMR_LOG_PAIR,   /* a mapper's key and value */
    PYMR_LOG_APPEND, /* first.append(second) */
    PYMR_LOG_WRITE,  /* first.write(second), where that is ASCII and writes may be joined */
    PYMR_LOG_CALL    /* first[0](*second), where the rest of `first` are keywords and values */
} pymr_channel;

/* A packed value starts with a byte. Below these, it is the size of the str that follows. Up to
 * PYMR_PACKED_TUPLE they are plain: equal bytes are equal values, in any kernel. */
typedef enum {
    PYMR_PACKED_STR = 224, /* a uint32_t size and the bytes, as has the next */
    PYMR_PACKED_BYTES,
    PYMR_PACKED_NONE,
    PYMR_PACKED_INT, /* a word, as have the next three */
    PYMR_PACKED_UNSIGNED,
    PYMR_PACKED_FLOAT,
    PYMR_PACKED_BOOL,
    PYMR_PACKED_DATED,    /* a byte for its pymr_shape_code, and its count */
    PYMR_PACKED_ZONED,    /* the same, and a zone word that has no origin */
    PYMR_PACKED_TUPLE,    /* a uint32_t count, and that many values */
    PYMR_PACKED_CONSTANT, /* a word, as have the rest: an index into the constants */
    PYMR_PACKED_ORIGIN,   /* a PyObject * */
    PYMR_PACKED_KEPT,     /* from pymr_keep */
    PYMR_PACKED_LATE      /* an index into the item's late values */
} pymr_packed;

/* A late value may change after it is logged, so it is kept only when its item ends. */
typedef struct {
    const char *entries; /* followed by the kept tuple of late values, or by NULL */
    uint32_t size, pairs;
} pymr_logged;

/* For one batch. */
typedef struct {
    pymr_logged *items;                    /* zeros at first */
    int32_t tuple_constant, none_constant; /* their places among the constants */
    bool has_effects;                      /* whether any channel but that of pairs is in use */
    /* Once `bytes` is over `budget`, only the first `assured` items are started. */
    size_t budget, assured, bytes;
    /* A bit for each pymr_packed, counted from the first, at any depth in a key or a value. */
    uint32_t in_keys, in_values;
    struct pymr_log_block *blocks;
} pymr_log;

/* One thread's, for one call of a kernel. */
typedef struct pymr_logger {
    pymr_log *log;
    struct pymr_log_block *block;
    char *item, *next, *end;
    uint32_t pairs, in_keys, in_values;
    size_t late_count, late_words, late_room;
    pymr_shape *late_shapes;
    uint64_t *late;
} pymr_logger;

/* The heap may be NULL for these two. */
void pymr_log_open(pymr_heap *heap, pymr_logger *logger, pymr_log *log);
void pymr_log_close(pymr_heap *heap, pymr_logger *logger);
/* Drops whatever an unfinished item has logged. 0 if this one must be left pending. */
int64_t pymr_log_start_item(pymr_logger *logger, size_t index);
int64_t pymr_log_finish_item(pymr_heap *heap, size_t index);
/* `both` is the shape of a tuple of the entry's two values. */
int64_t pymr_log_pair(pymr_heap *heap, const pymr_shape *both, const void *words);
int64_t pymr_log_effect(pymr_heap *heap, const pymr_shape *both, const void *words,
                        int64_t channel);
/* A result is kept apart from the late values, so it must share no object with them. */
int64_t pymr_log_has_at_most_late(pymr_heap *heap, size_t count);
void pymr_log_free(pymr_log *log);

/* cdef: end */

/* An item that logs more bytes than this bails out. */
enum { PYMR_LONGEST_LOG = 1 << 27 };

/* Its two packed values follow it, and PYMR_SLACK bytes past them may be read. */
typedef struct {
    uint32_t first_size;
    uint32_t second_size : 28, channel : 4;
} pymr_entry_head;

static inline pymr_entry_head pymr_head_at(const char *entry) {
    pymr_entry_head head;
    memcpy(&head, entry, sizeof head);
    return head;
}

static inline uint32_t pymr_packed_bit(pymr_packed tag) { return 1u << (tag - PYMR_PACKED_STR); }

#endif
