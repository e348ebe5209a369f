/* Text to numbers. */
#include "parsing.h"

#include <math.h>
#include <stdlib.h>

#include "unicode.h"
#include "writing.h"

enum {
    /* The least that sys.set_int_max_str_digits() allows. */
    DIGITS_ALWAYS_ALLOWED = 640,
    DIGITS_IN_A_WORD = 19,
    /* No tie between two doubles has more than 768. */
    DECISIVE_DIGITS = 800,
    MOST_FLOAT_DIGITS = 1 << 20,
    HUGE_EXPONENT = 1 << 24,
    LONGEST_NARROWED = 256,
    /* In place of a base. */
    OF_A_FLOAT = -1
};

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
    bool is_negative = take_sign(&at, &end), must_be_zero = false;
    unsigned announced = base_of_prefix(at, end);
    if (announced && (!base || base == announced)) {
        base = announced;
        at += 2 + (at[2] == '_');
    } else if (!base) {
        base = 10;
        must_be_zero = at < end && *at == '0';
    }
    bool is_huge = end - at > DIGITS_ALWAYS_ALLOWED;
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

/* ---- Floats ---- */

/* A run of digits, with single underscores between them. */
static const char *skip_digits(const char *at, const char *end) {
    while (at < end && pymr_is_digit(*at))
        at += end - at > 2 && at[1] == '_' && pymr_is_digit(at[2]) ? 2 : 1;
    return at;
}

static bool is_word(const char *at, const char *end, const char *word) {
    while (at < end && *word && (*at | 0x20) == *word)
        at++, word++;
    return at == end && !*word;
}

static bool parse_exponent(const char *at, const char *end, int64_t *exponent) {
    if ((*at++ | 0x20) != 'e' || at == end)
        return false;
    bool is_negative = *at == '-';
    at += is_negative || *at == '+';
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end && *exponent < HUGE_EXPONENT; at++)
        if (*at != '_')
            *exponent = *exponent * 10 + (*at - '0');
    *exponent = is_negative ? -*exponent : *exponent;
    return true;
}

/* Of digits, underscores and a point, whose syntax has been checked. */
static double value_of(const char *at, const char *end, int64_t exponent) {
    char digits[DECISIVE_DIGITS + 32];
    int count = 0;
    bool is_fraction = false, has_more = false;
    for (; at < end; at++) {
        is_fraction |= *at == '.';
        if (!pymr_is_digit(*at))
            continue;
        exponent -= is_fraction;
        if (count == DECISIVE_DIGITS)
            exponent++, has_more |= *at != '0';
        else if (count || *at != '0')
            digits[count++] = *at;
    }
    int dropped = count > DIGITS_IN_A_WORD ? count - DIGITS_IN_A_WORD : 0;
    uint64_t leading = 0;
    pymr_add_digits(digits, digits + count - dropped, &leading);
    double low, high;
    if (pymr_scale(leading, exponent + dropped, &low) &&
        pymr_scale(leading + (dropped > 0), exponent + dropped, &high) && low == high)
        return low;
    /* With no point, this means the same in every locale. */
    digits[count++] = has_more ? '1' : '0';
    digits[count++] = 'e';
    *pymr_put_int(digits + count, exponent - 1) = '\0';
    return strtod(digits, NULL);
}

static pymr_parsing parse_any_magnitude(const char *at, const char *end, double *value) {
    const char *point = skip_digits(at, end);
    bool has_point = point < end && *point == '.';
    const char *stop = has_point ? skip_digits(point + 1, end) : point;
    int64_t exponent = 0;
    if (stop - at > MOST_FLOAT_DIGITS)
        return PYMR_UNDECIDED;
    if (stop - at > has_point && (stop == end || parse_exponent(stop, end, &exponent)))
        *value = value_of(at, stop, exponent);
    else if (is_word(at, end, "inf") || is_word(at, end, "infinity"))
        *value = INFINITY;
    else if (is_word(at, end, "nan"))
        *value = NAN;
    else
        return PYMR_MALFORMED;
    return PYMR_PARSED;
}

