/* The Arena class: what it owns, its symbols, and its memo of copies. */
#include "arena.h"

#include <stdlib.h>
#include <structmember.h>

#include "../hash.h"

enum { FIRST_CELLS = 64, OBJECTS_AHEAD = 32 };

typedef struct pymr_pointer_cell cell;

/* ---- Tables of pointers ---- */

static inline size_t home_of(const pymr_pointer_table *table, uint64_t key) {
    return (size_t)(pymr_hash_word(key) >> 32) & table->mask;
}

static inline void place(pymr_pointer_table *table, cell added) {
    size_t at = home_of(table, added.key);
    while (table->cells[at].pointer)
        at = (at + 1) & table->mask;
    table->cells[at] = added;
    table->count++;
}

static bool reserve(pymr_pointer_table *table, size_t more) {
    if (2 * (table->count + more) <= table->mask)
        return true;
    size_t size = table->cells ? 4 * (table->mask + 1) : FIRST_CELLS;
    while (size <= 2 * (table->count + more))
        size *= 2;
    pymr_pointer_table grown = {calloc(size, sizeof(cell)), size - 1, 0};
    if (!grown.cells)
        return PyErr_NoMemory();
    for (size_t at = 0; grown.count < table->count; at++)
        if (table->cells[at].pointer)
            place(&grown, table->cells[at]);
    free(table->cells);
    *table = grown;
    return true;
}

/* Later cells of its run are placed again. */
static void withdraw(pymr_pointer_table *table, cell removed) {
    size_t at = home_of(table, removed.key);
    while (table->cells[at].pointer != removed.pointer)
        at = (at + 1) & table->mask;
    for (; table->cells[at].pointer; at = (at + 1) & table->mask) {
        cell moved = table->cells[at];
        table->cells[at].pointer = NULL;
        table->count--;
        if (moved.pointer != removed.pointer)
            place(table, moved);
    }
}

/* ---- Symbols ---- */

bool pymr_arena_hold(pymr_arena *arena, PyObject *object) {
    if (!pymr_vector_reserve(&arena->held, 1, sizeof object))
        return PyErr_NoMemory();
    ((PyObject **)arena->held.items)[arena->held.count++] = Py_NewRef(object);
    return true;
}

void *pymr_arena_recall(const pymr_arena *arena, PyObject *object) {
    const pymr_pointer_table *table = &arena->remembered;
    for (size_t at = home_of(table, (uintptr_t)object); table->count && table->cells[at].pointer;
         at = (at + 1) & table->mask)
        if (table->cells[at].key == (uintptr_t)object)
            return table->cells[at].pointer;
    return arena->parent ? pymr_arena_recall(arena->parent, object) : NULL;
}

bool pymr_arena_remember(pymr_arena *arena, PyObject *object, void *form) {
    if (!reserve(&arena->remembered, 1) || !pymr_arena_hold(arena, object))
        return false;
    place(&arena->remembered, (cell){(uintptr_t)object, form});
    return true;
}

const pymr_symbol *pymr_arena_symbol(pymr_arena *arena, PyObject *object) {
    pymr_symbol *symbol = pymr_arena_recall(arena, object);
    if (symbol)
        return symbol;
    int64_t hash = PyObject_Hash(object);
    if (hash == -1 || !(symbol = pymr_take(arena->heap, sizeof *symbol)))
        return NULL;
    *symbol = (pymr_symbol){object, hash};
    return pymr_arena_remember(arena, object, symbol) ? symbol : NULL;
}

/* ---- Copies ---- */

static pymr_object *look_up(const pymr_pointer_table *memo, PyObject *object,
                            const pymr_class *type) {
    if (!memo->count)
        return NULL;
    pymr_object *copy;
    for (size_t at = home_of(memo, (uintptr_t)object); (copy = memo->cells[at].pointer);
         at = (at + 1) & memo->mask)
        if (memo->cells[at].key == (uintptr_t)object && copy->type == type)
            return copy;
    return NULL;
}

