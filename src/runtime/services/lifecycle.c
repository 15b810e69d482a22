/* lifecycle.c: devices opening and resetting, modules coming and going, and the program's exit. */
#include "services/lifecycle.h"
#include "backends/cpu/cpu.h"
#include "base/entry.h"
#include "code/cache.h"
#include "code/program.h"
#include "data/shared_mappings.h"
#include "data/spill.h"
#include "device/tools.h"
#include "launch/globals.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic pid_t opener; /* a forked child has none of the devices' threads, and must not wait for them */
static atomic_bool exiting;  /* drivers may have shut down */

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    int count;
    pid_t process;
} background = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0};

void ferry_background_begin(void)
{
    pthread_mutex_lock(&background.lock);
    background.count++;
    background.process = getpid();
    pthread_mutex_unlock(&background.lock);
}

void ferry_background_end(void)
{
    pthread_mutex_lock(&background.lock);
    background.count--;
    pthread_cond_broadcast(&background.ended);
    pthread_mutex_unlock(&background.lock);
}

static void await_background(void)
{
    pthread_mutex_lock(&background.lock);
    while (background.count && background.process == getpid())
        pthread_cond_wait(&background.ended, &background.lock);
    pthread_mutex_unlock(&background.lock);
}

static bool may_wait_for_devices(void)
{
    return getpid() == opener && !ferry_cpu_device_frame();
}

static void finish_all_work(void)
{
    const ferry_machine *machine = ferry_machine_get();
    await_background();
    for (int i = 0; i < machine->accelerators; i++)
        if (!machine->devices[i]->is_inherited)
            ferry_check(NULL, machine->devices[i], ferry_streams_wait(machine->devices[i]));
}

static void finish_at_exit(void)
{
    if (atomic_exchange(&exiting, true) || !may_wait_for_devices())
        return;
    finish_all_work();
    ferry_tools_tell(acc_ev_runtime_shutdown, &(ferry_tool_event){.device = ferry_machine_get()->devices[0]});
}

/* glibc's entry for the destructors of thread-local objects, which exit() runs before all other handlers. */
int call_at_thread_exit(void (*function)(void *), void *argument, void *in_library) __asm__("__cxa_thread_atexit_impl");

/* A driver that compiles in the background registers destructors late, and they would run before finish_at_exit. */
static void finish_before_handlers(void *unused)
{
    (void)unused;
    if (may_wait_for_devices())
        finish_all_work();
}

/* The OpenMP runtime would wait for ever for the threads of the parent's team. */
static void enter_forked_child(void)
{
    const ferry_machine *machine = ferry_machine_if_found();
    if (!machine)
        return;
    omp_set_num_threads(1);
    for (int i = 0; i < machine->accelerators; i++) {
        ferry_device *device = machine->devices[i];
        device->is_inherited = device->driver || !device->backend->runs_cpu_code;
    }
}

static void watch_process(void)
{
    pthread_atfork(NULL, NULL, enter_forked_child);
    call_at_thread_exit(finish_before_handlers, NULL, &opener);
}

static ferry_status open_device(ferry_device *device)
{
    ferry_driver *driver = NULL;
    ferry_tool_event event = {.device = device};
    ferry_tools_tell(acc_ev_device_init_start, &event);
    FERRY_TRY(device->backend->open(device->ordinal, device->options, &driver));
    ferry_tools_tell(acc_ev_device_init_end, &event);
    if (device->backend->set_builder)
        device->backend->set_builder(driver, ferry_cache_build);
    device->driver = driver;
    opener = getpid();
    /* Registered after the driver's own handlers, so that it runs before them. */
    return atexit(finish_at_exit) == 0 ? FERRY_OK : ferry_fail(FERRY_NO_MEMORY, "out of host memory");
}

/* A driver may take long to start, so this holds no lock that other devices need. */
static ferry_status open_once(ferry_device *device)
{
    pthread_mutex_lock(&device->lock);
    ferry_status status = device->driver ? FERRY_OK : open_device(device);
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* A region that falls back has the only current copy of its data. */
static ferry_status check_caller(const ferry_device *device)
{
    const ferry_frame *frame = device->backend->runs_cpu_code ? NULL : ferry_cpu_device_frame();
    if (!frame || frame->device != device->omp_number)
        return FERRY_OK;
    return ferry_fail(FERRY_UNAVAILABLE, "a region that has fallen back to the host cannot itself use its device");
}

ferry_status ferry_device_prepare(ferry_device *device)
{
    FERRY_TRY(check_caller(device));
    FERRY_TRY(ferry_device_check_process(device));
    FERRY_TRY(ferry_shared_mappings_add(device));
    if (device->generation == ferry_modules_generation)
        return FERRY_OK;
    FERRY_TRY(open_once(device));
    if (ferry_spill_is_allowed)
        FERRY_TRY(open_once(ferry_machine_get()->host));
    pthread_mutex_lock(&ferry_modules_lock);
    ferry_status status = device->is_host ? FERRY_OK : ferry_globals_load(device);
    if (status == FERRY_OK)
        device->generation = ferry_modules_generation;
    pthread_mutex_unlock(&ferry_modules_lock);
    return status;
}

void ferry_device_expose(ferry_device *device)
{
    device->addresses_escaped = true;
    if (device->backend->make_current)
        device->backend->make_current(device->driver, false);
}

ferry_status ferry_device_make_current(ferry_device *device)
{
    if (!device->backend->make_current)
        return FERRY_OK;
    FERRY_TRY(ferry_device_prepare(device));
    device->backend->make_current(device->driver, true);
    return FERRY_OK;
}

ferry_status ferry_device_finish(ferry_device *device)
{
    if (device->backend->wait_for_all && device->driver && !device->is_lost) {
        FERRY_TRY(ferry_device_check_process(device));
        FERRY_TRY(device->backend->wait_for_all(device->driver));
    }
    return ferry_streams_wait(device);
}

ferry_status ferry_device_reset(ferry_device *device)
{
    FERRY_TRY(ferry_device_finish(device));
    pthread_mutex_lock(&ferry_modules_lock);
    pthread_mutex_lock(&device->lock);
    ferry_mapping *mapping = NULL;
    while ((mapping = ferry_present_find(&device->present, 0, UINTPTR_MAX)))
        ferry_present_remove(&device->present, mapping);
    device->generation = 0;
    pthread_mutex_unlock(&device->lock);
    pthread_mutex_unlock(&ferry_modules_lock);
    FERRY_TRY(ferry_pool_give_back(&device->memory));
    return ferry_pool_give_back(&device->pinned);
}

FERRY_API void ferry_register(ferry_module *module)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_process);
    ferry_report_start();
    pthread_mutex_lock(&ferry_modules_lock);
    if (!module->state)
        ferry_module_add(module);
    pthread_mutex_unlock(&ferry_modules_lock);
}

/* At exit the module stays, because its code does, and later destructors may launch it. */
FERRY_API void ferry_unregister(ferry_module *module)
{
    if (exiting || !module->state || (opener && !may_wait_for_devices()))
        return;
    const ferry_machine *machine = ferry_machine_if_found();
    if (machine)
        finish_all_work();
    pthread_mutex_lock(&ferry_modules_lock);
    ferry_plans_destroy(module);
    ferry_programs_destroy(module);
    for (int i = 0; machine && i < machine->accelerators; i++)
        ferry_globals_unload(machine->devices[i], module);
    ferry_module_remove(module);
    pthread_mutex_unlock(&ferry_modules_lock);
}
