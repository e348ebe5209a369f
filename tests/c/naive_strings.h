/* The methods of bytes, checked against loops over single bytes. A test and a fuzzer share them. */
#ifndef NAIVE_STRINGS_H
#define NAIVE_STRINGS_H

#include <stdlib.h>

#include "strings/codecs.h"
#include "strings/methods.h"

static const pymr_shape naive_shapes[] = {{PYMR_SHAPE_BYTES, .words = 2, .tag = 1},
                                          {PYMR_SHAPE_STR, .words = 2, .tag = 1}};
static const pymr_slot naive_slots[] = {{.size = 16, .count = 1, .variants = naive_shapes},
                                        {.size = 16, .count = 1, .variants = naive_shapes + 1}};
static const pymr_class naive_lists[] = {
    {PYMR_CLASS_LIST, .size = 16, .count = 1, .slots = naive_slots},
    {PYMR_CLASS_LIST, .size = 16, .count = 1, .slots = naive_slots + 1}};

static pymr_list *new_pieces(pymr_heap *heap, bool is_bytes) {
    return (pymr_list *)pymr_new(heap, &naive_lists[!is_bytes]);
}

/* In memory of its own, so that a sanitizer sees any read beyond the slack. */
static pymr_str isolated(const void *bytes, size_t size, bool is_wide) {
    pymr_buffer *buffer = malloc(sizeof *buffer + size + PYMR_SLACK);
    memset((char *)memcpy(pymr_room(buffer), bytes, size) + size, 'a', PYMR_SLACK);
    pymr_buffer_share(buffer, pymr_room(buffer), size, NULL);
    return (pymr_str){buffer, size | (is_wide ? PYMR_WIDE : 0)};
}

static bool is_piece(const pymr_list *list, int64_t index, pymr_str text, size_t start,
                     size_t stop) {
    return index < list->length &&
           pymr_str_at(list->items + 16 * index).span == pymr_view(text, start, stop).span;
}

static bool searches_naively(pymr_heap *heap, pymr_str text, pymr_str part) {
    pymr_list *pieces = new_pieces(heap, true), *backward = new_pieces(heap, true);
    if (!pymr_str_split(heap, pieces, text, part, -1, true) ||
        !pymr_str_rsplit(heap, backward, text, part, -1, true))
        return false;
    int64_t first = -1, last = -1, count = 0;
    size_t start = 0;
    for (size_t at = 0; at + pymr_size(part) <= pymr_size(text); at++) {
        if (memcmp(pymr_bytes(text) + at, pymr_bytes(part), pymr_size(part)))
            continue;
        last = (int64_t)at;
        first = first < 0 ? last : first;
        if (at < start)
            continue;
        if (!is_piece(pieces, count++, text, start, at))
            return false;
        start = at + pymr_size(part);
    }
    pymr_str by = pymr_view(text, 0, pymr_size(text) % 5);
    return pymr_str_find(heap, text, part) == first && pymr_str_rfind(heap, text, part) == last &&
           pymr_str_count(heap, text, part) == count && pieces->length == count + 1 &&
           pymr_same_str(pymr_str_join(heap, part, backward, true), text) &&
           pymr_same_str(pymr_str_join(heap, by, pieces, true),
                         pymr_str_replace(heap, text, part, &by, -1));
}

static bool splits_naively(pymr_heap *heap, pymr_str text, bool is_bytes) {
    pymr_list *words = new_pieces(heap, is_bytes), *backward = new_pieces(heap, is_bytes);
    pymr_list *lines = new_pieces(heap, is_bytes);
    if (!pymr_str_split_words(heap, words, text, -1, is_bytes) ||
        !pymr_str_rsplit_words(heap, backward, text, INT64_MAX, is_bytes) ||
        !pymr_str_splitlines(heap, lines, text, true, is_bytes))
        return false;
    const char *bytes = pymr_bytes(text), *at = bytes;
    size_t start = 0, first = 0, last = 0;
    int64_t count = 0;
    for (size_t stop = 0; stop <= pymr_size(text); stop = (size_t)(at - bytes)) {
        uint32_t code = stop < pymr_size(text) ? pymr_next(&at, !is_bytes) : (at++, (uint32_t)' ');
        if (!(is_bytes ? pymr_is_byte_space(code) : pymr_is_space(code)))
            continue;
        if (start < stop) {
            if (!is_piece(words, count, text, start, stop) ||
                !is_piece(backward, count, text, start, stop))
                return false;
            first = count++ ? first : start;
            last = stop;
        }
        start = (size_t)(at - bytes);
    }
    return words->length == count && backward->length == count &&
           pymr_same_str(pymr_str_join(heap, pymr_view(text, 0, 0), lines, is_bytes), text) &&
           pymr_same_str(pymr_str_strip_spaces(heap, text, PYMR_BOTH, is_bytes),
                         pymr_view(text, first, last));
}

static bool changes_bytes_naively(pymr_heap *heap, pymr_str data) {
    const char *lower = pymr_bytes(pymr_str_recase(heap, data, PYMR_TO_LOWER));
    const char *title = pymr_bytes(pymr_str_recase(heap, data, PYMR_TO_TITLE));
    uint32_t crc = UINT32_MAX;
    bool follows_a_letter = false;
    for (size_t at = 0; at < pymr_size(data); at++) {
        char byte = pymr_bytes(data)[at];
        bool is_letter = (byte | 32) >= 'a' && (byte | 32) <= 'z';
        if (lower[at] != (is_letter ? byte | 32 : byte) ||
            title[at] != (is_letter && !follows_a_letter ? byte & ~32 : lower[at]))
            return false;
        follows_a_letter = is_letter;
        crc ^= (uint8_t)byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xEDB88320u : crc >> 1;
    }
    return pymr_crc32(heap, data, 0) == ~crc &&
           pymr_same_str(pymr_bytes_fromhex(heap, pymr_bytes_hex(heap, data, ' '), true), data) &&
           pymr_same_str(pymr_base64_decode(heap, pymr_base64_encode(heap, data, true), false),
                         data);
}

/* The first `cut` bytes are a part to look for in the others. */
static bool agrees_with_naive_methods(const char *bytes, size_t size, size_t cut) {
    pymr_heap *heap = pymr_heap_open();
    pymr_heap_reset(heap);
    pymr_str part = isolated(bytes, cut, false), data = isolated(bytes + cut, size - cut, false);
    pymr_str decoded = pymr_bytes_decode(heap, data, PYMR_UTF_8, PYMR_ERRORS_SURROGATEESCAPE);
    pymr_str text = isolated(pymr_bytes(decoded), pymr_size(decoded), pymr_is_wide(decoded));
    bool agrees =
        (!cut || searches_naively(heap, data, part)) && splits_naively(heap, data, true) &&
        splits_naively(heap, text, false) && changes_bytes_naively(heap, data) &&
        pymr_same_str(pymr_str_encode(heap, text, PYMR_UTF_8, PYMR_ERRORS_SURROGATEESCAPE), data);
    free((void *)part.buffer);
    free((void *)data.buffer);
    free((void *)text.buffer);
    pymr_heap_close(heap);
    return agrees;
}

#endif
