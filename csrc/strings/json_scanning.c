/* JSON as Python reads it. The zero after the text fits no rule, so nothing else tests for the end.
 * A function that passes over something gives what follows it, or NULL if it is malformed. */
#include "../runtime/values.h"
#include "json.h"
#include "lanes.h"

/* Python's limit on the digits of an int cannot be set lower. */
enum { MOST_DIGITS = 640 };

PYMR_INLINE bool is_digit(char byte) { return (unsigned char)(byte - '0') < 10; }

/* Branches let the processor run ahead, where arithmetic on the bytes would make it wait. */
PYMR_INLINE const char *past_spaces(const char *at) {
    if (*at == ' ')
        at++;
    while (__builtin_expect((unsigned char)*at <= ' ', 0) &&
           (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* The four hex digits there, or -1. */
static int32_t code_unit(const char *at) {
    int32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        int letter = (at[i] | 0x20) - 'a';
        if (!is_digit(at[i]) && (letter < 0 || letter > 5))
            return -1;
        unit = unit << 4 | (is_digit(at[i]) ? at[i] - '0' : letter + 10);
    }
    return unit;
}

/* What each letter means after a backslash. */
static const char escapes[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                  ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

/* A bit for each of the next bytes that cannot stand for itself in a string. */
PYMR_INLINE uint64_t stops_at(const char *at) {
    pymr_lanes lanes = pymr_load(at);
    /* Flipping this bit brings the quote next to the control characters. */
    return pymr_mask(pymr_lanes_within(lanes ^ 2, 0, ' ') | pymr_lanes_equal(lanes, '\\'));
}

PYMR_INLINE const char *past_plain_text(const char *at) {
    uint64_t stops;
    while (!(stops = stops_at(at)))
        at += PYMR_LANES;
    return at + pymr_lowest(stops);
}

/* Each string starts where the last one ended, so the scan is as slow as one search is long. With
 * the stops marked beforehand, that is a few cycles. */
typedef struct {
    const char *text, *stops;
} marked_text;

PYMR_INLINE marked_text marked(const char *text, size_t size, char *stops) {
    size_t at = 0;
    for (; at <= size; at += 2 * PYMR_LANES) {
        uint32_t bits = (uint32_t)(stops_at(text + at) | stops_at(text + at + PYMR_LANES) << 16);
        memcpy(stops + at / 8, &bits, sizeof bits);
    }
    memset(stops + at / 8, 0, PYMR_WORD);
    return (marked_text){text, stops};
}

PYMR_INLINE size_t next_stop(marked_text source, size_t offset) {
    uint64_t bits;
    while (!(bits = pymr_word(source.stops + offset / 8) >> offset % 8))
        offset = offset / 8 * 8 + 64;
    return offset + pymr_lowest(bits);
}

/* Up to the closing quote. */
static __attribute__((noinline)) const char *past_escaped_text(const char *at) {
    while (*at == '\\') {
        if (at[1] == 'u' ? code_unit(at + 2) < 0 : !escapes[(unsigned char)at[1]])
            return NULL;
        at = past_plain_text(at + (at[1] == 'u' ? 6 : 2));
    }
    return *at == '"' ? at : NULL;
}

PYMR_INLINE const char *past_string(marked_text source, const char *at, pymr_json_extent *extent) {
    size_t start = (size_t)(at + 1 - source.text), stop = next_stop(source, start);
    *extent = (pymr_json_extent){(uint32_t)start, (uint32_t)(stop - start)};
    if (__builtin_expect(source.text[stop] == '"', 1))
        return source.text + stop + 1;
    if (!(at = past_escaped_text(source.text + stop)))
        return NULL;
    extent->size = (uint32_t)(at - (source.text + start)) | PYMR_JSON_ESCAPED;
    return at + 1;
}

PYMR_INLINE const char *past_digits(const char *at) {
    const uint64_t ones = 0x0101010101010101u;
    if (!is_digit(*at))
        return NULL;
    for (;; at += PYMR_WORD) {
        /* A carry spoils only the bytes after the first that is no digit. */
        uint64_t values = pymr_word(at) ^ ones * '0';
        uint64_t others = ((values + ones * (0x80 - 10)) | values) & ones * 0x80;
        if (others)
            return at + pymr_lowest(others) / 8;
    }
}

PYMR_INLINE const char *past_word(const char *at, const char *word) {
    return memcmp(at, word, strlen(word)) ? NULL : at + strlen(word);
}

PYMR_INLINE const char *past_number(const char *at, pymr_json_kind *kind) {
    *kind = PYMR_JSON_FLOAT;
    if (__builtin_expect(!is_digit(*at), 0)) {
        if (*at == 'N')
            return past_word(at, "NaN");
        if (!is_digit(*(at += *at == '-')))
            return past_word(at, "Infinity");
    }
    at = *at == '0' ? at + 1 : past_digits(at);
    /* Without its digits, a point or an exponent is left over, to be refused as what follows. */
    const char *whole = at, *end;
    if (*at == '.' && (end = past_digits(at + 1)))
        at = end;
    if ((*at | 0x20) == 'e' && (end = past_digits(at + 1 + (at[1] == '+' || at[1] == '-'))))
        at = end;
    if (at == whole)
        *kind = PYMR_JSON_INT;
    return at;
}

PYMR_INLINE const char *past_bare_value(const char *at, pymr_json_kind *kind) {
    if (*at < 'f')
        return past_number(at, kind);
    *kind = *at == 'n' ? PYMR_JSON_NULL : *at == 't' ? PYMR_JSON_TRUE : PYMR_JSON_FALSE;
    return *at == 'n'   ? past_word(at, "null")
           : *at == 't' ? past_word(at, "true")
                        : past_word(at, "false");
}

PYMR_INLINE const char *past_key(marked_text source, const char *at, pymr_json_extent *key) {
    if (*at != '"' || !(at = past_string(source, at, key)))
        return NULL;
    if (__builtin_expect(*at != ':', 0) && *(at = past_spaces(at)) != ':')
        return NULL;
    return past_spaces(at + 1);
}

pymr_json_verdict pymr_json_scan(const char *text, size_t size, pymr_json_token *tokens,
                                 size_t capacity, char *scratch) {
    marked_text source = marked(text, size, scratch);
    uint32_t open[PYMR_JSON_DEEPEST], depth = 0, place = 1, previous = 0;
    bool is_in_a_dict = false;
    for (const char *at = past_spaces(text);;) {
        if (place >= capacity)
            return PYMR_JSON_OUT_OF_ROOM;
        pymr_json_token *token = &tokens[place];
        if (is_in_a_dict && !(at = past_key(source, at, &token->key)))
            return PYMR_JSON_MALFORMED;
        token->previous = previous;
        previous = place++;
        pymr_json_kind kind = PYMR_JSON_STR;
        const char *start = at;
        if (*at == '"') {
            at = past_string(source, at, &token->text);
        } else if ((*at | 0x20) == '{') {
            if (depth == PYMR_JSON_DEEPEST)
                return PYMR_JSON_UNDECIDED;
            is_in_a_dict = *at == '{';
            token->kind = is_in_a_dict ? PYMR_JSON_DICT : PYMR_JSON_LIST;
            token->built = 0;
            open[depth++] = previous;
            previous = 0;
            if ((*(at = past_spaces(at + 1)) | 0x20) != '}')
                continue;
            goto close;
        } else if ((at = past_bare_value(at, &kind))) {
            token->text = (pymr_json_extent){(uint32_t)(start - text), (uint32_t)(at - start)};
            if (at - start > MOST_DIGITS)
                return PYMR_JSON_UNDECIDED;
        }
        if (!at)
            return PYMR_JSON_MALFORMED;
        token->kind = kind & 7;
        token->built = 0;
        while (*at != ',' && *(at = past_spaces(at)) != ',') {
            if (!depth)
                return at == text + size ? PYMR_JSON_VALID : PYMR_JSON_MALFORMED;
        close:
            if (*at++ != (is_in_a_dict ? '}' : ']'))
                return PYMR_JSON_MALFORMED;
            token = &tokens[open[--depth]];
            token->members.last = previous;
            token->members.end = place;
            previous = open[depth];
            is_in_a_dict = depth && tokens[open[depth - 1]].kind == PYMR_JSON_DICT;
        }
        if (!depth)
            return PYMR_JSON_MALFORMED;
        at = past_spaces(at + 1);
    }
}

pymr_str pymr_json_unescape(pymr_heap *heap, pymr_str text) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text);
    pymr_buffer *buffer = pymr_buffer_new(heap, pymr_size(text));
    if (!buffer)
        return PYMR_NO_STR;
    char *next = pymr_room(buffer);
    bool is_wide = pymr_is_wide(text);
    while (at < end) {
        if (*at != '\\') {
            size_t size = (size_t)(past_plain_text(at) - at);
            next = (char *)memcpy(next, at, size) + size;
            at += size;
        } else if (at[1] != 'u') {
            *next++ = escapes[(unsigned char)at[1]];
            at += 2;
        } else {
            int32_t code = code_unit(at + 2), low;
            at += 6;
            if (code >> 10 == 0xD800 >> 10 && at[0] == '\\' && at[1] == 'u' &&
                (low = code_unit(at + 2)) >> 10 == 0xDC00 >> 10) {
                code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
                at += 6;
            }
            is_wide |= code >= 0x80;
            next = pymr_encode(next, (uint32_t)code);
        }
    }
    return pymr_buffer_seal(buffer, (size_t)(next - pymr_room(buffer)), is_wide);
}
