/* Sums of floats in NumPy's order.
 *
 * Its iterator hands over runs of elements along the innermost axes. If those are reduced, each
 * run is added to the total as one pairwise sum. Otherwise each element is added to its own total
 * in turn. */
#include <fenv.h>
#include <math.h>

#include "reductions.h"
#include "sum_loops.h"
#include "walking.h"

/* ---- Reading terms ---- */

typedef union {
    float singles[BLOCK];
    double doubles[BLOCK];
} block_room;

typedef struct {
    pymr_type type;
    bool is_single, is_cast, deviates;
    double centre;
    /* The axes that one run may span, and how far along them it has read. */
    const pymr_axis *axes;
    int axis_count;
    pymr_place row;
    int64_t column;
} reader;

/* The next `count` elements, in the sum's type: where they lie, or else in `room`. */
PYMR_INLINE const char *take(reader *r, int64_t count, block_room *room, int64_t *stride) {
    pymr_axis inner = r->axes[0];
    for (int64_t taken = 0; taken < count;) {
        const char *data = r->row.data + r->column * inner.stride;
        int64_t part = least(count - taken, inner.size - r->column);
        if ((r->column += part) == inner.size) {
            r->column = 0;
            pymr_advance(&r->row, r->axes + 1, r->axis_count - 1);
        }
        if (part == count && !r->is_cast) {
            *stride = inner.stride;
            return data;
        }
        if (r->is_single)
            cast_float(room->singles + taken, data, part, inner.stride, r->type);
        else
            cast_double(room->doubles + taken, data, part, inner.stride, r->type);
        taken += part;
    }
    *stride = r->is_single ? sizeof(float) : sizeof(double);
    return (const char *)room;
}

static double sum_next_block(reader *r, int64_t count) {
    block_room room;
    int64_t stride;
    const char *data = take(r, count, &room, &stride);
    return r->is_single
               ? (double)sum_block_float(data, count, stride, r->deviates, (float)r->centre)
               : sum_block_double(data, count, stride, r->deviates, r->centre);
}

static double sum_pairwise(reader *r, int64_t count) {
    if (count <= BLOCK)
        return sum_next_block(r, count);
    double first = sum_pairwise(r, first_half(count));
    return add(first, sum_pairwise(r, count - first_half(count)), r->is_single);
}

/* ---- Runs ---- */

/* A run has at most `longest` elements, and a new one starts after every `period`. */
typedef struct {
    int64_t longest, period;
} run_lengths;

static run_lengths find_runs(const reader *r, int64_t size, uint64_t how) {
    if (!(how & PYMR_SUM_WHOLE_ROWS))
        return (run_lengths){PYMR_NUMPY_BUFFER, size};
    /* NumPy puts deviations in a new array, which one stride covers. */
    if (r->deviates || size <= PYMR_NUMPY_BUFFER)
        return (run_lengths){size, size};
    int64_t row = r->axes[0].size;
    if (row > PYMR_NUMPY_BUFFER)
        return (run_lengths){r->is_cast ? PYMR_NUMPY_BUFFER : row, row};
    int axis = 1;
    while (row * r->axes[axis].size <= PYMR_NUMPY_BUFFER)
        row *= r->axes[axis++].size;
    return (run_lengths){PYMR_NUMPY_BUFFER / row * row, row * r->axes[axis].size};
}

static double get(const void *numbers, int64_t index, bool is_single) {
    return is_single ? (double)((const float *)numbers)[index] : ((const double *)numbers)[index];
}

static void add_runs(reader *r, int64_t size, run_lengths runs, void *out, int64_t index) {
    double total = get(out, index, r->is_single);
    for (; size > 0; size -= runs.period)
        for (int64_t left = runs.period; left > 0; left -= runs.longest)
            total = add(total, sum_pairwise(r, least(left, runs.longest)), r->is_single);
    if (r->is_single)
        ((float *)out)[index] = (float)total;
    else
        ((double *)out)[index] = total;
}

static void add_row(reader *r, void *out, const void *centres, int64_t index) {
    pymr_axis row = r->axes[0];
    for (int64_t left = row.size, count; left > 0; left -= count, index += count * row.out_stride) {
        block_room room;
        int64_t stride;
        count = r->is_cast ? least(left, BLOCK) : left;
        const char *data = take(r, count, &room, &stride);
        if (r->is_single)
            add_row_float((float *)out + index, centres ? (const float *)centres + index : NULL,
                          row.out_stride, data, count, stride);
        else
            add_row_double((double *)out + index, centres ? (const double *)centres + index : NULL,
                           row.out_stride, data, count, stride);
    }
}

/* Not inlined, so that its arithmetic stays between the calls that clear and test the flags. */
__attribute__((noinline)) static void add_all(const char *data, const pymr_walk *walk,
                                              pymr_type type, uint64_t how, void *out,
                                              const void *centres) {
    bool is_single = how & PYMR_SUM_SINGLES, is_reduced = walk->axes[0].out_stride == 0;
    int inner = 1;
    while (is_reduced && inner < walk->count && walk->axes[inner].out_stride == 0)
        inner++;
    reader r = {.type = type,
                .is_single = is_single,
                .is_cast = type != (is_single ? PYMR_FLOAT32 : PYMR_FLOAT64),
                .deviates = centres,
                .axes = walk->axes,
                .axis_count = inner};
    int64_t size = pymr_walk_size(walk->axes, inner);
    run_lengths runs = find_runs(&r, size, how);
    pymr_place place = {.data = data};
    do {
        r.row.data = place.data;
        if (is_reduced) {
            r.centre = centres ? get(centres, place.out, is_single) : 0;
            add_runs(&r, size, runs, out, place.out);
        } else {
            add_row(&r, out, centres, place.out);
        }
    } while (pymr_advance(&place, walk->axes + inner, walk->count - inner));
}

