/* program.h: a module's GPU program: every kernel of it that the device can run, with all that they call.
 * The caller holds ferry_modules_lock. */
#ifndef FERRY_PROGRAM_H
#define FERRY_PROGRAM_H

#include "code/module.h"
#include "device/device.h"

/* Builds it on first need, and again only if modules that came or went since have changed its text.
 * While it compiles, or waits for a thread that does, the lock is let go.  */
ferry_status ferry_program_get(ferry_device *device, ferry_module *module, ferry_program **out);
/* Builds one kernel alone, behind `definitions`, and lets go of the lock likewise. The module owns the result. */
ferry_status ferry_program_build_variant(ferry_device *device, const ferry_kernel *kernel, const char *definitions,
                                         ferry_program **out);
/* Likewise lets go of the lock, until no thread compiles for the module. */
void ferry_programs_destroy(ferry_module *module);

#endif
