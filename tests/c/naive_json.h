/* JSON's grammar by recursive descent, as a check on the scanner. A test and a fuzzer share it. */
#ifndef NAIVE_JSON_H
#define NAIVE_JSON_H

#include <stdlib.h>

#include "strings/json.h"

static bool takes(const char **at, const char *word) {
    return !strncmp(*at, word, strlen(word)) && (*at += strlen(word));
}

static bool takes_any(const char **at, const char *bytes) {
    return **at && strchr(bytes, **at) && ++*at;
}

static bool takes_run(const char **at, const char *bytes) {
    size_t size = strspn(*at, bytes);
    *at += size;
    return size;
}

static bool takes_mark(const char **at, const char *mark) {
    takes_run(at, " \t\r\n");
    return takes(at, mark);
}

static bool takes_string(const char **at) {
    if (!takes_mark(at, "\""))
        return false;
    while (!takes(at, "\"")) {
        if (takes(at, "\\u")) {
            if (strspn(*at, "0123456789abcdefABCDEF") < 4)
                return false;
        } else if (takes(at, "\\") ? !takes_any(at, "\"\\/bfnrt") : (unsigned char)*(*at)++ < ' ') {
            return false;
        }
    }
    return true;
}

static bool takes_number(const char **at) {
    const char *digits = "0123456789";
    takes(at, "-");
    if (takes(at, "Infinity"))
        return true;
    if (!(takes(at, "0") || takes_run(at, digits)) || (takes(at, ".") && !takes_run(at, digits)))
        return false;
    return !takes_any(at, "eE") || (takes_any(at, "+-"), takes_run(at, digits));
}

static bool takes_value(const char **at) {
    bool is_a_dict = takes_mark(at, "{");
    if (is_a_dict || takes(at, "[")) {
        const char *end = is_a_dict ? "}" : "]";
        if (takes_mark(at, end))
            return true;
        do {
            if ((is_a_dict && !(takes_string(at) && takes_mark(at, ":"))) || !takes_value(at))
                return false;
        } while (takes_mark(at, ","));
        return takes(at, end);
    }
    if (**at == '"')
        return takes_string(at);
    return takes(at, "null") || takes(at, "true") || takes(at, "false") || takes(at, "NaN") ||
           takes_number(at);
}

/* Each array has memory of its own, so that a sanitizer sees any access beyond it. */
static bool agrees_with_naive_json(const char *bytes, size_t size) {
    char *text = memset(malloc(size + 1 + PYMR_SLACK), '"', size + 1 + PYMR_SLACK);
    ((char *)memcpy(text, bytes, size))[size] = 0;
    pymr_json_token *tokens = malloc((size + 2) * sizeof *tokens);
    char *scratch = malloc(pymr_json_scratch_size(size));
    pymr_json_verdict verdict = pymr_json_scan(text, size, tokens, size + 2, scratch);
    const char *at = text;
    bool is_valid = takes_value(&at) && takes_mark(&at, "") && at == text + size;
    bool agrees = verdict == (is_valid ? PYMR_JSON_VALID : PYMR_JSON_MALFORMED) ||
                  (verdict == PYMR_JSON_UNDECIDED && size > PYMR_JSON_DEEPEST);
    if (verdict == PYMR_JSON_VALID && tokens[1].kind == PYMR_JSON_STR) {
        pymr_heap *heap = pymr_heap_create();
        pymr_buffer buffer = {.bytes = text};
        size_t start = tokens[1].text.start, count = tokens[1].text.size & ~PYMR_JSON_ESCAPED;
        pymr_str string = {&buffer, start << 32 | count};
        agrees &= pymr_size(pymr_json_unescape(heap, string)) <= count;
        pymr_heap_destroy(heap);
    }
    free(scratch);
    free(tokens);
    free(text);
    return agrees;
}

#endif
