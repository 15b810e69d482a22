/* normalise.h: the passes that give device code one form, however it was spelled. Afterwards small callees are inlined,
 * forward jumps are branches, counted loops are loop nodes, subscripts are in terms of loop indices, and small
 * aggregates are scalars. Each pass keeps what the code does, and its file opens with an example. */
#ifndef FERRY_NORMALISE_H
#define FERRY_NORMALISE_H

#include "ir/usage.h"

struct body;

/* Inlines calls, and drops the routines that nothing calls any more. */
void inline_routines(struct module *module);
/* Runs a pass on each region, routine and kernel of the module. */
void for_each_body(struct module *module, void (*pass)(struct body *body));

/* Before any analysis, in this order. */
void structure_jumps(struct body *body);
void substitute_forward(struct body *body);
void canonise_loops(struct body *body);
void replace_aggregates(struct body *body);
void substitute_induction_variables(struct body *body);
/* Once it is settled which loops are parallel. */
void unflatten_loops(struct body *body);
/* On kernels, once the analyses have seen the loads in place. */
void hoist_invariant_loads(struct body *body);

/* One round of forward substitution, with which a pass cleans up. It ends by removing dead stores. */
void propagate_values(struct body *body);
void remove_dead_stores(struct body *body);

/* ---- Steps that other passes use too ---- */

void remove_forward_jumps(struct stmt *body);
/* Makes each `return` set `result`, unless that is null, and lead to the end of `block`. That takes a `goto` only if
 * the block has labels that must stay. */
void remove_returns(struct stmt *block, struct symbol *result);
void lower_switches(struct stmt *tree);
/* Whether a jump from outside may lead into it. */
bool has_entries(struct stmt *stmt);
/* The statements, blocks aside, that start whenever `body` runs and nothing fails. */
stmt_list certain_statements(struct stmt *body);
/* `stmt` as a block in which every body is a block, and no block stands directly in another. */
struct stmt *flattened(struct stmt *stmt);
/* The statements of `block` from `first` on. They stay in it. */
struct stmt *block_from(const struct stmt *block, int first);
/* A copy of `body` for each iteration; null unless their number is a constant, and within the limits. */
struct stmt *unrolled(const struct dimension *header, struct stmt *body, long most_turns, long most_nodes);

#endif
