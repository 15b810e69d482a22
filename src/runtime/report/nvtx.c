/* nvtx.c: ranges for Nsight, through whichever NVTX library is installed. */
#include "report/events.h"
#include "report/report.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

bool ferry_nvtx_wanted;
static int (*push)(const char *name);
static int (*pop)(void);

/* A profiler announces itself to NVTX by this variable. CUDA 12.9 replaced the second library by the first. */
void ferry_nvtx_start(void)
{
    static const char *const libraries[] = {"libnvtx3interop.so.1", "libnvToolsExt.so.1"};
    if (!getenv("NVTX_INJECTION64_PATH"))
        return;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries && !ferry_nvtx_wanted; i++) {
        void *library = dlopen(libraries[i], RTLD_NOW);
        if (!library)
            continue;
        *(void **)&push = dlsym(library, "nvtxRangePushA");
        *(void **)&pop = dlsym(library, "nvtxRangePop");
        ferry_nvtx_wanted = push && pop;
    }
}

void ferry_nvtx_push(const ferry_site *site)
{
    char name[512];
    snprintf(name, sizeof name, "%s %s:%d", site->function, site->file ? site->file : "", site->line);
    push(name);
}

void ferry_nvtx_pop(void)
{
    pop();
}
