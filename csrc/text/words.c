/* Splits UTF-8 text at the spaces that Python's str.split knows, and counts the words. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "../pymr_text.h"
#include "byte_masks.h"
#include "string_table.h"

enum { GROUP = 64, LONGEST_SPACE = 3, PIECE = 1 << 18, PROBE = 1 << 10, SLAB = 1 << 16 };

/* ---- The table ---- */

typedef struct slab {
    struct slab *previous;
    size_t used, size;
    char bytes[];
} slab;

struct pymr_words {
    pymr_string_table table;
    uint64_t *counts;
    size_t room;
    slab *slabs;
};

pymr_words *pymr_words_new(void) { return calloc(1, sizeof(pymr_words)); }

void pymr_words_free(pymr_words *words) {
    if (!words)
        return;
    for (slab *each = words->slabs, *previous; each; each = previous) {
        previous = each->previous;
        free(each);
    }
    pymr_string_table_free(&words->table);
    free(words->counts);
    free(words);
}

/* The table borrows its strings, and the text that they are in is about to be overwritten. */
static bool own(pymr_words *words, pymr_string *word) {
    slab *last = words->slabs;
    if (!last || last->size - last->used < word->size) {
        size_t size = word->size > SLAB ? word->size : SLAB;
        if (!(last = malloc(sizeof *last + size)))
            return false;
        last->previous = words->slabs;
        last->used = 0;
        last->size = size;
        words->slabs = last;
    }
    word->bytes = memcpy(last->bytes + last->used, word->bytes, word->size);
    last->used += word->size;
    return true;
}

/* Most words are short, and a branch on how short would be mispredicted. `end`, if not NULL, is
 * where the text around the word ends. */
static inline uint64_t hash_of(pymr_string word, const char *end) {
    if (word.size > 8)
        return pymr_hash_bytes(word.bytes, word.size);
    bool may_read_on = end && end - word.bytes >= 8;
    uint64_t bits =
        may_read_on ? pymr_load_bytes(word.bytes, 8) : pymr_load_bytes(word.bytes, word.size);
    return pymr_hash_word(bits << (64 - 8 * word.size));
}

/* Up to PYMR_STRING_BATCH words. With no weights, each counts once. */
static bool add(pymr_words *words, const pymr_string *batch, size_t n, const char *end,
                const uint64_t *weights) {
    pymr_string_table *table = &words->table;
    size_t known = words->table.count;
    if (known + n > words->room) {
        size_t room = 2 * (known + n);
        uint64_t *counts = realloc(words->counts, room * sizeof *counts);
        if (!counts)
            return false;
        words->counts = counts;
        words->room = room;
    }
    if (known + n >= UINT32_MAX ||
        (known + n > table->capacity / 2 && !pymr_string_table_grow(table)))
        return false;
    uint64_t hashes[PYMR_STRING_BATCH];
    for (size_t i = 0; i < n; i++) {
        hashes[i] = hash_of(batch[i], end);
        __builtin_prefetch(&table->slots[hashes[i] >> table->shift]);
    }
    uint32_t numbers[PYMR_STRING_BATCH];
    for (size_t i = 0; i < n; i++)
        numbers[i] = pymr_string_number(table, batch[i], hashes[i]);
    for (size_t number = known; number < words->table.count; number++) {
        words->counts[number] = 0;
        if (!own(words, &words->table.strings[number]))
            return false;
    }
    for (size_t i = 0; i < n; i++)
        words->counts[numbers[i]] += weights ? weights[i] : 1;
    return true;
}

pymr_status pymr_words_merge(pymr_words *words, const pymr_words *later) {
    if (!words || !later || words == later)
        return PYMR_INVALID;
    for (size_t first = 0; first < later->table.count; first += PYMR_STRING_BATCH) {
        size_t left = later->table.count - first;
        size_t n = left < PYMR_STRING_BATCH ? left : PYMR_STRING_BATCH;
        if (!add(words, later->table.strings + first, n, NULL, later->counts + first))
            return PYMR_NO_MEMORY;
    }
    return PYMR_OK;
}

