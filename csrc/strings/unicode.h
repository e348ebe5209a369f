/* What the running interpreter knows of each code point. Internal. */
#ifndef PYMR_UNICODE_H
#define PYMR_UNICODE_H

#include "../runtime/str.h"

/* cdef: begin */

/* Each of the first nine is what the str method of that name says of one character. */
enum {
    PYMR_IS_ALPHA = 1,
    PYMR_IS_DECIMAL = 2,
    PYMR_IS_DIGIT = 4,
    PYMR_IS_NUMERIC = 8,
    PYMR_IS_LOWER = 16,
    PYMR_IS_UPPER = 32,
    PYMR_IS_TITLE = 64, /* but not upper */
    PYMR_IS_PRINTABLE = 128,
    PYMR_IS_SPACE = 256,
    PYMR_IS_BYTE_SPACE = 512, /* as bytes.isspace says */
    PYMR_IS_KNOWN = 1024,
    PYMR_IS_ALNUM = 15,
    PYMR_IS_CASED = 112
};

typedef enum {
    PYMR_TO_LOWER,
    PYMR_TO_UPPER,
    PYMR_TO_TITLE,
    PYMR_TO_CASEFOLD,
    PYMR_TO_CAPITALIZE, /* these two are made of the others */
    PYMR_TO_SWAPCASE
} pymr_case;

/* The interpreter's own functions, which only read its tables. */
typedef struct {
    int (*tests[8])(uint32_t); /* for the first eight traits */
    int (*decimal)(uint32_t);
    uint32_t (*lower)(uint32_t);
} pymr_database;

/* Once, before any kernel runs. */
void pymr_unicode_connect(const pymr_database *database);
/* Lists the cased characters, and gives their number. */
size_t pymr_cased_characters(uint32_t *codes, size_t room);
/* `mapped` has what each of those becomes, and then a NUL. For PYMR_TO_LOWER, it is what each
 * becomes together with a capital sigma after it. */
void pymr_learn_case(pymr_case to, const char *mapped, size_t size);

int64_t pymr_character_traits(pymr_heap *heap, int64_t code);

/* cdef: end */

enum { PYMR_DECIMAL_SHIFT = 12, PYMR_CODE_POINTS = 0x110000 };

extern uint16_t pymr_known_traits[PYMR_CODE_POINTS];
unsigned pymr_look_up_traits(uint32_t code);

/* 0, for "hand the item back", if it is beyond ASCII and the interpreter could not be asked. */
static inline unsigned pymr_traits(uint32_t code) {
    unsigned traits = __atomic_load_n(&pymr_known_traits[code], __ATOMIC_RELAXED);
    return traits ? traits : pymr_look_up_traits(code);
}

/* From 0 to 9, or -1 for anything else and for what is not known. */
static inline int pymr_decimal_value(uint32_t code) {
    unsigned traits = pymr_traits(code);
    return traits & PYMR_IS_DECIMAL ? (int)(traits >> PYMR_DECIMAL_SHIFT) : -1;
}

static inline bool pymr_is_space(uint32_t code) {
    if (code <= ' ')
        return code - '\t' <= 4 || code >= 0x1C;
    return code >= 0x85 &&
           (code == 0x85 || code == 0xA0 || code == 0x1680 || code - 0x2000 <= 10 ||
            code - 0x2028 <= 1 || code == 0x202F || code == 0x205F || code == 0x3000);
}

static inline bool pymr_is_byte_space(uint32_t code) { return code == ' ' || code - '\t' <= 4; }

/* One code point for one, as `re` maps them. Its traits must be known. */
uint32_t pymr_simple_lower(uint32_t code);

/* The UTF-8 of what a cased character beyond ASCII becomes, with its size in the top byte. 0 until
 * the mapping has been learnt. `to` is one of the first four. */
uint64_t pymr_full_case(uint32_t code, pymr_case to);
/* Whether the search for a final sigma passes over this cased character. */
bool pymr_is_case_ignorable(uint32_t code);

/* Moves `*at` past a character of a wide str, or else past a byte. */
static inline uint32_t pymr_next(const char **at, bool is_wide) {
    return is_wide ? pymr_decode(at) : (unsigned char)*(*at)++;
}

/* Moves `*at` back over one. */
static inline uint32_t pymr_previous(const char **at, bool is_wide) {
    while (pymr_continues(*--*at) && is_wide)
        continue;
    return pymr_next(&(const char *){*at}, is_wide);
}

#endif
