#include <errno.h>
#include <stdio.h>

#include "harness.h"
#include "naive_lines.h"

enum { PIECE = 1 << 18 };

static const char *const ODDITIES[] = {
    "\r\n",       "\r\r\n\n",     "\n\u00e9\r",       "\u20ac\n",         "\U0010ffff \u3000a",
    "\xc3\n",     "\x80",         "\xe0\x9f\x80",     "\xed\xa0\x80",     "\xf0\x8f\x80\x80",
    "\xc1\x80\n", "\xf0\x9f\x98", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80",
};

TEST(line_ends_and_faults_are_found_at_every_offset_even_if_they_are_cut_off) {
    char text[160];
    for (size_t i = 0; i < COUNT(ODDITIES); i++)
        for (size_t at = 0; at < 132; at++) {
            memset(text, 'a', sizeof text);
            text[at / 2] = '\n';
            memcpy(text + at, ODDITIES[i], strlen(ODDITIES[i]));
            for (size_t size = at; size <= at + 9; size++) {
                CHECK(finds_the_lines_of(text, size, false, &(pymr_options){.threads = 1}));
                CHECK(finds_the_lines_of(text, size, true, &(pymr_options){.threads = 1}));
                CHECK(lists_the_words_of(text, size));
            }
        }
}

TEST(lines_run_on_from_one_threads_piece_into_the_next) {
    static char text[2 * PIECE + 9];
    for (size_t i = 0; i < COUNT(ODDITIES); i++)
        for (size_t back = 0; back < 4; back++) {
            memset(text, 'a', sizeof text);
            memcpy(text + 5, "\n\u00e9", 3);
            text[2 * PIECE + 3] = '\n';
            memcpy(text + (1 + i % 2) * PIECE - back, ODDITIES[i], strlen(ODDITIES[i]));
            size_t size = back == 3 ? 2 * PIECE : sizeof text;
            CHECK(finds_the_lines_of(text, size, true, &(pymr_options){.threads = 3, .chunk = 1}));
        }
}

TEST(a_file_that_is_short_or_unreadable_is_reported) {
    FILE *file = tmpfile();
    CHECK(fputs("one\ntwo\n", file) >= 0 && !fflush(file));
    char text[5 + PYMR_LINES_PADDING];
    void *scratch = malloc(pymr_lines_scratch(5));
    pymr_lines block = {.text = text, .size = 5, .scratch = scratch, .file = fileno(file)};
    block.offset = 3;
    CHECK(!pymr_find_lines(&block, NULL) && !block.error && block.lines == 2 && block.used == 5);
    block.offset = 4;
    CHECK(!pymr_find_lines(&block, NULL) && block.error == -1 && !block.lines);
    fclose(file);
    CHECK(!pymr_find_lines(&block, NULL) && block.error == EBADF);
    free(scratch);
}
