/* No call shows which slots of a set hold its keys, so its table is read, though never written. */
#include "sets.h"

/* Keys that share their parts could take for ever to examine. */
enum { MOST_KEY_DEPTH = 16, MOST_PARTS_PER_KEY = 1024 };

/* ---- Reading a table ---- */

typedef struct {
    PyObject *key;
    Py_hash_t hash; /* -1 for a dummy */
} set_slot;

typedef struct __attribute__((may_alias)) {
    PyObject ob_base;
    Py_ssize_t fill, used, mask;
    const set_slot *slots;
    Py_hash_t hash;
    Py_ssize_t finger;
    set_slot first_slots[PYMR_LEAST_MASK + 1];
} set_layout;

/* The stable ABI does not promise that layout. Without it, the slots are unknown. */
static bool is_layout_known;

/* For what is left of {1, 2, 10} without 1. The 10 has had to pass the 2. */
static bool is_as_expected(const set_layout *set, PyObject *const *keys) {
    const set_slot *slots = set->first_slots;
    return set->fill == 3 && set->used == 2 && set->mask == PYMR_LEAST_MASK &&
           set->slots == slots && !slots[0].key && slots[1].key && slots[1].hash == -1 &&
           slots[2].key == keys[1] && slots[2].hash == 2 && slots[3].key == keys[2] &&
           slots[3].hash == 10;
}

int pymr_check_sets(PyObject *Py_UNUSED(module)) {
    PyObject *size = PyObject_GetAttrString((PyObject *)&PySet_Type, "__basicsize__");
    PyObject *numbers = size ? Py_BuildValue("(iii)", 1, 2, 10) : NULL;
    PyObject *set = numbers ? PySet_New(numbers) : NULL;
    if (set) {
        PyObject *keys[] = {PyTuple_GetItem(numbers, 0), PyTuple_GetItem(numbers, 1),
                            PyTuple_GetItem(numbers, 2)};
        is_layout_known = PyLong_AsSsize_t(size) >= (Py_ssize_t)sizeof(set_layout) &&
                          PySet_Discard(set, keys[0]) == 1 &&
                          is_as_expected((const set_layout *)set, keys);
    }
    Py_XDECREF(size);
    Py_XDECREF(numbers);
    Py_XDECREF(set);
    return PyErr_Occurred() ? -1 : 0;
}

static bool holds_a_key(set_slot slot) { return slot.key && slot.hash != -1; }

/* Its entries are numbered in the order of iteration. */
static pymr_model *model_of(pymr_heap *heap, const set_layout *set) {
    pymr_model *model = pymr_model_new(heap, set->mask);
    if (!model)
        return NULL;
    model->fill = set->fill;
    for (Py_ssize_t at = 0; at <= set->mask; at++)
        if (holds_a_key(set->slots[at]))
            model->slots[at] = (pymr_model_slot){set->slots[at].hash, ++model->used};
        else if (set->slots[at].key)
            model->slots[at].entry = PYMR_SLOT_DUMMY;
    return model;
}

bool pymr_copy_order(pymr_heap *heap, pymr_table *copy) {
    const set_layout *set = copy->object.origin;
    pymr_table_inner *inner = pymr_inner(copy);
    inner->has_lost_order = !is_layout_known;
    if (!is_layout_known || set->fill != set->used || set->mask != pymr_mask_of_copy(set->used))
        return true;
    return (inner->model = model_of(heap, set)) != NULL;
}

/* ---- Following a recipe ---- */

/* It uses up the argument, which may be NULL. */
static PyObject *call_method(PyObject *object, const char *name, PyObject *argument) {
    PyObject *result = argument ? PyObject_CallMethod(object, name, "(O)", argument) : NULL;
    Py_XDECREF(argument);
    return result;
}

static PyObject *dict_of(PyObject *keys, int64_t count) {
    PyObject *dict = PyDict_New();
    for (int64_t i = 0; dict && i < count; i++)
        if (PyDict_SetItem(dict, PyList_GetItem(keys, i), Py_None) < 0)
            Py_CLEAR(dict);
    return dict;
}

