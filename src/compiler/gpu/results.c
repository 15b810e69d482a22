/* results.c: finds the scalars that a region only reduces into. On a GPU one thread touches such a variable, once, when
 * all gangs have ended. So its device copy may lie in host memory, and the region needs no copy before or after it.
 *
 *     #pragma acc parallel loop reduction(+ : sum)      copy(sum)
 * becomes
 *     #pragma acc parallel loop reduction(+ : sum)      copy(sum), with FERRY_MAP_RESULT */
#include "gpu/gpu.h"
#include "ir/tree.h"
#include "ir/usage.h"

static bool is_only_finished(const struct module *module, const struct region *region, const struct symbol *variable)
{
    bool is_finished = false;
    LIST_EACH(entry, module->kernels) {
        const struct kernel *kernel = *entry;
        if (kernel->region != region || !find_capture(kernel->captures, variable))
            continue;
        if (usage_find(usage_of(kernel->gpu.body), variable).symbol)
            return false;
        is_finished |= kernel->gpu.finish != NULL;
    }
    return is_finished;
}

void mark_results(struct module *module)
{
    LIST_EACH(entry, module->regions) {
        struct action *action = *entry;
        if (action->request || action->region->spread)
            continue;
        LIST_EACH(item, action->data)
            if (item->expr->kind == EXPR_NAME && type_is_arithmetic(item->expr->type) &&
                is_only_finished(module, action->region, item->expr->symbol))
                item->flags |= FERRY_MAP_RESULT;
    }
}
