/* results.c: finds the scalars that a region only reduces into. On a GPU one thread touches such a variable, once, when
 * all gangs have ended. So its device copy may lie in host memory, and the region needs no copy before or after it.
 *
 *     #pragma acc parallel loop reduction(+ : sum)      copy(sum)
 * becomes
 *     #pragma acc parallel loop reduction(+ : sum)      copy(sum), with FERRY_MAP_RESULT
 *
 * If all that a kernel reduces lies there, the gangs' partial results can too, and the host runs the CPU's finish. */
#include "gpu/gpu.h"
#include "gpu/variants.h"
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

static symbol_list partials_of(struct stmt *finish)
{
    symbol_list partials = {0};
    LIST_EACH(used, usage_of(finish))
        if (facts_of(used->symbol)->is_partial)
            LIST_PUSH(partials, used->symbol);
    return partials;
}

/* Both forms list their reductions in one order, but either may have added or dropped some. */
static symbol_list results_of(const struct kernel *kernel)
{
    symbol_list results = {0}, none = {0};
    if (!(kernel->gpu.flags & FERRY_KERNEL_SELF_FINISH) || !kernel->cpu.finish || !has_few_words(kernel->captures))
        return none;
    LIST_EACH(used, usage_of(kernel->gpu.finish))
        if (!used->is_declared)
            LIST_PUSH(results, used->symbol);
    int matched = 0;
    LIST_EACH(used, usage_of(kernel->cpu.finish)) {
        const struct capture *capture = find_capture(kernel->captures, used->symbol);
        if (!used->is_declared && (matched == results.count || results.items[matched++] != used->symbol || !capture ||
                                   capture->kind != CAPTURE_REFERENCE || !type_is_arithmetic(used->symbol->type)))
            return none;
    }
    bool has_one_each =
        partials_of(kernel->gpu.finish).count == matched && partials_of(kernel->cpu.finish).count == matched;
    return matched == results.count && has_one_each ? results : none;
}

void mark_results(struct module *module)
{
    LIST_EACH(kernel, module->kernels)
        if ((*kernel)->gpu.variants)
            (*kernel)->gpu.variants->results = results_of(*kernel);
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
