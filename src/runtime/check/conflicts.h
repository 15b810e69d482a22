/* conflicts.h: finds two iterations of a parallel loop that use one address, where at least one changes it.
 * One thread at a time searches, and runs all the searched gangs itself, so the result does not depend on timing. */
#ifndef FERRY_CHECK_CONFLICTS_H
#define FERRY_CHECK_CONFLICTS_H

#include "check/findings.h"
#include "check/repeats.h"

typedef enum ferry_search { FERRY_SEARCH_NONE, FERRY_SEARCH_FIRST_GANG, FERRY_SEARCH_ALL } ferry_search;

/* What to search of this launch; unless that is nothing, end the search afterwards. The launch is inconclusive if it
 * is not searched, and if only its values keep it from a conflict. */
ferry_search ferry_conflicts_begin(const ferry_dispatch *dispatch, ferry_repeat *launch);
void ferry_conflicts_end(void);

/* Only the searching thread calls these. Its gangs are the iterations of the outermost loop. */
void ferry_conflicts_step(long step);
/* For the steps from FERRY_STEP_ATOMIC on. */
void ferry_conflicts_lock(int step, uint64_t number);
bool ferry_conflicts_in_atomic(void);
/* Until the loop ends, accesses to this variable of the gang count too. The second finds it, or gives null. */
void ferry_conflicts_share(const char *name, uintptr_t address, size_t bytes);
const ferry_local *ferry_conflicts_shared(uintptr_t address);
/* False once the launch has had its share. */
bool ferry_conflicts_access(const ferry_access *access);

#endif
