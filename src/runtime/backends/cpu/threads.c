/* threads.c: what the threads that run CPU code need: their launcher's floating-point modes, and all the cores. */
#include "base/entry.h"

#include <dlfcn.h>
#include <fenv.h>
#include <omp.h>
#include <sched.h>
#include <string.h>

/* ---- Floating-point modes ---- */

_Static_assert(sizeof(femode_t) <= sizeof(ferry_size), "a word holds the modes");

FERRY_API ferry_size ferry_float_mode(void)
{
    femode_t modes = {0};
    ferry_size word = 0;
    fegetmode(&modes);
    memcpy(&word, &modes, sizeof modes);
    return word;
}

FERRY_API ferry_size ferry_swap_float_mode(ferry_size mode)
{
    ferry_size earlier = ferry_float_mode();
    femode_t modes;
    memcpy(&modes, &mode, sizeof modes);
    if (mode != earlier)
        fesetmode(&modes);
    return earlier;
}

/* ---- Affinity ---- */

/* A program that clang built uses LLVM's OpenMP runtime, but this library may have brought GNU's too. Under
 * OMP_PROC_BIND that one binds the first thread as it loads, and LLVM's would take the one core for the whole machine.
 * So this precedes the constructors that call OpenMP. */
static __attribute__((constructor(101))) void undo_idle_runtimes_binding(void)
{
    void *gnu = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!gnu)
        return;
    int (*count_places)(void) = dlsym(gnu, "omp_get_num_places");
    int (*count_cpus)(int) = dlsym(gnu, "omp_get_place_num_procs");
    void (*list_cpus)(int, int *) = dlsym(gnu, "omp_get_place_proc_ids");
    cpu_set_t all;
    CPU_ZERO(&all);
    for (int place = 0; count_places != omp_get_num_places && place < count_places(); place++) {
        int count = count_cpus(place);
        int cpus[count + 1];
        list_cpus(place, cpus);
        for (int i = 0; i < count; i++)
            CPU_SET(cpus[i], &all);
    }
    if (CPU_COUNT(&all))
        sched_setaffinity(0, sizeof all, &all);
    dlclose(gnu);
}
