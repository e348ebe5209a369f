/* str and bytes in compiled code. This is not part of the library's interface.
 *
 * Both are views of a buffer, so a slice copies nothing. A str is UTF-8, in which a surrogate is
 * encoded like any other code point, as by "surrogatepass". So its bytes sort as it does.
 *
 * A function that kernels call takes the heap first. Only its first six words travel in registers,
 * so a third view is passed by address. A result whose buffer is NULL hands the item back.
 */
#ifndef PYMR_STR_H
#define PYMR_STR_H

#include "heap.h"

/* cdef: begin */

enum {
    /* So many bytes past the end of any view may be read. Past new room, they may be written. */
    PYMR_SLACK = 32,
    /* A span has its size in the bits below this one, and its offset in those above. The bit itself
     * says that a str may go beyond ASCII. It is never set for bytes. */
    PYMR_WIDE_BIT = 31
};

typedef struct {
    pymr_object object; /* `origin` is NULL only if an item made it */
    const char *bytes;
    /* The span of all that an item has written in it, or else the span that equals its origin. */
    uint64_t whole;
    /* The characters before every 64th byte, which make a long str quick to index; or NULL. */
    uint32_t *counts;
    uint32_t counted;  /* how many of those are known */
    uint32_t capacity; /* of one that an item made */
    /* The latest digest of a long view, and that xor its span. Threads may race to write them,
     * and then the two do not agree. */
    uint64_t digest, digested;
} pymr_buffer;

typedef struct {
    const pymr_buffer *buffer;
    uint64_t span;
} pymr_str;

/* For bytes that outlive the kernel's run, are followed by PYMR_SLACK more, and that many items may
 * view. If a long view may be wide, `counts` needs room for `size / 64 + 1`, and is filled here. */
void pymr_buffer_share(pymr_buffer *buffer, const char *bytes, size_t size, uint32_t *counts);

/* ---- Characters. An offset counts bytes and an index characters. Both are within the str. ---- */

int64_t pymr_str_length(pymr_heap *heap, pymr_str text);
int64_t pymr_str_offset(pymr_heap *heap, pymr_str text, int64_t index);
int64_t pymr_str_index(pymr_heap *heap, pymr_str text, int64_t offset);
/* Of the character at that offset: its code point, and the number of its bytes. */
int64_t pymr_str_code(pymr_heap *heap, pymr_str text, int64_t offset);
int64_t pymr_str_width(pymr_heap *heap, pymr_str text, int64_t offset);
/* The buffer that has every character, and a span in it. That of an ASCII code is at 4 * code. */
const pymr_buffer *pymr_characters(void);
int64_t pymr_character_span(pymr_heap *heap, int64_t code);

/* ---- Operators ---- */

/* -1, 0 or 1 */
int64_t pymr_str_order(pymr_heap *heap, pymr_str left, pymr_str right);
int64_t pymr_str_equal(pymr_heap *heap, pymr_str left, pymr_str right);
/* Adding to the latest sum again and again takes amortised constant time for each byte. */
pymr_str pymr_str_add(pymr_heap *heap, pymr_str left, pymr_str right);
pymr_str pymr_str_repeat(pymr_heap *heap, pymr_str text, int64_t times);
/* `count` characters, at `step` from each other, starting at that index. */
pymr_str pymr_str_stride(pymr_heap *heap, pymr_str text, int64_t first, int64_t count,
                         int64_t step);

/* Python's hash, given the two words of the process's key. */
int64_t pymr_str_hash(pymr_str text, const uint64_t *key);

/* As pymr_table_find and pymr_table_add, where every key is a str, or every key is bytes. */
int64_t pymr_table_find_str(pymr_heap *heap, const pymr_table *table, pymr_str key);
int64_t pymr_table_add_str(pymr_heap *heap, pymr_table *table, pymr_str key);

/* cdef: end */

#define PYMR_WIDE ((uint64_t)1 << PYMR_WIDE_BIT)
#define PYMR_LONGEST_STR (PYMR_WIDE - 1)
#define PYMR_NO_STR ((pymr_str){NULL, 0})

/* A shorter str is scanned instead of being looked up in `counts`. */
enum { PYMR_COUNTED_BYTES = 64, PYMR_LEAST_COUNTED = 128 };
enum { PYMR_LEAST_REMEMBERED = 512 };

extern const pymr_class pymr_buffer_class;

static inline pymr_str pymr_str_at(const void *words) {
    pymr_str text;
    memcpy(&text, words, sizeof text);
    return text;
}

static inline const char *pymr_bytes(pymr_str text) {
    return text.buffer->bytes + (text.span >> 32);
}

static inline size_t pymr_size(pymr_str text) { return text.span & PYMR_LONGEST_STR; }

static inline bool pymr_is_wide(pymr_str text) { return text.span & PYMR_WIDE; }

/* Its bytes from `start` to `stop`. */
static inline pymr_str pymr_view(pymr_str text, size_t start, size_t stop) {
    return (pymr_str){text.buffer, (text.span & ~PYMR_LONGEST_STR) + (start << 32) + stop - start};
}

/* The Python object that it equals, if it is the whole of one. */
static inline void *pymr_str_origin(pymr_str text) {
    return text.span == text.buffer->whole ? text.buffer->object.origin : NULL;
}

/* ---- Bytes, a word at a time ---- */

/* The first `size` bytes, or the first eight, and zeros above them. */
static inline uint64_t pymr_leading_bytes(const char *bytes, size_t size) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word & (((uint64_t)(size < PYMR_WORD) << (8 * size % 64)) - 1);
}

