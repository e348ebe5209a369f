/* What containers hold, and whether that has changed. A comparison writes to no object, not even
 * to a reference count, so in a forked worker it copies no pages. */
#include "methods.h"

#include <stdbool.h>
#include <string.h>

static int visit_contents(PyObject *container, visitproc visit, void *context) {
    PYMR_LOCK(container);
    /* The collector skips the keys of a dict that has only strings for keys. */
    if (PyDict_Check(container)) {
        PyObject *key, *value;
        for (Py_ssize_t position = 0; PyDict_Next(container, &position, &key, &value);)
            if (visit(key, context) || visit(value, context))
                return -1;
        if (PyDict_CheckExact(container))
            return 0;
    }
    void *traverse = PyType_GetSlot(Py_TYPE(container), Py_tp_traverse);
    return traverse ? (__extension__(traverseproc) traverse)(container, visit, context) : 0;
}

static int append(PyObject *object, void *list) { return PyList_Append(list, object); }

PyObject *pymr_record_contents(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *containers, *contents, *ends;
    if (!PyArg_ParseTuple(args, "O!O!O!", &PyList_Type, &containers, &PyList_Type, &contents,
                          &PyList_Type, &ends))
        return NULL;
    for (Py_ssize_t i = 0; i < PyList_Size(containers); i++) {
        if (visit_contents(PyList_GetItem(containers, i), append, contents))
            return NULL;
        PyObject *end = PyLong_FromSsize_t(PyList_Size(contents));
        int failed = !end || PyList_Append(ends, end);
        Py_XDECREF(end);
        if (failed)
            return NULL;
    }
    return Py_NewRef(Py_None);
}

/* An equal number or string in the place of another is no change. */
static bool is_same(PyObject *now, PyObject *before) {
    if (now == before)
        return true;
    if (Py_TYPE(now) != Py_TYPE(before))
        return false;
    if (PyFloat_CheckExact(now)) {
        double values[] = {PyFloat_AsDouble(now), PyFloat_AsDouble(before)};
        return !memcmp(&values[0], &values[1], sizeof(double));
    }
    bool is_value = PyLong_CheckExact(now) || PyUnicode_CheckExact(now);
    return is_value && PyObject_RichCompareBool(now, before, Py_EQ) == 1;
}

typedef struct {
    PyObject *contents;
    Py_ssize_t next, end;
} cursor;

static int differs(PyObject *object, void *context) {
    cursor *at = context;
    return at->next == at->end || !is_same(object, PyList_GetItem(at->contents, at->next++));
}

static bool add_index(PyObject *indices, Py_ssize_t index) {
    PyObject *number = PyLong_FromSsize_t(index);
    bool is_added = number && !PyList_Append(indices, number);
    Py_XDECREF(number);
    return is_added;
}

PyObject *pymr_changed_contents(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *containers, *ends;
    cursor at = {0};
    if (!PyArg_ParseTuple(args, "O!O!O!", &PyList_Type, &containers, &PyList_Type, &at.contents,
                          &PyList_Type, &ends))
        return NULL;
    if (PyList_Size(ends) != PyList_Size(containers))
        return PyErr_Format(PyExc_ValueError, "expected an end for each container");
    PyObject *changed = PyList_New(0);
    for (Py_ssize_t i = 0; changed && i < PyList_Size(containers); i++, at.next = at.end) {
        at.end = PyLong_AsSsize_t(PyList_GetItem(ends, i));
        bool is_changed =
            visit_contents(PyList_GetItem(containers, i), differs, &at) || at.next != at.end;
        if (is_changed && !add_index(changed, i))
            Py_CLEAR(changed);
    }
    return changed;
}

PyObject *pymr_changed_bindings(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *namespaces, *keys, *values, *unbound;
    if (!PyArg_ParseTuple(args, "O!O!O!O", &PyList_Type, &namespaces, &PyList_Type, &keys,
                          &PyList_Type, &values, &unbound))
        return NULL;
    Py_ssize_t count = PyList_Size(namespaces);
    if (PyList_Size(keys) != count || PyList_Size(values) != count)
        return PyErr_Format(PyExc_ValueError, "expected a key and a value for each namespace");
    PyObject *changed = PyList_New(0);
    for (Py_ssize_t i = 0; changed && i < count; i++) {
        PyObject *namespace = PyList_GetItem(namespaces, i);
        PYMR_LOCK(namespace);
        PyObject *now = PyDict_GetItem(namespace, PyList_GetItem(keys, i));
        if (!is_same(now ? now : unbound, PyList_GetItem(values, i)) && !add_index(changed, i))
            Py_CLEAR(changed);
    }
    return changed;
}

static bool is_atom(PyObject *object) {
    return PyUnicode_CheckExact(object) || PyBytes_CheckExact(object) || pymr_is_value(object);
}

static bool file_if_new(PyObject *object, PyObject *seen, PyObject *by_type) {
    PyObject *id = PyLong_FromVoidPtr(object), *type = (PyObject *)Py_TYPE(object);
    int is_seen = id ? PyDict_Contains(seen, id) : -1;
    bool failed = is_seen < 0 || (!is_seen && PyDict_SetItem(seen, id, object));
    Py_XDECREF(id);
    if (failed || is_seen)
        return !failed;
    PyObject *group = Py_XNewRef(PyDict_GetItemWithError(by_type, type));
    if (!group && !PyErr_Occurred() && (group = PyList_New(0)))
        failed = PyDict_SetItem(by_type, type, group);
    failed = failed || !group || PyList_Append(group, object);
    Py_XDECREF(group);
    return !failed;
}

PyObject *pymr_new_by_type(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *objects, *seen;
    if (!PyArg_ParseTuple(args, "O!O!", &PyList_Type, &objects, &PyDict_Type, &seen))
        return NULL;
    PyObject *by_type = PyDict_New();
    for (Py_ssize_t i = 0; by_type && i < PyList_Size(objects); i++) {
        PyObject *object = PyList_GetItem(objects, i);
        if (!is_atom(object) && !file_if_new(object, seen, by_type))
            Py_CLEAR(by_type);
    }
    return by_type;
}
