/* Values to text: what f-strings, `%`, format() and repr() come to. */
#ifndef PYMR_FORMATTING_H
#define PYMR_FORMATTING_H

#include "../runtime/str.h"

/* cdef: begin */

/* What a field shows. Text takes two words, and any other one. */
enum {
    PYMR_FIELD_END,
    PYMR_FIELD_BOOL,
    PYMR_FIELD_INT,
    PYMR_FIELD_UNSIGNED,
    PYMR_FIELD_FLOAT,
    PYMR_FIELD_TEXT
};

/* A spec of the format mini-language. Text also has the types 'r' for repr(), 'a' for ascii(),
 * 'b' for the repr() of bytes and 'e' to escape only what is beyond ASCII, which ignore the rest.
 * An integer's precision is as in `%`. */
typedef struct {
    uint32_t fill;
    int32_t width, precision; /* which is negative for none */
    char type, align, sign, grouping;
    bool is_alternate, drops_negative_zero;
} pymr_spec;

/* A template is a series of these, unaligned, and each is followed by the literal text that comes
 * before its value. A field's words are those that the flags ask for, in order, then its value. */
typedef struct {
    pymr_spec spec;
    uint32_t literal_size;
    uint8_t source;
    bool is_literal_wide, takes_spec, takes_width, takes_precision;
} pymr_field;

/* False unless it is valid for that source in every version of Python, and needs no locale. */
bool pymr_parse_spec(const char *text, size_t size, int source, pymr_spec *spec);

/* The first two words are the template, as bytes. */
pymr_str pymr_format(pymr_heap *heap, const uint64_t *words);

/* Around the repr() of an object that may be inside itself. Such a one hands the item back. */
int64_t pymr_repr_enter(pymr_heap *heap, const pymr_object *object);
int64_t pymr_repr_leave(pymr_heap *heap, int64_t depth);

/* cdef: end */

/* With one of the types above. */
bool pymr_write_quoted(pymr_writer *writer, pymr_str text, char type);

#endif
