/* The tokenizer's oracle: a splitter that looks at one byte at a time. */
#ifndef NAIVE_WORDS_H
#define NAIVE_WORDS_H

#include <stdlib.h>
#include <string.h>

#include "pymr.h"

/* Every character for which Python's str.isspace is true. */
static const char *const SPACES[] = {"\t",     "\n",     "\v",     "\f",     "\r",       "\x1c",
                                     "\x1d",   "\x1e",   "\x1f",   " ",      "\xc2\x85", "\u00a0",
                                     "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",   "\u2004",
                                     "\u2005", "\u2006", "\u2007", "\u2008", "\u2009",   "\u200a",
                                     "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"};

static inline size_t naive_space(const char *text, size_t size) {
    for (size_t i = 0; i < sizeof SPACES / sizeof *SPACES; i++)
        if (*text == *SPACES[i] && strlen(SPACES[i]) <= size &&
            !memcmp(text, SPACES[i], strlen(SPACES[i])))
            return strlen(SPACES[i]);
    return 0;
}

/* Whether `words` has the text's words, in order of first appearance, and their counts. */
static inline bool has_the_words_of(const pymr_words *words, const char *text, size_t size) {
    char *list = malloc(size + 1), *found = malloc(pymr_words_list(words, 0, NULL) + 1);
    uint64_t *counts = calloc(size + 1, sizeof *counts);
    size_t *starts = calloc(size + 2, sizeof *starts), distinct = 0;
    for (size_t at = 0, end; at < size;
         at = end + (end < size ? naive_space(text + end, size - end) : 0)) {
        for (end = at; end < size && !naive_space(text + end, size - end);)
            end++;
        size_t length = end - at, number = 0;
        if (!length)
            continue;
        while (number < distinct && (starts[number + 1] - starts[number] != length + 1 ||
                                     memcmp(list + starts[number], text + at, length)))
            number++;
        if (number == distinct) {
            memcpy(list + starts[number], text + at, length);
            list[starts[number] + length] = '\n';
            starts[++distinct] = starts[number] + length + 1;
        }
        counts[number]++;
    }
    bool is_same =
        pymr_words_list(words, 0, found) == starts[distinct] &&
        !memcmp(found, list, starts[distinct]) &&
        (!distinct || !memcmp(pymr_words_counts(words), counts, distinct * sizeof *counts));
    free(list);
    free(found);
    free(counts);
    free(starts);
    return is_same;
}

#endif
