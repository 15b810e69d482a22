/* acc_profiling.c: how a tool joins OpenACC's profiling interface. */
#include "api/routines.h"
#include "base/settings.h"
#include "device/device.h"
#include "device/tools.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef __typeof__(acc_register_library) tool_start;

#pragma weak ferry_acc_register_library

void ferry_acc_prof_register(acc_event_t kind, acc_prof_callback callback, acc_register_t what)
{
    ferry_tools_switch(kind, callback, what, true);
}

void ferry_acc_prof_unregister(acc_event_t kind, acc_prof_callback callback, acc_register_t what)
{
    ferry_tools_switch(kind, callback, what, false);
}

/* The standard names no function to look up. */
acc_query_fn ferry_acc_prof_lookup(const char *name)
{
    (void)name;
    return NULL;
}

static void start_tool(tool_start *start)
{
    start(ferry_acc_prof_register, ferry_acc_prof_unregister, ferry_acc_prof_lookup);
}

static ferry_status load_tool(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void *start = library ? dlsym(library, "ferry_acc_register_library") : NULL;
    if (library && !start)
        start = dlsym(library, "acc_register_library");
    if (!start)
        return ferry_fail(FERRY_INVALID, "ACC_PROFLIB: %s", dlerror());
    start_tool((tool_start *)start);
    return FERRY_OK;
}

static void start_tools(void)
{
    if (ferry_acc_register_library)
        start_tool(ferry_acc_register_library);
    const char *list = ferry_setting_value(FERRY_SETTING_ACC_PROFLIB);
    char *paths = list ? ferry_duplicate(list, strlen(list) + 1) : NULL, *rest = paths;
    for (const char *path; (path = strsep(&rest, ";"));)
        if (*path)
            ferry_check(NULL, NULL, load_tool(path));
    free(paths);
}

static __attribute__((constructor)) void start_tools_with_devices(void)
{
    ferry_machine_when_found(start_tools);
}