/* A frozenset is replaced by a union, which copies it and then updates the copy. */
static bool update(PyObject **set, PyObject *keys, int64_t count) {
    if (!count)
        return true;
    if (!PyFrozenSet_CheckExact(*set))
        return pymr_succeeded(call_method(*set, "update", dict_of(keys, count)));
    PyObject *united = call_method(*set, "union", dict_of(keys, count));
    if (!united)
        return false;
    Py_DECREF(*set);
    *set = united;
    return true;
}

static bool follow(pymr_set_recipe recipe, PyObject **set, PyObject *keys) {
    bool is_done = update(set, keys, recipe.first) && update(set, keys, recipe.second);
    for (int64_t i = recipe.second; is_done && i < Py_SIZE(keys); i++)
        is_done = PySet_Add(*set, PyList_GetItem(keys, i)) == 0;
    return is_done;
}

static bool follow_with_stand_ins(pymr_set_recipe recipe, PyObject *set, PyObject *keys,
                                  const char *slots) {
    PyObject *stand_ins = PyList_New(recipe.stand_ins);
    bool is_done = stand_ins != NULL;
    for (int64_t i = 0; is_done && i < recipe.stand_ins; i++) {
        PyObject *stand_in =
            PyLong_FromUnsignedLongLong(PYMR_STAND_IN + pymr_word(slots + i * PYMR_WORD));
        is_done = stand_in && PyList_SetItem(stand_ins, i, stand_in) == 0;
    }
    is_done = is_done && follow(recipe, &set, stand_ins);
    for (int64_t i = 0; is_done && i < recipe.stand_ins; i++)
        is_done = PySet_Discard(set, PyList_GetItem(stand_ins, i)) >= 0 &&
                  (i >= Py_SIZE(keys) || PySet_Add(set, PyList_GetItem(keys, i)) == 0);
    Py_XDECREF(stand_ins);
    return is_done;
}

bool pymr_follow_recipe(pymr_set_recipe recipe, const char *slots, PyObject *keys, PyObject **set) {
    return recipe.stand_ins ? follow_with_stand_ins(recipe, *set, keys, slots)
                            : follow(recipe, set, keys);
}

/* ---- Pickling. A parcel is the list [is_frozen, recipe and slots as bytes, keys]. ---- */

/* A parcel must be whole before its set is made, so no key may lead back to the set. */
static bool is_plain(PyObject *key, int depth, int64_t *budget) {
    if (--*budget < 0)
        return false;
    if (PyLong_CheckExact(key) || PyUnicode_CheckExact(key))
        return true;
    if (depth > MOST_KEY_DEPTH)
        return false;
    bool are_plain = true;
    if (PyTuple_CheckExact(key)) {
        for (Py_ssize_t i = 0; are_plain && i < Py_SIZE(key); i++)
            are_plain = is_plain(PyTuple_GetItem(key, i), depth + 1, budget);
    } else if (PyAnySet_CheckExact(key)) {
        const set_layout *set = (const set_layout *)key;
        for (Py_ssize_t at = 0; are_plain && at <= set->mask; at++)
            are_plain =
                !holds_a_key(set->slots[at]) || is_plain(set->slots[at].key, depth + 1, budget);
    } else {
        are_plain = !(PyType_GetFlags(Py_TYPE(key)) & (Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HEAPTYPE));
    }
    return are_plain;
}

/* Pickle adds the keys to an empty set, in the order of iteration. */
static bool is_as_pickle_does(pymr_set_recipe recipe, const int64_t *slots, int64_t count) {
    bool is_same = !recipe.second && !recipe.stand_ins;
    for (int64_t i = 1; is_same && i < count; i++)
        is_same = slots[i - 1] < slots[i];
    return is_same;
}

