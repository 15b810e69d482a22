/* acc_devices.c: OpenACC's routines and directives that choose, start and describe devices. */
#include "api/routines.h"
#include "backends/cpu/cpu.h"
#include "device/tools.h"
#include "services/lifecycle.h"
#include "services/select.h"

#include <stdlib.h>
#include <string.h>

static int default_number(int type)
{
    int number = ferry_acc_number(type, ferry_acc_default_device());
    return number < 0 ? 0 : number;
}

/* Without a number, `shutdown` acts on every device of the type, and the others on the one used last. */
static void control(const ferry_site *site, int action, int type, bool has_number, int number)
{
    if (type == acc_device_none)
        type = acc_device_current;
    if (action == FERRY_CONTROL_SHUTDOWN && !has_number) {
        for (int i = 0; i < ferry_acc_count(type); i++)
            control(site, action, type, true, i);
        return;
    }
    ferry_device *device = NULL;
    if (number < 0)
        number = default_number(type);
    ferry_check(site, NULL, ferry_acc_device(type, has_number ? number : FERRY_ACC_LAST_USED, &device));
    ferry_events_at(site);
    if (action == FERRY_CONTROL_SHUTDOWN) {
        ferry_tool_event event = {.device = device};
        ferry_tools_tell(acc_ev_device_shutdown_start, &event);
        ferry_check(site, device, ferry_device_reset(device));
        ferry_tools_tell(acc_ev_device_shutdown_end, &event);
        return;
    }
    ferry_acc_choose(device);
    ferry_check(site, device, ferry_device_make_current(device));
    if (action == FERRY_CONTROL_INIT && !device->is_host)
        ferry_check(site, device, ferry_device_prepare(device));
}

FERRY_API void ferry_control(const ferry_site *site, int action, const char *type, int has_number, int number)
{
    if (!type) {
        control(site, action, acc_device_current, has_number, number);
        return;
    }
    /* `init` also selects, so the first type comes last. */
    char *names = ferry_duplicate(type, strlen(type) + 1);
    for (char *comma = names; comma;) {
        int named = acc_device_none;
        comma = strrchr(names, ',');
        ferry_check(site, NULL, ferry_acc_type_named(comma ? comma + 1 : names, &named));
        control(site, action, named, has_number, number);
        if (comma)
            *comma = '\0';
    }
    free(names);
}

void ferry_acc_set_device_type(acc_device_t type)
{
    control(FERRY_ROUTINE_SITE("acc_set_device_type"), FERRY_CONTROL_SET, (int)type, false, 0);
}

void ferry_acc_set_device_num(int number, acc_device_t type)
{
    control(FERRY_ROUTINE_SITE("acc_set_device_num"), FERRY_CONTROL_SET, (int)type, true, number);
}

void ferry_acc_init(acc_device_t type)
{
    control(FERRY_ROUTINE_SITE("acc_init"), FERRY_CONTROL_INIT, (int)type, false, 0);
}

void ferry_acc_init_device(int number, acc_device_t type)
{
    control(FERRY_ROUTINE_SITE("acc_init_device"), FERRY_CONTROL_INIT, (int)type, true, number);
}

void ferry_acc_shutdown(acc_device_t type)
{
    control(FERRY_ROUTINE_SITE("acc_shutdown"), FERRY_CONTROL_SHUTDOWN, (int)type, false, 0);
}

void ferry_acc_shutdown_device(int number, acc_device_t type)
{
    control(FERRY_ROUTINE_SITE("acc_shutdown_device"), FERRY_CONTROL_SHUTDOWN, (int)type, true, number);
}

int ferry_acc_get_num_devices(acc_device_t type)
{
    return ferry_acc_count((int)type);
}

acc_device_t ferry_acc_get_device_type(void)
{
    return (acc_device_t)ferry_acc_type_of(ferry_acc_current());
}

int ferry_acc_get_device_num(acc_device_t type)
{
    ferry_device *device = NULL;
    if (ferry_acc_device((int)type, FERRY_ACC_LAST_USED, &device) != FERRY_OK)
        return -1;
    return device->is_host ? 0 : ferry_acc_number((int)type, device);
}

int ferry_acc_on_device(acc_device_t type)
{
    const ferry_frame *frame = ferry_cpu_device_frame();
    if (!frame)
        return type == acc_device_host;
    return type == acc_device_not_host || (int)type == frame->device_type;
}

/* Null if there is no such device. */
static ferry_device *described_device(int number, acc_device_t type)
{
    ferry_device *device = NULL;
    if (type == acc_device_current)
        return ferry_acc_current();
    if (number < 0 || number >= ferry_acc_count((int)type) || ferry_acc_device((int)type, number, &device) != FERRY_OK)
        return NULL;
    return device;
}

size_t ferry_acc_get_property(int number, acc_device_t type, acc_device_property_t property)
{
    ferry_device *device = described_device(number, type);
    if (!device)
        return 0;
    switch (property) {
    case acc_property_memory:
        return device->info.memory_bytes;
    case acc_property_free_memory:
        return ferry_pool_room(&device->memory);
    case acc_property_shared_memory_support:
        return device->is_host;
    default:
        return 0;
    }
}

const char *ferry_acc_get_property_string(int number, acc_device_t type, acc_device_property_t property)
{
    const ferry_device *device = described_device(number, type);
    if (!device)
        return NULL;
    switch (property) {
    case acc_property_name:
        return device->info.name;
    case acc_property_vendor:
        return device->info.vendor;
    case acc_property_driver:
        return device->info.driver;
    default:
        return NULL;
    }
}
