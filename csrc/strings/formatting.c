/* Fills a template's fields, with their signs, separators and padding. */
#include "formatting.h"

#include <math.h>

#include "writing.h"

static inline void write_fill(pymr_writer *writer, uint32_t fill, int64_t count) {
    if (count <= 0 || !pymr_reserve(writer, (size_t)count * (fill < 0x80 ? 1 : 4)))
        return;
    writer->is_wide |= fill >= 0x80;
    char *at = writer->next;
    while (count--)
        at = pymr_encode(at, fill);
    writer->next = at;
}

/* Of the padding, what comes before everything else. */
static int64_t leading(const pymr_spec *spec, int64_t padding) {
    return spec->align == '>' ? padding : spec->align == '^' ? padding / 2 : 0;
}

static void write_text(pymr_writer *writer, pymr_str text, const pymr_spec *spec) {
    if (spec->width <= 0 && spec->precision < 0) {
        pymr_write(writer, text);
        return;
    }
    bool is_wide = pymr_is_wide(text);
    int64_t length = is_wide ? pymr_str_length(writer->heap, text) : (int64_t)pymr_size(text);
    if (spec->precision >= 0 && spec->precision < length) {
        length = spec->precision;
        int64_t stop = is_wide ? pymr_str_offset(writer->heap, text, length) : length;
        text = pymr_view(text, 0, (size_t)stop);
    }
    int64_t padding = spec->width > length ? spec->width - length : 0;
    write_fill(writer, spec->fill, leading(spec, padding));
    pymr_write(writer, text);
    write_fill(writer, spec->fill, padding - leading(spec, padding));
}

/* A number before it is padded. Only the whole digits, from `start` to `rest`, are grouped. */
typedef struct {
    bool is_negative;
    const char *prefix;
    const char *start, *rest, *end;
    int64_t least_digits, group;
} numeral;

/* The source has slack, as room does. A copy of a fixed size needs no call. */
static inline char *put_short(char *at, const char *start, const char *end) {
    if (end - start <= PYMR_SLACK)
        memcpy(at, start, PYMR_SLACK);
    else
        memcpy(at, start, (size_t)(end - start));
    return at + (end - start);
}

PYMR_INLINE void write_numeral(pymr_writer *writer, numeral n, const pymr_spec *spec) {
    char sign = n.is_negative ? '-' : spec->sign == '-' ? 0 : spec->sign;
    int64_t given = n.rest - n.start, digits = given > n.least_digits ? given : n.least_digits;
    int64_t room = spec->width - (sign != 0) - (*n.prefix ? 2 : 0) - (n.end - n.rest);
    int64_t separators = 0;
    if (spec->grouping && given) {
        /* Zeros that pad it are grouped too. */
        int64_t filling =
            spec->fill == '0' && spec->align == '=' ? room - (room - 1) / (n.group + 1) : 0;
        digits = filling > digits ? filling : digits;
        separators = (digits - 1) / n.group;
    }
    int64_t padding = room > digits + separators ? room - digits - separators : 0;
    int64_t before = leading(spec, padding), within = spec->align == '=' ? padding : 0;

    write_fill(writer, spec->fill, before);
    write_fill(writer, (uint32_t)sign, sign != 0);
    if (*n.prefix)
        pymr_write_bytes(writer, n.prefix, 2);
    write_fill(writer, spec->fill, within);
    if (!pymr_reserve(writer, (size_t)(digits + separators + (n.end - n.rest))))
        return;
    char *at = writer->next;
    if (digits + separators == given)
        n.rest = n.start, digits = 0;
    for (int64_t left = digits; left; left--) {
        if (separators && left == separators * n.group)
            *at++ = spec->grouping, separators--;
        *at++ = left > given ? '0' : n.rest[-left];
    }
    writer->next = put_short(at, n.rest, n.end);
    write_fill(writer, spec->fill, padding - before - within);
}

static bool is_zero(const char *at, const char *end) {
    while (at < end && (*at == '0' || *at == '.'))
        at++;
    return at == end || *at == 'e' || *at == 'E';
}

static void write_float(pymr_writer *writer, double x, const pymr_spec *spec) {
    char text[PYMR_LONGEST_FLOAT + PYMR_SLACK];
    bool is_percentage = spec->type == '%';
    char *end =
        pymr_put_magnitude(text, is_percentage ? 100 * x : x, is_percentage ? 'f' : spec->type,
                           spec->precision, spec->is_alternate);
    bool is_negative =
        signbit(x) && !isnan(x) && !(spec->drops_negative_zero && is_zero(text, end));
    if (is_percentage)
        *end++ = '%';
    const char *rest = spec->grouping ? pymr_add_digits(text, end, &(uint64_t){0}) : text;
    write_numeral(writer, (numeral){is_negative, "", text, rest, end, 0, 3}, spec);
}

