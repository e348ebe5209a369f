/* Checks the line finder against a reading of one byte at a time. */
#include <stdlib.h>
#include <string.h>

#include "pymr.h"

/* The offset of the first byte that shows the text not to be UTF-8, or SIZE_MAX. */
static inline size_t first_fault(const uint8_t *text, size_t size, bool is_last) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (size_t at = 0; at < size;) {
        uint32_t code = text[at];
        if ((code >= 0x80 && code < 0xC2) || code > 0xF4)
            return at;
        unsigned more = (unsigned)((code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0));
        code &= 0x7Fu >> more;
        at++;
        for (unsigned left = more; left--; at++) {
            if (at == size)
                return is_last ? at : SIZE_MAX;
            code = code << 6 | (text[at] & 0x3Fu);
            uint32_t lowest = code << 6 * left;
            if (text[at] >> 6 != 2 || lowest < least[more] || lowest > 0x10FFFF ||
                lowest >> 11 == 0xD800 >> 11)
                return at;
        }
    }
    return SIZE_MAX;
}

static inline bool finds_the_lines_of(const char *text, size_t size, bool is_last,
                                      const pymr_options *options) {
    pymr_lines block = {.text = memcpy(malloc(size + PYMR_LINES_PADDING), text, size),
                        .size = size,
                        .scratch = malloc(pymr_lines_scratch(size)),
                        .file = -1,
                        .is_last = is_last,
                        .validates = true};
    bool is_right = pymr_find_lines(&block, options) == PYMR_OK && !block.error;
    uint64_t *spans = malloc(block.lines ? block.lines * sizeof *spans : 1), is_wide = 0;
    is_right &= pymr_list_lines(&block, spans, options) == PYMR_OK;
    size_t fault = first_fault((const uint8_t *)text, size, is_last), start = 0, count = 0;
    for (size_t at = 0; at <= size && at < fault; at++) {
        bool is_return = at < size && text[at] == '\r';
        bool is_end = at == size ? is_last && start < size
                                 : text[at] == '\n' || (is_return && (is_last || at + 1 < size));
        is_wide |= at < size && (uint8_t)text[at] >= 0x80;
        if (!is_end)
            continue;
        uint64_t span = (uint64_t)start << 32 | is_wide << 31 | (at - start);
        is_right &= count < block.lines && spans[count++] == span;
        at += is_return && at + 1 < size && text[at + 1] == '\n';
        start = at < size ? at + 1 : size;
        is_wide = 0;
    }
    free(spans);
    free(block.text);
    free(block.scratch);
    return is_right && count == block.lines && start == block.used &&
           block.is_invalid == (fault != SIZE_MAX);
}

/* Whether the listed words are those that are counted, with their flags right. */
static inline bool lists_the_words_of(const char *text, size_t size) {
    size_t count = pymr_list_words(text, size, NULL);
    uint64_t *spans = malloc(count ? count * sizeof *spans : 1);
    bool is_right = pymr_list_words(text, size, spans) == count;
    char *ours = malloc(size + 1), *theirs = malloc(size + 1);
    pymr_words *whole = pymr_words_new(), *listed = pymr_words_new();
    pymr_words_add(whole, text, size);
    for (size_t i = 0; i < count; i++) {
        const char *word = text + (spans[i] >> 32);
        uint64_t length = spans[i] & INT32_MAX, is_wide = 0;
        for (size_t at = 0; at < length; at++)
            is_wide |= (uint8_t)word[at] >> 7;
        is_right &= (spans[i] >> 31 & 1) == is_wide && pymr_list_words(word, length, NULL) == 1;
        pymr_words_add(listed, word, length);
    }
    size_t length = pymr_words_list(whole, 0, theirs);
    is_right &= pymr_words_list(listed, 0, ours) == length && !memcmp(ours, theirs, length);
    for (size_t at = 0, number = 0; is_right && at < length; number += ours[at++] == '\n')
        is_right &= pymr_words_counts(whole)[number] == pymr_words_counts(listed)[number];
    pymr_words_free(whole);
    pymr_words_free(listed);
    free(ours);
    free(theirs);
    free(spans);
    return is_right;
}
