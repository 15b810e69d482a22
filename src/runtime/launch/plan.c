#include "launch/plan.h"

#include "base/entry.h"
#include "code/program.h"
#include "code/reach.h"
#include "launch/variant.h"

#include <stdlib.h>
#include <string.h>

atomic_bool ferry_plans_store_pointers;

static ferry_plan *find_current(const ferry_device *device, ferry_kernel *kernel)
{
    ferry_plan *plan = __atomic_load_n(&kernel->state, __ATOMIC_ACQUIRE);
    while (plan && plan->device != device)
        plan = plan->next_of_kernel;
    return plan && plan->generation == ferry_modules_generation ? plan : NULL;
}

static void use_global(ferry_plan *plan, const ferry_module *module, int index)
{
    ferry_used_global used = {.global = module->globals[index], .slot = (size_t)module->first_global + (size_t)index};
    for (size_t i = 0; i < plan->global_count; i++)
        if (plan->globals[i].slot == used.slot)
            return;
    if (!used.global.bytes)
        used.global.bytes = ferry_module_global_bytes(used.global.address);
    plan->globals = ferry_grow(plan->globals, plan->global_count, sizeof used);
    plan->globals[plan->global_count++] = used;
    if (used.slot >= plan->slot_count)
        plan->slot_count = used.slot + 1;
}

static void study_calls(ferry_plan *plan)
{
    ferry_symbol *root = &plan->kernel->module->state->symbols[plan->kernel->code];
    ferry_reach reach = ferry_reach_from(&root, 1, plan->device);
    plan->code_flags = reach.flags;
    if ((reach.flags & FERRY_CODE_STORES_POINTERS) || !plan->kernel->variants) /* or it is written by hand */
        ferry_plans_store_pointers = true;
    plan->recurses = reach.recurses;
    plan->arena_bytes = reach.arena_bytes;
    if (*reach.obstacle)
        plan->obstacle = ferry_duplicate(reach.obstacle, strlen(reach.obstacle) + 1);
    for (size_t i = 0; i < reach.count; i++)
        for (const int *index = reach.symbols[i]->code->globals; index && *index >= 0; index++)
            use_global(plan, reach.symbols[i]->module, *index);
    free(reach.symbols);
}

static ferry_status make_plan(ferry_device *device, ferry_kernel *kernel, ferry_plan **out)
{
    ferry_module_state *module = kernel->module->state;
    if (!module)
        return ferry_fail(FERRY_INVALID, "the region runs before its file's constructor, or after its destructor");
    ferry_plan *plan = ferry_new(sizeof *plan);
    *plan = (ferry_plan){.next_of_module = module->plans,
                         .kernel = kernel,
                         .device = device,
                         .generation = ferry_modules_generation,
                         .warned = kernel->state && kernel->state->warned};
    module->plans = plan;
    study_calls(plan);
    plan->is_gpu_text = !device->backend->runs_cpu_code && !plan->obstacle;
    plan->next_of_kernel = kernel->state;
    __atomic_store_n(&kernel->state, plan, __ATOMIC_RELEASE);
    *out = plan;
    return FERRY_OK;
}

ferry_status ferry_plan_get(ferry_device *device, ferry_kernel *kernel, ferry_plan **out)
{
    *out = find_current(device, kernel);
    if (*out)
        return FERRY_OK;
    pthread_mutex_lock(&ferry_modules_lock);
    *out = find_current(device, kernel);
    ferry_status status = *out ? FERRY_OK : make_plan(device, kernel, out);
    pthread_mutex_unlock(&ferry_modules_lock);
    return status;
}

bool ferry_plan_has_program(const ferry_device *device, const ferry_kernel *kernel)
{
    pthread_mutex_lock(&ferry_modules_lock);
    bool is_at_hand = ferry_program_is_at_hand(device, kernel);
    pthread_mutex_unlock(&ferry_modules_lock);
    return is_at_hand;
}

void ferry_plans_destroy(ferry_module *module)
{
    while (module->state->plans) {
        ferry_plan *plan = module->state->plans;
        module->state->plans = plan->next_of_module;
        plan->kernel->state = NULL;
        ferry_block_release(plan->table);
        ferry_variants_destroy(plan);
        free(plan->table_addresses);
        free(plan->globals);
        free(plan->obstacle);
        free(plan);
    }
}
