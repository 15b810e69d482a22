/* conflicts.h: finds two iterations of a parallel loop that use one address, where at least one changes it.
 * One thread at a time searches, and runs the whole launch itself, so the result does not depend on timing. */
#ifndef FERRY_CHECK_CONFLICTS_H
#define FERRY_CHECK_CONFLICTS_H

#include "check/findings.h"
#include "check/repeats.h"

/* False if this kernel has had its share of the search, or another thread is searching. The launch is
 * inconclusive in the second case, and if only its values keep it from a conflict. */
bool ferry_conflicts_begin(ferry_cpu_code *kernel, ferry_repeat *launch);
void ferry_conflicts_end(void);

/* Only the searching thread calls these. Its gangs are the iterations of the outermost loop. */
void ferry_conflicts_step(long step);
/* Until the loop ends, accesses to this scalar on the stack count too. The second gives its name, or null. */
void ferry_conflicts_share(const char *name, uintptr_t address);
const char *ferry_conflicts_shared(uintptr_t address);
/* False once the kernel has had its share. */
bool ferry_conflicts_access(const ferry_access *access);

#endif
