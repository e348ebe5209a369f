#include "../pool/job.h"
#include "../pymr_pointers.h"

typedef struct {
    pymr_match_fn match;
    void *context;
    void *const *in;
    _Alignas(PYMR_CACHE_LINE) atomic_size_t first; /* the lowest match so far, or n */
} search_state;

static void search_chunk(void *context, size_t begin, size_t end) {
    search_state *search = context;
    bool cancellable = pymr_cancellable();
    for (size_t i = begin; i < end; i++) {
        if (i > atomic_load_explicit(&search->first, memory_order_relaxed))
            return;
        if (cancellable && pymr_cancelled())
            return;
        if (search->match(search->in[i], search->context)) {
            pymr_record_first(&search->first, i);
            return;
        }
    }
}

static bool valid(pymr_match_fn match, void *const *in, size_t n, const size_t *position) {
    return match && position && (in || n == 0);
}

pymr_status pymr_search(pymr_match_fn match, void *context, void *const *in, size_t n,
                        size_t *position, const pymr_options *options) {
    if (!valid(match, in, n, position))
        return PYMR_INVALID;
    search_state search = {match, context, in, n};
    pymr_status status = pymr_parallel_for(search_chunk, &search, n, options);
    if (status == PYMR_OK)
        *position = atomic_load(&search.first);
    return status;
}

pymr_status pymr_search_serial(pymr_match_fn match, void *context, void *const *in, size_t n,
                               size_t *position) {
    if (!valid(match, in, n, position))
        return PYMR_INVALID;
    size_t i = 0;
    while (i < n && !match(in[i], context))
        i++;
    *position = i;
    return PYMR_OK;
}

bool pymr_match_probe(void *item, void *context) {
    const pymr_probe *probe = context;
    if (probe->is_match)
        return probe->is_match(item);
    if (probe->is_nonzero)
        return probe->is_nonzero(item) != 0;
    return probe->compare ? probe->compare(item, probe->value) == 0 : item == probe->value;
}
