/* The maps over numbers. */
#include "../pool/job.h"
#include "../pymr_columns.h"

#define NAME pymr_map_i64
#define IN int64_t
#define OUT int64_t
#include "../pool/map_template.h"

#define NAME pymr_map_f64
#define IN double
#define OUT double
#include "../pool/map_template.h"

#define NAME pymr_map_i64_bool
#define IN int64_t
#define OUT bool
#include "../pool/map_template.h"
