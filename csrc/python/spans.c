/* Makes the str or bytes that a span stands for. runtime/str.h says what a span is. */
#include "methods.h"

#include "../runtime/str.h"

enum { BLANK_SIZE = 512 };

/* The stable interface makes an ASCII str without scanning it only as a slice of another. So a
 * slice of this one is made, and overwritten before anything else has seen it. */
static PyObject *blank;
static ptrdiff_t bytes_offset;

int pymr_make_blank(PyObject *Py_UNUSED(module)) {
    static const char zeros[BLANK_SIZE];
    const char *bytes = NULL;
    if (!blank && (blank = PyUnicode_FromStringAndSize(zeros, BLANK_SIZE)) &&
        (bytes = PyUnicode_AsUTF8AndSize(blank, NULL)))
        bytes_offset = bytes - (const char *)blank;
    if (bytes && (bytes_offset <= 0 || bytes_offset > BLANK_SIZE))
        PyErr_SetString(PyExc_ImportError, "this Python's str is not what pymr expects");
    return PyErr_Occurred() ? -1 : 0;
}

PyObject *pymr_new_text(const char *bytes, uint64_t span, bool is_bytes) {
    Py_ssize_t size = (Py_ssize_t)(span & PYMR_LONGEST_STR);
    if (is_bytes)
        return PyBytes_FromStringAndSize(bytes, size);
    /* Python shares the shortest. */
    if (span & PYMR_WIDE || size < 2 || size >= BLANK_SIZE)
        return PyUnicode_DecodeUTF8(bytes, size, "surrogatepass");
    PyObject *text = PyUnicode_Substring(blank, 0, size);
    if (text)
        memcpy((char *)text + bytes_offset, bytes, (size_t)size);
    return text;
}

static PyObject *text_at(const Py_buffer *data, int64_t span, bool is_bytes, PyObject *null) {
    if (span < 0)
        return Py_NewRef(null);
    Py_ssize_t start = span >> 32, size = span & (int64_t)PYMR_LONGEST_STR;
    if (start + size > data->len)
        return PyErr_Format(PyExc_ValueError, "a span is beyond its buffer");
    return pymr_new_text((const char *)data->buf + start, (uint64_t)span, is_bytes);
}

PyObject *pymr_texts_at(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer data, spans;
    int is_bytes;
    PyObject *null;
    if (!PyArg_ParseTuple(args, "y*y*pO:texts_at", &data, &spans, &is_bytes, &null))
        return NULL;
    Py_ssize_t count = spans.len / PYMR_WORD;
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *text = text_at(&data, ((const int64_t *)spans.buf)[i], is_bytes, null);
        if (!text || PyList_SetItem(list, i, text) < 0)
            Py_CLEAR(list);
    }
    PyBuffer_Release(&data);
    PyBuffer_Release(&spans);
    return list;
}