/* The memo catches up only when a search fails, so data that shares nothing never pays for it. */
static bool recall(pymr_arena *arena, PyObject *object, const pymr_class *type,
                   pymr_object **copy) {
    if (arena->parent && !recall(arena->parent, object, type, copy))
        return false;
    if (*copy || (*copy = look_up(&arena->memo, object, type)))
        return true;
    if (!reserve(&arena->memo, arena->copies.count - arena->memoised))
        return false;
    while (arena->memoised < arena->copies.count) {
        pymr_object *met = ((pymr_object **)arena->copies.items)[arena->memoised++];
        place(&arena->memo, (cell){(uintptr_t)met->origin, met});
        if (met->origin == object && met->type == type)
            *copy = met;
    }
    return true;
}

pymr_object *pymr_arena_copy_of(pymr_arena *arena, PyObject *object, const pymr_class *type) {
    pymr_object *copy = NULL;
    /* A copy holds its origin, so an object with one reference has none. */
    if (Py_REFCNT(object) > 1 && (!recall(arena, object, type, &copy) || copy))
        return copy;
    if (!pymr_vector_reserve(&arena->copies, 1, sizeof copy))
        return (pymr_object *)PyErr_NoMemory();
    if ((copy = pymr_new_copy(arena->heap, type, object))) {
        Py_INCREF(object);
        ((pymr_object **)arena->copies.items)[arena->copies.count++] = copy;
    }
    return copy;
}

void pymr_arena_forget(pymr_arena *arena, size_t count) {
    while (arena->copies.count > count) {
        pymr_object *copy = ((pymr_object **)arena->copies.items)[--arena->copies.count];
        if (arena->memoised > arena->copies.count) {
            withdraw(&arena->memo, (cell){(uintptr_t)copy->origin, copy});
            arena->memoised--;
        }
        Py_DECREF((PyObject *)copy->origin);
    }
}

/* ---- The class ---- */

/* It reads no description, since those may be gone. */
static void arena_free(PyObject *self) {
    pymr_arena *arena = (pymr_arena *)self;
    arena->memoised = 0;
    pymr_arena_forget(arena, 0);
    PyObject **held = arena->held.items;
    for (size_t i = 0; i < arena->held.count; i++) {
        if (i + OBJECTS_AHEAD < arena->held.count)
            __builtin_prefetch(held[i + OBJECTS_AHEAD], 1);
        Py_DECREF(held[i]);
    }
    if (arena->heap)
        (arena->parent ? pymr_heap_close : pymr_heap_destroy)(arena->heap);
    pymr_heaps_trim();
    void *arrays[] = {arena->classes,      arena->readers,    arena->held.items,
                      arena->copies.items, arena->memo.cells, arena->remembered.cells};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    Py_XDECREF(arena->constants);
    Py_XDECREF(arena->arrays);
    Py_XDECREF((PyObject *)arena->parent);
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF((PyObject *)type);
}

static PyObject *arena_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"constants", "parent", NULL};
    PyObject *constants, *parent = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!|O:Arena", names, &PyTuple_Type, &constants,
                                     &parent))
        return NULL;
    if (parent != Py_None && Py_TYPE(parent) != type)
        return PyErr_Format(PyExc_TypeError, "parent must be an Arena or None");
    pymr_arena *arena = (pymr_arena *)PyType_GenericAlloc(type, 0);
    if (!arena)
        return NULL;
    Py_ssize_t count = PyTuple_Size(constants);
    arena->constants = Py_NewRef(constants);
    arena->parent = parent == Py_None ? NULL : (pymr_arena *)Py_NewRef(parent);
    arena->classes = calloc((size_t)count + 1, sizeof *arena->classes);
    arena->readers = calloc((size_t)count + 1, sizeof *arena->readers);
    /* One with no parent may live long, and should not sit on the memory that others warmed. */
    arena->heap = arena->parent ? pymr_heap_open() : pymr_heap_create();
    arena->arrays = PyList_New(0);
    if (!arena->arrays || !arena->classes || !arena->readers || !arena->heap) {
        Py_DECREF((PyObject *)arena);
        return PyErr_NoMemory();
    }
    arena->heap->limit = SIZE_MAX / 2;
    for (Py_ssize_t i = 0; i < count; i++)
        arena->classes[i] = PyTuple_GetItem(constants, i);
    return (PyObject *)arena;
}

