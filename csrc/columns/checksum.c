#include <string.h>

#include "../pymr_columns.h"

enum { LANES = 8, BLOCK = LANES * sizeof(uint64_t) };

/* A bijection in either argument, so a change to any one word always shows. */
static inline uint64_t absorb(uint64_t state, uint64_t word) {
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return state << 29 | state >> 35;
}

static inline void absorb_block(uint64_t lanes[LANES], const char *bytes) {
    for (size_t lane = 0; lane < LANES; lane++) {
        uint64_t word;
        memcpy(&word, bytes + lane * sizeof word, sizeof word);
        lanes[lane] = absorb(lanes[lane], word);
    }
}

uint64_t pymr_checksum(const void *data, size_t size, uint64_t seed) {
    uint64_t lanes[LANES] = {0};
    const char *bytes = data;
    size_t left = size;
    for (; left >= BLOCK; left -= BLOCK, bytes += BLOCK)
        absorb_block(lanes, bytes);
    char tail[BLOCK] = {0};
    if (left)
        memcpy(tail, bytes, left);
    absorb_block(lanes, tail);

    uint64_t sum = absorb(seed, size);
    for (size_t lane = 0; lane < LANES; lane++)
        sum = absorb(sum, lanes[lane]);
    return sum;
}
