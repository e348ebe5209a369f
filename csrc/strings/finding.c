/* Searches compare a part's first and last bytes at sixteen places at once. If too many false
 * matches pass that test, they turn to the two-way algorithm of Crochemore and Perrin. */
#include "lanes.h"
#include "methods.h"

enum { LONG_TEXT = 256, FREE_COMPARISONS = 256, COMPARISONS_FOR_A_BYTE = 8 };

/* Bytes that are read forward, or backward from the last. */
typedef struct {
    const unsigned char *first;
    int64_t size, step;
} strand;

static strand strand_of(pymr_str text, int64_t step) {
    const unsigned char *bytes = (const unsigned char *)pymr_bytes(text);
    int64_t size = (int64_t)pymr_size(text);
    return (strand){step > 0 ? bytes : bytes + size - 1, size, step};
}

static inline int byte_of(strand bytes, int64_t index) { return bytes.first[index * bytes.step]; }

typedef struct {
    int64_t start, period;
} suffix;

/* The greatest, with bytes in ascending order if `sign` is 1, and descending if it is -1. */
static suffix greatest_suffix(strand part, int sign) {
    suffix best = {0, 1};
    for (int64_t rival = 1, same = 0; rival + same < part.size;) {
        int order = sign * (byte_of(part, rival + same) - byte_of(part, best.start + same));
        if (!order && ++same < best.period)
            continue;
        if (order > 0) {
            best = (suffix){rival++, 1};
        } else if (order < 0) {
            rival += same + 1;
            best.period = rival - best.start;
        } else {
            rival += best.period;
        }
        same = 0;
    }
    return best;
}

static int64_t two_way(strand text, strand part) {
    suffix up = greatest_suffix(part, 1), down = greatest_suffix(part, -1);
    suffix right = up.start > down.start ? up : down;
    int64_t cut = right.start, shift = right.period, overlap = part.size - shift;
    for (int64_t i = 0; i < cut && overlap; i++)
        if (byte_of(part, i) != byte_of(part, i + shift)) {
            shift = (cut > part.size - cut ? cut : part.size - cut) + 1;
            overlap = 0;
        }
    for (int64_t at = 0, known = 0; at + part.size <= text.size;) {
        int64_t i = cut > known ? cut : known;
        while (i < part.size && byte_of(part, i) == byte_of(text, at + i))
            i++;
        if (i < part.size) {
            at += i - cut + 1;
            known = 0;
            continue;
        }
        for (i = cut; i > known && byte_of(part, i - 1) == byte_of(text, at + i - 1);)
            i--;
        if (i <= known)
            return at;
        at += shift;
        known = overlap;
    }
    return -1;
}

__attribute__((noinline)) static int64_t search_slowly(pymr_str text, pymr_str part, int64_t step) {
    int64_t found = two_way(strand_of(text, step), strand_of(part, step));
    return found < 0 || step > 0 ? found : (int64_t)(pymr_size(text) - pymr_size(part)) - found;
}

/* The part is neither empty nor longer than the text. */
PYMR_INLINE int64_t search(pymr_str text, pymr_str part, int64_t step) {
    const char *bytes = pymr_bytes(text), *wanted = pymr_bytes(part);
    size_t size = pymr_size(part), places = pymr_size(text) - size + 1, compared = 0;
    for (size_t done = 0; done < places; done += PYMR_LANES) {
        size_t count = places - done < PYMR_LANES ? places - done : PYMR_LANES;
        size_t start = step > 0 ? done : places - done - count;
        pymr_lanes firsts = pymr_lanes_equal(pymr_load(bytes + start), wanted[0]);
        pymr_lanes lasts = pymr_lanes_equal(pymr_load(bytes + start + size - 1), wanted[size - 1]);
        for (uint64_t mask = pymr_mask(firsts & lasts) & pymr_low_bits(count); mask;) {
            size_t lane = step > 0 ? pymr_lowest(mask) : 63 - (size_t)__builtin_clzll(mask);
            if (size <= 2 || pymr_same_bytes(bytes + start + lane, wanted, size))
                return (int64_t)(start + lane);
            if ((compared += size) > FREE_COMPARISONS + COMPARISONS_FOR_A_BYTE * (done + size))
                return search_slowly(text, part, step);
            mask ^= (uint64_t)1 << lane;
        }
    }
    return -1;
}

