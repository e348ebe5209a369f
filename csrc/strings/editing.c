/* Strips, joins, replaces and pads. */
#include "lanes.h"
#include "methods.h"

static bool is_among(const char *at, const char *after, pymr_str unwanted) {
    const char *bytes = pymr_bytes(unwanted);
    size_t size = pymr_size(unwanted), width = (size_t)(after - at);
    for (size_t done = 0; done < size; done += PYMR_LANES) {
        uint64_t mask = pymr_mask(pymr_lanes_equal(pymr_load(bytes + done), *at));
        for (mask &= pymr_low_bits(size - done); mask; mask &= mask - 1)
            if (pymr_same_bytes(bytes + done + pymr_lowest(mask), at, width))
                return true;
    }
    return false;
}

/* Without `unwanted`, it strips spaces. */
PYMR_INLINE bool is_stripped(uint32_t code, const char *at, const char *after,
                             const pymr_str *unwanted, bool is_bytes) {
    if (unwanted)
        return is_among(at, after, *unwanted);
    return is_bytes ? pymr_is_byte_space(code) : pymr_is_space(code);
}

PYMR_INLINE pymr_str strip(pymr_str text, const pymr_str *unwanted, int64_t sides, bool is_bytes) {
    const char *bytes = pymr_bytes(text), *start = bytes, *stop = bytes + pymr_size(text);
    for (const char *at = start; sides & PYMR_LEFT && start < stop; start = at) {
        uint32_t code = pymr_next(&at, pymr_is_wide(text));
        if (!is_stripped(code, start, at, unwanted, is_bytes))
            break;
    }
    for (const char *at = stop; sides & PYMR_RIGHT && start < stop; stop = at) {
        uint32_t code = pymr_previous(&at, pymr_is_wide(text));
        if (!is_stripped(code, at, stop, unwanted, is_bytes))
            break;
    }
    return pymr_view(text, (size_t)(start - bytes), (size_t)(stop - bytes));
}

pymr_str pymr_str_strip_spaces(pymr_heap *heap, pymr_str text, int64_t sides, int64_t is_bytes) {
    (void)heap;
    return is_bytes ? strip(text, NULL, sides, true) : strip(text, NULL, sides, false);
}

/* Where a character is a byte and `unwanted` fits in the lanes, one comparison tests it. */
static pymr_str strip_by_lanes(pymr_str text, pymr_str unwanted, int64_t sides) {
    pymr_lanes lanes = pymr_load(pymr_bytes(unwanted));
    uint64_t used = pymr_low_bits(pymr_size(unwanted));
    const char *bytes = pymr_bytes(text);
    size_t start = 0, stop = pymr_size(text);
    if (sides & PYMR_LEFT)
        while (start < stop && pymr_mask(pymr_lanes_equal(lanes, bytes[start])) & used)
            start++;
    if (sides & PYMR_RIGHT)
        while (start < stop && pymr_mask(pymr_lanes_equal(lanes, bytes[stop - 1])) & used)
            stop--;
    return pymr_view(text, start, stop);
}

pymr_str pymr_str_strip(pymr_heap *heap, pymr_str text, pymr_str unwanted, int64_t sides) {
    (void)heap;
    if (!pymr_is_wide(text) && pymr_size(unwanted) <= PYMR_LANES)
        return strip_by_lanes(text, unwanted, sides);
    return strip(text, &unwanted, sides, false);
}

pymr_str pymr_str_join(pymr_heap *heap, pymr_str separator, const pymr_list *list,
                       int64_t is_bytes) {
    if (!list->length)
        return pymr_view(separator, 0, 0);
    pymr_text_layout layout = pymr_text_layout_of(list, is_bytes);
    if (layout.tag < 0)
        return PYMR_NO_STR;
    size_t count = (size_t)list->length, size = (count - 1) * pymr_size(separator);
    uint64_t spans = separator.span;
    for (size_t i = 0; i < count; i++) {
        const char *item = list->items + i * layout.stride;
        if (layout.tag && memcmp(item, &layout.tag, sizeof layout.tag))
            return PYMR_NO_STR;
        pymr_str piece = pymr_str_at(item + layout.skip);
        size += pymr_size(piece);
        spans |= piece.span;
    }
    const char *pieces = list->items + layout.skip;
    if (count == 1)
        return pymr_str_at(pieces);
    pymr_buffer *buffer = pymr_buffer_new(heap, size);
    if (!buffer)
        return PYMR_NO_STR;
    char *at = pymr_put(pymr_room(buffer), pymr_str_at(pieces));
    for (size_t i = 1; i < count; i++) {
        if (pymr_size(separator))
            at = pymr_put(at, separator);
        at = pymr_put(at, pymr_str_at(pieces + i * layout.stride));
    }
    return pymr_buffer_seal(buffer, size, spans & PYMR_WIDE);
}

