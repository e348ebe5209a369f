/* Turns text into other text, byte by byte, for kernels. The rules of runtime/str.h apply. */
#ifndef PYMR_CODECS_H
#define PYMR_CODECS_H

#include "unicode.h"

/* cdef: begin */

/* The span of a result for which Python raises the usual error of that operation. */
enum { PYMR_REFUSED = -1 };

/* Each is the first code point that it lacks. */
enum { PYMR_ASCII = 0x80, PYMR_LATIN_1 = 0x100, PYMR_UTF_8 = 0x110000 };

enum {
    PYMR_ERRORS_STRICT,
    PYMR_ERRORS_IGNORE,
    PYMR_ERRORS_REPLACE,
    PYMR_ERRORS_SURROGATEESCAPE,
    PYMR_ERRORS_SURROGATEPASS,
    PYMR_ERRORS_BACKSLASHREPLACE,
    PYMR_ERRORS_XMLCHARREFREPLACE /* only for encoding */
};

pymr_str pymr_str_encode(pymr_heap *heap, pymr_str text, int64_t encoding, int64_t errors);
pymr_str pymr_bytes_decode(pymr_heap *heap, pymr_str data, int64_t encoding, int64_t errors);

/* The values of the dict are ints, strs and None. */
pymr_str pymr_str_translate(pymr_heap *heap, pymr_str text, const pymr_table *dict);
pymr_str pymr_bytes_translate(pymr_heap *heap, pymr_str data, pymr_str table,
                              const pymr_str *deleted);

/* A list here has untagged ints from 0 to 255. */
pymr_str pymr_bytes_pack(pymr_heap *heap, const pymr_list *list);
int64_t pymr_bytes_unpack(pymr_heap *heap, pymr_list *list, pymr_str data);
/* `word` has the low 64 bits of the number. */
pymr_str pymr_int_to_bytes(pymr_heap *heap, int64_t word, int64_t is_negative, int64_t length,
                           int64_t is_little, int64_t is_signed);

/* The separator is ASCII, or negative for none. */
pymr_str pymr_bytes_hex(pymr_heap *heap, pymr_str data, int64_t separator);
pymr_str pymr_bytes_fromhex(pymr_heap *heap, pymr_str text, int64_t skips_spaces);
pymr_str pymr_base64_encode(pymr_heap *heap, pymr_str data, int64_t ends_the_line);
/* Anything but well-formed base64, which may be in lines unless it is strict, is handed back. */
pymr_str pymr_base64_decode(pymr_heap *heap, pymr_str text, int64_t is_strict);
int64_t pymr_crc32(pymr_heap *heap, pymr_str data, int64_t start);

/* cdef: end */

static inline pymr_str pymr_refusal(void) {
    static const pymr_buffer nothing = {.object = {&pymr_buffer_class, (void *)&nothing}};
    return (pymr_str){&nothing, (uint64_t)PYMR_REFUSED};
}

#endif
