/* Texts as keys of the hash index. This is not part of the library's interface. */
#ifndef PYMR_TEXT_KEYS_H
#define PYMR_TEXT_KEYS_H

#include "../pymr_pool.h"

/* cdef: begin */

/* Spans are as in runtime/str.h, or negative for a missing text. */
typedef struct {
    const char *bytes;
    const int64_t *spans;
} pymr_texts;

/* Equal texts get equal codes, and pymr_hash_integer of a code is its text's hash. A missing text
 * gets 0. */
pymr_status pymr_text_codes(const pymr_texts *texts, size_t n, uint64_t *codes,
                            const pymr_options *options);
uint64_t pymr_text_code(const char *bytes, size_t size);

/* Each of the n `rows` is -1, or that of a key with the code of wanted[i]. It becomes -1 if that is
 * missing, and PYMR_OTHER_TEXT if the key is not the same text. */
enum { PYMR_OTHER_TEXT = -2 };
pymr_status pymr_confirm_texts(const pymr_texts *keys, const pymr_texts *wanted, size_t n,
                               int64_t *rows, const pymr_options *options);

/* cdef: end */

#endif
