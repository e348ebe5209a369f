/* Group-by over typed columns. While keys repeat, each stripe of rows is folded in a table of its
 * own and the tables are merged. Otherwise rows are first scattered by hash into parts that fit the
 * cache. Only the data decides, never threads or timing, so float results repeat bit for bit. */
#include "group.h"

enum {
    STEP = 1 << 14, /* rows between checks for cancellation; also the shortest stripe */
    SAMPLE_RUNS = 128,
    ROWS_PER_SAMPLED_ROW = 16,
    FEW_KEYS = 1 << 11,
    STRIPES_FOR_FEW_KEYS = 64,
    STRIPES_FOR_MORE_KEYS = 8,
    ROWS_PER_STRIPE_GROUP = 4, /* with fewer, folding stripes does not pay */
    MERGED_PARTS = 64,
    ROWS_PER_PART = 1 << 15,
    MOST_PARTS = 1 << 10,
    PARTS_PER_TABLE = 8
};

/* A stripe's groups, ordered by the part that will merge them. */
typedef struct {
    char *records;
    size_t offsets[MERGED_PARTS + 1];
} stripe;

typedef struct {
    pymr_groups *groups;
    const pymr_options *options;
    size_t sampled_keys;
    stripe *stripes;
    size_t stripe_count;
    group_input scattered;
    size_t offsets[MOST_PARTS + 1];
    atomic_bool has_too_many_keys, is_out_of_memory;
} grouping;

static bool check_memory(grouping *job, bool sufficed) {
    if (!sufficed)
        atomic_store(&job->is_out_of_memory, true);
    return sufficed;
}

static pymr_status run(grouping *job, pymr_kernel kernel, size_t n, size_t chunk) {
    pymr_options options = *job->options;
    options.chunk = chunk;
    pymr_status status = pymr_parallel_for(kernel, job, n, &options);
    return atomic_load(&job->is_out_of_memory) ? PYMR_NO_MEMORY : status;
}

/* False if it stopped early. */
static bool fold_rows(grouping *job, group_table *table, const group_input *input, size_t begin,
                      size_t end, size_t most_groups) {
    for (; begin < end; begin += STEP) {
        if (pymr_cancelled() || atomic_load(&job->has_too_many_keys) ||
            !check_memory(
                job, pymr_group_table_add_rows(table, input, begin, pymr_min(begin + STEP, end))))
            return false;
        if (table->count > most_groups)
            atomic_store(&job->has_too_many_keys, true);
    }
    return true;
}

static uint32_t part_of(uint64_t key, size_t parts) {
    return pymr_hash_part(pymr_hash_word(key), (uint32_t)parts);
}

/* ---- Stripes, then a merge ---- */

static bool keep_stripe(const group_table *table, stripe *kept, size_t parts) {
    size_t record_size = table->layout->record_size, cursors[MERGED_PARTS] = {0};
    if (!(kept->records = pymr_allocate(table->count * record_size)))
        return false;
    for (size_t i = 0; i < table->count; i++)
        kept->offsets[part_of(table_record(table, i)->key, parts) + 1]++;
    for (size_t part = 0; part < parts; part++)
        kept->offsets[part + 1] += cursors[part] = kept->offsets[part];
    for (size_t i = 0; i < table->count; i++) {
        const group_record *record = table_record(table, i);
        memcpy(kept->records + cursors[part_of(record->key, parts)]++ * record_size, record,
               record_size);
    }
    return true;
}

static void fold_stripes(void *context, size_t first, size_t last) {
    grouping *job = context;
    const pymr_groups *groups = job->groups;
    size_t rows = pymr_divide_up(groups->n, job->stripe_count);
    for (size_t s = first; s < last; s++) {
        group_table table = {.layout = &groups->layout, .is_roomy = true};
        if (check_memory(job, pymr_group_table_reserve(&table, job->sampled_keys)) &&
            fold_rows(job, &table, &groups->input, s * rows, pymr_min((s + 1) * rows, groups->n),
                      rows / ROWS_PER_STRIPE_GROUP))
            check_memory(job, keep_stripe(&table, &job->stripes[s], groups->part_count));
        pymr_group_table_free(&table);
    }
}

