/* The reductions whose answer does not depend on order: extremes, and sums of integers.
 *
 * Elements are compared by their codes, which are integers in the same order. NaNs have the codes
 * beyond both infinities, and -0.0 has the one below 0.0. */
#include <math.h>

#include "../columns/widening.h"
#include "reductions.h"
#include "walking.h"

/* Only the piece that has the extreme is searched for its place. */
enum { PIECE = 1024 };

typedef struct {
    const char *data;
    int64_t count, stride;
} piece;

typedef struct {
    int64_t low, high;
} bounds;

#define EACH_INTEGER(DO)                                                                           \
    DO(PYMR_BOOL, uint8_t, (uint8_t)(x != 0))                                                      \
    DO(PYMR_INT8, int8_t, x)                                                                       \
    DO(PYMR_INT16, int16_t, x)                                                                     \
    DO(PYMR_INT32, int32_t, x)                                                                     \
    DO(PYMR_INT64, int64_t, x)                                                                     \
    DO(PYMR_UINT8, uint8_t, x)                                                                     \
    DO(PYMR_UINT16, uint16_t, x)                                                                   \
    DO(PYMR_UINT32, uint32_t, x)

#define EACH_CODE(DO)                                                                              \
    EACH_INTEGER(DO)                                                                               \
    DO(PYMR_UINT64, int64_t, pymr_code_of(x, PYMR_UINT64))                                         \
    DO(PYMR_FLOAT32, int32_t, single_code_of(x))                                                   \
    DO(PYMR_FLOAT64, int64_t, pymr_code_of(x, PYMR_FLOAT64))

