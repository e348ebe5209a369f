#include "text_keys.h"

#include "../hash.h"
#include "../runtime/str.h"

enum { AHEAD = 16 };

static inline const char *start_of(const pymr_texts *texts, int64_t span) {
    return texts->bytes + (span >> 32);
}

static inline size_t size_of(int64_t span) { return (size_t)span % (1u << PYMR_WIDE_BIT); }

typedef struct {
    pymr_texts texts;
    uint64_t *codes;
} coding;

static void code_each(void *context, size_t begin, size_t end) {
    const coding job = *(const coding *)context;
    for (size_t i = begin; i < end; i++) {
        int64_t span = job.texts.spans[i];
        job.codes[i] = span < 0 ? 0 : pymr_fold_bytes(start_of(&job.texts, span), size_of(span));
    }
}

pymr_status pymr_text_codes(const pymr_texts *texts, size_t n, uint64_t *codes,
                            const pymr_options *options) {
    return pymr_parallel_for(code_each, &(coding){*texts, codes}, n, options);
}

uint64_t pymr_text_code(const char *bytes, size_t size) { return pymr_fold_bytes(bytes, size); }

typedef struct {
    pymr_texts keys, wanted;
    int64_t *rows;
} confirming;

static void confirm_each(void *context, size_t begin, size_t end) {
    const confirming job = *(const confirming *)context;
    for (size_t i = begin; i < end; i++) {
        /* A key's span is fetched first, and then the bytes that it leads to. */
        if (i + 2 * AHEAD < end && job.rows[i + 2 * AHEAD] >= 0)
            __builtin_prefetch(job.keys.spans + job.rows[i + 2 * AHEAD]);
        if (i + AHEAD < end && job.rows[i + AHEAD] >= 0 && job.keys.spans[job.rows[i + AHEAD]] >= 0)
            __builtin_prefetch(start_of(&job.keys, job.keys.spans[job.rows[i + AHEAD]]));
        int64_t wanted = job.wanted.spans[i];
        if (job.rows[i] < 0 || wanted < 0) {
            job.rows[i] = -1;
            continue;
        }
        int64_t key = job.keys.spans[job.rows[i]];
        if (key < 0 || size_of(key) != size_of(wanted) ||
            memcmp(start_of(&job.keys, key), start_of(&job.wanted, wanted), size_of(key)))
            job.rows[i] = PYMR_OTHER_TEXT;
    }
}

pymr_status pymr_confirm_texts(const pymr_texts *keys, const pymr_texts *wanted, size_t n,
                               int64_t *rows, const pymr_options *options) {
    return pymr_parallel_for(confirm_each, &(confirming){*keys, *wanted, rows}, n, options);
}
