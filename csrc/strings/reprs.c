/* The repr() of a str or bytes, and the objects whose repr() is in progress. */
#include "formatting.h"
#include "unicode.h"

enum { LONGEST_ESCAPE = 10 };

static char *put_escape(char *at, uint32_t code) {
    *at++ = '\\';
    if (code == '\t' || code == '\n' || code == '\r' || (code >= ' ' && code < 0x7F)) {
        *at = code == '\t' ? 't' : code == '\n' ? 'n' : code == '\r' ? 'r' : (char)code;
        return at + 1;
    }
    *at++ = code > 0xFFFF ? 'U' : code > 0xFF ? 'u' : 'x';
    for (int shift = code > 0xFFFF ? 28 : code > 0xFF ? 12 : 4; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[code >> shift & 15];
    return at;
}

/* The end of a run of printable ASCII that has no backslash and no such quote. */
static const char *skip_plain(const char *at, const char *end, unsigned char quote) {
    const uint64_t ones = 0x0101010101010101u;
    for (; at < end; at += PYMR_WORD) {
        uint64_t word = pymr_leading_bytes(at, PYMR_WORD);
        /* Borrows and carries reach only the bytes after the first that is found. */
        uint64_t found = word | (word + ones) | (word - ' ' * ones) |
                         ((word ^ quote * ones) - ones) | ((word ^ '\\' * ones) - ones);
        if ((found &= 0x80 * ones)) {
            at += __builtin_ctzll(found) / 8;
            break;
        }
    }
    return at < end ? at : end;
}

static bool write_special(pymr_writer *writer, uint32_t code, char type) {
    bool is_shown = code < 0x80 && type == 'e';
    if (code >= 0x80 && type == 'r') {
        if (!pymr_traits(code))
            return false;
        is_shown = pymr_traits(code) & PYMR_IS_PRINTABLE;
    }
    if (is_shown)
        pymr_write_code(writer, code);
    else if (pymr_reserve(writer, LONGEST_ESCAPE))
        writer->next = put_escape(writer->next, code);
    return true;
}

bool pymr_write_quoted(pymr_writer *writer, pymr_str text, char type) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text);
    const char *stop = skip_plain(at, end, '\'');
    bool has_only_single =
        stop < end && memchr(stop, '\'', (size_t)(end - stop)) && !memchr(at, '"', pymr_size(text));
    unsigned char quote = has_only_single ? '"' : '\'';
    if (type == 'b')
        pymr_write_code(writer, 'b');
    if (type != 'e')
        pymr_write_code(writer, quote);
    while (at < end) {
        if ((stop = skip_plain(stop > at ? stop : at, end, quote)) > at)
            pymr_write_bytes(writer, at, (size_t)(stop - at));
        if ((at = stop) < end && !write_special(writer, pymr_next(&at, type != 'b'), type))
            return false;
    }
    if (type != 'e')
        pymr_write_code(writer, quote);
    return true;
}

/* One that an exception leaves behind can only hand the item back. */
int64_t pymr_repr_enter(pymr_heap *heap, const pymr_object *object) {
    const void *identity = object->origin ? object->origin : object;
    for (int64_t i = 0; i < heap->repr_depth; i++)
        if (heap->in_repr[i] == identity)
            return 0;
    if (heap->repr_depth == PYMR_DEEPEST_REPR)
        return 0;
    heap->in_repr[heap->repr_depth] = identity;
    return ++heap->repr_depth;
}

int64_t pymr_repr_leave(pymr_heap *heap, int64_t depth) {
    heap->repr_depth = depth - 1;
    return 1;
}
