/* Reads a block of text, validates it and finds its lines.
 *
 * Each thread reads a piece and, while that is in its cache, marks the line ends and the bytes
 * beyond ASCII in two bitmaps. Once the pieces' lines are counted, the bitmaps become spans.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "../pymr_text.h"
#include "byte_masks.h"

enum { GROUP = PYMR_MASK_BITS, PIECE = 1 << 18, WIDE_BIT = 31, LOOK_BACK = 3 };

typedef struct {
    uint64_t ends, highs; /* CRLF ends at its CR */
} marks;

typedef struct {
    size_t lines; /* at first its own, and then those before it */
    size_t fault;
    int error;
    bool has_returns;
} piece;

static size_t piece_count(size_t size) { return size / PIECE + 1; }

/* There is always a group that has the byte after the text. */
static size_t group_count(size_t size) { return size / GROUP + 1; }

size_t pymr_lines_scratch(size_t size) {
    return piece_count(size) * sizeof(piece) + group_count(size) * sizeof(marks);
}

static piece *pieces_of(const pymr_lines *block) { return block->scratch; }

static marks *marks_of(const pymr_lines *block) {
    return (marks *)(pieces_of(block) + piece_count(block->size));
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* ---- UTF-8 ---- */

/* Whether a byte cannot follow the three before it. It has no branch, so that loops vectorise. */
PYMR_INLINE uint8_t is_misplaced(const uint8_t *at) {
    uint8_t byte = at[0], last = at[-1];
    int is_awaited = (last >= 0xC0) | (at[-2] >= 0xE0) | (at[-3] >= 0xF0);
    int is_overlong = ((byte & 0xFE) == 0xC0) | ((last == 0xE0) & (byte < 0xA0)) |
                      ((last == 0xF0) & (byte < 0x90));
    int is_no_character =
        (byte > 0xF4) | ((last == 0xED) & (byte > 0x9F)) | ((last == 0xF4) & (byte > 0x8F));
    return (uint8_t)((is_awaited ^ ((byte & 0xC0) == 0x80)) | is_overlong | is_no_character);
}

/* The offset of the group's first misplaced byte, or SIZE_MAX. */
PYMR_INLINE size_t fault_in(const uint8_t *group, size_t offset) {
    uint8_t any = 0;
    for (size_t i = 0; i < GROUP; i++)
        any |= is_misplaced(group + i);
    for (size_t i = 0; any; i++)
        if (is_misplaced(group + i))
            return offset + i;
    return SIZE_MAX;
}

/* ---- Marking ---- */

/* Its first group depends on the piece before, so `join` finishes that. */
PYMR_INLINE void mark(const pymr_lines *block, size_t number, pymr_mask_functions masks) {
    size_t first = number * (PIECE / GROUP), lines = 0, fault = SIZE_MAX;
    size_t stop = least(first + PIECE / GROUP, group_count(block->size));
    uint64_t any_returns = 0, last_returns = 0, last_highs = 0;
    marks *all = marks_of(block);
    const char *text = block->text;
    for (size_t group = first; group < stop; group++) {
        const char *bytes = text + group * GROUP;
        uint64_t feeds = masks.equal(bytes, '\n'), returns = masks.equal(bytes, '\r');
        uint64_t highs = masks.high(bytes);
        uint64_t ends = returns | (feeds & ~(returns << 1 | last_returns >> (GROUP - 1)));
        all[group] = (marks){ends, highs};
        lines += (size_t)__builtin_popcountll(ends);
        if ((highs | last_highs >> (GROUP - LOOK_BACK)) && group > first && block->validates)
            fault = least(fault, fault_in((const uint8_t *)bytes, group * GROUP));
        any_returns |= last_returns = returns;
        last_highs = highs;
    }
    pieces_of(block)[number] = (piece){lines, fault, 0, any_returns != 0};
}

PYMR_WITH_MASKS(mark_piece, (const pymr_lines *block, size_t number), mark, block, number)

/* 0, an errno, or -1 if the file has ended. */
static int read_fully(const pymr_lines *block, size_t start, size_t stop) {
    while (start < stop) {
        ssize_t got =
            pread(block->file, block->text + start, stop - start, (off_t)(block->offset + start));
        if (got > 0)
            start += (size_t)got;
        else if (!got || errno != EINTR)
            return got ? errno : -1;
    }
    return 0;
}

static void read_and_mark(void *context, size_t begin, size_t end) {
    const pymr_lines *block = context;
    for (size_t number = begin; number < end; number++) {
        size_t start = number * PIECE, stop = least(start + PIECE, block->size);
        int error = block->file < 0 ? 0 : read_fully(block, start, stop);
        if (error)
            pieces_of(block)[number] = (piece){.error = error};
        else
            mark_piece(block, number);
    }
}

static void join(pymr_lines *block, size_t number) {
    piece *own = &pieces_of(block)[number];
    size_t start = number * PIECE, before = number ? LOOK_BACK : 0;
    uint8_t seam[LOOK_BACK + GROUP] = {0};
    memcpy(seam + LOOK_BACK - before, block->text + start - before, before + GROUP);
    if (block->validates)
        own->fault = least(own->fault, fault_in(seam + LOOK_BACK, start));
    if (seam[LOOK_BACK - 1] == '\r' && seam[LOOK_BACK] == '\n') {
        marks_of(block)[start / GROUP].ends &= ~(uint64_t)1;
        own->lines--;
    }
}

/* ---- Lines ---- */

static uint64_t bits_below(size_t offset) { return ((uint64_t)1 << offset % GROUP) - 1; }

static size_t after_end(const char *text, size_t end) {
    return end + 1 + (text[end] == '\r' && text[end + 1] == '\n');
}

/* The start of the line after the last end below `offset`, and whether it is wide so far. */
static size_t line_start(const pymr_lines *block, size_t offset, bool *is_wide) {
    const marks *all = marks_of(block);
    uint64_t within = bits_below(offset);
    *is_wide = false;
    for (size_t group = offset / GROUP + 1; group--; within = UINT64_MAX) {
        uint64_t ends = all[group].ends & within, highs = all[group].highs & within;
        unsigned last = ends ? GROUP - 1 - (unsigned)__builtin_clzll(ends) : 0;
        *is_wide |= highs >> last != 0;
        if (ends)
            return after_end(block->text, group * GROUP + last);
    }
    return 0;
}

static size_t ends_below(const pymr_lines *block, size_t offset) {
    const marks *all = marks_of(block);
    size_t count = pieces_of(block)[offset / PIECE].lines;
    for (size_t group = offset / PIECE * (PIECE / GROUP); group < offset / GROUP; group++)
        count += (size_t)__builtin_popcountll(all[group].ends);
    return count + (size_t)__builtin_popcountll(all[offset / GROUP].ends & bits_below(offset));
}

pymr_status pymr_find_lines(pymr_lines *block, const pymr_options *options) {
    if (!block || !block->text || !block->scratch || block->size >> WIDE_BIT)
        return PYMR_INVALID;
    size_t size = block->size, fault = SIZE_MAX, lines = 0;
    memset(block->text + size, 0, PYMR_LINES_PADDING);
    block->lines = block->used = 0;
    block->has_returns = block->is_invalid = false;
    pymr_status status = pymr_parallel_for(read_and_mark, block, piece_count(size), options);
    if (status != PYMR_OK)
        return status;
    for (size_t number = 0; number < piece_count(size); number++) {
        piece *each = &pieces_of(block)[number];
        if ((block->error = each->error))
            return PYMR_OK;
        join(block, number);
        fault = least(fault, each->fault);
        block->has_returns |= each->has_returns;
        lines += each->lines;
        each->lines = lines - each->lines;
    }
    /* What is cut short by the end of a block may be completed by the next. */
    block->is_invalid = fault < size + block->is_last;
    size_t stop = size - (size && !block->is_last && block->text[size - 1] == '\r');
    stop = block->is_invalid ? fault : stop;
    bool is_wide;
    block->lines = ends_below(block, stop);
    block->used = line_start(block, stop, &is_wide);
    if (block->is_last && !block->is_invalid && block->used < size) {
        marks_of(block)[size / GROUP].ends |= (uint64_t)1 << size % GROUP;
        block->lines++;
        block->used = size;
    }
    return PYMR_OK;
}

typedef struct {
    const pymr_lines *block;
    uint64_t *spans;
} listing;

PYMR_INLINE void list_piece_body(const pymr_lines *block, size_t number, uint64_t *spans) {
    const piece *own = &pieces_of(block)[number];
    size_t line = own->lines, stop = block->lines;
    if (number + 1 < piece_count(block->size))
        stop = least(stop, own[1].lines);
    if (line >= stop)
        return;
    const marks *all = marks_of(block);
    const char *text = block->text;
    bool was_wide, has_returns = block->has_returns;
    size_t start = line_start(block, number * PIECE, &was_wide);
    uint64_t earlier_highs = was_wide;
    for (size_t group = number * (PIECE / GROUP);; group++) {
        uint64_t highs = all[group].highs;
        for (uint64_t ends = all[group].ends; ends; ends &= ends - 1) {
            size_t end = group * GROUP + (size_t)__builtin_ctzll(ends);
            uint64_t own_bytes = ends ^ (ends - 1);
            uint64_t is_wide = (earlier_highs | (highs & own_bytes)) != 0;
            spans[line] = (uint64_t)start << 32 | is_wide << WIDE_BIT | (end - start);
            if (++line == stop)
                return;
            start = has_returns ? after_end(text, end) : end + 1;
            highs &= ~own_bytes;
            earlier_highs = 0;
        }
        earlier_highs |= highs;
    }
}

PYMR_SPECIALIZE(list_piece, (const pymr_lines *block, size_t number, uint64_t *spans),
                (block, number, spans))

static void list_pieces(void *context, size_t begin, size_t end) {
    const listing *job = context;
    for (size_t number = begin; number < end; number++)
        list_piece(job->block, number, job->spans);
}

pymr_status pymr_list_lines(const pymr_lines *block, uint64_t *spans, const pymr_options *options) {
    if (!block || (block->lines && !spans))
        return PYMR_INVALID;
    return pymr_parallel_for(list_pieces, &(listing){block, spans}, piece_count(block->size),
                             options);
}
