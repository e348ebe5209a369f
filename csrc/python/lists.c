/* pymr._native._lists: between Python lists and flat buffers. _lists.pyi has the contract. */
#include "dates.h"
#include "ndarrays.h"
#include "numpy_scalars.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { BAIL = 255, WORD = 8, MAX_LAYOUTS = BAIL - 1, MAX_NESTING = 64 };

/* ---- unbox ---- */

typedef PyObject *(*item_getter)(PyObject *items, Py_ssize_t index);

/* Each of these fills one value, or returns false if the item is of another kind. */

static inline bool store_int(PyObject *item, char *value) {
    if (!PyLong_CheckExact(item))
        return false;
    int overflow;
    int64_t number = PyLong_AsLongLongAndOverflow(item, &overflow);
    if (!overflow)
        memcpy(value, &number, WORD);
    return !overflow;
}

static inline bool store_unsigned(PyObject *item, char *value) {
    if (!PyLong_CheckExact(item))
        return false;
    uint64_t number = PyLong_AsUnsignedLongLong(item);
    if (number == UINT64_MAX && PyErr_Occurred()) {
        PyErr_Clear();
        return false;
    }
    memcpy(value, &number, WORD);
    return true;
}

static inline bool store_float(PyObject *item, char *value) {
    if (!PyFloat_CheckExact(item))
        return false;
    double number = PyFloat_AsDouble(item);
    memcpy(value, &number, WORD);
    return true;
}

static inline bool store_complex(PyObject *item, char *value) {
    if (!PyComplex_CheckExact(item))
        return false;
    double parts[] = {PyComplex_RealAsDouble(item), PyComplex_ImagAsDouble(item)};
    memcpy(value, parts, sizeof parts);
    return true;
}

static inline bool store_bool(PyObject *item, char *value) {
    *value = item == Py_True;
    return PyBool_Check(item);
}

/* With a type, only NumPy scalars of that class are read. */
typedef struct {
    PyObject *type;
    char kind;
    pymr_scalar_reader reader;
} numpy_class;

static inline bool store_scalar(numpy_class *numpy, PyObject *item, char *value) {
    uint64_t word;
    if ((PyObject *)Py_TYPE(item) != numpy->type ||
        !pymr_read_scalar(&numpy->reader, item, numpy->kind, &word))
        return false;
    if (numpy->kind == 'b')
        *value = word != 0;
    else
        memcpy(value, &word, WORD);
    return true;
}

/* With a type, the value is field `index` of a row: a tuple or a list of `width` values. */
typedef struct {
    PyTypeObject *type;
    Py_ssize_t width, index;
} row_field;

typedef bool (*storer)(PyObject *item, char *value);

static inline bool store_item(storer store, numpy_class *numpy, PyObject *item, char *value) {
    return numpy->type ? store_scalar(numpy, item, value) : store(item, value);
}

static inline bool store_field(storer store, numpy_class *numpy, PyObject *row, row_field field,
                               char *value) {
    PYMR_LOCK(row);
    item_getter get = field.type == &PyList_Type ? PyList_GetItem : PyTuple_GetItem;
    return Py_TYPE(row) == field.type && Py_SIZE(row) == field.width &&
           store_item(store, numpy, get(row, field.index), value);
}

/* Inlined, so that each kind gets a loop of its own. */
__attribute__((always_inline)) static inline PyObject *
store_all(storer store, Py_ssize_t width, PyObject *items, Py_ssize_t start, row_field field,
          numpy_class numpy, const Py_buffer *values, const Py_buffer *tags) {
    Py_ssize_t count = tags->len;
    if (values->len / width < count)
        return PyErr_Format(PyExc_ValueError, "values is too short for %zd items", count);
    item_getter get = PyList_Check(items) ? PyList_GetItem : PyTuple_GetItem;
    char *value = values->buf;
    uint8_t *tag = tags->buf;
    for (Py_ssize_t i = 0; i < count; i++, value += width) {
        PyObject *item = get(items, start + i);
        if (!item)
            return NULL;
        if (!(field.type ? store_field(store, &numpy, item, field, value)
                         : store_item(store, &numpy, item, value))) {
            memset(value, 0, (size_t)width);
            tag[i] = BAIL;
        }
    }
    return Py_NewRef(Py_None);
}

