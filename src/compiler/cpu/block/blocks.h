/* blocks.h: the passes that make the CPU's form of a hand-written kernel, in order. One CPU thread runs a whole block.
 * Each file's first comment explains its own pass. */
#ifndef FERRY_BLOCKS_H
#define FERRY_BLOCKS_H

#include "ir/grid.h"

void start_usual_versions(struct module *module);   /* usual.c; before normalising */
void hoist_grid_entries(struct module *module);     /* entry.c and sums.c */
void nest_grids(struct module *module);             /* nest.c */
void simplify_block_indices(struct module *module); /* indices.c, warps.c and groups.c */
void share_grid_strides(struct module *module);     /* grid_stride.c */
void schedule_blocks(struct module *module);        /* schedule.c, with fission.c */
void vectorise_blocks(struct module *module);       /* schedule.c */
void join_grid_nests(struct module *module);        /* schedule.c; once the nests have their forms */

/* All those steps at once, for the threads of a team. Gives the statement that runs them; `gang` gets the declarations.
 */
struct stmt *schedule_block(const struct options *options, struct thread_code *code, struct stmt *gang);

#endif
