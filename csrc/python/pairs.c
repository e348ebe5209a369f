/* Files (key, value) pairs under their keys in a dict: the inner loop of map_reduce. */
#include "methods.h"

#include <stdbool.h>

typedef struct {
    PyObject *table, *one_nan, *one;
    bool adds, merges;
} filing;

static int add_to_list(const filing *how, PyObject *key, PyObject *slot, PyObject *value) {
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

static int file_value(const filing *how, PyObject *key, PyObject *value) {
    PyObject *slot = PyDict_GetItemWithError(how->table, key);
    if (!slot && PyErr_Occurred())
        return -1;
    if (!how->adds || !PyLong_CheckExact(value) || (slot && !PyLong_CheckExact(slot)))
        return add_to_list(how, key, slot, value);
    PyObject *total = slot ? PyNumber_Add(slot, value) : Py_NewRef(value);
    int failed = !total || PyDict_SetItem(how->table, key, total);
    Py_XDECREF(total);
    return -failed;
}

/* A new reference to the key, or to what stands for it if it differs from itself. */
static PyObject *findable(const filing *how, PyObject *key) {
    if (PyUnicode_CheckExact(key) || PyLong_CheckExact(key) || PyTuple_CheckExact(key))
        return Py_NewRef(key);
    PyObject *comparison = PyObject_RichCompare(key, key, Py_NE);
    bool differs = comparison && PyObject_IsTrue(comparison) == 1;
    Py_XDECREF(comparison);
    PyErr_Clear();
    return differs ? PyObject_CallFunctionObjArgs(how->one_nan, key, NULL) : Py_NewRef(key);
}

static int file_pair(const filing *how, PyObject *pair) {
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

PyObject *pymr_file_pairs(PyObject *module, PyObject *args) {
    (void)module;
    filing how;
    PyObject *pairs;
    int mode;
    if (!PyArg_ParseTuple(args, "O!OCO", &PyDict_Type, &how.table, &how.one_nan, &mode, &pairs))
        return NULL;
    if (pairs == Py_None)
        return PyErr_Format(PyExc_TypeError,
                            "the mapper must yield (key, value) pairs, but returned None");
    PyObject *items = PyDict_Check(pairs) ? PyDict_Items(pairs) : Py_NewRef(pairs);
    PyObject *iterator = items ? PyObject_GetIter(items) : NULL;
    Py_XDECREF(items);
    if (!iterator)
        return NULL;
    how.adds = mode != 'a';
    how.merges = mode == 'm';
    how.one = mode == 'c' ? PyLong_FromLong(1) : NULL;
    Py_ssize_t count = 0;
    for (PyObject *pair; (pair = PyIter_Next(iterator)); count++) {
        int failed = file_pair(&how, pair) || (count % 4096 == 4095 && PyErr_CheckSignals());
        Py_DECREF(pair);
        if (failed)
            break;
    }
    Py_DECREF(iterator);
    Py_XDECREF(how.one);
    return PyErr_Occurred() ? NULL : PyLong_FromSsize_t(count);
}
