/* Turns a log's pairs into columns that the core can group. Not part of the library's interface. */
#ifndef PYMR_CODEBOOK_H
#define PYMR_CODEBOOK_H

#include "../pymr_pool.h"
#include "../runtime/log.h"

/* cdef: begin */

/* Codes stay below this. */
enum { PYMR_MOST_CODES = 0x40000000 };

/* Distinct packed values, numbered in order of first appearance. It starts as zeros. */
typedef struct {
    size_t count;
    uint64_t looked_up;
    /* For each value, a pymr_coded and then its bytes, padded with zeros to a multiple of 16. */
    uint64_t *words;
    size_t used, room;
    uint64_t *slots;
    unsigned bits;
} pymr_codebook;

/* Equivalent to: for each pair of the first n items, in order, codes[row++] = that of its key, or
 * with `of_values` that of its value. They must be plain. Unless `numbers` is NULL, it gets the
 * word of each pair's value, which must be a number or None; and so does `tags` its pymr_packed. */
pymr_status pymr_encode_pairs(pymr_codebook *book, const pymr_logged *items, size_t n,
                              bool of_values, uint32_t *codes, uint64_t *numbers, uint8_t *tags,
                              const pymr_options *options);
size_t pymr_count_pairs(const pymr_logged *items, size_t n);
void pymr_codebook_free(pymr_codebook *book);

/* Rows of one group, counted from 1: the first lowest, the first highest, and any float. A NaN is
 * both lowest and highest. It starts as zeros. */
typedef struct {
    double low, high;
    uint32_t low_row, high_row, float_row;
} pymr_witnesses;

/* Equivalent to: for each row, doubles[row] = its value, or 0 for None, which found[groups[row]]
 * takes in. False if some integer has more than 53 bits. */
bool pymr_survey(const uint32_t *groups, const uint64_t *words, const uint8_t *tags, size_t n,
                 double *doubles, pymr_witnesses *found);

/* cdef: end */

typedef struct __attribute__((may_alias)) {
    uint32_t code, size;
} pymr_coded;

/* With its pymr_coded. */
static inline size_t pymr_coded_words(size_t size) { return 1 + (size + 15) / 16 * 2; }

#endif
