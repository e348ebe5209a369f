/* Generator's normal and exponential draws. NumPy's own function takes the rare cases. */
#include "distributions.h"

/* Words that have been drawn already, and then the generator that they came from. */
typedef struct {
    const uint64_t *next, *end;
    pymr_pcg *pcg;
} replay;

static uint64_t replayed_word(void *state) {
    replay *words = state;
    return words->next < words->end ? *words->next++ : pymr_pcg_word(words->pcg);
}

static double replayed_fraction(void *state) { return pymr_pcg_fraction(replayed_word(state)); }

static double draw_slowly(const pymr_ziggurat *ziggurat, replay *words) {
    pymr_bit_generator bits = {words, replayed_word, NULL, replayed_fraction, NULL};
    return ((double (*)(pymr_bit_generator *))ziggurat->distribution.function)(&bits);
}

static double draw_from(const pymr_ziggurat *ziggurat, uint64_t word, pymr_pcg *pcg) {
    return draw_slowly(ziggurat, &(replay){&word, &word + 1, pcg});
}

/* Whether the word alone gives a draw. */
static bool suffices(const pymr_ziggurat *ziggurat, int layer, int64_t magnitude, double *draw) {
    pymr_pcg pcg = {.increment_low = 1};
    uint64_t word = (uint64_t)magnitude << ziggurat->magnitude_shift;
    *draw = draw_from(ziggurat, word | (uint64_t)layer << ziggurat->layer_shift, &pcg);
    return pymr_pcg_state(&pcg) == 0;
}

void pymr_ziggurat_survey(pymr_ziggurat *ziggurat) {
    for (int layer = 0; layer <= ziggurat->layer_mask; layer++) {
        int64_t limit = 0;
        double unused;
        if (suffices(ziggurat, layer, 1, &ziggurat->widths[layer]))
            /* The last bits would make too few draws quick to repay the search. */
            for (int bit = ziggurat->magnitude_bits - 1; bit >= ziggurat->magnitude_bits - 14;
                 bit--)
                if (suffices(ziggurat, layer, limit | (int64_t)1 << bit, &unused))
                    limit |= (int64_t)1 << bit;
        ziggurat->limits[layer] = limit;
    }
}

pymr_drawn pymr_ziggurat_finish(pymr_heap *heap, pymr_generator *generator,
                                const pymr_ziggurat *ziggurat, uint64_t word) {
    (void)heap;
    return (pymr_drawn){1, pymr_bits_of(draw_from(ziggurat, word, &generator->head))};
}

/* Gives the end of the draws that it has made of the words. */
PYMR_INLINE double *use_up(const pymr_ziggurat *ziggurat, replay words, double *out) {
    int layer_shift = ziggurat->layer_shift, magnitude_shift = ziggurat->magnitude_shift;
    uint64_t layer_mask = (uint64_t)ziggurat->layer_mask;
    uint64_t magnitude_mask = ((uint64_t)1 << ziggurat->magnitude_bits) - 1;
    for (const uint64_t *next = words.next, *end = words.end; next < end; out++) {
        uint64_t layer = *next >> layer_shift & layer_mask;
        int64_t magnitude = (int64_t)(*next >> magnitude_shift & magnitude_mask);
        if (__builtin_expect(magnitude < ziggurat->limits[layer], 1)) {
            *out = (double)magnitude * ziggurat->widths[layer];
            next++;
        } else {
            words.next = next;
            *out = draw_slowly(ziggurat, &words);
            next = words.next;
        }
    }
    return out;
}

/* Each draw takes at least a word, so no block has more words than are needed. */
PYMR_INLINE void fill_body(pymr_pcg *pcg, const pymr_ziggurat *ziggurat, double *out, double *end) {
    uint64_t words[PYMR_BLOCK_WORDS];
    while (out < end) {
        int64_t size = end - out < PYMR_BLOCK_WORDS ? end - out : PYMR_BLOCK_WORDS;
        pymr_pcg_words(pcg, words, size);
        out = use_up(ziggurat, (replay){words, words + size, pcg}, out);
    }
}
PYMR_SPECIALIZE(fill, (pymr_pcg * pcg, const pymr_ziggurat *ziggurat, double *out, double *end),
                (pcg, ziggurat, out, end))

int64_t pymr_ziggurat_fill(pymr_heap *heap, pymr_generator *generator,
                           const pymr_ziggurat *ziggurat, double *out, int64_t count) {
    (void)heap;
    fill(&generator->head, ziggurat, out, out + count);
    return 1;
}
