/* Hashes keys by value, and finds them again through one open-addressed table for each part. */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "../hash.h"
#include "../pool/job.h"
#include "widening.h"

enum { BATCH = 128, WINDOW = 8, BUILD_BATCH = 2048, AHEAD = 16 };

/* A whole number hashes alike in every type, and NaN as zero. */
PYMR_INLINE uint64_t hash_float(double value) {
    uint64_t bits = 0;
    if (value >= 0x1p63 && value < 0x1p64)
        bits = (uint64_t)value;
    else if (value >= -0x1p63 && value < 0x1p63 && (double)(int64_t)value == value)
        bits = (uint64_t)(int64_t)value;
    else if (value == value)
        memcpy(&bits, &value, sizeof bits);
    return pymr_hash_word(bits);
}

PYMR_INLINE void hash_batch(const void *keys, pymr_type type, size_t begin, size_t count,
                            uint64_t *restrict hashes) {
    if (pymr_is_float(type)) {
        double room[BATCH];
        const double *values = pymr_floats(keys, type, begin, count, room);
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_float(values[i]);
    } else {
        int64_t room[BATCH];
        const int64_t *values = pymr_integers(keys, type, begin, count, room);
        for (size_t i = 0; i < count; i++)
            hashes[i] = pymr_hash_word((uint64_t)values[i]);
    }
}

PYMR_INLINE void classify_body(const pymr_hashed *column, size_t begin, size_t end,
                               uint32_t *restrict parts) {
    uint64_t hashes[BATCH];
    for (size_t row = begin; row < end; row += BATCH) {
        size_t count = pymr_min(BATCH, end - row);
        hash_batch(column->keys, column->type, row, count, hashes);
        for (size_t i = 0; i < count; i++)
            parts[row - begin + i] = pymr_hash_part(hashes[i], column->parts);
    }
}
PYMR_SPECIALIZE(classify, (const pymr_hashed *column, size_t begin, size_t end, uint32_t *parts),
                (column, begin, end, parts))

void pymr_classify_by_hash(void *column, size_t begin, size_t end, uint32_t *parts) {
    classify(column, begin, end, parts);
}

uint64_t pymr_hash_integer(uint64_t bits) { return pymr_hash_word(bits); }
uint64_t pymr_hash_float(double value) { return hash_float(value); }
uint32_t pymr_part_of_hash(uint64_t hash, uint32_t parts) { return pymr_hash_part(hash, parts); }

void pymr_hash_strings(const char *joined, const size_t *sizes, size_t n, uint64_t *hashes) {
    for (size_t i = 0; i < n; joined += sizes[i++])
        hashes[i] = pymr_hash_bytes(joined, sizes[i]);
}

/* ---- The index ---- */

/* A cell is 0, or a key's place in its part plus one, with bits of its hash above that. */
typedef struct {
    uint32_t *cells;
    size_t capacity, first_key, at;
    uint32_t place_mask, tag;
} probe;

size_t pymr_index_cells(size_t keys, size_t parts) { return keys + keys / 2 + parts; }

PYMR_INLINE void aim(probe *p, uint64_t hash) {
    p->at = (size_t)((__uint128_t)hash * p->capacity >> 64);
    p->tag = (uint32_t)hash << 8 & ~p->place_mask;
}

PYMR_INLINE probe start_probe(const pymr_index *index, uint32_t part, uint64_t hash) {
    size_t begin = index->offsets[part], end = index->offsets[part + 1];
    size_t first_cell = begin + begin / 2 + part;
    size_t capacity = end + end / 2 + part + 1 - first_cell;
    uint32_t place_mask = UINT32_MAX >> __builtin_clz((uint32_t)(end - begin) | 1);
    probe p = {.cells = index->cells + first_cell,
               .capacity = capacity,
               .first_key = begin,
               .place_mask = place_mask};
    aim(&p, hash);
    return p;
}

PYMR_INLINE void prefetch_window(const probe *p) {
    __builtin_prefetch(p->cells + p->at);
    __builtin_prefetch(p->cells + pymr_min(p->at + WINDOW - 1, p->capacity));
}

PYMR_INLINE void step(probe *p) { p->at = p->at + 1 == p->capacity ? 0 : p->at + 1; }

PYMR_INLINE size_t slot_at(const probe *p) {
    return p->first_key + (p->cells[p->at] & p->place_mask) - 1;
}

/* Moves to the next cell that has the tag. False at an empty one. */
PYMR_INLINE bool seek_tag(probe *p) {
#ifdef __SSE2__
    /* Testing a window of cells at once spares a mispredicted branch. */
    const __m128i mask = _mm_set1_epi32((int)p->place_mask), tag = _mm_set1_epi32((int)p->tag);
    for (; p->at + WINDOW < p->capacity; p->at += WINDOW) {
        unsigned stops = 0;
        for (unsigned i = 0; i < WINDOW; i += 4) {
            __m128i cells = _mm_loadu_si128((const void *)(p->cells + p->at + i));
            __m128i is_empty = _mm_cmpeq_epi32(cells, _mm_setzero_si128());
            __m128i has_tag = _mm_cmpeq_epi32(_mm_andnot_si128(mask, cells), tag);
            stops |= (unsigned)_mm_movemask_ps(_mm_castsi128_ps(is_empty | has_tag)) << i;
        }
        if (stops) {
            p->at += (unsigned)__builtin_ctz(stops);
            return p->cells[p->at] != 0;
        }
    }
#endif
    while (p->cells[p->at] && (p->cells[p->at] & ~p->place_mask) != p->tag)
        step(p);
    return p->cells[p->at] != 0;
}

