/* The first line is a format, and the rest a text. Whatever is read must survive being written. */
#include <stdlib.h>

#include "strings/date_texts.h"

static pymr_str str_of(pymr_heap *heap, const uint8_t *bytes, size_t size) {
    pymr_buffer *buffer = pymr_buffer_new(heap, size);
    bool is_wide = false;
    for (size_t i = 0; i < size; i++)
        is_wide |= (pymr_room(buffer)[i] = (char)bytes[i]) & 0x80;
    return pymr_buffer_seal(buffer, size, is_wide);
}

static void write_back(pymr_heap *heap, int64_t code, pymr_date_reading read, pymr_str format) {
    if (read.verdict <= PYMR_NOT_A_DATE)
        return;
    int64_t zone = read.verdict - 2;
    pymr_str text = pymr_date_to_iso(heap, code, read.count, zone, 'T', 0);
    pymr_date_reading again = pymr_date_from_iso(heap, code, text);
    if (again.verdict != read.verdict || again.count != read.count ||
        !pymr_date_repr(heap, code, read.count, zone).buffer)
        abort();
    pymr_strftime(heap, read.count, zone, format, PYMR_HAS_ENGLISH_NAMES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *line_end = memchr(data, '\n', size);
    size_t first = line_end ? (size_t)(line_end - data) : 0, rest = first + (line_end != NULL);
    pymr_heap *heap = pymr_heap_open();
    pymr_str format = str_of(heap, data, first), text = str_of(heap, data + rest, size - rest);
    write_back(heap, PYMR_SHAPE_DATETIME, pymr_strptime(heap, text, format, PYMR_HAS_ENGLISH_NAMES),
               format);
    const int64_t codes[] = {PYMR_SHAPE_DATE, PYMR_SHAPE_DATETIME, PYMR_SHAPE_TIME};
    for (size_t i = 0; i < 3; i++)
        write_back(heap, codes[i], pymr_date_from_iso(heap, codes[i], text), format);
    pymr_heap_close(heap);
    return 0;
}
