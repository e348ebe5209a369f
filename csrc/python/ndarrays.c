#include "ndarrays.h"

enum { ABI_VERSION = 2, ALIGNED = 0x100, WRITEABLE = 0x400 };

/* ---- NumPy's table of functions ---- */

typedef struct {
    PyTypeObject *array_class;
    pymr_dtype *(*dtype_of_class)(PyObject *element_class);
    /* It takes over the reference to the dtype, as the next does that to the base. */
    pymr_ndarray *(*new_array)(PyTypeObject *, pymr_dtype *, int ndim, const Py_ssize_t *sizes,
                               const Py_ssize_t *strides, void *data, int flags, PyObject *);
    PyObject *(*new_scalar)(void *data, pymr_dtype *, PyObject *base);
    int (*set_base)(pymr_ndarray *, PyObject *base);
    PyObject *(*set_allocator)(PyObject *capsule);
    PyObject *block_allocator;
} numpy_api;

static numpy_api numpy;

/* ---- An allocator (NEP 49) whose memory is in kept blocks ---- */

/* What this thread's next allocation takes over. */
static _Thread_local pymr_kept *offered;

static pymr_kept *block_at(void *data) {
    return (pymr_kept *)((char *)data - offsetof(pymr_kept, words));
}

static void *allocate(void *Py_UNUSED(context), size_t bytes) {
    pymr_kept *block = offered;
    offered = NULL;
    size_t only = 1;
    /* A result may be built twice, and the first array may still have the block. */
    bool is_taken = block && bytes <= block->size * PYMR_WORD &&
                    __atomic_compare_exchange_n(&block->holders, &only, 2, false, __ATOMIC_ACQ_REL,
                                                __ATOMIC_RELAXED);
    return is_taken || (block = pymr_block_new(bytes)) ? block->words : NULL;
}

static void *allocate_zeros(void *context, size_t count, size_t size) {
    size_t bytes;
    void *data = __builtin_mul_overflow(count, size, &bytes) ? NULL : allocate(context, bytes);
    return data ? memset(data, 0, bytes) : NULL;
}

static void release(void *Py_UNUSED(context), void *data, size_t Py_UNUSED(bytes)) {
    if (data)
        pymr_block_release(block_at(data));
}

static void *reallocate(void *context, void *data, size_t bytes) {
    void *moved = allocate(context, bytes);
    if (moved && data) {
        size_t had = block_at(data)->size * PYMR_WORD;
        memcpy(moved, data, had < bytes ? had : bytes);
        release(context, data, had);
    }
    return moved;
}

/* A PyDataMem_Handler. */
static struct {
    char name[127];
    uint8_t version;
    void *context;
    void *(*allocate)(void *, size_t);
    void *(*allocate_zeros)(void *, size_t, size_t);
    void *(*reallocate)(void *, void *, size_t);
    void (*release)(void *, void *, size_t);
} block_allocator = {"pymr", 1, NULL, allocate, allocate_zeros, reallocate, release};

/* ---- Loading ---- */

#define ENTRY(field, index) (__extension__(__typeof__(numpy.field)) table[index])

static bool load_numpy(void) {
    PyObject *module = PyImport_ImportModule("numpy._core._multiarray_umath");
    PyObject *capsule = module ? PyObject_GetAttrString(module, "_ARRAY_API") : NULL;
    void **table = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
    Py_XDECREF(capsule);
    Py_XDECREF(module);
    if (!table)
        return false;
    if ((__extension__(unsigned (*)(void)) table[0])() >> 24 != ABI_VERSION)
        return PyErr_Format(PyExc_ImportError, "this pymr needs version 2 of NumPy's ABI");
    if (!(numpy.block_allocator = PyCapsule_New(&block_allocator, "mem_handler", NULL)))
        return false;
    numpy.dtype_of_class = ENTRY(dtype_of_class, 58);
    numpy.new_scalar = ENTRY(new_scalar, 60);
    numpy.new_array = ENTRY(new_array, 94);
    numpy.set_base = ENTRY(set_base, 282);
    numpy.set_allocator = ENTRY(set_allocator, 304);
    __atomic_store_n(&numpy.array_class, table[2], __ATOMIC_RELEASE);
    return true;
}

static inline bool has_numpy(void) {
    return __atomic_load_n(&numpy.array_class, __ATOMIC_ACQUIRE) || load_numpy();
}

static pymr_dtype *dtype_of(PyObject *element_class) {
    if (element_class && !PyType_Check(element_class))
        return (pymr_dtype *)PyErr_Format(PyExc_TypeError, "%R is not a class", element_class);
    return element_class && has_numpy() ? numpy.dtype_of_class(element_class) : NULL;
}

/* ---- Arrays ---- */

const pymr_ndarray *pymr_readable_array(PyObject *object, PyObject *element_class, int ndim) {
    const pymr_ndarray *array = (const pymr_ndarray *)object;
    bool fits = has_numpy() && Py_TYPE(object) == numpy.array_class && array->ndim == ndim &&
                array->flags & ALIGNED && array->dtype->element_class == element_class &&
                array->dtype->byte_order != (PY_LITTLE_ENDIAN ? '>' : '<') &&
                !array->dtype->metadata;
    return fits ? array : NULL;
}

