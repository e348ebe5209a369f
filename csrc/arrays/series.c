#include "series.h"

#include <math.h>

#include "../runtime/heap.h"

/* NumPy sums a kernel of floats that is no longer than this in order, and does not call BLAS. */
enum { MOST_TAPS = 11, BLOCK = 512 };

#define DEFINE_FILTER(name, type)                                                                  \
    PYMR_INLINE void name##_body(const type *restrict a, const type *restrict taps,                \
                                 int64_t length, type *restrict out, int64_t count) {              \
        for (int64_t begin = 0; begin < count; begin += BLOCK) {                                   \
            int64_t end = begin + BLOCK < count ? begin + BLOCK : count;                           \
            memset(out + begin, 0, (size_t)(end - begin) * sizeof(type));                          \
            for (int64_t tap = 0; tap < length; tap++)                                             \
                for (int64_t i = begin; i < end; i++)                                              \
                    out[i] += a[i + tap] * taps[tap];                                              \
        }                                                                                          \
    }                                                                                              \
    PYMR_SPECIALIZE(name,                                                                          \
                    (const void *a, const void *taps, int64_t length, void *out, int64_t count),   \
                    (a, taps, length, out, count))

DEFINE_FILTER(filter_doubles, double)
DEFINE_FILTER(filter_floats, float)

/* Equivalent to: for i in range(count): out[i] = a[i : i + length] @ v[:length] */
static bool dots(const pymr_loop *matmul, int64_t size, char *a, char *v, int64_t length, char *out,
                 int64_t count) {
    char *data[] = {a, v, out};
    intptr_t sizes[] = {count, 1, length, 1}, strides[] = {size, 0, size, 0, size, size, 0, 0, 0};
    return pymr_loop_run(matmul, data, sizes, strides);
}

static void reverse(char *items, int64_t count, int64_t size) {
    for (char *low = items, *high = items + (count - 1) * size; low < high;
         low += size, high -= size)
        for (int64_t i = 0; i < size; i++) {
            char byte = low[i];
            low[i] = high[i], high[i] = byte;
        }
}

/* `v` is no longer than `a`. */
static bool slide(const pymr_loop *matmul, int64_t kind, int64_t size, char *a, int64_t a_length,
                  char *v, int64_t v_length, int64_t before, int64_t after, char *out) {
    int64_t whole = a_length - v_length + 1;
    bool is_well = true;
    for (int64_t outside = before; outside > 0; outside--, out += size)
        is_well &= dots(matmul, size, a, v + outside * size, v_length - outside, out, 1);
    if (kind == 'f' && v_length <= MOST_TAPS)
        (size == sizeof(double) ? filter_doubles : filter_floats)(a, v, v_length, out, whole);
    else
        is_well &= dots(matmul, size, a, v, v_length, out, whole);
    for (int64_t i = whole; i < whole + after; i++)
        is_well &= dots(matmul, size, a + i * size, v, a_length - i, out + i * size, 1);
    return is_well;
}

int64_t pymr_correlate(pymr_heap *heap, const pymr_loop *matmul, int64_t kind, int64_t itemsize,
                       char *a, int64_t a_length, char *v, int64_t v_length, int64_t mode,
                       int64_t is_convolution, char *out) {
    bool is_swapped = v_length > a_length;
    char *signal = is_swapped ? v : a, *kernel = is_swapped ? a : v;
    int64_t longer = is_swapped ? v_length : a_length, shorter = a_length + v_length - longer;
    int64_t before = mode == PYMR_CORRELATE_FULL   ? shorter - 1
                     : mode == PYMR_CORRELATE_SAME ? shorter / 2
                                                   : 0;
    int64_t after = mode == PYMR_CORRELATE_SAME ? shorter - 1 - before : before;
    size_t bytes = (size_t)(shorter * itemsize);
    if (is_convolution) {
        char *copy = pymr_take(heap, bytes);
        if (!copy)
            return 0;
        kernel = memcpy(copy, kernel, bytes);
        reverse(kernel, shorter, itemsize);
    }
    bool is_well =
        slide(matmul, kind, itemsize, signal, longer, kernel, shorter, before, after, out);
    if (is_convolution)
        pymr_give(heap, kernel, bytes);
    else if (is_swapped)
        reverse(out, before + longer - shorter + 1 + after, itemsize);
    return is_well;
}

PYMR_INLINE void count_descents_body(const double *xp, int64_t length, int64_t *count) {
    int64_t found = 0;
    for (int64_t i = 1; i < length; i++)
        found += !(xp[i - 1] <= xp[i]);
    *count = found;
}
PYMR_SPECIALIZE(count_descents, (const double *xp, int64_t length, int64_t *count),
                (xp, length, count))

/* The last place whose point is at most `x`, which there must be. It is often at or after `guess`.
 */
static int64_t interval_of(double x, const double *xp, int64_t length, int64_t guess) {
    if (guess + 2 < length && xp[guess] <= x && x < xp[guess + 2])
        return guess + (xp[guess + 1] <= x);
    int64_t low = 0;
    for (int64_t half; (half = length / 2) > 0; length -= half)
        low += xp[low + half] <= x ? half : 0;
    return low;
}

int64_t pymr_interpolate(pymr_heap *heap, double *xs, int64_t count, const double *xp,
                         const double *fp, int64_t length, const double *ends) {
    (void)heap;
    int64_t descents, j = 0;
    count_descents(xp, length, &descents);
    if (descents || length < 2)
        return 0;
    for (int64_t i = 0; i < count; i++) {
        double x = xs[i];
        if (x < xp[0] || x > xp[length - 1]) {
            xs[i] = ends[x > xp[0]];
        } else if (!isnan(x)) {
            j = interval_of(x, xp, length, j);
            if (xp[j] == x)
                xs[i] = fp[j];
            else if (isnan(xs[i] = (fp[j + 1] - fp[j]) / (xp[j + 1] - xp[j]) * (x - xp[j]) + fp[j]))
                return 0;
        }
    }
    return 1;
}
