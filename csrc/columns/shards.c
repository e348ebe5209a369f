/* Finds groups. While keys repeat, each thread keeps one table for all the rows that it takes.
 * Otherwise rows are first scattered by hash, into parts whose tables fit the cache. */
#include "shards.h"

#include "../hash.h"
#include "../pages.h"

enum {
    ROWS_PER_SEGMENT = 1 << 14, /* also between checks for cancellation */
    ROWS_PER_THREAD = 1 << 14,
    FEWEST_ROWS_TO_SCATTER = 1 << 18,
    SAMPLED_BLOCKS = 64,
    ROWS_PER_SAMPLED_ROW = 16,
    ROWS_PER_REPEAT = 32,           /* a sample with fewer repeats has too many keys */
    ROWS_PER_KEY = 4,               /* and so has a shard with fewer rows */
    FEWEST_ROWS_TO_CACHE = 1 << 18, /* for each thread */
    ROWS_PER_PART = 1 << 15,
    MOST_PARTS = 1 << 10
};

typedef struct {
    sharding *found;
    size_t most_keys; /* in a shard */
    atomic_size_t next_segment;
    atomic_bool has_too_many_keys, is_out_of_memory;
} filling;

static bool cache_pays(const sharding *found, const shard *own) {
    return found->form && found->form->wanted == PYMR_SUM && !found->rows.origins &&
           own->table.count && own->table.count <= SUM_CACHE_KEYS &&
           found->rows.n >= FEWEST_ROWS_TO_CACHE * found->shard_count;
}

static bool take_block(const sharding *found, shard *own, row_block block) {
    const keyed_rows *rows = &found->rows;
    if (cache_pays(found, own)) {
        if (!pymr_sum_cache_follow(&own->cache, &own->table))
            return false;
        size_t added = pymr_sum_cache_add(&own->cache, rows, block, found->form->unit);
        block.begin += added;
        if (!(block.count -= added))
            return true;
    }
    uint32_t room[KEY_BLOCK], *numbers = found->numbers ? found->numbers + block.begin : room;
    if (!pymr_key_table_number(&own->table, rows->keys, rows->key_type, block, numbers))
        return false;
    if (!found->form)
        return true;
    pymr_totals totals = totals_of(found, own);
    return pymr_totals_add(&totals, &own->spills, rows->values, rows->value_type, block, numbers);
}

static bool take_segment(const sharding *found, shard *own, size_t segment) {
    size_t end = found->offsets[segment + 1], blocks = 0;
    for (size_t row = found->offsets[segment]; row < end; row += KEY_BLOCK) {
        if (++blocks % (ROWS_PER_SEGMENT / KEY_BLOCK) == 0 && pymr_cancelled())
            return true;
        row_block block = {row, pymr_min(KEY_BLOCK, end - row), found->rows.origins};
        if (!take_block(found, own, block))
            return false;
    }
    return own->spills.count <= 2 * SPILLS_PER_GROUP * own->table.count ||
           pymr_spills_settle(&own->spills);
}

static bool take_part(const sharding *found, shard *own, size_t part) {
    size_t before = own->table.count;
    if (!take_segment(found, own, part))
        return false;
    /* Parts have about as many keys as each other. */
    size_t keys = own->table.count - before;
    size_t share = pymr_min(keys * found->segment_count, found->rows.n) / found->shard_count;
    return pymr_key_table_forget(&own->table, keys) &&
           (before || pymr_key_table_reserve(&own->table, share + share / 2));
}

static void fill_shards(void *context, size_t index, size_t last) {
    filling *job = context;
    const sharding *found = job->found;
    shard *own = &found->shards[index];
    (void)last; /* one shard can take every segment */
    while (!pymr_cancelled() && !job->has_too_many_keys && !job->is_out_of_memory) {
        size_t segment = atomic_fetch_add(&job->next_segment, 1);
        if (segment >= found->segment_count)
            break;
        found->owners[segment] = (uint32_t)index;
        if (!(found->rows.origins ? take_part : take_segment)(found, own, segment))
            job->is_out_of_memory = true;
        if (own->table.count > job->most_keys)
            job->has_too_many_keys = true;
    }
    pymr_sum_cache_close(&own->cache, &own->table);
}

static bool make_shards(sharding *found, size_t shards, size_t segments) {
    found->offsets = malloc((segments + 1) * sizeof *found->offsets);
    found->owners = malloc((segments + 1) * sizeof *found->owners);
    found->shards = aligned_alloc(_Alignof(shard), shards * sizeof(shard));
    if (!found->offsets || !found->owners || !found->shards)
        return false;
    for (size_t i = 0; i < shards; i++)
        found->shards[i] = (shard){.table.width = 1 + (found->form ? found->form->width : 0)};
    found->shard_count = shards;
    found->segment_count = segments;
    return true;
}

static pymr_status fill(filling *job, const pymr_options *each) {
    pymr_status status = pymr_parallel_for(fill_shards, job, job->found->shard_count, each);
    return job->is_out_of_memory ? PYMR_NO_MEMORY : status;
}

/* ---- Rows as they come ---- */

