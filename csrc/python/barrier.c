/* A write barrier over whole pages, so that a forked worker need not read a large array to learn
 * whether it has changed. The first write to a range is noted, and then goes ahead. */
#include "methods.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

/* Each range can split a mapping in three, and Linux allows 65,530 mappings. */
enum { MOST_RANGES = 16384 };

static struct {
    uintptr_t start, stop;
} ranges[MOST_RANGES];
static volatile sig_atomic_t range_count, is_written[MOST_RANGES];
static struct sigaction outer_action;

static void on_fault(int number, siginfo_t *fault, void *context) {
    (void)context;
    uintptr_t address = (uintptr_t)fault->si_addr;
    bool is_ours = false;
    for (int i = 0; fault->si_code == SEGV_ACCERR && i < range_count; i++)
        if (ranges[i].start <= address && address < ranges[i].stop) {
            is_written[i] = 1;
            is_ours = !mprotect((void *)ranges[i].start, ranges[i].stop - ranges[i].start,
                                PROT_READ | PROT_WRITE);
        }
    if (!is_ours) {
        sigaction(number, &outer_action, NULL);
        raise(number);
    }
}

PyObject *pymr_protect(PyObject *module, PyObject *args) {
    (void)module;
    unsigned long long start, stop;
    if (!PyArg_ParseTuple(args, "KK", &start, &stop))
        return NULL;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction found;
    if (range_count == MOST_RANGES || sigaction(SIGSEGV, &action, &found))
        return Py_NewRef(Py_None);
    if (found.sa_sigaction != on_fault)
        outer_action = found;
    int index = range_count;
    ranges[index].start = (uintptr_t)start;
    ranges[index].stop = (uintptr_t)stop;
    range_count = index + 1;
    if (mprotect((void *)(uintptr_t)start, (size_t)(stop - start), PROT_READ))
        return Py_NewRef(Py_None);
    return PyLong_FromLong(index);
}

PyObject *pymr_was_written(PyObject *module, PyObject *args) {
    (void)module;
    int index;
    if (!PyArg_ParseTuple(args, "i", &index))
        return NULL;
    return PyBool_FromLong(index >= 0 && index < range_count && is_written[index]);
}
