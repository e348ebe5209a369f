/* Reads and makes NumPy's arrays through the stable ABI of NumPy 2, without its headers. */
#ifndef PYMR_NDARRAYS_H
#define PYMR_NDARRAYS_H

#include "methods.h"

#include "../runtime/kept.h"

enum { PYMR_MOST_DIMENSIONS = 64 };

/* How PyArray_Descr starts. */
typedef struct {
    PyObject ob_base;
    PyObject *element_class;
    char kind, code, byte_order, unused;
    int number;
    uint64_t flags;
    Py_ssize_t item_size, alignment;
    PyObject *metadata;
} pymr_dtype;

/* How PyArrayObject starts. */
typedef struct {
    PyObject ob_base;
    char *data;
    int ndim;
    Py_ssize_t *sizes, *strides;
    PyObject *base;
    pymr_dtype *dtype;
    int flags;
} pymr_ndarray;

/* The object, if it is exactly an ndarray of such elements, aligned and in this machine's order. */
const pymr_ndarray *pymr_readable_array(PyObject *object, PyObject *element_class, int ndim);

/* An array that owns the storage's bytes. Without a geometry it has one dimension. */
PyObject *pymr_new_owner(PyObject *element_class, const pymr_kept_storage *storage,
                         const pymr_kept_geometry *geometry);
PyObject *pymr_new_view(PyObject *element_class, PyObject *owner,
                        const pymr_kept_geometry *geometry, bool is_borrowed);
/* From a word for each element, as compiled code holds a scalar. It moves `words` past them. */
PyObject *pymr_new_small_array(PyObject *element_class, int ndim, const uint8_t *sizes,
                               const char **words);
PyObject *pymr_new_scalar(PyObject *element_class, const char *word);

#endif
