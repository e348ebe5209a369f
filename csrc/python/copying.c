/* Arena.copy. A container or an instance starts as an empty copy at the end of the arena's list,
 * and is filled when its turn comes, so that deep data needs no deep recursion.
 *
 * A function that gives false has met something that does not fit, or has set an exception.
 */
#include "arena.h"
#include "dates.h"
#include "ndarrays.h"
#include "sets.h"

#include <structmember.h>

/* An item that does not fit may share much with the next, which then copies it all again. */
enum { MOST_WASTED_VALUES = 1 << 22, ITEMS_AHEAD = 16 };

static inline void note(pymr_arena *arena, uint64_t word) {
    uint64_t state = (arena->checksum ^ word) * 0x9E3779B97F4A7C15u;
    arena->checksum = (state ^ state >> 29) + 1;
}

static inline bool store(pymr_arena *arena, char *at, uint64_t word) {
    memcpy(at, &word, sizeof word);
    note(arena, word);
    return true;
}

static inline bool store_double(pymr_arena *arena, char *at, double number) {
    return store(arena, at, pymr_word(&number));
}

static inline bool is_of_class(const pymr_arena *arena, PyObject *object, int32_t constant) {
    return (PyObject *)Py_TYPE(object) == arena->classes[constant];
}

/* Turns a new reference into a borrowed one, which lets the memo see the true count. */
static inline PyObject *borrow(pymr_arena *arena, PyObject *object) {
    if (!object)
        return NULL;
    bool is_held = Py_REFCNT(object) > 1 || pymr_arena_hold(arena, object);
    Py_DECREF(object);
    return is_held ? object : NULL;
}

/* ---- Values ---- */

static bool copy_unsigned(pymr_arena *arena, PyObject *object, char *at) {
    uint64_t number = PyLong_AsUnsignedLongLong(object);
    if (number != UINT64_MAX || !PyErr_Occurred())
        return store(arena, at, number);
    PyErr_Clear();
    return false;
}

static bool copy_scalar(pymr_arena *arena, const pymr_shape *shape, PyObject *object, char *at) {
    uint64_t word;
    pymr_shape_code code = shape->parts->code;
    if (!pymr_read_scalar(&arena->readers[shape->constant], object, "iufb"[code], &word))
        return false;
    if (code != PYMR_SHAPE_BOOL)
        return store(arena, at, word);
    note(arena, word);
    *at = word != 0;
    return true;
}

static bool copy_symbol(pymr_arena *arena, PyObject *object, char *at) {
    const pymr_symbol *symbol = pymr_arena_symbol(arena, object);
    memcpy(at, &symbol, sizeof symbol);
    note(arena, (uintptr_t)object);
    return symbol != NULL;
}

static inline bool copy_text(pymr_arena *arena, PyObject *object, char *at) {
    const pymr_buffer **recent = &arena->recent[((uintptr_t)object >> 4) % PYMR_RECENT_TEXTS];
    if (!(*recent && (*recent)->object.origin == object) &&
        !(*recent = pymr_arena_text(arena, object)))
        return false;
    memcpy(at, &(pymr_str){*recent, (*recent)->whole}, sizeof(pymr_str));
    note(arena, (uintptr_t)object);
    return true;
}

static bool copy_dated(pymr_arena *arena, pymr_shape_code code, PyObject *object, char *at) {
    pymr_dated dated;
    if (!pymr_read_dated(code, object, &dated) ||
        (pymr_zone_origin(dated.zone) && !pymr_arena_hold(arena, pymr_zone_origin(dated.zone))))
        return false;
    if (pymr_dated_words(code) == 2)
        store(arena, at + PYMR_WORD, (uint64_t)dated.zone);
    return store(arena, at, (uint64_t)(code == PYMR_SHAPE_TIMEZONE ? dated.zone : dated.count));
}

/* Only its description is copied. */
static bool copy_array(pymr_arena *arena, const pymr_shape *shape, PyObject *object, char *at) {
    int32_t ndim = pymr_dimensions(shape);
    const pymr_ndarray *array = pymr_readable_array(object, arena->classes[shape->constant], ndim);
    /* The slot may also take arrays that an item makes, and is free to change. */
    if (!array || shape->parts->code == PYMR_SHAPE_OBJECT)
        return false;
    store(arena, at, (uintptr_t)object | 1);
    store(arena, at += PYMR_WORD, (uintptr_t)array->data);
    for (int32_t i = 0; i < 2 * ndim; i++) {
        const pymr_shape *part = &shape->parts[2 + i];
        int64_t extent = i < ndim ? array->sizes[i] : array->strides[i - ndim];
        if (part->is_int && extent != part->value)
            return false;
        if (part->words)
            store(arena, at += PYMR_WORD, (uint64_t)extent);
    }
    arena->values_copied += (uint32_t)shape->count;
    return PyList_Append(arena->arrays, object) == 0;
}

