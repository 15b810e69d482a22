/* box.h: a regular pattern of bytes in two memories at once, which is what one strided copy moves. */
#ifndef FERRY_BOX_H
#define FERRY_BOX_H

#include "cluster/contract.h"

enum { FERRY_TO, FERRY_FROM, FERRY_SIDES };
enum { FERRY_BOX_AXES = 2 * FERRY_MAX_AXES };

typedef struct ferry_box_axis {
    long count;
    long stride[FERRY_SIDES];
} ferry_box_axis;

/* `bytes` at `offset`, repeated along the axes, outermost first. All distances are in bytes. */
typedef struct ferry_box {
    long offset[FERRY_SIDES];
    long bytes;
    int rank;
    ferry_box_axis axes[FERRY_BOX_AXES];
} ferry_box;

/* Adds an innermost axis, unless its count is 1. */
void ferry_box_add(ferry_box *box, ferry_box_axis axis);
/* Joins the axes that follow on from each other on both sides. */
void ferry_box_simplify(ferry_box *box);
long ferry_box_bytes(const ferry_box *box);
/* The same copy, with one side a dense buffer from `offset` on. */
ferry_box ferry_box_packed(const ferry_box *box, int side, long offset);
/* The same copy in the other direction. */
ferry_box ferry_box_reversed(const ferry_box *box);
/* Widens `hull`, whose upper end is exclusive here, to what the box touches on one side. */
void ferry_box_widen(const ferry_box *box, int side, ferry_extent *hull);

#define FERRY_EMPTY_HULL ((ferry_extent){__LONG_MAX__, -__LONG_MAX__})

#endif
