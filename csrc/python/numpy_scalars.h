/* Reads NumPy's scalars, which hold their value at a fixed place, without NumPy's headers. */
#ifndef PYMR_NUMPY_SCALARS_H
#define PYMR_NUMPY_SCALARS_H

#include "methods.h"

#include <stdint.h>
#include <string.h>

enum { PYMR_MOST_SCALAR_BYTES = 64 };

/* For one class. It starts zeroed, and learns from the first scalar that it reads. */
typedef struct {
    char kind; /* 'b', 'i', 'u', 'f', or '-' for none of them */
    uint8_t size, offset;
} pymr_scalar_reader;

static inline pymr_scalar_reader pymr_learn_scalar(PyObject *scalar) {
    pymr_scalar_reader reader = {'-', 0, 0};
    Py_buffer view;
    if (PyObject_GetBuffer(scalar, &view, PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return reader;
    }
    uintptr_t offset = (uintptr_t)view.buf - (uintptr_t)scalar;
    char format = view.format && view.format[0] && !view.format[1] ? view.format[0] : '-';
    if (offset < PYMR_MOST_SCALAR_BYTES && view.ndim == 0) {
        reader = (pymr_scalar_reader){'-', (uint8_t)view.len, (uint8_t)offset};
        static const char *const formats[] = {"?", "bhilq", "BHILQ", "fd"};
        for (int i = 0; i < 4; i++)
            if (strchr(formats[i], format))
                reader.kind = "biuf"[i];
    }
    PyBuffer_Release(&view);
    return reader;
}

/* Widens it to a word of that kind, or gives false if it is not one. */
static inline bool pymr_read_scalar(pymr_scalar_reader *reader, PyObject *scalar, char kind,
                                    uint64_t *word) {
    if (!reader->kind)
        *reader = pymr_learn_scalar(scalar);
    if (reader->kind == '-')
        return false;
    const void *value = (const char *)scalar + reader->offset;
    if (reader->kind == 'f') {
        double number = reader->size == 4 ? *(const float *)value : *(const double *)value;
        memcpy(word, &number, sizeof number);
        return kind == 'f';
    }
    *word = reader->size == 8   ? *(const uint64_t *)value
            : reader->size == 4 ? *(const uint32_t *)value
            : reader->size == 2 ? *(const uint16_t *)value
                                : *(const uint8_t *)value;
    if (reader->kind == 'i') {
        uint64_t sign = (uint64_t)1 << (8 * reader->size - 1);
        *word = (*word ^ sign) - sign;
    }
    bool are_integers = reader->kind != 'b' && (kind == 'i' || kind == 'u');
    return reader->kind == kind || (are_integers && !(*word >> 63));
}

#endif
