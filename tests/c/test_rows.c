#include <stdlib.h>
#include <string.h>

#include "harness.h"

static bool scans_as(const char *text, size_t width, size_t size, size_t lines, bool is_regular) {
    pymr_rows rows;
    pymr_scan_rows(text, strlen(text), ',', width, &rows);
    return rows.size == size && rows.lines == lines && rows.is_regular == is_regular;
}

TEST(row_scan_stops_after_the_last_whole_row) {
    CHECK(scans_as("", 2, 0, 0, true));
    CHECK(scans_as("a,b\nc,d\r\ne,", 2, 9, 2, true));
    CHECK(scans_as("a,b\nc,d\r", 2, 4, 1, true));
    CHECK(scans_as("a,b\nc,\"d\n", 2, 4, 1, true));
}

TEST(row_scan_notices_irregular_rows) {
    const char *texts[] = {"a,b,c\n", "a\n", "\n", " ,\n", "5\" pipe,b\n", "\"a\"b,c\n"};
    for (size_t i = 0; i < COUNT(texts); i++)
        CHECK(scans_as(texts[i], 2, strlen(texts[i]), 1, false));
    CHECK(scans_as("a,b\rc", 2, 4, 1, false));
}

TEST(quotes_hide_separators_and_line_ends_at_every_offset) {
    const char tail[] = ",\"a,\"\"\nb\",c\r\n";
    for (size_t pad = 0; pad < 140; pad++) {
        char text[160];
        memset(text, 'x', pad);
        memcpy(text + pad, tail, sizeof tail);
        size_t n = strlen(text);
        CHECK(scans_as(text, 3, n, 2, true));
        uint32_t starts[4];
        CHECK(pymr_field_starts(text, n, ',', starts) == 3);
        CHECK(starts[0] == 0 && starts[1] == pad + 1 && starts[2] == n - 3 && starts[3] == n);
    }
}

static bool parses(const char *line, int64_t *integer, double *real) {
    uint32_t starts[] = {0, (uint32_t)strlen(line)};
    bool is_empty;
    return pymr_parse_cells(&(pymr_cells){line, starts, 1, 1}, integer, real, &is_empty) &&
           !is_empty;
}

TEST(plain_numbers_equal_strtods_and_others_are_refused) {
    const char *plain[] = {"0.1\n", "-12.35\r\n", "7\n", "99999.9999999999\n"};
    const char *odd[] = {"-\n", "1.\n", ".5\n", "1e3\n", " 1\n", "1.2.3\n", "0.123456789012345\n"};
    double real;
    int64_t integer;
    for (size_t i = 0; i < COUNT(plain); i++)
        CHECK(parses(plain[i], NULL, &real) && real == strtod(plain[i], NULL));
    for (size_t i = 0; i < COUNT(odd); i++)
        CHECK(!parses(odd[i], NULL, &real) && !parses(odd[i], &integer, NULL));
    CHECK(parses("-999999999999999999\n", &integer, NULL) && integer == -999999999999999999);
    CHECK(!parses("9999999999999999999\n", &integer, NULL));
}

TEST(listed_cells_leave_out_repeats) {
    static pymr_cell_slot slots[PYMR_CELL_SLOTS];
    const char text[] = "1,fig\n2,\n3,fig\r\n4,a longer name\n";
    uint32_t starts[9], codes[4];
    char list[sizeof text + 4];
    CHECK(pymr_field_starts(text, strlen(text), ',', starts) == 8);
    size_t size = pymr_list_cells(&(pymr_cells){text, starts + 1, 2, 4}, ',', slots, list, codes);
    list[size] = 0;
    CHECK(!strcmp(list, ",fig\n,\n,a longer name\n"));
    CHECK(codes[0] == 0 && codes[1] == 1 && codes[2] == 0 && codes[3] == 2);
}
