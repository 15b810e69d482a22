#include "device/visible.h"

#include "base/entry.h"
#include "base/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *physical; /* null if all are visible */

static bool is_kept(int kept, long number)
{
    for (int i = 0; i < kept; i++)
        if (physical[i] == number)
            return true;
    return false;
}

/* A number that is too high is skipped, so that one list serves machines of several sizes. */
static ferry_status read_list(const char *list, int found, int *kept)
{
    for (const char *at = list + strspn(list, ", "); *at; at += strspn(at, ", ")) {
        size_t digits = strspn(at, "0123456789");
        if (!digits)
            return ferry_fail(FERRY_INVALID, "OFFLOAD_DEVICES: '%s' is not 'none' or a list of numbers", list);
        long number = strtol(at, NULL, 10);
        if (number < found && !is_kept(*kept, number))
            physical[(*kept)++] = (int)number;
        at += digits;
    }
    return FERRY_OK;
}

ferry_status ferry_keep_visible(ferry_machine *machine)
{
    const char *list = getenv(ferry_settings[FERRY_SETTING_OFFLOAD_DEVICES].name); /* empty differs from unset */
    if (!list)
        return FERRY_OK;
    int kept = 0;
    physical = ferry_new((size_t)machine->accelerators * sizeof *physical);
    FERRY_TRY(read_list(strcasecmp(list, "none") == 0 ? "" : list, machine->accelerators, &kept));
    ferry_device **visible = NULL;
    for (int i = 0; i < kept; i++) {
        visible = ferry_grow(visible, (size_t)i, sizeof(ferry_device *));
        ferry_device *device = visible[i] = machine->devices[physical[i]];
        device->omp_number = i;
        snprintf(device->label, sizeof device->label, "device %d (%s)", i, device->backend->name);
    }
    for (int i = 0; i < machine->accelerators; i++)
        if (!is_kept(kept, i))
            free(machine->devices[i]);
    free(machine->devices);
    machine->devices = visible;
    machine->accelerators = kept;
    return FERRY_OK;
}

int ferry_physical_number(int number)
{
    return physical ? physical[number] : number;
}
