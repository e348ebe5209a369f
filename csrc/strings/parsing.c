/* Text to numbers. */
#include "parsing.h"

/* The least that sys.set_int_max_str_digits() allows. */
enum { DIGITS_ALWAYS_ALLOWED = 640 };

static inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* Narrows the text to what is within its spaces and after its sign. */
static inline bool take_sign(const char **at, const char **end) {
    while (*at < *end && is_space(**at))
        ++*at;
    while (*at < *end && is_space((*end)[-1]))
        --*end;
    return *at < *end && (**at == '+' || **at == '-') && *(*at)++ == '-';
}

static inline unsigned digit_of(char c) {
    unsigned digit = (unsigned)(c - '0'), letter = (unsigned)((c | 0x20) - 'a');
    return digit < 10 ? digit : letter < 26 ? letter + 10 : 36;
}

static unsigned base_of_prefix(const char *at, const char *end) {
    int letter = end - at > 2 && *at == '0' ? at[1] | 0x20 : 0;
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

pymr_parsing pymr_parse_int(const char *at, const char *end, unsigned base, int64_t *value) {
    bool is_negative = take_sign(&at, &end), must_be_zero = false, is_huge = false;
    unsigned announced = base_of_prefix(at, end);
    if (announced && (!base || base == announced)) {
        base = announced;
        at += 2 + (at[2] == '_');
    } else if (!base) {
        base = 10;
        must_be_zero = at < end && *at == '0';
    }
    if (end - at > DIGITS_ALWAYS_ALLOWED)
        is_huge = true;
    uint64_t size = 0;
    bool follows_digit = false;
    for (; at < end; at++) {
        unsigned digit = digit_of(*at);
        if (digit < base)
            is_huge |= __builtin_mul_overflow(size, base, &size) ||
                       __builtin_add_overflow(size, digit, &size);
        else if (*at != '_' || !follows_digit)
            return PYMR_MALFORMED;
        follows_digit = digit < base;
    }
    if (!follows_digit || (must_be_zero && size))
        return PYMR_MALFORMED;
    *value = (int64_t)(is_negative ? -size : size);
    return is_huge || size > (uint64_t)INT64_MAX + is_negative ? PYMR_UNDECIDED : PYMR_PARSED;
}

/* ---- For kernels ---- */

static inline int64_t outcome(pymr_parsing parsing, int64_t word) {
    if (parsing == PYMR_PARSED && word <= INT64_MIN + PYMR_UNDECIDED)
        parsing = PYMR_UNDECIDED;
    return parsing == PYMR_PARSED ? word : INT64_MIN + parsing;
}

static __attribute__((noinline)) int64_t any_int(pymr_str text, unsigned base) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text);
    int64_t value = 0;
    pymr_parsing parsing = pymr_parse_int(at, end, base, &value);
    if (parsing == PYMR_MALFORMED && pymr_is_wide(text))
        parsing = PYMR_UNDECIDED;
    return outcome(parsing, value);
}

int64_t pymr_str_to_int(pymr_heap *heap, pymr_str text, int64_t base) {
    (void)heap;
    const uint64_t ones = 0x0101010101010101u;
    size_t size = pymr_size(text);
    if (base != 10 || size - 1 >= PYMR_WORD)
        return any_int(text, (unsigned)base);
    /* Up to eight digits at once: neighbours are joined into pairs, then fours, then all. */
    uint64_t word;
    memcpy(&word, pymr_bytes(text), sizeof word);
    word = (word ^ '0' * ones) << 8 * (PYMR_WORD - size);
    if ((word | (word + 6 * ones)) & 0xF0 * ones)
        return any_int(text, 10);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFu;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFu;
    return (uint32_t)(word * 10000 + (word >> 32));
}

int64_t pymr_character_to_int(pymr_heap *heap, int64_t code) {
    return any_int((pymr_str){pymr_characters(), (uint64_t)pymr_character_span(heap, code)}, 10);
}
