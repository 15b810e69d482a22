/* normalise.h: rewrites the body of a loop so that its structure shows: no jumps, calls or small aggregates where they
 * can be avoided, each variable in the narrowest scope, and subscripts in terms of the loop indices. The body may hold
 * no label, switch or construct. Each step takes and leaves flat code. */
#ifndef FERRY_NORMALISE_H
#define FERRY_NORMALISE_H

#include "ir/usage.h"

/* blocks.c */
/* In flat code every body is a block, and no block stands directly in another. Returns `stmt` as such a block. */
struct stmt *flattened(struct stmt *stmt);
/* The statements of `block` from `first` on. They stay in it. */
struct stmt *block_from(const struct stmt *block, int first);
/* Turns the jumps of this kind, which lead to the end of `block`, into branches. False if some remain. */
bool remove_jumps(struct stmt *block, enum stmt_kind jump);
void remove_inner_continues(struct stmt *block);
/* A copy of `body` for each iteration; null unless their number is a constant, and within the limits. */
struct stmt *unrolled(const struct dimension *header, struct stmt *body, long most_turns, long most_nodes);
/* Null, or why these steps cannot take `stmt`. */
const char *obstacle_to_tidying(struct stmt *stmt);
/* A copy after all the steps but the last. `index` is the loop's. */
struct stmt *tidied(struct stmt *body, const struct symbol *index);

/* callees.c: inlines calls in regions and routines, and drops the routines that nothing calls any more. */
void inline_routines(struct module *module);

/* The passes over one body, in their order. Each file opens with an example. */
struct body;
void structure_jumps(struct body *body);
void substitute_forward(struct body *body);
void canonise_loops(struct body *body);
void replace_aggregates(struct body *body);
void substitute_induction_variables(struct body *body);
/* This one runs once it is settled which loops are parallel. */
void unflatten_loops(struct body *body);
/* This one runs on kernels, once the analyses have seen the loads in place. */
void hoist_invariant_loads(struct body *body);
/* One round of forward substitution, with which a pass cleans up. It ends by removing dead stores. */
void propagate_values(struct body *body);
void remove_dead_stores(struct body *body);
/* Runs a pass on each region, routine and kernel of the module. */
void for_each_body(struct module *module, void (*pass)(struct body *body));

/* jumps.c */
/* Whether a jump from outside may lead into it. */
bool has_entries(struct stmt *stmt);
/* The statements, blocks aside, that start whenever `body` runs and nothing fails. */
stmt_list certain_statements(struct stmt *body);
void remove_forward_jumps(struct stmt *body);
/* Makes each `return` set `result`, unless that is null, and lead to the end of `block`. That takes a `goto` only if
 * the block has labels that must stay. */
void remove_returns(struct stmt *block, struct symbol *result);

/* values.c */
void simplify_values(struct stmt *block, const struct symbol *index);
/* Whether the address of `place` is computed without loads from variables that `uses` does not change or declare. */
bool has_steady_address(struct expr *place, usage uses);

#endif
