/* Map, reduce, search, partition and group over `void *` items, with the caller's callbacks. */
#ifndef PYMR_POINTERS_H
#define PYMR_POINTERS_H

#include "pymr_pool.h"

#ifdef __cplusplus
extern "C" {
#endif

/* cdef: begin. The Python binding is generated from this region: plain declarations only. */

/* ---- Map ---- */

typedef void *(*pymr_map_fn)(void *item);

/* Equivalent to: for (i = 0; i < n; i++) out[i] = f(in[i]);
 * f is called from several threads, once for each item. out may be in. */
pymr_status pymr_map(pymr_map_fn f, void *const *in, void **out, size_t n,
                     const pymr_options *options);
pymr_status pymr_map_serial(pymr_map_fn f, void *const *in, void **out, size_t n);

/* ---- Reduce ---- */

typedef void *(*pymr_reduce_fn)(void *left, void *right);

/* Equivalent to: total = initial ? *initial : in[i++]; while (i < n) total = op(total, in[i++]);
 * op must be associative, and need not commute: operands are regrouped but never reordered.
 * No items and no initial value is PYMR_INVALID. */
pymr_status pymr_reduce(pymr_reduce_fn op, void *const *in, size_t n, void *const *initial,
                        void **total, const pymr_options *options);
pymr_status pymr_reduce_serial(pymr_reduce_fn op, void *const *in, size_t n, void *const *initial,
                               void **total);

/* ---- Search ---- */

typedef bool (*pymr_match_fn)(void *item, void *context);

/* Equivalent to: for (i = 0; i < n && !match(in[i], context); i++); *position = i;
 * A miss gives n. match may also be called on items after the first match. */
pymr_status pymr_search(pymr_match_fn match, void *context, void *const *in, size_t n,
                        size_t *position, const pymr_options *options);
pymr_status pymr_search_serial(pymr_match_fn match, void *context, void *const *in, size_t n,
                               size_t *position);

/* Negative, zero or positive, as for qsort, but given the keys themselves. */
typedef int (*pymr_compare_fn)(void *key, void *other_key);

/* A match is decided by the first callback that is set, or else by the item being `value`. */
typedef struct {
    bool (*is_match)(void *item);
    int (*is_nonzero)(void *item);
    pymr_compare_fn compare; /* compare(item, value) == 0 */
    void *value;
} pymr_probe;

/* A pymr_match_fn whose context is a pymr_probe. */
bool pymr_match_probe(void *item, void *probe);

/* ---- Partitions ---- */

typedef enum {
    PYMR_BY_ROUND_ROBIN,
    PYMR_BY_BLOCK,
    PYMR_BY_HASH,
    PYMR_BY_RANGE,
    PYMR_BY_RANDOM
} pymr_strategy;

/* The caller owns every array. The callbacks are called from several threads. */
typedef struct {
    void *const *items;
    size_t n;
    pymr_strategy strategy;
    size_t parts;
    pymr_map_fn key;             /* NULL means the item itself */
    pymr_compare_fn compare;     /* NULL compares the pointers */
    uint64_t (*hash)(void *key); /* equal for equal keys; PYMR_BY_HASH needs it with compare */
    void *const *bounds;         /* parts - 1, ascending: a key goes to the first that exceeds it */
    uint64_t seed;               /* for PYMR_BY_RANDOM */
    size_t *positions;           /* room for n */
    size_t *offsets;             /* room for parts + 1 */
} pymr_partitions;

/* Fills positions[offsets[p]..offsets[p + 1]] with those of part p's items, ascending. */
pymr_status pymr_partition(const pymr_partitions *set, const pymr_options *options);
pymr_status pymr_partition_serial(const pymr_partitions *set);

/* The keys from low to high. An exact search gives the same key twice. */
typedef struct {
    void *low, *high;
    bool excludes_low, excludes_high;
} pymr_query;

/* The parts first..end, which are all that can hold an answer, and all that a search visits. */
pymr_status pymr_partition_plan(const pymr_partitions *set, const pymr_query *query, size_t *first,
                                size_t *end);
/* The lowest position of a matching item, or n. */
pymr_status pymr_partition_find(const pymr_partitions *set, const pymr_query *query,
                                size_t *position, const pymr_options *options);
pymr_status pymr_partition_find_serial(const pymr_partitions *set, const pymr_query *query,
                                       size_t *position);
/* Every matching position, ascending. positions has room for all the items of the plan's parts. */
pymr_status pymr_partition_find_all(const pymr_partitions *set, const pymr_query *query,
                                    size_t *positions, size_t *count, const pymr_options *options);
pymr_status pymr_partition_find_all_serial(const pymr_partitions *set, const pymr_query *query,
                                           size_t *positions, size_t *count);

/* ---- Group ---- */

typedef struct {
    pymr_map_fn key;             /* an item's key */
    pymr_map_fn value;           /* an item's value; NULL means the item itself */
    uint64_t (*hash)(void *key); /* equal for equal keys */
    bool (*equal)(void *key, void *other_key);
    pymr_reduce_fn op;
} pymr_grouper;

/* Equivalent to: for each item in turn, total[key] = is_new(key) ? value : op(total[key], value);
 * It gives *count keys and totals, in order of first appearance; both arrays need room for n.
 * The callbacks are called from several threads, but one key's values are folded by one thread, in
 * order, so op need not be associative. */
pymr_status pymr_group_reduce(const pymr_grouper *grouper, void *const *in, size_t n, void **keys,
                              void **totals, size_t *count, const pymr_options *options);
pymr_status pymr_group_reduce_serial(const pymr_grouper *grouper, void *const *in, size_t n,
                                     void **keys, void **totals, size_t *count);

/* cdef: end */

#ifdef __cplusplus
}
#endif

#endif
