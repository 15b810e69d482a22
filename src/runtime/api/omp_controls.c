#include "api/omp_controls.h"

#include "base/entry.h"

#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct controls {
    omp_sched_t schedule;
    int chunk, is_dynamic, most_levels, device;
    bool is_final;
} controls;

static controls initial;
static _Thread_local bool starts_in_final_task;

static controls present_controls(void)
{
    controls now = {.is_dynamic = omp_get_dynamic(),
                    .most_levels = omp_get_max_active_levels(),
                    .device = omp_get_default_device(),
                    .is_final = starts_in_final_task};
    omp_get_schedule(&now.schedule, &now.chunk);
    return now;
}

static void set_controls(const controls *to)
{
    omp_set_schedule(to->schedule, to->chunk);
    omp_set_dynamic(to->is_dynamic);
    omp_set_max_active_levels(to->most_levels);
    omp_set_default_device(to->device);
    starts_in_final_task = to->is_final;
}

static __attribute__((constructor)) void note_initial_controls(void)
{
    initial = present_controls();
}

FERRY_API void *ferry_reset_controls(void)
{
    controls now = present_controls(), *saved = ferry_duplicate(&now, sizeof now);
    set_controls(&initial);
    starts_in_final_task = omp_in_final();
    return saved;
}

FERRY_API void ferry_restore_controls(void **saved)
{
    set_controls(*saved);
    free(*saved);
}

FERRY_API int ferry_in_final(int depth)
{
    return omp_in_final() && (depth || !starts_in_final_task);
}

static int host_level(int depth, int played, int level)
{
    return omp_get_level() - (depth - (played > 0)) + level;
}

FERRY_API int ferry_ancestor(int depth, int played, int played_thread, int level)
{
    if (level <= 0 || level > depth)
        return level ? -1 : 0;
    return played && level == depth ? played_thread : omp_get_ancestor_thread_num(host_level(depth, played, level));
}

FERRY_API int ferry_ancestors_team(int depth, int played, int level)
{
    if (level <= 0 || level > depth)
        return level ? -1 : 1;
    return played && level == depth ? played : omp_get_team_size(host_level(depth, played, level));
}

FERRY_API int ferry_active_level(int depth, int played)
{
    int active = 0;
    for (int level = 1; level <= depth; level++)
        active += ferry_ancestors_team(depth, played, level) > 1;
    return active;
}