/* In one pass, if it has no underscores and its digits fit a word. */
static inline bool parse_short_magnitude(const char *at, const char *end, double *value) {
    uint64_t number = 0;
    const char *point = pymr_add_digits(at, end, &number);
    bool has_point = point < end && *point == '.';
    const char *stop = has_point ? pymr_add_digits(point + 1, end, &number) : point;
    int64_t count = stop - at - has_point, exponent = 0;
    return count && count <= DIGITS_IN_A_WORD &&
           (stop == end || parse_exponent(stop, end, &exponent)) &&
           pymr_scale(number, exponent - (stop - point - has_point), value);
}

pymr_parsing pymr_parse_float(const char *at, const char *end, double *value) {
    bool is_negative = take_sign(&at, &end);
    pymr_parsing parsing =
        parse_short_magnitude(at, end, value) ? PYMR_PARSED : parse_any_magnitude(at, end, value);
    if (parsing == PYMR_PARSED && is_negative)
        *value = -*value;
    return parsing;
}

/* ---- For kernels ---- */

/* Python reads any other decimal digit or space as ASCII's. This gives the end, or NULL. */
static const char *narrowed(pymr_str text, char *room) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text), *full = room + LONGEST_NARROWED;
    while (at < end) {
        uint32_t code = pymr_decode(&at);
        if (room == full || !pymr_traits(code))
            return NULL;
        int digit = pymr_decimal_value(code);
        if (code >= 0x80 && digit < 0 && !pymr_is_space(code)) {
            *room = '?';
            return room + 1;
        }
        *room++ = (char)(code < 0x80 ? (int)code : digit < 0 ? ' ' : '0' + digit);
    }
    return room;
}

static inline pymr_parsing parse(const char *at, const char *end, int base, int64_t *word) {
    if (base != OF_A_FLOAT)
        return pymr_parse_int(at, end, (unsigned)base, word);
    double value = 0;
    pymr_parsing parsing = pymr_parse_float(at, end, &value);
    memcpy(word, &value, sizeof value);
    return parsing;
}

static __attribute__((noinline)) int64_t any_number(pymr_str text, int base) {
    int64_t word = 0;
    pymr_parsing parsing = parse(pymr_bytes(text), pymr_bytes(text) + pymr_size(text), base, &word);
    if (parsing == PYMR_MALFORMED && pymr_is_wide(text)) {
        char room[LONGEST_NARROWED];
        const char *end = narrowed(text, room);
        parsing = end ? parse(room, end, base, &word) : PYMR_UNDECIDED;
    }
    if (parsing == PYMR_PARSED && word > INT64_MIN && word <= INT64_MIN + PYMR_UNDECIDED)
        parsing = PYMR_UNDECIDED;
    return parsing == PYMR_PARSED ? word : INT64_MIN + parsing;
}

int64_t pymr_str_to_float(pymr_heap *heap, pymr_str text) {
    (void)heap;
    return any_number(text, OF_A_FLOAT);
}

int64_t pymr_str_to_int(pymr_heap *heap, pymr_str text, int64_t base) {
    (void)heap;
    const uint64_t ones = 0x0101010101010101u;
    size_t size = pymr_size(text);
    if (base != 10 || size - 1 >= PYMR_WORD)
        return any_number(text, (int)base);
    /* Up to eight digits at once: neighbours are joined into pairs, then fours, then all. */
    uint64_t word;
    memcpy(&word, pymr_bytes(text), sizeof word);
    word = (word ^ '0' * ones) << 8 * (PYMR_WORD - size);
    if ((word | (word + 6 * ones)) & 0xF0 * ones)
        return any_number(text, 10);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFu;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFu;
    return (uint32_t)(word * 10000 + (word >> 32));
}

int64_t pymr_character_to_int(pymr_heap *heap, int64_t code) {
    return any_number((pymr_str){pymr_characters(), (uint64_t)pymr_character_span(heap, code)}, 10);
}
