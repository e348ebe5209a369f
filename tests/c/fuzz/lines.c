/* libFuzzer's entry for the spans of lines and words: any bytes. */
#include <assert.h>

#include "../naive_lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    pymr_options alone = {.threads = 1};
    assert(finds_the_lines_of(text, size, true, &alone));
    assert(finds_the_lines_of(text, size, false, &alone));
    assert(lists_the_words_of(text, size));
    return 0;
}
