/* libFuzzer's entry for numbers: any bytes as text, as a number to write, and as its format. */
#include <assert.h>

#include "../naive_numbers.h"
#include "strings/formatting.h"

enum { WIDEST = 5000 };

/* With any spec that is accepted, a field is at least as long as its width. */
static void format(uint64_t word, uint8_t source, const char *spec, size_t size) {
    struct {
        pymr_field fields[2];
        char slack[PYMR_SLACK];
    } template = {{{.source = source}}, ""};
    pymr_spec *parsed = &template.fields[0].spec;
    if (!pymr_parse_spec(spec, size, source, parsed) || parsed->width > WIDEST)
        return;
    pymr_buffer buffer;
    pymr_buffer_share(&buffer, (const char *)&template, sizeof template.fields, NULL);
    uint64_t words[] = {(uintptr_t)&buffer, sizeof template.fields, word};
    pymr_heap *heap = pymr_heap_create();
    pymr_str text = pymr_format(heap, words);
    assert(text.buffer ? pymr_str_length(heap, text) >= parsed->width : parsed->type == 'c');
    pymr_heap_destroy(heap);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    if (size >= LONGEST_NUMBER)
        return -1;
    assert(reads_as_strtod(text, size));
    assert(reads_as_strtoll(text, size));
    pymr_parse_int(text, text + size, size % 2 ? 0 : 16, &(int64_t){0});

    uint64_t word;
    double x;
    size_t header = sizeof word + 2;
    if (size < header)
        return 0;
    memcpy(&word, data, sizeof word);
    memcpy(&x, data, sizeof x);
    assert(writes_its_digits((int64_t)word));
    assert(has_shortest_repr(x));
    assert(writes_as_snprintf(x, "efg"[data[8] % 3], data[9] < 240 ? data[9] % 24 : data[9] * 4));
    /* A spec is UTF-8. */
    if (size > header && data[header] < 0x80)
        format(word, PYMR_FIELD_BOOL + data[8] % 4, text + header, size - header);
    return 0;
}
