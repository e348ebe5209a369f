/* Finds the characters of a str among its bytes. */
#include "str.h"

enum { CODE_POINTS = 0x110000, WIDEST = 4 };

/* The bytes of a word that do not start a character each have their lowest bit set. */
static inline uint64_t continuations(uint64_t word) {
    return (word >> 7 & ~word >> 6) & 0x0101010101010101u;
}

static inline size_t sum_of_bytes(uint64_t word) { return word * 0x0101010101010101u >> 56; }

static size_t count_characters(const char *bytes, size_t size) {
    size_t count = size;
    for (size_t at = 0; at < size; at += PYMR_WORD)
        count -= sum_of_bytes(continuations(pymr_leading_bytes(bytes + at, size - at)));
    return count;
}

/* The start of the character that has `count` others between `at` and it. `end` stands for one. */
static const char *skip_characters(const char *at, const char *end, size_t count) {
    for (; count >= PYMR_WORD; at += PYMR_WORD)
        count -= count_characters(at, PYMR_WORD);
    for (; at < end && (pymr_continues(*at) || count--); at++)
        continue;
    return at;
}

/* A buffer that threads share is counted before they start, so this never writes to one. */
static void count_up_to(const pymr_buffer *known, size_t offset) {
    pymr_buffer *buffer = (pymr_buffer *)known;
    for (; buffer->counted <= offset / PYMR_COUNTED_BYTES; buffer->counted++) {
        size_t next = buffer->counted;
        buffer->counts[next] = 0;
        if (next) {
            const char *bytes = buffer->bytes + (next - 1) * PYMR_COUNTED_BYTES;
            buffer->counts[next] =
                buffer->counts[next - 1] + (uint32_t)count_characters(bytes, PYMR_COUNTED_BYTES);
        }
    }
}

static size_t characters_before(const pymr_buffer *buffer, size_t offset) {
    size_t rest = offset % PYMR_COUNTED_BYTES;
    count_up_to(buffer, offset);
    return buffer->counts[offset / PYMR_COUNTED_BYTES] +
           count_characters(buffer->bytes + offset - rest, rest);
}

void pymr_buffer_share(pymr_buffer *buffer, const char *bytes, size_t size, uint32_t *counts) {
    *buffer =
        (pymr_buffer){{&pymr_buffer_class, buffer}, bytes, .whole = UINT64_MAX, .counts = counts};
    if (counts)
        count_up_to(buffer, size);
}

int64_t pymr_str_index(pymr_heap *heap, pymr_str text, int64_t offset) {
    (void)heap;
    if (!pymr_is_wide(text))
        return offset;
    if (offset < PYMR_LEAST_COUNTED || !text.buffer->counts)
        return (int64_t)count_characters(pymr_bytes(text), (size_t)offset);
    size_t start = text.span >> 32;
    return (int64_t)(characters_before(text.buffer, start + (size_t)offset) -
                     characters_before(text.buffer, start));
}

int64_t pymr_str_length(pymr_heap *heap, pymr_str text) {
    return pymr_str_index(heap, text, (int64_t)pymr_size(text));
}

int64_t pymr_str_offset(pymr_heap *heap, pymr_str text, int64_t index) {
    (void)heap;
    if (!pymr_is_wide(text))
        return index;
    const pymr_buffer *buffer = text.buffer;
    const char *bytes = pymr_bytes(text), *end = bytes + pymr_size(text);
    if (index < PYMR_LEAST_COUNTED || !buffer->counts)
        return skip_characters(bytes, end, (size_t)index) - bytes;
    size_t start = text.span >> 32, stop = start + pymr_size(text);
    size_t wanted = characters_before(buffer, start) + (size_t)index;
    size_t low = (start + (size_t)index) / PYMR_COUNTED_BYTES;
    count_up_to(buffer, stop);
    for (size_t left = stop / PYMR_COUNTED_BYTES - low + 1; left > 1; left -= left / 2)
        low += buffer->counts[low + left / 2] <= wanted ? left / 2 : 0;
    const char *counted = buffer->bytes + low * PYMR_COUNTED_BYTES;
    return skip_characters(counted, end, wanted - buffer->counts[low]) - bytes;
}

int64_t pymr_str_code(pymr_heap *heap, pymr_str text, int64_t offset) {
    (void)heap;
    return pymr_decode(&(const char *){pymr_bytes(text) + offset});
}

int64_t pymr_str_width(pymr_heap *heap, pymr_str text, int64_t offset) {
    (void)heap;
    return (int64_t)pymr_width(pymr_bytes(text)[offset]);
}

/* Each is written when it is first wanted, so most pages are never touched. */
static uint32_t spellings[CODE_POINTS + PYMR_SLACK / WIDEST];

int64_t pymr_character_span(pymr_heap *heap, int64_t code) {
    (void)heap;
    uint32_t spelling = 0;
    int64_t width = pymr_encode((char *)&spelling, (uint32_t)code) - (char *)&spelling;
    if (__atomic_load_n(&spellings[code], __ATOMIC_ACQUIRE) != spelling)
        __atomic_store_n(&spellings[code], spelling, __ATOMIC_RELEASE);
    return code * WIDEST << 32 | (int64_t)(width > 1) << PYMR_WIDE_BIT | width;
}

const pymr_buffer *pymr_characters(void) {
    static const pymr_buffer characters = {
        {&pymr_buffer_class, spellings}, (const char *)spellings, .whole = UINT64_MAX};
    for (int64_t code = 0; code < 0x80; code++)
        pymr_character_span(NULL, code);
    return &characters;
}