static pymr_status fill_by_rows(filling *job, const pymr_options *each) {
    sharding *found = job->found;
    size_t n = found->rows.n, segments = pymr_divide_up(n, ROWS_PER_SEGMENT);
    if (!make_shards(found, each->threads, segments))
        return PYMR_NO_MEMORY;
    for (size_t i = 0; i <= segments; i++)
        found->offsets[i] = pymr_min(i * ROWS_PER_SEGMENT, n);
    found->is_disjoint = found->shard_count == 1;
    return fill(job, each);
}

/* ---- Rows scattered by hash ---- */

PYMR_INLINE void classify_body(void *context, size_t begin, size_t end, uint32_t *parts) {
    const sharding *found = context;
    pymr_number room[KEY_BLOCK];
    uint32_t part_count = (uint32_t)found->segment_count;
    for (; begin < end; begin += KEY_BLOCK, parts += KEY_BLOCK) {
        size_t count = pymr_min(KEY_BLOCK, end - begin);
        const pymr_bits *keys =
            key_words(found->rows.keys, found->rows.key_type, begin, count, room);
        for (size_t i = 0; i < count; i++)
            parts[i] = pymr_hash_part(pymr_hash_word((uint64_t)keys[i]), part_count);
    }
}

PYMR_SPECIALIZE(classify, (void *context, size_t begin, size_t end, uint32_t *parts),
                (context, begin, end, parts))

static pymr_status fill_by_parts(sharding *found, const pymr_options *each) {
    keyed_rows *rows = &found->rows;
    size_t parts = pymr_max(pymr_divide_up(rows->n, ROWS_PER_PART), each->threads);
    if (!make_shards(found, each->threads, pymr_min(parts, MOST_PARTS)))
        return PYMR_NO_MEMORY;
    pymr_move moves[] = {{NULL, NULL, sizeof(uint32_t)},
                         {rows->keys, NULL, pymr_width_of(rows->key_type)},
                         {rows->values, NULL, pymr_width_of(rows->value_type)}};
    size_t move_count = rows->values ? 3 : 2;
    bool sufficed = true;
    for (size_t i = 0; i < move_count; i++)
        sufficed &= (moves[i].to = pymr_allocate(rows->n * moves[i].width)) != NULL;
    if (found->numbers) {
        found->numbers = found->own_numbers = pymr_allocate(rows->n * sizeof(uint32_t));
        sufficed &= found->numbers != NULL;
    }
    pymr_status status = sufficed ? pymr_scatter(classify, found, rows->n, found->segment_count,
                                                 moves, move_count, found->offsets, each)
                                  : PYMR_NO_MEMORY;
    rows->origins = found->own_origins = moves[0].to;
    rows->keys = moves[1].to;
    rows->values = moves[2].to;
    found->is_disjoint = true;
    if (status == PYMR_OK)
        status = fill(&(filling){found, .most_keys = SIZE_MAX}, each);
    free(moves[1].to);
    free(moves[2].to);
    rows->keys = rows->values = NULL;
    return status;
}

/* ---- Choosing ---- */

/* Samples whole blocks, so that sorted keys show their repeats. */
static bool seem_to_repeat(const keyed_rows *rows) {
    key_table table = {.width = 1};
    uint32_t numbers[KEY_BLOCK];
    size_t blocks = pymr_min(SAMPLED_BLOCKS, rows->n / (KEY_BLOCK * ROWS_PER_SAMPLED_ROW));
    size_t enough = blocks * KEY_BLOCK / ROWS_PER_REPEAT, repeats = 0;
    for (size_t i = 0; i < blocks && repeats < enough; i++) {
        row_block block = {rows->n / blocks * i, KEY_BLOCK, NULL};
        if (!pymr_key_table_number(&table, rows->keys, rows->key_type, block, numbers))
            break;
        repeats = (i + 1) * KEY_BLOCK - table.count;
    }
    pymr_key_table_free(&table);
    return repeats >= enough;
}

pymr_status pymr_shards_fill(sharding *found, bool must_be_disjoint, const pymr_options *options) {
    size_t n = found->rows.n;
    pymr_options each = pymr_for_shares(options, n / ROWS_PER_THREAD);
    if (n < FEWEST_ROWS_TO_SCATTER) {
        each.threads = must_be_disjoint ? 1 : each.threads;
        return fill_by_rows(&(filling){found, .most_keys = SIZE_MAX}, &each);
    }
    if (!must_be_disjoint && seem_to_repeat(&found->rows)) {
        filling job = {found, .most_keys = pymr_max(n / each.threads, FEWEST_ROWS_TO_SCATTER) /
                                           ROWS_PER_KEY};
        pymr_status status = fill_by_rows(&job, &each);
        if (status != PYMR_OK || !job.has_too_many_keys)
            return status;
        pymr_shards_free(found);
    }
    return fill_by_parts(found, &each);
}

void pymr_shards_free(sharding *found) {
    for (shard *each = found->shards; found->shard_count--; each++) {
        pymr_key_table_free(&each->table);
        free(each->spills.items);
        free(each->places);
    }
    free(found->shards);
    free(found->offsets);
    free(found->owners);
    free(found->own_origins);
    free(found->own_numbers);
    *found = (sharding){found->rows, found->form, .numbers = found->numbers};
}
