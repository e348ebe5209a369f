/* Partitions of void * items, and searches that visit only the parts that can hold an answer. */
#include <stdlib.h>

#include "../hash.h"
#include "../pool/job.h"
#include "../pymr_pointers.h"

static int compare_keys(const pymr_partitions *set, void *a, void *b) {
    if (set->compare)
        return set->compare(a, b);
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *key_at(const pymr_partitions *set, size_t position) {
    return set->key ? set->key(set->items[position]) : set->items[position];
}

static size_t hash_part(const pymr_partitions *set, void *key) {
    uint64_t hash = set->hash ? set->hash(key) : (uintptr_t)key;
    return pymr_hash_part(pymr_hash_word(hash), (uint32_t)set->parts);
}

/* The first part whose bound exceeds the key or, with `or_equal`, is not below it. */
static size_t range_part(const pymr_partitions *set, void *key, bool or_equal) {
    size_t low = 0, high = set->parts - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(set, key, set->bounds[middle]) < (int)or_equal)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static size_t part_of(const pymr_partitions *set, size_t i) {
    size_t share = set->n / set->parts, longer = set->n % set->parts;
    switch (set->strategy) {
    case PYMR_BY_BLOCK:
        return i < longer * (share + 1) ? i / (share + 1) : (i - longer) / share;
    case PYMR_BY_HASH:
        return hash_part(set, key_at(set, i));
    case PYMR_BY_RANGE:
        return range_part(set, key_at(set, i), false);
    case PYMR_BY_RANDOM:
        return pymr_hash_part(pymr_hash_word(pymr_hash_word(set->seed) + i), (uint32_t)set->parts);
    default:
        return i % set->parts;
    }
}

static bool valid(const pymr_partitions *set) {
    if (!set || !set->offsets || set->parts == 0 || set->parts > UINT32_MAX ||
        (set->n && (!set->items || !set->positions)) || (unsigned)set->strategy > PYMR_BY_RANDOM)
        return false;
    if (set->strategy == PYMR_BY_HASH)
        return set->hash || !set->compare;
    return set->strategy != PYMR_BY_RANGE || set->bounds || set->parts == 1;
}

static bool bounds_ascend(const pymr_partitions *set) {
    for (size_t i = 2; set->strategy == PYMR_BY_RANGE && i < set->parts; i++)
        if (compare_keys(set, set->bounds[i - 2], set->bounds[i - 1]) > 0)
            return false;
    return true;
}

typedef struct {
    const pymr_partitions *set;
    uint32_t *parts;
} assignment;

static void assign(void *context, size_t begin, size_t end) {
    const assignment *job = context;
    for (size_t i = begin; i < end && !pymr_cancelled(); i++)
        job->parts[i] = (uint32_t)part_of(job->set, i);
}

pymr_status pymr_partition(const pymr_partitions *set, const pymr_options *options) {
    if (!valid(set) || !bounds_ascend(set))
        return PYMR_INVALID;
    assignment job = {set, calloc(pymr_max(set->n, 1), sizeof(uint32_t))};
    if (!job.parts)
        return PYMR_NO_MEMORY;
    pymr_move rows = {NULL, set->positions, sizeof(size_t)};
    pymr_status status = pymr_parallel_for(assign, &job, set->n, options);
    if (status == PYMR_OK)
        status = pymr_scatter(pymr_classify_by_column, job.parts, set->n, set->parts, &rows, 1,
                              set->offsets, options);
    free(job.parts);
    return status;
}

pymr_status pymr_partition_plan(const pymr_partitions *set, const pymr_query *query, size_t *first,
                                size_t *end) {
    if (!valid(set) || !query || !first || !end)
        return PYMR_INVALID;
    int order = compare_keys(set, query->low, query->high);
    *first = 0;
    *end = set->parts;
    if (order > 0 || (order == 0 && (query->excludes_low || query->excludes_high))) {
        *end = 0;
    } else if (set->strategy == PYMR_BY_RANGE) {
        *first = range_part(set, query->low, false);
        *end = pymr_max(range_part(set, query->high, query->excludes_high), *first) + 1;
    } else if (set->strategy == PYMR_BY_HASH && order == 0) {
        *first = hash_part(set, query->low);
        *end = *first + 1;
    }
    return PYMR_OK;
}

/* The visited parts lie side by side, so threads share their items however skewed they are. */
typedef struct {
    const pymr_partitions *set;
    const pymr_query *query;
    const size_t *visited;
    size_t *found; /* for each visited item, its position or n; NULL to find only the first */
    _Alignas(PYMR_CACHE_LINE) atomic_size_t first;
} visit;

static bool matches(const visit *job, size_t position) {
    const pymr_query *query = job->query;
    void *key = key_at(job->set, position);
    int order = compare_keys(job->set, key, query->low);
    if (order < (int)query->excludes_low)
        return false;
    if (query->high != query->low)
        order = compare_keys(job->set, key, query->high);
    return order < (int)!query->excludes_high;
}

static void visit_items(void *context, size_t begin, size_t end) {
    visit *job = context;
    for (size_t i = begin; i < end && !pymr_cancelled(); i++) {
        size_t position = job->visited[i];
        size_t first = atomic_load_explicit(&job->first, memory_order_relaxed);
        if (job->found)
            job->found[i] = matches(job, position) ? position : job->set->n;
        else if (position < first && matches(job, position))
            while (position < first && !atomic_compare_exchange_weak(&job->first, &first, position))
                continue;
    }
}

static pymr_status visit_plan(visit *job, size_t *count, const pymr_options *options) {
    const pymr_partitions *set = job->set;
    size_t first, end;
    if (pymr_partition_plan(set, job->query, &first, &end))
        return PYMR_INVALID;
    atomic_store(&job->first, set->n);
    *count = set->offsets[end] - set->offsets[first];
    job->visited = *count ? set->positions + set->offsets[first] : NULL;
    return pymr_parallel_for(visit_items, job, *count, options);
}

pymr_status pymr_partition_find(const pymr_partitions *set, const pymr_query *query,
                                size_t *position, const pymr_options *options) {
    visit job = {.set = set, .query = query};
    size_t visited;
    pymr_status status = position ? visit_plan(&job, &visited, options) : PYMR_INVALID;
    if (status == PYMR_OK)
        *position = atomic_load(&job.first);
    return status;
}

static int by_position(const void *a, const void *b) {
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

pymr_status pymr_partition_find_all(const pymr_partitions *set, const pymr_query *query,
                                    size_t *positions, size_t *count, const pymr_options *options) {
    visit job = {.set = set, .query = query, .found = positions};
    size_t visited;
    pymr_status status = positions && count ? visit_plan(&job, &visited, options) : PYMR_INVALID;
    if (status != PYMR_OK)
        return status;
    *count = 0;
    for (size_t i = 0; i < visited; i++)
        if (positions[i] < set->n)
            positions[(*count)++] = positions[i];
    qsort(positions, *count, sizeof *positions, by_position);
    return PYMR_OK;
}

static const pymr_options ALONE = {.threads = 1, .schedule = PYMR_STATIC};

pymr_status pymr_partition_serial(const pymr_partitions *set) {
    return pymr_partition(set, &ALONE);
}

pymr_status pymr_partition_find_serial(const pymr_partitions *set, const pymr_query *query,
                                       size_t *position) {
    return pymr_partition_find(set, query, position, &ALONE);
}

pymr_status pymr_partition_find_all_serial(const pymr_partitions *set, const pymr_query *query,
                                           size_t *positions, size_t *count) {
    return pymr_partition_find_all(set, query, positions, count, &ALONE);
}