const uint64_t *pymr_words_counts(const pymr_words *words) { return words->counts; }

size_t pymr_words_list(const pymr_words *words, size_t first, char *out) {
    size_t size = 0;
    for (size_t number = first; number < words->table.count; number++) {
        pymr_string word = words->table.strings[number];
        if (out) {
            memcpy(out + size, word.bytes, word.size);
            out[size + word.size] = '\n';
        }
        size += word.size + 1;
    }
    return size;
}

/* ---- The tokenizer ---- */

static inline bool is_ascii_space(uint8_t byte) {
    return ((uint8_t)(byte - 0x09) < 5) | ((uint8_t)(byte - 0x1c) < 5);
}

static inline bool may_lead_space(uint8_t byte) {
    return (byte == 0xc2) | ((uint8_t)(byte - 0xe1) < 3);
}

/* The bytes in the space that `text` starts with, or 0. */
static unsigned space_size(const char *text, size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    if (is_ascii_space(bytes[0]))
        return 1;
    if (size >= 2 && bytes[0] == 0xc2)
        return bytes[1] == 0x85 || bytes[1] == 0xa0 ? 2 : 0;
    if (size < 3)
        return 0;
    uint32_t code = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
    bool is_space = (code >= 0xe28080 && code <= 0xe2808a) || code == 0xe19a80 ||
                    code == 0xe280a8 || code == 0xe280a9 || code == 0xe280af || code == 0xe2819f ||
                    code == 0xe38080;
    return is_space ? 3 : 0;
}

/* Bit i is flags[i], on a little-endian processor. */
static inline uint64_t as_bits(const char flags[GROUP]) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < GROUP; i += 8)
        bits |= pymr_load_bytes(flags + i, 8) * UINT64_C(0x0102040810204080) >> 56 << i;
    return bits;
}

/* A bit for each of the next GROUP bytes that is in a space, or past the end. `spill` carries the
 * bits of a space that runs on into the next group. */
static inline uint64_t space_bits(const char *text, size_t size, uint64_t *spill) {
    char padded[GROUP], spaces[GROUP], leads[GROUP];
    const char *group = text;
    if (size < GROUP)
        group = memcpy(memset(padded, ' ', GROUP), text, size);
    for (unsigned i = 0; i < GROUP; i++) {
        spaces[i] = (char)is_ascii_space((uint8_t)group[i]);
        leads[i] = (char)may_lead_space((uint8_t)group[i]);
    }
    uint64_t bits = as_bits(spaces) | *spill;
    *spill = 0;
    for (uint64_t left = as_bits(leads); left; left &= left - 1) {
        unsigned at = (unsigned)__builtin_ctzll(left);
        uint64_t run = (UINT64_C(1) << space_size(text + at, size - at)) - 1;
        bits |= run << at;
        *spill |= run >> 1 >> (GROUP - 1 - at);
    }
    return bits;
}

pymr_status pymr_words_add(pymr_words *words, const char *text, size_t size) {
    if (!words || !text)
        return PYMR_INVALID;
    /* Where words start and stop, by turns. */
    size_t edges[2 * PYMR_STRING_BATCH], count = 0;
    uint64_t spill = 0, was_space = 1;
    for (size_t at = 0; at <= size; at += GROUP) {
        uint64_t spaces = space_bits(text + at, size - at, &spill);
        for (uint64_t left = spaces ^ (spaces << 1 | was_space); left; left &= left - 1)
            edges[count++] = at + (size_t)__builtin_ctzll(left);
        was_space = spaces >> (GROUP - 1);
        if (count + GROUP <= 2 * PYMR_STRING_BATCH && size - at >= GROUP)
            continue;
        pymr_string batch[PYMR_STRING_BATCH];
        for (size_t i = 0; i < count / 2; i++) {
            batch[i] = (pymr_string){text + edges[2 * i], edges[2 * i + 1] - edges[2 * i]};
            if (batch[i].size > PYMR_LONGEST_WORD)
                return PYMR_INVALID;
        }
        if (count > 1 && !add(words, batch, count / 2, text + size, NULL))
            return PYMR_NO_MEMORY;
        if (count % 2)
            edges[0] = edges[count - 1];
        count %= 2;
    }
    return PYMR_OK;
}

