/* halo.h: which parts of an array one rank sends and receives in a `reflect`.
 * Edges and corners go straight to their own neighbours, so that no message waits for another. The work depends on
 * the count of neighbours, not on the size of the job. */
#ifndef FERRY_HALO_H
#define FERRY_HALO_H

#include "cluster/geometry/box.h"
#include "cluster/geometry/mapping.h"

/* One message: copies between the array's storage and a dense buffer. */
typedef struct ferry_faces {
    FERRY_LIST(ferry_box) boxes;
    FERRY_LIST(int) arrays; /* after ferry_halo_join: for each box, whose it is */
    long bytes;
} ferry_faces;

/* The neighbour's `in` matches this rank's `out` box for box. With a periodic width, a rank may be its own. */
typedef struct ferry_neighbour {
    int rank;
    ferry_faces out, in;
} ferry_neighbour;

typedef FERRY_LIST(ferry_neighbour) ferry_halo; /* by rank */

/* Fills `out` with the widths to use, where `given` may be null. One beyond the shadow fails. */
void ferry_halo_widths(const ferry_site *site, const ferry_array *array, const ferry_width *given, ferry_width *out);
/* With FERRY_REFLECT_REDUCE in `flags`, shadows go out and owned elements come in. */
ferry_halo ferry_halo_plan(const ferry_array *array, const ferry_width *widths, unsigned flags);
/* Appends the faces of array number `array` to the messages in `halo`, and destroys `added`. */
void ferry_halo_join(ferry_halo *halo, ferry_halo *added, int array);
void ferry_halo_destroy(ferry_halo *halo);

#endif
