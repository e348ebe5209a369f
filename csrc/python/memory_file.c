/* A Python that was built against an old C library lacks os.memfd_create. */
#include "methods.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CLOSE_ON_EXEC = 1 };

PyObject *pymr_memory_file(PyObject *module, PyObject *args) {
    (void)module;
    (void)args;
#ifdef SYS_memfd_create
    long descriptor = syscall(SYS_memfd_create, "pymr", CLOSE_ON_EXEC);
    if (descriptor >= 0)
        return PyLong_FromLong(descriptor);
#else
    errno = ENOSYS;
#endif
    return PyErr_SetFromErrno(PyExc_OSError);
}
