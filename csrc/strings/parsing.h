/* Text to numbers, as Python's int() and float() read it, whatever the C locale. */
#ifndef PYMR_PARSING_H
#define PYMR_PARSING_H

#include "../runtime/str.h"

/* ---- ASCII from `at` to `end`. Nothing beyond that is read. ---- */

typedef enum {
    PYMR_PARSED,
    PYMR_MALFORMED,
    /* Only the interpreter can tell, as for an integer that outgrows 64 bits. */
    PYMR_UNDECIDED
} pymr_parsing;

/* `base` is 0, or from 2 to 36. */
pymr_parsing pymr_parse_int(const char *at, const char *end, unsigned base, int64_t *value);
pymr_parsing pymr_parse_float(const char *at, const char *end, double *value);

/* cdef: begin */

/* ---- For kernels. A failure is the least int64_t
 * plus its pymr_parsing, so a number that looks like one is left undecided. ---- */

int64_t pymr_str_to_int(pymr_heap *heap, pymr_str text, int64_t base);
int64_t pymr_character_to_int(pymr_heap *heap, int64_t code);
/* The bits of a double. */
int64_t pymr_str_to_float(pymr_heap *heap, pymr_str text);

/* cdef: end */

#endif
