/* str.encode and bytes.decode, for UTF-8, ASCII and Latin-1. */
#include <stdio.h>

#include "codecs.h"
#include "lanes.h"

enum { REPLACEMENT = 0xFFFD, SURROGATES = 0xD800, ESCAPED_BYTES = 0xDC00, LONGEST_ESCAPE = 11 };

/* The first byte from `lowest` to `highest`, or the end. */
PYMR_INLINE const char *skip_to(const char *at, const char *end, uint8_t lowest, uint8_t highest) {
    for (; at < end; at += PYMR_LANES) {
        uint64_t mask = pymr_mask(pymr_lanes_within(pymr_load(at), lowest, highest));
        if (mask & pymr_low_bits((size_t)(end - at)))
            return at + pymr_lowest(mask);
    }
    return end;
}

PYMR_INLINE void copy(pymr_writer *writer, pymr_str text, const char *start, const char *stop) {
    const char *bytes = pymr_bytes(text);
    if (pymr_reserve(writer, (size_t)(stop - start)))
        writer->next = pymr_put(writer->next,
                                pymr_view(text, (size_t)(start - bytes), (size_t)(stop - bytes)));
}

static void write_byte(pymr_writer *writer, uint32_t byte) {
    if (pymr_reserve(writer, 1))
        *writer->next++ = (char)byte;
}

static void write_escape(pymr_writer *writer, uint32_t code) {
    int digits = code < 0x100 ? 2 : code < 0x10000 ? 4 : 8;
    write_byte(writer, '\\');
    write_byte(writer, digits == 2 ? 'x' : digits == 4 ? 'u' : 'U');
    while (digits--)
        write_byte(writer, (uint32_t)"0123456789abcdef"[code >> 4 * digits & 15]);
}

/* Whether the handler has a way. */
static bool encode_otherwise(pymr_writer *writer, uint32_t code, int64_t errors) {
    char reference[2 * LONGEST_ESCAPE];
    if (errors == PYMR_ERRORS_REPLACE)
        write_byte(writer, '?');
    else if (errors == PYMR_ERRORS_SURROGATEESCAPE && code - (ESCAPED_BYTES + 0x80) < 0x80)
        write_byte(writer, code - ESCAPED_BYTES);
    else if (errors == PYMR_ERRORS_BACKSLASHREPLACE)
        write_escape(writer, code);
    else if (errors == PYMR_ERRORS_XMLCHARREFREPLACE)
        pymr_write_bytes(writer, reference,
                         (size_t)snprintf(reference, sizeof reference, "&#%u;", code));
    else
        return errors == PYMR_ERRORS_IGNORE;
    return true;
}

/* Even equal bytes are copied: a view of the whole text would be taken for its origin. */
pymr_str pymr_str_encode(pymr_heap *heap, pymr_str text, int64_t encoding, int64_t errors) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text), *pending = at;
    pymr_writer writer = pymr_writer_start(heap, pymr_size(text) + 1);
    bool is_utf8 = encoding == PYMR_UTF_8;
    while (pymr_is_wide(text) &&
           (at = is_utf8 ? skip_to(at, end, 0xED, 0xED) : skip_to(at, end, 0x80, 0xFF)) < end) {
        const char *start = at;
        uint32_t code = pymr_decode(&at);
        if (is_utf8 && (code < SURROGATES || errors == PYMR_ERRORS_SURROGATEPASS))
            continue;
        copy(&writer, text, pending, start);
        pending = at;
        if (!is_utf8 && code < encoding)
            write_byte(&writer, code);
        else if (!encode_otherwise(&writer, code, errors))
            return pymr_refusal();
    }
    copy(&writer, text, pending, end);
    return pymr_written(&writer);
}

/* How many bytes are a character or the start of one; 1 if the first starts none. */
static size_t valid_start(const char *at, const char *end, bool allows_surrogates) {
    unsigned first = (unsigned char)*at;
    unsigned lowest = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
    unsigned highest = first == 0xED && !allows_surrogates ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
    size_t size = 1, width = first < 0xC2 || first > 0xF4 ? 1 : pymr_width(*at);
    for (; size < width && at + size < end; size++, lowest = 0x80, highest = 0xBF)
        if ((unsigned char)at[size] - lowest > highest - lowest)
            break;
    return size;
}

static bool decode_otherwise(pymr_writer *writer, const char *bad, size_t size, int64_t errors) {
    if (errors == PYMR_ERRORS_REPLACE)
        pymr_write_code(writer, REPLACEMENT);
    for (size_t i = 0; i < size; i++)
        if (errors == PYMR_ERRORS_SURROGATEESCAPE)
            pymr_write_code(writer, ESCAPED_BYTES + (uint32_t)(unsigned char)bad[i]);
        else if (errors == PYMR_ERRORS_BACKSLASHREPLACE)
            write_escape(writer, (unsigned char)bad[i]);
    return errors != PYMR_ERRORS_STRICT && errors != PYMR_ERRORS_SURROGATEPASS;
}

pymr_str pymr_bytes_decode(pymr_heap *heap, pymr_str data, int64_t encoding, int64_t errors) {
    const char *at = pymr_bytes(data), *end = at + pymr_size(data), *pending = at;
    pymr_writer writer = pymr_writer_start(heap, pymr_size(data) + 1);
    for (size_t size; (at = at < end && *at & 0x80 ? at : skip_to(at, end, 0x80, 0xFF)) < end;
         at += size) {
        size =
            encoding == PYMR_UTF_8 ? valid_start(at, end, errors == PYMR_ERRORS_SURROGATEPASS) : 1;
        if (size == pymr_width(*at)) {
            writer.is_wide = true;
            continue;
        }
        copy(&writer, data, pending, at);
        pending = at + size;
        if (encoding == PYMR_LATIN_1)
            pymr_write_code(&writer, (unsigned char)*at);
        else if (!decode_otherwise(&writer, at, size, errors))
            return pymr_refusal();
    }
    copy(&writer, data, pending, end);
    return pymr_written(&writer);
}
