/* variables.c: global variables that live in the shared heap. The program's own storage only gives the first value. */
#include "base/entry.h"
#include "check/checker.h"
#include "code/module.h"
#include "device/messages.h"
#include "ferry/request.h"
#include "shared/heap.h"

#include <string.h>

/* Only constructors call this, and the loader runs those one at a time. */
FERRY_API void *ferry_share_variable(const char *name, const void *variable, ferry_size bytes, ferry_size alignment)
{
    void *place = ferry_module_global_place(variable);
    if (place && ferry_heap_room(place) >= bytes)
        return place;
    place = bytes ? ferry_heap_allocate(bytes, alignment) : NULL;
    if (!place) {
        ferry_fail(FERRY_INVALID, bytes ? "'%s' does not fit the shared heap" : "'%s' is not defined as shared", name);
        ferry_stop(NULL, NULL);
    }
    if (ferry_checking)
        ferry_checker_describe(&(ferry_description){.name = name,
                                                    .item = bytes <= sizeof(double) ? name : NULL,
                                                    .base = place,
                                                    .begin = place,
                                                    .bytes = bytes,
                                                    .steps = (const ferry_size[]){0}});
    ferry_module_move_global(variable, place);
    return memcpy(place, variable, bytes);
}