static bool has_factory(pymr_arena *arena, PyObject *dict, int32_t constant) {
    static PyObject *name;
    if (!name && !(name = PyUnicode_InternFromString("default_factory")))
        return false;
    PyObject *factory = PyObject_GenericGetAttr(dict, name);
    bool is_same = factory == arena->classes[constant];
    Py_XDECREF(factory);
    return is_same;
}

static bool copy_object(pymr_arena *arena, const pymr_class *type, PyObject *object, char *at) {
    if (!is_of_class(arena, object, type->constant) ||
        (type->code == PYMR_CLASS_DICT && type->factory >= 0 &&
         !has_factory(arena, object, type->factory)))
        return false;
    pymr_object *copy = pymr_arena_copy_of(arena, object, type);
    memcpy(at, &copy, sizeof copy);
    note(arena, (uintptr_t)object);
    return copy != NULL;
}

static bool copy_other(pymr_arena *arena, const pymr_shape *shape, PyObject *object, char *at);

PYMR_INLINE bool copy_value(pymr_arena *arena, const pymr_shape *shape, PyObject *object,
                            char *at) {
    if (shape->code == PYMR_SHAPE_FLOAT)
        return PyFloat_CheckExact(object) && store_double(arena, at, PyFloat_AsDouble(object));
    if (shape->code == PYMR_SHAPE_STR)
        return PyUnicode_CheckExact(object) && copy_text(arena, object, at);
    if (shape->code != PYMR_SHAPE_INT)
        return copy_other(arena, shape, object, at);
    if (!PyLong_CheckExact(object))
        return false;
    int overflow;
    int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow && store(arena, at, (uint64_t)number);
}

static bool copy_parts(pymr_arena *arena, const pymr_shape *shape, PyObject *tuple, char *at) {
    size_t copies = arena->copies.count;
    for (int32_t i = 0; i < shape->count; at += PYMR_WORD * shape->parts[i++].words) {
        PyObject *part = PyTuple_GetItem(tuple, i);
        if (!part || !copy_value(arena, &shape->parts[i], part, at)) {
            pymr_arena_forget(arena, copies);
            return false;
        }
    }
    arena->values_copied += (uint32_t)shape->count;
    return true;
}

static bool copy_other(pymr_arena *arena, const pymr_shape *shape, PyObject *object, char *at) {
    switch (shape->code) {
    case PYMR_SHAPE_UNSIGNED:
        return PyLong_CheckExact(object) && copy_unsigned(arena, object, at);
    case PYMR_SHAPE_BOOL:
        *at = object == Py_True;
        note(arena, object == Py_True);
        return PyBool_Check(object);
    case PYMR_SHAPE_COMPLEX:
        return PyComplex_CheckExact(object) &&
               store_double(arena, at, PyComplex_RealAsDouble(object)) &&
               store_double(arena, at + PYMR_WORD, PyComplex_ImagAsDouble(object));
    case PYMR_SHAPE_NUMPY:
        return is_of_class(arena, object, shape->constant) && copy_scalar(arena, shape, object, at);
    case PYMR_SHAPE_CONSTANT:
        return object == arena->classes[shape->constant];
    case PYMR_SHAPE_SYMBOL:
        return is_of_class(arena, object, shape->constant) && copy_symbol(arena, object, at);
    case PYMR_SHAPE_BYTES:
        return is_of_class(arena, object, shape->constant) && copy_text(arena, object, at);
    case PYMR_SHAPE_OPAQUE:
        return is_of_class(arena, object, shape->constant) && pymr_arena_hold(arena, object) &&
               store(arena, at, (uintptr_t)object);
    case PYMR_SHAPE_TUPLE:
        return is_of_class(arena, object, shape->constant) && Py_SIZE(object) == shape->count &&
               copy_parts(arena, shape, object, at);
    case PYMR_SHAPE_OBJECT:
        return copy_object(arena, shape->type, object, at);
    case PYMR_SHAPE_ARRAY:
        return copy_array(arena, shape, object, at);
    default:
        return pymr_is_dated(shape->code) && copy_dated(arena, shape->code, object, at);
    }
}

