/* The functions of pymr._native._lists. _lists.pyi has their contracts. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

PyObject *pymr_find_by_id(PyObject *module, PyObject *args);
PyObject *pymr_pair_filer(PyObject *module, PyObject *args);
PyObject *pymr_drain(PyObject *module, PyObject *args);
PyObject *pymr_number_strs(PyObject *module, PyObject *args);
PyObject *pymr_number_records(PyObject *module, PyObject *args);
