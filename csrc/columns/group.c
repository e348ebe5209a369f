/* pymr_group, which keeps the totals behind a handle, and the look-up of its keys. */
#include <stdlib.h>

#include "../pool/job.h"
#include "key_table.h"

enum { ROWS_PER_CHUNK = 1 << 14 };

struct pymr_groups {
    const void *keys;
    pymr_type key_type;
    pymr_group_fold folds[PYMR_GROUP_FOLD_KINDS];
    size_t fold_count;
    pymr_totals totals;
    int64_t *first_rows;
};

static const struct {
    unsigned wanted;
    pymr_answer answer;
} FOLDS[] = {[PYMR_GROUP_COUNT] = {0, PYMR_COUNTS},
             [PYMR_GROUP_SUM] = {PYMR_SUM, PYMR_SUMS},
             [PYMR_GROUP_MIN] = {PYMR_EXTREMES, PYMR_LOWS},
             [PYMR_GROUP_MAX] = {PYMR_EXTREMES, PYMR_HIGHS},
             [PYMR_GROUP_NONZERO] = {PYMR_NONZERO, PYMR_NONZEROS},
             [PYMR_GROUP_VARIANCE] = {PYMR_SQUARES, PYMR_VARIANCES}};

pymr_status pymr_group(const void *keys, pymr_type key_type, const void *values,
                       pymr_type value_type, size_t n, const pymr_group_fold *folds,
                       size_t fold_count, pymr_groups **groups, const pymr_options *options) {
    if (!groups || !folds || fold_count == 0 || fold_count > PYMR_GROUP_FOLD_KINDS)
        return PYMR_INVALID;
    pymr_groups found = {keys, key_type, .fold_count = fold_count};
    unsigned wanted = 0;
    for (size_t i = 0; i < fold_count; i++) {
        if ((unsigned)folds[i] >= PYMR_GROUP_FOLD_KINDS)
            return PYMR_INVALID;
        wanted |= FOLDS[found.folds[i] = folds[i]].wanted;
    }
    if (!(*groups = malloc(sizeof found)))
        return PYMR_NO_MEMORY;
    pymr_status status = pymr_totals_fold(keys, key_type, values, value_type, n, wanted,
                                          &found.totals, &found.first_rows, options);
    **groups = found;
    if (status != PYMR_OK) {
        free(*groups);
        *groups = NULL;
    }
    return status;
}

size_t pymr_groups_count(const pymr_groups *groups) { return groups ? groups->totals.count : 0; }

pymr_status pymr_groups_read(const pymr_groups *groups, void *keys, void *const *results,
                             const pymr_options *options) {
    if (!groups || !keys || !results)
        return PYMR_INVALID;
    const pymr_totals *totals = &groups->totals;
    size_t width = pymr_width_of(groups->key_type);
    for (size_t i = 0; i < totals->count; i++)
        memcpy((char *)keys + i * width,
               (const char *)groups->keys + (size_t)groups->first_rows[i] * width, width);
    pymr_status status = PYMR_OK;
    for (size_t i = 0; i < groups->fold_count && status == PYMR_OK; i++) {
        status = pymr_totals_read(totals, FOLDS[groups->folds[i]].answer, *results++, options);
        if (status == PYMR_OK && groups->folds[i] == PYMR_GROUP_SUM && !totals->has_floats)
            status = pymr_totals_read(totals, PYMR_WRAPS, *results++, options);
    }
    return status;
}

void pymr_groups_free(pymr_groups *groups) {
    if (!groups)
        return;
    free(groups->totals.records);
    free(groups->totals.spills);
    free(groups->first_rows);
    free(groups);
}

/* ---- Each row's group ---- */

typedef struct {
    key_table table;
    const void *keys;
    pymr_type type;
    uint32_t *numbers;
} lookup;

static void look_up_keys(void *context, size_t begin, size_t end) {
    const lookup job = *(lookup *)context;
    pymr_number room[KEY_BLOCK];
    for (; begin < end; begin += KEY_BLOCK) {
        size_t count = pymr_min(KEY_BLOCK, end - begin);
        const pymr_bits *keys = key_words(job.keys, job.type, begin, count, room);
        for (size_t i = 0; i < count; i++) {
            uint32_t entry = pymr_key_table_find(&job.table, keys[i]);
            job.numbers[begin + i] = entry == UINT32_MAX ? entry : job.table.first_rows[entry];
        }
    }
}

pymr_status pymr_group_numbers(const void *keys, pymr_type type, size_t n, const void *distinct,
                               size_t count, uint32_t *numbers, const pymr_options *options) {
    if (!keys || !distinct || !numbers || count >= UINT32_MAX || !pymr_is_type(type))
        return PYMR_INVALID;
    lookup job = {{.width = 1}, keys, type, numbers};
    bool sufficed = pymr_key_table_forget(&job.table, count);
    for (size_t begin = 0; begin < count && sufficed; begin += KEY_BLOCK) {
        row_block block = {begin, pymr_min(KEY_BLOCK, count - begin), NULL};
        sufficed =
            pymr_key_table_number(&job.table, distinct, type, block, (uint32_t[KEY_BLOCK]){0});
    }
    pymr_options each = pymr_in_chunks(options, ROWS_PER_CHUNK);
    pymr_status status =
        sufficed ? pymr_parallel_for(look_up_keys, &job, n, &each) : PYMR_NO_MEMORY;
    pymr_key_table_free(&job.table);
    return status;
}
