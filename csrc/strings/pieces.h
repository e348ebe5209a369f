/* Fills a list with views of one text. Internal. */
#ifndef PYMR_PIECES_H
#define PYMR_PIECES_H

#include "methods.h"

typedef struct {
    pymr_heap *heap;
    pymr_list *list;
    pymr_str text;
    pymr_text_layout layout;
} pieces;

PYMR_INLINE pieces pieces_of(pymr_heap *heap, pymr_list *list, pymr_str text, bool is_bytes) {
    return (pieces){heap, list, text, pymr_text_layout_of(list, is_bytes)};
}

/* Adds that many items, and gives the first. The caller fills them all. */
PYMR_INLINE char *extend(const pieces *out, size_t more) {
    pymr_list *list = out->list;
    int64_t before = list->length, length = before + (int64_t)more;
    if (length > list->capacity && !pymr_list_reserve(out->heap, list, length))
        return NULL;
    list->length = length;
    return list->items + (size_t)before * out->layout.stride;
}

/* Gives the next item. Without a tag, the view overwrites the first word. */
PYMR_INLINE char *fill(const pieces *out, char *item, size_t start, size_t stop) {
    pymr_str piece = pymr_view(out->text, start, stop);
    memcpy(item, &(int64_t){out->layout.tag}, PYMR_WORD);
    memcpy(item + out->layout.skip, &piece.buffer, PYMR_WORD);
    memcpy(item + out->layout.skip + PYMR_WORD, &piece.span, PYMR_WORD);
    return item + out->layout.stride;
}

PYMR_INLINE bool add(const pieces *out, size_t start, size_t stop) {
    char *item = extend(out, 1);
    return item && fill(out, item, start, stop);
}

bool pymr_split_at_byte(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t limit,
                        bool is_bytes, char separator);

#endif