static PyObject *new_parcel(pymr_heap *heap, PyObject *object) {
    const set_layout *set = (const set_layout *)object;
    const pymr_model *model = model_of(heap, set);
    pymr_set_recipe *recipe =
        model ? pymr_take(heap, sizeof *recipe + (size_t)pymr_plan_size(model) * PYMR_WORD) : NULL;
    int64_t *slots = recipe ? (int64_t *)(recipe + 1) : NULL;
    bool is_frozen = PyFrozenSet_CheckExact(object);
    if (!recipe || !pymr_plan_model(heap, model, is_frozen, recipe, slots) ||
        is_as_pickle_does(*recipe, slots, model->used))
        return Py_NewRef(Py_None);
    PyObject *keys = PyList_New(model->used);
    for (int64_t i = 0; keys && i < model->used; i++)
        PyList_SetItem(keys, i, Py_NewRef(set->slots[slots[i]].key));
    Py_ssize_t bytes = (Py_ssize_t)sizeof *recipe + recipe->stand_ins * PYMR_WORD;
    return Py_BuildValue("[Oy#N]", is_frozen ? Py_True : Py_False, recipe, bytes, keys);
}

PyObject *pymr_pack_set(PyObject *set, PyObject *packed) {
    if (!is_layout_known || PySet_Size(set) < 2)
        return Py_NewRef(Py_None);
    PyObject *id = PyLong_FromVoidPtr(set);
    if (!id)
        return NULL;
    PYMR_LOCK(set);
    PyObject *pair = PyDict_GetItem(packed, id);
    int64_t budget = MOST_PARTS_PER_KEY * PySet_Size(set);
    pymr_heap *heap = !pair && is_plain(set, 0, &budget) ? pymr_heap_open() : NULL;
    /* A collection could run finalizers, which could change the set. */
    int was_collecting = PyGC_Disable();
    PyObject *parcel =
        heap ? new_parcel(heap, set) : Py_XNewRef(pair ? PyTuple_GetItem(pair, 1) : Py_None);
    if (was_collecting)
        PyGC_Enable();
    if (heap && parcel && parcel != Py_None) {
        /* The set is held, so that no other takes its id. */
        pair = PyTuple_Pack(2, set, parcel);
        if (!pair || PyDict_SetItem(packed, id, pair) < 0)
            Py_CLEAR(parcel);
        Py_XDECREF(pair);
    }
    pymr_heap_close(heap);
    pymr_heaps_trim();
    Py_DECREF(id);
    return parcel;
}

static bool read_recipe(PyObject *bytes, PyObject *keys, pymr_set_recipe *recipe) {
    if (!PyBytes_Check(bytes) || !PyList_Check(keys) || (size_t)Py_SIZE(bytes) < sizeof *recipe)
        return false;
    memcpy(recipe, PyBytes_AsString(bytes), sizeof *recipe);
    int64_t count = recipe->stand_ins ? recipe->stand_ins : Py_SIZE(keys);
    return recipe->stand_ins == (Py_SIZE(bytes) - (int64_t)sizeof *recipe) / PYMR_WORD &&
           0 <= recipe->first && recipe->first <= recipe->second && recipe->second <= count;
}

PyObject *pymr_unpack_set(PyObject *Py_UNUSED(module), PyObject *parcel) {
    if (!PyList_Check(parcel) || Py_SIZE(parcel) != 3)
        return PyErr_Format(PyExc_ValueError, "expected the parcel of a set");
    PyObject *first = PyList_GetItem(parcel, 0), *bytes = PyList_GetItem(parcel, 1);
    /* Pickle gives the same parcel for each reference to one set. */
    if (PyAnySet_CheckExact(first))
        return Py_NewRef(first);
    PyObject *keys = PyList_GetItem(parcel, 2);
    pymr_set_recipe recipe;
    if (!read_recipe(bytes, keys, &recipe) || (first == Py_True && recipe.stand_ins))
        return PyErr_Format(PyExc_ValueError, "the parcel of a set is damaged");
    PyObject *set = first == Py_True ? PyFrozenSet_New(NULL) : PySet_New(NULL);
    if (set && (!pymr_follow_recipe(recipe, PyBytes_AsString(bytes) + sizeof recipe, keys, &set) ||
                PyList_SetItem(parcel, 0, Py_NewRef(set)) < 0))
        Py_CLEAR(set);
    return set;
}
