#include "job.h"

#define NAME pymr_map
#define IN void *
#define OUT void *
#include "map_template.h"

#define NAME pymr_map_i64
#define IN int64_t
#define OUT int64_t
#include "map_template.h"

#define NAME pymr_map_f64
#define IN double
#define OUT double
#include "map_template.h"

#define NAME pymr_map_i64_bool
#define IN int64_t
#define OUT bool
#include "map_template.h"
