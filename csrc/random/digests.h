/* The hashes that seeds are made with. This is not part of the library's interface. */
#ifndef PYMR_DIGESTS_H
#define PYMR_DIGESTS_H

#include "generator.h"

/* Equivalent to: blake2b(f"{seed} {position} {stream}".encode(), digest_size=16).digest() */
void pymr_hash_label(const char *seed, uint64_t position, uint64_t stream, uint8_t *entropy);

enum { PYMR_SHA512_BYTES = 64 };

void pymr_sha512(const uint8_t *bytes, size_t size, uint8_t *digest);

#endif
