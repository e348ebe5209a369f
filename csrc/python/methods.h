/* The functions of pymr._native._lists. _lists.pyi has their contracts. */
#ifndef PYMR_METHODS_H
#define PYMR_METHODS_H

#define PY_SSIZE_T_CLEAN
#ifdef Py_LIMITED_API
/* Headers from 3.13 no longer choose these, and the others refuse '#' formats before 3.13. */
#define Py_BuildValue _Py_BuildValue_SizeT
#define PyArg_ParseTuple _PyArg_ParseTuple_SizeT
#define PyArg_ParseTupleAndKeywords _PyArg_ParseTupleAndKeywords_SizeT
#define PyObject_CallFunction _PyObject_CallFunction_SizeT
#define PyObject_CallMethod _PyObject_CallMethod_SizeT
#endif
#include <Python.h>

#include <stdbool.h>

/* From 3.12 these take no reference, and a wheel that is built there must run on 3.11 too. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE

/* Until the end of the block, no other thread changes this container, so its items may be borrowed.
 * Where there is a GIL, that sees to it. */
#ifdef Py_GIL_DISABLED
#define PYMR_LOCK(container)                                                                       \
    __attribute__((cleanup(PyCriticalSection_End))) PyCriticalSection section;                     \
    PyCriticalSection_Begin(&section, (PyObject *)(container))
#else
#define PYMR_LOCK(container) (void)(container)
#endif

/* The tag of an item that compiled code leaves to the interpreter. */
enum { PYMR_BAILED = 255 };

/* Whether it is None, a bool or a number, whose identity nothing depends on. */
bool pymr_is_value(PyObject *object);

/* Whether a dict iterates in an order of its own, as an OrderedDict does. */
static inline bool pymr_has_own_order(PyObject *dict) {
    return !PyDict_CheckExact(dict) &&
           PyType_GetSlot(Py_TYPE(dict), Py_tp_iter) != PyType_GetSlot(&PyDict_Type, Py_tp_iter);
}

/* It uses up the reference, which may be NULL. */
static inline bool pymr_succeeded(PyObject *result) {
    Py_XDECREF(result);
    return result != NULL;
}

/* The str or bytes at `bytes`, whose size and width are those of the span. */
PyObject *pymr_new_text(const char *bytes, uint64_t span, bool is_bytes);
int pymr_make_blank(PyObject *module);

/* The value at an address that pymr_keep gave. */
PyObject *pymr_build_kept(const void *kept, PyObject *constants);

/* A persistent id for a set that pickle would reorder, or else None. `packed` remembers it. */
PyObject *pymr_pack_set(PyObject *set, PyObject *packed);
PyObject *pymr_unpack_set(PyObject *module, PyObject *parcel);
int pymr_check_sets(PyObject *module);

int pymr_describe_methods(PyObject *module);
int pymr_describe_text(PyObject *module);
int pymr_add_arena(PyObject *module);
PyObject *pymr_find_by_id(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *pymr_add_by_id(PyObject *module, PyObject *args);
PyObject *pymr_new_by_type(PyObject *module, PyObject *args);
PyObject *pymr_record_contents(PyObject *module, PyObject *args);
PyObject *pymr_changed_contents(PyObject *module, PyObject *args);
PyObject *pymr_changed_bindings(PyObject *module, PyObject *args);
PyObject *pymr_memory_file(PyObject *module, PyObject *args);
PyObject *pymr_protect(PyObject *module, PyObject *args);
PyObject *pymr_was_written(PyObject *module, PyObject *args);
PyObject *pymr_pair_filer(PyObject *module, PyObject *args);
PyObject *pymr_logged_pairs(PyObject *module, PyObject *args);
PyObject *pymr_commit_effects(PyObject *module, PyObject *args);
PyObject *pymr_decode_all(PyObject *module, PyObject *address);
PyObject *pymr_decode_runs(PyObject *module, PyObject *args);
PyObject *pymr_unbox(PyObject *module, PyObject *args, PyObject *keywords);
PyObject *pymr_box(PyObject *module, PyObject *args);
PyObject *pymr_types_of(PyObject *module, PyObject *items);
PyObject *pymr_next_not_unequal(PyObject *module, PyObject *args);
PyObject *pymr_drain(PyObject *module, PyObject *args);
int pymr_add_paced(PyObject *module);
int pymr_add_turnstile(PyObject *module);
PyObject *pymr_join_kept(PyObject *module, PyObject *args);
PyObject *pymr_texts_at(PyObject *module, PyObject *args);
PyObject *pymr_number_strs(PyObject *module, PyObject *args);
PyObject *pymr_number_records(PyObject *module, PyObject *args);

#endif
