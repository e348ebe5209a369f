/* Writes values as json.dumps does. Each function gives false at the first thing that it cannot. */
#include <math.h>
#include <stdlib.h>

#include "../runtime/tables.h"
#include "json.h"
#include "lanes.h"
#include "writing.h"

enum { EXPECTED_BYTES = 400, LONGEST_ESCAPE = 12 };

typedef struct {
    pymr_writer out;
    const pymr_json_style *style;
    int depth;
    bool is_refused;
} dumper;

PYMR_INLINE bool write_word(dumper *dump, const char *word) {
    pymr_write_bytes(&dump->out, word, strlen(word));
    return true;
}

/* ---- Strings and numbers ---- */

static char *put_unit(char *at, uint32_t unit) {
    *at++ = '\\';
    *at++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[unit >> shift & 15];
    return at;
}

static char *put_escape(char *at, uint32_t code) {
    static const char letters[128] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    if (code < sizeof letters && letters[code])
        return (char *)memcpy(at, (char[]){'\\', letters[code]}, 2) + 2;
    if (code < 0x10000)
        return put_unit(at, code);
    return put_unit(put_unit(at, 0xD800 + ((code - 0x10000) >> 10)), 0xDC00 + (code & 0x3FF));
}

static bool write_string(dumper *dump, pymr_str text) {
    const char *at = pymr_bytes(text), *end = at + pymr_size(text);
    uint8_t highest = dump->style->ensures_ascii ? '~' : 0xFF;
    pymr_writer *out = &dump->out;
    out->is_wide |= pymr_is_wide(text) && !dump->style->ensures_ascii;
    write_word(dump, "\"");
    while (at < end) {
        if (!pymr_reserve(out, PYMR_LANES + LONGEST_ESCAPE))
            return false;
        pymr_lanes lanes = pymr_load(at);
        uint64_t plain = pymr_mask(pymr_lanes_within(lanes, ' ', highest) &
                                   ~(pymr_lanes_equal(lanes, '"') | pymr_lanes_equal(lanes, '\\')));
        size_t count = pymr_lowest(~(plain & pymr_low_bits((size_t)(end - at))));
        out->next = (char *)memcpy(out->next, &lanes, sizeof lanes) + count;
        if ((at += count) < end && count < PYMR_LANES)
            out->next = put_escape(out->next, pymr_decode(&at));
    }
    return write_word(dump, "\"");
}

static bool write_bare_value(dumper *dump, pymr_value value) {
    pymr_writer *out = &dump->out;
    if (!pymr_reserve(out, PYMR_LONGEST_REPR))
        return false;
    switch (value.shape->code) {
    case PYMR_SHAPE_UNSIGNED:
    case PYMR_SHAPE_INT: {
        uint64_t word = pymr_word(value.words);
        if (value.shape->code == PYMR_SHAPE_UNSIGNED && word > INT64_MAX) {
            out->next = pymr_put_int(out->next, (int64_t)(word / 10));
            word %= 10;
        }
        out->next = pymr_put_int(out->next, (int64_t)word);
        return true;
    }
    case PYMR_SHAPE_FLOAT: {
        double x = pymr_double(value.words);
        if (isfinite(x)) {
            out->next = pymr_put_float(out->next, x);
            return true;
        }
        dump->is_refused = !dump->style->allows_nan;
        return !dump->is_refused && write_word(dump, isnan(x) ? "NaN"
                                                     : x < 0  ? "-Infinity"
                                                              : "Infinity");
    }
    case PYMR_SHAPE_BOOL:
        return write_word(dump, *value.words ? "true" : "false");
    case PYMR_SHAPE_CONSTANT:
        return value.shape->constant == dump->style->none && write_word(dump, "null");
    default:
        return false;
    }
}

/* ---- Containers ---- */

static bool write_value(dumper *dump, pymr_value value);

PYMR_INLINE void break_line(dumper *dump) {
    if (!dump->style->is_indented)
        return;
    write_word(dump, "\n");
    for (int level = 0; level < dump->depth; level++)
        pymr_write(&dump->out, dump->style->indent);
}

PYMR_INLINE void start_member(dumper *dump, bool is_first) {
    if (!is_first)
        pymr_write(&dump->out, dump->style->comma);
    break_line(dump);
}

