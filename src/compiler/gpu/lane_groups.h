/* lane_groups.h: what the two halves of the pass that gives an iteration a group of lanes share. */
#ifndef FERRY_GPU_LANE_GROUPS_H
#define FERRY_GPU_LANE_GROUPS_H

#include "ir/ir.h"

/* Whether the iterations of an inner loop may go to different lanes. */
bool is_lane_loop(struct stmt *stmt);
/* The body of `loop` as each lane of a group runs it, or null if it cannot be run so. `lanes` is the variable with the
 * size that the launch asks for. Sets `communicates` if one lane may read what another wrote. */
struct stmt *as_group_code(struct stmt *loop, struct symbol *lanes, bool *communicates);

#endif
