/* Builds the Python value that pymr_keep wrote. runtime/kept.h has the format. */
#include "dates.h"
#include "ndarrays.h"
#include "sets.h"

typedef struct {
    const uint64_t *next;
    PyObject *constants;
    PyObject **shared; /* strong references, counted from 1 */
} reader;

static inline int64_t take_word(reader *read) { return (int64_t)*read->next++; }

static inline pymr_kept_head take_head(reader *read) {
    return *(const pymr_kept_head *)read->next++;
}

static inline PyObject *constant_at(const reader *read, int64_t index) {
    return PyTuple_GetItem(read->constants, index);
}

/* base.__new__(cls), with one argument or none. */
static PyObject *new_as(PyTypeObject *base, PyObject *cls, PyObject *argument) {
    if (!cls)
        return NULL;
    if (!PyType_Check(cls) || !PyType_IsSubtype((PyTypeObject *)cls, base))
        return PyErr_Format(PyExc_TypeError, "%R is not a subclass of %R", cls, base);
    newfunc create = __extension__(newfunc) PyType_GetSlot(base, Py_tp_new);
    PyObject *args = argument ? PyTuple_Pack(1, argument) : PyTuple_New(0);
    PyObject *object = args ? create((PyTypeObject *)cls, args, NULL) : NULL;
    Py_XDECREF(args);
    return object;
}

static PyObject *build(reader *read);

static inline PyObject *build_number(pymr_shape_code code, const void *at) {
    switch (code) {
    case PYMR_SHAPE_INT:
        return PyLong_FromLongLong((int64_t)pymr_word(at));
    case PYMR_SHAPE_UNSIGNED:
        return PyLong_FromUnsignedLongLong(pymr_word(at));
    case PYMR_SHAPE_FLOAT:
        return PyFloat_FromDouble(pymr_double(at));
    default:
        return Py_NewRef(*(const char *)at ? Py_True : Py_False);
    }
}

/* ---- Sequences ---- */

static inline PyObject *build_text(reader *read) {
    uint64_t word = *read->next++;
    const char *bytes = (const char *)read->next;
    read->next += ((word & PYMR_LONGEST_STR) + PYMR_WORD - 1) / PYMR_WORD;
    return pymr_new_text(bytes, word, word & PYMR_KEPT_AS_BYTES);
}

static PyObject *build_tuple(reader *read, PyObject *cls) {
    int64_t count = take_word(read);
    PyObject *tuple = cls ? PyTuple_New(count) : NULL;
    bool holds_only_atoms = count > 0;
    for (int64_t i = 0; tuple && i < count; i++) {
        bool is_number = ((const pymr_kept_head *)read->next)->code <= PYMR_KEPT_COMPLEX;
        PyObject *part = build(read);
        holds_only_atoms &= is_number || (part && PyUnicode_CheckExact(part));
        if (!part || PyTuple_SetItem(tuple, i, part) < 0)
            Py_CLEAR(tuple);
    }
    if (tuple && cls != (PyObject *)&PyTuple_Type) {
        PyObject *named = new_as(&PyTuple_Type, cls, tuple);
        Py_DECREF(tuple);
        return named;
    }
    /* As the collector itself would, on first meeting it. */
    if (tuple && holds_only_atoms)
        PyObject_GC_UnTrack(tuple);
    return tuple;
}

