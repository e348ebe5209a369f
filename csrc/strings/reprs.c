/* The repr() of a str or bytes, and the objects whose repr() is in progress. */
#include "formatting.h"
#include "unicode.h"

enum { LONGEST_ESCAPE = 10 };

static char *put_escape(char *at, uint32_t code) {
    *at++ = '\\';
    if (code == '\t' || code == '\n' || code == '\r') {
        *at = code == '\t' ? 't' : code == '\n' ? 'n' : 'r';
        return at + 1;
    }
    *at++ = code > 0xFFFF ? 'U' : code > 0xFF ? 'u' : 'x';
    for (int shift = code > 0xFFFF ? 28 : code > 0xFF ? 12 : 4; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[code >> shift & 15];
    return at;
}

bool pymr_write_quoted(pymr_writer *writer, pymr_str text, char type) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text);
    bool has_only_single = memchr(at, '\'', pymr_size(text)) && !memchr(at, '"', pymr_size(text));
    uint32_t quote = has_only_single ? '"' : '\'', mark = type == 'e' ? 0 : quote;
    if (type == 'b')
        pymr_write_code(writer, 'b');
    if (mark)
        pymr_write_code(writer, mark);
    while (at < end) {
        uint32_t code = type == 'b' ? (unsigned char)*at++ : pymr_decode(&at);
        bool is_plain = code < 0x80 && (!mark || (code >= ' ' && code < 0x7F));
        if (code >= 0x80 && type == 'r') {
            if (!pymr_traits(code))
                return false;
            is_plain = pymr_traits(code) & PYMR_IS_PRINTABLE;
        }
        if (mark && (code == mark || code == '\\'))
            pymr_write_code(writer, '\\');
        if (is_plain)
            pymr_write_code(writer, code);
        else if (pymr_reserve(writer, LONGEST_ESCAPE))
            writer->next = put_escape(writer->next, code);
    }
    if (mark)
        pymr_write_code(writer, mark);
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
