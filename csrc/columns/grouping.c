/* Puts the groups that the shards have found in order of first appearance. */
#include "../pages.h"
#include "shards.h"

enum { SPAN = 32, SPANS_PER_CHUNK = 1 << 11, ENTRIES_PER_THREAD = 1 << 14, ROWS_AHEAD = 32 };

/* Which of SPAN rows are the first of an entry, and how many earlier rows are. No sort is needed.
 */
typedef struct {
    uint32_t firsts, earlier;
} span;

typedef struct {
    const sharding *found;
    span *spans;
    size_t span_count, count;
    int64_t *first_rows;
    int64_t *keys;    /* of the entries, in order of their first rows, unless shards are disjoint */
    uint32_t *places; /* of those keys; in the end, of the rows */
} ordering;

static pymr_status number_keys(keyed_rows rows, bool repeat_little, uint32_t *places, size_t *count,
                               int64_t **first_rows, const pymr_options *options);

/* ---- Entries in order of their first rows ---- */

static bool mark_first_rows(ordering *job) {
    const sharding *found = job->found;
    uint32_t last = 0;
    for (const shard *each = found->shards; each < found->shards + found->shard_count; each++)
        for (size_t i = 0; i < each->table.count; i++)
            last = each->table.first_rows[i] > last ? each->table.first_rows[i] : last;
    job->span_count = last / SPAN + 1;
    span *spans = job->spans = pymr_allocate(job->span_count * sizeof(span));
    if (!spans)
        return false;
    memset(spans, 0, job->span_count * sizeof(span));
    for (const shard *each = found->shards; each < found->shards + found->shard_count; each++) {
        const uint32_t *rows = each->table.first_rows;
        for (size_t i = 0; i < each->table.count; i++)
            spans[rows[i] / SPAN].firsts |= 1u << rows[i] % SPAN;
    }
    for (size_t s = 0; s < job->span_count; s++) {
        spans[s].earlier = (uint32_t)job->count;
        job->count += (size_t)__builtin_popcount(spans[s].firsts);
    }
    return true;
}

/* For scattered rows, whose entries would each write to another line. */
static void list_first_rows(void *context, size_t first, size_t last) {
    const ordering *job = context;
    int64_t *to = job->first_rows + job->spans[first].earlier;
    for (size_t s = first; s < last; s++)
        for (uint32_t firsts = job->spans[s].firsts; firsts; firsts &= firsts - 1)
            *to++ = (int64_t)s * SPAN + __builtin_ctz(firsts);
}

PYMR_INLINE void rank_entries_body(void *context, size_t first, size_t last) {
    const ordering job = *(ordering *)context;
    for (const shard *each = job.found->shards + first; first++ < last; each++) {
        const key_table table = each->table;
        for (size_t i = 0; i < table.count; i++) {
            uint32_t row = table.first_rows[i];
            span own = job.spans[row / SPAN];
            uint32_t before = (uint32_t)__builtin_popcount(own.firsts & ((1u << row % SPAN) - 1));
            each->places[i] = own.earlier + before;
            if (!job.found->rows.origins)
                job.first_rows[own.earlier + before] = row;
            if (job.keys)
                job.keys[own.earlier + before] = (int64_t)table.entries[i * table.width];
        }
    }
}

PYMR_SPECIALIZE(rank_entries, (void *context, size_t first, size_t last), (context, first, last))

static pymr_status rank(ordering *job, const pymr_options *options) {
    const sharding *found = job->found;
    if (!mark_first_rows(job) || !(job->first_rows = pymr_allocate(job->count * sizeof(int64_t))) ||
        (!found->is_disjoint && !(job->keys = pymr_allocate(job->count * sizeof(int64_t)))))
        return PYMR_NO_MEMORY;
    for (shard *each = found->shards; each < found->shards + found->shard_count; each++)
        if (!(each->places = pymr_allocate(each->table.count * sizeof(uint32_t))))
            return PYMR_NO_MEMORY;
    pymr_options each = pymr_for_shares(options, job->count / ENTRIES_PER_THREAD);
    pymr_status status = pymr_parallel_for(rank_entries, job, found->shard_count, &each);
    if (status != PYMR_OK || !found->rows.origins)
        return status;
    each.chunk = SPANS_PER_CHUNK;
    return pymr_parallel_for(list_first_rows, job, job->span_count, &each);
}

/* ---- One group for the entries of one key ---- */

static void renumber_entries(void *context, size_t first, size_t last) {
    const ordering *job = context;
    for (const shard *each = job->found->shards + first; first++ < last; each++)
        for (size_t i = 0; i < each->table.count; i++)
            each->places[i] = job->places[each->places[i]];
}

