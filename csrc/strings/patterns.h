/* What generated matchers of regular expressions leave to C. Internal.
 *
 * A position is an address in the subject. A function that gives one gives 0 for "no match".
 */
#ifndef PYMR_PATTERNS_H
#define PYMR_PATTERNS_H

#include "../runtime/str.h"

/* cdef: begin */

/* Each character beyond ASCII is of one of these sorts, and a set of sorts is a mask. */
enum { PYMR_SORT_DIGIT = 1, PYMR_SORT_LETTER = 2, PYMR_SORT_SPACE = 4, PYMR_SORT_OTHER = 8 };
enum { PYMR_SORT_BITS = 4 };

/* In bytes. A backtracking stack starts in its matcher's frame. */
enum { PYMR_FIRST_STACK = 512, PYMR_STACK_GROWTH = 4 };

typedef enum { PYMR_FOLD_NOTHING, PYMR_FOLD_ASCII, PYMR_FOLD_UNICODE } pymr_folding;

/* 256 bytes that say which bytes are members; the first and last of PYMR_MOST_RANGES ranges of
 * those that are not; then, as uint32_t, the number of such ranges, that of steps, and the steps.
 * A step is a code point above a mask: the sorts that it has from there until the next step.
 * With no steps, each byte counts as a character. */
enum { PYMR_MOST_RANGES = 8 };
typedef struct pymr_charset pymr_charset;

/* All uint32_t: the bits of its number of slots, and the rank of the empty word. Then the slots,
 * a hash table with linear probing, of three each: a node above a byte, the node that this leads
 * to, and the rank of the word that ends there. Ranks count from 1, and the root is node 0. */
typedef struct pymr_trie pymr_trie;
enum { PYMR_TRIE_MULTIPLIER = 0x61C88647 };

/* Of the words here, the one with the least rank above `tried`: that rank, above 32 bits of size.
 */
int64_t pymr_pattern_word(pymr_heap *heap, const pymr_trie *trie, const char *at, const char *end,
                          int64_t tried);
/* The end of a run of `least` to `most` characters of the set, which is as long as it can be. */
const char *pymr_pattern_run(pymr_heap *heap, const pymr_charset *set, const char *at,
                             const char *end, int64_t least, int64_t most);
/* The position `count` characters earlier. */
const char *pymr_pattern_back(pymr_heap *heap, const char *begin, const char *at, int64_t count);
/* Whether a Unicode word starts or ends here. */
int64_t pymr_pattern_boundary(pymr_heap *heap, const char *begin, const char *at, const char *end);
/* The end of a second copy of a group's text. */
const char *pymr_pattern_again(pymr_heap *heap, const char *group, const char *group_end,
                               const char *at, const char *end, int64_t folding);

/* The stack, moved to a block that is PYMR_STACK_GROWTH times as large. NULL at the limit. */
void *pymr_pattern_grow(pymr_heap *heap, void *stack, int64_t capacity);
int64_t pymr_pattern_release(pymr_heap *heap, void *stack, int64_t capacity);

/* cdef: end */

#endif
