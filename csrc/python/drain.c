/* The loops that call an interpreted function, with an eye on the clock. */
#include "methods.h"

#include <stddef.h>
#include <structmember.h>
#include <time.h>

/* The clock is read after 1, 2, 4... items, while those take about this long together. So few
 * slow items can follow quick ones unnoticed. */
enum { LONGEST_STRIDE = 128 };
static const double STRIDE_SECONDS = 2e-6;

typedef struct {
    double seconds, credit, left, checked;
    Py_ssize_t stride;
} pace;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static pace pace_for(double seconds, double credit) {
    return (pace){seconds, credit, .left = seconds, .checked = now(), .stride = 1};
}

/* Called at the end of each stride. */
static bool has_time_left(pace *clock) {
    double previous = clock->checked;
    clock->checked = now();
    double spent = clock->checked - previous;
    double left = clock->left + clock->credit * (double)clock->stride - spent;
    clock->left = left < clock->seconds ? left : clock->seconds;
    if (spent > 2 * STRIDE_SECONDS)
        clock->stride = spent > 8 * STRIDE_SECONDS ? 1 : (clock->stride + 1) / 2;
    else if (spent < STRIDE_SECONDS && clock->stride < LONGEST_STRIDE)
        clock->stride *= 2;
    return left > 0;
}

typedef struct {
    PyObject *iterator;
    iternextfunc next; /* PyIter_Next would swallow a StopIteration that the function raises */
} stream;

static stream stream_of(PyObject *iterator) {
    if (!PyIter_Check(iterator))
        return (stream){0};
    void *next = PyType_GetSlot(Py_TYPE(iterator), Py_tp_iternext);
    return (stream){iterator, __extension__(iternextfunc) next};
}

/* The exception that is set, which is then cleared; or NULL. */
static PyObject *caught(void) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    if (!type)
        return NULL;
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    Py_DECREF(type);
    Py_XDECREF(traceback);
    return error;
}

/* False at the end of the calls, or with an exception set. */
static inline bool take_one(stream calls, stream items, PyObject *results) {
    PyObject *result = calls.next(calls.iterator);
    if (!result)
        return false;
    int keep = 1;
    if (items.iterator) {
        keep = result == Py_True ? 1 : result == Py_False ? 0 : PyObject_IsTrue(result);
        Py_DECREF(result);
        if (keep < 0 || !(result = items.next(items.iterator)))
            return false;
    }
    bool failed = keep && PyList_Append(results, result);
    Py_DECREF(result);
    return !failed;
}

static PyObject *report(Py_ssize_t done, bool stopped) {
    PyObject *error = caught();
    if (!error)
        return Py_BuildValue("nOO", done, stopped ? Py_True : Py_False, Py_None);
    return Py_BuildValue("nON", done, Py_False, error);
}

PyObject *pymr_drain(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *call_iterator, *results, *item_iterator = Py_None;
    Py_ssize_t count;
    double seconds, credit = 0;
    if (!PyArg_ParseTuple(args, "OO!nd|dO", &call_iterator, &PyList_Type, &results, &count,
                          &seconds, &credit, &item_iterator))
        return NULL;
    stream calls = stream_of(call_iterator), items = stream_of(item_iterator);
    if (!calls.iterator)
        return PyErr_Format(PyExc_TypeError, "expected an iterator");

    Py_ssize_t done = 0;
    for (pace clock = pace_for(seconds, credit); done < count;) {
        for (Py_ssize_t i = 0; i < clock.stride && done < count; i++, done++)
            if (!take_one(calls, items, results))
                return report(done, true);
        if (PyErr_CheckSignals())
            return NULL;
        if (!has_time_left(&clock))
            break;
    }
    return report(done, false);
}

/* The same clock as an iterator, for a loop in Python: that calls a Python function faster than C
 * can. It lives for one loop and gives up its error, so the collector need not know of it. */
typedef struct {
    PyObject_HEAD stream items;
    pace clock;
    Py_ssize_t count, taken, stride_end;
    PyObject *error;
    char has_ended;
} paced;

static PyObject *paced_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    PyObject *iterator;
    Py_ssize_t count;
    double seconds, credit;
    if (!PyArg_ParseTuple(args, "Ondd", &iterator, &count, &seconds, &credit))
        return NULL;
    if (!PyIter_Check(iterator))
        return PyErr_Format(PyExc_TypeError, "expected an iterator");
    paced *self = (paced *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->items = stream_of(Py_NewRef(iterator));
    self->clock = pace_for(seconds, credit);
    self->count = count;
    self->stride_end = count > 0;
    return (PyObject *)self;
}

static PyObject *paced_next(PyObject *object) {
    paced *self = (paced *)object;
    if (self->taken == self->stride_end) {
        if (self->taken >= self->count || !has_time_left(&self->clock))
            return NULL;
        Py_ssize_t left = self->count - self->taken;
        self->stride_end += self->clock.stride < left ? self->clock.stride : left;
    }
    PyObject *item = self->items.next(self->items.iterator);
    if (item) {
        self->taken++;
        return item;
    }
    if (PyErr_ExceptionMatches(PyExc_StopIteration))
        PyErr_Clear();
    self->error = caught();
    self->has_ended = true;
    self->count = self->stride_end = self->taken;
    return NULL;
}

static void paced_free(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    Py_DECREF(((paced *)object)->items.iterator);
    Py_XDECREF(((paced *)object)->error);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyObject *paced_take_error(PyObject *object, PyObject *unused) {
    (void)unused;
    PyObject *error = ((paced *)object)->error;
    ((paced *)object)->error = NULL;
    return error ? error : Py_NewRef(Py_None);
}

static PyMethodDef paced_methods[] = {{"take_error", paced_take_error, METH_NOARGS, NULL}, {0}};

static PyMemberDef paced_members[] = {
    {"taken", T_PYSSIZET, offsetof(paced, taken), READONLY, NULL},
    {"has_ended", T_BOOL, offsetof(paced, has_ended), READONLY, NULL},
    {0},
};

int pymr_add_paced(PyObject *module) {
    static PyType_Slot slots[] = {
        {Py_tp_new, __extension__(void *) paced_new},
        {Py_tp_dealloc, __extension__(void *) paced_free},
        {Py_tp_iter, __extension__(void *) PyObject_SelfIter},
        {Py_tp_iternext, __extension__(void *) paced_next},
        {Py_tp_methods, paced_methods},
        {Py_tp_members, paced_members},
        {0},
    };
    static PyType_Spec spec = {"pymr._native._lists.Paced", sizeof(paced), .slots = slots};
    PyObject *type = PyType_FromSpec(&spec);
    int status = type ? PyModule_AddObjectRef(module, "Paced", type) : -1;
    Py_XDECREF(type);
    return status;
}