PYMR_INLINE bool open_with(dumper *dump, const char *bracket) {
    return ++dump->depth <= PYMR_JSON_DEEPEST && write_word(dump, bracket);
}

PYMR_INLINE bool close_with(dumper *dump, const char *bracket, int64_t count) {
    dump->depth--;
    if (count)
        break_line(dump);
    return write_word(dump, bracket);
}

static bool write_items(dumper *dump, pymr_parts parts) {
    int64_t count = parts.left;
    bool is_written = open_with(dump, "[");
    while (is_written && parts.left) {
        start_member(dump, parts.left == count);
        is_written = write_value(dump, pymr_next_part(&parts));
    }
    return is_written && close_with(dump, "]", count);
}

typedef struct {
    pymr_value key, value;
} member;

static int by_key(const void *left, const void *right) {
    pymr_value a = ((const member *)left)->key, b = ((const member *)right)->key;
    if (a.shape->code == PYMR_SHAPE_STR)
        return (int)pymr_str_order(NULL, pymr_str_at(a.words), pymr_str_at(b.words));
    return pymr_compare_to_sort(a, b) == PYMR_LESS ? -1 : 1;
}

static bool sort(member *members, size_t count) {
    for (size_t i = 1; i < count; i++) {
        pymr_relation order = pymr_compare_to_sort(members[i - 1].key, members[i].key);
        if (order != PYMR_LESS && order != PYMR_GREATER)
            return false;
    }
    qsort(members, count, sizeof *members, by_key);
    return true;
}

static bool write_member(dumper *dump, member pair) {
    if (pair.key.shape->code == PYMR_SHAPE_STR)
        write_string(dump, pymr_str_at(pair.key.words));
    else if (!(write_word(dump, "\"") && write_bare_value(dump, pair.key) &&
               write_word(dump, "\"")))
        return false;
    pymr_write(&dump->out, dump->style->colon);
    return write_value(dump, pair.value);
}

static bool write_dict(dumper *dump, const pymr_table *dict) {
    const pymr_slot *values = &dict->object.type->slots[1];
    size_t bytes = (size_t)(dict->length + 1) * sizeof(member), count = 0;
    member *members = pymr_take(dump->out.heap, bytes);
    if (!members)
        return false;
    bool is_written = open_with(dump, "{");
    for (int64_t number = dict->first; is_written && number < dict->used; number++) {
        const char *entry = pymr_entry(dict, number);
        if (pymr_word(entry)) {
            members[count] =
                (member){pymr_key(dict, entry), pymr_read(values, entry + values->offset)};
            is_written = members[count++].key.shape;
        }
    }
    is_written = is_written && (!dump->style->sorts_keys || sort(members, count));
    for (size_t i = 0; is_written && i < count; i++) {
        start_member(dump, !i);
        is_written = write_member(dump, members[i]);
    }
    pymr_give(dump->out.heap, members, bytes);
    return is_written && close_with(dump, "}", dict->length);
}

static bool write_value(dumper *dump, pymr_value value) {
    if (!value.shape || !dump->out.buffer)
        return false;
    if (value.shape->code == PYMR_SHAPE_STR)
        return write_string(dump, pymr_str_at(value.words));
    if (value.shape->code == PYMR_SHAPE_TUPLE)
        return value.shape->constant == dump->style->tuple &&
               write_items(dump, pymr_parts_of(value));
    if (value.shape->code != PYMR_SHAPE_OBJECT)
        return write_bare_value(dump, value);
    const pymr_object *object = pymr_pointer(value.words);
    const pymr_class *type = object->type;
    if (type->code == PYMR_CLASS_DICT)
        return write_dict(dump, (const pymr_table *)object);
    return (type->constant == dump->style->list || type->constant == dump->style->tuple) &&
           write_items(dump, pymr_parts_of(value));
}

pymr_str pymr_json_dump(pymr_heap *heap, const pymr_shape *shape, const void *words,
                        const pymr_json_style *style) {
    dumper dump = {pymr_writer_start(heap, EXPECTED_BYTES), .style = style};
    if (write_value(&dump, (pymr_value){shape, words}))
        return pymr_written(&dump.out);
    return dump.is_refused ? pymr_refusal() : PYMR_NO_STR;
}
