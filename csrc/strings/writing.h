/* Numbers as Python writes them, in plain bytes. Each gives the end of what it wrote. */
#ifndef PYMR_WRITING_H
#define PYMR_WRITING_H

#include "decimal.h"

enum { PYMR_LONGEST_REPR = 24 };

/* As repr(), in up to PYMR_LONGEST_REPR bytes. */
char *pymr_put_int(char *at, int64_t number);
char *pymr_put_float(char *at, double x);

/* As format(abs(x), "#.{precision}{type}"), in up to PYMR_LONGEST_FLOAT bytes. `type` is 0 or one
 * of "eEfFgG", and `precision` is negative for none, or at most PYMR_MOST_PLACES. */
char *pymr_put_magnitude(char *at, double x, char type, int precision, bool is_alternate);

#endif
