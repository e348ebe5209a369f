#include <stdio.h>

#include "harness.h"
#include "naive_words.h"

static void check_words(const char *text, size_t size) {
    /* A copy of the exact size, so that a sanitizer sees any read past the end. */
    char *exact = memcpy(malloc(size ? size : 1), text, size);
    pymr_words *words = pymr_words_new();
    CHECK(pymr_words_add(words, exact, size) == PYMR_OK);
    CHECK(has_the_words_of(words, text, size));
    pymr_words_free(words);
    free(exact);
}

TEST(words_are_listed_in_order_of_first_appearance) {
    const char text[] = " to be\u3000or not\tto\u2010be\nbe";
    char list[sizeof text] = "";
    pymr_words *words = pymr_words_new();
    CHECK(pymr_words_add(words, text, strlen(text)) == PYMR_OK);
    pymr_words_list(words, 0, list);
    CHECK(!strcmp(list, "to\nbe\nor\nnot\nto\u2010be\n"));
    CHECK(pymr_words_counts(words)[0] == 1 && pymr_words_counts(words)[1] == 2);
    pymr_words_free(words);
}

TEST(every_space_splits_at_every_offset_unless_it_is_cut_off) {
    char text[160];
    for (size_t i = 0; i < COUNT(SPACES); i++)
        for (size_t at = 0; at < 132; at++) {
            memset(text, 'a', sizeof text);
            memcpy(text + at, SPACES[i], strlen(SPACES[i]));
            for (size_t size = at; size <= at + 4; size++)
                check_words(text, size);
        }
}

TEST(ranges_that_meet_count_each_word_once) {
    static char text[40000];
    size_t size = 0;
    for (size_t i = 0; size + 20 < sizeof text; i++)
        size += (size_t)snprintf(text + size, 20, "w%zu%s", i * i % 701, SPACES[i % COUNT(SPACES)]);
    pymr_text_range ranges[97];
    for (size_t i = 0; i < COUNT(ranges); i++)
        ranges[i] = (pymr_text_range){.text = text,
                                      .size = size,
                                      .start = size * i / COUNT(ranges),
                                      .stop = size * (i + 1) / COUNT(ranges)};
    FOR_EACH_OPTIONS(options) {
        pymr_words *words = pymr_words_new();
        CHECK(pymr_count_words(words, ranges, COUNT(ranges), options) == PYMR_OK);
        CHECK(has_the_words_of(words, text, size));
        pymr_words_free(words);
    }
}
