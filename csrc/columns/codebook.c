/* Pairs are taken in waves. All threads look a wave up in the book, which nobody changes meanwhile.
 * Then one adds what they missed, in order. So there are no locks, and one table serves them all.
 */
#include "codebook.h"

#include "../pages.h"

enum { PIECE_ROWS = 2048, RUN = 64, FIRST_BITS = 8, OFFSET_BITS = 36, STEP = 2 * PYMR_WORD };
/* A wave has at most one row for every so many before it, so that few rows miss the same key. */
enum { WAVE_SHARE = 4 };

/* A slot has the top of a hash, above one more than the value's offset in `words`. */
#define OFFSET_MASK ((UINT64_C(1) << OFFSET_BITS) - 1)

typedef struct {
    const char *bytes;
    uint64_t hash;
    uint32_t size, row; /* within its piece */
} wanted;

typedef struct {
    size_t item, row;
    pymr_vector misses;
    bool has_failed;
} piece;

typedef struct {
    pymr_codebook *book;
    const pymr_logged *items;
    piece *pieces;
    bool of_values;
    uint32_t *codes;
    uint64_t *numbers;
} encoding;

typedef struct {
    uint64_t low, high;
} step;

/* Up to STEP bytes, and zeros above them. */
PYMR_INLINE step step_at(const char *bytes, size_t size) {
    static const uint64_t masks[4] = {UINT64_MAX, UINT64_MAX};
    const char *mask = (const char *)masks + STEP - (size < STEP ? size : STEP);
    return (step){pymr_word(bytes) & pymr_word(mask),
                  pymr_word(bytes + PYMR_WORD) & pymr_word(mask + PYMR_WORD)};
}

PYMR_INLINE uint64_t mixed(uint64_t word) {
    __extension__ unsigned __int128 product = (unsigned __int128)word * 0xD1B54A32D192ED03u;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

PYMR_INLINE uint64_t hash_of(const char *bytes, size_t size) {
    uint64_t hash = 0x9E3779B97F4A7C15u;
    size_t at = 0;
    do {
        step next = step_at(bytes + at, size - at);
        hash = mixed(mixed(hash ^ next.low) ^ next.high);
    } while ((at += STEP) < size);
    return hash * 0x9E3779B97F4A7C15u;
}

PYMR_INLINE const pymr_coded *coded_in(const pymr_codebook *book, uint64_t slot) {
    return (const pymr_coded *)(book->words + (slot & OFFSET_MASK) - 1);
}

PYMR_INLINE bool matches(const pymr_coded *coded, const wanted *value) {
    if (coded->size != value->size)
        return false;
    const uint64_t *words = (const uint64_t *)(coded + 1);
    uint64_t difference = 0;
    size_t at = 0;
    do {
        step next = step_at(value->bytes + at, value->size - at);
        difference |= (words[0] ^ next.low) | (words[1] ^ next.high);
        words += 2;
    } while ((at += STEP) < value->size);
    return !difference;
}

PYMR_INLINE uint64_t *home_of(const pymr_codebook *book, uint64_t hash) {
    return book->slots + (hash >> (64 - book->bits));
}

/* The value's slot, or the empty one where it belongs. */
PYMR_INLINE uint64_t *slot_of(const pymr_codebook *book, const wanted *value) {
    uint64_t *slot = home_of(book, value->hash), *end = book->slots + ((size_t)1 << book->bits);
    while (*slot && ((*slot ^ value->hash) > OFFSET_MASK || !matches(coded_in(book, *slot), value)))
        slot = slot + 1 == end ? book->slots : slot + 1;
    return slot;
}

/* ---- On every thread ---- */

static void look_up(const pymr_codebook *shared, const wanted *run, size_t count, uint32_t *codes,
                    piece *own) {
    const pymr_codebook book = *shared;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(book.words + (*home_of(&book, run[i].hash) & OFFSET_MASK));
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = *slot_of(&book, &run[i]);
        if (slot)
            codes[run[i].row] = coded_in(&book, slot)->code;
        else if (pymr_vector_reserve(&own->misses, 1, sizeof *run))
            ((wanted *)own->misses.items)[own->misses.count++] = run[i];
        else
            own->has_failed = true;
    }
}

static void look_up_piece(const encoding job, piece *own) {
    const pymr_codebook book = *job.book;
    uint64_t *numbers = job.numbers ? job.numbers + own->row : NULL;
    wanted run[RUN];
    uint32_t row = 0, count = 0;
    for (const pymr_logged *item = job.items + own->item; item < job.items + own[1].item; item++) {
        const char *at = item->entries;
        for (uint32_t left = item->pairs; left;) {
            pymr_entry_head head = pymr_head_at(at);
            const char *first = at + sizeof head, *second = first + head.first_size;
            at = second + head.second_size;
            __builtin_prefetch(at + 512);
            if (head.channel != PYMR_LOG_PAIR)
                continue;
            left--;
            if (numbers)
                numbers[row] = pymr_word(second + 1);
            const char *bytes = job.of_values ? second : first;
            uint32_t size = job.of_values ? head.second_size : head.first_size;
            uint64_t hash = hash_of(bytes, size);
            __builtin_prefetch(home_of(&book, hash));
            run[count++] = (wanted){bytes, hash, size, row++};
            if (count == RUN) {
                look_up(&book, run, count, job.codes + own->row, own);
                count = 0;
            }
        }
    }
    look_up(&book, run, count, job.codes + own->row, own);
}

