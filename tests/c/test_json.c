#include "harness.h"
#include "naive_json.h"

static const char *const documents[] = {
    "{\"a\": [0, -1.5e+3, {}, [ ]], \"a key of over sixteen bytes\" :{\"b\":null,\"c\":true}}\n",
    " [false,NaN,-Infinity,12345678901234567890,2E1]", "\"\\ud83d\\uDE00\\n\\\\ \xC3\xA9\\ud800\""};

TEST(the_json_scanner_agrees_with_the_grammar_after_any_cut_or_change_of_a_byte) {
    for (size_t i = 0; i < COUNT(documents); i++) {
        char text[128];
        size_t size = strlen(documents[i]);
        for (size_t at = 0; at <= size; at++) {
            CHECK(agrees_with_naive_json(strcpy(text, documents[i]), at));
            for (int byte = 0; byte < 256; byte++) {
                text[at] = (char)byte;
                CHECK(agrees_with_naive_json(text, size + (at == size)));
            }
        }
    }
}

TEST(the_json_scanner_stops_at_its_limits) {
    char text[PYMR_JSON_DEEPEST + 2 + PYMR_SLACK] = {0}, scratch[sizeof text];
    pymr_json_token tokens[sizeof text];
    size_t size = PYMR_JSON_DEEPEST + 1;
    memset(text, '[', size);
    CHECK(pymr_json_scan(text, size, tokens, COUNT(tokens), scratch) == PYMR_JSON_UNDECIDED);
    CHECK(pymr_json_scan(text, size, tokens, 9, scratch) == PYMR_JSON_OUT_OF_ROOM);
}
