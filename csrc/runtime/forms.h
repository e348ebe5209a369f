/* Runs a compiled kernel. This is not part of the library's interface. */
#ifndef PYMR_FORMS_H
#define PYMR_FORMS_H

#include "../pymr.h"

/* cdef: begin */

typedef struct {
    pymr_kernel entry, scalar;
    int64_t *context; /* Its first word is the address of the items' tags. */
    size_t start, stop, unit;
    size_t redone;
} pymr_form_run;

/* Runs `entry` over start..stop, and then `scalar` on the items whose tags it has left at zero. */
pymr_status pymr_run_form(pymr_form_run *run, const pymr_options *options);

/* The first index in start..stop whose tag is `wanted`, or `stop`. */
size_t pymr_find_tag(const int64_t *context, int wanted, size_t start, size_t stop);

/* cdef: end */

#endif
