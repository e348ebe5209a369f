/* Lines, words and delimited rows of UTF-8 text. */
#ifndef PYMR_TEXT_H
#define PYMR_TEXT_H

#include "pymr_pool.h"

#ifdef __cplusplus
extern "C" {
#endif

/* cdef: begin. The Python binding is generated from this region: plain declarations only. */

/* ---- Lines ---- */

enum { PYMR_LINES_PADDING = 64 };

/* A block of text under 2 GiB, which starts with a line. Lines end in LF, CRLF or CR. */
typedef struct {
    char *text; /* with room for PYMR_LINES_PADDING more bytes */
    size_t size;
    void *scratch; /* pymr_lines_scratch(size) bytes, aligned as by malloc */
    int file;      /* unless it is negative, `text` is first read from this, at `offset` */
    uint64_t offset;
    bool is_last;   /* nothing follows, so the last line needs no end */
    bool validates; /* to stop before a line that is not UTF-8 */
    /* The rest is found. */
    size_t lines, used; /* the whole lines, and their bytes */
    int error;          /* an errno from reading, or -1 if the file is too short */
    bool is_invalid;    /* the next line is not UTF-8 */
    bool has_returns;
} pymr_lines;

size_t pymr_lines_scratch(size_t size);
/* Check `error` even after PYMR_OK. */
pymr_status pymr_find_lines(pymr_lines *block, const pymr_options *options);
/* After that, a word for each line: its offset << 32, plus 1 << 31 if it goes beyond ASCII, plus
 * its size without its end. */
pymr_status pymr_list_lines(const pymr_lines *block, uint64_t *spans, const pymr_options *options);

/* ---- Words ---- */

enum { PYMR_LONGEST_WORD = 67108864 };

/* Distinct words, numbered in order of first appearance, and their counts. A word is a run of
 * bytes between the spaces of Python's str.split, in UTF-8. The bytes are not validated. */
typedef struct pymr_words pymr_words;

/* NULL if memory has run out. After any error, the counts are fit only to be freed. */
pymr_words *pymr_words_new(void);
void pymr_words_free(pymr_words *words);

/* The number of words in a text under 2 GiB. Unless it is NULL, `spans` gets a span for each, as
 * from pymr_list_lines. */
size_t pymr_list_words(const char *text, size_t size, uint64_t *spans);

/* Counts on the calling thread. A word over PYMR_LONGEST_WORD bytes is PYMR_INVALID. */
pymr_status pymr_words_add(pymr_words *words, const char *text, size_t size);
/* Equivalent to pymr_words_add of the text that `later`, another table, has counted. */
pymr_status pymr_words_merge(pymr_words *words, const pymr_words *later);

/* Bytes start..stop of a file, or with no path, of text[0..size]. Each end but 0 moves on to the
 * next space, so ranges that meet share no word and miss none. */
typedef struct {
    const char *path;
    const char *text;
    uint64_t size, start, stop;
    bool skips_bom;
    /* Set if the file cannot be read, ends before stop, or has a word that is too long. */
    bool has_failed;
} pymr_text_range;

/* Equivalent to pymr_words_add on each range in turn. Check has_failed even after PYMR_OK. */
pymr_status pymr_count_words(pymr_words *words, pymr_text_range *ranges, size_t n,
                             const pymr_options *options);

/* Writes the words from number `first` on, each followed by a line feed, and returns the bytes
 * that they take. out may be NULL. */
size_t pymr_words_list(const pymr_words *words, size_t first, char *out);
/* By number; valid until more words are counted. */
const uint64_t *pymr_words_counts(const pymr_words *words);

/* ---- Delimited text ---- */

/* The whole rows at the start of some delimited text. */
typedef struct {
    size_t size;    /* in bytes */
    size_t lines;   /* including those that end inside quotes */
    int is_regular; /* no row is ragged or blank, has a stray quote, or ends in a lone CR */
} pymr_rows;

/* Splits as RFC 4180 does; a quote opens only at the start of a field. Rows have `width` fields. */
void pymr_scan_rows(const char *text, size_t n, char separator, size_t width, pymr_rows *found);

/* For regular rows, under 2 GiB in all: where each field starts, and then n. Returns the fields. */
size_t pymr_field_starts(const char *text, size_t n, char separator, uint32_t *starts);

/* One column of such rows. `starts` points at its field in the first row. */
typedef struct {
    const char *text;
    const uint32_t *starts;
    size_t width, rows;
} pymr_cells;

/* Fills `reals`, or `integers` if that is NULL. False unless each cell is empty or like -12.5, with
 * at most 15 digits; for integers, 18 and no point. */
bool pymr_parse_cells(const pymr_cells *cells, int64_t *integers, double *reals, bool *is_empty);

enum { PYMR_CELL_SLOTS = 65536 };
typedef struct {
    uint32_t start, length, code;
} pymr_cell_slot;

/* Lists the cells with most repeats left out, each as the separator, the cell as written and LF.
 * `codes` gets each row's place in the list. `slots` is PYMR_CELL_SLOTS zeroed ones, and `list` has
 * room for the text and a byte a row. Returns the bytes listed. */
size_t pymr_list_cells(const pymr_cells *cells, char separator, pymr_cell_slot *slots, char *list,
                       uint32_t *codes);

/* cdef: end */

#ifdef __cplusplus
}
#endif

#endif
