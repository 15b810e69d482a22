/* analysis.h: the passes that find out what a region does. Each runs once, in this order, on the whole module. */
#ifndef FERRY_ANALYSIS_H
#define FERRY_ANALYSIS_H

#include "ir/ir.h"

/* Finds and lowers the functions that device code reaches. Afterwards each has facts->code. */
void find_routines(struct module *module);
/* Finds which way each region counts from its pointers, as the source spells it. */
void find_pointer_directions(struct module *module);
/* Lists the stored pointers that a region can follow, but whose values it cannot see. */
void list_stored_pointers(struct module *module);
/* Gives pointers that have no clause an extent, where the loops show it. */
void infer_extents(struct module *module);
/* Privatises scalars, finds reductions, and settles each loop that needs proof. Afterwards every CONSTRUCT_LOOP is
 * parallel, given its guard. */
void settle_loops(struct module *module);

/* Whether code asks which thread or gang runs it, or synchronises them, so that their numbers show. */
bool observes_threads(struct stmt *stmt);
/* Whether each call in it is of a function whose result depends only on its arguments. */
bool has_only_pure_calls(struct stmt *stmt);
/* Those of the items that are reductions whose private copies the body of a CONSTRUCT_LOOP could tell from the
 * originals, because it does more than update them. */
private_list visible_reductions(struct stmt *loop, private_list items);
/* Turns a CONSTRUCT_LOOP into ordinary loops. */
void make_sequential(struct stmt *loop);

#endif
