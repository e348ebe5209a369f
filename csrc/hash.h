/* Hashes of numbers and of bytes. They are the same in every process. Internal. */
#ifndef PYMR_HASH_H
#define PYMR_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Use the high bits. One multiplication alone would cluster keys of some strides. */
static inline uint64_t pymr_hash_word(uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15u;
    return (bits ^ bits >> 29) * 0xD1B54A32D192ED03u;
}

/* One of `parts`, from bits that a table's index does not use. */
static inline uint32_t pymr_hash_part(uint64_t hash, uint32_t parts) {
    return (uint32_t)((uint64_t)(uint32_t)(hash >> 8) * parts >> 32);
}

static inline uint64_t pymr_load_bytes(const char *bytes, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

/* Two strings of the same size, if that is 8 bytes or less, are equal when their hashes are. */
static inline uint64_t pymr_fold_bytes(const char *bytes, size_t size) {
    uint64_t hash = size * 0x9E3779B97F4A7C15u, last = 0;
    if (size > 8) {
        for (size_t i = 0; i + 8 < size; i += 8)
            hash = pymr_hash_word(hash ^ pymr_load_bytes(bytes + i, 8));
        last = pymr_load_bytes(bytes + size - 8, 8);
    } else if (size >= 4) {
        last = pymr_load_bytes(bytes, 4) ^ pymr_load_bytes(bytes + size - 4, 4) << 32;
    } else if (size > 0) {
        const unsigned char *few = (const unsigned char *)bytes;
        last = few[0] | (uint64_t)few[size / 2] << 8 | (uint64_t)few[size - 1] << 16;
    }
    return hash ^ last;
}

static inline uint64_t pymr_hash_bytes(const char *bytes, size_t size) {
    return pymr_hash_word(pymr_fold_bytes(bytes, size));
}

#endif