static PyObject *unbox_buffers(PyObject *items, Py_ssize_t start, int kind, row_field field,
                               PyObject *numpy_type, const Py_buffer *values,
                               const Py_buffer *tags) {
    if (!PyList_Check(items) && !PyTuple_Check(items))
        return PyErr_Format(PyExc_TypeError, "items must be a list or a tuple");
    PYMR_LOCK(items);
    Py_ssize_t length = PyList_Check(items) ? PyList_Size(items) : PyTuple_Size(items);
    if (start < 0 || tags->len > length - start)
        return PyErr_Format(PyExc_IndexError, "cannot read %zd items from index %zd of %zd",
                            tags->len, start, length);
    numpy_class numpy = {numpy_type == Py_None ? NULL : numpy_type, (char)kind, {0}};
    switch (kind) {
    case 'u':
        return store_all(store_unsigned, WORD, items, start, field, numpy, values, tags);
    case 'i':
        return store_all(store_int, WORD, items, start, field, numpy, values, tags);
    case 'f':
        return store_all(store_float, WORD, items, start, field, numpy, values, tags);
    case 'c':
        return store_all(store_complex, 2 * WORD, items, start, field, numpy, values, tags);
    case 'b':
        return store_all(store_bool, 1, items, start, field, numpy, values, tags);
    default:
        return PyErr_Format(PyExc_ValueError, "kind must be 'i', 'u', 'f', 'c' or 'b', not '%c'",
                            kind);
    }
}

static int parse_field(PyObject *argument, void *parsed) {
    row_field *field = parsed;
    return argument == Py_None || PyArg_Parse(argument, "(O!nn)", &PyType_Type, &field->type,
                                              &field->width, &field->index);
}

static PyObject *unbox(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    static char *names[] = {"", "", "", "", "", "field", "numpy_type", NULL};
    PyObject *items, *numpy_type = Py_None;
    Py_ssize_t start;
    int kind;
    Py_buffer values, tags;
    row_field field = {0};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OnCw*w*|O&O:unbox", names, &items, &start,
                                     &kind, &values, &tags, parse_field, &field, &numpy_type))
        return NULL;
    PyObject *result = unbox_buffers(items, start, kind, field, numpy_type, &values, &tags);
    PyBuffer_Release(&values);
    PyBuffer_Release(&tags);
    return result;
}

/* ---- box ---- */

/* A position in a layout, and in the data of the item that it describes. */
typedef struct {
    const uint8_t *code;
    const char *data;
    PyObject *constants;
} box_cursor;

typedef struct {
    const uint8_t *code, *end;
    Py_ssize_t constants;
    Py_ssize_t offset, bytes_read; /* these differ after a bool, which is one byte of its word */
} layout_check;

static bool consume(layout_check *check, Py_ssize_t words, Py_ssize_t bytes) {
    check->bytes_read = check->offset + bytes;
    check->offset += words * WORD;
    return true;
}

static bool is_small_array(layout_check *check) {
    if (check->end - check->code < 2 || *check->code++ >= check->constants)
        return false;
    Py_ssize_t ndim = *check->code++, count = 1;
    if (ndim > PYMR_MOST_DIMENSIONS || ndim > check->end - check->code)
        return false;
    while (ndim-- && count <= UINT8_MAX)
        count *= *check->code++;
    return count <= UINT8_MAX && consume(check, count, count * WORD);
}

