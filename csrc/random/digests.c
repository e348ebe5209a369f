/* BLAKE2b is as in RFC 7693, and SHA-512 as in FIPS 180-4. They start from the same words. */
#include "digests.h"

#include "../runtime/values.h"

enum { BLOCK_BYTES = 128, ROUNDS = 12, MOST_DIGITS = 20 };

static const uint64_t initial[8] = {0x6A09E667F3BCC908u, 0xBB67AE8584CAA73Bu, 0x3C6EF372FE94F82Bu,
                                    0xA54FF53A5F1D36F1u, 0x510E527FADE682D1u, 0x9B05688C2B3E6C1Fu,
                                    0x1F83D9ABFB41BD6Bu, 0x5BE0CD19137E2179u};

static const uint8_t schedule[10][16] = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                                         {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
                                         {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
                                         {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
                                         {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
                                         {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
                                         {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
                                         {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
                                         {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
                                         {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0}};

typedef struct {
    uint64_t state[8], block[BLOCK_BYTES / 8];
    size_t total;
} hasher;

PYMR_INLINE uint64_t rotated(uint64_t word, int bits) { return word >> bits | word << (64 - bits); }

PYMR_INLINE void mix(uint64_t *v, int a, int b, int c, int d, uint64_t first, uint64_t second) {
    v[d] = rotated(v[d] ^ (v[a] += v[b] + first), 32);
    v[b] = rotated(v[b] ^ (v[c] += v[d]), 24);
    v[d] = rotated(v[d] ^ (v[a] += v[b] + second), 16);
    v[b] = rotated(v[b] ^ (v[c] += v[d]), 63);
}

static void compress(hasher *hash, bool is_last) {
    uint64_t v[16];
    memcpy(v, hash->state, sizeof hash->state);
    memcpy(v + 8, initial, sizeof initial);
    v[12] ^= hash->total;
    v[14] ^= -(uint64_t)is_last;
    for (int round = 0; round < ROUNDS; round++) {
        const uint8_t *order = schedule[round % 10];
#pragma GCC unroll 8
        for (int step = 0; step < 8; step++) {
            /* Four columns, and then four diagonals. */
            int a = step % 4, slant = step / 4;
            mix(v, a, 4 + (a + slant) % 4, 8 + (a + 2 * slant) % 4, 12 + (a + 3 * slant) % 4,
                hash->block[order[2 * step]], hash->block[order[2 * step + 1]]);
        }
    }
    for (int i = 0; i < 8; i++)
        hash->state[i] ^= v[i] ^ v[i + 8];
    memset(hash->block, 0, sizeof hash->block);
}

static void add_text(hasher *hash, const char *text) {
    for (; *text; text++) {
        if (hash->total && hash->total % BLOCK_BYTES == 0)
            compress(hash, false);
        ((char *)hash->block)[hash->total++ % BLOCK_BYTES] = *text;
    }
}

static void add_number(hasher *hash, uint64_t number) {
    char room[MOST_DIGITS + 2] = {0}, *text = room + sizeof room - 1;
    do
        *--text = (char)('0' + number % 10);
    while (number /= 10);
    *--text = ' ';
    add_text(hash, text);
}

void pymr_hash_label(const char *seed, uint64_t position, uint64_t stream, uint8_t *entropy) {
    hasher hash = {.total = 0};
    memcpy(hash.state, initial, sizeof initial);
    hash.state[0] ^= 0x01010000u | PYMR_ENTROPY_BYTES;
    add_text(&hash, seed);
    add_number(&hash, position);
    add_number(&hash, stream);
    compress(&hash, true);
    memcpy(entropy, hash.state, PYMR_ENTROPY_BYTES);
}

/* ---- SHA-512 ---- */

/* The fractions of the cube roots of the first primes. */
static const uint64_t cube_roots[80] = {
    0x428A2F98D728AE22u, 0x7137449123EF65CDu, 0xB5C0FBCFEC4D3B2Fu, 0xE9B5DBA58189DBBCu,
    0x3956C25BF348B538u, 0x59F111F1B605D019u, 0x923F82A4AF194F9Bu, 0xAB1C5ED5DA6D8118u,
    0xD807AA98A3030242u, 0x12835B0145706FBEu, 0x243185BE4EE4B28Cu, 0x550C7DC3D5FFB4E2u,
    0x72BE5D74F27B896Fu, 0x80DEB1FE3B1696B1u, 0x9BDC06A725C71235u, 0xC19BF174CF692694u,
    0xE49B69C19EF14AD2u, 0xEFBE4786384F25E3u, 0x0FC19DC68B8CD5B5u, 0x240CA1CC77AC9C65u,
    0x2DE92C6F592B0275u, 0x4A7484AA6EA6E483u, 0x5CB0A9DCBD41FBD4u, 0x76F988DA831153B5u,
    0x983E5152EE66DFABu, 0xA831C66D2DB43210u, 0xB00327C898FB213Fu, 0xBF597FC7BEEF0EE4u,
    0xC6E00BF33DA88FC2u, 0xD5A79147930AA725u, 0x06CA6351E003826Fu, 0x142929670A0E6E70u,
    0x27B70A8546D22FFCu, 0x2E1B21385C26C926u, 0x4D2C6DFC5AC42AEDu, 0x53380D139D95B3DFu,
    0x650A73548BAF63DEu, 0x766A0ABB3C77B2A8u, 0x81C2C92E47EDAEE6u, 0x92722C851482353Bu,
    0xA2BFE8A14CF10364u, 0xA81A664BBC423001u, 0xC24B8B70D0F89791u, 0xC76C51A30654BE30u,
    0xD192E819D6EF5218u, 0xD69906245565A910u, 0xF40E35855771202Au, 0x106AA07032BBD1B8u,
    0x19A4C116B8D2D0C8u, 0x1E376C085141AB53u, 0x2748774CDF8EEB99u, 0x34B0BCB5E19B48A8u,
    0x391C0CB3C5C95A63u, 0x4ED8AA4AE3418ACBu, 0x5B9CCA4F7763E373u, 0x682E6FF3D6B2B8A3u,
    0x748F82EE5DEFB2FCu, 0x78A5636F43172F60u, 0x84C87814A1F0AB72u, 0x8CC702081A6439ECu,
    0x90BEFFFA23631E28u, 0xA4506CEBDE82BDE9u, 0xBEF9A3F7B2C67915u, 0xC67178F2E372532Bu,
    0xCA273ECEEA26619Cu, 0xD186B8C721C0C207u, 0xEADA7DD6CDE0EB1Eu, 0xF57D4F7FEE6ED178u,
    0x06F067AA72176FBAu, 0x0A637DC5A2C898A6u, 0x113F9804BEF90DAEu, 0x1B710B35131C471Bu,
    0x28DB77F523047D84u, 0x32CAAB7B40C72493u, 0x3C9EBE0A15C9BEBCu, 0x431D67C49C100D4Cu,
    0x4CC5D4BECB3E42B6u, 0x597F299CFC657E2Au, 0x5FCB6FAB3AD6FAECu, 0x6C44198C4A475817u};

static void sha_compress(uint64_t *state, const uint8_t *block) {
    uint64_t words[80], v[8];
    for (int i = 0; i < 16; i++)
        words[i] = __builtin_bswap64(pymr_word(block + 8 * i));
    for (int i = 16; i < 80; i++) {
        uint64_t old = words[i - 15], recent = words[i - 2];
        words[i] = words[i - 16] + (rotated(old, 1) ^ rotated(old, 8) ^ old >> 7) + words[i - 7] +
                   (rotated(recent, 19) ^ rotated(recent, 61) ^ recent >> 6);
    }
    memcpy(v, state, sizeof v);
    for (int i = 0; i < 80; i++) {
        uint64_t a = v[0], e = v[4];
        uint64_t sum = v[7] + (rotated(e, 14) ^ rotated(e, 18) ^ rotated(e, 41)) +
                       ((e & v[5]) ^ (~e & v[6])) + cube_roots[i] + words[i];
        uint64_t majority = (a & v[1]) | (v[2] & (a | v[1]));
        for (int j = 7; j; j--)
            v[j] = v[j - 1];
        v[4] += sum;
        v[0] = sum + (rotated(a, 28) ^ rotated(a, 34) ^ rotated(a, 39)) + majority;
    }
    for (int i = 0; i < 8; i++)
        state[i] += v[i];
}

void pymr_sha512(const uint8_t *bytes, size_t size, uint8_t *digest) {
    uint64_t state[8], bits = __builtin_bswap64(8 * size);
    memcpy(state, initial, sizeof state);
    for (; size >= BLOCK_BYTES; size -= BLOCK_BYTES, bytes += BLOCK_BYTES)
        sha_compress(state, bytes);
    /* The padding is a set bit, and the length in 16 bytes. */
    uint8_t last[2 * BLOCK_BYTES] = {0};
    size_t end = size + 17 > BLOCK_BYTES ? 2 * BLOCK_BYTES : BLOCK_BYTES;
    memcpy(last, bytes, size);
    last[size] = 0x80;
    memcpy(last + end - sizeof bits, &bits, sizeof bits);
    for (size_t at = 0; at < end; at += BLOCK_BYTES)
        sha_compress(state, last + at);
    for (int i = 0; i < 8; i++)
        state[i] = __builtin_bswap64(state[i]);
    memcpy(digest, state, sizeof state);
}
