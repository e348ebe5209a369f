/* Reads the packed values of a log's entries. */
#ifndef PYMR_ENTRIES_H
#define PYMR_ENTRIES_H

#include "methods.h"

#include "../runtime/log.h"

enum { PYMR_SHARED_TEXTS = 1 << 14 };

/* A str that was built lately, and its packed form. */
typedef struct {
    const char *packed;
    PyObject *text;
} pymr_recent_text;

typedef struct {
    const char *at;
    PyObject *constants, *late;
    pymr_recent_text *recent; /* NULL, or PYMR_SHARED_TEXTS of them for the parts of tuples */
} pymr_reader;

static inline uint32_t pymr_unpack_count(pymr_reader *read) {
    uint32_t count;
    memcpy(&count, read->at, sizeof count);
    read->at += sizeof count;
    return count;
}

/* A new reference to the next value, or NULL with an exception set. */
PyObject *pymr_unpack(pymr_reader *read);

#endif
