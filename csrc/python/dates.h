/* Dates as Python objects. runtime/dates.h describes their words. */
#ifndef PYMR_PYTHON_DATES_H
#define PYMR_PYTHON_DATES_H

#include "methods.h"

#include "../runtime/dates.h"

int pymr_describe_dates(PyObject *module);
PyObject *pymr_new_dated(pymr_shape_code code, pymr_dated value);
/* False, with no exception set, unless it is of exactly that class and its words can hold it. */
bool pymr_read_dated(pymr_shape_code code, PyObject *object, pymr_dated *value);
PyObject *pymr_date_words(PyObject *module, PyObject *object);

#endif
