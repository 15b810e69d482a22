/* placement.c: memory placement on a CPU. Variables stay on the stack, but for a gang's arrays that might overflow it.
 *
 *     double work[n];    gets the home    gang scratch work, n * 8 bytes
 */
#include "cpu/placement.h"

#include "ir/tree.h"
#include "schedule/homes.h"

enum { LARGEST_ON_STACK = 256 << 10 };

static void place(struct device_function *function, const struct kernel *kernel, int language)
{
    (void)language;
    struct placer placer = start_placing(function, kernel);
    /* A task copies a variable by its name, which must not be a pointer to it. */
    if (holds_construct(function->body, 1U << CONSTRUCT_TASK))
        return;
    LIST_EACH(entry, placer.locals) {
        const struct local *local = *entry;
        struct symbol *variable = local->variable;
        bool is_large = type_has_variable_size(variable->type) || type_size(variable->type) > LARGEST_ON_STACK;
        bool has_initializer =
            !local->declaration || local->declaration->kind != STMT_DECLARATION || local->declaration->initializer;
        if (is_large && !local->in_fork && !has_initializer)
            place_in_scratch(&placer, variable, SPACE_GANG_SCRATCH);
    }
}

void place_for_cpu(struct module *module)
{
    each_function(module, CPU_LANGUAGE, place);
}