/* Runs the statements for each element `x` of piece `p`. The packed loop is the vectorised one. */
#define FOR_EACH(stored, ...)                                                                      \
    if (p.stride == sizeof(stored))                                                                \
        for (int64_t i = 0; i < p.count; i++) {                                                    \
            stored x;                                                                              \
            memcpy(&x, p.data + i * (int64_t)sizeof x, sizeof x);                                  \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    else                                                                                           \
        for (int64_t i = 0; i < p.count; i++) {                                                    \
            stored x;                                                                              \
            memcpy(&x, p.data + i * p.stride, sizeof x);                                           \
            __VA_ARGS__                                                                            \
        }

PYMR_INLINE int32_t single_code_of(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

#define FIND_BOUNDS(tag, stored, code)                                                             \
    case tag: {                                                                                    \
        stored low, high;                                                                          \
        {                                                                                          \
            stored x;                                                                              \
            memcpy(&x, p.data, sizeof x);                                                          \
            low = high = code;                                                                     \
        }                                                                                          \
        FOR_EACH(stored, x = code; low = x < low ? x : low; high = x > high ? x : high;)           \
        *found = (bounds){low, high};                                                              \
        break;                                                                                     \
    }

PYMR_INLINE void find_bounds_body(const piece *given, pymr_type type, bounds *found) {
    piece p = *given;
    switch (type) { EACH_CODE(FIND_BOUNDS) }
}
PYMR_SPECIALIZE(find_bounds, (const piece *p, pymr_type type, bounds *found), (p, type, found))

/* A minimum, since a way out of the loop would keep it scalar. */
#define FIND_FIRST(tag, stored, code)                                                              \
    case tag:                                                                                      \
        FOR_EACH(stored,                                                                           \
                 uint64_t place = (uint64_t)i | -(uint64_t)((uint64_t)(code) - low > span);        \
                 first = place < first ? place : first;)                                           \
        break;

/* The place of the first code from `wanted->low` up to `wanted->high`, going round; or else -1. */
PYMR_INLINE void find_first_body(const piece *given, pymr_type type, const bounds *wanted,
                                 int64_t *found) {
    piece p = *given;
    uint64_t low = (uint64_t)wanted->low, span = (uint64_t)wanted->high - low, first = UINT64_MAX;
    switch (type) { EACH_CODE(FIND_FIRST) }
    *found = (int64_t)first;
}
PYMR_SPECIALIZE(find_first, (const piece *p, pymr_type type, const bounds *wanted, int64_t *found),
                (p, type, wanted, found))

#define ADD_UP(tag, stored, number)                                                                \
    case tag:                                                                                      \
        FOR_EACH(stored, sum += (uint64_t)(number);)                                               \
        break;

PYMR_INLINE void add_up_body(const piece *given, pymr_type type, uint64_t *total) {
    piece p = *given;
    uint64_t sum = 0;
    switch (type) {
        EACH_INTEGER(ADD_UP)
    default:
        break;
    }
    *total += sum;
}
PYMR_SPECIALIZE(add_up, (const piece *p, pymr_type type, uint64_t *total), (p, type, total))

/* A narrow counter has many more lanes in a vector. */
PYMR_INLINE void count_true_body(const piece *given, uint64_t *total) {
    enum { MOST = 1 << 15 };
    for (int64_t done = 0; done < given->count; done += MOST) {
        piece p = {given->data + done * given->stride, given->count - done, given->stride};
        uint16_t count = 0;
        if (p.count > MOST)
            p.count = MOST;
        FOR_EACH(uint8_t, count = (uint16_t)(count + (x != 0));)
        *total += count;
    }
}
PYMR_SPECIALIZE(count_true, (const piece *p, uint64_t *total), (p, total))

/* False if there is nothing to walk through. */
PYMR_INLINE bool plan(pymr_walk *walk, const pymr_array *array, bool sorts) {
    if (array->ndim == 1) {
        walk->count = 1;
        walk->axes[0] = (pymr_axis){array->sizes[0], array->strides[0], 0};
        return array->sizes[0] > 0;
    }
    pymr_plan_walk(walk, array, UINT64_MAX, sorts);
    return pymr_walk_size(walk->axes, walk->count) > 0;
}

pymr_reduced pymr_array_total(pymr_heap *heap, const pymr_array *array, uint64_t type) {
    (void)heap;
    pymr_walk walk;
    if (!plan(&walk, array, true))
        return (pymr_reduced){true, 0};
    pymr_place row = {.data = array->data};
    uint64_t total = 0;
    do {
        piece p = {row.data, walk.axes[0].size, walk.axes[0].stride};
        if (type == PYMR_BOOL)
            count_true(&p, &total);
        else
            add_up(&p, type == PYMR_UINT64 ? PYMR_INT64 : (pymr_type)type, &total);
    } while (pymr_advance(&row, walk.axes + 1, walk.count - 1));
    return (pymr_reduced){true, total};
}

/* The extreme, and the first piece that has it. */
typedef struct {
    bool is_nan;
    /* The codes of the elements that equal it. */
    bounds equals;
    int64_t code;
    /* Whether the other zero may be there too. */
    bool may_have_both_zeros;
    piece where;
    int64_t start;
} extreme;

PYMR_INLINE extreme find_extreme(const char *data, const pymr_walk *walk, pymr_type type,
                                 bool is_max) {
    bool is_float = pymr_is_float(type);
    int64_t infinity = type == PYMR_FLOAT32 ? 0x7f800000 : (int64_t)pymr_bits_of((double)INFINITY);
    pymr_axis inner = walk->axes[0];
    pymr_place row = {.data = data};
    extreme best = {0};
    bool has_negative = false, has_positive = false;
    int64_t start = 0;
    do {
        piece p = {.stride = inner.stride};
        for (int64_t done = 0; done < inner.size; done += p.count, start += p.count) {
            bounds found;
            p.data = row.data + done * inner.stride;
            p.count = inner.size - done < PIECE ? inner.size - done : PIECE;
            find_bounds(&p, type, &found);
            if (is_float && (found.high > infinity || found.low < ~infinity))
                return (extreme){true, {infinity + 1, ~infinity - 1}, 0, false, p, start};
            has_negative |= found.low < 0;
            has_positive |= found.high >= 0;
            int64_t code = is_max ? found.high : found.low;
            if (start == 0 || (is_max ? code > best.equals.high : code < best.equals.low)) {
                bool is_zero = is_float && (code == 0 || code == -1);
                best = (extreme){false, {is_zero ? -1 : code, is_zero ? 0 : code}, code, false, p,
                                 start};
            }
            if (type == PYMR_BOOL && code == is_max)
                return best;
        }
    } while (pymr_advance(&row, walk->axes + 1, walk->count - 1));
    best.may_have_both_zeros = best.equals.low != best.equals.high && has_negative && has_positive;
    return best;
}

static bool has_code(const char *data, const pymr_walk *walk, pymr_type type, int64_t code) {
    pymr_place row = {.data = data};
    do {
        piece p = {row.data, walk->axes[0].size, walk->axes[0].stride};
        int64_t place;
        find_first(&p, type, &(bounds){code, code}, &place);
        if (place >= 0)
            return true;
    } while (pymr_advance(&row, walk->axes + 1, walk->count - 1));
    return false;
}

static uint64_t word_of(int64_t code, pymr_type type) {
    if (type != PYMR_FLOAT32)
        return (uint64_t)pymr_code_of(code, pymr_widened(type));
    int32_t bits = single_code_of((int32_t)code);
    float x;
    memcpy(&x, &bits, sizeof x);
    return pymr_bits_of((double)x);
}

pymr_reduced pymr_array_extreme(pymr_heap *heap, const pymr_array *array, uint64_t type,
                                uint64_t is_max) {
    (void)heap;
    pymr_walk walk;
    if (!plan(&walk, array, true))
        return (pymr_reduced){type == PYMR_BOOL, !is_max};
    extreme best = find_extreme(array->data, &walk, (pymr_type)type, is_max);
    if (best.is_nan)
        return (pymr_reduced){true, pymr_bits_of((double)NAN)};
    /* Which of two zeros NumPy gives depends on the width of its vectors. */
    bool is_unsure =
        best.may_have_both_zeros && has_code(array->data, &walk, (pymr_type)type, ~best.code);
    return (pymr_reduced){!is_unsure, word_of(best.code, (pymr_type)type)};
}

pymr_reduced pymr_array_locate(pymr_heap *heap, const pymr_array *array, uint64_t type,
                               uint64_t is_max) {
    (void)heap;
    pymr_walk walk;
    if (!plan(&walk, array, false))
        return (pymr_reduced){false, 0};
    extreme best = find_extreme(array->data, &walk, (pymr_type)type, is_max);
    int64_t place;
    find_first(&best.where, (pymr_type)type, &best.equals, &place);
    return (pymr_reduced){true, (uint64_t)(best.start + place)};
}
