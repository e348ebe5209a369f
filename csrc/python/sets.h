/* The order of Python's sets, on the way into compiled code and out of it. */
#ifndef PYMR_SETS_H
#define PYMR_SETS_H

#include "methods.h"

#include "../runtime/kept.h"

/* Gives a copy of a set what set_order.h asks of it. False if memory runs out. */
bool pymr_copy_order(pymr_heap *heap, pymr_table *copy);

/* Fills an empty set or frozenset, which it may replace. `slots` are those of the stand-ins. */
bool pymr_follow_recipe(pymr_set_recipe recipe, const char *slots, PyObject *keys, PyObject **set);

#endif