static PyObject *arena_has_copy(PyObject *self, PyObject *object) {
    const pymr_vector *copies = &((pymr_arena *)self)->copies;
    for (size_t i = 0; i < copies->count; i++)
        if (((pymr_object **)copies->items)[i]->origin == object)
            return Py_NewRef(Py_True);
    return Py_NewRef(Py_False);
}

static PyObject *arena_held(PyObject *self, PyObject *classes) {
    const pymr_vector *held = &((pymr_arena *)self)->held;
    Py_ssize_t count = PyTuple_Size(classes);
    PyObject *found = count < 0 ? NULL : PyList_New(0);
    for (Py_ssize_t number = 0; found && number < count; number++) {
        PyObject *kind = PyTuple_GetItem(classes, number);
        for (size_t i = 0; found && i < held->count; i++) {
            PyObject *object = ((PyObject **)held->items)[i];
            if ((PyObject *)Py_TYPE(object) == kind && PyList_Append(found, object) < 0)
                Py_CLEAR(found);
        }
    }
    return found;
}

static PyObject *arena_symbol(PyObject *self, PyObject *object) {
    const pymr_symbol *symbol = pymr_arena_symbol((pymr_arena *)self, object);
    return symbol             ? PyLong_FromSize_t((uintptr_t)symbol)
           : PyErr_Occurred() ? NULL
                              : PyErr_NoMemory();
}

static PyObject *arena_text(PyObject *self, PyObject *object) {
    if (!PyUnicode_CheckExact(object) && !PyBytes_CheckExact(object))
        return PyErr_Format(PyExc_TypeError, "text must be a str or bytes");
    const pymr_buffer *buffer = pymr_arena_text((pymr_arena *)self, object);
    if (!buffer)
        return PyErr_Occurred() ? NULL : PyErr_NoMemory();
    return Py_BuildValue("KK", (unsigned long long)(uintptr_t)buffer,
                         (unsigned long long)buffer->whole);
}

int pymr_add_arena(PyObject *module) {
    static PyMethodDef methods[] = {
        {"copy", pymr_arena_copy, METH_VARARGS, "Copy items as a slot lays them out."},
        {"symbol", arena_symbol, METH_O, "The address of an object's symbol."},
        {"has_copy", arena_has_copy, METH_O, "Whether it has copied that very object."},
        {"held", arena_held, METH_O, "The objects of those classes that it only passes on."},
        {"text", arena_text, METH_O, "The two words of a view of a str or bytes."},
        {0},
    };
    static PyMemberDef members[] = {
        {"checksum", T_ULONGLONG, offsetof(pymr_arena, checksum), READONLY, NULL},
        {"arrays", T_OBJECT_EX, offsetof(pymr_arena, arrays), READONLY, NULL},
        {"values_copied", T_ULONGLONG, offsetof(pymr_arena, values_copied), READONLY, NULL},
        {"objects_copied", T_PYSSIZET, offsetof(pymr_arena, copies.count), READONLY, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, __extension__(void *) arena_new},
        {Py_tp_dealloc, __extension__(void *) arena_free},
        {Py_tp_methods, methods},
        {Py_tp_members, members},
        {0},
    };
    static PyType_Spec spec = {"pymr._native._lists.Arena", sizeof(pymr_arena), .slots = slots};
    PyObject *type = PyType_FromSpec(&spec);
    int status = type ? PyModule_AddObjectRef(module, "Arena", type) : -1;
    Py_XDECREF(type);
    return status;
}
