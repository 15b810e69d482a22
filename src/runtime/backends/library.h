/* library.h: a vendor's library, bound at run time so that programs start on machines that lack it. */
#ifndef FERRY_LIBRARY_H
#define FERRY_LIBRARY_H

#include "base/status.h"

#include <stddef.h>

/* A function, and where its address goes in a struct of function pointers. A null name ends a list. */
typedef struct ferry_symbol {
    const char *name;
    size_t offset;
} ferry_symbol;

/* Fills `table` from the library, which then stays loaded. Fails with FERRY_ABSENT if it cannot be loaded, and with
 * FERRY_UNAVAILABLE if it lacks a function. */
ferry_status ferry_library_bind(const char *file, const ferry_symbol *symbols, void *table);

/* The result of a step that runs once, kept so that every thread can be given its explanation. */
typedef struct ferry_outcome {
    ferry_status status;
    char reason[1024];
} ferry_outcome;

void ferry_outcome_keep(ferry_outcome *outcome, ferry_status status);
ferry_status ferry_outcome_repeat(const ferry_outcome *outcome);

#endif
