/* datetime.strptime. Python makes a regular expression of the format, takes the first match that
 * backtracking finds, and only then asks whether any text is left. So does this.
 */
#include "date_texts.h"

/* No directive comes twice, so these also bound the backtracking. */
enum { LONGEST_FORMAT = 128, LONGEST_TEXT = 1024 };

typedef enum {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    FRACTION,
    DAY_OF_YEAR,
    HALF,
    OFFSET,
    IGNORED,
    FIELDS
} field;

/* A number has the most digits that leave it in range, or fewer if the rest then fails. */
typedef struct {
    uint8_t field, most_digits, least_digits;
    int32_t least, most;
} directive;

static const directive directives[128] = {['Y'] = {YEAR, 4, 4, 0, 9999},
                                          ['y'] = {YEAR, 2, 2, 0, 99},
                                          ['m'] = {MONTH, 2, 1, 1, 12},
                                          ['d'] = {DAY, 2, 1, 1, 31},
                                          ['H'] = {HOUR, 2, 1, 0, 23},
                                          ['I'] = {HOUR, 2, 1, 1, 12},
                                          ['M'] = {MINUTE, 2, 1, 0, 59},
                                          ['S'] = {SECOND, 2, 1, 0, 61},
                                          ['f'] = {FRACTION, 6, 1, 0, 999999},
                                          ['j'] = {DAY_OF_YEAR, 3, 1, 1, 366},
                                          ['w'] = {IGNORED, 1, 1, 0, 6},
                                          ['u'] = {IGNORED, 1, 1, 1, 7},
                                          ['b'] = {.field = MONTH},
                                          ['B'] = {.field = MONTH},
                                          ['a'] = {.field = IGNORED},
                                          ['A'] = {.field = IGNORED},
                                          ['p'] = {.field = HALF},
                                          ['z'] = {.field = OFFSET},
                                          ['Z'] = {.field = IGNORED}};

typedef struct {
    const char *format_end, *end;
    int fields[FIELDS];
    int offsets_tried;
    bool is_in_doubt; /* another Python, or another local zone, might have matched otherwise */
} matcher;

#define BIT(letter) ((uint64_t)1 << ((letter) - 'A'))

static bool is_space(char c) { return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' '); }

static char folded(char c) { return c >= 'A' && c <= 'Z' ? (char)(c | 32) : c; }

/* Beyond ASCII, these are the ideographs and syllables, which are neither digits nor cased. */
static bool is_plain(pymr_str text) {
    for (size_t i = 0; pymr_is_wide(text) && i < pymr_size(text); i++) {
        unsigned char byte = (unsigned char)pymr_bytes(text)[i];
        if (byte >= 0xC0 && (byte < 0xE5 || byte == 0xEA || byte > 0xEC))
            return false;
    }
    return true;
}

/* Which directives it has. False if there is more to it than this file knows. */
static bool survey(const char *at, const char *end, int64_t flags, uint64_t *used) {
    const uint64_t names = BIT('a') | BIT('A') | BIT('b') | BIT('B') | BIT('p');
    uint64_t seen = 0;
    while (at < end) {
        if (*at++ != '%')
            continue;
        unsigned char letter = at < end ? (unsigned char)*at++ : 0;
        if (letter == '%')
            continue;
        if (letter >= 128 || !(directives[letter].field || directives[letter].most_digits) ||
            seen & BIT(letter))
            return false;
        seen |= BIT(letter);
    }
    *used = seen;
    if (seen & BIT('d') && !(seen & (BIT('y') | BIT('Y'))) &&
        (flags & PYMR_DAY_NEEDS_YEAR || seen & BIT('j')))
        return false;
    return (flags & PYMR_HAS_ENGLISH_NAMES || !(seen & names)) &&
           !(seen & BIT('z') && seen & BIT('Z')) && !(seen & BIT('H') && seen & BIT('I'));
}

/* ---- Matching. Each function gives the end of the text that it took, or NULL. ---- */

static const char *match(matcher *m, const char *format, const char *at);

/* With `size` letters of a name, or all of them for 0. None is the start of another. */
static const char *take_name(matcher *m, const char *at, const char *const *names, int count,
                             size_t size, field into) {
    for (int number = 0; number < count; number++) {
        const char *name = names[number];
        size_t i = 0;
        while (name[i] && (!size || i < size) && at + i < m->end &&
               folded(at[i]) == folded(name[i]))
            i++;
        if (size ? i == size : !name[i]) {
            m->fields[into] = number + 1;
            return at + i;
        }
    }
    return NULL;
}

static const char *take_offset(matcher *m, const char *at) {
    m->fields[OFFSET] = 0;
    m->offsets_tried++;
    if (at == m->end || (*at != '+' && *at != '-'))
        return at < m->end && *at == 'Z' ? at + 1 : NULL;
    int sign = *at == '-' ? -1 : 1, hours = pymr_digits_at(at + 1, m->end, 2);
    if (hours < 0)
        return NULL;
    at += 3 + (at + 3 < m->end && at[3] == ':');
    int minutes = pymr_digits_at(at, m->end, 2);
    if (minutes < 0 || minutes > 59)
        return NULL;
    at += 2;
    /* Seconds may follow. */
    m->is_in_doubt |= pymr_digits_at(at + (at < m->end && *at == ':'), m->end, 2) >= 0;
    m->fields[OFFSET] = sign * (hours * 3600 + minutes * 60);
    return at;
}

