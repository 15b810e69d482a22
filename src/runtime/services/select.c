#include "services/select.h"

#include "base/entry.h"
#include "base/settings.h"
#include "code/module.h"
#include "device/first_device.h"
#include "device/messages.h"
#include "device/tools.h"
#include "services/bridge.h"

#include <limits.h>
#include <omp.h>
#include <openacc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct type_name {
    const char *name;
    acc_device_t type;
} type_names[] = {
    {"host", acc_device_host},       {"multicore", acc_device_host}, {"default", acc_device_default},
    {"*", acc_device_default},       {"nvidia", acc_device_nvidia},  {"cuda", acc_device_nvidia},
    {"tesla", acc_device_nvidia},    {"radeon", acc_device_radeon},  {"not_host", acc_device_not_host},
    {"gpu", acc_device_not_host},    {"sim", acc_device_not_host},   {"cpu", acc_device_not_host},
    {"opencl", acc_device_not_host},
};

static ferry_device *initial_device; /* what the settings ask for */
static _Atomic(ferry_device *) first_thread_device;
static _Thread_local ferry_device *chosen_device, *last_accelerator;
static _Thread_local int default_queue;

ferry_status ferry_acc_type_named(const char *name, int *out)
{
    static const char prefix[] = "acc_device_";
    const char *bare = strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
    for (size_t i = 0; i < sizeof type_names / sizeof *type_names; i++) {
        if (strcasecmp(bare, type_names[i].name) == 0) {
            *out = (int)type_names[i].type;
            return FERRY_OK;
        }
    }
    return ferry_fail(FERRY_INVALID, "unknown device type '%s'; the types are host, not_host, nvidia and radeon", name);
}

static bool has_cuda(void)
{
    const ferry_machine *machine = ferry_machine_get();
    for (int i = 0; i < machine->accelerators; i++)
        if (machine->devices[i]->acc_type == acc_device_nvidia)
            return true;
    return false;
}

/* Programs hard-code acc_device_nvidia, so without a CUDA device it means any accelerator. */
static bool is_of_type(const ferry_device *device, int type)
{
    switch (type) {
    case acc_device_host:
        return device->is_host;
    case acc_device_not_host:
        return !device->is_host;
    case acc_device_nvidia:
        return device->acc_type == acc_device_nvidia || (!device->is_host && !has_cuda());
    case acc_device_radeon:
        return device->info.is_gpu && strstr(device->info.vendor, "Advanced Micro Devices");
    default:
        return false;
    }
}

static int count_of_type(int type)
{
    const ferry_machine *machine = ferry_machine_get();
    int count = 0;
    for (int i = 0; i <= machine->accelerators; i++)
        count += is_of_type(machine->devices[i], type);
    return count;
}

static bool wraps_numbers;

void ferry_bridge_wrap_device_numbers(void)
{
    wraps_numbers = true;
}

static int wrapped(int type, int number)
{
    static bool has_warned;
    int count = count_of_type(type);
    if (number < count || !count)
        return number;
    if (!__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED)) {
        ferry_fail(FERRY_UNAVAILABLE, "there is no OpenACC device %d, so device %d is used: numbers start at 0", number,
                   number % count);
        ferry_print_warning(NULL, NULL);
    }
    return number % count;
}

static ferry_status find_of_type(int type, int number, ferry_device **out)
{
    const ferry_machine *machine = ferry_machine_get();
    *out = machine->host;
    if (type == acc_device_host || machine->accelerators == 0)
        return FERRY_OK;
    number = wraps_numbers ? wrapped(type, number) : number;
    for (int i = 0, seen = 0; i < machine->accelerators; i++) {
        if (is_of_type(machine->devices[i], type) && seen++ == number) {
            *out = machine->devices[i];
            return FERRY_OK;
        }
    }
    return ferry_fail(FERRY_UNAVAILABLE, "there is no OpenACC device %d: the count of that type is %d", number,
                      count_of_type(type));
}

static ferry_status find_initial_device(void)
{
    const char *type_name = ferry_setting_value(FERRY_SETTING_ACC_DEVICE_TYPE);
    int type = acc_device_default;
    if (type_name && ferry_acc_type_named(type_name, &type) != FERRY_OK)
        return ferry_fail(FERRY_INVALID, "ACC_DEVICE_TYPE: %s", ferry_failure());
    if (type == acc_device_default) {
        bool host = ferry_modules_prefer_host() && !ferry_setting_value(FERRY_SETTING_DEVICES);
        type = host ? acc_device_host : acc_device_not_host;
    }
    const char *digits = ferry_setting_value(FERRY_SETTING_ACC_DEVICE_NUM);
    char *rest = "";
    long number = digits ? strtol(digits, &rest, 10) : type == acc_device_not_host ? ferry_machine_first_device() : 0;
    if (*rest || number < 0 || number > INT_MAX)
        return ferry_fail(FERRY_INVALID, "ACC_DEVICE_NUM: '%s' is not a device number", digits);
    return find_of_type(type, (int)number, &initial_device);
}

static void start_on_initial_device(void)
{
    ferry_check(NULL, NULL, find_initial_device());
    first_thread_device = initial_device;
}

ferry_device *ferry_acc_default_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_on_initial_device);
    return initial_device;
}

