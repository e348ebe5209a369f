/* Read-only copies of Python objects, for compiled code. _lists.pyi has the contract. */
#ifndef PYMR_ARENA_H
#define PYMR_ARENA_H

#include "numpy_scalars.h"

#include "../runtime/tables.h"

enum { PYMR_RECENT_TEXTS = 128 };

/* An open-addressed table of pointers, several of which may have one key. */
typedef struct {
    struct pymr_pointer_cell {
        uint64_t key;
        void *pointer;
    } *cells;
    size_t mask, count;
} pymr_pointer_table;

typedef struct pymr_arena {
    PyObject ob_base;
    PyObject *constants;
    PyObject *arrays; /* a list of those that are read where they lie */
    struct pymr_arena *parent;
    PyObject **classes; /* the constants, as an array */
    pymr_scalar_reader *readers;
    pymr_heap *heap;
    pymr_vector held;   /* PyObject *: symbols, text and opaque objects */
    pymr_vector copies; /* pymr_object *, which each hold their origin */
    size_t memoised;    /* how many of those the memo has met */
    pymr_pointer_table memo, remembered;
    const pymr_buffer *recent[PYMR_RECENT_TEXTS]; /* by the address of their origin */
    unsigned long long checksum, values_copied;
    bool is_copying;
} pymr_arena;

/* Where one of these fails with no exception set, the object does not fit. */

bool pymr_arena_hold(pymr_arena *arena, PyObject *object);
/* What this arena or a parent has made of a held object that has only one form, or NULL. */
void *pymr_arena_recall(const pymr_arena *arena, PyObject *object);
bool pymr_arena_remember(pymr_arena *arena, PyObject *object, void *form);
const pymr_symbol *pymr_arena_symbol(pymr_arena *arena, PyObject *object);
/* Of an exact str or bytes. */
const pymr_buffer *pymr_arena_text(pymr_arena *arena, PyObject *text);
/* The object's copy. A new one is empty, and is appended to `copies`. */
pymr_object *pymr_arena_copy_of(pymr_arena *arena, PyObject *object, const pymr_class *type);
/* Drops all but the first `count` copies. */
void pymr_arena_forget(pymr_arena *arena, size_t count);

PyObject *pymr_arena_copy(PyObject *arena, PyObject *args);

#endif
