/* The loop that calls an interpreted function: list.extend, with an eye on the clock. */
#include "methods.h"

#include <stdbool.h>
#include <time.h>

/* The clock is read after 1, 2, 4... items, while those take less than this together. So few
 * slow items can follow quick ones unnoticed. */
enum { LONGEST_STRIDE = 128 };
static const double STRIDE_SECONDS = 2e-6;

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

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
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
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    if (!type)
        return Py_BuildValue("nOO", done, stopped ? Py_True : Py_False, Py_None);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    Py_DECREF(type);
    Py_XDECREF(traceback);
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

    Py_ssize_t done = 0, stride = 1;
    double checked = now(), left = seconds;
    while (done < count) {
        for (Py_ssize_t i = 0; i < stride && done < count; i++, done++)
            if (!take_one(calls, items, results))
                return report(done, true);
        if (PyErr_CheckSignals())
            return NULL;
        double previous = checked;
        checked = now();
        left += credit * (double)stride - (checked - previous);
        if (left <= 0)
            break;
        left = left < seconds ? left : seconds;
        if (checked - previous > 2 * STRIDE_SECONDS)
            stride = checked - previous > 8 * STRIDE_SECONDS ? 1 : (stride + 1) / 2;
        else if (checked - previous < STRIDE_SECONDS / 2 && stride < LONGEST_STRIDE)
            stride *= 2;
    }
    return report(done, false);
}
