/* Makes the strings that spans stand for. runtime/str.h says what a span is. */
#include "methods.h"

#include "../runtime/str.h"

static PyObject *text_at(const Py_buffer *data, int64_t span, bool is_bytes, PyObject *null) {
    if (span < 0)
        return Py_NewRef(null);
    Py_ssize_t start = span >> 32, size = span & (int64_t)PYMR_LONGEST_STR;
    if (start + size > data->len)
        return PyErr_Format(PyExc_ValueError, "a span is beyond its buffer");
    const char *bytes = (const char *)data->buf + start;
    if (is_bytes)
        return PyBytes_FromStringAndSize(bytes, size);
    /* For ASCII it gives the same, and is little more than a copy. */
    return (uint64_t)span & PYMR_WIDE ? PyUnicode_DecodeUTF8(bytes, size, "surrogatepass")
                                      : PyUnicode_DecodeLatin1(bytes, size, NULL);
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
