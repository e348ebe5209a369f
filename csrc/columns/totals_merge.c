/* Merges totals. Each thread owns a range of the new groups, and picks out what goes there. */
#include "../pages.h"
#include "../pool/job.h"
#include "limbs.h"
#include "totals.h"

enum {
    BLOCK = 512,
    RECORDS_AHEAD = 16,
    GROUPS_PER_THREAD = 1 << 14,
    WIDEST_RECORD = 1 + SUM_WORDS + SQUARE_WORDS + EXTREME_WORDS + 1,
    SPARE_BITS = 3 /* at the top of two numbers, so that their sum fits */
};

typedef struct {
    const merged_part *parts;
    size_t part_count;
    pymr_totals *merged;
    size_t groups_per_range;
    spill_list *spills; /* for each range */
    atomic_bool is_out_of_memory;
} merging;

/* ---- One record ---- */

/* Multiplies a magnitude by 2^shift. False, with no change, if that would lose bits or leave none
 * spare. */
PYMR_INLINE bool rescale(uint64_t *limbs, size_t n, int shift) {
    size_t used = used_limbs(limbs, n), lowest = 0;
    if (!used)
        return true;
    while (!limbs[lowest])
        lowest++;
    if (64 * (int)used - __builtin_clzll(limbs[used - 1]) + shift > 64 * (int)n - SPARE_BITS ||
        64 * (int)lowest + __builtin_ctzll(limbs[lowest]) + shift < 0)
        return false;
    uint64_t padded[3 * SQUARE_WORDS + 1] = {0};
    memcpy(padded + n, limbs, n * sizeof *limbs);
    size_t start = (size_t)(64 * (int)n - shift);
    for (size_t i = 0; i < n; i++)
        limbs[i] = (uint64_t)(wide_at(padded + start / 64 + i) >> start % 64);
    return true;
}

/* Puts a sum or squares into another unit, or else spills it and leaves zero. */
PYMR_INLINE bool convert(uint64_t *limbs, bool is_square, int from, int to, uint32_t group,
                         spill_list *spills) {
    size_t n = is_square ? SQUARE_WORDS : SUM_WORDS;
    int power = is_square ? 2 : 1;
    bool is_negative = take_sign(limbs, n);
    if (rescale(limbs, n, power * (from - to))) {
        if (is_negative)
            negate(limbs, n);
        return true;
    }
    pymr_spill like = {is_negative ? -1 : 1, group, (int16_t)(power * from), is_square};
    bool sufficed = pymr_spills_add_words(spills, like, limbs, n);
    memset(limbs, 0, n * sizeof *limbs);
    return sufficed;
}

static bool convert_sums(uint64_t *record, record_layout at, int from, int to, uint32_t group,
                         spill_list *spills) {
    return (!at.sum || convert(record + at.sum, false, from, to, group, spills)) &&
           (!at.squares || convert(record + at.squares, true, from, to, group, spills));
}

PYMR_INLINE bool lacks_spare_bits(const uint64_t *record, record_layout at) {
    int64_t sum = at.sum ? (int64_t)record[at.sum + SUM_WORDS - 1] : 0;
    uint64_t squares = at.squares ? record[at.squares + SQUARE_WORDS - 1] : 0;
    return ((uint64_t)(sum ^ sum >> 63) | squares) >> (64 - SPARE_BITS);
}

static uint64_t convert_height(uint64_t height, pymr_type from, pymr_type to) {
    int64_t bits = value_at(height, from);
    if (to == PYMR_FLOAT64 && from != to)
        bits = (int64_t)pymr_bits_of(from == PYMR_UINT64 ? (double)(uint64_t)bits : (double)bits);
    return height_of(bits, to);
}

PYMR_INLINE void add_extremes(uint64_t *to, pymr_type type, const uint64_t *from,
                              const merged_part *part) {
    uint64_t lowest = from[LOWEST], highest = from[HIGHEST];
    if (part->totals.type != type) {
        lowest = ~convert_height(~lowest, part->totals.type, type);
        highest = convert_height(highest, part->totals.type, type);
    }
    keep_greater(to + LOWEST, lowest);
    keep_greater(to + HIGHEST, highest);
    keep_greater(to + FIRST_ZERO, from[FIRST_ZERO] ? from[FIRST_ZERO] - 2 * part->rows_before : 0);
}

PYMR_INLINE bool add_record(const pymr_totals *merged, record_layout at, const merged_part *part,
                            size_t group, spill_list *spills) {
    uint32_t place = part->places[group];
    uint64_t *to = merged->records + place * at.width, converted[WIDEST_RECORD];
    const uint64_t *from = part->totals.records + group * part->totals.width;
    if (!from[0])
        return true;
    if (part->totals.unit != merged->unit || lacks_spare_bits(from, at)) {
        from = memcpy(converted, from, at.width * sizeof *from);
        if (!convert_sums(converted, at, part->totals.unit, merged->unit, place, spills))
            return false;
    }
    to[0] = (to[0] + (from[0] & COUNT_BITS)) | (from[0] & ~COUNT_BITS);
    if (at.sum)
        add_wide(to + at.sum, wide_at(from + at.sum));
    if (at.squares)
        add_wides(to + at.squares, wide_at(from + at.squares), wide_at(from + at.squares + 2));
    if (at.extremes)
        add_extremes(to + at.extremes, merged->type, from + at.extremes, part);
    if (at.nonzero)
        to[at.nonzero] += from[at.nonzero];
    return !lacks_spare_bits(to, at) ||
           convert_sums(to, at, merged->unit, merged->unit, place, spills);
}

