/* Pickle asks this about every object that it writes, which is too often for a Python function. */
#include "methods.h"

PyObject *pymr_find_by_id(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *table, *used, *target;
    if (!PyArg_UnpackTuple(args, "find_by_id", 3, 3, &table, &used, &target))
        return NULL;
    if (PyLong_CheckExact(target) || PyFloat_CheckExact(target))
        Py_RETURN_NONE;
    PyObject *id = PyLong_FromVoidPtr(target);
    int found = id ? PySequence_Contains(table, id) : -1;
    if (found > 0 && PyList_Append(used, target))
        found = -1;
    if (found > 0)
        return id;
    Py_XDECREF(id);
    return found < 0 ? NULL : Py_NewRef(Py_None);
}
