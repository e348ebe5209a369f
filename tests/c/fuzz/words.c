/* libFuzzer's entry for the tokenizer: any bytes, whole and in two ranges. */
#include <assert.h>

#include "../naive_words.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    pymr_words *whole = pymr_words_new(), *in_parts = pymr_words_new();
    assert(pymr_words_add(whole, text, size) == PYMR_OK);
    assert(has_the_words_of(whole, text, size));

    size_t cut = size ? size * data[0] / 255 : 0;
    pymr_text_range ranges[] = {{.text = text, .size = size, .stop = cut},
                                {.text = text, .size = size, .start = cut, .stop = size}};
    assert(!pymr_count_words(in_parts, ranges, 2, &(pymr_options){.threads = 1}));
    assert(has_the_words_of(in_parts, text, size));
    pymr_words_free(whole);
    pymr_words_free(in_parts);
    return 0;
}
