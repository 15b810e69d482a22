/* assumptions.h: what is true of one launch of a GPU kernel, among all that its variants may assume. Any thread may
 * call, and holds no lock. */
#ifndef FERRY_ASSUMPTIONS_H
#define FERRY_ASSUMPTIONS_H

#include "launch/plan.h"

typedef struct ferry_assumptions {
    bool apart, aligned, narrow;
    int width;
    int tile_side;                            /* 0 without tiles */
    bool whole_tiles;                         /* none reaches past an edge */
    unsigned fixed;                           /* a bit for each of the kernel's fixables */
    unsigned long values[FERRY_MOST_FIXABLE]; /* of a table, its address on the host */
} ferry_assumptions;

/* The call's addresses are still the host's. False if the launch has less work than `least_work`. Nothing is fixed. */
bool ferry_assumptions_find(const ferry_plan *plan, const ferry_call *call, ferry_size least_work,
                            ferry_assumptions *out);
/* Adds the constant tables, and perhaps the sizes. */
void ferry_assumptions_fix(const ferry_plan *plan, const ferry_call *call, bool with_sizes, ferry_assumptions *assumes);
bool ferry_assumptions_equal(const ferry_assumptions *a, const ferry_assumptions *b);

#endif
