/* Builds the Python values of a log's entries, and commits its effects. */
#include "methods.h"

#include "../columns/codebook.h"

enum {
    SIGNAL_PERIOD = 1 << 14,
    SHARED_TEXTS = 1 << 14,
    CODES_AHEAD = 24,
    WRITTEN_AT_ONCE = 1 << 13
};

/* A str that was built lately, and its packed form. */
typedef struct {
    const char *packed;
    PyObject *text;
} recent_text;

typedef struct {
    const char *at;
    PyObject *constants, *late;
    recent_text *recent; /* NULL, or SHARED_TEXTS of them for the parts of tuples */
} reader;

static uint32_t take_count(reader *read) {
    uint32_t count;
    memcpy(&count, read->at, sizeof count);
    read->at += sizeof count;
    return count;
}

static PyObject *take_text(reader *read, bool is_bytes, size_t size) {
    const char *bytes = read->at;
    read->at += size;
    return is_bytes ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size)
                    : PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "surrogatepass");
}

static PyObject *take(reader *read);

static PyObject *take_part(reader *read) {
    const char *packed = read->at;
    size_t size = 1 + (size_t)(unsigned char)*packed;
    if (!read->recent || size > PYMR_PACKED_STR)
        return take(read);
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash + (unsigned char)packed[i]) * 0x9E3779B97F4A7C15u;
    recent_text *recent = &read->recent[(hash >> 40) % SHARED_TEXTS];
    if (recent->text && *recent->packed == *packed && !memcmp(recent->packed, packed, size)) {
        read->at += size;
        return Py_NewRef(recent->text);
    }
    *recent = (recent_text){packed, take(read)};
    return recent->text;
}

static PyObject *take_tuple(reader *read) {
    Py_ssize_t count = take_count(read);
    PyObject *tuple = PyTuple_New(count);
    bool is_plain = count > 0;
    for (Py_ssize_t i = 0; tuple && i < count; i++) {
        is_plain &= (unsigned char)*read->at < PYMR_PACKED_TUPLE;
        PyObject *part = take_part(read);
        if (!part || PyTuple_SetItem(tuple, i, part) < 0)
            Py_CLEAR(tuple);
    }
    /* As the collector itself would, on first meeting it. */
    if (tuple && is_plain)
        PyObject_GC_UnTrack(tuple);
    return tuple;
}

static PyObject *take(reader *read) {
    unsigned tag = (unsigned char)*read->at++;
    if (tag < PYMR_PACKED_STR)
        return take_text(read, false, tag);
    if (tag <= PYMR_PACKED_BYTES)
        return take_text(read, tag == PYMR_PACKED_BYTES, take_count(read));
    if (tag == PYMR_PACKED_NONE)
        return Py_NewRef(Py_None);
    if (tag == PYMR_PACKED_TUPLE)
        return take_tuple(read);
    const char *word = read->at;
    read->at += PYMR_WORD;
    switch (tag) {
    case PYMR_PACKED_INT:
        return PyLong_FromLongLong((int64_t)pymr_word(word));
    case PYMR_PACKED_UNSIGNED:
        return PyLong_FromUnsignedLongLong(pymr_word(word));
    case PYMR_PACKED_FLOAT:
        return PyFloat_FromDouble(pymr_double(word));
    case PYMR_PACKED_BOOL:
        return PyBool_FromLong(pymr_word(word) != 0);
    case PYMR_PACKED_ORIGIN:
        return Py_NewRef((PyObject *)pymr_pointer(word));
    case PYMR_PACKED_KEPT:
        return pymr_build_kept(pymr_pointer(word), read->constants);
    default: {
        PyObject *among = tag == PYMR_PACKED_LATE ? read->late : read->constants;
        return Py_XNewRef(PyTuple_GetItem(among, (Py_ssize_t)pymr_word(word)));
    }
    }
}

/* ---- Entries ---- */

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

