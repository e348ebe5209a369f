/* A str or bytes object as a view for compiled code. Most need no copy of their bytes. */
#include "arena.h"

enum { PAGE = 4096, BYTES_TO_A_VALUE = 16, FEW_CHARACTERS = 256 };

/* The stable interface has no other way to ask, but one that keeps a UTF-8 copy in the str. */
static PyCFunction isascii_method;

int pymr_describe_text(PyObject *Py_UNUSED(module)) {
    for (PyMethodDef *method = PyType_GetSlot(&PyUnicode_Type, Py_tp_methods);
         method && method->ml_name; method++)
        if (strcmp(method->ml_name, "isascii") == 0 && method->ml_flags == METH_NOARGS)
            isascii_method = method->ml_meth;
    if (!isascii_method)
        PyErr_SetString(PyExc_ImportError, "this Python's str.isascii is not what pymr expects");
    return isascii_method ? 0 : -1;
}

static bool is_ascii(PyObject *text) {
    PyObject *answer = isascii_method(text, NULL);
    Py_XDECREF(answer);
    return answer == Py_True;
}

static pymr_buffer *in_place(pymr_arena *arena, PyObject *origin, const char *bytes, size_t size) {
    /* The slack is always there to be read, unless the page ends first. */
    bool is_copied = ((uintptr_t)bytes + size) % PAGE + PYMR_SLACK > PAGE;
    pymr_buffer *buffer =
        size > PYMR_LONGEST_STR
            ? NULL
            : pymr_take(arena->heap, sizeof *buffer + (is_copied ? size + PYMR_SLACK : 0));
    if (!buffer)
        return NULL;
    bytes = is_copied ? memcpy(pymr_room(buffer), bytes, size) : bytes;
    *buffer = (pymr_buffer){{&pymr_buffer_class, origin}, bytes, .whole = size};
    return buffer;
}

static pymr_buffer *encoded(pymr_arena *arena, PyObject *origin, const Py_UCS4 *codes,
                            size_t length) {
    size_t size = length;
    for (size_t i = 0; i < length; i++)
        size += (size_t)((codes[i] >= 0x80) + (codes[i] >= 0x800) + (codes[i] >= 0x10000));
    size_t room = (size + PYMR_SLACK + 3) / 4 * 4;
    pymr_buffer *buffer = pymr_take(arena->heap, pymr_buffer_footprint(size));
    if (!buffer)
        return NULL;
    char *bytes = pymr_room(buffer), *next = bytes;
    for (size_t i = 0; i < length; i++)
        next = pymr_encode(next, codes[i]);
    pymr_buffer_share(buffer, bytes, size,
                      size < PYMR_LEAST_COUNTED ? NULL : (void *)(bytes + room));
    arena->values_copied += size / BYTES_TO_A_VALUE;
    buffer->object.origin = origin;
    buffer->whole = size | PYMR_WIDE;
    return buffer;
}

static pymr_buffer *wide(pymr_arena *arena, PyObject *text) {
    Py_ssize_t length = PyUnicode_GetLength(text);
    Py_UCS4 few[FEW_CHARACTERS];
    if (length <= FEW_CHARACTERS)
        return PyUnicode_AsUCS4(text, few, length, 0) ? encoded(arena, text, few, (size_t)length)
                                                      : NULL;
    /* Many items may refer to one long str. */
    pymr_buffer *buffer = pymr_arena_recall(arena, text);
    Py_UCS4 *codes = buffer || length > PYMR_MOST_BYTES ? NULL : PyUnicode_AsUCS4Copy(text);
    if (!codes)
        return buffer;
    buffer = encoded(arena, text, codes, (size_t)length);
    PyMem_Free(codes);
    return buffer && pymr_arena_remember(arena, text, buffer) ? buffer : NULL;
}

const pymr_buffer *pymr_arena_text(pymr_arena *arena, PyObject *text) {
    pymr_buffer *buffer;
    Py_ssize_t size;
    if (PyBytes_CheckExact(text)) {
        buffer = in_place(arena, text, PyBytes_AsString(text), (size_t)Py_SIZE(text));
    } else if (is_ascii(text)) {
        const char *bytes = PyUnicode_AsUTF8AndSize(text, &size);
        buffer = bytes ? in_place(arena, text, bytes, (size_t)size) : NULL;
    } else {
        buffer = wide(arena, text);
    }
    return buffer && pymr_arena_hold(arena, text) ? buffer : NULL;
}
