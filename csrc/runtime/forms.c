#include "forms.h"

#include <string.h>

#include "objects.h"

size_t pymr_find_tag(const int64_t *context, int wanted, size_t start, size_t stop) {
    const char *tags = (const char *)(intptr_t)context[0];
    const char *found = start < stop ? memchr(tags + start, wanted, stop - start) : NULL;
    return found ? (size_t)(found - tags) : stop;
}

static void run_units(void *context, size_t first, size_t last) {
    pymr_form_run *run = context;
    size_t begin = run->start + first * run->unit, end = run->start + last * run->unit;
    end = end < run->stop ? end : run->stop;
    run->entry(run->context, begin, end);
    if (run->entry == run->scalar)
        return;
    const char *tags = (const char *)(intptr_t)run->context[0];
    size_t redone = 0;
    while ((begin = pymr_find_tag(run->context, 0, begin, end)) < end) {
        size_t from = begin;
        while (begin < end && !tags[begin])
            begin++;
        if (pymr_cancelled())
            return;
        run->scalar(run->context, from, begin);
        redone += begin - from;
    }
    __atomic_fetch_add(&run->redone, redone, __ATOMIC_RELAXED);
}

pymr_status pymr_run_form(pymr_form_run *run, const pymr_options *options) {
    size_t units = (run->stop - run->start + run->unit - 1) / run->unit;
    pymr_status status = pymr_parallel_for(run_units, run, units, options);
    pymr_heaps_trim();
    return status;
}