static void look_up_pieces(void *context, size_t begin, size_t end) {
    const encoding *job = context;
    for (size_t i = begin; i < end; i++)
        look_up_piece(*job, &job->pieces[i]);
}

/* ---- On one thread ---- */

static bool grow_slots(pymr_codebook *book) {
    pymr_codebook grown = *book;
    grown.bits = book->bits ? book->bits + 1 : FIRST_BITS;
    size_t size = (size_t)1 << grown.bits;
    if (!(grown.slots = pymr_allocate(size * sizeof *grown.slots)))
        return false;
    memset(grown.slots, 0, size * sizeof *grown.slots);
    for (size_t i = 0; book->bits && i < size / 2; i++) {
        uint64_t slot = book->slots[i], hash = slot;
        if (!slot)
            continue;
        if (grown.bits > 64 - OFFSET_BITS)
            hash = hash_of((const char *)(coded_in(book, slot) + 1), coded_in(book, slot)->size);
        size_t at = (size_t)(home_of(&grown, hash) - grown.slots);
        while (grown.slots[at])
            at = (at + 1) & (size - 1);
        grown.slots[at] = slot;
    }
    free(book->slots);
    *book = grown;
    return true;
}

static bool reserve_words(pymr_codebook *book, size_t more) {
    if (more <= book->room - book->used)
        return true;
    size_t room = 2 * book->used + more;
    uint64_t *words = room < OFFSET_MASK ? realloc(book->words, room * PYMR_WORD) : NULL;
    if (words)
        book->words = words, book->room = room;
    return words != NULL;
}

static bool add(pymr_codebook *book, const wanted *value, uint64_t *slot) {
    size_t words = pymr_coded_words(value->size);
    if (book->count == PYMR_MOST_CODES || !reserve_words(book, words))
        return false;
    uint64_t *at = book->words + book->used;
    *(pymr_coded *)at = (pymr_coded){(uint32_t)book->count++, value->size};
    for (size_t done = 0; done < value->size; done += STEP) {
        step next = step_at(value->bytes + done, value->size - done);
        memcpy((char *)(at + 1) + done, &next, STEP);
    }
    *slot = (value->hash & ~OFFSET_MASK) | (book->used + 1);
    book->used += words;
    return true;
}

static bool add_misses(pymr_codebook *book, const piece *own, uint32_t *codes) {
    const wanted *misses = own->misses.items;
    for (size_t i = 0; i < own->misses.count; i++) {
        if (i + RUN / 4 < own->misses.count) {
            __builtin_prefetch(home_of(book, misses[i + RUN / 4].hash));
            __builtin_prefetch(misses[i + RUN / 4].bytes);
        }
        /* A sparse table mispredicts fewer branches. */
        if (3 * book->count >> book->bits && !grow_slots(book))
            return false;
        uint64_t *slot = slot_of(book, &misses[i]);
        if (!*slot && !add(book, &misses[i], slot))
            return false;
        codes[misses[i].row] = coded_in(book, *slot)->code;
    }
    return !own->has_failed;
}

/* The last of the pieces only marks the end. */
static bool divide(const pymr_logged *items, size_t n, pymr_vector *pieces) {
    for (size_t item = 0, row = 0;;) {
        if (!pymr_vector_reserve(pieces, 1, sizeof(piece)))
            return false;
        ((piece *)pieces->items)[pieces->count++] = (piece){.item = item, .row = row};
        if (item == n)
            return true;
        for (size_t enough = row + PIECE_ROWS; item < n && row < enough;)
            row += items[item++].pairs;
    }
}

pymr_status pymr_encode_pairs(pymr_codebook *book, const pymr_logged *items, size_t n,
                              bool of_values, uint32_t *codes, uint64_t *numbers,
                              const pymr_options *options) {
    pymr_vector pieces = {0};
    bool is_ready = (book->slots || grow_slots(book)) && reserve_words(book, 1);
    pymr_status status = is_ready && divide(items, n, &pieces) ? PYMR_OK : PYMR_NO_MEMORY;
    encoding job = {book, items, pieces.items, of_values, codes, numbers};
    pymr_options each = options ? *options : (pymr_options){0};
    each.chunk = 0;
    for (size_t left = pieces.count - 1; status == PYMR_OK && left;) {
        size_t wave = 1 + book->looked_up / (WAVE_SHARE * PIECE_ROWS);
        wave = wave < left ? wave : left;
        status = pymr_parallel_for(look_up_pieces, &job, wave, &each);
        book->looked_up += job.pieces[wave].row - job.pieces->row;
        for (left -= wave; wave--; job.pieces++) {
            if (status == PYMR_OK && !add_misses(book, job.pieces, codes + job.pieces->row))
                status = PYMR_NO_MEMORY;
            free(job.pieces->misses.items);
        }
    }
    free(pieces.items);
    return status;
}

void pymr_codebook_free(pymr_codebook *book) {
    free(book->words);
    free(book->slots);
    *book = (pymr_codebook){0};
}
