/* Python's hash of a str or bytes, which decides the order of a set: SipHash-1-3, by Aumasson and
 * Bernstein, of the characters as CPython stores them. Each takes as many bytes as the widest. */
#include "values.h"

typedef struct {
    uint64_t a, b, c, d;
} state;

static inline uint64_t turned(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

static inline void stir(state *s) {
    s->a += s->b;
    s->c += s->d;
    s->b = turned(s->b, 13) ^ s->a;
    s->d = turned(s->d, 16) ^ s->c;
    s->a = turned(s->a, 32) + s->d;
    s->c += s->b;
    s->b = turned(s->b, 17) ^ s->c;
    s->d = turned(s->d, 21) ^ s->a;
    s->c = turned(s->c, 32);
}

static inline void absorb(state *s, uint64_t word) {
    s->d ^= word;
    stir(s);
    s->a ^= word;
}

/* These two give the last word: the bytes that are left over, and the number of them all. */
static inline uint64_t absorb_bytes(state *s, const char *bytes, size_t size) {
    size_t at = 0;
    for (; size - at >= PYMR_WORD; at += PYMR_WORD)
        absorb(s, pymr_word(bytes + at));
    return pymr_leading_bytes(bytes + at, size - at) | size << 56;
}

static uint64_t absorb_characters(state *s, const char *bytes, size_t size) {
    unsigned char highest = 0;
    for (size_t at = 0; at < size; at++)
        highest = (unsigned char)bytes[at] > highest ? (unsigned char)bytes[at] : highest;
    size_t width = highest < 0xC4 ? 1 : highest < 0xF0 ? 2 : 4, stored = 0;
    uint64_t word = 0;
    for (const char *at = bytes; at < bytes + size;) {
        word |= (uint64_t)pymr_decode(&at) << stored % PYMR_WORD * 8;
        if ((stored += width) % PYMR_WORD == 0) {
            absorb(s, word);
            word = 0;
        }
    }
    return word | stored << 56;
}

int64_t pymr_str_hash(pymr_str text, const uint64_t *key) {
    if (!pymr_size(text))
        return 0;
    state s = {key[0] ^ 0x736F6D6570736575u, key[1] ^ 0x646F72616E646F6Du,
               key[0] ^ 0x6C7967656E657261u, key[1] ^ 0x7465646279746573u};
    absorb(&s, pymr_is_wide(text) ? absorb_characters(&s, pymr_bytes(text), pymr_size(text))
                                  : absorb_bytes(&s, pymr_bytes(text), pymr_size(text)));
    s.c ^= 0xFF;
    for (int round = 0; round < 3; round++)
        stir(&s);
    int64_t hash = (int64_t)(s.a ^ s.b ^ s.c ^ s.d);
    return hash == PYMR_NO_HASH ? -2 : hash;
}
