/* Finds the rows and fields of delimited text, and reads the cells that are plain. */

#include "../pymr_text.h"
#include "../specialize.h"
#include "../strings/decimal.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { WINDOW = 64 };

/* Bit i is set where byte i of the window is one of the three. */
static inline uint64_t matches(const char *window, char a, char b, char c) {
    uint64_t bits = 0;
#ifdef __SSE2__
    for (int i = 0; i < WINDOW; i += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(window + i));
        __m128i found = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(a));
        found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b)));
        found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)));
        bits |= (uint64_t)_mm_movemask_epi8(found) << i;
    }
#else
    for (int i = 0; i < WINDOW; i++)
        bits |= (uint64_t)(window[i] == a || window[i] == b || window[i] == c) << i;
#endif
    return bits;
}

static inline const char *window_at(const char *text, size_t n, size_t base, char *last) {
    return n - base < WINDOW ? memcpy(memset(last, 0, WINDOW), text + base, n - base) : text + base;
}

static inline bool is_blank(const char *at, const char *end, char separator) {
    while (at < end && (*at == separator || *at == ' ' || *at == '\t' || *at == '"' || *at == '\r'))
        at++;
    return at == end;
}

PYMR_INLINE void scan_body(const char *text, size_t n, char separator, size_t width,
                           pymr_rows *found) {
    pymr_rows rows = {.is_regular = 1};
    size_t fields = 1, lines = 0, closed_at = SIZE_MAX;
    bool is_quoted = false, is_odd = false;
    for (size_t base = 0; base < n; base += WINDOW) {
        char last[WINDOW];
        const char *window = window_at(text, n, base, last);
        uint64_t separators = matches(window, separator, separator, separator);
        for (uint64_t marks = matches(window, '\n', '\r', '"'); marks; marks &= marks - 1) {
            size_t at = base + (size_t)__builtin_ctzll(marks);
            uint64_t before = separators & (marks ^ (marks - 1));
            separators ^= before;
            fields += is_quoted ? 0 : (size_t)__builtin_popcountll(before);
            /* A CR at the very end may be half of a CRLF. */
            char next = at + 1 < n ? text[at + 1] : '\n';
            if (text[at] == '"' && is_quoted) {
                is_quoted = false;
                closed_at = at + 1;
                is_odd |= next != separator && next != '"' && next != '\n' && next != '\r';
            } else if (text[at] == '"') {
                is_quoted = at == rows.size || at == closed_at || text[at - 1] == separator;
                is_odd |= !is_quoted;
            } else if (text[at] == '\n' || next != '\n') {
                lines++;
                if (is_quoted)
                    continue;
                if (is_odd || fields != width || text[at] == '\r' ||
                    is_blank(text + rows.size, text + at, separator))
                    rows.is_regular = 0;
                rows.size = at + 1;
                rows.lines = lines;
                fields = 1;
            }
        }
        fields += is_quoted ? 0 : (size_t)__builtin_popcountll(separators);
    }
    *found = rows;
}

PYMR_SPECIALIZE(scan, (const char *text, size_t n, char separator, size_t width, pymr_rows *found),
                (text, n, separator, width, found))

void pymr_scan_rows(const char *text, size_t n, char separator, size_t width, pymr_rows *found) {
    scan(text, n, separator, width, found);
}

size_t pymr_field_starts(const char *text, size_t n, char separator, uint32_t *starts) {
    size_t count = 0;
    uint64_t was_quoted = 0;
    starts[0] = 0;
    for (size_t base = 0; base < n; base += WINDOW) {
        char last[WINDOW];
        const char *window = window_at(text, n, base, last);
        /* A byte is inside quotes if an odd number of them come before it. */
        uint64_t quoted = matches(window, '"', '"', '"');
        for (int shift = 1; quoted && shift < WINDOW; shift *= 2)
            quoted ^= quoted << shift;
        quoted ^= was_quoted;
        was_quoted = -(quoted >> 63);
        uint64_t ends = matches(window, separator, '\n', '\n') & ~quoted;
        for (; ends; ends &= ends - 1)
            starts[++count] = (uint32_t)(base + (size_t)__builtin_ctzll(ends) + 1);
    }
    return count;
}

typedef struct {
    const char *at, *end;
} cell;

static inline cell cell_at(const pymr_cells *cells, size_t row) {
    const uint32_t *start = cells->starts + row * cells->width;
    cell found = {cells->text + start[0], cells->text + start[1] - 1};
    found.end -= found.end > found.at && found.end[-1] == '\r';
    return found;
}

bool pymr_parse_cells(const pymr_cells *cells, int64_t *integers, double *reals, bool *is_empty) {
    for (size_t row = 0; row < cells->rows; row++) {
        cell c = cell_at(cells, row);
        is_empty[row] = c.at == c.end;
        bool is_negative = c.at < c.end && *c.at == '-';
        uint64_t number = 0;
        const char *at = pymr_add_digits(c.at + is_negative, c.end, &number);
        size_t whole = (size_t)(at - c.at) - is_negative, decimals = 0;
        if (reals && c.end - at > 1 && *at == '.') {
            decimals = (size_t)(c.end - at) - 1;
            at = pymr_add_digits(at + 1, c.end, &number);
        }
        if (at != c.end || !(whole || is_empty[row]) || whole + decimals > (reals ? 15u : 18u))
            return false;
        if (reals)
            reals[row] = pymr_scale_exactly(number, -(int)decimals) * (1 - 2 * is_negative);
        else
            integers[row] = (int64_t)number * (1 - 2 * is_negative);
    }
    return true;
}

static inline size_t slot_of(cell c, const char *text_end) {
    uint64_t hash = 0;
    for (const char *at = c.at; at < c.end; at += 8) {
        uint64_t word = 0;
        size_t length = c.end - at < 8 ? (size_t)(c.end - at) : 8;
        if (text_end - at >= 8)
            memcpy(&word, at, 8);
        else
            memcpy(&word, at, length);
        hash = (hash ^ word << (64 - 8 * length) >> (64 - 8 * length)) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return (size_t)(hash * 0x9e3779b97f4a7c15u >> 32) % PYMR_CELL_SLOTS;
}

size_t pymr_list_cells(const pymr_cells *cells, char separator, pymr_cell_slot *slots, char *list,
                       uint32_t *codes) {
    uint32_t size = 0, count = 0;
    const char *text_end = cells->rows ? cell_at(cells, cells->rows - 1).end : cells->text;
    for (size_t row = 0; row < cells->rows; row++) {
        cell c = cell_at(cells, row);
        uint32_t length = (uint32_t)(c.end - c.at);
        pymr_cell_slot *slot = slots + slot_of(c, text_end);
        if (!slot->start || slot->length != length || memcmp(list + slot->start, c.at, length)) {
            list[size++] = separator;
            *slot = (pymr_cell_slot){size, length, count++};
            memcpy(list + size, c.at, length);
            size += length;
            list[size++] = '\n';
        }
        codes[row] = slot->code;
    }
    return size;
}
