/* bounds.h: footprints of subscripts that are not affine, such as those that clamp or wrap at an edge. */
#ifndef FERRY_BOUNDS_H
#define FERRY_BOUNDS_H

#include "analysis/footprint.h"

struct bounds;
struct bounds *bounds_in(struct stmt *root, const struct definitions *definitions);
/* Over all the loops of an access of `root`. `subscript` is from its affine_address. The result is never tight. */
struct footprint bounded_footprint(struct bounds *bounds, const struct access *access, struct subscript subscript);

#endif
