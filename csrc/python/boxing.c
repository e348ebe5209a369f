/* From a kernel's tagged results to a list. */
#include "dates.h"
#include "ndarrays.h"
#include "numpy_scalars.h"

#include <stdint.h>
#include <string.h>

enum { WORD = 8, MAX_LAYOUTS = PYMR_BAILED - 1, MAX_NESTING = 64 };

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
    const uint8_t *code_for_tag[PYMR_BAILED + 1] = {0};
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

PyObject *pymr_box(PyObject *Py_UNUSED(module), PyObject *args) {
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