PYMR_INLINE bool equal(pymr_type type, const void *left, size_t i, const void *right, size_t j) {
    if (pymr_is_float(type)) {
        double a, b;
        return *pymr_floats(left, type, i, 1, &a) == *pymr_floats(right, type, j, 1, &b);
    }
    int64_t a, b;
    return *pymr_integers(left, type, i, 1, &a) == *pymr_integers(right, type, j, 1, &b);
}

/* Moves to the cell of values[i], or to the empty one where it belongs. */
PYMR_INLINE bool seek(const pymr_index *index, probe *p, const void *values, size_t i) {
    for (; seek_tag(p); step(p))
        if (equal(index->column.type, index->column.keys, slot_at(p), values, i))
            return true;
    return false;
}

PYMR_INLINE void insert_batch(const pymr_index *index, probe p, const uint64_t *hashes,
                              size_t first, size_t count) {
    const pymr_hashed column = index->column;
    for (size_t slot = first; slot < first + count; slot++) {
        /* Later keys' cells load while this one's is searched. */
        aim(&p, hashes[pymr_min(slot - first + AHEAD, count - 1)]);
        prefetch_window(&p);
        /* NaN would only lengthen a run of cells. */
        if (!equal(column.type, column.keys, slot, column.keys, slot))
            continue;
        aim(&p, hashes[slot - first]);
        if (!seek(index, &p, column.keys, slot) || index->rows[slot] < index->rows[slot_at(&p)])
            p.cells[p.at] = p.tag | (uint32_t)(slot - p.first_key + 1);
    }
}

PYMR_INLINE void index_parts_body(void *context, size_t begin, size_t end) {
    const pymr_index index = *(const pymr_index *)context;
    uint64_t hashes[BUILD_BATCH];
    for (size_t part = begin; part < end; part++) {
        probe p = start_probe(&index, (uint32_t)part, 0);
        memset(p.cells, 0, p.capacity * sizeof *p.cells);
        size_t stop = index.offsets[part + 1];
        for (size_t first = p.first_key; first < stop && !pymr_cancelled(); first += BUILD_BATCH) {
            size_t count = pymr_min(BUILD_BATCH, stop - first);
            for (size_t i = 0; i < count; i += BATCH)
                hash_batch(index.column.keys, index.column.type, first + i,
                           pymr_min(BATCH, count - i), hashes + i);
            insert_batch(&index, p, hashes, first, count);
        }
    }
}
PYMR_SPECIALIZE(index_parts, (void *context, size_t begin, size_t end), (context, begin, end))

static bool is_valid(const pymr_index *index) {
    return index && index->offsets && index->cells && index->column.parts > 0 &&
           index->offsets[index->column.parts] < UINT32_MAX &&
           (index->offsets[index->column.parts] == 0 || (index->column.keys && index->rows));
}

pymr_status pymr_index_build(pymr_index *index, const pymr_options *options) {
    if (!is_valid(index))
        return PYMR_INVALID;
    return pymr_parallel_for(index_parts, index, index->column.parts, options);
}

int64_t pymr_index_slot(const pymr_index *index, const void *value) {
    uint64_t hash;
    hash_batch(value, index->column.type, 0, 1, &hash);
    probe p = start_probe(index, pymr_hash_part(hash, index->column.parts), hash);
    return seek(index, &p, value, 0) ? (int64_t)slot_at(&p) : -1;
}

typedef struct {
    const pymr_index *index;
    const void *values;
    int64_t *rows;
} lookup;

/* Several passes over a batch, so that the cache misses of each overlap. */
PYMR_INLINE void look_up_body(void *context, size_t begin, size_t end) {
    const lookup *job = context;
    const pymr_index index = *job->index;
    static const size_t widths[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
    size_t width = widths[index.column.type];
    uint64_t hashes[BATCH];
    probe probes[BATCH];
    for (size_t first = begin; first < end; first += BATCH) {
        size_t count = pymr_min(BATCH, end - first);
        hash_batch(job->values, index.column.type, first, count, hashes);
        for (size_t i = 0; i < count; i++) {
            uint32_t part = pymr_hash_part(hashes[i], index.column.parts);
            probes[i] = start_probe(&index, part, hashes[i]);
            prefetch_window(&probes[i]);
        }
        size_t tagged[BATCH], candidates = 0;
        for (size_t i = 0; i < count; i++) {
            job->rows[first + i] = -1;
            tagged[candidates] = i;
            candidates += seek_tag(&probes[i]);
        }
        for (size_t c = 0; c < candidates; c++) {
            size_t slot = slot_at(&probes[tagged[c]]);
            __builtin_prefetch((const char *)index.column.keys + slot * width);
            __builtin_prefetch(index.rows + slot);
        }
        for (size_t c = 0; c < candidates; c++) {
            size_t i = tagged[c];
            if (seek(&index, &probes[i], job->values, first + i))
                job->rows[first + i] = index.rows[slot_at(&probes[i])];
        }
    }
}
PYMR_SPECIALIZE(look_up, (void *context, size_t begin, size_t end), (context, begin, end))

pymr_status pymr_index_find(const pymr_index *index, const void *values, size_t n, int64_t *rows,
                            const pymr_options *options) {
    if (!is_valid(index) || (n > 0 && !(values && rows)))
        return PYMR_INVALID;
    return pymr_parallel_for(look_up, &(lookup){index, values, rows}, n, options);
}
