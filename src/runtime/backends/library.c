#include "backends/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

ferry_status ferry_library_bind(const char *file, const ferry_symbol *symbols, void *table)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ferry_fail(FERRY_ABSENT, "%s", dlerror());
    for (const ferry_symbol *symbol = symbols; symbol->name; symbol++) {
        void *address = dlsym(library, symbol->name);
        if (!address) {
            dlclose(library);
            return ferry_fail(FERRY_UNAVAILABLE, "%s has no function %s, so it is too old or broken", file,
                              symbol->name);
        }
        memcpy((char *)table + symbol->offset, &address, sizeof address);
    }
    return FERRY_OK;
}

void ferry_outcome_keep(ferry_outcome *outcome, ferry_status status)
{
    outcome->status = status;
    snprintf(outcome->reason, sizeof outcome->reason, "%s", ferry_failure());
}

ferry_status ferry_outcome_repeat(const ferry_outcome *outcome)
{
    return outcome->status == FERRY_OK ? FERRY_OK : ferry_fail(outcome->status, "%s", outcome->reason);
}
