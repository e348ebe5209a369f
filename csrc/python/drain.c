/* The loop that calls an interpreted function: list.extend, with an eye on the clock. */
#include "methods.h"

#include <time.h>

/* The clock is read after 1, 2, 4... items, and after every item once they are slow. */
enum { LONGEST_STRIDE = 32 };
static const double SLOW_STRIDE_SECONDS = 50e-6;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

PyObject *pymr_drain(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *calls, *results;
    Py_ssize_t left;
    double seconds;
    if (!PyArg_ParseTuple(args, "OO!nd", &calls, &PyList_Type, &results, &left, &seconds))
        return NULL;
    if (!PyIter_Check(calls))
        return PyErr_Format(PyExc_TypeError, "expected an iterator");
    /* PyIter_Next would swallow a StopIteration that the function raises. */
    iternextfunc next = __extension__(iternextfunc) PyType_GetSlot(Py_TYPE(calls), Py_tp_iternext);

    double checked = now(), deadline = checked + seconds;
    for (Py_ssize_t stride = 1; left > 0;) {
        for (Py_ssize_t i = 0; i < stride && left > 0; i++, left--) {
            PyObject *result = next(calls);
            if (!result)
                return PyErr_Occurred() ? NULL : Py_NewRef(Py_False);
            int failed = PyList_Append(results, result);
            Py_DECREF(result);
            if (failed)
                return NULL;
        }
        if (PyErr_CheckSignals())
            return NULL;
        double previous = checked;
        checked = now();
        if (checked >= deadline)
            break;
        if (checked - previous > SLOW_STRIDE_SECONDS)
            stride = 1;
        else if (stride < LONGEST_STRIDE)
            stride *= 2;
    }
    Py_RETURN_TRUE;
}