/* NumPy has other rules for axes that repeat one element, and buffers what is misaligned. */
static bool has_known_order(const char *data, const pymr_walk *walk, pymr_type type) {
    uintptr_t offsets = (uintptr_t)data;
    for (int i = 0; i < walk->count; i++) {
        if (walk->axes[i].stride == 0 && walk->count > 1)
            return false;
        offsets |= (uintptr_t)walk->axes[i].stride;
    }
    return (offsets & (pymr_width_of(type) - 1)) == 0 ||
           pymr_walk_size(walk->axes, walk->count) <= PYMR_NUMPY_BUFFER;
}

uint64_t pymr_array_sums(pymr_heap *heap, const pymr_array *array, uint64_t type, uint64_t how,
                         uint64_t axes, void *out, const void *centres) {
    (void)heap;
    pymr_walk walk;
    bool is_single = how & PYMR_SUM_SINGLES, is_finite = true;
    int64_t count = pymr_plan_walk(&walk, array, axes, true);
    size_t bytes = (size_t)count * (is_single ? sizeof(float) : sizeof(double));
    memset(out, 0, bytes);
    if (pymr_walk_size(walk.axes, walk.count) == 0)
        return true;
    if (!has_known_order(array->data, &walk, (pymr_type)type))
        return false;
    if (!(how & PYMR_SUM_DEVIATIONS))
        centres = NULL;
    add_all(array->data, &walk, (pymr_type)type, how, out, centres);
    for (int64_t i = 0; i < count; i++)
        is_finite &= isfinite(get(out, i, is_single)) != 0;
    if (is_finite)
        return true;
    /* NumPy is silent if an infinity or a NaN was only passed on. */
    memset(out, 0, bytes);
    feclearexcept(FE_OVERFLOW | FE_INVALID);
    add_all(array->data, &walk, (pymr_type)type, how, out, centres);
    return !fetestexcept(FE_OVERFLOW | FE_INVALID);
}

__attribute__((noinline)) static pymr_reduced sum_any(const pymr_array *array, uint64_t type,
                                                      uint64_t how, double centre) {
    if (how & PYMR_SUM_SINGLES) {
        float sum, single = (float)centre;
        uint64_t is_exact = pymr_array_sums(NULL, array, type, how, UINT64_MAX, &sum, &single);
        return (pymr_reduced){is_exact, is_exact ? pymr_bits_of((double)sum) : 0};
    }
    double sum;
    uint64_t is_exact = pymr_array_sums(NULL, array, type, how, UINT64_MAX, &sum, &centre);
    return (pymr_reduced){is_exact, is_exact ? pymr_bits_of(sum) : 0};
}

static double sum_halves(const char *data, int64_t count, int64_t stride, bool deviates,
                         double centre);

PYMR_INLINE double sum_run(const char *data, int64_t count, int64_t stride, bool deviates,
                           double centre) {
    return count <= BLOCK ? sum_block_double(data, count, stride, deviates, centre)
                          : sum_halves(data, count, stride, deviates, centre);
}

static double sum_halves(const char *data, int64_t count, int64_t stride, bool deviates,
                         double centre) {
    int64_t half = first_half(count);
    return sum_run(data, half, stride, deviates, centre) +
           sum_run(data + half * stride, count - half, stride, deviates, centre);
}

/* A small part of a matrix in C order. */
__attribute__((noinline)) static double sum_window(const pymr_array *array, bool deviates,
                                                   double centre) {
    /* Spaced out, since a vector cannot be loaded quickly from two recent stores. */
    double room[BLOCK][2];
    int64_t count = 0;
    for (int64_t i = 0; i < array->sizes[0]; i++)
        for (int64_t j = 0; j < array->sizes[1]; j++)
            room[count++][0] = term_double(
                array->data + i * array->strides[0] + j * array->strides[1], deviates, centre);
    return block_double((const char *)room, count, sizeof room[0], false, 0);
}

/* The commonest sums need no plan. */
pymr_reduced pymr_array_sum(pymr_heap *heap, const pymr_array *array, uint64_t type, uint64_t how,
                            uint64_t centre_bits) {
    (void)heap;
    double centre = pymr_float_of(centre_bits), sum = (double)NAN;
    bool deviates = how & PYMR_SUM_DEVIATIONS;
    if (type == PYMR_FLOAT64 && !(how & PYMR_SUM_SINGLES)) {
        if (array->ndim == 1 && array->sizes[0] <= PYMR_NUMPY_BUFFER)
            sum = sum_run(array->data, array->sizes[0], array->strides[0], deviates, centre);
        else if (array->ndim == 2 && array->sizes[0] * array->sizes[1] <= BLOCK &&
                 llabs(array->strides[0]) >= llabs(array->strides[1]) && array->strides[1] != 0)
            sum = sum_window(array, deviates, centre);
    }
    return isfinite(sum) ? (pymr_reduced){true, pymr_bits_of(sum)}
                         : sum_any(array, type, how, centre);
}
