/* Cuts a text into views. The common splits mark 64 bytes at a time, with a bit for each. */
#include "lanes.h"
#include "methods.h"

enum { BLOCK = 64, EDGES_AT_ONCE = 8, BATCH = 128 };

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

typedef enum { BYTE, BYTE_SPACES, ASCII_SPACES, SPACE_LEADERS } sought;

PYMR_INLINE uint64_t mark_lanes(const char *bytes, sought what, char byte) {
    pymr_lanes lanes = pymr_load(bytes);
    if (what == BYTE)
        return pymr_mask(pymr_lanes_equal(lanes, byte));
    if (what == SPACE_LEADERS)
        return pymr_mask(pymr_lanes_equal(lanes, '\xC2') | pymr_lanes_within(lanes, 0xE1, 0xE3));
    return pymr_mask(pymr_lanes_within(lanes, '\t', '\r') |
                     pymr_lanes_within(lanes, what == BYTE_SPACES ? ' ' : 0x1C, ' '));
}

/* Among the first 64 of the `left` bytes. It reads no further than the slack. */
PYMR_INLINE uint64_t mark(const char *bytes, size_t left, sought what, char byte) {
    const char *upper = bytes + (left > BLOCK / 2 ? BLOCK / 2 : 0);
    uint64_t mask = mark_lanes(bytes, what, byte) | mark_lanes(bytes + 16, what, byte) << 16 |
                    mark_lanes(upper, what, byte) << 32 | mark_lanes(upper + 16, what, byte) << 48;
    return mask & pymr_low_bits(left);
}

/* The bytes of spaces beyond ASCII. `carry` has those that spill from one block into the next. */
PYMR_INLINE uint64_t mark_wide_spaces(const char *bytes, size_t left, uint64_t *carry) {
    uint64_t spaces = *carry;
    *carry = 0;
    for (uint64_t mask = mark(bytes, left, SPACE_LEADERS, 0); mask; mask &= mask - 1) {
        size_t at = pymr_lowest(mask);
        if (pymr_is_space(pymr_decode(&(const char *){bytes + at}))) {
            uint64_t bits = pymr_low_bits(pymr_width(bytes[at]));
            spaces |= bits << at;
            *carry = bits >> 1 >> (BLOCK - 1 - at);
        }
    }
    return spaces;
}

/* Lists the offsets of the bits, and some rubbish after them, which saves a branch for each. */
PYMR_INLINE size_t list_bits(uint32_t *offsets, uint64_t mask, size_t base) {
    size_t count = (size_t)__builtin_popcountll(mask);
    do {
        for (int i = 0; i < EDGES_AT_ONCE; i++, mask &= mask - 1) {
            *offsets++ = (uint32_t)(base + pymr_lowest(mask | (uint64_t)1 << 63));
            /* To gather these into a vector would be slower. */
            __asm__("" : "+r"(mask));
        }
    } while (mask);
    return count;
}

/* An edge is where a word starts or stops. `limit` counts the cuts that may still be made. */
PYMR_INLINE bool split_words(pieces out, uint64_t limit, sought spaces_sought) {
    const char *bytes = pymr_bytes(out.text);
    size_t size = pymr_size(out.text), count = 0;
    uint32_t edges[BATCH + BLOCK];
    uint64_t after_a_word = 0, carry = 0;
    for (size_t at = 0;; at += BLOCK) {
        size_t left = size - at;
        uint64_t spaces = mark(bytes + at, left, spaces_sought, 0);
        if (pymr_is_wide(out.text))
            spaces |= mark_wide_spaces(bytes + at, left, &carry);
        uint64_t letters = ~spaces & pymr_low_bits(left);
        count += list_bits(edges + count, letters ^ (letters << 1 | after_a_word), at);
        after_a_word = letters >> 63;
        bool has_a_rest = (count + 1) / 2 > limit, is_last = has_a_rest || left < BLOCK;
        if (!is_last && count < BATCH)
            continue;
        if (has_a_rest) {
            count = 2 * limit + 2;
            edges[count - 1] = (uint32_t)size;
        }
        char *item = extend(&out, count / 2);
        if (!item)
            return false;
        for (size_t i = 0; i + 1 < count; i += 2)
            item = fill(&out, item, edges[i], edges[i + 1]);
        if (is_last)
            return true;
        limit -= count / 2;
        edges[0] = edges[count - 1];
        count %= 2;
    }
}

PYMR_INLINE bool split_at_byte(pieces out, uint64_t limit, char separator) {
    const char *bytes = pymr_bytes(out.text);
    size_t size = pymr_size(out.text), count = 0, start = 0;
    uint32_t cuts[BATCH + BLOCK + 1];
    for (size_t at = 0;; at += BLOCK) {
        count += list_bits(cuts + count, mark(bytes + at, size - at, BYTE, separator), at);
        bool is_last = count >= limit || size - at <= BLOCK;
        if (!is_last && count < BATCH)
            continue;
        count = count < limit ? count : limit;
        cuts[count] = (uint32_t)size;
        char *item = extend(&out, count + is_last);
        if (!item)
            return false;
        for (size_t i = 0; i < count + is_last; start = cuts[i++] + 1)
            item = fill(&out, item, start, cuts[i]);
        if (is_last)
            return true;
        limit -= count;
        count = 0;
    }
}