static bool replay_write(reader *read, output *out) {
    PyObject *file = take(read);
    size_t size = (unsigned char)*read->at++;
    size = size < PYMR_PACKED_STR ? size : take_count(read);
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

static bool replay_entry(reader *read, pymr_channel channel, PyObject *pairs) {
    PyObject *first = take(read), *second = first ? take(read) : NULL;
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
    reader read = {item.entries, constants, NULL, NULL};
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
    PyObject *lists = PyList_New(stop - start);
    int was_collecting = PyGC_Disable();
    for (Py_ssize_t i = start; lists && i < stop; i++) {
        PyObject *pairs = PyList_New(0);
        if (!pairs || PyList_SetItem(lists, i - start, pairs) < 0 ||
            !replay(items_at(items)[i], constants, pairs, NULL))
            Py_CLEAR(lists);
    }
    if (was_collecting)
        PyGC_Enable();
    return lists;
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

/* ---- Codes ---- */

PyObject *pymr_decode_all(PyObject *Py_UNUSED(module), PyObject *address) {
    const pymr_codebook *book = PyLong_AsVoidPtr(address);
    PyObject *values = book ? PyList_New((Py_ssize_t)book->count) : NULL;
    if (!values)
        return NULL;
    reader read = {0};
    if (book->count > SHARED_TEXTS / 16)
        read.recent = PyMem_Calloc(SHARED_TEXTS, sizeof *read.recent);
    int was_collecting = PyGC_Disable();
    const uint64_t *next = book->words;
    for (size_t code = 0; values && code < book->count; code++) {
        read.at = (const char *)(next + 1);
        next += pymr_coded_words(((const pymr_coded *)next)->size);
        PyObject *value = take(&read);
        if (!value || PyList_SetItem(values, (Py_ssize_t)code, value) < 0 ||
            (code % SIGNAL_PERIOD == 0 && PyErr_CheckSignals()))
            Py_CLEAR(values);
    }
    if (was_collecting)
        PyGC_Enable();
    PyMem_Free(read.recent);
    return values;
}

static bool fill(PyObject *list, PyObject *const *objects, const uint32_t *codes, Py_ssize_t count,
                 Py_ssize_t left) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (i + CODES_AHEAD < left)
            __builtin_prefetch(objects[codes[i + CODES_AHEAD]], 1);
        if (PyList_SetItem(list, i, Py_NewRef(objects[codes[i]])) < 0)
            return false;
    }
    return true;
}

PyObject *pymr_decode_runs(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *decoded;
    Py_buffer codes, offsets;
    if (!PyArg_ParseTuple(args, "O!y*y*", &PyList_Type, &decoded, &codes, &offsets))
        return NULL;
    const Py_ssize_t *bounds = offsets.buf, count = offsets.len / (Py_ssize_t)sizeof *bounds - 1;
    PyObject **objects = PyMem_Calloc((size_t)PyList_Size(decoded) + 1, sizeof *objects);
    PyObject *lists = objects ? PyList_New(count) : PyErr_NoMemory();
    for (Py_ssize_t i = 0; lists && i < PyList_Size(decoded); i++)
        objects[i] = PyList_GetItem(decoded, i);
    /* New lists set off a collection, which is far quicker while they are empty. It is put off
     * till the last, since each would visit the earlier ones again. */
    int was_collecting = PyGC_Disable();
    for (Py_ssize_t i = 0; lists && i < count; i++) {
        if (was_collecting && i == count - 1)
            PyGC_Enable();
        PyObject *list = PyList_New(bounds[i + 1] - bounds[i]);
        if (!list || PyList_SetItem(lists, i, list) < 0)
            Py_CLEAR(lists);
    }
    if (was_collecting)
        PyGC_Enable();
    for (Py_ssize_t i = 0; lists && i < count; i++) {
        const uint32_t *run = (const uint32_t *)codes.buf + bounds[i];
        if (PyErr_CheckSignals() || !fill(PyList_GetItem(lists, i), objects, run,
                                          bounds[i + 1] - bounds[i], bounds[count] - bounds[i]))
            Py_CLEAR(lists);
    }
    PyMem_Free(objects);
    PyBuffer_Release(&codes);
    PyBuffer_Release(&offsets);
    return lists;
}
