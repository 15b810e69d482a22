/* launch.h: which values of device code the host can compute before it launches that code. */
#ifndef FERRY_ANALYSIS_LAUNCH_H
#define FERRY_ANALYSIS_LAUNCH_H

#include "analysis/footprint.h"

/* `body` is a region's or a kernel's, or a part of it, and `captures` says how it sees the host's variables. */
struct launch;
struct launch *launch_of(capture_list captures, struct stmt *body);

/* Whether the host can compute `value`, reading the device's copies where there are any, and the body leaves it alone.
 * The body may still change a load in it through another pointer; see may_overwrite. */
bool known_at_launch(struct launch *launch, struct expr *value);
/* Whether it is known with no copy from the device: it is made only of the kernel's scalar arguments. */
bool is_argument_value(const struct kernel *kernel, struct expr *value);
/* Whether the body, outside the part `except`, may write what `value` loads. */
bool may_overwrite(struct launch *launch, struct expr *value, struct stmt *except, const struct options *options);
/* A test that computing `value` neither divides by zero nor follows a null pointer. Null if there is no such risk. */
struct expr *precondition_of(const struct expr *value);
/* `value` where its precondition holds, and elsewhere 0: for a count or a size that is computed ahead of its guards. */
struct expr *value_or_zero(struct expr *value);
/* Those of the footprint's conditions that are known, as one test that is safe to make; null if none is. Leaving one
 * out ends the footprint's tightness. */
struct expr *condition_at_launch(struct launch *launch, struct footprint *footprint);

#endif