static bool merge_part(const grouping *job, group_table *table, size_t part) {
    for (const stripe *each = job->stripes; each < job->stripes + job->stripe_count; each++) {
        size_t begin = each->offsets[part], end = each->offsets[part + 1];
        if (!pymr_group_table_reserve(table, table->count + end - begin))
            return false;
        for (size_t i = begin; i < end; i++)
            pymr_group_table_merge(
                table, (group_record *)(each->records + i * table->layout->record_size));
    }
    return pymr_group_table_finish(table, &job->groups->parts[part]);
}

static void merge_parts(void *context, size_t first, size_t last) {
    grouping *job = context;
    group_table table = {.layout = &job->groups->layout};
    while (first < last && check_memory(job, merge_part(job, &table, first)))
        first++;
    pymr_group_table_free(&table);
}

static pymr_status group_by_stripes(grouping *job) {
    bool has_few_keys = job->sampled_keys <= FEW_KEYS;
    size_t most_stripes = has_few_keys ? STRIPES_FOR_FEW_KEYS : STRIPES_FOR_MORE_KEYS;
    job->stripe_count = pymr_min(most_stripes, job->groups->n / STEP);
    job->groups->part_count = MERGED_PARTS;
    if (!(job->stripes = calloc(job->stripe_count, sizeof(stripe))))
        return PYMR_NO_MEMORY;
    pymr_status status = run(job, fold_stripes, job->stripe_count, 1);
    if (status == PYMR_OK && !atomic_load(&job->has_too_many_keys))
        status = run(job, merge_parts, MERGED_PARTS, PARTS_PER_TABLE);
    for (size_t s = 0; s < job->stripe_count; s++)
        free(job->stripes[s].records);
    free(job->stripes);
    return status;
}

/* ---- A scatter, then parts ---- */

PYMR_INLINE void classify_body(void *context, size_t begin, size_t end, uint32_t *parts) {
    const pymr_groups *groups = context;
    int64_t room[GROUP_BLOCK];
    size_t part_count = groups->part_count;
    for (; begin < end; begin += GROUP_BLOCK, parts += GROUP_BLOCK) {
        size_t count = pymr_min(GROUP_BLOCK, end - begin);
        const int64_t *keys =
            key_words(groups->input.keys, groups->input.key_type, begin, count, room);
        for (size_t i = 0; i < count; i++)
            parts[i] = part_of((uint64_t)keys[i], part_count);
    }
}

PYMR_SPECIALIZE(classify, (void *context, size_t begin, size_t end, uint32_t *parts),
                (context, begin, end, parts))

static void fold_parts(void *context, size_t part, size_t last) {
    grouping *job = context;
    group_table table = {.layout = &job->groups->layout, .is_roomy = true};
    while (part < last &&
           fold_rows(job, &table, &job->scattered, job->offsets[part], job->offsets[part + 1],
                     SIZE_MAX) &&
           check_memory(job, pymr_group_table_finish(&table, &job->groups->parts[part])))
        part++;
    pymr_group_table_free(&table);
}

static pymr_status group_by_parts(grouping *job) {
    pymr_groups *groups = job->groups;
    const group_input *input = &groups->input;
    size_t parts = groups->part_count =
        pymr_min(pymr_divide_up(groups->n, ROWS_PER_PART), MOST_PARTS);
    pymr_move moves[] = {{NULL, NULL, sizeof(uint32_t)},
                         {input->keys, NULL, type_width(input->key_type)},
                         {input->values, NULL, type_width(input->value_type)}};
    size_t move_count = input->values ? 3 : 2;
    pymr_status status = PYMR_OK;
    for (size_t i = 0; i < move_count; i++)
        if (!(moves[i].to = pymr_allocate(groups->n * moves[i].width)))
            status = PYMR_NO_MEMORY;
    if (status == PYMR_OK)
        status = pymr_scatter(classify, groups, groups->n, parts, moves, move_count, job->offsets,
                              job->options);
    job->scattered =
        (group_input){moves[1].to, moves[2].to, input->key_type, input->value_type, moves[0].to};
    if (status == PYMR_OK)
        status =
            run(job, fold_parts, parts, pymr_min(PARTS_PER_TABLE, parts / PARTS_PER_TABLE + 1));
    for (size_t i = 0; i < move_count; i++)
        free(moves[i].to);
    return status;
}