/* `shared` is where the list goes before its items are built, since they may refer to it. */
static PyObject *build_list(reader *read, PyObject **shared) {
    int64_t count = take_word(read), size = 0;
    pymr_shape_code code = (pymr_shape_code)take_word(read);
    const char *numbers = (const char *)read->next;
    if (code != PYMR_SHAPE_OBJECT)
        size = code == PYMR_SHAPE_BOOL ? 1 : PYMR_WORD;
    read->next += (count * size + PYMR_WORD - 1) / PYMR_WORD;
    PyObject *list = PyList_New(count);
    if (shared)
        *shared = Py_XNewRef(list);
    for (int64_t i = 0; list && i < count; i++) {
        PyObject *item = size ? build_number(code, numbers + i * size) : build(read);
        if (!item || PyList_SetItem(list, i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* ---- Sets ---- */

static bool fill_set(reader *read, PyObject **set) {
    int64_t count = take_word(read);
    pymr_set_recipe recipe;
    memcpy(&recipe, read->next, sizeof recipe);
    const uint64_t *slots = read->next + sizeof recipe / PYMR_WORD;
    read->next = slots + recipe.stand_ins;
    PyObject *keys = PyList_New(count);
    bool is_done = keys != NULL;
    for (int64_t i = 0; is_done && i < count; i++) {
        PyObject *key = build(read);
        is_done = key && PyList_SetItem(keys, i, key) == 0;
    }
    is_done = is_done && pymr_follow_recipe(recipe, (const char *)slots, keys, set);
    Py_XDECREF(keys);
    return is_done;
}

/* ---- Arrays ---- */

static PyObject *build_storage(reader *read, pymr_kept_head head) {
    const pymr_kept_storage *storage = (const pymr_kept_storage *)read->next;
    const pymr_kept_head *whole = (const pymr_kept_head *)read->next - 1 + storage->whole;
    read->next += sizeof *storage / PYMR_WORD;
    read->next += storage->block ? 0 : (storage->bytes + PYMR_WORD - 1) / PYMR_WORD;
    PyObject *array = pymr_new_owner(constant_at(read, whole->constant), storage,
                                     storage->whole ? (const void *)(whole + 1) : NULL);
    if (head.shared)
        read->shared[head.shared] = Py_XNewRef(array);
    return array;
}

static PyObject *build_array(reader *read, pymr_kept_head head) {
    const pymr_kept_geometry *geometry = (const pymr_kept_geometry *)read->next;
    read->next += sizeof *geometry / PYMR_WORD + 2 * (size_t)geometry->ndim;
    bool is_borrowed = ((const pymr_kept_head *)read->next)->code == PYMR_KEPT_ORIGIN;
    PyObject *owner = build(read);
    if (!owner || head.code == PYMR_KEPT_ARRAY)
        return owner;
    PyObject *view = pymr_new_view(constant_at(read, head.constant), owner, geometry, is_borrowed);
    Py_DECREF(owner);
    return view;
}

/* ---- Any object ---- */

static bool fill_pairs(reader *read, PyObject *object, bool is_instance) {
    int (*assign)(PyObject *, PyObject *, PyObject *) = PyObject_GenericSetAttr;
    if (!is_instance)
        assign = pymr_has_own_order(object) ? PyObject_SetItem : PyDict_SetItem;
    bool is_done = true;
    for (int64_t left = take_word(read); is_done && left > 0; left--) {
        PyObject *key = is_instance ? Py_XNewRef(constant_at(read, take_word(read))) : build(read);
        PyObject *value = key ? build(read) : NULL;
        is_done = value && assign(object, key, value) == 0;
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return is_done;
}

static bool fill(reader *read, pymr_kept_code code, PyObject *object) {
    if (code == PYMR_KEPT_LIST || code == PYMR_KEPT_DEQUE) {
        PyObject *items = build_list(read, NULL);
        bool is_done = items && pymr_succeeded(PySequence_InPlaceConcat(object, items));
        Py_XDECREF(items);
        return is_done;
    }
    if (code == PYMR_KEPT_SET)
        return fill_set(read, &object);
    return fill_pairs(read, object, code == PYMR_KEPT_INSTANCE);
}

static PyObject *new_dict(reader *read, PyObject *cls) {
    int64_t factory = take_word(read);
    PyObject *dict =
        cls == (PyObject *)&PyDict_Type ? PyDict_New() : new_as(&PyDict_Type, cls, NULL);
    if (dict && factory >= 0) {
        PyObject *function = constant_at(read, factory);
        if (!function || PyObject_SetAttrString(dict, "default_factory", function) < 0)
            Py_CLEAR(dict);
    }
    return dict;
}

static PyObject *new_empty(reader *read, pymr_kept_head head) {
    if (head.code == PYMR_KEPT_LIST)
        return PyList_New(0);
    if (head.code == PYMR_KEPT_SET || head.code == PYMR_KEPT_FROZENSET)
        return head.code == PYMR_KEPT_SET ? PySet_New(NULL) : PyFrozenSet_New(NULL);
    PyObject *cls = constant_at(read, head.constant);
    if (!cls || head.code == PYMR_KEPT_INSTANCE)
        return new_as(&PyBaseObject_Type, cls, NULL);
    if (head.code == PYMR_KEPT_DICT)
        return new_dict(read, cls);
    long long maxlen = take_word(read);
    return maxlen < 0 ? PyObject_CallNoArgs(cls) : PyObject_CallFunction(cls, "()L", maxlen);
}

static PyObject *build_object(reader *read, pymr_kept_head head) {
    PyObject **shared = head.shared ? &read->shared[head.shared] : NULL;
    if (head.code == PYMR_KEPT_LIST && !head.is_put_off)
        return build_list(read, shared);
    bool is_tuple = head.code == PYMR_KEPT_TUPLE;
    PyObject *object =
        is_tuple ? build_tuple(read, constant_at(read, head.constant)) : new_empty(read, head);
    /* Nothing inside a frozenset refers to it, and Python fills only one that is not shared. */
    if (object && head.code == PYMR_KEPT_FROZENSET && !fill_set(read, &object))
        Py_CLEAR(object);
    if (shared)
        *shared = Py_XNewRef(object);
    bool is_complete = is_tuple || head.code == PYMR_KEPT_FROZENSET || head.is_put_off;
    if (object && !is_complete && !fill(read, head.code, object))
        Py_CLEAR(object);
    return object;
}

static PyObject *build(reader *read) {
    pymr_kept_head head = take_head(read);
    switch (head.code) {
    case PYMR_KEPT_INT:
    case PYMR_KEPT_UNSIGNED:
    case PYMR_KEPT_FLOAT:
    case PYMR_KEPT_BOOL:
        return build_number(head.code, read->next++);
    case PYMR_KEPT_DATED:
        read->next += 2;
        return pymr_new_dated((pymr_shape_code)head.constant,
                              (pymr_dated){(int64_t)read->next[-2], (int64_t)read->next[-1]});
    case PYMR_KEPT_COMPLEX:
        read->next += 2;
        return PyComplex_FromDoubles(pymr_double(read->next - 2), pymr_double(read->next - 1));
    case PYMR_KEPT_NUMPY:
        /* Past the number's own head. */
        read->next += 2;
        return pymr_new_scalar(constant_at(read, head.constant), (const char *)(read->next - 1));
    case PYMR_KEPT_CONSTANT:
        return Py_XNewRef(constant_at(read, head.constant));
    case PYMR_KEPT_ORIGIN:
        return Py_NewRef((PyObject *)pymr_pointer(read->next++));
    case PYMR_KEPT_TEXT:
        return build_text(read);
    case PYMR_KEPT_SHARED:
        return Py_NewRef(read->shared[head.shared]);
    case PYMR_KEPT_ARRAY:
    case PYMR_KEPT_VIEW:
        return build_array(read, head);
    case PYMR_KEPT_STORAGE:
        return build_storage(read, head);
    default:
        return build_object(read, head);
    }
}

PyObject *pymr_build_kept(const void *kept, PyObject *constants) {
    if (!kept)
        return PyErr_Format(PyExc_ValueError, "the address of a kept value is null");
    if ((uintptr_t)kept & 1)
        return Py_NewRef((PyObject *)((uintptr_t)kept - 1));
    reader read = {kept, constants, NULL};
    if (*read.next & PYMR_LONE_TEXT)
        return build_text(&read);
    int64_t shared = take_word(&read);
    if (shared && !(read.shared = PyMem_Calloc((size_t)shared + 1, sizeof *read.shared)))
        return PyErr_NoMemory();
    PyObject *value = build(&read);
    for (pymr_kept_head head; value && (head = take_head(&read)).code == PYMR_KEPT_FILL;)
        if (!fill(&read, (pymr_kept_code)take_word(&read), read.shared[head.shared]))
            Py_CLEAR(value);
    for (int64_t i = 1; i <= shared; i++)
        Py_XDECREF(read.shared[i]);
    if (shared)
        PyMem_Free(read.shared);
    return value;
}

/* ---- Texts, without objects ---- */

/* The bytes of a result that is a str, or NULL for any other. */
static const char *lone_str(const void *kept, Py_ssize_t *size) {
    if ((uintptr_t)kept & 1) {
        PyObject *origin = (PyObject *)((uintptr_t)kept - 1);
        const char *bytes =
            PyUnicode_CheckExact(origin) ? PyUnicode_AsUTF8AndSize(origin, size) : NULL;
        PyErr_Clear();
        return bytes;
    }
    uint64_t word = pymr_word(kept);
    *size = (Py_ssize_t)(word & PYMR_LONGEST_STR);
    return word & PYMR_LONE_TEXT && !(word & PYMR_KEPT_AS_BYTES) ? (const char *)kept + PYMR_WORD
                                                                 : NULL;
}

static PyObject *join_strs(const void *const *kept, int64_t *sizes, size_t count,
                           const char *ending, size_t ending_size) {
    Py_ssize_t total = 0, size;
    for (size_t i = 0; i < count; i++) {
        if (kept[i] && !lone_str(kept[i], &size))
            return Py_NewRef(Py_None);
        total += (sizes[i] = kept[i] ? size : 0) + (Py_ssize_t)ending_size;
    }
    PyObject *joined = PyBytes_FromStringAndSize(NULL, total);
    char *next = joined ? PyBytes_AsString(joined) : NULL;
    for (size_t i = 0; next && i < count; i++) {
        if (sizes[i])
            memcpy(next, lone_str(kept[i], &size), (size_t)sizes[i]);
        next += sizes[i];
        for (size_t at = 0; at < ending_size; at++)
            *next++ = ending[at];
    }
    return joined;
}

PyObject *pymr_join_kept(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer kept, sizes;
    const char *ending;
    Py_ssize_t ending_size;
    if (!PyArg_ParseTuple(args, "y*w*y#:join_kept", &kept, &sizes, &ending, &ending_size))
        return NULL;
    size_t count = (size_t)(kept.len < sizes.len ? kept.len : sizes.len) / PYMR_WORD;
    PyObject *joined = join_strs(kept.buf, sizes.buf, count, ending, (size_t)ending_size);
    PyBuffer_Release(&kept);
    PyBuffer_Release(&sizes);
    return joined;
}
