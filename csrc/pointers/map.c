/* The map over `void *` items. */
#include "../pool/job.h"
#include "../pymr_pointers.h"

#define NAME pymr_map
#define IN void *
#define OUT void *
#include "../pool/map_template.h"
