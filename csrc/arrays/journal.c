#include "journal.h"

#include <string.h>

enum { CACHE_LINE = 64, SMALLEST_PAGE = 4096 };

/* Its address identifies a thread. */
static _Thread_local char identity;

pymr_journal_writer *pymr_journal_join(pymr_journal *journal) {
    for (uint32_t index = 0; index < journal->writer_count; index++) {
        pymr_journal_writer *writer = &journal->writers[index];
        const void *thread = __atomic_load_n(&writer->thread, __ATOMIC_RELAXED);
        if (thread == &identity)
            return writer;
        if (!thread && __atomic_compare_exchange_n(&writer->thread, &thread, &identity, false,
                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            writer->journal = journal;
            return writer;
        }
    }
    return NULL;
}

/* Neighbouring blocks have neighbouring places, and those of a column do not all share a few. */
static inline size_t place_of(uintptr_t block, size_t count) {
    return (block / PYMR_BLOCK_BYTES + block / PYMR_BLOCK_BYTES / PYMR_RECENT_BLOCKS) & (count - 1);
}

static inline uint32_t *bucket_of(const pymr_journal *journal, uintptr_t block) {
    return &journal->buckets[place_of(block, journal->bucket_count)];
}

static inline uint16_t number_of(const pymr_journal_writer *writer) {
    return (uint16_t)(writer - writer->journal->writers);
}

static inline uint32_t first_of(const pymr_journal *journal, uint32_t writer) {
    return 1 + writer * journal->capacity;
}

static inline uint32_t older_than(const pymr_journal *journal, uint32_t number) {
    return __atomic_load_n(&journal->links[number].older, __ATOMIC_ACQUIRE);
}

/* A block may reach past its array, but never past a page. Only marked bytes are put back.
 * False if it is all zeros, as a new output is, and so needs no copy. */
__attribute__((no_sanitize("address", "thread"))) static bool copy_block(char *to,
                                                                         uintptr_t block) {
    typedef uint64_t __attribute__((may_alias, vector_size(16))) piece;
    const piece *from = (const piece *)block;
    piece any = from[0];
    if (!(any[0] | any[1]))
        for (size_t at = 0; at < PYMR_BLOCK_BYTES / sizeof(piece); at++)
            any |= from[at];
    if (!(any[0] | any[1]))
        return false;
    for (size_t at = 0; at < PYMR_BLOCK_BYTES / sizeof(piece); at++)
        ((piece *)to)[at] = from[at];
    return true;
}

static inline void prefetch(uintptr_t start, size_t size) {
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)(start + at), 1);
}

/* The copy is made before the record is linked, and the stores after. So of all the threads that
 * write a byte, the one with the oldest record has that byte as it was. */
static pymr_block_record *new_record(pymr_journal_writer *writer, uintptr_t address,
                                     bool will_write) {
    pymr_journal *journal = writer->journal;
    if (writer->used == journal->capacity) {
        __atomic_store_n(&journal->is_full, true, __ATOMIC_RELAXED);
        return NULL;
    }
    uintptr_t block = address & -(uintptr_t)PYMR_BLOCK_BYTES, step = block - writer->last_block;
    /* A fresh page that is read before it is written takes two faults. */
    if (will_write && (block ^ writer->last_block) >= SMALLEST_PAGE)
        __atomic_fetch_add((volatile char *)address, 0, __ATOMIC_RELAXED);
    writer->last_block = block;
    uint32_t number = first_of(journal, number_of(writer)) + writer->used;
    uint32_t *bucket = bucket_of(journal, block);
    pymr_block_record *record = &journal->records[number];
    memset(record, 0, offsetof(pymr_block_record, old));
    __builtin_prefetch(bucket_of(journal, block + step), 1);
    bool has_copy = copy_block(record->old, block);
    prefetch(block + step, PYMR_BLOCK_BYTES);
    prefetch((uintptr_t)(record + 1), has_copy ? sizeof *record : offsetof(pymr_block_record, old));
    pymr_block_link *link = &journal->links[number];
    link->block = block;
    link->writer = number_of(writer);
    link->has_copy = has_copy;
    uint32_t older = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    do
        __atomic_store_n(&link->older, older, __ATOMIC_RELEASE);
    while (!__atomic_compare_exchange_n(bucket, &older, number, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE));
    __atomic_store_n(&writer->used, writer->used + 1, __ATOMIC_RELEASE);
    return record;
}

static inline pymr_block_record *record_for(pymr_journal_writer *writer, uintptr_t address,
                                            bool will_write) {
    uintptr_t block = address & -(uintptr_t)PYMR_BLOCK_BYTES;
    pymr_recent_block *recent = &writer->recent[place_of(block, PYMR_RECENT_BLOCKS)];
    if (recent->block == block)
        return recent->record;
    const pymr_journal *journal = writer->journal;
    uint32_t number = __atomic_load_n(bucket_of(journal, block), __ATOMIC_ACQUIRE);
    while (number && (journal->links[number].block != block ||
                      journal->links[number].writer != number_of(writer)))
        number = older_than(journal, number);
    pymr_block_record *record =
        number ? &journal->records[number] : new_record(writer, address, will_write);
    if (record)
        *recent = (pymr_recent_block){block, record};
    return record;
}

