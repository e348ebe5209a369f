/* Seeds a generator for one item, as `seed=` does. This is not part of the library's interface. */
#ifndef PYMR_STREAMS_H
#define PYMR_STREAMS_H

#include "generator.h"

/* cdef: begin */

/* Random.seed(int.from_bytes(entropy)), and RandomState.seed(np.frombuffer(entropy, "<u4")) */
void pymr_twister_reseed(pymr_generator *generator, const pymr_stream *stream);
void pymr_twister_reseed_legacy(pymr_generator *generator, const pymr_stream *stream);

/* A generator inside one of Python's objects. */
typedef struct {
    pymr_reseed reseed;
    pymr_stream stream;
    void *words;   /* a twister's key, or PCG64's state and increment */
    int *position; /* NULL for PCG64 */
    void *cache;   /* 8 bytes that say what has been drawn ahead, or NULL */
} pymr_foreign_generator;

void pymr_reseed_foreign(const pymr_foreign_generator *generators, size_t count, uint64_t position);

/* cdef: end */

#endif