/* ---- A range of groups ---- */

static bool add_part(const pymr_totals merged, const merged_part part, size_t first, size_t count,
                     spill_list *spills) {
    const record_layout at = layout_of(merged.wanted);
    for (size_t begin = 0; begin < part.totals.count && !pymr_cancelled(); begin += BLOCK) {
        size_t own[BLOCK], owned = 0;
        for (size_t i = begin, end = pymr_min(begin + BLOCK, part.totals.count); i < end; i++) {
            own[owned] = i;
            owned += part.places[i] - first < count;
        }
        for (size_t i = 0; i < owned + RECORDS_AHEAD; i++) {
            if (i < owned) {
                const uint64_t *to = merged.records + part.places[own[i]] * at.width;
                __builtin_prefetch(to, 1);
                __builtin_prefetch(to + at.width - 1, 1);
            }
            if (i >= RECORDS_AHEAD &&
                !add_record(&merged, at, &part, own[i - RECORDS_AHEAD], spills))
                return false;
        }
    }
    for (size_t i = 0; i < part.totals.spill_count; i++) {
        pymr_spill spill = part.totals.spills[i];
        spill.group = part.places[spill.group];
        if (spill.group - first < count && !pymr_spills_add(spills, spill))
            return false;
    }
    return true;
}

static void merge_ranges(void *context, size_t range, size_t last) {
    merging *job = context;
    const pymr_totals *merged = job->merged;
    for (; range < last; range++) {
        size_t first = pymr_min(range * job->groups_per_range, merged->count);
        size_t count = pymr_min(job->groups_per_range, merged->count - first);
        memset(merged->records + first * merged->width, 0,
               count * merged->width * sizeof(uint64_t));
        bool sufficed = true;
        for (size_t i = 0; i < job->part_count && sufficed; i++)
            sufficed = add_part(*merged, job->parts[i], first, count, &job->spills[range]);
        if (!sufficed || !pymr_spills_settle(&job->spills[range]))
            atomic_store(&job->is_out_of_memory, true);
    }
}

static bool join_spills(const spill_list *lists, size_t count, pymr_totals *merged) {
    for (size_t i = 0; i < count; i++)
        merged->spill_count += lists[i].count;
    if (!merged->spill_count)
        return true;
    pymr_spill *to = merged->spills = malloc(merged->spill_count * sizeof *to);
    for (size_t i = 0; to && i < count; to += lists[i++].count)
        if (lists[i].count)
            memcpy(to, lists[i].items, lists[i].count * sizeof *to);
    return to;
}

pymr_status pymr_totals_gather(const merged_part *parts, size_t part_count, pymr_totals *merged,
                               const pymr_options *options) {
    size_t groups = merged->count;
    for (size_t i = 0; i < part_count; i++)
        groups += parts[i].totals.count;
    pymr_options each = pymr_for_shares(options, groups / GROUPS_PER_THREAD);
    size_t ranges = each.threads;
    merging job = {parts, part_count, merged, pymr_divide_up(merged->count, ranges),
                   .spills = calloc(ranges, sizeof(spill_list))};
    merged->records = pymr_allocate(merged->count * merged->width * sizeof(uint64_t));
    pymr_status status = job.spills && merged->records
                             ? pymr_parallel_for(merge_ranges, &job, ranges, &each)
                             : PYMR_NO_MEMORY;
    if (status == PYMR_OK && (job.is_out_of_memory || !join_spills(job.spills, ranges, merged)))
        status = PYMR_NO_MEMORY;
    for (size_t i = 0; job.spills && i < ranges; i++)
        free(job.spills[i].items);
    free(job.spills);
    if (status != PYMR_OK) {
        free(merged->records);
        *merged = (pymr_totals){0};
    }
    return status;
}

/* ---- Totals from the caller ---- */

static bool can_merge(const pymr_totals *part, const uint32_t *places, const pymr_totals *merged) {
    if (part->wanted != merged->wanted || (part->count && !places) ||
        (part->type == PYMR_FLOAT64 && merged->type != PYMR_FLOAT64))
        return false;
    uint32_t last = 0;
    for (size_t i = 0; i < part->count; i++)
        last = places[i] > last ? places[i] : last;
    return !part->count || last < merged->count;
}

pymr_status pymr_totals_merge(const pymr_totals *parts, const uint32_t *const *places,
                              size_t part_count, size_t count, pymr_type type, pymr_totals *merged,
                              const pymr_options *options) {
    if (!parts || !places || !part_count || !merged || count > UINT32_MAX || !pymr_is_type(type))
        return PYMR_INVALID;
    pymr_totals all = {parts->wanted, pymr_widened(type), .count = count, .width = parts->width};
    merged_part *placed = malloc(part_count * sizeof *placed);
    if (!placed)
        return PYMR_NO_MEMORY;
    bool is_valid = true;
    uint64_t most_floats = 0; /* the part that has them chooses the unit */
    for (size_t i = 0; i < part_count && is_valid; i++) {
        placed[i] = (merged_part){parts[i], places[i], all.rows};
        all.rows += parts[i].rows;
        all.has_floats |= parts[i].has_floats;
        if (parts[i].has_floats && parts[i].rows > most_floats) {
            most_floats = parts[i].rows;
            all.unit = parts[i].unit;
        }
        is_valid = all.rows <= COUNT_BITS && can_merge(&parts[i], places[i], &all);
    }
    pymr_status status =
        is_valid ? pymr_totals_gather(placed, part_count, &all, options) : PYMR_INVALID;
    free(placed);
    *merged = all;
    return status;
}
