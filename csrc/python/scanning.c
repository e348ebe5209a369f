/* Passes over Python objects that would take several times as long as a loop in Python. */
#include "methods.h"

enum { SIGNAL_PERIOD = 4096 };

PyObject *pymr_types_of(PyObject *Py_UNUSED(module), PyObject *items) {
    PyObject *iterator = PyObject_GetIter(items), *types = iterator ? PySet_New(NULL) : NULL;
    /* The set keeps it alive. */
    PyTypeObject *last = NULL;
    for (PyObject *item; types && (item = PyIter_Next(iterator));) {
        if (Py_TYPE(item) != last && PySet_Add(types, (PyObject *)(last = Py_TYPE(item))) < 0)
            Py_CLEAR(types);
        Py_DECREF(item);
    }
    Py_XDECREF(iterator);
    if (PyErr_Occurred())
        Py_CLEAR(types);
    return types;
}

PyObject *pymr_next_not_unequal(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *iterator, *value;
    if (!PyArg_ParseTuple(args, "OO:next_not_unequal", &iterator, &value))
        return NULL;
    if (!PyIter_Check(iterator))
        return PyErr_Format(PyExc_TypeError, "expected an iterator");
    Py_ssize_t passed = 0;
    for (PyObject *item; (item = PyIter_Next(iterator));) {
        PyObject *answer = PyObject_RichCompare(item, value, Py_EQ);
        if (answer && answer != Py_False)
            return Py_BuildValue("nNN", passed, item, answer);
        Py_DECREF(item);
        if (!pymr_succeeded(answer) || (++passed % SIGNAL_PERIOD == 0 && PyErr_CheckSignals()))
            return NULL;
    }
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
