/* halos.c: what the cluster library needs to find the stale shadows of distributed arrays. */
#include "check/places.h"
#include "check/validity.h"

#include <string.h>

static bool is_invalid(uintptr_t address, size_t bytes)
{
    uintptr_t first = address;
    return ferry_shadow_invalid_run(&first, address + bytes) > first;
}

void ferry_checker_current_value(const void *host, void *out, size_t bytes)
{
    uintptr_t address = (uintptr_t)host;
    const ferry_copies *copies = ferry_copies_at(address);
    for (int i = 0; i < copies->count && (uintptr_t)host + bytes <= copies->end && is_invalid(address, bytes); i++)
        address = (uintptr_t)host + copies->biases[i];
    memcpy(out, (const void *)address, bytes);
}

void ferry_checker_compare_shadow(const void *host, const void *owners, size_t bytes, const ferry_site *changed_at)
{
    const ferry_copies *copies = ferry_copies_at((uintptr_t)host);
    int devices = (uintptr_t)host + bytes <= copies->end ? copies->count : 0;
    for (int i = -1; i < devices; i++) {
        uintptr_t address = (uintptr_t)host + (i < 0 ? 0 : copies->biases[i]);
        bool is_equal = memcmp((const void *)address, owners, bytes) == 0;
        if (!is_equal && changed_at)
            ferry_shadow_invalidate(
                address, address + bytes,
                ferry_cause_intern(&(ferry_cause){.kind = FERRY_NOT_REFLECTED, .site = *changed_at}));
        else if (is_equal && is_invalid(address, bytes) && ferry_cause_at(address)->kind == FERRY_NOT_REFLECTED)
            ferry_shadow_validate(address, address + bytes);
    }
}
