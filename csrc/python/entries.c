/* Builds the Python values of a log's entries. */
#include "entries.h"
#include "dates.h"

static PyObject *take_text(pymr_reader *read, bool is_bytes, size_t size) {
    const char *bytes = read->at;
    read->at += size;
    return is_bytes ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size)
                    : PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "surrogatepass");
}

static PyObject *take_part(pymr_reader *read) {
    const char *packed = read->at;
    size_t size = 1 + (size_t)(unsigned char)*packed;
    if (!read->recent || size > PYMR_PACKED_STR)
        return pymr_unpack(read);
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash + (unsigned char)packed[i]) * 0x9E3779B97F4A7C15u;
    pymr_recent_text *recent = &read->recent[(hash >> 40) % PYMR_SHARED_TEXTS];
    if (recent->text && *recent->packed == *packed && !memcmp(recent->packed, packed, size)) {
        read->at += size;
        return Py_NewRef(recent->text);
    }
    *recent = (pymr_recent_text){packed, pymr_unpack(read)};
    return recent->text;
}

static PyObject *take_tuple(pymr_reader *read) {
    Py_ssize_t count = pymr_unpack_count(read);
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

static PyObject *take_dated(pymr_reader *read, bool has_zone) {
    pymr_shape_code code = (pymr_shape_code)*read->at++;
    pymr_dated dated = {0};
    size_t size = has_zone ? sizeof dated : sizeof dated.count;
    memcpy(&dated, read->at, size);
    read->at += size;
    return pymr_new_dated(code, dated);
}

PyObject *pymr_unpack(pymr_reader *read) {
    unsigned tag = (unsigned char)*read->at++;
    if (tag < PYMR_PACKED_STR)
        return take_text(read, false, tag);
    if (tag <= PYMR_PACKED_BYTES)
        return take_text(read, tag == PYMR_PACKED_BYTES, pymr_unpack_count(read));
    if (tag == PYMR_PACKED_NONE)
        return Py_NewRef(Py_None);
    if (tag == PYMR_PACKED_TUPLE)
        return take_tuple(read);
    if (tag == PYMR_PACKED_DATED || tag == PYMR_PACKED_ZONED)
        return take_dated(read, tag == PYMR_PACKED_ZONED);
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