static uint64_t span_of(const char *text, size_t start, size_t stop, bool may_be_wide) {
    uint64_t highs = 0;
    for (size_t at = start; may_be_wide && at < stop; at++)
        highs |= (uint8_t)text[at] >> 7;
    return (uint64_t)start << 32 | highs << 31 | (stop - start);
}

size_t pymr_list_words(const char *text, size_t size, uint64_t *spans) {
    size_t count = 0, start = 0, ascii_from = 0;
    uint64_t spill = 0, was_space = 1;
    for (size_t at = 0; at <= size; at += GROUP) {
        uint64_t spaces = space_bits(text + at, size - at, &spill);
        uint64_t after_spaces = spaces << 1 | was_space;
        uint64_t starts = ~spaces & after_spaces, stops = spaces & ~after_spaces;
        was_space = spaces >> (GROUP - 1);
        if (!spans) {
            count += (size_t)__builtin_popcountll(stops);
            continue;
        }
        if (size - at < GROUP || pymr_high_plain(text + at))
            ascii_from = at + GROUP;
        /* The first may have started in an earlier group. */
        for (bool is_open = !(after_spaces & 1); stops; stops &= stops - 1) {
            if (!is_open) {
                start = at + (size_t)__builtin_ctzll(starts);
                starts &= starts - 1;
            }
            is_open = false;
            size_t stop = at + (size_t)__builtin_ctzll(stops);
            spans[count++] = span_of(text, start, stop, start < ascii_from);
        }
        if (starts)
            start = at + (size_t)__builtin_ctzll(starts);
    }
    return count;
}

/* ---- Ranges ---- */

typedef struct {
    const pymr_text_range *range;
    int file;
    char *buffer;
    size_t room;
    /* PYMR_INVALID is a fault in the text or in its file. */
    pymr_status status;
} reader;

/* Up to `*size` bytes from `offset`: fewer only at the end, or on a fault. */
static const char *fetch(reader *in, uint64_t offset, size_t *size) {
    const pymr_text_range *range = in->range;
    if (!range->path) {
        if (*size > range->size - offset)
            *size = (size_t)(range->size - offset);
        return range->text + offset;
    }
    if (*size > in->room) {
        free(in->buffer);
        in->room = *size + PROBE;
        if (!(in->buffer = malloc(in->room))) {
            in->status = PYMR_NO_MEMORY;
            in->room = *size = 0;
        }
    }
    size_t held = 0;
    while (held < *size) {
        ssize_t got = pread(in->file, in->buffer + held, *size - held, (off_t)(offset + held));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0 || (got == 0 && offset + held < range->stop))
            in->status = PYMR_INVALID;
        if (got <= 0)
            break;
        held += (size_t)got;
    }
    *size = held;
    return in->buffer;
}

/* Where the first space at or after `offset` starts, or the text ends. */
static uint64_t next_space(reader *in, uint64_t offset) {
    uint64_t at = offset;
    for (; at - offset <= PYMR_LONGEST_WORD + LONGEST_SPACE; at += PROBE) {
        size_t size = PROBE + LONGEST_SPACE;
        const char *bytes = fetch(in, at, &size);
        for (size_t i = 0; i < size && i < PROBE; i++)
            if (space_size(bytes + i, size - i))
                return at + i;
        if (size <= PROBE)
            return at + size;
    }
    in->status = PYMR_INVALID;
    return at;
}

static void read_range(reader *in, pymr_words *words) {
    const pymr_text_range *range = in->range;
    uint64_t at = range->start ? next_space(in, range->start) : 0;
    while (at < range->stop && in->status == PYMR_OK && !pymr_cancelled()) {
        uint64_t end = next_space(in, range->stop - at > PIECE ? at + PIECE : range->stop);
        if (in->status != PYMR_OK)
            return;
        size_t size = (size_t)(end - at);
        const char *text = fetch(in, at, &size);
        if (in->status != PYMR_OK)
            return;
        size_t bom =
            !at && range->skips_bom && size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
        in->status = size < end - at ? PYMR_INVALID : pymr_words_add(words, text + bom, size - bom);
        at = end;
    }
}

