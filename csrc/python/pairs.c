/* Files (key, value) pairs under their keys in a dict: the inner loop of map_reduce. */
#include "methods.h"

#include <stdbool.h>
#include <string.h>

enum { SIGNAL_PERIOD = 4096, PAIRS_BETWEEN_SHORTENINGS = 1 << 20 };

/* So many of an item's pairs can be taken back. The rest go in a table of their own till it ends.
 */
enum { FEW_CHANGES = 256, MOST_CHANGES = 1 << 16 };

typedef struct {
    PyObject *key, *before;
} change;

typedef struct {
    PyObject *table, *one_nan, *one, *shorten;
    bool adds, merges, is_one_item;
    change *changes;
    size_t changed, room;
} filing;

static int undo(PyObject *table, change last) {
    if (!last.before)
        return PyDict_DelItem(table, last.key);
    if (PyLong_CheckExact(last.before))
        return PyDict_SetItem(table, last.key, last.before);
    return PySequence_DelItem(last.before, -1);
}

/* Once `changes` is full. */
static int make_room(filing *how) {
    if (how->room == MOST_CHANGES) {
        how->room = SIZE_MAX;
        return (how->table = PyDict_New()) ? 0 : -1;
    }
    change *more = PyMem_Malloc(MOST_CHANGES * sizeof *more);
    if (!more)
        return PyErr_NoMemory(), -1;
    how->changes = memcpy(more, how->changes, how->changed * sizeof *more);
    how->room = MOST_CHANGES;
    return 0;
}

static int add_to_list(filing *how, PyObject *key, PyObject *slot, PyObject *value) {
    if (!slot || PyLong_CheckExact(slot)) {
        PyObject *list = slot ? Py_BuildValue("[O]", slot) : PyList_New(0);
        int failed = !list || PyDict_SetItem(how->table, key, list);
        Py_XDECREF(list);
        if (failed)
            return -1;
        slot = list;
    }
    if (how->merges && PyList_CheckExact(value))
        return PyList_SetSlice(slot, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, value);
    return PyList_Append(slot, value);
}

static int add_to_slot(filing *how, PyObject *key, PyObject *slot, PyObject *value) {
    if (!how->adds || !PyLong_CheckExact(value) || (slot && !PyLong_CheckExact(slot)))
        return add_to_list(how, key, slot, value);
    PyObject *total = slot ? PyNumber_Add(slot, value) : Py_NewRef(value);
    int failed = !total || PyDict_SetItem(how->table, key, total);
    Py_XDECREF(total);
    return -failed;
}

static int file_value(filing *how, PyObject *key, PyObject *value) {
    if (how->is_one_item && how->changed == how->room && make_room(how))
        return -1;
    PyObject *slot = Py_XNewRef(PyDict_GetItemWithError(how->table, key));
    int failed = !slot && PyErr_Occurred() ? -1 : add_to_slot(how, key, slot, value);
    if (failed || !how->is_one_item || how->changed == MOST_CHANGES)
        Py_XDECREF(slot);
    else
        how->changes[how->changed++] = (change){Py_NewRef(key), slot};
    return failed;
}

/* A new reference to the key, or to what stands for it if it differs from itself. */
static PyObject *findable(filing *how, PyObject *key) {
    /* Every kind of NaN or NaT can be added. */
    if (PyUnicode_CheckExact(key) || PyLong_CheckExact(key) || PyTuple_CheckExact(key) ||
        !PyType_GetSlot(Py_TYPE(key), Py_nb_add))
        return Py_NewRef(key);
    PyObject *comparison = PyObject_RichCompare(key, key, Py_NE);
    bool differs = comparison && PyObject_IsTrue(comparison) == 1;
    Py_XDECREF(comparison);
    PyErr_Clear();
    return differs ? PyObject_CallFunctionObjArgs(how->one_nan, key, NULL) : Py_NewRef(key);
}

static int file_pair(filing *how, PyObject *pair) {
    PYMR_LOCK(pair);
    bool is_tuple = PyTuple_CheckExact(pair) || PyTuple_Check(pair);
    if (!(is_tuple || PyList_Check(pair)) || Py_SIZE(pair) != 2) {
        PyErr_Format(PyExc_TypeError, "the mapper must yield (key, value) pairs, not %.80R", pair);
        return -1;
    }
    PyObject *(*get)(PyObject *, Py_ssize_t) = is_tuple ? PyTuple_GetItem : PyList_GetItem;
    PyObject *key = Py_NewRef(get(pair, 0)), *value = Py_NewRef(how->one ? how->one : get(pair, 1));
    PyObject *found = findable(how, key);
    int failed = found ? file_value(how, found, value) : -1;
    Py_XDECREF(found);
    Py_DECREF(key);
    Py_DECREF(value);
    return failed;
}

