/* bare_pointers.h: what OpenACC's `exit data` and `update` mean by a pointer without a section.
 * The standard means the pointer's own bytes, but programs written for nvc mean its data, as in `copyout(p)` after
 * `copyin(p[0:n])`. The pointer itself is meant only where the program has put just that on the device. */
#ifndef FERRY_BARE_POINTERS_H
#define FERRY_BARE_POINTERS_H

#include "data/items.h"
#include "data/present.h"

/* Replaces each waiting record with FERRY_MAP_BARE_POINTER that stands for data by records of that data. The caller
 * holds the device's lock. */
ferry_status ferry_bare_pointers_resolve(ferry_present *table, ferry_items *items, bool is_exit);

#endif
