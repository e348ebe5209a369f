/* The common splits, at spaces and at one byte. They mark 64 bytes at a time, with a bit for each.
 */
#include "lanes.h"
#include "pieces.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum { BLOCK = 64, EDGES_AT_ONCE = 8, BATCH = 128 };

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
static inline uint64_t mark(const char *bytes, size_t left, sought what, char byte) {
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
static inline size_t list_bits(uint32_t *offsets, uint64_t mask, size_t base) {
    size_t count = (size_t)__builtin_popcountll(mask);
    do {
        for (int i = 0; i < EDGES_AT_ONCE; i++, mask &= mask - 1) {
            /* Or the compiler would gather these into a vector, which is slower. */
            *(volatile uint32_t *)offsets++ =
                (uint32_t)(base + pymr_lowest(mask | (uint64_t)1 << 63));
        }
    } while (mask);
    return count;
}

/* `edges` has the start and the stop of each. */
static inline void fill_all(const pieces *out, char *item, const uint32_t *edges, size_t count) {
    for (size_t i = 0; i < count; i++)
        item = fill(out, item, edges[2 * i], edges[2 * i + 1]);
}

/* The steps that some processors have instructions for. They are inlined. */
typedef struct {
    uint64_t (*mark)(const char *bytes, size_t left, sought what, char byte);
    size_t (*list_bits)(uint32_t *offsets, uint64_t mask, size_t base);
    void (*fill_all)(const pieces *out, char *item, const uint32_t *edges, size_t count);
} steps;

/* An edge is where a word starts or stops. `limit` counts the cuts that may still be made. */
PYMR_INLINE bool split_words(steps by, pieces out, uint64_t limit, sought spaces_sought) {
    const char *bytes = pymr_bytes(out.text);
    size_t size = pymr_size(out.text), count = 0;
    uint32_t edges[BATCH + BLOCK + PYMR_LANES];
    uint64_t after_a_word = 0, carry = 0;
    for (size_t at = 0;; at += BLOCK) {
        size_t left = size - at;
        uint64_t spaces = by.mark(bytes + at, left, spaces_sought, 0);
        if (pymr_is_wide(out.text))
            spaces |= mark_wide_spaces(bytes + at, left, &carry);
        uint64_t letters = ~spaces & pymr_low_bits(left);
        count += by.list_bits(edges + count, letters ^ (letters << 1 | after_a_word), at);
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
        by.fill_all(&out, item, edges, count / 2);
        if (is_last)
            return true;
        limit -= count / 2;
        edges[0] = edges[count - 1];
        count %= 2;
    }
}

PYMR_INLINE bool split_at_byte(steps by, pieces out, uint64_t limit, char separator) {
    const char *bytes = pymr_bytes(out.text);
    size_t size = pymr_size(out.text), count = 0, start = 0;
    uint32_t cuts[BATCH + BLOCK + 1];
    for (size_t at = 0;; at += BLOCK) {
        count += by.list_bits(cuts + count, by.mark(bytes + at, size - at, BYTE, separator), at);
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

/* `how` is a separator's byte, or one of these. */
enum { AT_SPACES = -1, AT_BYTE_SPACES = -2 };

PYMR_INLINE bool split(steps by, pieces out, uint64_t limit, int how) {
    return how == AT_SPACES        ? split_words(by, out, limit, ASCII_SPACES)
           : how == AT_BYTE_SPACES ? split_words(by, out, limit, BYTE_SPACES)
                                   : split_at_byte(by, out, limit, (char)how);
}

PYMR_INLINE void split_anywhere_body(const pieces *out, uint64_t limit, int how, bool *is_done) {
    *is_done = split((steps){mark, list_bits, fill_all}, *out, limit, how);
}

PYMR_SPECIALIZE(split_anywhere, (const pieces *out, uint64_t limit, int how, bool *is_done),
                (out, limit, how, is_done))

#if defined(__x86_64__)
#define COMPRESSING                                                                                \
    __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi2,bmi,bmi2"), flatten))

COMPRESSING static inline uint64_t within(__m512i block, char first, char last) {
    __m512i places = _mm512_sub_epi8(block, _mm512_set1_epi8(first));
    return _mm512_cmple_epu8_mask(places, _mm512_set1_epi8((char)(last - first)));
}

COMPRESSING static inline uint64_t mark_at_once(const char *bytes, size_t left, sought what,
                                                char byte) {
    uint64_t present = pymr_low_bits(left);
    __m512i block = _mm512_maskz_loadu_epi8(present, bytes);
    if (what == BYTE)
        return _mm512_mask_cmpeq_epi8_mask(present, block, _mm512_set1_epi8(byte));
    return within(block, '\t', '\r') | within(block, what == BYTE_SPACES ? ' ' : 0x1C, ' ');
}

COMPRESSING static inline size_t list_bits_at_once(uint32_t *offsets, uint64_t mask, size_t base) {
    const int64_t first = 0x0706050403020100, step = 0x0808080808080808;
    __m512i lanes =
        _mm512_setr_epi64(first, first + step, first + 2 * step, first + 3 * step, first + 4 * step,
                          first + 5 * step, first + 6 * step, first + 7 * step);
    lanes = _mm512_mask_compress_epi8(lanes, mask, lanes);
    size_t count = (size_t)__builtin_popcountll(mask), done = 0;
    do {
        for (int i = 0; i < 2; i++, done += PYMR_LANES) {
            __m512i places = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(lanes));
            _mm512_storeu_si512(offsets + done,
                                _mm512_add_epi32(places, _mm512_set1_epi32((int)base)));
            lanes = _mm512_alignr_epi32(lanes, lanes, 4);
        }
    } while (done < count);
    return count;
}

COMPRESSING static inline void fill_eight_at_once(const pieces *out, char *item,
                                                  const uint32_t *edges, size_t count) {
    if (out->layout.tag) {
        fill_all(out, item, edges, count);
        return;
    }
    __m512i buffers = _mm512_set1_epi64((intptr_t)out->text.buffer);
    __m512i origin = _mm512_set1_epi64((int64_t)pymr_view(out->text, 0, 0).span);
    __m512i lower = _mm512_setr_epi64(8, 0, 8, 1, 8, 2, 8, 3),
            upper = _mm512_setr_epi64(8, 4, 8, 5, 8, 6, 8, 7);
    for (size_t i = 0; i < count; i += 8, item += 8 * sizeof(pymr_str)) {
        __m512i pairs = _mm512_loadu_si512(edges + 2 * i);
        __m512i swapped = _mm512_rol_epi64(pairs, 32);
        __m512i spans =
            _mm512_add_epi64(origin, _mm512_mask_sub_epi32(swapped, 0x5555, swapped, pairs));
        uint64_t words = pymr_low_bits(2 * (count - i));
        _mm512_mask_storeu_epi64(item, (__mmask8)words,
                                 _mm512_permutex2var_epi64(spans, lower, buffers));
        _mm512_mask_storeu_epi64(item + sizeof spans, (__mmask8)(words >> 8),
                                 _mm512_permutex2var_epi64(spans, upper, buffers));
    }
}

COMPRESSING static bool split_by_compressing(pymr_heap *heap, pymr_list *list, pymr_str text,
                                             uint64_t limit, int how, bool is_bytes) {
    steps by = {mark_at_once, list_bits_at_once, fill_eight_at_once};
    return split(by, pieces_of(heap, list, text, is_bytes), limit, how);
}
#endif

PYMR_INLINE bool split_quickly(pymr_heap *heap, pymr_list *list, pymr_str text, uint64_t limit,
                               int how, bool is_bytes) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vbmi2"))
        return split_by_compressing(heap, list, text, limit, how, is_bytes);
#endif
    pieces out = pieces_of(heap, list, text, is_bytes);
    bool is_done;
    split_anywhere(&out, limit, how, &is_done);
    return is_done;
}

int64_t pymr_str_split_words(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t limit,
                             int64_t is_bytes) {
    return split_quickly(heap, list, text, (uint64_t)limit, is_bytes ? AT_BYTE_SPACES : AT_SPACES,
                         is_bytes);
}

bool pymr_split_at_byte(pymr_heap *heap, pymr_list *list, pymr_str text, int64_t limit,
                        bool is_bytes, char separator) {
    return split_quickly(heap, list, text, (uint64_t)limit, (unsigned char)separator, is_bytes);
}