static void write_integer(pymr_writer *writer, bool is_negative, uint64_t size,
                          const pymr_spec *spec) {
    char text[64 + PYMR_SLACK], *start = text, *end = text + 64, type = spec->type;
    char prefix[] = {spec->is_alternate ? '0' : 0, type};
    unsigned bits = type == 'b' ? 1 : type == 'o' ? 3 : type == 'x' || type == 'X' ? 4 : 0;
    if (bits) {
        const char *digits = type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
        for (start = end; size || start == end; size >>= bits)
            *--start = digits[size & ((1u << bits) - 1)];
    } else {
        end = pymr_put_unsigned(text, size);
    }
    numeral n = {is_negative, bits ? prefix : "", start, end, end, spec->precision, bits ? 4 : 3};
    write_numeral(writer, n, spec);
}

static bool is_plain(const pymr_spec *spec) {
    return spec->width <= 0 && spec->precision < 0 && !spec->sign && !spec->grouping &&
           (!spec->type || spec->type == 'd');
}

static bool write_whole_number(pymr_writer *writer, uint64_t word, int source, pymr_spec *spec) {
    bool is_negative = source == PYMR_FIELD_INT && (int64_t)word < 0;
    if (source == PYMR_FIELD_BOOL && !spec->type) {
        pymr_write_bytes(writer, word ? "True" : "False", word ? 4 : 5);
    } else if (source == PYMR_FIELD_INT && is_plain(spec)) {
        if (pymr_reserve(writer, PYMR_LONGEST_REPR))
            writer->next = pymr_put_int(writer->next, (int64_t)word);
    } else if (spec->type == 'c') {
        if (word > 0x10FFFF)
            return false;
        uint64_t span = (uint64_t)pymr_character_span(writer->heap, (int64_t)word);
        spec->align = spec->align == '=' ? '>' : spec->align;
        write_text(writer, (pymr_str){pymr_characters(), span}, spec);
    } else if (spec->type == '%' || ((spec->type | 0x20) >= 'e' && (spec->type | 0x20) <= 'g')) {
        write_float(writer, is_negative ? (double)(int64_t)word : (double)word, spec);
    } else {
        write_integer(writer, is_negative, is_negative ? -word : word, spec);
    }
    return true;
}

static bool write_value(pymr_writer *writer, const uint64_t *words, int source, pymr_spec *spec) {
    if (source == PYMR_FIELD_FLOAT) {
        double x;
        memcpy(&x, words, sizeof x);
        write_float(writer, x, spec);
    } else if (source != PYMR_FIELD_TEXT) {
        return write_whole_number(writer, *words, source, spec);
    } else if (spec->type && spec->type != 's') {
        return pymr_write_quoted(writer, pymr_str_at(words), spec->type);
    } else {
        write_text(writer, pymr_str_at(words), spec);
    }
    return true;
}

/* Completes its spec from the words. A `*` of `%` is within the range of an int32_t. */
static bool take_options(pymr_field *field, const uint64_t **words) {
    pymr_spec *spec = &field->spec;
    if (field->takes_spec) {
        pymr_str text = pymr_str_at(*words);
        *words += 2;
        return pymr_parse_spec(pymr_bytes(text), pymr_size(text), field->source, spec);
    }
    if (field->takes_width && (spec->width = (int32_t)*(*words)++) < 0)
        spec->width = -spec->width, spec->align = '<', spec->fill = ' ';
    if (field->takes_precision && (spec->precision = (int32_t)*(*words)++) < 0)
        spec->precision = 0;
    return field->source != PYMR_FIELD_FLOAT || spec->precision <= PYMR_MOST_PLACES;
}

/* Nearly always enough. */
static size_t expected_size(const char *template, const uint64_t *words) {
    for (size_t size = 1;;) {
        pymr_field field;
        memcpy(&field, template, sizeof field);
        template += sizeof field + field.literal_size;
        size += field.literal_size;
        if (field.source == PYMR_FIELD_END)
            return size;
        words += 2 * field.takes_spec + field.takes_width + field.takes_precision;
        size_t own = PYMR_LONGEST_REPR;
        if (field.source == PYMR_FIELD_TEXT) {
            own = pymr_size(pymr_str_at(words++)) + (field.spec.type ? PYMR_WORD : 0);
            if (field.spec.precision >= 0 && own / 4 > (size_t)field.spec.precision)
                own = 4 * (size_t)field.spec.precision;
        } else if (field.spec.type == 'b') {
            own = 64 + PYMR_WORD;
        }
        words++;
        size += field.spec.width > (int64_t)own ? (size_t)field.spec.width : own;
    }
}

pymr_str pymr_format(pymr_heap *heap, const uint64_t *words) {
    pymr_str template = pymr_str_at(words);
    words += 2;
    pymr_writer writer = pymr_writer_start(heap, expected_size(pymr_bytes(template), words));
    for (size_t at = 0;;) {
        pymr_field field;
        memcpy(&field, pymr_bytes(template) + at, sizeof field);
        at += sizeof field + field.literal_size;
        if (field.literal_size)
            pymr_write(&writer, pymr_view(template, at - field.literal_size, at));
        writer.is_wide |= field.is_literal_wide;
        if (field.source == PYMR_FIELD_END)
            return pymr_written(&writer);
        if (!take_options(&field, &words) ||
            !write_value(&writer, words, field.source, &field.spec))
            return PYMR_NO_STR;
        words += field.source == PYMR_FIELD_TEXT ? 2 : 1;
    }
}
