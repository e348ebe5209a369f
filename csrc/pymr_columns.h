/* Loops over typed columns of numbers. */
#ifndef PYMR_COLUMNS_H
#define PYMR_COLUMNS_H

#include "pymr_pool.h"

#ifdef __cplusplus
extern "C" {
#endif

/* cdef: begin. The Python binding is generated from this region: plain declarations only. */

typedef enum {
    PYMR_BOOL,
    PYMR_INT8,
    PYMR_INT16,
    PYMR_INT32,
    PYMR_INT64,
    PYMR_UINT8,
    PYMR_UINT16,
    PYMR_UINT32,
    PYMR_UINT64,
    PYMR_FLOAT32,
    PYMR_FLOAT64
} pymr_type;

/* ---- Map ---- */

/* Equivalent to: for (i = 0; i < n; i++) out[i] = f(in[i]);
 * f is called from several threads, once for each number. out may be in. */
pymr_status pymr_map_i64(int64_t (*f)(int64_t), const int64_t *in, int64_t *out, size_t n,
                         const pymr_options *options);
pymr_status pymr_map_i64_serial(int64_t (*f)(int64_t), const int64_t *in, int64_t *out, size_t n);
pymr_status pymr_map_f64(double (*f)(double), const double *in, double *out, size_t n,
                         const pymr_options *options);
pymr_status pymr_map_f64_serial(double (*f)(double), const double *in, double *out, size_t n);
pymr_status pymr_map_i64_bool(bool (*f)(int64_t), const int64_t *in, bool *out, size_t n,
                              const pymr_options *options);
pymr_status pymr_map_i64_bool_serial(bool (*f)(int64_t), const int64_t *in, bool *out, size_t n);

/* ---- Ready-made functions to map ---- */

/* 2n, for n in -2^62 .. 2^62 - 1; outside that, the low 64 bits. */
int64_t pymr_twice(int64_t n);
/* The same, written to memory 1,000 times. */
int64_t pymr_slow_twice(int64_t n);
/* Trial division by 2..n-1; false below 2. It returns early when its job is cancelled. */
bool pymr_is_prime(int64_t n);

/* ---- Group ---- */

/* Each gives a column of 8-byte results: double for floats, and otherwise int64_t, or uint64_t for
 * the least and greatest of PYMR_UINT64. */
typedef enum {
    PYMR_GROUP_COUNT, /* always int64_t */
    PYMR_GROUP_SUM,   /* integers give two columns: the sum is first + second * 2^64 */
    PYMR_GROUP_MIN,   /* NaN propagates */
    PYMR_GROUP_MAX,
    PYMR_GROUP_NONZERO,  /* a count */
    PYMR_GROUP_VARIANCE, /* of the population; always double */
    PYMR_GROUP_FOLD_KINDS
} pymr_group_fold;

typedef struct pymr_groups pymr_groups;

/* Folds the values of each key, for fewer than 2^32 rows. 0.0 and -0.0 are one key, and so are all
 * NaNs. values may be NULL for a count. Sums and variances are exact, and rounded once.
 * `keys` must last until *groups has been read. */
pymr_status pymr_group(const void *keys, pymr_type key_type, const void *values,
                       pymr_type value_type, size_t n, const pymr_group_fold *folds,
                       size_t fold_count, pymr_groups **groups, const pymr_options *options);
size_t pymr_groups_count(const pymr_groups *groups);
/* Fills a column of keys, and each fold's columns in turn, in order of first appearance. */
pymr_status pymr_groups_read(const pymr_groups *groups, void *keys, void *const *results,
                             const pymr_options *options);
void pymr_groups_free(pymr_groups *groups);

/* numbers[i] = the position of keys[i] among `count` distinct keys, or UINT32_MAX if absent. */
pymr_status pymr_group_numbers(const void *keys, pymr_type type, size_t n, const void *distinct,
                               size_t count, uint32_t *numbers, const pymr_options *options);

/* ---- Summaries ---- */

enum { PYMR_SUM = 1, PYMR_SQUARES = 2, PYMR_EXTREMES = 4, PYMR_NONZERO = 8 };
enum { PYMR_EXACT_DIGITS = 136, PYMR_EXACT_SCALE = 2176 };

typedef union {
    int64_t as_int;
    uint64_t as_unsigned; /* for PYMR_UINT64 */
    double as_float;
} pymr_number;

typedef struct {
    uint64_t count, nonzero;
    /* The exact sums, times 2^PYMR_EXACT_SCALE: two's complement, lowest digit first. */
    uint32_t sum[PYMR_EXACT_DIGITS], squares[PYMR_EXACT_DIGITS];
    /* The sum of the infinities and NaNs. Unless it is zero, the exact sums mean nothing. */
    double special;
    /* If the column has a NaN, so has one of these. */
    pymr_number low, high;
} pymr_summary;

/* Counts the values where mask is true, or all of them if it is NULL, and finds the statistics in
 * `wanted`. Nothing is rounded, so the threads and the chunk size cannot change the result. */
pymr_status pymr_summarize(const void *column, pymr_type type, size_t n, const bool *mask,
                           unsigned wanted, pymr_summary *summary, const pymr_options *options);

/* ---- Totals: a summary for each key ---- */

/* What a record has no room for: amount * 2^exponent more in a group's sum, or in its squares. */
typedef struct {
    int64_t amount;
    uint32_t group;
    int16_t exponent;
    uint16_t is_square;
} pymr_spill;

/* The exact state of some groups. It may be copied to another process, with its two arrays. */
typedef struct {
    unsigned wanted;
    pymr_type type;  /* of the extremes: PYMR_INT64, PYMR_UINT64 or PYMR_FLOAT64 */
    bool has_floats; /* so the sums are read as doubles */
    int unit;        /* the records count in 2^unit */
    uint64_t rows;
    size_t count, width, spill_count;
    uint64_t *records; /* `width` words for each of `count` groups */
    pymr_spill *spills;
} pymr_totals;

/* Equivalent to pymr_summarize on the values of each key, for fewer than 2^32 rows. Keys are equal
 * as for pymr_group, and group g is the one that first appears at (*first_rows)[g], which ascend.
 * values may be NULL if nothing is wanted. After PYMR_OK, give the three arrays to pymr_free. */
pymr_status pymr_totals_fold(const void *keys, pymr_type key_type, const void *values,
                             pymr_type value_type, size_t n, unsigned wanted, pymr_totals *totals,
                             int64_t **first_rows, const pymr_options *options);

/* Equivalent to pymr_totals_fold, where row i is in group groups[i], which is below `count`. */
pymr_status pymr_totals_of_numbered(const uint32_t *groups, size_t count, const void *values,
                                    pymr_type type, size_t n, unsigned wanted, pymr_totals *totals,
                                    const pymr_options *options);

/* Adds group j of parts[i] to group places[i][j] of `count` new ones, whose extremes have `type`.
 * The parts are in row order, and want the same. Give the two new arrays to pymr_free. */
pymr_status pymr_totals_merge(const pymr_totals *parts, const uint32_t *const *places,
                              size_t part_count, size_t count, pymr_type type, pymr_totals *merged,
                              const pymr_options *options);

/* Each has 8 bytes. A double is the exact answer rounded once, but the mean of floats is their
 * rounded sum over the count, unless that sum overflows. */
typedef enum {
    PYMR_COUNTS,
    PYMR_SUMS, /* double, or for integers an int64_t that lacks PYMR_WRAPS * 2^64 */
    PYMR_WRAPS,
    PYMR_MEANS,
    PYMR_VARIANCES, /* of the population */
    PYMR_DEVIATIONS,
    PYMR_LOWS, /* NaN wins, and so does the first of 0.0 and -0.0 */
    PYMR_HIGHS,
    PYMR_NONZEROS
} pymr_answer;

/* Fills a column with each group's answer. One that was not wanted is PYMR_INVALID. */
pymr_status pymr_totals_read(const pymr_totals *totals, pymr_answer answer, void *column,
                             const pymr_options *options);
pymr_status pymr_totals_summary(const pymr_totals *totals, size_t group, pymr_summary *summary);

/* Finds the same groups as pymr_totals_fold, and sets places[i] to the group of row i. */
pymr_status pymr_number_keys(const void *keys, pymr_type type, size_t n, uint32_t *places,
                             size_t *count, int64_t **first_rows, const pymr_options *options);

void pymr_free(void *array);

/* ---- Runs ---- */

/* Run r is values[offsets[r]..offsets[r + 1]], as pymr_scatter leaves them. */
typedef struct {
    void *values;
    pymr_type type;
    const size_t *offsets;
    size_t count;
} pymr_runs;

/* found[k * count + r] = the value that would stand at ranks[k * count + r] if run r were sorted,
 * or NaN if it holds one. An empty run gives 0; a rank outside any other is PYMR_INVALID. */
pymr_status pymr_runs_select(const pymr_runs *runs, const int64_t *ranks, size_t ranks_per_run,
                             void *found, const pymr_options *options);

/* Keeps each run's distinct values, equal as keys are, and fills `offsets` with where they would
 * lie end to end. They are left at the start of the run, for pymr_runs_pack to copy there. */
pymr_status pymr_runs_unique(const pymr_runs *runs, size_t *offsets, const pymr_options *options);
pymr_status pymr_runs_pack(const pymr_runs *runs, const size_t *offsets, void *packed,
                           const pymr_options *options);

/* ---- Order ---- */

/* A column, and how it sorts. NaN comes last in either direction, and -0.0 equals 0.0. */
typedef struct {
    const void *values;
    pymr_type type;
    bool descending;
    bool is_time; /* PYMR_INT64 in which the least value means "missing", and comes last */
} pymr_order;

enum { PYMR_MAX_BUCKETS = 1024, PYMR_SHORT_TIE = 32 };

/* The first step of a sort: a stable scatter of `move` into buckets of ascending rank and similar
 * size. `buckets` is a power of two, from 8 to PYMR_MAX_BUCKETS, and n is not 0. settled[b] says
 * that bucket b holds equal values only, as those of zeros and NaN always do. */
pymr_status pymr_sort_split(const pymr_order *order, size_t n, pymr_move move, size_t buckets,
                            size_t *offsets, bool *settled, const pymr_options *options);

/* Turns ascending row numbers, all below 2^row_bits, into words that hold the leading bits of the
 * row's rank above the row. False, with no change, if the rows are in order already. */
bool pymr_sort_pack(const pymr_order *order, uint64_t *rows, size_t n, unsigned row_bits);

/* Turns those words, once sorted, back into rows, and orders those whose leading bits tied. Ties
 * longer than PYMR_SHORT_TIE are left to be packed again: `ties` gets the begin and end of each,
 * and their number is returned. */
size_t pymr_sort_unpack(const pymr_order *order, uint64_t *words, size_t n, unsigned row_bits,
                        size_t *ties);

/* A span of codes, and a tally of the values in it. An integer's code is itself, less 2^63 for
 * PYMR_UINT64; a float's is the bits of the double, all but the sign inverted if that is set. */
typedef struct {
    int64_t low, high;
    size_t below_low, up_to_low, up_to_high;
    size_t inside;  /* the codes strictly between low and high... */
    int64_t *codes; /* ...which are copied here in any order, unless they exceed `room` */
    size_t room;
} pymr_bracket;

/* Adds n values to the tally of each bracket, eight to a pass. Sets *has_nan on a NaN. */
pymr_status pymr_select(const void *values, pymr_type type, size_t n, pymr_bracket *brackets,
                        size_t bracket_count, bool *has_nan, const pymr_options *options);

/* ---- Hash index ---- */

/* Hashes that are the same in every process. A float that is whole hashes as that integer does. */
uint64_t pymr_hash_integer(uint64_t bits);
uint64_t pymr_hash_float(double value);
/* Of n strings that lie end to end. */
void pymr_hash_strings(const char *joined, const size_t *sizes, size_t n, uint64_t *hashes);
uint32_t pymr_part_of_hash(uint64_t hash, uint32_t parts);

typedef struct {
    const void *keys;
    pymr_type type;
    uint32_t parts;
} pymr_hashed;

/* A pymr_classify_fn whose context is a pymr_hashed. */
void pymr_classify_by_hash(void *column, size_t begin, size_t end, uint32_t *parts);

/* Over fewer than 2^32 - 1 keys, as pymr_scatter left them with pymr_classify_by_hash; with one
 * part, in any order. The caller owns every array. */
typedef struct {
    pymr_hashed column;
    const uint32_t *rows; /* each key's row number */
    const size_t *offsets;
    uint32_t *cells; /* room for pymr_index_cells */
} pymr_index;

size_t pymr_index_cells(size_t keys, size_t parts);
pymr_status pymr_index_build(pymr_index *index, const pymr_options *options);
/* The place in `keys` of the key that equals *value and has the lowest row, or -1. Values have the
 * keys' type, and NaN equals nothing. */
int64_t pymr_index_slot(const pymr_index *index, const void *value);
/* The lowest row for each of n values, or -1. */
pymr_status pymr_index_find(const pymr_index *index, const void *values, size_t n, int64_t *rows,
                            const pymr_options *options);

/* ---- Scans ---- */

/* Asks for the rows of a column with low <= value <= high. Both bounds are values of the column's
 * type, and low is not above high. NaN is in no interval. */
typedef struct {
    const void *values;
    pymr_type type;
    size_t n;
    uint64_t low, high; /* for integers, converted as by a cast */
    double low_float, high_float;
} pymr_scan;

/* The first such row, or n. It stops early. */
pymr_status pymr_scan_first(const pymr_scan *scan, size_t *position, const pymr_options *options);

enum { PYMR_SCAN_BLOCK = 4096 };

typedef struct {
    size_t count, before;
    uint64_t bits[64];
} pymr_marks;

/* Counts and marks every such row. marks has an element for each PYMR_SCAN_BLOCK rows or part. */
pymr_status pymr_scan_mark(const pymr_scan *scan, pymr_marks *marks, size_t *count,
                           const pymr_options *options);
/* Lists the rows that were marked among n, in ascending order. */
pymr_status pymr_scan_positions(const pymr_marks *marks, size_t n, int64_t *positions,
                                const pymr_options *options);

/* places[i] = how many of n ascending keys are below values[i] or, with `right`, not above it.
 * The values have the keys' type. */
pymr_status pymr_searchsorted(const pymr_order *sorted, size_t n, const void *values, size_t count,
                              bool right, int64_t *places, const pymr_options *options);

/* ---- Checksum ---- */

/* For noticing that memory has changed, at the speed of reading it. It is not cryptographic. */
uint64_t pymr_checksum(const void *data, size_t size, uint64_t seed);

/* cdef: end */

#ifdef __cplusplus
}
#endif

#endif
