/* Linear and binary searches of typed columns. */
#include <string.h>

#include "../pool/job.h"
#include "../pymr_columns.h"
#include "../specialize.h"

enum {
    WORD = 64,    /* rows in a word of marks */
    LOCKSTEP = 32 /* searches that wait for memory together */
};

/* ---- Scans ---- */

#define FLAG_ROWS(stored, test)                                                                    \
    for (size_t i = 0; i < count; i++) {                                                           \
        stored x = ((const stored *)scan.values)[begin + i];                                       \
        found |= (flags[i] = (test));                                                              \
    }                                                                                              \
    break
/* Wrapping makes one comparison do for both ends, signed or not. */
#define FLAG_INTEGERS(bits) FLAG_ROWS(bits, (bits)(x - (bits)low) <= (bits)(high - low))
#define FLAG_FLOATS(real)                                                                          \
    FLAG_ROWS(real, (x >= (real)scan.low_float) & (x <= (real)scan.high_float))

PYMR_INLINE void flag_rows_body(const pymr_scan scan, size_t begin, size_t count,
                                uint8_t *restrict flags, bool *any) {
    uint64_t low = scan.low, high = scan.high;
    uint8_t found = 0;
    switch (scan.type) {
    case PYMR_BOOL:
        FLAG_ROWS(uint8_t, x ? high != 0 : low == 0);
    case PYMR_INT8:
    case PYMR_UINT8:
        FLAG_INTEGERS(uint8_t);
    case PYMR_INT16:
    case PYMR_UINT16:
        FLAG_INTEGERS(uint16_t);
    case PYMR_INT32:
    case PYMR_UINT32:
        FLAG_INTEGERS(uint32_t);
    case PYMR_INT64:
    case PYMR_UINT64:
        FLAG_INTEGERS(uint64_t);
    case PYMR_FLOAT32:
        FLAG_FLOATS(float);
    case PYMR_FLOAT64:
        FLAG_FLOATS(double);
    }
    *any = found;
}
PYMR_SPECIALIZE(flag_rows,
                (const pymr_scan scan, size_t begin, size_t count, uint8_t *flags, bool *any),
                (scan, begin, count, flags, any))

static size_t blocks_in(size_t n) { return pymr_divide_up(n, PYMR_SCAN_BLOCK); }

/* Sets a flag for each row of the block, and returns their number, or 0 if none is true. */
static size_t flag_block(const pymr_scan *scan, size_t block, uint8_t *flags) {
    size_t begin = block * PYMR_SCAN_BLOCK, count = pymr_min(PYMR_SCAN_BLOCK, scan->n - begin);
    bool any;
    flag_rows(*scan, begin, count, flags, &any);
    return any ? count : 0;
}

static pymr_status for_blocks(pymr_kernel kernel, void *context, size_t n,
                              const pymr_options *options) {
    pymr_options per_block;
    if (pymr_resolve_options(options, n, &per_block))
        return PYMR_INVALID;
    per_block.chunk = blocks_in(per_block.chunk);
    return pymr_parallel_for(kernel, context, blocks_in(n), &per_block);
}

static bool valid_scan(const pymr_scan *scan) {
    return scan && (scan->values || scan->n == 0) && (unsigned)scan->type <= PYMR_FLOAT64;
}

typedef struct {
    const pymr_scan *scan;
    _Alignas(PYMR_CACHE_LINE) atomic_size_t first;
} first_job;

static void find_first(void *context, size_t begin, size_t end) {
    first_job *job = context;
    uint8_t flags[PYMR_SCAN_BLOCK];
    for (size_t block = begin; block < end; block++) {
        size_t row = block * PYMR_SCAN_BLOCK;
        if (row > atomic_load_explicit(&job->first, memory_order_relaxed))
            return;
        size_t count = flag_block(job->scan, block, flags);
        if (count) {
            pymr_record_first(&job->first,
                              row + (size_t)((uint8_t *)memchr(flags, 1, count) - flags));
            return;
        }
    }
}

pymr_status pymr_scan_first(const pymr_scan *scan, size_t *position, const pymr_options *options) {
    if (!valid_scan(scan) || !position)
        return PYMR_INVALID;
    first_job job = {scan, scan->n};
    pymr_status status = for_blocks(find_first, &job, scan->n, options);
    *position = atomic_load(&job.first);
    return status;
}

typedef struct {
    const pymr_scan *scan;
    pymr_marks *marks;
} mark_job;

static uint64_t packed(const uint8_t *flags) {
    uint64_t word = 0;
    for (unsigned i = 0; i < WORD; i += 8) {
        uint64_t eight;
        memcpy(&eight, flags + i, 8);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        eight = __builtin_bswap64(eight);
#endif
        /* The product gathers the low bit of each byte in its top byte. */
        word |= (eight * 0x0102040810204080u >> 56) << i;
    }
    return word;
}

static void mark_blocks(void *context, size_t begin, size_t end) {
    const mark_job *job = context;
    uint8_t flags[PYMR_SCAN_BLOCK];
    for (size_t block = begin; block < end; block++) {
        pymr_marks *marks = &job->marks[block];
        size_t count = flag_block(job->scan, block, flags), found = 0;
        if (count) {
            memset(flags + count, 0, PYMR_SCAN_BLOCK - count);
            for (size_t word = 0; word < PYMR_SCAN_BLOCK / WORD; word++) {
                uint64_t bits = marks->bits[word] = packed(flags + word * WORD);
                found += bits ? (size_t)__builtin_popcountll(bits) : 0;
            }
        }
        marks->count = found;
    }
}