static pymr_status count_range(const pymr_text_range *range, pymr_words *words) {
    reader in = {.range = range, .file = -1};
    if (range->path && (in.file = open(range->path, O_RDONLY | O_CLOEXEC)) < 0)
        return PYMR_INVALID;
    read_range(&in, words);
    if (range->path)
        close(in.file);
    free(in.buffer);
    return in.status;
}

/* ---- Several ranges at once ---- */

/* Words are numbered in order, so the total takes the ranges in order, from one thread at a time.
 * A thread that finds it busy or behind does not wait: it counts apart, for another to merge. */
typedef struct {
    pymr_words *total;
    pymr_text_range *ranges;
    size_t n;
    _Atomic(pymr_words *) *apart; /* by range, once it has been counted */
    atomic_size_t started;
    atomic_bool is_total_busy, has_failed, lacks_memory;
    size_t merged; /* belongs to the thread that has the total */
} counting;

static void note(counting *job, pymr_status status) {
    if (status == PYMR_NO_MEMORY)
        atomic_store(&job->lacks_memory, true);
    if (status != PYMR_OK)
        atomic_store(&job->has_failed, true);
}

static void merge_finished(counting *job) {
    for (; job->merged < job->n && !atomic_load(&job->has_failed); job->merged++) {
        pymr_words *next = atomic_exchange(&job->apart[job->merged], NULL);
        if (!next)
            return;
        note(job, pymr_words_merge(job->total, next));
        pymr_words_free(next);
    }
}

static void count_into(counting *job, size_t index, pymr_words *words) {
    pymr_status status = words ? count_range(&job->ranges[index], words) : PYMR_NO_MEMORY;
    job->ranges[index].has_failed = status == PYMR_INVALID;
    note(job, status);
}

static void count_next_range(counting *job) {
    bool has_total = !atomic_exchange(&job->is_total_busy, true);
    if (has_total)
        merge_finished(job);
    size_t index = atomic_fetch_add(&job->started, 1);
    bool is_direct = has_total && job->merged == index && !atomic_load(&job->has_failed);
    if (is_direct) {
        count_into(job, index, job->total);
        job->merged++;
    }
    if (has_total)
        atomic_store(&job->is_total_busy, false);
    if (!is_direct && !atomic_load(&job->has_failed)) {
        pymr_words *words = pymr_words_new();
        count_into(job, index, words);
        atomic_store(&job->apart[index], words);
    }
}

static void count_ranges(void *job, size_t begin, size_t end) {
    for (size_t turn = begin; turn < end; turn++)
        count_next_range(job);
}

pymr_status pymr_count_words(pymr_words *words, pymr_text_range *ranges, size_t n,
                             const pymr_options *options) {
    if (!words || (n && !ranges))
        return PYMR_INVALID;
    for (size_t i = 0; i < n; i++)
        if (ranges[i].start > ranges[i].stop ||
            (!ranges[i].path && (!ranges[i].text || ranges[i].stop > ranges[i].size)))
            return PYMR_INVALID;
    counting job = {.total = words, .ranges = ranges, .n = n};
    if (!(job.apart = calloc(n + 1, sizeof *job.apart)))
        return PYMR_NO_MEMORY;
    for (size_t i = 0; i < n; i++)
        ranges[i].has_failed = false;
    pymr_status status = pymr_parallel_for(count_ranges, &job, n, options);
    if (status == PYMR_OK)
        merge_finished(&job);
    for (size_t i = job.merged; i < n; i++)
        pymr_words_free(atomic_load(&job.apart[i]));
    free(job.apart);
    return atomic_load(&job.lacks_memory) ? PYMR_NO_MEMORY : status;
}
