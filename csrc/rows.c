/* Finds where the rows of delimited text end, and whether they are all well formed. */

#include "pymr.h"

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

static inline bool is_blank(const char *at, const char *end, char separator) {
    while (at < end && (*at == separator || *at == ' ' || *at == '\t' || *at == '"' || *at == '\r'))
        at++;
    return at == end;
}

void pymr_scan_rows(const char *text, size_t n, char separator, size_t width, pymr_rows *found) {
    pymr_rows rows = {.is_regular = 1};
    size_t fields = 1, lines = 0, closed_at = SIZE_MAX;
    bool is_quoted = false, is_odd = false;
    for (size_t base = 0; base < n; base += WINDOW) {
        const char *window = text + base;
        char last[WINDOW];
        if (n - base < WINDOW)
            window = memcpy(memset(last, 0, WINDOW), window, n - base);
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