static bool well_formed(layout_check *check, int depth) {
    if (check->code == check->end || depth > MAX_NESTING)
        return false;
    switch (*check->code++) {
    case 'i':
    case 'u':
    case 'f':
    case 'o':
        return consume(check, 1, WORD);
    case 'b':
        return consume(check, 1, 1);
    case 'c':
        return consume(check, 2, 2 * WORD);
    case 'd': {
        if (check->code == check->end || !pymr_is_dated(*check->code))
            return false;
        int words = pymr_dated_words(*check->code++);
        return consume(check, words, words * WORD);
    }
    case 'a':
        return is_small_array(check);
    case 'k':
        return check->code < check->end && *check->code++ < check->constants;
    case 'n':
        return check->end - check->code >= 2 && *check->code++ < check->constants &&
               memchr("iufb", *check->code, 4) && well_formed(check, depth);
    case 't':
        if (check->code == check->end)
            return false;
        for (int left = *check->code++; left > 0; left--)
            if (!well_formed(check, depth + 1))
                return false;
        return true;
    default:
        return false;
    }
}

/* Returns the layout's program, or NULL with an exception set. */
static const uint8_t *checked_layout(PyObject *layout, Py_ssize_t stride, PyObject *constants) {
    char *text;
    Py_ssize_t length;
    if (PyBytes_AsStringAndSize(layout, &text, &length) < 0)
        return NULL;
    const uint8_t *code = (const uint8_t *)text;
    layout_check check = {code, code + length, PyTuple_Size(constants), 0, 0};
    if (!well_formed(&check, 0) || check.code != check.end)
        PyErr_Format(PyExc_ValueError, "layout %R is malformed", layout);
    else if (check.bytes_read > stride)
        PyErr_Format(PyExc_ValueError, "layout %R does not fit a stride of %zd", layout, stride);
    else
        return code;
    return NULL;
}

static inline double load_double(const char *data) {
    double number;
    memcpy(&number, data, WORD);
    return number;
}

static inline PyObject *box_int(const char *data) {
    int64_t number;
    memcpy(&number, data, WORD);
    return PyLong_FromLongLong(number);
}

static inline PyObject *box_float(const char *data) {
    return PyFloat_FromDouble(load_double(data));
}

static inline PyObject *box_bool(const char *data) { return Py_NewRef(*data ? Py_True : Py_False); }

static const char *take_word(box_cursor *cursor) {
    cursor->data += WORD;
    return cursor->data - WORD;
}

static PyObject *box_layout(box_cursor *cursor) {
    switch (*cursor->code++) {
    case 'i':
        return box_int(take_word(cursor));
    case 'f':
        return box_float(take_word(cursor));
    case 'b':
        return box_bool(take_word(cursor));
    case 'c': {
        double real = load_double(take_word(cursor));
        return PyComplex_FromDoubles(real, load_double(take_word(cursor)));
    }
    case 'd': {
        pymr_shape_code code = *cursor->code++;
        pymr_dated dated = pymr_dated_at(code, cursor->data);
        cursor->data += WORD * pymr_dated_words(code);
        return pymr_new_dated(code, dated);
    }
    case 'o': {
        const void *kept;
        memcpy(&kept, take_word(cursor), sizeof kept);
        return pymr_build_kept(kept, cursor->constants);
    }
    case 'u': {
        uint64_t number;
        memcpy(&number, take_word(cursor), WORD);
        return PyLong_FromUnsignedLongLong(number);
    }
    case 'n': {
        PyObject *type = PyTuple_GetItem(cursor->constants, *cursor->code++);
        cursor->code++;
        return pymr_new_scalar(type, take_word(cursor));
    }
    case 'a': {
        const uint8_t *code = cursor->code;
        cursor->code += 2 + code[1];
        PyObject *type = PyTuple_GetItem(cursor->constants, code[0]);
        return pymr_new_small_array(type, code[1], code + 2, &cursor->data);
    }
    case 'k':
        return Py_NewRef(PyTuple_GetItem(cursor->constants, *cursor->code++));
    default: {
        Py_ssize_t length = *cursor->code++;
        PyObject *tuple = PyTuple_New(length);
        bool holds_only_numbers = length > 0;
        for (Py_ssize_t i = 0; tuple && i < length; i++) {
            holds_only_numbers &= strchr("ifbucdn", *cursor->code) != NULL;
            PyObject *member = box_layout(cursor);
            if (!member || PyTuple_SetItem(tuple, i, member) < 0)
                Py_CLEAR(tuple);
        }
        /* As the collector itself would, on first meeting it. */
        if (tuple && holds_only_numbers)
            PyObject_GC_UnTrack(tuple);
        return tuple;
    }
    }
}