/* The entries' keys are a shorter column, with the same groups in the same order. */
static pymr_status unite(ordering *job, const pymr_options *options) {
    keyed_rows entries = {job->keys, .key_type = PYMR_INT64, .n = job->count};
    int64_t *first_entries;
    if (!(job->places = pymr_allocate(entries.n * sizeof(uint32_t))))
        return PYMR_NO_MEMORY;
    pymr_status status =
        number_keys(entries, true, job->places, &job->count, &first_entries, options);
    if (status != PYMR_OK)
        return status;
    for (size_t i = 0; i < job->count; i++)
        first_entries[i] = job->first_rows[first_entries[i]];
    free(job->first_rows);
    job->first_rows = first_entries;
    pymr_options each = pymr_for_shares(options, entries.n / ENTRIES_PER_THREAD);
    return pymr_parallel_for(renumber_entries, job, job->found->shard_count, &each);
}

/* Sets the places of every shard. The caller frees *first_rows, even after an error. */
static pymr_status order(const sharding *found, size_t *count, int64_t **first_rows,
                         const pymr_options *options) {
    ordering job = {.found = found};
    pymr_status status = rank(&job, options);
    if (status == PYMR_OK && !found->is_disjoint)
        status = unite(&job, options);
    free(job.spans);
    free(job.keys);
    free(job.places);
    *count = job.count;
    *first_rows = job.first_rows;
    return status;
}

/* ---- The calls ---- */

static pymr_status finish(sharding *found, size_t *count, int64_t **first_rows,
                          pymr_status status) {
    pymr_shards_free(found);
    if (status != PYMR_OK) {
        free(*first_rows);
        *first_rows = NULL;
        *count = 0;
    }
    return status;
}

static void place_rows(void *context, size_t segment, size_t last) {
    const ordering *job = context;
    const sharding *found = job->found;
    const uint32_t *numbers = found->numbers, *origins = found->rows.origins;
    for (uint32_t *to = job->places; segment < last; segment++) {
        const uint32_t *places = found->shards[found->owners[segment]].places;
        for (size_t i = found->offsets[segment], end = found->offsets[segment + 1]; i < end; i++) {
            if (origins && i + ROWS_AHEAD < end)
                __builtin_prefetch(to + origins[i + ROWS_AHEAD], 1);
            to[origins ? origins[i] : i] = places[numbers[i]];
        }
    }
}

static pymr_status number_keys(keyed_rows rows, bool repeat_little, uint32_t *places, size_t *count,
                               int64_t **first_rows, const pymr_options *options) {
    sharding found = {rows, .numbers = places};
    *first_rows = NULL;
    pymr_status status = pymr_shards_fill(&found, repeat_little, options);
    if (status == PYMR_OK)
        status = order(&found, count, first_rows, options);
    pymr_options each = pymr_for_shares(options, found.shard_count);
    each.chunk = 0;
    if (status == PYMR_OK)
        status = pymr_parallel_for(place_rows, &(ordering){&found, .places = places},
                                   found.segment_count, &each);
    return finish(&found, count, first_rows, status);
}

static bool are_keys(const void *keys, pymr_type type, size_t n) {
    return (keys || !n) && pymr_is_type(type) && n <= UINT32_MAX;
}

pymr_status pymr_number_keys(const void *keys, pymr_type type, size_t n, uint32_t *places,
                             size_t *count, int64_t **first_rows, const pymr_options *options) {
    if (!are_keys(keys, type, n) || (n && !places) || !count || !first_rows)
        return PYMR_INVALID;
    keyed_rows rows = {keys, .key_type = type, .n = n};
    return number_keys(rows, false, places, count, first_rows, options);
}

static pymr_status merge_shards(const sharding *found, pymr_totals *totals,
                                const pymr_options *options) {
    merged_part *parts = malloc(found->shard_count * sizeof *parts);
    if (!parts)
        return PYMR_NO_MEMORY;
    for (size_t i = 0; i < found->shard_count; i++) {
        shard *each = &found->shards[i];
        parts[i] = (merged_part){totals_of(found, each), each->places, 0};
        free(each->table.first_rows); /* now, since the merge is where memory peaks */
        each->table.first_rows = NULL;
    }
    pymr_status status = pymr_totals_gather(parts, found->shard_count, totals, options);
    free(parts);
    return status;
}

pymr_status pymr_totals_fold(const void *keys, pymr_type key_type, const void *values,
                             pymr_type value_type, size_t n, unsigned wanted, pymr_totals *totals,
                             int64_t **first_rows, const pymr_options *options) {
    wanted &= PYMR_SUM | PYMR_SQUARES | PYMR_EXTREMES | PYMR_NONZERO;
    if (!are_keys(keys, key_type, n) || (n && wanted && !values) || !pymr_is_type(value_type) ||
        !totals || !first_rows)
        return PYMR_INVALID;
    *totals = pymr_totals_for(values, value_type, n, wanted);
    *first_rows = NULL;
    sharding found = {{keys, wanted ? values : NULL, key_type, value_type, n, NULL},
                      .form = totals};
    pymr_status status = pymr_shards_fill(&found, false, options);
    if (status == PYMR_OK)
        status = order(&found, &totals->count, first_rows, options);
    if (status == PYMR_OK)
        status = merge_shards(&found, totals, options);
    return finish(&found, &totals->count, first_rows, status);
}

void pymr_free(void *array) { free(array); }
