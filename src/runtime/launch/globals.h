/* globals.h: each accelerator's own instances of global variables, and the tables through which code finds them. */
#ifndef FERRY_GLOBALS_H
#define FERRY_GLOBALS_H

#include "data/items.h"
#include "data/present.h"
#include "launch/plan.h"

/* These two need ferry_modules_lock. The first loads the residents of modules newer than the device's generation. */
ferry_status ferry_globals_load(ferry_device *device);
void ferry_globals_unload(ferry_device *device, const ferry_module *module);

/* Maps what the kernel uses and is absent, until `items` is released. */
ferry_status ferry_globals_hold(ferry_stream *stream, const ferry_plan *plan, ferry_items *items);
/* The mapping of a global that is held, under the device's lock. Null if the global has no storage. */
ferry_mapping *ferry_globals_find(const ferry_device *device, const ferry_global *global);
/* Gives a table, which never changes, of the held globals' device addresses. The caller releases it. */
ferry_status ferry_globals_table(ferry_plan *plan, ferry_block **out);

#endif
