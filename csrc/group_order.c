/* Puts groups in order of first appearance, and tells each row its group's place. */
#include "group.h"

enum { AHEAD = 16, SPANS_PER_CHUNK = 1 << 10, ROWS_PER_CHUNK = 1 << 14 };

/* 32 rows: which of them start a group, and how many groups start earlier. No sort is needed. */
typedef struct {
    uint32_t starts, earlier;
} span;

typedef struct {
    const pymr_groups *groups;
    span *spans;
    char *keys;
    void *const *results;
} ordering;

PYMR_INLINE size_t rank(const span *spans, uint32_t row) {
    span own = spans[row / 32];
    return own.earlier + (size_t)__builtin_popcount(own.starts & ((1u << row % 32) - 1));
}

PYMR_INLINE void place_results_body(void *context, size_t first, size_t last) {
    const ordering job = *(ordering *)context;
    size_t columns = job.groups->layout.results, places[GROUP_BLOCK];
    for (const group_part *part = job.groups->parts + first; first++ < last; part++) {
        for (size_t begin = 0; begin < part->count; begin += GROUP_BLOCK) {
            size_t count = pymr_min(GROUP_BLOCK, part->count - begin);
            for (size_t i = 0; i < count; i++)
                places[i] = rank(job.spans, part->first_rows[begin + i]);
            for (size_t column = 0; column < columns; column++) {
                word *to = job.results[column];
                for (size_t i = 0; i < count; i++) {
                    __builtin_prefetch(to + places[pymr_min(i + AHEAD, count - 1)], 1);
                    to[places[i]] = part->results[(begin + i) * columns + column];
                }
            }
        }
    }
}

PYMR_SPECIALIZE(place_results, (void *context, size_t first, size_t last), (context, first, last))

PYMR_INLINE void copy_keys(const ordering *job, size_t first, size_t last, size_t width) {
    const char *from = job->groups->input.keys;
    char *to = job->keys + job->spans[first].earlier * width;
    for (size_t s = first; s < last; s++)
        for (uint32_t starts = job->spans[s].starts; starts; starts &= starts - 1, to += width)
            memcpy(to, from + (s * 32 + (size_t)__builtin_ctz(starts)) * width, width);
}

static void place_keys(void *context, size_t first, size_t last) {
    const ordering *job = context;
    size_t width = type_width(job->groups->input.key_type);
    if (width == 8)
        copy_keys(job, first, last, 8);
    else
        copy_keys(job, first, last, width);
}

pymr_status pymr_groups_read(const pymr_groups *groups, void *keys, void *const *results,
                             const pymr_options *options) {
    if (!groups || !keys || !results)
        return PYMR_INVALID;
    size_t span_count = 1;
    for (const group_part *part = groups->parts; part < groups->parts + groups->part_count; part++)
        if (part->count) /* a part's first rows ascend */
            span_count = pymr_max(span_count, part->first_rows[part->count - 1] / 32 + 1);
    span *spans = pymr_allocate(span_count * sizeof *spans);
    if (!spans)
        return PYMR_NO_MEMORY;
    memset(spans, 0, span_count * sizeof *spans);
    for (const group_part *part = groups->parts; part < groups->parts + groups->part_count; part++)
        for (size_t i = 0; i < part->count; i++)
            spans[part->first_rows[i] / 32].starts |= 1u << part->first_rows[i] % 32;
    for (size_t s = 1; s < span_count; s++)
        spans[s].earlier = spans[s - 1].earlier + (uint32_t)__builtin_popcount(spans[s - 1].starts);

    ordering job = {groups, spans, keys, results};
    pymr_options each = options ? *options : (pymr_options){0};
    each.chunk = span_count < SPANS_PER_CHUNK ? groups->part_count : 0;
    pymr_status status = pymr_parallel_for(place_results, &job, groups->part_count, &each);
    each.chunk = SPANS_PER_CHUNK;
    if (status == PYMR_OK)
        status = pymr_parallel_for(place_keys, &job, span_count, &each);
    free(spans);
    return status;
}

/* ---- Each row's group ---- */

typedef struct {
    const void *keys, *distinct;
    pymr_type type;
    int64_t *words;          /* of the distinct keys */
    _Atomic uint32_t *slots; /* a group's number plus one; 0 if empty */
    size_t mask;
    unsigned shift;
    uint32_t *numbers;
} numbering;

static const int64_t *load_keys(const numbering *job, const void *column, size_t begin,
                                size_t count, int64_t *room, size_t *indices) {
    const int64_t *keys = key_words(column, job->type, begin, count, room);
    for (size_t i = 0; i < count; i++) {
        indices[i] = pymr_hash_word((uint64_t)keys[i]) >> job->shift;
        __builtin_prefetch((const void *)&job->slots[indices[i]]);
    }
    return keys;
}

static void index_keys(void *context, size_t begin, size_t end) {
    const numbering job = *(numbering *)context;
    int64_t room[GROUP_BLOCK];
    size_t indices[GROUP_BLOCK];
    for (; begin < end; begin += GROUP_BLOCK) {
        size_t count = pymr_min(GROUP_BLOCK, end - begin);
        const int64_t *keys = load_keys(&job, job.distinct, begin, count, room, indices);
        for (size_t i = 0; i < count; i++) {
            job.words[begin + i] = keys[i];
            size_t index = indices[i];
            while (!atomic_compare_exchange_strong(&job.slots[index], &(uint32_t){0},
                                                   (uint32_t)(begin + i + 1)))
                index = (index + 1) & job.mask;
        }
    }
}

static void look_up_keys(void *context, size_t begin, size_t end) {
    const numbering job = *(numbering *)context;
    int64_t room[GROUP_BLOCK];
    size_t indices[GROUP_BLOCK];
    for (; begin < end; begin += GROUP_BLOCK) {
        size_t count = pymr_min(GROUP_BLOCK, end - begin);
        const int64_t *keys = load_keys(&job, job.keys, begin, count, room, indices);
        for (size_t i = 0; i < count; i++) {
            size_t index = indices[i];
            uint32_t ordinal;
            while ((ordinal = job.slots[index]) && job.words[ordinal - 1] != keys[i])
                index = (index + 1) & job.mask;
            job.numbers[begin + i] = ordinal - 1;
        }
    }
}

pymr_status pymr_group_numbers(const void *keys, pymr_type type, size_t n, const void *distinct,
                               size_t count, uint32_t *numbers, const pymr_options *options) {
    if (!keys || !distinct || !numbers || count >= UINT32_MAX || (unsigned)type > PYMR_FLOAT64)
        return PYMR_INVALID;
    numbering job = {keys, distinct, type, .shift = 64 - 12, .numbers = numbers};
    while ((job.mask = SIZE_MAX >> job.shift) < 2 * count)
        job.shift--;
    job.words = pymr_allocate(count * sizeof *job.words);
    job.slots = calloc(job.mask + 1, sizeof *job.slots);
    pymr_options each = options ? *options : (pymr_options){0};
    each.chunk = ROWS_PER_CHUNK;
    pymr_status status =
        job.words && job.slots ? pymr_parallel_for(index_keys, &job, count, &each) : PYMR_NO_MEMORY;
    if (status == PYMR_OK)
        status = pymr_parallel_for(look_up_keys, &job, n, &each);
    free(job.words);
    free((void *)job.slots);
    return status;
}
