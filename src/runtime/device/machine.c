/* machine.c: finds the devices that FERRY_DEVICES names, or else the GPUs that there are. It opens none. */
#include "base/entry.h"
#include "base/settings.h"
#include "check/checker.h"
#include "device/device.h"
#include "device/first_device.h"
#include "device/visible.h"

#include <ctype.h>
#include <omp.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const ferry_backend *const ferry_backends[] = {&ferry_cuda_backend,
#ifdef FERRY_HAVE_OPENCL
                                               &ferry_opencl_backend,
#endif
                                               &ferry_sim_backend, &ferry_cores_backend, NULL};

static ferry_machine machine;
static atomic_bool found;
static ferry_first_device_rule *first_device_rule;
static int first_device;
static void (*when_found)(void);

static const ferry_backend *backend_named(const char *name)
{
    const ferry_backend *const *backend = ferry_backends;
    while (*backend && strcmp((*backend)->name, name) != 0)
        backend++;
    return *backend;
}

/* Puts the device after the accelerators found so far. */
static ferry_device *place_device(const ferry_backend *backend, const ferry_device_info *info)
{
    ferry_device *device = ferry_new(sizeof *device);
    device->backend = backend;
    device->options = "";
    device->info = *info;
    device->omp_number = machine.accelerators;
    pthread_mutex_init(&device->lock, NULL);
    ferry_streams_init(device);
    ferry_pool_init(&device->memory, device, FERRY_MEMORY_DEVICE);
    ferry_pool_init(&device->pinned, device, FERRY_MEMORY_PINNED);
    machine.devices = ferry_grow(machine.devices, (size_t)machine.accelerators, sizeof(ferry_device *));
    machine.devices[machine.accelerators] = device;
    return device;
}

static ferry_status add_accelerator(const ferry_backend *backend, int ordinal, const char *options, bool gpu_only)
{
    ferry_device_info info;
    FERRY_TRY(backend->describe(ordinal, options, &info));
    if (gpu_only && !info.is_gpu)
        return ferry_fail(FERRY_UNAVAILABLE, "%s is not a GPU", info.name);
    ferry_device *device = place_device(backend, &info);
    if (ferry_checking)
        device->backend = ferry_checker_watch(backend);
    device->ordinal = ordinal;
    device->options = ferry_duplicate(options, strlen(options) + 1);
    device->acc_type = backend->is_nvidia ? acc_device_nvidia : acc_device_not_host;
    snprintf(device->label, sizeof device->label, "device %d (%s)", machine.accelerators++, backend->name);
    return FERRY_OK;
}

/* Fails only if none of the back end's devices can be used. */
static ferry_status add_usable(const ferry_backend *backend, const char *options, bool gpu_only)
{
    int count = 0;
    int before = machine.accelerators;
    FERRY_TRY(backend->count(&count));
    for (int ordinal = 0; ordinal < count; ordinal++)
        add_accelerator(backend, ordinal, options, gpu_only);
    return machine.accelerators > before ? FERRY_OK : FERRY_UNAVAILABLE;
}

/* name: kind [":" ordinal] {":" key "=" value} */
static ferry_status add_named(char *name)
{
    if (strcmp(name, "host") == 0)
        return FERRY_OK;
    const char *kind = strsep(&name, ":");
    const ferry_backend *backend = backend_named(kind);
    if (!backend && strcmp(kind, "opencl") == 0)
        return ferry_fail(FERRY_UNAVAILABLE, "this Ferry was built without OpenCL's headers");
    if (!backend)
        return ferry_fail(FERRY_INVALID, "unknown device; the kinds are cuda, opencl, sim, cpu and host");
    if (!name || !isdigit((unsigned char)*name))
        return add_usable(backend, name ? name : "", false);

    char *options = NULL;
    long ordinal = strtol(name, &options, 10);
    if (*options && *options++ != ':')
        return ferry_fail(FERRY_INVALID, "'%s' is not a device number", name);
    int count = 0;
    FERRY_TRY(backend->count(&count));
    if (ordinal >= count)
        return ferry_fail(FERRY_UNAVAILABLE, "no such device: the last is %s:%d", kind, count - 1);
    return add_accelerator(backend, (int)ordinal, options, false);
}

