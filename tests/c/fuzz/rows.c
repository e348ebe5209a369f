/* libFuzzer's entry for the row scanner. The first byte picks the separator and the width. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "pymr.h"

/* One byte at a time. `starts` gets where each field starts. */
static pymr_rows naive_rows(const char *text, size_t n, char separator, size_t width,
                            uint32_t *starts) {
    enum { FIELD_START, BARE, QUOTED, CLOSED } state = FIELD_START;
    pymr_rows rows = {.is_regular = 1};
    size_t fields = 1, lines = 0;
    bool has_stray_quote = false, is_blank = true;
    *starts++ = 0;
    for (size_t at = 0; at < n; at++) {
        char byte = text[at];
        bool ends_line = byte == '\n' || (byte == '\r' && at + 1 < n && text[at + 1] != '\n');
        lines += ends_line;
        if (state == QUOTED) {
            state = byte == '"' ? CLOSED : QUOTED;
        } else if (byte == '"') {
            has_stray_quote |= state == BARE;
            state = state == BARE ? BARE : QUOTED;
        } else if (ends_line) {
            rows.is_regular &= !has_stray_quote && !is_blank && fields == width && byte == '\n';
            rows.size = *starts++ = (uint32_t)at + 1;
            rows.lines = lines;
            state = FIELD_START, fields = 1, is_blank = true;
            continue;
        } else if (byte == separator) {
            *starts++ = (uint32_t)at + 1;
            state = FIELD_START, fields++;
        } else {
            has_stray_quote |= state == CLOSED && byte != '\r';
            state = BARE;
        }
        is_blank &= byte == separator || memchr(" \t\r\"", byte, 4);
    }
    return rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    const char *text = (const char *)data + 1, separator = ",\t; "[data[0] % 4];
    size_t n = size - 1, width = 1 + data[0] / 4u % 4;
    uint32_t *starts = malloc(size * sizeof *starts), *found_starts = malloc(size * sizeof *starts);
    pymr_rows found, expected = naive_rows(text, n, separator, width, starts);
    pymr_scan_rows(text, n, separator, width, &found);
    assert(found.size == expected.size && found.lines == expected.lines);
    assert(found.is_regular == expected.is_regular);
    if (found.is_regular) {
        size_t fields = pymr_field_starts(text, found.size, separator, found_starts);
        assert(fields % width == 0 && found_starts[fields] == found.size);
        assert(!memcmp(found_starts, starts, (fields + 1) * sizeof *starts));
    }
    free(starts);
    free(found_starts);
    return 0;
}
