#include "launch/forks.h"

#include "base/entry.h"
#include "code/reach.h"

#include <stdlib.h>

enum { FILLS_GPU = FERRY_KERNEL_MANY_GANGS | FERRY_KERNEL_MANY_THREADS };

void ferry_forks_warn(ferry_plan *plan, const ferry_site *site)
{
    if (!(plan->code_flags & FERRY_CODE_FORKS) || !plan->is_gpu_text ||
        (plan->kernel->gpu_flags & FILLS_GPU) == FILLS_GPU || atomic_exchange(&plan->warned, true))
        return;
    pthread_mutex_lock(&ferry_modules_lock);
    ferry_symbol *root = &plan->kernel->module->state->symbols[plan->kernel->code];
    ferry_reach reach = ferry_reach_from(&root, 1, plan->device);
    pthread_mutex_unlock(&ferry_modules_lock);
    for (size_t i = 0; i < reach.count; i++) {
        const ferry_code *code = reach.symbols[i]->code;
        if (!(code->flags & FERRY_CODE_FORKS))
            continue;
        ferry_fail(FERRY_UNAVAILABLE,
                   "the parallel code in '%s' runs on one thread: define the function in this file, and call it as a "
                   "statement or for a whole right-hand side",
                   ferry_users_name(code->name));
        ferry_warn(site, plan->device);
    }
    free(reach.symbols);
}