static size_t bytes_of(const pymr_ndarray *array) {
    Py_ssize_t bytes = array->dtype->item_size;
    for (int axis = 0; axis < array->ndim; axis++)
        bytes *= array->sizes[axis];
    return (size_t)bytes;
}

static pymr_ndarray *new_array(pymr_dtype *dtype, const pymr_kept_geometry *geometry, void *data,
                               int flags) {
    const Py_ssize_t *sizes = (const Py_ssize_t *)geometry->extents;
    return numpy.new_array(numpy.array_class, dtype, (int)geometry->ndim, sizes,
                           sizes + geometry->ndim, data, flags, NULL);
}

PyObject *pymr_new_owner(PyObject *element_class, const pymr_kept_storage *storage,
                         const pymr_kept_geometry *geometry) {
    pymr_dtype *dtype = dtype_of(element_class);
    PyObject *usual = NULL;
    if (!dtype || (storage->block && !(usual = numpy.set_allocator(numpy.block_allocator)))) {
        Py_XDECREF((PyObject *)dtype);
        return NULL;
    }
    if (usual)
        offered = storage->block;
    Py_ssize_t count = (storage->bytes + dtype->item_size - 1) / dtype->item_size;
    pymr_ndarray *array =
        geometry ? new_array(dtype, geometry, NULL, 0)
                 : numpy.new_array(numpy.array_class, dtype, 1, &count, NULL, NULL, 0, NULL);
    if (usual) {
        offered = NULL;
        if (!pymr_succeeded(numpy.set_allocator(usual)))
            Py_CLEAR(array);
        Py_DECREF(usual);
    }
    const void *bytes = storage->block ? (const void *)storage->block->words : storage + 1;
    if (array && array->data != bytes) {
        size_t room = bytes_of(array);
        memcpy(array->data, bytes, room < (size_t)storage->bytes ? room : (size_t)storage->bytes);
    }
    return (PyObject *)array;
}

PyObject *pymr_new_view(PyObject *element_class, PyObject *owner,
                        const pymr_kept_geometry *geometry, bool is_borrowed) {
    const pymr_ndarray *viewed = (const pymr_ndarray *)owner;
    pymr_dtype *dtype = viewed->dtype;
    if (has_numpy() && dtype->element_class == element_class)
        Py_INCREF((PyObject *)dtype);
    else if (!(dtype = dtype_of(element_class)))
        return NULL;
    uintptr_t address = (is_borrowed ? 0 : (uintptr_t)viewed->data) + (uintptr_t)geometry->start;
    pymr_ndarray *view = new_array(dtype, geometry, (void *)address, viewed->flags & WRITEABLE);
    if (view && numpy.set_base(view, Py_NewRef(owner)) < 0)
        Py_CLEAR(view);
    return (PyObject *)view;
}

static void narrow(const pymr_dtype *dtype, char *element, const char *word) {
    /* A bool is one byte of its word, and the others may not be there. */
    uint64_t bits = dtype->kind == 'b' ? *word != 0 : pymr_word(word);
    if (dtype->item_size == 8)
        memcpy(element, &bits, 8);
    else if (dtype->kind == 'f')
        memcpy(element, &(float){(float)pymr_double(word)}, 4);
    else if (dtype->item_size == 4)
        memcpy(element, &(uint32_t){(uint32_t)bits}, 4);
    else if (dtype->item_size == 2)
        memcpy(element, &(uint16_t){(uint16_t)bits}, 2);
    else
        *element = (char)bits;
}

PyObject *pymr_new_small_array(PyObject *element_class, int ndim, const uint8_t *sizes,
                               const char **words) {
    Py_ssize_t shape[PYMR_MOST_DIMENSIONS], count = 1;
    for (int axis = 0; axis < ndim; axis++)
        count *= shape[axis] = sizes[axis];
    pymr_dtype *dtype = dtype_of(element_class);
    pymr_ndarray *array =
        dtype ? numpy.new_array(numpy.array_class, dtype, ndim, shape, NULL, NULL, 0, NULL) : NULL;
    for (Py_ssize_t i = 0; array && i < count; i++, *words += PYMR_WORD)
        narrow(array->dtype, array->data + i * array->dtype->item_size, *words);
    return (PyObject *)array;
}

PyObject *pymr_new_scalar(PyObject *element_class, const char *word) {
    /* Finding the dtype costs more than the scalar does. NumPy's own dtypes are never freed. */
    static pymr_dtype *latest;
    pymr_dtype *dtype = __atomic_load_n(&latest, __ATOMIC_RELAXED);
    if (!dtype || dtype->element_class != element_class) {
        if (!(dtype = dtype_of(element_class)))
            return NULL;
        __atomic_store_n(&latest, dtype, __ATOMIC_RELAXED);
        Py_DECREF((PyObject *)dtype);
    }
    _Alignas(PYMR_WORD) char element[PYMR_WORD];
    narrow(dtype, element, word);
    return numpy.new_scalar(element, dtype, NULL);
}
