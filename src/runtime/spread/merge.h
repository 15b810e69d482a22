/* merge.h: a reduction's operator, applied on the host to arrays of plain numbers. */
#ifndef FERRY_MERGE_H
#define FERRY_MERGE_H

#include "ferry/spread.h"

#include <stddef.h>

/* `reduction` gives the operator and the type. Both arrays are aligned for that type. */
void ferry_merge_start(const ferry_footprint *reduction, void *values, size_t bytes);
void ferry_merge(const ferry_footprint *reduction, void *into, const void *from, size_t bytes);

#endif
