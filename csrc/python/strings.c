/* Replaces string keys with numbers, which the core can group. */
#include "methods.h"

#include "../text/string_table.h"

enum { BATCHES_PER_SIGNAL_CHECK = 256 };

static size_t batch_size(size_t begin, size_t n) {
    return n - begin < PYMR_STRING_BATCH ? n - begin : PYMR_STRING_BATCH;
}

/* False with an exception set. */
static bool number_batch(pymr_string_table *table, const pymr_string *strings, size_t count,
                         uint32_t *numbers) {
    return pymr_number_strings(table, strings, count, numbers) || PyErr_NoMemory();
}

static bool is_interrupted(size_t row) {
    return row % (PYMR_STRING_BATCH * BATCHES_PER_SIGNAL_CHECK) == 0 && PyErr_CheckSignals() < 0;
}

/* False for anything but a str that has a UTF-8 form. */
static bool read_string(PyObject *item, pymr_string *string) {
    Py_ssize_t size;
    if (!PyUnicode_CheckExact(item))
        return false;
    if (!(string->bytes = PyUnicode_AsUTF8AndSize(item, &size))) {
        if (PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
            PyErr_Clear();
        return false;
    }
    string->size = (size_t)size;
    return true;
}

/* `distinct` keeps alive the strings that the table borrows. */
static bool number_items(PyObject *list, size_t n, uint32_t *numbers, pymr_string_table *table,
                         PyObject *distinct) {
    PYMR_LOCK(list);
    PyObject *items[PYMR_STRING_BATCH];
    pymr_string strings[PYMR_STRING_BATCH];
    for (size_t begin = 0; begin < n; begin += PYMR_STRING_BATCH) {
        if (is_interrupted(begin))
            return false;
        size_t count = batch_size(begin, n), known = table->count;
        for (size_t i = 0; i < count; i++) {
            if (!(items[i] = PyList_GetItem(list, (Py_ssize_t)(begin + i))))
                return false;
            __builtin_prefetch(items[i]);
            __builtin_prefetch((char *)items[i] + 56);
        }
        for (size_t i = 0; i < count; i++)
            if (!read_string(items[i], &strings[i]))
                return false;
        if (!number_batch(table, strings, count, numbers + begin))
            return false;
        for (size_t i = 0; known < table->count; i++) {
            if (numbers[begin + i] != known)
                continue;
            if (PyList_Append(distinct, items[i]) < 0)
                return false;
            known++;
        }
    }
    return true;
}

PyObject *pymr_number_strs(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *list;
    Py_buffer numbers;
    if (!PyArg_ParseTuple(args, "O!w*:number_strs", &PyList_Type, &list, &numbers))
        return NULL;
    pymr_string_table table = {0};
    PyObject *distinct = PyList_New(0);
    size_t n = (size_t)numbers.len / sizeof(uint32_t);
    if (distinct && !number_items(list, n, numbers.buf, &table, distinct))
        Py_CLEAR(distinct);
    pymr_string_table_free(&table);
    PyBuffer_Release(&numbers);
    return distinct || PyErr_Occurred() ? distinct : Py_NewRef(Py_None);
}

static PyObject *number_buffer(const char *records, size_t width, size_t n, uint32_t *numbers,
                               pymr_string_table *table) {
    pymr_string strings[PYMR_STRING_BATCH];
    for (size_t begin = 0; begin < n; begin += PYMR_STRING_BATCH) {
        size_t count = batch_size(begin, n);
        for (size_t i = 0; i < count; i++)
            strings[i] = (pymr_string){records + (begin + i) * width, width};
        if (is_interrupted(begin) || !number_batch(table, strings, count, numbers + begin))
            return NULL;
    }
    PyObject *distinct = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(table->count * width));
    for (size_t i = 0; distinct && i < table->count; i++)
        memcpy(PyBytes_AsString(distinct) + i * width, table->strings[i].bytes, width);
    return distinct;
}

PyObject *pymr_number_records(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer records, numbers;
    if (!PyArg_ParseTuple(args, "y*w*:number_records", &records, &numbers))
        return NULL;
    pymr_string_table table = {0};
    size_t n = (size_t)numbers.len / sizeof(uint32_t), width = n ? (size_t)records.len / n : 0;
    PyObject *distinct = number_buffer(records.buf, width, n, numbers.buf, &table);
    pymr_string_table_free(&table);
    PyBuffer_Release(&records);
    PyBuffer_Release(&numbers);
    return distinct;
}
