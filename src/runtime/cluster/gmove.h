/* gmove.h: for the library's own redistributions. */
#ifndef FERRY_GMOVE_H
#define FERRY_GMOVE_H

#include "cluster/geometry/selection.h"

/* A collective gmove between resolved sections of one shape, of which at least one is mapped. */
void ferry_gmove_selections(const ferry_site *site, const ferry_selection sides[FERRY_SIDES], size_t element_bytes,
                            const int *async);

#endif