pymr_block_record *pymr_journal_find(pymr_journal_writer *writer, uintptr_t address, size_t size,
                                     int64_t will_write) {
    return address & (size - 1) ? NULL : record_for(writer, address, will_write);
}

/* ---- Clashes ---- */

static bool overlap(const pymr_block_record *a, const pymr_block_record *b) {
    uint8_t both = 0;
    for (size_t at = 0; at < sizeof a->written; at++)
        both |= (uint8_t)((a->written[at] & (b->written[at] | b->read[at])) |
                          (a->read[at] & b->written[at]));
    return both;
}

/* With the record `from`, or an older one in its bucket. */
static bool clashes(const pymr_journal *journal, uint32_t number, uint32_t from) {
    for (; from; from = older_than(journal, from))
        if (from != number && journal->links[from].block == journal->links[number].block &&
            overlap(&journal->records[number], &journal->records[from]))
            return true;
    return false;
}

bool pymr_journal_has_clash(const pymr_journal *journal) {
    for (uint32_t index = 0; index < journal->writer_count; index++) {
        uint32_t first = first_of(journal, index);
        uint32_t used = __atomic_load_n(&journal->writers[index].used, __ATOMIC_ACQUIRE);
        for (uint32_t number = first; number < first + used; number++)
            if (clashes(journal, number, older_than(journal, number)))
                return true;
    }
    return false;
}

/* ---- Whole arrays ---- */

static void set_bits(uint8_t *marks, size_t start, size_t stop) {
    size_t first = start / 8, last = (stop - 1) / 8;
    uint8_t head = (uint8_t)(0xFF << start % 8), tail = (uint8_t)(0xFF >> (7 - (stop - 1) % 8));
    if (first == last) {
        marks[first] |= head & tail;
        return;
    }
    marks[first] |= head;
    memset(marks + first + 1, 0xFF, last - first - 1);
    marks[last] |= tail;
}

static bool claim_run(pymr_journal_writer *writer, uintptr_t start, uintptr_t stop,
                      bool will_write) {
    const pymr_journal *journal = writer->journal;
    while (start < stop) {
        uintptr_t block = start & -(uintptr_t)PYMR_BLOCK_BYTES;
        uintptr_t end = stop - block < PYMR_BLOCK_BYTES ? stop : block + PYMR_BLOCK_BYTES;
        pymr_block_record *record = record_for(writer, start, will_write);
        if (!record)
            return false;
        set_bits(will_write ? record->written : record->read, start - block, end - block);
        uint32_t newest = __atomic_load_n(bucket_of(journal, block), __ATOMIC_ACQUIRE);
        if (clashes(journal, (uint32_t)(record - journal->records), newest))
            return false;
        start = end;
    }
    return true;
}

static bool claim_axes(pymr_journal_writer *writer, int64_t address, int64_t run, int64_t ndim,
                       const int64_t *sizes, const int64_t *strides, bool will_write) {
    while (ndim && strides[ndim - 1] == run)
        run *= sizes[--ndim];
    if (!ndim)
        return claim_run(writer, (uintptr_t)address, (uintptr_t)(address + run), will_write);
    for (int64_t index = 0; index < sizes[0]; index++)
        if (!claim_axes(writer, address + index * strides[0], run, ndim - 1, sizes + 1, strides + 1,
                        will_write))
            return false;
    return true;
}

int64_t pymr_journal_claim(pymr_journal_writer *writer, const int64_t *array, int64_t will_write) {
    int64_t ndim = array[2];
    return claim_axes(writer, array[0], array[1], ndim, array + 3, array + 3 + ndim, will_write);
}

/* ---- Ending ---- */

static void put_back(pymr_block_record *record, const pymr_block_link *link) {
    char *block = (char *)link->block;
    if (!link->has_copy)
        memset(record->old, 0, sizeof record->old);
    for (size_t word = 0; word < sizeof record->written; word++) {
        if (record->written[word] == 0xFF)
            memcpy(block + 8 * word, record->old + 8 * word, 8);
        else
            for (unsigned bits = record->written[word]; bits; bits &= bits - 1) {
                size_t at = 8 * word + (size_t)__builtin_ctz(bits);
                block[at] = record->old[at];
            }
    }
}

size_t pymr_journal_used(const pymr_journal *journal) {
    size_t used = 0;
    for (uint32_t index = 0; index < journal->writer_count; index++)
        used += journal->writers[index].used;
    return used;
}

void pymr_journal_end(pymr_journal *journal, bool undoes) {
    for (uint32_t index = 0; index < journal->writer_count; index++) {
        pymr_journal_writer *writer = &journal->writers[index];
        const pymr_block_link *links = &journal->links[first_of(journal, index)];
        for (uint32_t at = 0; at < writer->used; at++) {
            uint32_t *bucket = bucket_of(journal, links[at].block);
            for (uint32_t each = undoes ? *bucket : 0; each; each = journal->links[each].older)
                put_back(&journal->records[each], &journal->links[each]);
            *bucket = 0;
            writer->recent[place_of(links[at].block, PYMR_RECENT_BLOCKS)].block = 0;
        }
        writer->thread = NULL;
        writer->used = 0;
    }
    journal->is_full = false;
}