static const char *take_word(matcher *m, char letter, const char *at) {
    static const char *const halves[] = {"am", "pm"}, *const zones[] = {"utc", "gmt"};
    size_t size = letter >= 'a' ? 3 : 0;
    if (letter == 'z')
        return take_offset(m, at);
    if (letter == 'p')
        return take_name(m, at, halves, 2, 0, HALF);
    if (letter == 'Z') {
        /* The local zone's names would do too, and one may be longer. */
        at = take_name(m, at, zones, 2, 0, IGNORED);
        m->is_in_doubt |= !at || (at < m->end && *at != ' ');
        return at;
    }
    return folded(letter) == 'a' ? take_name(m, at, pymr_day_names, 7, size, IGNORED)
                                 : take_name(m, at, pymr_month_names, 12, size, MONTH);
}

/* A number, and all that follows it in the format. */
static const char *match_number(matcher *m, char letter, const char *format, const char *at) {
    static const int units[] = {0, 100000, 10000, 1000, 100, 10, 1};
    const directive *number = &directives[(int)letter];
    int digits = 0, value = 0, most_digits = number->most_digits;
    if (at < m->end && *at == ' ' && pymr_is_digit_at(at + 1, m->end)) {
        m->is_in_doubt |= number->field == HOUR;
        if (letter == 'd')
            at++, most_digits = 1;
    }
    while (digits < most_digits && pymr_is_digit_at(at + digits, m->end))
        value = 10 * value + at[digits++] - '0';
    for (const char *end; digits >= number->least_digits; digits--, value /= 10) {
        if (value < number->least || value > number->most)
            continue;
        m->fields[number->field] = letter == 'f'   ? value * units[digits]
                                   : letter == 'y' ? value + (value < 69 ? 2000 : 1900)
                                                   : value;
        if ((end = match(m, format, at + digits)))
            return end;
    }
    return NULL;
}

static const char *match(matcher *m, const char *format, const char *at) {
    while (at && format < m->format_end) {
        char mark = *format++;
        if (mark == '%' && (mark = *format++) != '%') {
            if (directives[(int)mark].most_digits)
                return match_number(m, mark, format, at);
            at = take_word(m, mark, at);
        } else if (at == m->end) {
            return NULL;
        } else if (is_space(mark) && is_space(*at)) {
            /* To give a space back would lead to no other match. */
            while (format < m->format_end && is_space(*format))
                format++;
            while (at < m->end && is_space(*at))
                at++;
        } else if (folded(*at++) != folded(mark)) {
            return NULL;
        }
    }
    return at;
}

static pymr_date_reading assemble(const int *fields, uint64_t used) {
    pymr_civil civil = {fields[YEAR],   fields[MONTH],  fields[DAY],     fields[HOUR],
                        fields[MINUTE], fields[SECOND], fields[FRACTION]};
    if (used & BIT('I'))
        civil.hour = civil.hour % 12 + 12 * (fields[HALF] == 2);
    if (used & BIT('j'))
        civil.month = civil.day = 1;
    if (!pymr_is_date(civil.year, civil.month, civil.day) || civil.second > 59 ||
        fields[OFFSET] <= -86400 || fields[OFFSET] >= 86400)
        return PYMR_DATE_MALFORMED;
    int64_t count = pymr_microseconds_of(civil) + (fields[DAY_OF_YEAR] - 1) * PYMR_DAY;
    if (count >= (PYMR_LAST_DAY + 1) * PYMR_DAY)
        return PYMR_DATE_MALFORMED;
    return pymr_date_read(count, used & BIT('z') ? pymr_zone(fields[OFFSET]) : 0);
}

pymr_date_reading pymr_strptime(pymr_heap *heap, pymr_str text, pymr_str format, int64_t flags) {
    (void)heap;
    matcher m = {.format_end = pymr_bytes(format) + pymr_size(format),
                 .end = pymr_bytes(text) + pymr_size(text),
                 .fields = {[YEAR] = 1900, [MONTH] = 1, [DAY] = 1, [DAY_OF_YEAR] = 1}};
    uint64_t used;
    if (pymr_size(format) > LONGEST_FORMAT || pymr_size(text) > LONGEST_TEXT || !is_plain(format) ||
        !is_plain(text) || !survey(pymr_bytes(format), m.format_end, flags, &used))
        return PYMR_DATE_UNDECIDED;
    bool fits = match(&m, pymr_bytes(format), pymr_bytes(text)) == m.end;
    /* An offset that did not lead to the match might have done, as nothing. */
    m.is_in_doubt |= flags & PYMR_OFFSET_IS_OPTIONAL && m.offsets_tried > fits;
    if (m.is_in_doubt || (!fits && used & BIT('Z')))
        return PYMR_DATE_UNDECIDED;
    return fits ? assemble(m.fields, used) : PYMR_DATE_MALFORMED;
}
