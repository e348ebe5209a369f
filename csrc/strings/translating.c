/* str.translate and bytes.translate. */
#include "codecs.h"

/* What is remembered of a character that does not become one of ASCII. */
enum { UNKNOWN = 0x80, DELETED };
enum { KEYS_FOR_A_BYTE = 4 };

/* Writes what the dict makes of a character. */
static bool write_translation(pymr_writer *writer, const pymr_table *dict, uint32_t code) {
    int64_t entry = pymr_table_find_1(writer->heap, dict, code), number = code;
    if (entry == PYMR_CANNOT_TELL)
        return false;
    if (entry != PYMR_ABSENT) {
        const pymr_slot *slot = dict->object.type->slots + 1;
        const char *value = (const char *)(intptr_t)entry + slot->offset;
        const pymr_shape *shape = slot->variants;
        if (slot->is_tagged) {
            while (memcmp(value, &shape->tag, sizeof shape->tag))
                shape++;
            value += PYMR_WORD;
        }
        if (shape->code == PYMR_SHAPE_STR)
            pymr_write(writer, pymr_str_at(value));
        if (shape->code != PYMR_SHAPE_INT)
            return shape->code == PYMR_SHAPE_STR || shape->code == PYMR_SHAPE_CONSTANT;
        memcpy(&number, value, sizeof number);
    }
    if (number < 0 || number >= PYMR_CODE_POINTS)
        return false;
    pymr_write_code(writer, (uint32_t)number);
    return true;
}

/* For a small dict, it is quicker to mark its keys than to look up each character. */
static void note_the_unchanged(uint8_t *known, const pymr_table *dict) {
    const pymr_class *type = dict->object.type;
    for (int code = 0; code < 0x80; code++)
        known[code] = (uint8_t)code;
    for (int64_t number = 0; number < dict->used; number++) {
        uint64_t key;
        memcpy(&key, dict->entries + number * type->size + type->slots->offset, sizeof key);
        if (key < 0x80)
            known[key] = UNKNOWN;
    }
}

pymr_str pymr_str_translate(pymr_heap *heap, pymr_str text, const pymr_table *dict) {
    const pymr_class *type = dict->object.type;
    if (!dict->length)
        return text;
    if (!type->has_plain_keys || type->slots->is_tagged ||
        type->slots->variants->code != PYMR_SHAPE_INT)
        return PYMR_NO_STR;
    uint8_t known[256];
    memset(known, UNKNOWN, sizeof known);
    if (dict->used <= KEYS_FOR_A_BYTE * (int64_t)pymr_size(text))
        note_the_unchanged(known, dict);
    const char *at = pymr_bytes(text), *end = at + pymr_size(text);
    pymr_writer writer = pymr_writer_start(heap, pymr_size(text));
    while (at < end && pymr_reserve(&writer, (size_t)(end - at))) {
        char *next = writer.next;
        for (uint8_t byte; at < end && (byte = known[(uint8_t)*at]) != UNKNOWN; at++) {
            *next = (char)byte;
            next += byte != DELETED;
        }
        writer.next = next;
        if (at == end)
            break;
        ptrdiff_t before = next - pymr_room(writer.buffer);
        uint32_t code = pymr_decode(&at);
        if (!write_translation(&writer, dict, code) || !writer.buffer)
            return PYMR_NO_STR;
        ptrdiff_t size = writer.next - pymr_room(writer.buffer) - before;
        if (code < 0x80 && size <= 1)
            known[code] = size ? (uint8_t)writer.next[-1] : DELETED;
    }
    return pymr_written(&writer);
}

pymr_str pymr_bytes_translate(pymr_heap *heap, pymr_str data, pymr_str table,
                              const pymr_str *deleted) {
    pymr_buffer *buffer = pymr_buffer_new(heap, pymr_size(data));
    if (!buffer)
        return PYMR_NO_STR;
    const char *bytes = pymr_bytes(data), *images = pymr_bytes(table);
    if (!pymr_size(*deleted)) {
        for (size_t i = 0; i < pymr_size(data); i++)
            pymr_room(buffer)[i] = images[(uint8_t)bytes[i]];
        return pymr_buffer_seal(buffer, pymr_size(data), false);
    }
    bool is_deleted[256] = {false};
    for (size_t i = 0; i < pymr_size(*deleted); i++)
        is_deleted[(uint8_t)pymr_bytes(*deleted)[i]] = true;
    size_t size = 0;
    for (size_t i = 0; i < pymr_size(data); i++) {
        uint8_t byte = (uint8_t)bytes[i];
        pymr_room(buffer)[size] = images[byte];
        size += !is_deleted[byte];
    }
    return pymr_buffer_seal(buffer, size, false);
}