/* Out of line, so that a search for one byte saves no registers. */
__attribute__((noinline)) static int64_t search_forward(pymr_str text, pymr_str part) {
    return search(text, part, 1);
}

__attribute__((noinline)) static int64_t search_backward(pymr_str text, pymr_str part) {
    return search(text, part, -1);
}

/* A bit for each of the next PYMR_SLACK bytes that is the one wanted. */
PYMR_INLINE uint64_t places_of(const char *bytes, char wanted) {
    return pymr_mask(pymr_lanes_equal(pymr_load(bytes), wanted)) |
           pymr_mask(pymr_lanes_equal(pymr_load(bytes + PYMR_LANES), wanted)) << PYMR_LANES;
}

PYMR_INLINE int64_t find_byte(const char *bytes, size_t size, char wanted) {
    if (size >= LONG_TEXT) {
        const char *found = memchr(bytes, wanted, size);
        return found ? found - bytes : -1;
    }
    for (size_t at = 0; at < size; at += PYMR_SLACK) {
        uint64_t mask = places_of(bytes + at, wanted);
        if (mask)
            return at + pymr_lowest(mask) < size ? (int64_t)(at + pymr_lowest(mask)) : -1;
    }
    return -1;
}

PYMR_INLINE int64_t find_last_byte(const char *bytes, size_t size, char wanted) {
    for (size_t stop = size, start; stop; stop = start) {
        start = stop > PYMR_SLACK ? stop - PYMR_SLACK : 0;
        uint64_t mask = places_of(bytes + start, wanted) & pymr_low_bits(stop - start);
        if (mask)
            return (int64_t)start + 63 - __builtin_clzll(mask);
    }
    return -1;
}

int64_t pymr_str_find(pymr_heap *heap, pymr_str text, pymr_str part) {
    (void)heap;
    if (pymr_size(part) == 1)
        return find_byte(pymr_bytes(text), pymr_size(text), *pymr_bytes(part));
    if (!pymr_size(part) || pymr_size(part) > pymr_size(text))
        return pymr_size(part) ? -1 : 0;
    return search_forward(text, part);
}

int64_t pymr_str_rfind(pymr_heap *heap, pymr_str text, pymr_str part) {
    (void)heap;
    if (pymr_size(part) == 1)
        return find_last_byte(pymr_bytes(text), pymr_size(text), *pymr_bytes(part));
    if (!pymr_size(part) || pymr_size(part) > pymr_size(text))
        return pymr_size(part) ? -1 : (int64_t)pymr_size(text);
    return search_backward(text, part);
}

static int64_t count_byte(const char *bytes, size_t size, char wanted) {
    static const pymr_lanes lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int64_t count = 0;
    for (size_t at = 0; at < size;) {
        pymr_lanes counts = {0};
        for (int trips = 0; trips < UINT8_MAX && at < size; trips++, at += PYMR_LANES) {
            pymr_lanes found = pymr_lanes_equal(pymr_load(bytes + at), wanted);
            counts -=
                size - at < PYMR_LANES ? found & (pymr_lanes)(lane < (uint8_t)(size - at)) : found;
        }
        for (int i = 0; i < PYMR_LANES; i++)
            count += counts[i];
    }
    return count;
}

int64_t pymr_str_count(pymr_heap *heap, pymr_str text, pymr_str part) {
    if (!pymr_size(part))
        return pymr_str_length(heap, text) + 1;
    if (pymr_size(part) == 1)
        return count_byte(pymr_bytes(text), pymr_size(text), *pymr_bytes(part));
    int64_t count = 0;
    for (int64_t found; (found = pymr_str_find(heap, text, part)) >= 0; count++)
        text = pymr_rest(text, (size_t)found + pymr_size(part));
    return count;
}

int64_t pymr_str_startswith(pymr_heap *heap, pymr_str text, pymr_str part) {
    (void)heap;
    return pymr_size(part) <= pymr_size(text) &&
           pymr_same_bytes(pymr_bytes(text), pymr_bytes(part), pymr_size(part));
}

int64_t pymr_str_endswith(pymr_heap *heap, pymr_str text, pymr_str part) {
    (void)heap;
    return pymr_size(part) <= pymr_size(text) &&
           pymr_same_str(pymr_rest(text, pymr_size(text) - pymr_size(part)), part);
}
