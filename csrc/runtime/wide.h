/* Arithmetic on 128 bits. This is not part of the library's interface. */
#ifndef PYMR_WIDE_H
#define PYMR_WIDE_H

/* cdef: begin */

/* Replaces two 128-bit integers by Python's divmod of them. The divisor is not zero. */
void pymr_wide_divide(void *operands);

/* cdef: end */

#endif
