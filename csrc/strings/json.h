/* json.loads and json.dumps, for kernels. The rules of runtime/str.h apply.
 *
 * Loading checks the whole text and indexes it. A value is built only when it is read, and a dict
 * only when it is needed for more than looking up a str. Until then a dict is two words: its
 * document, and its place in the index. A table with a place of 0 may stand wherever those do.
 */
#ifndef PYMR_JSON_H
#define PYMR_JSON_H

#include "codecs.h"

/* cdef: begin */

/* ---- These give the address of a value, laid out as in an entry of the dicts' class, or else
 * PYMR_ABSENT or PYMR_CANNOT_TELL. A dict's place is the second int32_t of its tag word. ---- */

/* `types` has three parts: a dict, a list and None. A malformed text gives PYMR_ABSENT. */
int64_t pymr_json_load(pymr_heap *heap, pymr_str text, const pymr_shape *types);
int64_t pymr_json_find(pymr_heap *heap, pymr_object *owner, int64_t place, pymr_str key);

/* One more than the number of its keys. */
int64_t pymr_json_count(pymr_heap *heap, pymr_object *owner, int64_t place);
/* The table, with all that it holds. It is the same one each time. */
int64_t pymr_json_build(pymr_heap *heap, pymr_object *owner, int64_t place);

typedef struct {
    pymr_str comma, colon, indent;
    int64_t is_indented, sorts_keys, ensures_ascii, allows_nan;
    int64_t none, tuple, list; /* among the constants */
} pymr_json_style;

/* Its span is PYMR_REFUSED for a float that is not allowed. */
pymr_str pymr_json_dump(pymr_heap *heap, const pymr_shape *shape, const void *words,
                        const pymr_json_style *style);

/* Anything that is nested more deeply is handed back. */
enum { PYMR_JSON_DEEPEST = 64 };

/* cdef: end */

/* ---- The index: a token for each value, in the text's order, from place 1 ---- */

typedef enum {
    PYMR_JSON_DICT,
    PYMR_JSON_LIST,
    PYMR_JSON_NULL,
    PYMR_JSON_FALSE,
    PYMR_JSON_TRUE,
    PYMR_JSON_INT,
    PYMR_JSON_FLOAT,
    PYMR_JSON_STR
} pymr_json_kind;

/* Added to the size of a string that has an escape. */
#define PYMR_JSON_ESCAPED ((uint32_t)1 << 31)

typedef struct {
    uint32_t start, size; /* without any quotes */
} pymr_json_extent;

typedef struct {
    pymr_json_extent key; /* in a dict */
    union {
        pymr_json_extent text;
        uint32_t unescaped; /* the span of a string that has been built */
        struct {
            uint32_t last, end; /* the places of its last member, or 0, and of what follows it */
        } members;
    };
    uint32_t previous; /* the place of the member before this one, or 0 */
    uint32_t kind : 3;
    uint32_t built : 29; /* which of the document's objects it has become, or 0 */
} pymr_json_token;

typedef enum {
    PYMR_JSON_VALID,
    PYMR_JSON_MALFORMED,
    PYMR_JSON_UNDECIDED,
    PYMR_JSON_OUT_OF_ROOM
} pymr_json_verdict;

static inline size_t pymr_json_scratch_size(size_t size) { return size / 8 + 2 * PYMR_WORD; }

/* The text is followed by a zero, and then by PYMR_SLACK bytes. `size + 2` tokens suffice. */
pymr_json_verdict pymr_json_scan(const char *text, size_t size, pymr_json_token *tokens,
                                 size_t capacity, char *scratch);

/* Of a string that has been scanned. The result is shorter than the text. */
pymr_str pymr_json_unescape(pymr_heap *heap, pymr_str text);

#endif