/* Takes back the item's pairs if it has failed, and else merges in those that were set aside.
 * False in the first case. */
static bool settle(filing *how, PyObject *table) {
    PyObject *aside = how->table, *key, *value, *error[3];
    filing merging = {.table = table, .adds = true, .merges = true};
    for (Py_ssize_t at = 0;
         aside != table && !PyErr_Occurred() && PyDict_Next(aside, &at, &key, &value);)
        file_value(&merging, key, value);
    if (aside != table)
        Py_XDECREF(aside);
    bool has_failed = PyErr_Occurred();
    if (has_failed)
        PyErr_Fetch(&error[0], &error[1], &error[2]);
    while (how->changed) {
        change last = how->changes[--how->changed];
        if (has_failed && undo(table, last))
            PyErr_Clear();
        Py_DECREF(last.key);
        Py_XDECREF(last.before);
    }
    if (has_failed)
        PyErr_Restore(error[0], error[1], error[2]);
    if (how->room > FEW_CHANGES)
        PyMem_Free(how->changes);
    return !has_failed;
}

/* A mapper mostly returns a short tuple or list, which is quicker to index than to iterate. */
static Py_ssize_t file_short(filing *how, PyObject *pairs) {
    PYMR_LOCK(pairs);
    PyObject *(*get)(PyObject *, Py_ssize_t) =
        PyTuple_CheckExact(pairs) ? PyTuple_GetItem : PyList_GetItem;
    Py_ssize_t count = 0;
    for (int failed = 0; !failed && count < Py_SIZE(pairs); count++) {
        PyObject *pair = Py_NewRef(get(pairs, count));
        failed = file_pair(how, pair);
        Py_DECREF(pair);
    }
    return count;
}

static Py_ssize_t file_iterable(filing *how, PyObject *pairs) {
    PyObject *items = PyDict_Check(pairs) ? PyDict_Items(pairs) : Py_NewRef(pairs);
    PyObject *iterator = items ? PyObject_GetIter(items) : NULL;
    Py_XDECREF(items);
    Py_ssize_t count = 0, due = PAIRS_BETWEEN_SHORTENINGS;
    for (PyObject *pair; iterator && (pair = PyIter_Next(iterator));) {
        int failed = file_pair(how, pair) || (++count % SIGNAL_PERIOD == 0 && PyErr_CheckSignals());
        Py_DECREF(pair);
        if (!failed && count == due && how->is_one_item) {
            failed = !pymr_succeeded(PyObject_CallFunctionObjArgs(how->shorten, how->table, NULL));
            due += PAIRS_BETWEEN_SHORTENINGS + 4 * PyDict_Size(how->table);
        }
        if (failed)
            break;
    }
    Py_XDECREF(iterator);
    return count;
}

/* `state` has the bytes of a `filing`, and then the objects that it refers to. */
static PyObject *file_pairs(PyObject *state, PyObject *pairs) {
    if (pairs == Py_None)
        return PyErr_Format(PyExc_TypeError,
                            "the mapper must yield (key, value) pairs, but returned None");
    change few[FEW_CHANGES];
    filing how;
    memcpy(&how, PyBytes_AsString(PyTuple_GetItem(state, 0)), sizeof how);
    PyObject *table = how.table;
    how.changes = few;
    bool is_short =
        (PyTuple_CheckExact(pairs) || PyList_CheckExact(pairs)) && Py_SIZE(pairs) < SIGNAL_PERIOD;
    Py_ssize_t count = is_short ? file_short(&how, pairs) : file_iterable(&how, pairs);
    return settle(&how, table) ? PyLong_FromSsize_t(count) : NULL;
}

PyObject *pymr_pair_filer(PyObject *module, PyObject *args) {
    (void)module;
    static PyMethodDef definition = {"file_pairs", file_pairs, METH_O, NULL};
    PyObject *table, *one_nan, *shorten = Py_None;
    int mode;
    if (!PyArg_ParseTuple(args, "O!OC|O", &PyDict_Type, &table, &one_nan, &mode, &shorten))
        return NULL;
    PyObject *one = PyLong_FromLong(1);
    filing how = {.room = FEW_CHANGES,
                  .table = table,
                  .one_nan = one_nan,
                  .one = mode == 'c' ? one : NULL,
                  .shorten = shorten,
                  .adds = mode != 'a',
                  .merges = mode == 'm',
                  .is_one_item = shorten != Py_None};
    PyObject *state = Py_BuildValue("y#OOON", (const char *)&how, (Py_ssize_t)sizeof how, table,
                                    one_nan, shorten, one);
    PyObject *filer = state ? PyCFunction_NewEx(&definition, state, NULL) : NULL;
    Py_XDECREF(state);
    return filer;
}
