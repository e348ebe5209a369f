/* The journal of stores into Python's arrays. This is not part of the library's interface.
 *
 * Compiled code stores in place. Before a thread first touches a block of such an array it takes a
 * record: a copy of the block, in which it then marks each byte that it writes or reads. Threads
 * take their items in order, so if none has touched a byte that another wrote, the arrays are as
 * the plain loop would leave them. Otherwise the copies undo every store.
 */
#ifndef PYMR_JOURNAL_H
#define PYMR_JOURNAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cdef: begin */

enum { PYMR_BLOCK_BYTES = 512, PYMR_RECENT_BLOCKS = 8192 };

/* The marks have a bit for each byte. */
typedef struct {
    uint8_t written[64], read[64];
    char old[512];
} pymr_block_record;

/* Records are numbered from 1. A bucket leads from its newest to its oldest. */
typedef struct {
    uintptr_t block;
    uint32_t older;
    uint16_t writer;
    bool has_copy; /* or else the block was all zeros */
} pymr_block_link;

typedef struct {
    uintptr_t block;
    pymr_block_record *record;
} pymr_recent_block;

/* One thread's. */
typedef struct {
    pymr_recent_block recent[8192];
    struct pymr_journal *journal;
    const void *thread;
    uintptr_t last_block;
    uint32_t used;
    char padding[100];
} pymr_journal_writer;

/* The caller supplies the arrays, full of zeros. Each writer has `capacity` records and links, and
 * `bucket_count` is a power of two. */
typedef struct pymr_journal {
    pymr_block_record *records;
    pymr_block_link *links;
    uint32_t *buckets;
    pymr_journal_writer *writers;
    uint32_t capacity, writer_count, bucket_count;
    /* Whether an item has bailed out for want of a record. */
    bool is_full;
} pymr_journal;

/* The calling thread's writer, or NULL if other threads have them all. */
pymr_journal_writer *pymr_journal_join(pymr_journal *journal);
/* The record for an element. NULL if the journal is full, or it is not aligned. */
pymr_block_record *pymr_journal_find(pymr_journal_writer *writer, uintptr_t address, size_t size,
                                     int64_t will_write);
/* Marks a whole array: its address, itemsize and ndim, then its sizes and its strides. 0 as above,
 * or if that clashes with another thread, so that C never sees an array change under it. */
int64_t pymr_journal_claim(pymr_journal_writer *writer, const int64_t *array, int64_t will_write);
/* Whether a thread has touched a byte that another wrote. It may be asked while they run. */
bool pymr_journal_has_clash(const pymr_journal *journal);
/* How many records have been taken. */
size_t pymr_journal_used(const pymr_journal *journal);
/* Empties it, once the threads have stopped. */
void pymr_journal_end(pymr_journal *journal, bool undoes);

/* cdef: end */

#endif
