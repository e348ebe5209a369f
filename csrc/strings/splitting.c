/* The splits that find one cut after another. */
#include "lanes.h"
#include "pieces.h"

int64_t pymr_str_split(pymr_heap *heap, pymr_list *list, pymr_str text, pymr_str separator,
                       int64_t limit, int64_t is_bytes) {
    if (pymr_size(separator) == 1)
        return pymr_split_at_byte(heap, list, text, limit, is_bytes, *pymr_bytes(separator));
    pieces out = pieces_of(heap, list, text, is_bytes);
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
