/* Gives the Python values that a codebook's codes stand for. */
#include "entries.h"

#include "../columns/codebook.h"

enum { SIGNAL_PERIOD = 1 << 14, CODES_AHEAD = 24 };

PyObject *pymr_decode_all(PyObject *Py_UNUSED(module), PyObject *address) {
    const pymr_codebook *book = PyLong_AsVoidPtr(address);
    PyObject *values = book ? PyList_New((Py_ssize_t)book->count) : NULL;
    if (!values)
        return NULL;
    pymr_reader read = {0};
    if (book->count > PYMR_SHARED_TEXTS / 16)
        read.recent = PyMem_Calloc(PYMR_SHARED_TEXTS, sizeof *read.recent);
    int was_collecting = PyGC_Disable();
    const uint64_t *next = book->words;
    for (size_t code = 0; values && code < book->count; code++) {
        read.at = (const char *)(next + 1);
        next += pymr_coded_words(((const pymr_coded *)next)->size);
        PyObject *value = pymr_unpack(&read);
        if (!value || PyList_SetItem(values, (Py_ssize_t)code, value) < 0 ||
            (code % SIGNAL_PERIOD == 0 && PyErr_CheckSignals()))
            Py_CLEAR(values);
    }
    if (was_collecting)
        PyGC_Enable();
    PyMem_Free(read.recent);
    return values;
}

static bool fill(PyObject *list, PyObject *const *objects, const uint32_t *codes, Py_ssize_t count,
                 Py_ssize_t left) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (i + CODES_AHEAD < left)
            __builtin_prefetch(objects[codes[i + CODES_AHEAD]], 1);
        if (PyList_SetItem(list, i, Py_NewRef(objects[codes[i]])) < 0)
            return false;
    }
    return true;
}

PyObject *pymr_decode_runs(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *decoded;
    Py_buffer codes, offsets;
    if (!PyArg_ParseTuple(args, "O!y*y*", &PyList_Type, &decoded, &codes, &offsets))
        return NULL;
    const Py_ssize_t *bounds = offsets.buf, count = offsets.len / (Py_ssize_t)sizeof *bounds - 1;
    PyObject **objects = PyMem_Calloc((size_t)PyList_Size(decoded) + 1, sizeof *objects);
    PyObject *lists = objects ? PyList_New(count) : PyErr_NoMemory();
    for (Py_ssize_t i = 0; lists && i < PyList_Size(decoded); i++)
        objects[i] = PyList_GetItem(decoded, i);
    /* New lists set off a collection, which is far quicker while they are empty. It is put off
     * till the last, since each would visit the earlier ones again. */
    int was_collecting = PyGC_Disable();
    for (Py_ssize_t i = 0; lists && i < count; i++) {
        if (was_collecting && i == count - 1)
            PyGC_Enable();
        PyObject *list = PyList_New(bounds[i + 1] - bounds[i]);
        if (!list || PyList_SetItem(lists, i, list) < 0)
            Py_CLEAR(lists);
    }
    if (was_collecting)
        PyGC_Enable();
    for (Py_ssize_t i = 0; lists && i < count; i++) {
        const uint32_t *run = (const uint32_t *)codes.buf + bounds[i];
        if (PyErr_CheckSignals() || !fill(PyList_GetItem(lists, i), objects, run,
                                          bounds[i + 1] - bounds[i], bounds[count] - bounds[i]))
            Py_CLEAR(lists);
    }
    PyMem_Free(objects);
    PyBuffer_Release(&codes);
    PyBuffer_Release(&offsets);
    return lists;
}