static inline PyObject *box_item(const uint8_t *code, const char *data, PyObject *constants) {
    if (!code)
        return Py_NewRef(Py_None);
    if (*code == 'i')
        return box_int(data);
    if (*code == 'f')
        return box_float(data);
    if (*code == 'b')
        return box_bool(data);
    return box_layout(&(box_cursor){code, data, constants});
}

enum { RESULTS_AHEAD = 12 };

/* A kept result is where another core wrote it, or is an object that has left the cache. */
static inline void fetch_ahead(const uint8_t *code, const char *data) {
    if (code && *code == 'o') {
        const char *kept;
        memcpy(&kept, data, sizeof kept);
        __builtin_prefetch(kept);
        __builtin_prefetch(kept + 64);
    }
}

static PyObject *box_buffers(const Py_buffer *values, Py_ssize_t stride, const Py_buffer *tags,
                             PyObject *layouts, PyObject *constants, PyObject *onto) {
    Py_ssize_t count = tags->len;
    if (stride < 0 || (stride > 0 && values->len / stride < count))
        return PyErr_Format(PyExc_ValueError, "values does not hold %zd items of %zd bytes", count,
                            stride);
    if (PyTuple_Size(layouts) > MAX_LAYOUTS)
        return PyErr_Format(PyExc_ValueError, "there are more than %d layouts", MAX_LAYOUTS);
    const uint8_t *code_for_tag[BAIL + 1] = {0};
    for (Py_ssize_t i = 0; i < PyTuple_Size(layouts); i++)
        if (!(code_for_tag[i + 1] = checked_layout(PyTuple_GetItem(layouts, i), stride, constants)))
            return NULL;

    PyObject *list = onto ? Py_NewRef(onto) : PyList_New(count);
    if (!list)
        return NULL;
    const uint8_t *tag = tags->buf;
    const char *data = values->buf;
    for (Py_ssize_t i = 0; i < count; i++, data += stride) {
        if (i + RESULTS_AHEAD < count)
            fetch_ahead(code_for_tag[tag[i + RESULTS_AHEAD]], data + RESULTS_AHEAD * stride);
        PyObject *item = box_item(code_for_tag[tag[i]], data, constants);
        bool has_failed =
            !item || (onto ? PyList_Append(list, item) : PyList_SetItem(list, i, item));
        if (onto)
            Py_XDECREF(item);
        if (has_failed) {
            Py_DECREF(list);
            return NULL;
        }
    }
    return list;
}

static PyObject *box(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer values, tags;
    Py_ssize_t stride;
    PyObject *layouts, *constants, *onto = NULL;
    if (!PyArg_ParseTuple(args, "y*ny*O!O!|O!:box", &values, &stride, &tags, &PyTuple_Type,
                          &layouts, &PyTuple_Type, &constants, &PyList_Type, &onto))
        return NULL;
    /* New tuples would start one collection after another, and none of them is garbage. */
    int was_collecting = PyGC_Disable();
    PyObject *list = box_buffers(&values, stride, &tags, layouts, constants, onto);
    if (was_collecting)
        PyGC_Enable();
    PyBuffer_Release(&values);
    PyBuffer_Release(&tags);
    return list;
}

static PyMethodDef methods[] = {
    {"unbox", (PyCFunction)(void (*)(void))unbox, METH_VARARGS | METH_KEYWORDS,
     "Copy a list's numbers of one kind into a buffer."},
    {"box", box, METH_VARARGS, "Build a list from tagged values in a buffer."},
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
