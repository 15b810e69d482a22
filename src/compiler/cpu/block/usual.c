/* usual.c: versioning. CPUs get a second copy of a kernel's code, for its usual launches. Passes may assume of it
 * whatever a test on entry can show, and only it is vectorised; the general copy runs any other launch.
 *
 * If all of a unit's launches give the kernel the same constant block, that is the first assumption:
 *
 *     for (gap = extent_x / 2; gap; gap /= 2) s[y * extent_x + x] += ...
 * becomes, for blocks of 256 by 1 by 1,
 *     for (gap = 256 / 2; gap; gap /= 2) s[0 * 256 + x] += ...
 */
#include "cpu/block/block.h"
#include "normalise/normalise.h"
#include "target.h"

static void fix_extent(const struct grid *grid, struct thread_code *code, int axis)
{
    const struct token *at = grid->function->token;
    struct expr *argument = grid_argument(grid, FERRY_BLOCK_EXTENTS + axis);
    code->extents[axis] = build_integer(grid->usual_block[axis], INT_TYPE, at);
    replace_in_stmt(code->body, argument, build_integer(grid->usual_block[axis], argument->type, at));
    assume_on_entry(code, build_binary(OP_EQUAL, argument, clone_expr(code->extents[axis])));
    if (grid->usual_block[axis] == 1)
        replace_in_stmt(code->body, use(code->thread[axis]), build_integer(0, INT_TYPE, at));
}

void start_usual_versions(struct module *module)
{
    LIST_EACH(entry, module->grids) {
        struct grid *grid = *entry;
        struct thread_code *general = &grid->codes[GRID_ON_CPU];
        if (module->options->optimization >= 2 && !module->options->checks_mappings &&
            !holds_statement(general->body, STMT_LABEL)) {
            grid->usual = *general;
            grid->usual.body = clone_apart(general->body);
            for (int axis = 0; axis < AXES && grid->usual_block[0]; axis++)
                fix_extent(grid, &grid->usual, axis);
            choose_form_of_warps(&grid->usual, true);
            LIST_PUSH(module->grid_bodies, grid->usual.body);
        }
        choose_form_of_warps(general, false);
    }
}

/* The whole gang, in the function that emit/code.c prints for the baseline. */
static struct stmt *run_baseline(const struct kernel *kernel)
{
    expr_list arguments = EXPRS(build_external("ferry_raw", type_pointer(type_basic(TYPE_VOID)), kernel->token),
                                build_external("ferry_gang", INT_TYPE, kernel->token));
    const char *name = arena_format("ferry_kernel_%s_%d", kernel->name, FERRY_CPU_BASELINE);
    return new_expression(build_external_call(name, type_basic(TYPE_VOID), arguments));
}

struct stmt *in_versions(unsigned versions, struct stmt *code)
{
    struct stmt *hint = new_hint(NULL, code, code->first);
    hint->construct->cpu_versions = versions;
    return hint;
}

/* To save compile time, the general code is only in the baseline's function, and the usual code only in the others. */
void add_usual_form(const struct options *options, struct grid *grid, struct stmt *form)
{
    struct stmt *general = grid->kernel.cpu.body->children.items[grid->kernel.cpu.body->children.count - 1];
    struct stmt *tested = block_from(grid->usual.entry, 0), *both = new_stmt(STMT_BLOCK, form->first);
    bool has_baseline = cpu_version_count(options, grid->kernel.widest_cpu) > 1;
    append(tested, new_if(grid->usual.assumed, form, has_baseline ? run_baseline(&grid->kernel) : moved(general)));
    append(both, has_baseline ? in_versions(1U << FERRY_CPU_BASELINE, moved(general)) : NULL);
    append(both, has_baseline ? in_versions(~(1U << FERRY_CPU_BASELINE), tested) : tested);
    *general = *both;
}