static pymr_str swap_byte(pymr_heap *heap, pymr_str text, char old, char by) {
    pymr_buffer *buffer = pymr_buffer_new(heap, pymr_size(text));
    if (!buffer)
        return PYMR_NO_STR;
    const char *bytes = pymr_bytes(text);
    for (size_t at = 0; at < pymr_size(text); at += PYMR_LANES) {
        pymr_lanes lanes = pymr_load(bytes + at);
        lanes ^= pymr_lanes_equal(lanes, old) & (uint8_t)(old ^ by);
        memcpy(pymr_room(buffer) + at, &lanes, sizeof lanes);
    }
    return pymr_buffer_seal(buffer, pymr_size(text), pymr_is_wide(text));
}

/* Of the next match, after one that ended where `rest` starts. */
static int64_t find_again(pymr_heap *heap, pymr_str rest, pymr_str old) {
    if (pymr_size(old))
        return pymr_str_find(heap, rest, old);
    if (!pymr_size(rest))
        return -1;
    return pymr_is_wide(rest) ? (int64_t)pymr_width(*pymr_bytes(rest)) : 1;
}

pymr_str pymr_str_replace(pymr_heap *heap, pymr_str text, pymr_str old, const pymr_str *by,
                          int64_t limit) {
    int64_t found = limit ? pymr_str_find(heap, text, old) : -1;
    if (found < 0)
        return text;
    if (pymr_size(old) == 1 && pymr_size(*by) == 1 && limit < 0)
        return swap_byte(heap, text, *pymr_bytes(old), *pymr_bytes(*by));
    size_t growth = pymr_size(*by) > pymr_size(old) ? pymr_size(*by) - pymr_size(old) : 0;
    pymr_writer writer = pymr_writer_start(heap, pymr_size(text) + 4 * growth);
    for (uint64_t left = (uint64_t)limit; found >= 0 && writer.buffer;) {
        pymr_write(&writer, pymr_view(text, 0, (size_t)found));
        pymr_write(&writer, *by);
        text = pymr_rest(text, (size_t)found + pymr_size(old));
        found = --left ? find_again(heap, text, old) : -1;
    }
    pymr_write(&writer, text);
    return pymr_written(&writer);
}

/* `fill` is the bytes of one character. */
static char *put_copies(char *at, const char *fill, size_t width, size_t count) {
    if (width == 1)
        return (char *)memset(at, *fill, count) + count;
    for (; count; count--, at += width)
        memcpy(at, fill, width);
    return at;
}

pymr_str pymr_str_pad(pymr_heap *heap, pymr_str text, pymr_str fill, int64_t width, int64_t sides) {
    int64_t length = pymr_str_length(heap, text);
    if (width <= length)
        return text;
    size_t margin = (size_t)(width - length), unit = pymr_size(fill);
    size_t left = sides == PYMR_BOTH   ? margin / 2 + (margin & (size_t)width & 1)
                  : sides == PYMR_LEFT ? margin
                                       : 0;
    size_t size = pymr_size(text) + margin * unit;
    pymr_buffer *buffer = margin > PYMR_MOST_BYTES ? NULL : pymr_buffer_new(heap, size);
    if (!buffer)
        return PYMR_NO_STR;
    char *at = pymr_put(put_copies(pymr_room(buffer), pymr_bytes(fill), unit, left), text);
    put_copies(at, pymr_bytes(fill), unit, margin - left);
    return pymr_buffer_seal(buffer, size, pymr_is_wide(text) || pymr_is_wide(fill));
}

pymr_str pymr_str_zfill(pymr_heap *heap, pymr_str text, int64_t width) {
    int64_t length = pymr_str_length(heap, text);
    if (width <= length)
        return text;
    size_t zeros = (size_t)(width - length);
    pymr_buffer *buffer = pymr_buffer_new(heap, pymr_size(text) + zeros);
    if (!buffer)
        return PYMR_NO_STR;
    size_t sign = length && (*pymr_bytes(text) == '-' || *pymr_bytes(text) == '+');
    char *at = pymr_put(pymr_room(buffer), pymr_view(text, 0, sign));
    pymr_put(put_copies(at, "0", 1, zeros), pymr_rest(text, sign));
    return pymr_buffer_seal(buffer, pymr_size(text) + zeros, pymr_is_wide(text));
}

pymr_str pymr_str_expandtabs(pymr_heap *heap, pymr_str text, int64_t tab_size) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text);
    if (!memchr(at, '\t', pymr_size(text)))
        return text;
    pymr_writer writer = pymr_writer_start(heap, pymr_size(text) + PYMR_SLACK);
    writer.is_wide = pymr_is_wide(text);
    for (size_t column = 0; at < end && writer.buffer; at++) {
        if (*at != '\t') {
            pymr_write_bytes(&writer, at, 1);
            column += !(writer.is_wide && pymr_continues(*at));
            column = *at == '\n' || *at == '\r' ? 0 : column;
        } else if (tab_size > 0) {
            size_t spaces = (size_t)tab_size - column % (size_t)tab_size;
            if (pymr_reserve(&writer, spaces))
                writer.next = put_copies(writer.next, " ", 1, spaces);
            column = 0;
        }
    }
    return pymr_written(&writer);
}
