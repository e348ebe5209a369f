/* pymr._native._lists: loops over Python objects. _lists.pyi has their contracts. */
#include "dates.h"

static PyMethodDef methods[] = {
    {"unbox", (PyCFunction)(void (*)(void))pymr_unbox, METH_VARARGS | METH_KEYWORDS,
     "Copy a list's numbers of one kind into a buffer."},
    {"box", pymr_box, METH_VARARGS, "Build a list from tagged values in a buffer."},
    {"types_of", pymr_types_of, METH_O, "The set of the items' types."},
    {"next_not_unequal", pymr_next_not_unequal, METH_VARARGS, "Skip the unequal items."},
    {"drain", pymr_drain, METH_VARARGS, "Extend a list from an iterator, for a time."},
    {"find_by_id", (PyCFunction)(void (*)(void))pymr_find_by_id, METH_FASTCALL,
     "An object's id, if a table has it."},
    {"unpack_set", pymr_unpack_set, METH_O, "The set that find_by_id made a parcel of."},
    {"add_by_id", pymr_add_by_id, METH_VARARGS, "Put objects in a dict keyed by id."},
    {"new_by_type", pymr_new_by_type, METH_VARARGS, "Group the objects not yet seen by type."},
    {"record_contents", pymr_record_contents, METH_VARARGS, "List what containers hold."},
    {"changed_contents", pymr_changed_contents, METH_VARARGS, "Compare with that list."},
    {"changed_bindings", pymr_changed_bindings, METH_VARARGS, "Compare entries of dicts."},
    {"memory_file", pymr_memory_file, METH_NOARGS, "A descriptor of a new file in memory."},
    {"protect", pymr_protect, METH_VARARGS, "Note the first write to some pages."},
    {"was_written", pymr_was_written, METH_VARARGS, "Whether that write has come."},
    {"pair_filer", pymr_pair_filer, METH_VARARGS, "A function that files pairs in a dict."},
    {"join_kept", pymr_join_kept, METH_VARARGS, "The UTF-8 of results that are str."},
    {"date_words", pymr_date_words, METH_O, "A date's count and its zone word."},
    {"texts_at", pymr_texts_at, METH_VARARGS, "The strings that spans stand for."},
    {"logged_pairs", pymr_logged_pairs, METH_VARARGS, "The pairs that some items have logged."},
    {"commit_effects", pymr_commit_effects, METH_VARARGS, "Do what some items have logged."},
    {"decode_all", pymr_decode_all, METH_O, "The values in a codebook."},
    {"decode_runs", pymr_decode_runs, METH_VARARGS, "A list of objects for each run of codes."},
    {"number_strs", pymr_number_strs, METH_VARARGS, "Number a list's distinct strings."},
    {"number_records", pymr_number_records, METH_VARARGS, "Number a buffer's distinct records."},
    {0},
};

static PyModuleDef_Slot slots[] = {{Py_mod_exec, __extension__(void *) pymr_add_paced},
                                   {Py_mod_exec, __extension__(void *) pymr_add_arena},
                                   {Py_mod_exec, __extension__(void *) pymr_check_sets},
                                   {Py_mod_exec, __extension__(void *) pymr_describe_methods},
                                   {Py_mod_exec, __extension__(void *) pymr_describe_text},
                                   {Py_mod_exec, __extension__(void *) pymr_describe_dates},
                                   {Py_mod_exec, __extension__(void *) pymr_make_blank},
                                   {Py_mod_exec, __extension__(void *) pymr_add_turnstile},
#ifdef Py_GIL_DISABLED
                                   {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
                                   {0}};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "pymr._native._lists",
                             .m_methods = methods, .m_slots = slots};

PyMODINIT_FUNC PyInit__lists(void) { return PyModuleDef_Init(&module); }
