/* Replays a log: gives its pairs, or commits its effects. */
#include "entries.h"

enum { SIGNAL_PERIOD = 1 << 14, WRITTEN_AT_ONCE = 1 << 13 };

static bool call(PyObject *how, PyObject *args) {
    Py_ssize_t count = PyTuple_Size(how);
    PyObject *keywords = count > 1 ? PyDict_New() : NULL;
    bool is_done = count == 1 || keywords;
    for (Py_ssize_t i = 1; is_done && i < count; i += 2)
        is_done = !PyDict_SetItem(keywords, PyTuple_GetItem(how, i), PyTuple_GetItem(how, i + 1));
    is_done = is_done && pymr_succeeded(PyObject_Call(PyTuple_GetItem(how, 0), args, keywords));
    Py_XDECREF(keywords);
    return is_done;
}

/* Text that waits to be written to `file`, from `item` on. */
typedef struct {
    PyObject *file;
    int64_t *cursor, item;
    size_t size;
    char bytes[WRITTEN_AT_ONCE];
} output;

static bool write_text(PyObject *file, const char *bytes, size_t size) {
    return pymr_succeeded(PyObject_CallMethod(file, "write", "s#", bytes, (Py_ssize_t)size));
}

/* A failure is laid to the first item whose text was waiting. */
static bool flush(output *out) {
    bool is_done = !out->file || write_text(out->file, out->bytes, out->size);
    if (!is_done)
        *out->cursor = out->item;
    Py_CLEAR(out->file);
    out->size = 0;
    return is_done;
}

static bool replay_write(pymr_reader *read, output *out) {
    PyObject *file = pymr_unpack(read);
    size_t size = (unsigned char)*read->at++;
    size = size < PYMR_PACKED_STR ? size : pymr_unpack_count(read);
    bool is_done =
        file && ((file == out->file && size <= WRITTEN_AT_ONCE - out->size) || flush(out));
    if (is_done && size > WRITTEN_AT_ONCE) {
        is_done = write_text(file, read->at, size);
    } else if (is_done) {
        if (!out->file)
            out->file = Py_NewRef(file), out->item = *out->cursor;
        memcpy(out->bytes + out->size, read->at, size);
        out->size += size;
    }
    read->at += size;
    Py_XDECREF(file);
    return is_done;
}

static bool replay_entry(pymr_reader *read, pymr_channel channel, PyObject *pairs) {
    PyObject *first = pymr_unpack(read), *second = first ? pymr_unpack(read) : NULL;
    bool is_done = second != NULL;
    if (is_done && channel == PYMR_LOG_PAIR) {
        PyObject *pair = PyTuple_Pack(2, first, second);
        is_done = pair && !PyList_Append(pairs, pair);
        Py_XDECREF(pair);
    } else if (is_done) {
        is_done = channel == PYMR_LOG_CALL ? call(first, second) : !PyList_Append(first, second);
    }
    Py_XDECREF(first);
    Py_XDECREF(second);
    return is_done;
}

/* Adds the item's pairs to `pairs`, or with `out` instead, commits its effects. */
static bool replay(pymr_logged item, PyObject *constants, PyObject *pairs, output *out) {
    if (!item.size)
        return true;
    pymr_reader read = {item.entries, constants, NULL, NULL};
    const char *end = item.entries + item.size;
    bool is_done =
        !pymr_pointer(end) || (read.late = pymr_build_kept(pymr_pointer(end), constants));
    for (size_t count = 1; is_done && read.at < end; count++) {
        pymr_entry_head head = pymr_head_at(read.at);
        read.at += sizeof head;
        if ((head.channel == PYMR_LOG_PAIR) != (pairs != NULL))
            read.at += head.first_size + head.second_size;
        else if (head.channel == PYMR_LOG_WRITE)
            is_done = replay_write(&read, out);
        else
            is_done = (pairs || flush(out)) && replay_entry(&read, head.channel, pairs);
        is_done = is_done && (count % SIGNAL_PERIOD || !PyErr_CheckSignals());
    }
    Py_XDECREF(read.late);
    return is_done;
}

static const pymr_logged *items_at(unsigned long long address) {
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return (const pymr_logged *)(uintptr_t)address;
}

PyObject *pymr_logged_pairs(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long long items;
    Py_ssize_t start, stop;
    PyObject *constants;
    if (!PyArg_ParseTuple(args, "KnnO!", &items, &start, &stop, &PyTuple_Type, &constants))
        return NULL;
    PyObject *pairs = PyList_New(0);
    for (Py_ssize_t i = start; pairs && i < stop; i++)
        if (!replay(items_at(items)[i], constants, pairs, NULL))
            Py_CLEAR(pairs);
    return pairs;
}

PyObject *pymr_commit_effects(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long long items;
    Py_buffer cursor;
    Py_ssize_t stop;
    PyObject *constants;
    if (!PyArg_ParseTuple(args, "Kw*nO!", &items, &cursor, &stop, &PyTuple_Type, &constants))
        return NULL;
    int64_t *next = cursor.buf;
    output out;
    out.file = NULL, out.cursor = next, out.size = 0;
    while (*next < stop && replay(items_at(items)[*next], constants, NULL, &out))
        if (++*next % SIGNAL_PERIOD == 0 && PyErr_CheckSignals())
            break;
    /* What earlier items have printed is written even after an error. */
    PyObject *error[3];
    PyErr_Fetch(&error[0], &error[1], &error[2]);
    if (flush(&out))
        PyErr_Restore(error[0], error[1], error[2]);
    else
        for (size_t i = 0; i < 3; i++)
            Py_XDECREF(error[i]);
    PyBuffer_Release(&cursor);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
