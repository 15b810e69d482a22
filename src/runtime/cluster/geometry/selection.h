/* selection.h: a section with its subscripts resolved and checked. */
#ifndef FERRY_SELECTION_H
#define FERRY_SELECTION_H

#include "cluster/geometry/box.h"
#include "cluster/geometry/mapping.h"

typedef struct ferry_selection {
    const ferry_section *section;
    ferry_sequence indices[FERRY_MAX_AXES];
    int shape_rank;
    int shape[FERRY_MAX_AXES]; /* the axes with more than one index; those of two selections pair off in order */
    long elements;
    bool is_element; /* no subscript is a range */
} ferry_selection;

/* Resolves both sides of a copy. Their shapes must agree, unless `from` is an element. */
void ferry_selections_resolve(const ferry_site *site, const ferry_section *to, const ferry_section *from,
                              ferry_selection out[FERRY_SIDES]);
/* The copy between two unmapped sections, from their bases. An element has strides of 0. */
ferry_box ferry_selections_box(const ferry_selection sides[FERRY_SIDES], size_t element_bytes);

#endif