/* ---- Choosing ---- */

/* Samples runs of rows, so that sorted keys show their repeats. */
static bool sample(grouping *job) {
    const pymr_groups *groups = job->groups;
    const group_layout counting = {{PYMR_GROUP_COUNT}, 1, SIGNED, sizeof(group_record), 1};
    const group_input keys = {.keys = groups->input.keys, .key_type = groups->input.key_type};
    group_table table = {.layout = &counting};
    size_t runs = pymr_min(SAMPLE_RUNS, groups->n / (GROUP_BLOCK * ROWS_PER_SAMPLED_ROW));
    bool sufficed = true;
    for (size_t i = 0; i < runs && sufficed; i++) {
        size_t begin = groups->n / runs * i;
        sufficed = pymr_group_table_add_rows(&table, &keys, begin, begin + GROUP_BLOCK);
    }
    job->sampled_keys = table.count;
    atomic_store(&job->has_too_many_keys, table.count > runs * GROUP_BLOCK / 32 * 31);
    pymr_group_table_free(&table);
    return sufficed;
}

static pymr_status group(grouping *job) {
    pymr_groups *groups = job->groups;
    if (groups->n < 2 * STEP) {
        job->scattered = groups->input;
        job->offsets[1] = groups->n;
        return run(job, fold_parts, groups->part_count = 1, 1);
    }
    if (!sample(job))
        return PYMR_NO_MEMORY;
    pymr_status status = atomic_load(&job->has_too_many_keys) ? PYMR_OK : group_by_stripes(job);
    if (status == PYMR_OK && atomic_exchange(&job->has_too_many_keys, false))
        status = group_by_parts(job);
    return status;
}

static bool lay_out(group_layout *layout, const pymr_group_fold *folds, size_t fold_count,
                    const group_input *input) {
    *layout = (group_layout){{0}, fold_count, kind_of(input->value_type), sizeof(group_record), 0};
    if (!folds || fold_count == 0 || fold_count > PYMR_GROUP_FOLD_KINDS)
        return false;
    for (size_t i = 0; i < fold_count; i++) {
        if ((unsigned)folds[i] >= PYMR_GROUP_FOLD_KINDS ||
            (folds[i] != PYMR_GROUP_COUNT && !input->values))
            return false;
        layout->folds[i] = folds[i];
        layout->record_size += state_words(folds[i]) * sizeof(word);
        layout->results += result_words(folds[i], layout->kind);
    }
    return true;
}

pymr_status pymr_group(const void *keys, pymr_type key_type, const void *values,
                       pymr_type value_type, size_t n, const pymr_group_fold *folds,
                       size_t fold_count, pymr_groups **groups, const pymr_options *options) {
    const group_input input = {keys, values, key_type, value_type, NULL};
    const pymr_options defaults = {0};
    group_layout layout;
    if (!groups || (n > 0 && !keys) || n > UINT32_MAX || (unsigned)key_type > PYMR_FLOAT64 ||
        (unsigned)value_type > PYMR_FLOAT64 || !lay_out(&layout, folds, fold_count, &input))
        return PYMR_INVALID;
    size_t most_parts = n < 2 * STEP ? 1 : MOST_PARTS;
    if (!(*groups = calloc(1, sizeof(pymr_groups) + most_parts * sizeof(group_part))))
        return PYMR_NO_MEMORY;
    **groups = (pymr_groups){input, layout, n, 0};
    pymr_status status =
        group(&(grouping){.groups = *groups, .options = options ? options : &defaults});
    if (status != PYMR_OK) {
        pymr_groups_free(*groups);
        *groups = NULL;
    }
    return status;
}

size_t pymr_groups_count(const pymr_groups *groups) {
    size_t count = 0;
    for (size_t part = 0; groups && part < groups->part_count; part++)
        count += groups->parts[part].count;
    return count;
}

void pymr_groups_free(pymr_groups *groups) {
    for (size_t part = 0; groups && part < groups->part_count; part++) {
        free(groups->parts[part].first_rows);
        free(groups->parts[part].results);
    }
    free(groups);
}
