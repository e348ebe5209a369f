#include "generator.h"

pymr_generator *pymr_generator_new(pymr_heap *heap, int64_t has_twister) {
    size_t room = pymr_generator_size(has_twister) - sizeof(pymr_buffer);
    pymr_generator *generator = (pymr_generator *)pymr_buffer_new(heap, room);
    if (generator)
        pymr_generator_clear(generator);
    return generator;
}
