/* The methods of str and bytes, for kernels to call. They follow the rules of runtime/str.h.
 *
 * Where Python takes a limit on a count, a negative one is none.
 */
#ifndef PYMR_STRING_METHODS_H
#define PYMR_STRING_METHODS_H

#include "unicode.h"

/* cdef: begin */

/* ---- Searching, in linear time. The first two give an offset, or -1. ---- */

int64_t pymr_str_find(pymr_heap *heap, pymr_str text, pymr_str part);
int64_t pymr_str_rfind(pymr_heap *heap, pymr_str text, pymr_str part);
int64_t pymr_str_count(pymr_heap *heap, pymr_str text, pymr_str part);
int64_t pymr_str_startswith(pymr_heap *heap, pymr_str text, pymr_str part);
int64_t pymr_str_endswith(pymr_heap *heap, pymr_str text, pymr_str part);

/* ---- Splitting, into an empty list whose slot admits the pieces. No separator is empty. ---- */

int64_t pymr_str_split_words(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t limit,
                             int64_t is_bytes);
int64_t pymr_str_rsplit_words(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t limit,
                              int64_t is_bytes);
int64_t pymr_str_split(pymr_heap *heap, pymr_list *list, pymr_str text, pymr_str separator,
                       int64_t limit, int64_t is_bytes);
int64_t pymr_str_rsplit(pymr_heap *heap, pymr_list *list, pymr_str text, pymr_str separator,
                        int64_t limit, int64_t is_bytes);
int64_t pymr_str_splitlines(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t keeps_ends,
                            int64_t is_bytes);

/* ---- Editing. Each gives the text itself if that is the result. ---- */

enum { PYMR_LEFT = 1, PYMR_RIGHT = 2, PYMR_BOTH = 3 };

pymr_str pymr_str_strip_spaces(pymr_heap *heap, pymr_str text, int64_t sides, int64_t is_bytes);
pymr_str pymr_str_strip(pymr_heap *heap, pymr_str text, pymr_str unwanted, int64_t sides);
pymr_str pymr_str_join(pymr_heap *heap, pymr_str separator, const pymr_list *list,
                       int64_t is_bytes);
pymr_str pymr_str_replace(pymr_heap *heap, pymr_str text, pymr_str old, const pymr_str *by,
                          int64_t limit);
pymr_str pymr_str_pad(pymr_heap *heap, pymr_str text, pymr_str fill, int64_t width, int64_t sides);
pymr_str pymr_str_zfill(pymr_heap *heap, pymr_str text, int64_t width);
pymr_str pymr_str_expandtabs(pymr_heap *heap, pymr_str text, int64_t tab_size);

/* ---- Case and classes ---- */

/* `to` is a pymr_case. */
pymr_str pymr_str_recase(pymr_heap *heap, pymr_str text, int64_t to);
/* The code point, or -1 unless it is known to become just one. */
int64_t pymr_character_recase(pymr_heap *heap, int64_t code, int64_t to);

/* These give PYMR_YES, PYMR_NO or PYMR_CANNOT_TELL. */
int64_t pymr_str_all_have(pymr_heap *heap, pymr_str text, int64_t any_of_the_traits);
/* islower, isupper or istitle */
int64_t pymr_str_has_case(pymr_heap *heap, pymr_str text, int64_t trait);
int64_t pymr_str_isidentifier(pymr_heap *heap, pymr_str text);
int64_t pymr_str_isascii(pymr_heap *heap, pymr_str text);

/* cdef: end */

/* Where a list has its str or bytes. The slot may admit other types too. */
typedef struct {
    size_t stride, skip;
    int32_t tag; /* 0 if the slot has none, and -1 if it does not admit this type */
} pymr_text_layout;

static inline pymr_text_layout pymr_text_layout_of(const pymr_list *list, bool is_bytes) {
    const pymr_slot *slot = list->object.type->slots;
    pymr_text_layout layout = {(size_t)list->object.type->size, slot->is_tagged ? PYMR_WORD : 0,
                               -1};
    for (int32_t i = 0; i < slot->count; i++)
        if (slot->variants[i].code == (is_bytes ? PYMR_SHAPE_BYTES : PYMR_SHAPE_STR))
            layout.tag = slot->is_tagged ? slot->variants[i].tag : 0;
    return layout;
}

static inline pymr_str pymr_rest(pymr_str text, size_t start) {
    return pymr_view(text, start, pymr_size(text));
}

#endif
