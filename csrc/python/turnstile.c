/* What a worker asks before each item. In Python it would cost a third of a quick item. */
#include "methods.h"

#include <stddef.h>
#include <structmember.h>

typedef struct {
    PyObject ob_base;
    Py_buffer limit;
    long long position, count;
} turnstile;

static PyObject *turnstile_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    turnstile *self = (turnstile *)PyType_GenericAlloc(type, 0);
    bool is_made = self && PyArg_ParseTuple(args, "y*:Turnstile", &self->limit);
    if (is_made && self->limit.len == sizeof(int64_t))
        return (PyObject *)self;
    Py_XDECREF((PyObject *)self);
    return is_made ? PyErr_Format(PyExc_ValueError, "the limit must be one word") : NULL;
}

static void turnstile_free(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyBuffer_Release(&((turnstile *)self)->limit);
    PyObject_Free(self);
    Py_DECREF((PyObject *)type);
}

static PyObject *turnstile_admits(PyObject *object, PyObject *Py_UNUSED(unused)) {
    turnstile *self = (turnstile *)object;
    self->count++;
    int64_t limit = __atomic_load_n((const int64_t *)self->limit.buf, __ATOMIC_RELAXED);
    return Py_NewRef(self->position <= limit ? Py_True : Py_False);
}

int pymr_add_turnstile(PyObject *module) {
    static PyMethodDef methods[] = {{"admits", turnstile_admits, METH_NOARGS, NULL}, {0}};
    static PyMemberDef members[] = {
        {"position", T_LONGLONG, offsetof(turnstile, position), 0, NULL},
        {"count", T_LONGLONG, offsetof(turnstile, count), READONLY, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, __extension__(void *) turnstile_new},
        {Py_tp_dealloc, __extension__(void *) turnstile_free},
        {Py_tp_methods, methods},
        {Py_tp_members, members},
        {0},
    };
    static PyType_Spec spec = {"pymr._native._lists.Turnstile", sizeof(turnstile), .slots = slots};
    PyObject *type = PyType_FromSpec(&spec);
    int status = type ? PyModule_AddObjectRef(module, "Turnstile", type) : -1;
    Py_XDECREF(type);
    return status;
}