/* With no separator, it splits at spaces. */
PYMR_INLINE void split_quickly_body(const pieces *out, uint64_t limit, const char *separator,
                                    bool is_bytes, bool *is_done) {
    *is_done = separator  ? split_at_byte(*out, limit, *separator)
               : is_bytes ? split_words(*out, limit, BYTE_SPACES)
                          : split_words(*out, limit, ASCII_SPACES);
}

PYMR_SPECIALIZE(split_quickly,
                (const pieces *out, uint64_t limit, const char *separator, bool is_bytes,
                 bool *is_done),
                (out, limit, separator, is_bytes, is_done))

int64_t pymr_str_split_words(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t limit,
                             int64_t is_bytes) {
    pieces out = pieces_of(heap, list, text, is_bytes);
    bool is_done;
    split_quickly(&out, (uint64_t)limit, NULL, is_bytes, &is_done);
    return is_done;
}

int64_t pymr_str_split(pymr_heap *heap, pymr_list *list, pymr_str text, pymr_str separator,
                       int64_t limit, int64_t is_bytes) {
    pieces out = pieces_of(heap, list, text, is_bytes);
    if (pymr_size(separator) == 1) {
        bool is_done;
        split_quickly(&out, (uint64_t)limit, pymr_bytes(separator), is_bytes, &is_done);
        return is_done;
    }
    size_t start = 0;
    for (uint64_t cuts = (uint64_t)limit; cuts; cuts--) {
        int64_t found = pymr_str_find(heap, pymr_rest(text, start), separator);
        if (found < 0)
            break;
        if (!add(&out, start, start + (size_t)found))
            return 0;
        start += (size_t)found + pymr_size(separator);
    }
    return add(&out, start, pymr_size(text));
}

int64_t pymr_str_rsplit(pymr_heap *heap, pymr_list *list, pymr_str text, pymr_str separator,
                        int64_t limit, int64_t is_bytes) {
    pieces out = pieces_of(heap, list, text, is_bytes);
    size_t stop = pymr_size(text);
    for (uint64_t cuts = (uint64_t)limit; cuts; cuts--) {
        int64_t found = pymr_str_rfind(heap, pymr_view(text, 0, stop), separator);
        if (found < 0)
            break;
        if (!add(&out, (size_t)found + pymr_size(separator), stop))
            return 0;
        stop = (size_t)found;
    }
    return add(&out, 0, stop) && pymr_list_reverse(heap, list);
}

/* Where the run of spaces, or of other characters, that ends at `stop` starts. */
static size_t start_of_run(pymr_str text, size_t stop, bool of_spaces, bool is_bytes) {
    const char *bytes = pymr_bytes(text);
    for (const char *at = bytes + stop; at > bytes; stop = (size_t)(at - bytes)) {
        uint32_t code = pymr_previous(&at, pymr_is_wide(text));
        if ((is_bytes ? pymr_is_byte_space(code) : pymr_is_space(code)) != of_spaces)
            break;
    }
    return stop;
}

int64_t pymr_str_rsplit_words(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t limit,
                              int64_t is_bytes) {
    if (limit < 0)
        return pymr_str_split_words(heap, list, text, limit, is_bytes);
    pieces out = pieces_of(heap, list, text, is_bytes);
    for (size_t stop = pymr_size(text); (stop = start_of_run(text, stop, true, is_bytes));) {
        size_t start = limit-- ? start_of_run(text, stop, false, is_bytes) : 0;
        if (!add(&out, start, stop))
            return 0;
        stop = start;
    }
    return pymr_list_reverse(heap, list);
}

static bool breaks_a_line(uint32_t code, bool is_bytes) {
    if (is_bytes)
        return code == '\n' || code == '\r';
    return code - '\n' <= 3 || code - 0x1C <= 2 || code == 0x85 || code - 0x2028 <= 1;
}

int64_t pymr_str_splitlines(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t keeps_ends,
                            int64_t is_bytes) {
    pieces out = pieces_of(heap, list, text, is_bytes);
    const char *bytes = pymr_bytes(text);
    size_t size = pymr_size(text), start = 0;
    for (size_t at = 0; at < size; at += PYMR_LANES) {
        pymr_lanes lanes = pymr_load(bytes + at);
        pymr_lanes suspects = pymr_lanes_within(lanes, '\n', 0x1E) |
                              pymr_lanes_equal(lanes, '\xC2') | pymr_lanes_equal(lanes, '\xE2');
        for (uint64_t mask = pymr_mask(suspects) & pymr_low_bits(size - at); mask;
             mask &= mask - 1) {
            size_t stop = at + pymr_lowest(mask);
            const char *after = bytes + stop;
            uint32_t code = pymr_next(&after, pymr_is_wide(text));
            if (stop < start || !breaks_a_line(code, is_bytes))
                continue;
            size_t next = (size_t)(after - bytes);
            next += code == '\r' && next < size && *after == '\n';
            if (!add(&out, start, keeps_ends ? next : stop))
                return 0;
            start = next;
        }
    }
    return start == size || add(&out, start, size);
}
