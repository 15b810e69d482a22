/* program.h: GPU programs. Each holds a kernel with all that it calls, and is built when that kernel is first needed.
 * The caller holds ferry_modules_lock, which is let go while a thread compiles or waits for one that does. */
#ifndef FERRY_PROGRAM_H
#define FERRY_PROGRAM_H

#include "code/module.h"
#include "device/device.h"

/* The program may hold other kernels too. It is built again only if modules that came or went since have changed its
 * text. The module owns it. */
ferry_status ferry_program_get(ferry_device *device, const ferry_kernel *kernel, ferry_program **out);
/* Likewise, for the kernel alone behind `definitions`. */
ferry_status ferry_program_get_variant(ferry_device *device, const ferry_kernel *kernel, const char *definitions,
                                       ferry_program **out);
/* Whether ferry_program_get is likely to return without compiling. */
bool ferry_program_is_at_hand(const ferry_device *device, const ferry_kernel *kernel);
void ferry_programs_destroy(ferry_module *module);

#endif
