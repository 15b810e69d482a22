/* route.h: what one rank sends or receives in a `gmove`.
 * Each axis is cut into runs by itself, and a message is a product of runs. So a plan grows with this rank's share
 * along each axis and with the count of its partners, and never with the whole array. */
#ifndef FERRY_ROUTE_H
#define FERRY_ROUTE_H

#include "cluster/geometry/selection.h"

/* Along one axis, in local indices of both sides: `count` places, repeated every `period`. */
typedef struct ferry_run {
    long first[FERRY_SIDES], period[FERRY_SIDES];
    long count, repeats;
} ferry_run;

/* The places of one axis that this rank shares with one part of the other side. */
typedef struct ferry_runs {
    int part;
    long places;
    FERRY_LIST(ferry_run) runs;
} ferry_runs;

/* One message. Both of its ends find the same boxes in the same order. */
typedef struct ferry_leg {
    int rank;
    long bytes;
    ferry_coordinates place;  /* of that rank, if its side is mapped */
    int runs[FERRY_MAX_AXES]; /* for each axis of the shape, an index into the route's */
} ferry_leg;

typedef struct ferry_route {
    const ferry_selection *sides;
    int own; /* the side that this rank has */
    long element_bytes;
    FERRY_LIST(ferry_runs) axes[FERRY_MAX_AXES];
    FERRY_LIST(ferry_leg) legs;
} ferry_route;

/* `sides` have one shape, at least one of them is mapped, and they outlive the route.
 * Where `partners` is null, the other side's ranks take no part: this rank reads one replica or writes them all.
 * Otherwise all data must lie with `partners`, each of which has its own unmapped side. */
ferry_route ferry_route_plan(const ferry_site *site, const ferry_selection sides[FERRY_SIDES], size_t element_bytes,
                             int own, const ferry_group *partners);
void ferry_route_destroy(ferry_route *route);

typedef struct ferry_leg_walk {
    const ferry_route *route;
    const ferry_leg *leg;
    long base[FERRY_SIDES], pitch[FERRY_SIDES][FERRY_MAX_AXES];
    long index[FERRY_MAX_AXES], counts[FERRY_MAX_AXES];
    bool is_over;
} ferry_leg_walk;

/* Gives a leg's boxes, with offsets from each side's storage or base. */
ferry_leg_walk ferry_leg_start(const ferry_route *route, const ferry_leg *leg);
bool ferry_leg_next(ferry_leg_walk *walk, ferry_box *out);

#endif
