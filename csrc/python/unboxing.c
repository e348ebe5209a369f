/* From a list of Python's numbers to a flat buffer. */
#include "methods.h"
#include "numpy_scalars.h"

#include <stdint.h>
#include <string.h>

enum { WORD = 8 };

typedef PyObject *(*item_getter)(PyObject *items, Py_ssize_t index);

/* Each of these fills one value, or returns false if the item is of another kind. */

static inline bool store_int(PyObject *item, char *value) {
    if (!PyLong_CheckExact(item))
        return false;
    int overflow;
    int64_t number = PyLong_AsLongLongAndOverflow(item, &overflow);
    if (!overflow)
        memcpy(value, &number, WORD);
    return !overflow;
}

static inline bool store_unsigned(PyObject *item, char *value) {
    if (!PyLong_CheckExact(item))
        return false;
    uint64_t number = PyLong_AsUnsignedLongLong(item);
    if (number == UINT64_MAX && PyErr_Occurred()) {
        PyErr_Clear();
        return false;
    }
    memcpy(value, &number, WORD);
    return true;
}

static inline bool store_float(PyObject *item, char *value) {
    if (!PyFloat_CheckExact(item))
        return false;
    double number = PyFloat_AsDouble(item);
    memcpy(value, &number, WORD);
    return true;
}

static inline bool store_complex(PyObject *item, char *value) {
    if (!PyComplex_CheckExact(item))
        return false;
    double parts[] = {PyComplex_RealAsDouble(item), PyComplex_ImagAsDouble(item)};
    memcpy(value, parts, sizeof parts);
    return true;
}

static inline bool store_bool(PyObject *item, char *value) {
    *value = item == Py_True;
    return PyBool_Check(item);
}

/* With a type, only NumPy scalars of that class are read. */
typedef struct {
    PyObject *type;
    char kind;
    pymr_scalar_reader reader;
} numpy_class;

static inline bool store_scalar(numpy_class *numpy, PyObject *item, char *value) {
    uint64_t word;
    if ((PyObject *)Py_TYPE(item) != numpy->type ||
        !pymr_read_scalar(&numpy->reader, item, numpy->kind, &word))
        return false;
    if (numpy->kind == 'b')
        *value = word != 0;
    else
        memcpy(value, &word, WORD);
    return true;
}

/* With a type, the value is field `index` of a row: a tuple or a list of `width` values. */
typedef struct {
    PyTypeObject *type;
    Py_ssize_t width, index;
} row_field;

typedef bool (*storer)(PyObject *item, char *value);

static inline bool store_item(storer store, numpy_class *numpy, PyObject *item, char *value) {
    return numpy->type ? store_scalar(numpy, item, value) : store(item, value);
}

static inline bool store_field(storer store, numpy_class *numpy, PyObject *row, row_field field,
                               char *value) {
    PYMR_LOCK(row);
    item_getter get = field.type == &PyList_Type ? PyList_GetItem : PyTuple_GetItem;
    return Py_TYPE(row) == field.type && Py_SIZE(row) == field.width &&
           store_item(store, numpy, get(row, field.index), value);
}

/* Inlined, so that each kind gets a loop of its own. */
__attribute__((always_inline)) static inline PyObject *
store_all(storer store, Py_ssize_t width, PyObject *items, Py_ssize_t start, row_field field,
          numpy_class numpy, const Py_buffer *values, const Py_buffer *tags) {
    Py_ssize_t count = tags->len;
    if (values->len / width < count)
        return PyErr_Format(PyExc_ValueError, "values is too short for %zd items", count);
    item_getter get = PyList_Check(items) ? PyList_GetItem : PyTuple_GetItem;
    char *value = values->buf;
    uint8_t *tag = tags->buf;
    for (Py_ssize_t i = 0; i < count; i++, value += width) {
        PyObject *item = get(items, start + i);
        if (!item)
            return NULL;
        if (!(field.type ? store_field(store, &numpy, item, field, value)
                         : store_item(store, &numpy, item, value))) {
            memset(value, 0, (size_t)width);
            tag[i] = PYMR_BAILED;
        }
    }
    return Py_NewRef(Py_None);
}

static PyObject *unbox_buffers(PyObject *items, Py_ssize_t start, int kind, row_field field,
                               PyObject *numpy_type, const Py_buffer *values,
                               const Py_buffer *tags) {
    if (!PyList_Check(items) && !PyTuple_Check(items))
        return PyErr_Format(PyExc_TypeError, "items must be a list or a tuple");
    PYMR_LOCK(items);
    Py_ssize_t length = PyList_Check(items) ? PyList_Size(items) : PyTuple_Size(items);
    if (start < 0 || tags->len > length - start)
        return PyErr_Format(PyExc_IndexError, "cannot read %zd items from index %zd of %zd",
                            tags->len, start, length);
    numpy_class numpy = {numpy_type == Py_None ? NULL : numpy_type, (char)kind, {0}};
    switch (kind) {
    case 'u':
        return store_all(store_unsigned, WORD, items, start, field, numpy, values, tags);
    case 'i':
        return store_all(store_int, WORD, items, start, field, numpy, values, tags);
    case 'f':
        return store_all(store_float, WORD, items, start, field, numpy, values, tags);
    case 'c':
        return store_all(store_complex, 2 * WORD, items, start, field, numpy, values, tags);
    case 'b':
        return store_all(store_bool, 1, items, start, field, numpy, values, tags);
    default:
        return PyErr_Format(PyExc_ValueError, "kind must be 'i', 'u', 'f', 'c' or 'b', not '%c'",
                            kind);
    }
}

static int parse_field(PyObject *argument, void *parsed) {
    row_field *field = parsed;
    return argument == Py_None || PyArg_Parse(argument, "(O!nn)", &PyType_Type, &field->type,
                                              &field->width, &field->index);
}

PyObject *pymr_unbox(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "", "", "", "", "field", "numpy_type", NULL};
    PyObject *items, *numpy_type = Py_None;
    Py_ssize_t start;
    int kind;
    Py_buffer values, tags;
    row_field field = {0};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OnCw*w*|O&O:unbox", names, &items, &start,
                                     &kind, &values, &tags, parse_field, &field, &numpy_type))
        return NULL;
    PyObject *result = unbox_buffers(items, start, kind, field, numpy_type, &values, &tags);
    PyBuffer_Release(&values);
    PyBuffer_Release(&tags);
    return result;
}