/* `row` is the list item, entry or instance that has the slot. */
PYMR_INLINE bool fill_slot(pymr_arena *arena, const pymr_slot *slot, PyObject *object, char *row,
                           int32_t rank) {
    if (!object || !slot->count)
        return object != NULL;
    char *at = row + slot->offset;
    arena->values_copied++;
    if (!slot->is_tagged)
        return copy_value(arena, slot->variants, object, at);
    for (int32_t i = 0; i < slot->count; i++) {
        if (copy_value(arena, &slot->variants[i], object, at + PYMR_WORD)) {
            int32_t tag_word[] = {slot->variants[i].tag, rank};
            return store(arena, at, pymr_word(tag_word));
        }
        if (slot->variants[i].code > PYMR_SHAPE_CONSTANT && PyErr_Occurred())
            break;
    }
    return false;
}

/* ---- Contents ---- */

static bool read_maxlen(pymr_arena *arena, pymr_list *deque) {
    static PyObject *name;
    if (!name && !(name = PyUnicode_InternFromString("maxlen")))
        return false;
    PyObject *maxlen = PyObject_GenericGetAttr(deque->object.origin, name);
    if (!maxlen)
        return false;
    deque->maxlen = maxlen == Py_None ? -1 : PyLong_AsSsize_t(maxlen);
    note(arena, (uint64_t)deque->maxlen);
    Py_DECREF(maxlen);
    return true;
}

/* Fills the first slot of each row from an iterator over the origin. */
static bool fill_by_iterating(pymr_arena *arena, const pymr_object *copy, char *rows,
                              int64_t count) {
    const pymr_class *type = copy->type;
    PyObject *iterator = PyObject_GetIter(copy->origin);
    bool fits = iterator != NULL;
    for (int64_t i = 0; fits && i < count; i++, rows += type->size) {
        PyObject *item = borrow(arena, PyIter_Next(iterator));
        fits = fill_slot(arena, type->slots, item, rows, 0);
        if (fits && type->code == PYMR_CLASS_DICT && type->slots[1].count)
            fits = fill_slot(arena, &type->slots[1], PyDict_GetItemWithError(copy->origin, item),
                             rows, 0);
    }
    Py_XDECREF(iterator);
    return fits;
}

static bool fill_list(pymr_arena *arena, pymr_list *list) {
    const pymr_class *type = list->object.type;
    PyObject *origin = list->object.origin;
    bool is_deque = type->code == PYMR_CLASS_DEQUE;
    int64_t length = is_deque ? PyObject_Size(origin) : Py_SIZE(origin);
    if (length < 0 || (is_deque && !read_maxlen(arena, list)))
        return false;
    if (length > list->capacity && type->size &&
        !(list->items = list->buffer = pymr_take(arena->heap, (size_t)(length * type->size))))
        return false;
    list->length = list->capacity = length;
    note(arena, (uint64_t)length);
    if (!type->slots->count)
        return true;
    if (is_deque)
        return fill_by_iterating(arena, &list->object, list->items, length);
    PyObject *(*get)(PyObject *, Py_ssize_t) =
        type->code == PYMR_CLASS_LIST ? PyList_GetItem : PyTuple_GetItem;
    const pymr_slot slot = *type->slots;
    char *row = list->items;
    for (int64_t i = 0, size = type->size; i < length; i++, row += size)
        if (!fill_slot(arena, &slot, get(origin, i), row, 0))
            return false;
    return true;
}

static bool fill_dict(pymr_arena *arena, pymr_table *dict) {
    PyObject *origin = dict->object.origin, *key, *value;
    const pymr_slot *slots = dict->object.type->slots;
    int64_t length = PyDict_Size(origin);
    note(arena, (uint64_t)length);
    if (length < 0 || !pymr_table_lay_out(arena->heap, dict, length))
        return false;
    if (pymr_has_own_order(origin))
        return fill_by_iterating(arena, &dict->object, dict->entries, length);
    Py_ssize_t position = 0;
    for (int64_t number = 0; number < length; number++) {
        char *entry = pymr_entry(dict, number);
        if (!PyDict_Next(origin, &position, &key, &value) ||
            !fill_slot(arena, &slots[0], key, entry, 0) ||
            !fill_slot(arena, &slots[1], value, entry, 0))
            return false;
    }
    return true;
}

