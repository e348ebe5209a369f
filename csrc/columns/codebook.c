/* Pairs are taken in waves. All threads look a wave up in the book, which nobody changes meanwhile.
 * Then one adds what they missed, in order. So there are no locks, and one table serves them all.
 */
#include "codebook.h"

#include "../pages.h"

enum {
    PIECE_ROWS = 2048,
    LAG = 15,
    RING = 32,
    FIRST_BITS = 8,
    OFFSET_BITS = 36,
    STEP = 2 * PYMR_WORD
};
/* A wave has at most one row for every so many before it, so that few rows miss the same key. */
enum { WAVE_SHARE = 4 };

/* In place of a code: that of the row before. An item often gives one value to many keys. */
#define REPEAT UINT32_MAX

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
    uint8_t *tags;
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

/* A look-up waits for memory twice, so it is done in three stages, LAG values apart. */
typedef struct {
    pymr_codebook book;
    uint32_t *codes;
    piece *own;
    wanted ring[RING];
    uint64_t likely[RING];
} pipeline;

PYMR_INLINE void find_likely_slot(pipeline *line, uint32_t turn) {
    const pymr_codebook *book = &line->book;
    uint64_t hash = line->ring[turn % RING].hash, slot;
    size_t at = hash >> (64 - book->bits);
    while ((slot = book->slots[at]) && (slot ^ hash) > OFFSET_MASK)
        at = (at + 1) & (((size_t)1 << book->bits) - 1);
    line->likely[turn % RING] = slot;
    __builtin_prefetch(coded_in(book, slot | !slot));
    __builtin_prefetch(book->words + (slot & OFFSET_MASK) + 1);
}

__attribute__((noinline)) static void note_miss(piece *own, const wanted *value) {
    if (pymr_vector_reserve(&own->misses, 1, sizeof *value))
        ((wanted *)own->misses.items)[own->misses.count++] = *value;
    else
        own->has_failed = true;
}

PYMR_INLINE void confirm(pipeline *line, uint32_t turn) {
    const wanted *value = &line->ring[turn % RING];
    uint64_t slot = line->likely[turn % RING];
    if (__builtin_expect(slot && matches(coded_in(&line->book, slot), value), 1))
        line->codes[value->row] = coded_in(&line->book, slot)->code;
    else
        note_miss(line->own, value);
}

PYMR_INLINE void look_up_piece(const encoding job, piece *own, bool of_values) {
    pipeline line;
    line.book = *job.book, line.codes = job.codes + own->row, line.own = own;
    uint64_t *numbers = job.numbers ? job.numbers + own->row : NULL;
    uint8_t *tags = job.tags ? job.tags + own->row : NULL;
    uint32_t row = 0, turn = 0;
    for (const pymr_logged *item = job.items + own->item; item < job.items + own[1].item; item++) {
        const char *at = item->entries;
        for (uint32_t left = item->pairs; left;) {
            pymr_entry_head head = pymr_head_at(at);
            const char *first = at + sizeof head, *second = first + head.first_size;
            at = second + head.second_size;
            __builtin_prefetch(at + 1024);
            if (head.channel != PYMR_LOG_PAIR)
                continue;
            left--;
            if (numbers)
                numbers[row] = pymr_word(second + 1);
            if (tags)
                tags[row] = (uint8_t)*second;
            const char *bytes = of_values ? second : first;
            uint32_t size = of_values ? head.second_size : head.first_size;
            const wanted *last = &line.ring[(turn - 1) % RING];
            if (of_values && turn && last->size == size &&
                pymr_same_bytes(last->bytes, bytes, size)) {
                line.codes[row++] = REPEAT;
                continue;
            }
            uint64_t hash = hash_of(bytes, size);
            __builtin_prefetch(home_of(&line.book, hash));
            line.ring[turn % RING] = (wanted){bytes, hash, size, row++};
            if (turn >= LAG)
                find_likely_slot(&line, turn - LAG);
            if (turn >= 2 * LAG)
                confirm(&line, turn - 2 * LAG);
            turn++;
        }
    }
    for (uint32_t i = turn > LAG ? turn - LAG : 0; i < turn; i++)
        find_likely_slot(&line, i);
    for (uint32_t i = turn > 2 * LAG ? turn - 2 * LAG : 0; i < turn; i++)
        confirm(&line, i);
}

static void look_up_pieces(void *context, size_t begin, size_t end) {
    const encoding *job = context;
    for (size_t i = begin; i < end; i++) {
        if (job->of_values)
            look_up_piece(*job, &job->pieces[i], true);
        else
            look_up_piece(*job, &job->pieces[i], false);
    }
}

static void fill_repeats(void *context, size_t begin, size_t end) {
    const encoding *job = context;
    uint32_t *codes = job->codes, last = 0;
    for (size_t row = job->pieces[begin].row, stop = job->pieces[end].row; row < stop; row++)
        codes[row] = last = codes[row] == REPEAT ? last : codes[row];
}

/* ---- On one thread ---- */

/* A table soon outgrows the small pages that a core can keep track of. */
static void *allocate_table(size_t size) {
    return pymr_allocate(size > PYMR_HUGE_PAGE / 8 && size < PYMR_HUGE_PAGE ? PYMR_HUGE_PAGE
                                                                            : size);
}

static bool grow_slots(pymr_codebook *book) {
    pymr_codebook grown = *book;
    grown.bits = book->bits ? book->bits + 1 : FIRST_BITS;
    size_t size = (size_t)1 << grown.bits;
    if (!(grown.slots = allocate_table(size * sizeof *grown.slots)))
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
    uint64_t *words = room < OFFSET_MASK ? allocate_table(room * PYMR_WORD) : NULL;
    if (!words)
        return false;
    if (book->used)
        memcpy(words, book->words, book->used * PYMR_WORD);
    free(book->words);
    book->words = words, book->room = room;
    return true;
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
        if (i + LAG < own->misses.count) {
            __builtin_prefetch(home_of(book, misses[i + LAG].hash));
            __builtin_prefetch(misses[i + LAG].bytes);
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
                              bool of_values, uint32_t *codes, uint64_t *numbers, uint8_t *tags,
                              const pymr_options *options) {
    pymr_vector pieces = {0};
    bool is_ready = (book->slots || grow_slots(book)) && reserve_words(book, 1);
    pymr_status status = is_ready && divide(items, n, &pieces) ? PYMR_OK : PYMR_NO_MEMORY;
    encoding job = {book, items, pieces.items, of_values, codes, numbers, tags};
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
    job.pieces = pieces.items;
    if (status == PYMR_OK && of_values)
        status = pymr_parallel_for(fill_repeats, &job, pieces.count - 1, &each);
    free(pieces.items);
    return status;
}

size_t pymr_count_pairs(const pymr_logged *items, size_t n) {
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += items[i].pairs;
    return count;
}

void pymr_codebook_free(pymr_codebook *book) {
    free(book->words);
    free(book->slots);
    *book = (pymr_codebook){0};
}
