/* Reads the format mini-language. */
#include "formatting.h"
#include "writing.h"

enum { MOST_DIGITS = 9 };

static bool is_one_of(char c, const char *options) { return c && strchr(options, c); }

/* The next character if it is one of those, or else 0. */
static char take(const char **at, const char *end, const char *options) {
    return *at < end && is_one_of(**at, options) ? *(*at)++ : 0;
}

/* Negative if there is none. Digits that would overflow are left, to be refused. */
static int32_t take_count(const char **at, const char *end) {
    const char *start = *at;
    uint64_t count = 0;
    *at = pymr_add_digits(start, end - start > MOST_DIGITS ? start + MOST_DIGITS : end, &count);
    return *at > start ? (int32_t)count : -1;
}

static bool suits(const pymr_spec *spec, int source) {
    bool is_bare = !spec->sign && !spec->is_alternate && !spec->grouping;
    if (source == PYMR_FIELD_TEXT)
        return is_bare && (!spec->type || spec->type == 's') && spec->align != '=' &&
               !spec->drops_negative_zero;
    if (spec->type ? is_one_of(spec->type, "eEfFgG%") : source == PYMR_FIELD_FLOAT)
        return spec->precision <= PYMR_MOST_PLACES;
    if (source == PYMR_FIELD_FLOAT || spec->precision >= 0 || spec->drops_negative_zero)
        return false;
    if (is_one_of(spec->type, "boxX"))
        return spec->grouping != ',';
    return spec->type == 'c' ? is_bare : spec->type != 's';
}

bool pymr_parse_spec(const char *text, size_t size, int source, pymr_spec *spec) {
    const char *at = text, *end = text + size;
    bool is_text = source == PYMR_FIELD_TEXT;
    bool has_fill = size && size > pymr_width(*at) && is_one_of(at[pymr_width(*at)], "<>=^");
    *spec = (pymr_spec){.fill = has_fill ? pymr_decode(&at) : ' ', .precision = -1};
    spec->align = take(&at, end, "<>=^");
    spec->sign = take(&at, end, "+- ");
    spec->drops_negative_zero = take(&at, end, "z");
    spec->is_alternate = take(&at, end, "#");
    bool has_zeros = !has_fill && take(&at, end, "0");
    if (has_zeros)
        spec->fill = '0';
    if (!spec->align)
        spec->align = is_text ? '<' : has_zeros ? '=' : '>';
    spec->width = take_count(&at, end);
    spec->grouping = take(&at, end, ",_");
    if (take(&at, end, ".") && (spec->precision = take_count(&at, end)) < 0)
        return false;
    spec->type = take(&at, end, "bcdeEfFgGosxX%");
    /* With any spec at all, a bool is shown as an int. */
    if (source == PYMR_FIELD_BOOL && size && !spec->type)
        spec->type = 'd';
    return at == end && suits(spec, source);
}