static bool fill_set(pymr_arena *arena, pymr_table *set) {
    int64_t length = PySet_Size(set->object.origin);
    note(arena, (uint64_t)length);
    if (length < 0 || !pymr_table_lay_out(arena->heap, set, length) ||
        (length > 1 && pymr_keeps_order(set) && !pymr_copy_order(arena->heap, set)))
        return false;
    /* Sets that iterate alike may not have copies that do. */
    const pymr_model *model = pymr_inner(set)->model;
    for (int64_t at = 0; model && at <= model->mask; at++)
        note(arena, (uint64_t)model->slots[at].entry);
    return !set->object.type->slots->count ||
           fill_by_iterating(arena, &set->object, set->entries, length);
}

/* Where a bound method holds its function and its instance. */
static PyTypeObject *method_type;
static Py_ssize_t function_offset, instance_offset;

int pymr_describe_methods(PyObject *Py_UNUSED(module)) {
    PyObject *types = PyImport_ImportModule("types");
    PyTypeObject *type = types ? (PyTypeObject *)PyObject_GetAttrString(types, "MethodType") : NULL;
    Py_XDECREF(types);
    if (!type)
        return -1;
    for (PyMemberDef *member = PyType_GetSlot(type, Py_tp_members); member && member->name;
         member++)
        if (strcmp(member->name, "__func__") == 0)
            function_offset = member->offset;
        else if (strcmp(member->name, "__self__") == 0)
            instance_offset = member->offset;
    method_type = function_offset && instance_offset ? type : NULL;
    Py_DECREF((PyObject *)type);
    return 0;
}

static bool is_binding_of(PyObject *found, PyObject *method, PyObject *instance) {
    if (Py_TYPE(found) == method_type && pymr_pointer((char *)found + function_offset) == method)
        return pymr_pointer((char *)found + instance_offset) == instance;
    descrgetfunc bind =
        __extension__(descrgetfunc) PyType_GetSlot(Py_TYPE(method), Py_tp_descr_get);
    PyObject *expected = bind ? bind(method, instance, (PyObject *)Py_TYPE(instance)) : NULL;
    /* Comparing with an object of any other class might run the user's code. */
    bool is_same = expected && Py_TYPE(found) == Py_TYPE(expected) &&
                   PyObject_RichCompareBool(found, expected, Py_EQ) == 1;
    Py_XDECREF(expected);
    return is_same;
}

static bool has_method(PyObject *instance, PyObject *name, PyObject *method) {
    PyObject *found = PyObject_GenericGetAttr(instance, name);
    bool is_same = found && is_binding_of(found, method, instance);
    Py_XDECREF(found);
    return is_same;
}

static bool has_slot_for(const pymr_arena *arena, const pymr_class *type, PyObject *name) {
    for (int32_t i = 0; PyUnicode_CheckExact(name) && i < type->count; i++)
        if (PyUnicode_Compare(name, arena->classes[type->slots[i].name]) == 0)
            return type->slots[i].count && !type->slots[i].is_computed;
    return false;
}

static bool has_every_slot(const pymr_arena *arena, const pymr_object *copy) {
    PyObject *attributes = PyObject_GenericGetDict(copy->origin, NULL), *name;
    bool fits = attributes != NULL;
    if (fits) {
        PYMR_LOCK(attributes);
        for (Py_ssize_t position = 0; fits && PyDict_Next(attributes, &position, &name, NULL);)
            fits = has_slot_for(arena, copy->type, name);
    }
    Py_XDECREF(attributes);
    return fits;
}

static bool fill_instance(pymr_arena *arena, pymr_instance *instance) {
    const pymr_class *type = instance->object.type;
    if (type->is_whole && !has_every_slot(arena, &instance->object))
        return false;
    for (int32_t i = 0; i < 2 * type->method_count; i += 2)
        if (!has_method(instance->object.origin, arena->classes[type->methods[i]],
                        arena->classes[type->methods[i + 1]]))
            return false;
    for (int32_t i = 0; i < type->count; i++) {
        const pymr_slot *slot = &type->slots[i];
        if (!slot->count || slot->is_computed)
            continue;
        PyObject *value =
            PyObject_GenericGetAttr(instance->object.origin, arena->classes[slot->name]);
        if (!value && PyErr_ExceptionMatches(PyExc_AttributeError)) {
            PyErr_Clear();
            note(arena, 0);
        } else if (!fill_slot(arena, slot, borrow(arena, value), (char *)instance,
                              (int32_t)instance->attributes_set++)) {
            return false;
        }
    }
    return true;
}

static bool fill(pymr_arena *arena, pymr_object *copy) {
    PYMR_LOCK(copy->origin);
    if (pymr_is_list(copy->type))
        return fill_list(arena, (pymr_list *)copy);
    if (copy->type->code == PYMR_CLASS_INSTANCE)
        return fill_instance(arena, (pymr_instance *)copy);
    return (copy->type->code == PYMR_CLASS_DICT ? fill_dict : fill_set)(arena, (pymr_table *)copy);
}