static ferry_status add_listed(const char *list)
{
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        size_t length = strcspn(list, ", ");
        char *name = memcpy(ferry_new(length + 1), list, length);
        ferry_status status = add_named(name);
        free(name);
        if (status != FERRY_OK)
            return ferry_fail(status, "FERRY_DEVICES: '%.*s': %s", (int)length, list, ferry_failure());
        list += length;
    }
    return FERRY_OK;
}

/* Asking OpenCL for its devices loads every installed driver, and one for CPUs brings a whole compiler with it. */
static bool has_gpu_device_file(void)
{
    static const char *const files[] = {"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (access(files[i], F_OK) == 0)
            return true;
    return false;
}

static void add_gpus(void)
{
    ferry_status status = add_usable(&ferry_cuda_backend, "", true);
    if (status == FERRY_OK)
        return;
    if (status != FERRY_ABSENT) {
        ferry_fail(status, "the CUDA GPUs are left unused: %s", ferry_failure());
        ferry_warn(NULL, NULL);
    }
    const ferry_backend *opencl = backend_named("opencl");
    if (opencl && has_gpu_device_file())
        add_usable(opencl, "", true);
}

static ferry_status add_host(void)
{
    ferry_device_info info;
    FERRY_TRY(ferry_host_backend.describe(0, "", &info));
    ferry_device *host = place_device(&ferry_host_backend, &info);
    host->is_host = true;
    host->acc_type = acc_device_host;
    if (machine.offload == FERRY_OFFLOAD_DISABLED)
        host->omp_number = 0;
    snprintf(host->label, sizeof host->label, "host");
    machine.host = host;
    return FERRY_OK;
}

static ferry_status read_offload(void)
{
    const char *value = ferry_setting_value(FERRY_SETTING_OMP_TARGET_OFFLOAD);
    if (!value || strcasecmp(value, "default") == 0)
        machine.offload = FERRY_OFFLOAD_DEFAULT;
    else if (strcasecmp(value, "mandatory") == 0)
        machine.offload = FERRY_OFFLOAD_MANDATORY;
    else if (strcasecmp(value, "disabled") == 0)
        machine.offload = FERRY_OFFLOAD_DISABLED;
    else
        return ferry_fail(FERRY_INVALID, "OMP_TARGET_OFFLOAD: '%s' is not mandatory, disabled or default", value);
    return FERRY_OK;
}

static void choose_first_device(void)
{
    if (!first_device_rule || machine.accelerators < 2)
        return;
    ferry_device_info *devices = ferry_new((size_t)machine.accelerators * sizeof *devices);
    for (int i = 0; i < machine.accelerators; i++)
        devices[i] = machine.devices[i]->info;
    first_device = first_device_rule(devices, machine.accelerators);
    free(devices);
    if (!ferry_setting_value(FERRY_SETTING_OMP_DEFAULT_DEVICE) && omp_get_default_device() == 0)
        omp_set_default_device(first_device);
}

static void find_devices(void)
{
    ferry_report_start();
    ferry_check(NULL, NULL, read_offload());
    const char *list = ferry_setting_value(FERRY_SETTING_DEVICES);
    if (!list && ferry_checking)
        list = "sim";
    if (list)
        ferry_check(NULL, NULL, add_listed(list));
    else
        add_gpus();
    ferry_check(NULL, NULL, ferry_keep_visible(&machine));
    ferry_check(NULL, NULL, add_host());
    choose_first_device();
    found = true;
    if (when_found)
        when_found();
}

const ferry_machine *ferry_machine_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!found)
        pthread_once(&once, find_devices);
    return &machine;
}

void ferry_machine_when_found(void (*call)(void))
{
    when_found = call;
}

const ferry_machine *ferry_machine_if_found(void)
{
    return found ? &machine : NULL;
}

ferry_status ferry_device_check_process(const ferry_device *device)
{
    if (!device->is_inherited)
        return FERRY_OK;
    return ferry_fail(FERRY_UNAVAILABLE,
                      "a child of fork cannot use its parent's device; start it with exec, or fork before the first "
                      "directive or device routine");
}

void ferry_machine_set_first_device_rule(ferry_first_device_rule *rule)
{
    first_device_rule = rule;
}

int ferry_machine_first_device(void)
{
    ferry_machine_get();
    return first_device;
}
