/* schedule.h: the passes that decide how regions run. translate.c gives their order. */
#ifndef FERRY_SCHEDULE_H
#define FERRY_SCHEDULE_H

#include "schedule/form.h"

/* Joins neighbouring loops of a region. It runs before the plan is made. */
void fuse_loops(struct module *module);
/* Sets `follows_source` of each kernel, or of a twin that the plan launches when that matters. */
void find_exact_teams(struct module *module);
/* Gives each kernel and routine a CPU form and a GPU form, and lists their schedulers in the module. */
void start_forms(struct module *module);

/* ---- Passes over one form ---- */

/* A loop that the source gives to one thread of one gang may count on running in order. */
void keep_order(struct scheduler *scheduler);
/* Makes one loop of each perfect nest of parallel loops. */
void collapse_nests(struct scheduler *scheduler);
/* Keeps the range of sums, and the signs of zeros, that the program computes in order. */
void make_reductions_exact(struct scheduler *scheduler);
void tile_for_cpu(struct scheduler *scheduler);
/* Afterwards each loop's `levels` are final, and a loop `forks` only if it really starts threads. */
void choose_levels(struct scheduler *scheduler);
/* Gives each gang its copies of the kernel's private items, and makes the finish that combines its reductions. */
void make_gang_copies(struct scheduler *scheduler);
void privatise_tallies(struct scheduler *scheduler);
void mark_for_checker(struct scheduler *scheduler);
/* Replaces parallel loops, and the private items of all constructs, by plain C. */
void expand_for_cpu(struct scheduler *scheduler);
void vectorise_form(struct scheduler *scheduler);

/* Records what the runtime must know of each kernel. By now no form has a CONSTRUCT_LOOP or a private item. */
void describe_launches(struct module *module);

#endif