/* ---- Items ---- */

static pymr_object *copy_at(const pymr_arena *arena, size_t number) {
    return ((pymr_object **)arena->copies.items)[number];
}

/* Keys are hashed last, when all that they refer to is there. */
static bool complete(pymr_arena *arena, size_t first) {
    for (size_t number = first; number < arena->copies.count; number++)
        if (!fill(arena, copy_at(arena, number)))
            return false;
    /* Until then an entry would pass for a removed one, in a frozenset that is itself a key. */
    for (size_t number = first; number < arena->copies.count; number++) {
        pymr_table *set = (pymr_table *)copy_at(arena, number);
        for (int64_t i = 0; set->object.type->code == PYMR_CLASS_FROZENSET && i < set->used; i++)
            *pymr_entry(set, i) = 1;
    }
    for (size_t number = first; number < arena->copies.count; number++)
        if (pymr_is_table(copy_at(arena, number)->type))
            pymr_table_seal((pymr_table *)copy_at(arena, number));
    return true;
}

static PyObject *copy_items(pymr_arena *arena, pymr_slot slot, PyObject *items, Py_ssize_t start,
                            const Py_buffer *values, const Py_buffer *tags) {
    Py_ssize_t count = tags->len, stride = slot.size > PYMR_WORD ? slot.size : PYMR_WORD;
    if (!PyList_Check(items) && !PyTuple_Check(items))
        return PyErr_Format(PyExc_TypeError, "items must be a list or a tuple");
    PYMR_LOCK(items);
    if (start < 0 || count > Py_SIZE(items) - start)
        return PyErr_Format(PyExc_IndexError, "cannot read %zd items from index %zd of %zd", count,
                            start, Py_SIZE(items));
    if (values->len / stride < count)
        return PyErr_Format(PyExc_ValueError, "values is too short for %zd items", count);
    PyObject *(*get)(PyObject *, Py_ssize_t) =
        PyList_Check(items) ? PyList_GetItem : PyTuple_GetItem;
    Py_ssize_t misfits = 0;
    uint64_t wasted = 0;
    char *row = values->buf;
    slot.offset = 0;
    for (Py_ssize_t i = 0; i < count; i++, row += stride) {
        if (i + ITEMS_AHEAD < count && start + count <= Py_SIZE(items)) {
            const char *ahead = (const char *)get(items, start + i + ITEMS_AHEAD);
            __builtin_prefetch(ahead, 1);
            __builtin_prefetch(ahead + 48);
        }
        size_t first = arena->copies.count;
        uint64_t before = arena->values_copied;
        bool is_worth_trying = 2 * wasted <= MOST_WASTED_VALUES + before;
        if (is_worth_trying && fill_slot(arena, &slot, get(items, start + i), row, 0) &&
            (first == arena->copies.count || complete(arena, first)))
            continue;
        wasted += first < arena->copies.count ? arena->values_copied - before : 0;
        pymr_arena_forget(arena, first);
        if (PyErr_Occurred())
            return NULL;
        memset(row, 0, (size_t)stride);
        ((uint8_t *)tags->buf)[i] = PYMR_BAILED;
        note(arena, ~(uint64_t)i);
        misfits++;
    }
    return PyLong_FromSsize_t(misfits);
}

PyObject *pymr_arena_copy(PyObject *self, PyObject *args) {
    pymr_arena *arena = (pymr_arena *)self;
    unsigned long long slot;
    PyObject *items, *misfits = NULL;
    Py_ssize_t start;
    Py_buffer values, tags;
    if (!PyArg_ParseTuple(args, "KOnw*w*:copy", &slot, &items, &start, &values, &tags))
        return NULL;
    if (!slot) {
        PyErr_SetString(PyExc_ValueError, "the slot's address is null");
    } else if (arena->is_copying) {
        PyErr_SetString(PyExc_RuntimeError, "the arena is already copying");
    } else {
        /* A collection could run finalizers, which could free what has been borrowed. */
        int was_collecting = PyGC_Disable();
        arena->is_copying = true;
        misfits = copy_items(arena, *(pymr_slot *)(uintptr_t)slot, items, start, &values, &tags);
        arena->is_copying = false;
        if (was_collecting)
            PyGC_Enable();
    }
    PyBuffer_Release(&values);
    PyBuffer_Release(&tags);
    return misfits;
}