static inline bool pymr_same_bytes(const char *left, const char *right, size_t size) {
    if (size > PYMR_SLACK)
        return left == right || !memcmp(left, right, size);
    for (size_t at = 0; at < size; at += PYMR_WORD)
        if (pymr_leading_bytes(left + at, size - at) != pymr_leading_bytes(right + at, size - at))
            return false;
    return true;
}

static inline bool pymr_same_str(pymr_str left, pymr_str right) {
    return pymr_size(left) == pymr_size(right) &&
           pymr_same_bytes(pymr_bytes(left), pymr_bytes(right), pymr_size(left));
}

static inline uint64_t pymr_digest_bytes(pymr_str text) {
    const char *bytes = pymr_bytes(text);
    size_t size = pymr_size(text), at = 0;
    uint64_t state = size * 0x9E3779B97F4A7C15u;
    do {
        __extension__ unsigned __int128 product = state ^ pymr_leading_bytes(bytes + at, size - at);
        product *= 0xD1B54A32D192ED03u;
        state = (uint64_t)product ^ (uint64_t)(product >> 64);
    } while ((at += PYMR_WORD) < size);
    return state;
}

uint64_t pymr_remembered_digest(pymr_str text);

/* A hash for tables that is far quicker than Python's. */
static inline uint64_t pymr_str_digest(pymr_str text) {
    return pymr_size(text) < PYMR_LEAST_REMEMBERED ? pymr_digest_bytes(text)
                                                   : pymr_remembered_digest(text);
}

/* ---- UTF-8 ---- */

static inline bool pymr_continues(char byte) { return (byte & 0xC0) == 0x80; }

/* Of the character that starts with this byte. */
static inline size_t pymr_width(char first) {
    unsigned char byte = (unsigned char)first;
    return byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

/* Moves `*at` past the character. */
static inline uint32_t pymr_decode(const char **at) {
    size_t width = pymr_width(**at);
    uint32_t code = (unsigned char)*(*at)++;
    if (width > 1)
        for (code &= 0x7Fu >> width; --width;)
            code = code << 6 | (*(*at)++ & 0x3F);
    return code;
}

/* Gives the end of what it wrote. */
static inline char *pymr_encode(char *at, uint32_t code) {
    if (code < 0x80) {
        *at = (char)code;
        return at + 1;
    }
    unsigned width = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (unsigned i = width; --i; code >>= 6)
        at[i] = (char)(0x80 | (code & 0x3F));
    *at = (char)(0xFF00 >> width | code);
    return at + width;
}

/* ---- Making one ---- */

static inline size_t pymr_buffer_footprint(size_t capacity) {
    size_t counts = capacity < PYMR_LEAST_COUNTED ? 0 : capacity / PYMR_COUNTED_BYTES + 2;
    return sizeof(pymr_buffer) + capacity + PYMR_SLACK + counts * sizeof(uint32_t);
}

/* Room for that many bytes, at `pymr_room`. NULL at the limit on memory. */
pymr_buffer *pymr_buffer_new(pymr_heap *heap, size_t capacity);

static inline char *pymr_room(pymr_buffer *buffer) { return (char *)(buffer + 1); }

/* Once its first `size` bytes are written. They never change after that. */
static inline pymr_str pymr_buffer_seal(pymr_buffer *buffer, size_t size, bool is_wide) {
    return (pymr_str){buffer, buffer->whole = size | (is_wide ? PYMR_WIDE : 0)};
}

/* For text whose size is not known beforehand. After a failure, nothing more is written. */
typedef struct {
    pymr_heap *heap;
    pymr_buffer *buffer;
    char *next, *end;
    bool is_wide;
} pymr_writer;

pymr_writer pymr_writer_start(pymr_heap *heap, size_t expected);
bool pymr_writer_grow(pymr_writer *writer, size_t more);

/* Room for that many bytes at `next`. */
static inline bool pymr_reserve(pymr_writer *writer, size_t more) {
    return more < (size_t)(writer->end - writer->next) || pymr_writer_grow(writer, more);
}

static inline void pymr_write_bytes(pymr_writer *writer, const char *bytes, size_t size) {
    if (pymr_reserve(writer, size))
        writer->next = (char *)memcpy(writer->next, bytes, size) + size;
}

/* From a view into room. A copy of a fixed size needs no call. */
static inline char *pymr_put(char *at, pymr_str text) {
    if (pymr_size(text) <= PYMR_SLACK) {
        /* The two may overlap, and memmove would be a call. */
        char held[PYMR_SLACK];
        memcpy(held, pymr_bytes(text), PYMR_SLACK);
        memcpy(at, held, PYMR_SLACK);
    } else {
        memcpy(at, pymr_bytes(text), pymr_size(text));
    }
    return at + pymr_size(text);
}

static inline void pymr_write(pymr_writer *writer, pymr_str text) {
    writer->is_wide |= pymr_is_wide(text);
    if (pymr_reserve(writer, pymr_size(text)))
        writer->next = pymr_put(writer->next, text);
}

static inline void pymr_write_code(pymr_writer *writer, uint32_t code) {
    writer->is_wide |= code >= 0x80;
    if (pymr_reserve(writer, 4))
        writer->next = pymr_encode(writer->next, code);
}

static inline pymr_str pymr_written(const pymr_writer *writer) {
    if (!writer->buffer)
        return PYMR_NO_STR;
    size_t size = (size_t)(writer->next - pymr_room(writer->buffer));
    return pymr_buffer_seal(writer->buffer, size, writer->is_wide);
}

#endif
