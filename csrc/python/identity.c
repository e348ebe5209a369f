/* Objects by id. Pickle asks about every object that it writes, which is too often for a Python
 * function, and the built-in `id` raises an audit event. */
#include "methods.h"

#include <math.h>

bool pymr_is_value(PyObject *object) {
    /* A NaN is equal to nothing, so lists and dicts find it by its identity. */
    if (PyFloat_CheckExact(object))
        return !isnan(PyFloat_AsDouble(object));
    return PyLong_CheckExact(object) || object == Py_None || PyBool_Check(object);
}

PyObject *pymr_find_by_id(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    (void)module;
    if (count != 4 || !PyTuple_Check(args[0]) || !PyDict_Check(args[2]))
        return PyErr_Format(PyExc_TypeError,
                            "expected a tuple of tables, a list, a dict and an object");
    PyObject *tables = args[0], *used = args[1], *packed = args[2], *target = args[3];
    if (pymr_is_value(target))
        return Py_NewRef(Py_None);
    PyObject *id = PyLong_FromVoidPtr(target);
    if (!id)
        return NULL;
    PyObject *entry = NULL;
    for (Py_ssize_t i = 0; !entry && i < PyTuple_Size(tables); i++)
        entry = PyDict_GetItem(PyTuple_GetItem(tables, i), id);
    PyObject *answer;
    if (!entry && PyAnySet_CheckExact(target) && PyTuple_Size(tables) > 0)
        answer = pymr_pack_set(target, packed);
    else
        answer = Py_NewRef(!entry ? Py_None : entry == target ? id : entry);
    Py_DECREF(id);
    if (entry && PyList_Append(used, target))
        Py_CLEAR(answer);
    return answer;
}

PyObject *pymr_add_by_id(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *objects, *table;
    if (!PyArg_ParseTuple(args, "O!O!", &PyList_Type, &objects, &PyDict_Type, &table))
        return NULL;
    for (Py_ssize_t i = 0; i < PyList_Size(objects); i++) {
        PyObject *object = PyList_GetItem(objects, i);
        if (pymr_is_value(object))
            continue;
        PyObject *id = PyLong_FromVoidPtr(object);
        int failed = !id || PyDict_SetItem(table, id, object);
        Py_XDECREF(id);
        if (failed)
            return NULL;
    }
    return Py_NewRef(Py_None);
}
