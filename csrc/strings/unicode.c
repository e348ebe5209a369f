/* Tables of characters, which are filled from the interpreter so that they match its version. */
#include "unicode.h"

/* No script beyond the first two planes has case. */
enum { CASED_PLANES = 0x20000, MOST_CASED = 8192, MAPPINGS = 4, LONGEST_MAPPING = 7 };

static pymr_database interpreter;
uint16_t pymr_known_traits[PYMR_CODE_POINTS];

/* The cased characters are numbered from 1. */
static uint16_t case_numbers[CASED_PLANES];
static uint64_t mappings[MAPPINGS][MOST_CASED];
static bool is_ignorable[MOST_CASED];

void pymr_unicode_connect(const pymr_database *database) { interpreter = *database; }

static unsigned ascii_traits(uint32_t code) {
    unsigned traits = code - ' ' < 95 ? PYMR_IS_PRINTABLE : 0;
    if (code - '0' < 10)
        traits |=
            PYMR_IS_DECIMAL | PYMR_IS_DIGIT | PYMR_IS_NUMERIC | (code - '0') << PYMR_DECIMAL_SHIFT;
    if ((code | 32) - 'a' < 26)
        traits |= PYMR_IS_ALPHA | (code & 32 ? PYMR_IS_LOWER : PYMR_IS_UPPER);
    return traits | (pymr_is_byte_space(code) ? PYMR_IS_BYTE_SPACE : 0);
}

unsigned pymr_look_up_traits(uint32_t code) {
    unsigned traits = PYMR_IS_KNOWN | (pymr_is_space(code) ? PYMR_IS_SPACE : 0);
    if (code < 0x80) {
        traits |= ascii_traits(code);
    } else {
        if (!interpreter.decimal)
            return 0;
        for (unsigned bit = 0; bit < sizeof interpreter.tests / sizeof *interpreter.tests; bit++)
            traits |= (unsigned)(interpreter.tests[bit](code) != 0) << bit;
        if (traits & PYMR_IS_DECIMAL)
            traits |= (unsigned)interpreter.decimal(code) << PYMR_DECIMAL_SHIFT;
    }
    __atomic_store_n(&pymr_known_traits[code], (uint16_t)traits, __ATOMIC_RELAXED);
    return traits;
}

int64_t pymr_character_traits(pymr_heap *heap, int64_t code) {
    (void)heap;
    return pymr_traits((uint32_t)code);
}

uint32_t pymr_simple_lower(uint32_t code) {
    return code < 0x80 ? code + (code - 'A' < 26 ? 32 : 0) : interpreter.lower(code);
}

static bool has_trait(uint32_t code, unsigned trait) {
    return interpreter.tests[__builtin_ctz(trait)](code);
}

size_t pymr_cased_characters(uint32_t *codes, size_t room) {
    size_t count = 0;
    for (uint32_t code = 0x80; interpreter.decimal && code < CASED_PLANES; code++)
        if ((has_trait(code, PYMR_IS_LOWER) || has_trait(code, PYMR_IS_UPPER) ||
             has_trait(code, PYMR_IS_TITLE)) &&
            count < room && count + 1 < MOST_CASED) {
            codes[count++] = code;
            case_numbers[code] = (uint16_t)count;
        }
    return count;
}

void pymr_learn_case(pymr_case to, const char *mapped, size_t size) {
    static const char small_sigma[] = "\xCF\x83";
    const char *end = mapped + size;
    for (size_t number = 1; mapped < end; number++, mapped += strlen(mapped) + 1) {
        uint64_t length = strlen(mapped), spelling = 0;
        if (to == PYMR_TO_LOWER) {
            length -= strlen(small_sigma);
            is_ignorable[number] = !strcmp(mapped + length, small_sigma);
        }
        if (length <= LONGEST_MAPPING) {
            memcpy(&spelling, mapped, length);
            mappings[to][number] = spelling | length << 56;
        }
    }
}

static size_t case_number(uint32_t code) { return code < CASED_PLANES ? case_numbers[code] : 0; }

uint64_t pymr_full_case(uint32_t code, pymr_case to) { return mappings[to][case_number(code)]; }

bool pymr_is_case_ignorable(uint32_t code) { return is_ignorable[case_number(code)]; }
