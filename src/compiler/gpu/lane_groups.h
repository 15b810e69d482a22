/* lane_groups.h: what the parts of the pass that gives an iteration a group of lanes share. */
#ifndef FERRY_GPU_LANE_GROUPS_H
#define FERRY_GPU_LANE_GROUPS_H

#include "ir/ir.h"

/* Whether the iterations of an inner loop may go to different lanes. */
bool is_lane_loop(struct stmt *stmt);
/* The body of `loop` as each lane of a group runs it, or null if it cannot be run so. `lanes` is the variable with the
 * size that the launch asks for. Sets `communicates` if one lane may read what another wrote. */
struct stmt *as_group_code(const struct kernel *kernel, struct stmt *loop, bool is_inferred, struct symbol *lanes,
                           bool *communicates);

/* inferred_lanes.c: a copy of `loop` in which all innermost loops are lane loops, or null if some cannot be. Each may
 * have a `guard`, and if it `is_ordered`, its reduction of a real must keep its order. */
struct stmt *with_inferred_lanes(struct stmt *loop, const struct options *options);

/* The one statement that updates such a reduction. */
struct ordered_step {
    struct stmt *step, *replay; /* in the body; and a copy, with `theirs` in place of `term` */
    struct expr *term;
    struct symbol *theirs;
    struct expr *neutral; /* a term that changes nothing */
};
bool split_step(struct stmt *body, const struct private_item *item, struct ordered_step *out);

/* A loop over one dimension, as the lanes run it. */
struct lane_loop {
    struct dimension range; /* as the source has it */
    struct symbol *lanes, *turn;
    struct stmt *code, *body;
};

/* kept_rows.c. `loop` is the one whose iterations have groups. Null if no row can be kept. */
struct rows *start_rows(const struct kernel *kernel, struct stmt *loop);
/* Takes the lane loops in their order. Appends to `declarations`, which precedes them all. */
void keep_rows(struct rows *rows, struct lane_loop loop, bool always_runs, struct stmt *declarations);

#endif