ferry_device *ferry_acc_current(void)
{
    if (chosen_device)
        return chosen_device;
    ferry_device *device = first_thread_device;
    return device ? device : ferry_acc_default_device();
}

void ferry_acc_choose(ferry_device *device)
{
    ferry_device *before = ferry_acc_current();
    if (!before->is_host)
        last_accelerator = before;
    chosen_device = device;
    if (gettid() == getpid())
        first_thread_device = device;
}

static void note_type(int type)
{
    const ferry_machine *machine = ferry_machine_get();
    for (int i = 0; type == acc_device_nvidia && i < machine->accelerators; i++)
        if (is_of_type(machine->devices[i], type))
            machine->devices[i]->adopted_type = type;
}

static int concrete_type(int type)
{
    if (type == acc_device_default)
        return ferry_acc_default_device()->acc_type;
    return type == acc_device_current ? ferry_acc_current()->acc_type : type;
}

int ferry_acc_count(int type)
{
    note_type(type);
    return count_of_type(concrete_type(type));
}

ferry_status ferry_acc_device(int type, int number, ferry_device **out)
{
    note_type(type);
    type = concrete_type(type);
    if (number != FERRY_ACC_LAST_USED)
        return find_of_type(type, number, out);
    ferry_device *candidates[] = {ferry_acc_current(), last_accelerator, ferry_acc_default_device()};
    for (size_t i = 0; i < sizeof candidates / sizeof(ferry_device *); i++) {
        if (candidates[i] && is_of_type(candidates[i], type)) {
            *out = candidates[i];
            return FERRY_OK;
        }
    }
    return find_of_type(type, 0, out);
}

int ferry_acc_number(int type, const ferry_device *device)
{
    type = concrete_type(type);
    if (!is_of_type(device, type))
        return -1;
    int number = 0;
    for (ferry_device **earlier = ferry_machine_get()->devices; *earlier != device; earlier++)
        number += is_of_type(*earlier, type);
    return number;
}

ferry_device *ferry_acc_numbered(const ferry_site *site, int number)
{
    ferry_device *device = ferry_acc_current();
    if (number != FERRY_DEVICE_ACC)
        ferry_check(site, NULL, find_of_type(device->acc_type, number, &device));
    return device;
}

int ferry_acc_default_queue(void)
{
    return default_queue;
}

ferry_status ferry_acc_queue(int queue, int *out)
{
    *out = queue == FERRY_QUEUE_NOVAL || queue == FERRY_QUEUE_DEFAULT ? default_queue : queue;
    if (*out < 0 && *out != FERRY_QUEUE_SYNC)
        return ferry_fail(FERRY_INVALID, "%d is not a valid queue", queue);
    return FERRY_OK;
}

ferry_status ferry_acc_follow(ferry_stream *stream, ferry_device *owner, int queue)
{
    if (queue != FERRY_QUEUE_ALL)
        FERRY_TRY(ferry_acc_queue(queue, &queue));
    ferry_stream *awaited = queue == FERRY_QUEUE_ALL ? NULL : ferry_stream_of(owner, queue);
    ferry_tool_event event = {.device = owner, .stream = awaited};
    ferry_tools_tell(acc_ev_wait_start, &event);
    ferry_status status =
        queue == FERRY_QUEUE_ALL ? ferry_streams_follow_all(stream, owner) : ferry_stream_follow(stream, awaited);
    ferry_tools_tell(acc_ev_wait_end, &event);
    return status;
}

FERRY_API void ferry_set_default_queue(int queue)
{
    int number = 0;
    if (queue != FERRY_QUEUE_DEFAULT)
        ferry_check(FERRY_ROUTINE_SITE("default_async"), NULL, ferry_acc_queue(queue, &number));
    default_queue = number;
}

/* Unless offload is mandatory, the host stands in for one that is missing. INT_MAX is omp_invalid_device. */
static int default_omp_device(const ferry_machine *machine)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    int number = omp_get_default_device(), host = machine->host->omp_number;
    if (number <= host || number == INT_MAX || machine->offload != FERRY_OFFLOAD_DEFAULT)
        return number;
    if (!atomic_flag_test_and_set(&has_warned)) {
        ferry_fail(FERRY_UNAVAILABLE, "there is no OpenMP device %d, so the host is the default device", number);
        ferry_warn(NULL, NULL);
    }
    return host;
}

ferry_status ferry_omp_device(int number, ferry_device **out)
{
    const ferry_machine *machine = ferry_machine_get();
    int count = machine->host->omp_number;
    if (number == FERRY_DEVICE_OMP) {
        if (count == 0 && machine->offload == FERRY_OFFLOAD_MANDATORY)
            return ferry_fail(FERRY_UNAVAILABLE, "OMP_TARGET_OFFLOAD is mandatory, but there is no accelerator");
        number = default_omp_device(machine);
    }
    if (number == count || number == omp_initial_device || machine->offload == FERRY_OFFLOAD_DISABLED)
        *out = machine->host;
    else if (number >= 0 && number < count)
        *out = machine->devices[number];
    else
        return ferry_fail(FERRY_UNAVAILABLE, "there is no OpenMP device %d: the host is the last, number %d", number,
                          count);
    return FERRY_OK;
}
