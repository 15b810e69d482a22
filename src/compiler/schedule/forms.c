/* forms.c: the first and the last of the passes that schedule device code. The first copies each kernel and routine
 * twice, into a form for CPUs and one for GPUs. The passes after it rewrite one form at a time, in place. */
#include "analysis/launch.h"
#include "check/check.h"
#include "ir/grid.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "plan/spread.h"
#include "schedule/form.h"
#include "schedule/schedule.h"
#include "vectorise/vectorise.h"

static struct stmt *block_of(struct stmt *stmt)
{
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append(block, stmt);
    return block;
}

static struct scheduler *add_form(struct module *module, struct stmt *source, bool for_gpu)
{
    struct scheduler *scheduler =
        NEW(struct scheduler, .options = module->options, .for_gpu = for_gpu, .body = clone_stmt(source));
    scheduler->root = block_of(block_of(scheduler->body));
    LIST_PUSH(module->forms, scheduler);
    return scheduler;
}

static bool check_privates(struct stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_CONSTRUCT)
        check_private_parts(stmt->construct->privates, stmt->body);
    return true;
}

static void add_kernel(struct module *module, struct kernel *kernel, bool runs_on_gpus)
{
    check_private_parts(kernel->privates, kernel->body);
    visit_stmt(kernel->body, &(struct visitor){.stmt = check_privates});
    kernel->restricted = restricted_captures(kernel);
    kernel->widest_cpu = module->options->optimization < 2 ? FERRY_CPU_BASELINE : widest_useful_cpu(kernel->body);
    /* AVX-512 would bring fused multiply-adds, which host code has only if the command line gives it them. */
    if (is_host_loop(kernel) && (!module->options->is_native || kernel->widest_cpu < FERRY_CPU_AVX2))
        kernel->widest_cpu = FERRY_CPU_AVX2;
    for (int for_gpu = 0; for_gpu <= runs_on_gpus; for_gpu++) {
        struct scheduler *scheduler = add_form(module, kernel->body, for_gpu);
        scheduler->kernel = kernel;
        scheduler->shows_threads = kernel->follows_source;
        scheduler->form = for_gpu ? &kernel->gpu : &kernel->cpu;
        scheduler->form->body = scheduler->root;
    }
}

void start_forms(struct module *module)
{
    module->forms_have_loops = true;
    LIST_EACH(kernel, module->kernels)
        add_kernel(module, *kernel, !is_host_loop(*kernel));
    LIST_EACH(grid, module->grids)
        if ((*grid)->nest)
            add_kernel(module, (*grid)->nest, false);
    LIST_EACH(entry, module->routines) {
        struct routine *routine = *entry;
        bool has_named_schedule = mark_named_schedules(routine->body);
        for (int for_gpu = 0; for_gpu < 2 && routine->body; for_gpu++) {
            struct scheduler *scheduler = add_form(module, routine->body, for_gpu);
            scheduler->routine = routine;
            scheduler->shows_threads = routine->observes_threads || has_named_schedule;
            *(for_gpu ? &routine->gpu_body : &routine->cpu_body) = scheduler->root;
        }
    }
}

void surround_body(struct scheduler *scheduler, struct stmt *before, struct stmt *after)
{
    stmt_list parts = scheduler->root->children;
    scheduler->root->children = (stmt_list){0};
    LIST_EACH(part, parts) {
        bool is_body = (*part)->children.count == 1 && (*part)->children.items[0] == scheduler->body;
        for (int i = 0; is_body && i < before->children.count; i++)
            append(scheduler->root, before->children.items[i]);
        append(scheduler->root, *part);
    }
    for (int i = 0; after && i < after->children.count; i++)
        append(scheduler->root, after->children.items[i]);
}

void mark_for_checker(struct scheduler *scheduler)
{
    if (scheduler->options->checks_mappings)
        mark_kernel_iterations(scheduler->body, scheduler->kernel);
}

void vectorise_form(struct scheduler *scheduler)
{
    scheduler->flags |= vectorise_loops(scheduler->options, scheduler->kernel, scheduler->root);
    if (scheduler->kernel && scheduler->form->finish)
        vectorise_loops(scheduler->options, NULL, scheduler->form->finish);
}

/* The host cannot name a kernel's parameters, but it can read the members that they stand for. */
static struct expr *as_hint(const struct kernel *kernel, struct expr *estimate)
{
    estimate = clone_expr(estimate);
    LIST_EACH(parameter, kernel->parameters) {
        struct expr *load = without_conversions((*parameter)->initializer->value), *whole = load;
        while (whole->kind == EXPR_MEMBER)
            whole = whole->operands.items[0];
        if (whole->kind == EXPR_NAME)
            replace_in_expr(estimate, use((*parameter)->symbol), load);
        else if (expr_mentions(estimate, (*parameter)->symbol))
            return NULL;
    }
    return estimate;
}

/* In a time loop the host runs the kernel, so it can make the loads of the parameters. */
static struct expr *in_hosts_terms(const struct kernel *kernel, struct expr *value)
{
    value = clone_expr(value);
    for (int i = kernel->parameters.count - 1; i >= 0; i--)
        replace_in_expr(value, use(kernel->parameters.items[i]->symbol),
                        kernel->parameters.items[i]->initializer->value);
    return known_at_launch(launch_of(kernel->captures, kernel->body), value) ? value : NULL;
}

static void describe_launch(const struct scheduler *scheduler)
{
    struct kernel *kernel = scheduler->kernel;
    scheduler->form->flags = scheduler->flags;
    if (kernel->follows_source && (kernel->region->threads || kernel->fork_threads))
        scheduler->form->flags |= FERRY_KERNEL_EXACT_THREADS;
    scheduler->form->iterations = as_hint(kernel, scheduler->form->iterations);
    /* Hints read the host's scalars, which may be stale. */
    if (scheduler->options->checks_mappings) {
        if (scheduler->form->iterations && !is_argument_value(kernel, scheduler->form->iterations))
            scheduler->form->iterations = NULL;
    } else if (!scheduler->for_gpu) {
        if (kernel->postponed && scheduler->whole && !kernel->cpu.finish && !scheduler->is_tiled &&
            scheduler->whole->nest.items[0].index == kernel->postponed->outer)
            kernel->postponed->iterations = in_hosts_terms(kernel, scheduler->whole_count);
        kernel->work =
            kernel->follows_source ? NULL : as_hint(kernel, estimate_work(kernel->body, usage_of(kernel->body)));
        kernel->traffic = as_hint(kernel, estimate_traffic(kernel->body));
    }
}

void describe_launches(struct module *module)
{
    module->forms_have_loops = false;
    LIST_EACH(scheduler, module->forms)
        if ((*scheduler)->kernel)
            describe_launch(*scheduler);
}