pymr_status pymr_scan_mark(const pymr_scan *scan, pymr_marks *marks, size_t *count,
                           const pymr_options *options) {
    if (!valid_scan(scan) || !count || (!marks && scan->n))
        return PYMR_INVALID;
    pymr_status status = for_blocks(mark_blocks, &(mark_job){scan, marks}, scan->n, options);
    *count = 0;
    for (size_t block = 0; status == PYMR_OK && block < blocks_in(scan->n); block++) {
        marks[block].before = *count;
        *count += marks[block].count;
    }
    return status;
}

typedef struct {
    const pymr_marks *marks;
    int64_t *positions;
} list_job;

static void list_blocks(void *context, size_t begin, size_t end) {
    const list_job *job = context;
    for (size_t block = begin; block < end; block++) {
        const pymr_marks *marks = &job->marks[block];
        size_t place = marks->before, last = place + marks->count;
        for (size_t word = 0; place < last; word++) {
            int64_t row = (int64_t)(block * PYMR_SCAN_BLOCK + word * WORD);
            for (uint64_t bits = marks->bits[word]; bits; bits &= bits - 1)
                job->positions[place++] = row + __builtin_ctzll(bits);
        }
    }
}

pymr_status pymr_scan_positions(const pymr_marks *marks, size_t n, int64_t *positions,
                                const pymr_options *options) {
    if (n && (!marks || !positions))
        return PYMR_INVALID;
    return for_blocks(list_blocks, &(list_job){marks, positions}, n, options);
}

/* ---- Binary searches ---- */

typedef struct {
    const void *sorted, *values;
    size_t n;
    int64_t *places;
} bisect_job;

#define BELOW(a, b) ((a) < (b))
#define BELOW_FLOAT(a, b) (!((a) >= (b)) & ((a) == (a)))
/* Subtracting one wraps the missing time round to the top. */
#define BELOW_TIME(a, b) ((int64_t)((a) - 1) < (int64_t)((b) - 1))

/* Every search halves the same length, so a group of them can take each step together. */
#define DEFINE_BISECT(name, stored, goes_after)                                                    \
    static void name(void *context, size_t begin, size_t end) {                                    \
        const bisect_job *job = context;                                                           \
        const stored *sorted = job->sorted;                                                        \
        for (; begin < end; begin += LOCKSTEP) {                                                   \
            const stored *values = (const stored *)job->values + begin;                            \
            size_t count = pymr_min(LOCKSTEP, end - begin), low[LOCKSTEP] = {0};                   \
            for (size_t length = job->n; length > 1;) {                                            \
                size_t half = length / 2;                                                          \
                length -= half;                                                                    \
                for (size_t i = 0; i < count; i++) {                                               \
                    stored key = sorted[low[i] + half], value = values[i];                         \
                    low[i] += half & -(size_t)(goes_after);                                        \
                    __builtin_prefetch(sorted + low[i] + length / 2);                              \
                }                                                                                  \
            }                                                                                      \
            for (size_t i = 0; i < count; i++) {                                                   \
                stored key = sorted[low[i]], value = values[i];                                    \
                job->places[begin + i] = (int64_t)(low[i] + (size_t)(goes_after));                 \
            }                                                                                      \
        }                                                                                          \
    }
#define DEFINE_SIDES(name, stored, below)                                                          \
    DEFINE_BISECT(left_##name, stored, below(key, value))                                          \
    DEFINE_BISECT(right_##name, stored, !below(value, key))

DEFINE_SIDES(i8, int8_t, BELOW)
DEFINE_SIDES(i16, int16_t, BELOW)
DEFINE_SIDES(i32, int32_t, BELOW)
DEFINE_SIDES(i64, int64_t, BELOW)
DEFINE_SIDES(u8, uint8_t, BELOW)
DEFINE_SIDES(u16, uint16_t, BELOW)
DEFINE_SIDES(u32, uint32_t, BELOW)
DEFINE_SIDES(u64, uint64_t, BELOW)
DEFINE_SIDES(f32, float, BELOW_FLOAT)
DEFINE_SIDES(f64, double, BELOW_FLOAT)
DEFINE_SIDES(time, uint64_t, BELOW_TIME)

static const pymr_kernel BISECT_TIMES[2] = {left_time, right_time};
static const pymr_kernel BISECT[][2] = {
    [PYMR_BOOL] = {left_u8, right_u8},      [PYMR_INT8] = {left_i8, right_i8},
    [PYMR_INT16] = {left_i16, right_i16},   [PYMR_INT32] = {left_i32, right_i32},
    [PYMR_INT64] = {left_i64, right_i64},   [PYMR_UINT8] = {left_u8, right_u8},
    [PYMR_UINT16] = {left_u16, right_u16},  [PYMR_UINT32] = {left_u32, right_u32},
    [PYMR_UINT64] = {left_u64, right_u64},  [PYMR_FLOAT32] = {left_f32, right_f32},
    [PYMR_FLOAT64] = {left_f64, right_f64},
};

pymr_status pymr_searchsorted(const pymr_order *sorted, size_t n, const void *values, size_t count,
                              bool right, int64_t *places, const pymr_options *options) {
    if (!sorted || sorted->descending || (unsigned)sorted->type > PYMR_FLOAT64 ||
        (sorted->is_time && sorted->type != PYMR_INT64) || (n && !sorted->values) ||
        (count && (!values || !places)))
        return PYMR_INVALID;
    if (n == 0) {
        for (size_t i = 0; i < count; i++)
            places[i] = 0;
        return PYMR_OK;
    }
    pymr_kernel kernel = (sorted->is_time ? BISECT_TIMES : BISECT[sorted->type])[right];
    return pymr_parallel_for(kernel, &(bisect_job){sorted->values, values, n, places}, count,
                             options);
}
