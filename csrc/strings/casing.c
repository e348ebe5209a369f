/* Changes the case of a text, and tests the classes of its characters. */
#include "lanes.h"
#include "methods.h"

enum { CASE_BIT = 32, CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

int64_t pymr_str_isascii(pymr_heap *heap, pymr_str text) {
    (void)heap;
    for (size_t at = 0; at < pymr_size(text); at += PYMR_LANES) {
        pymr_lanes high = pymr_lanes_within(pymr_load(pymr_bytes(text) + at), 0x80, 0xFF);
        if (pymr_mask(high) & pymr_low_bits(pymr_size(text) - at))
            return PYMR_NO;
    }
    return PYMR_YES;
}

/* The letters whose case changes, among the sixteen bytes at that offset. */
PYMR_INLINE pymr_lanes changing(const char *bytes, size_t at, pymr_case to) {
    pymr_lanes lanes = pymr_load(bytes + at), starts = {0};
    pymr_lanes upper = pymr_lanes_within(lanes, 'A', 'Z'),
               lower = pymr_lanes_within(lanes, 'a', 'z');
    if (to == PYMR_TO_UPPER || to == PYMR_TO_SWAPCASE)
        return to == PYMR_TO_UPPER ? lower : lower | upper;
    if (to == PYMR_TO_TITLE) {
        char before[PYMR_LANES] = {at ? bytes[at - 1] : ' '};
        memcpy(before + 1, bytes + at, PYMR_LANES - 1);
        starts = ~pymr_lanes_within(pymr_load(before) | CASE_BIT, 'a', 'z');
    } else if (to == PYMR_TO_CAPITALIZE && !at) {
        starts = (pymr_lanes){0xFF};
    }
    return (starts & lower) | (~starts & upper);
}

PYMR_INLINE pymr_str recase_ascii(pymr_heap *heap, pymr_str text, pymr_case to) {
    const char *bytes = pymr_bytes(text);
    size_t size = pymr_size(text), at = 0;
    while (at < size && !(pymr_mask(changing(bytes, at, to)) & pymr_low_bits(size - at)))
        at += PYMR_LANES;
    if (at >= size)
        return text;
    pymr_buffer *buffer = pymr_buffer_new(heap, size);
    if (!buffer)
        return PYMR_NO_STR;
    for (at = 0; at < size; at += PYMR_LANES) {
        pymr_lanes lanes = pymr_load(bytes + at) ^ (changing(bytes, at, to) & CASE_BIT);
        memcpy(pymr_room(buffer) + at, &lanes, sizeof lanes);
    }
    return pymr_buffer_seal(buffer, size, false);
}

/* Whether a cased character is the first, from `at` to `end`, that case does not ignore. The
 * interpreter does not tell which uncased ones beyond ASCII it ignores, but that seldom matters. */
static int meets_a_cased(const char *at, const char *end) {
    for (bool is_sure = true; at != end;) {
        uint32_t code = at < end ? pymr_next(&at, true) : pymr_previous(&at, true);
        unsigned traits = pymr_traits(code);
        if (traits & PYMR_IS_CASED) {
            if (!pymr_is_case_ignorable(code))
                return is_sure ? PYMR_YES : PYMR_CANNOT_TELL;
        } else if (code >= 0x80 && !(traits & PYMR_IS_SPACE)) {
            is_sure = false;
        } else if (code >= 0x80 || !code || !strchr("'.:^`", (int)code)) {
            break;
        }
    }
    return PYMR_NO;
}

static int is_final_sigma(pymr_str text, const char *after) {
    int before = meets_a_cased(after - 2, pymr_bytes(text));
    int behind = meets_a_cased(after, pymr_bytes(text) + pymr_size(text));
    if (before == PYMR_NO || behind == PYMR_YES)
        return PYMR_NO;
    return before && behind ? PYMR_YES : PYMR_CANNOT_TELL;
}

/* One of the four plain mappings, or -1 for none. */
PYMR_INLINE int mapping_for(pymr_case to, unsigned traits, bool is_first, bool follows_a_cased) {
    if (!(traits & PYMR_IS_CASED))
        return -1;
    if (to == PYMR_TO_SWAPCASE)
        return traits & PYMR_IS_UPPER ? PYMR_TO_LOWER : traits & PYMR_IS_LOWER ? PYMR_TO_UPPER : -1;
    if (to == PYMR_TO_CAPITALIZE)
        return is_first ? PYMR_TO_TITLE : PYMR_TO_LOWER;
    return to == PYMR_TO_TITLE && follows_a_cased ? PYMR_TO_LOWER : (int)to;
}

/* As pymr_full_case gives it, but for any character. */
PYMR_INLINE uint64_t spelling_of(uint32_t code, int mapping) {
    uint64_t spelling = 0;
    if (mapping >= 0 && code >= 0x80)
        return pymr_full_case(code, (pymr_case)mapping);
    if (mapping >= 0)
        code = mapping == PYMR_TO_UPPER || mapping == PYMR_TO_TITLE ? code & ~32u : code | CASE_BIT;
    if (code < 0x80)
        return code | (uint64_t)1 << 56;
    uint64_t size = (uint64_t)(pymr_encode((char *)&spelling, code) - (char *)&spelling);
    return spelling | size << 56;
}

PYMR_INLINE pymr_str recase_wide(pymr_heap *heap, pymr_str text, pymr_case to) {
    const char *bytes = pymr_bytes(text), *end = bytes + pymr_size(text);
    pymr_writer writer = pymr_writer_start(heap, pymr_size(text) + PYMR_WORD);
    writer.is_wide = true;
    bool follows_a_cased = false;
    for (const char *at = bytes; at < end;) {
        if (!(*at & 0x80) && to != PYMR_TO_TITLE) {
            pymr_lanes lanes =
                pymr_load(at) ^ (changing(bytes, (size_t)(at - bytes), to) & CASE_BIT);
            uint64_t stops = pymr_mask(pymr_lanes_within(lanes, 0x80, 0xFF)) | 1 << PYMR_LANES;
            size_t run = pymr_lowest(stops | ~pymr_low_bits((size_t)(end - at)));
            if (!pymr_reserve(&writer, run))
                return PYMR_NO_STR;
            writer.next = (char *)memcpy(writer.next, &lanes, sizeof lanes) + run;
            at += run;
            continue;
        }
        bool is_first = at == bytes;
        uint32_t code = pymr_decode(&at);
        unsigned traits = pymr_traits(code);
        int mapping = mapping_for(to, traits, is_first, follows_a_cased);
        uint64_t spelling = spelling_of(code, mapping);
        if (!traits || !spelling || !pymr_reserve(&writer, PYMR_WORD))
            return PYMR_NO_STR;
        if (code == CAPITAL_SIGMA && mapping == PYMR_TO_LOWER) {
            int is_final = is_final_sigma(text, at);
            if (is_final == PYMR_CANNOT_TELL)
                return PYMR_NO_STR;
            spelling = is_final == PYMR_YES ? spelling_of(FINAL_SIGMA, -1) : spelling;
        }
        writer.next = (char *)memcpy(writer.next, &spelling, sizeof spelling) + (spelling >> 56);
        follows_a_cased = traits & PYMR_IS_CASED;
    }
    pymr_str result = pymr_written(&writer);
    return result.buffer && pymr_same_str(result, text) ? text : result;
}

pymr_str pymr_str_recase(pymr_heap *heap, pymr_str text, int64_t to) {
    if (pymr_is_wide(text) && pymr_str_isascii(heap, text) == PYMR_NO)
        return to == PYMR_TO_LOWER ? recase_wide(heap, text, PYMR_TO_LOWER)
                                   : recase_wide(heap, text, (pymr_case)to);
    return to == PYMR_TO_LOWER ? recase_ascii(heap, text, PYMR_TO_LOWER)
                               : recase_ascii(heap, text, (pymr_case)to);
}

int64_t pymr_character_recase(pymr_heap *heap, int64_t code, int64_t to) {
    (void)heap;
    unsigned traits = pymr_traits((uint32_t)code);
    uint64_t spelling =
        spelling_of((uint32_t)code, mapping_for((pymr_case)to, traits, true, false));
    const char *bytes = (const char *)&spelling;
    return traits && pymr_width(*bytes) == spelling >> 56 ? (int64_t)pymr_decode(&bytes) : -1;
}

/* A byte beyond ASCII is in no class. */
PYMR_INLINE unsigned next_traits(const char **at, bool is_wide) {
    uint32_t code = pymr_next(at, is_wide);
    return is_wide || code < 0x80 ? pymr_traits(code) : PYMR_IS_KNOWN;
}

int64_t pymr_str_all_have(pymr_heap *heap, pymr_str text, int64_t any_of_the_traits) {
    (void)heap;
    for (const char *at = pymr_bytes(text), *end = at + pymr_size(text); at < end;) {
        unsigned traits = next_traits(&at, pymr_is_wide(text));
        if (!(traits & any_of_the_traits))
            return traits ? PYMR_NO : PYMR_CANNOT_TELL;
    }
    return pymr_size(text) || any_of_the_traits == PYMR_IS_PRINTABLE ? PYMR_YES : PYMR_NO;
}

int64_t pymr_str_has_case(pymr_heap *heap, pymr_str text, int64_t trait) {
    (void)heap;
    unsigned seen = 0, previous = 0;
    for (const char *at = pymr_bytes(text), *end = at + pymr_size(text); at < end;) {
        unsigned traits = next_traits(&at, pymr_is_wide(text));
        if (!traits)
            return PYMR_CANNOT_TELL;
        unsigned allowed = trait != PYMR_IS_TITLE ? (unsigned)trait
                           : previous             ? PYMR_IS_LOWER
                                                  : PYMR_IS_UPPER | PYMR_IS_TITLE;
        seen |= previous = traits & PYMR_IS_CASED;
        if (previous & ~allowed)
            return PYMR_NO;
    }
    return seen ? PYMR_YES : PYMR_NO;
}

int64_t pymr_str_isidentifier(pymr_heap *heap, pymr_str text) {
    (void)heap;
    int64_t answer = pymr_size(text) ? PYMR_YES : PYMR_NO;
    for (size_t at = 0; at < pymr_size(text); at++) {
        unsigned char byte = (unsigned char)pymr_bytes(text)[at];
        if (byte >= 0x80)
            answer = PYMR_CANNOT_TELL;
        else if (byte != '_' && !(pymr_traits(byte) & (at ? PYMR_IS_ALNUM : PYMR_IS_ALPHA)))
            return PYMR_NO;
    }
    return answer;
}
