/* pymr: chunked map, reduce and search on a persistent pthreads pool.
 *
 * Every call may be made from any thread, from inside another call's callback, and after fork.
 * No call aborts or prints. When a call returns, none of its callbacks is still running. */
#ifndef PYMR_H
#define PYMR_H

#include "pymr_columns.h"
#include "pymr_pointers.h"
#include "pymr_pool.h"
#include "pymr_text.h"

#endif
