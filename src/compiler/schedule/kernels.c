/* kernels.c: assembles each kernel's forms. A reduction among gangs leaves one partial result in each gang's scratch;
 * the finish combines them in gang order, so that the result repeats from run to run. */
#include "analysis/analysis.h"
#include "check/check.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/form.h"
#include "schedule/gpu_leeway.h"
#include "schedule/schedule.h"

struct assembly {
    struct scheduler *scheduler;
    usage declared;
    struct stmt *declarations; /* of the gangs' copies; the finish repeats them */
    struct stmt *starts, *ends, *finish;
    bool finish_is_long;
};

/* Another gang's instance of a partial result. A volatile read does not come from a stale cache. */
static struct expr *of_gang(struct expr *partial, struct symbol *gang)
{
    const struct token *at = partial->first;
    const struct type *type = partial->type;
    if (type_is_integer(type) || type_is_floating(type))
        type = type_qualified(type, QUALIFIER_VOLATILE);
    struct expr *bytes = build_conversion(build_address(clone_expr(partial)), type_pointer(type_basic(TYPE_CHAR)));
    struct expr *stride = build_intrinsic(INTRINSIC_GANG_STRIDE, at);
    return build_dereference(
        build_conversion(build_binary(OP_ADD, bytes, fold(OP_MULTIPLY, use(gang), stride)), type_pointer(type)));
}

static struct stmt *thread_loop(struct symbol *index, struct expr *count, struct stmt *body)
{
    struct stmt *stmt = new_construct(CONSTRUCT_LOOP, body, index->token);
    stmt->construct->levels = LEVEL_THREAD;
    stmt->construct->forks = true;
    LIST_PUSH(stmt->construct->nest,
              (struct dimension){index, build_long(0, index->token), count, build_long(1, index->token), OP_LESS});
    return stmt;
}

static struct stmt *finish_reduction(struct assembly *a, const struct private_item *item, struct expr *original,
                                     struct expr *partial)
{
    const struct token *at = original->first;
    struct symbol *gang = new_variable("gang", LONG_TYPE, at);
    struct expr *theirs = of_gang(partial, gang), *gangs = as_long(build_intrinsic(INTRINSIC_GANGS, at));
    if (!a->scheduler->for_gpu)
        return new_counted_loop(gang, build_long(0, at), gangs, NULL, reduction_merge(item, original, theirs));
    if (original->type->kind == TYPE_ARRAY) {
        struct symbol *element = new_variable("element", LONG_TYPE, at);
        struct stmt *merge =
            reduction_merge(item, build_index(clone_expr(original), use(element)), build_index(theirs, use(element)));
        a->finish_is_long = true;
        return thread_loop(element, build_length(original->type, at),
                           new_counted_loop(gang, build_long(0, at), gangs, NULL, merge));
    }
    a->finish_is_long |= !is_plain_reduction(item);
    /* Read once: in C++, a choice between a volatile and a variable would put the variable in local memory. */
    struct stmt *turn = new_stmt(STMT_BLOCK, at);
    if (is_plain_reduction(item))
        theirs = use(append_variable(turn, "theirs", theirs));
    append(turn, reduction_merge(item, original, theirs));
    struct stmt *loop = thread_loop(gang, gangs, turn);
    struct private_item whole = *item;
    whole.item = clone_expr(original);
    LIST_PUSH(loop->construct->privates, whole);
    return loop;
}

static void reduce_among_gangs(struct assembly *a, struct private_item item, struct stmt *scope)
{
    struct private_copy copy = private_create(clone_expr(item.item), a->declarations, scope);
    item.item = copy.copy;
    append(a->starts, reduction_start(&item, copy.copy, copy.original));
    struct symbol *partial = copy.storage;
    if (partial->type->kind != TYPE_ARRAY) {
        partial = new_variable("partial", partial->type, partial->token);
        append(a->declarations, new_declaration(partial, NULL));
        append(a->ends, copy_statement(use(partial), copy.copy));
    }
    facts_of(partial)->is_partial = true;
    append(a->finish, finish_reduction(a, &item, copy.original, use(partial)));
}

static bool lift_gang_reductions(struct stmt *stmt, void *context)
{
    struct assembly *a = context;
    if (!is_construct(stmt, CONSTRUCT_LOOP) || !(stmt->construct->levels & LEVEL_GANG))
        return true;
    LIST_EACH(item, stmt->construct->privates) {
        const struct symbol *variable = root_variable(item->item);
        if ((item->flags & PRIVATE_REDUCTION) && !usage_find(a->declared, variable).is_declared &&
            !find_private(a->scheduler->kernel->privates, variable))
            reduce_among_gangs(a, *item, stmt);
    }
    /* A gang's one thread can work on the gang's own copy of an array. */
    private_list kept = {0};
    LIST_EACH(item, stmt->construct->privates)
        if (!(item->flags & PRIVATE_REDUCTION) || (stmt->construct->levels & LEVEL_THREAD) || is_plain_reduction(item))
            LIST_PUSH(kept, *item);
    stmt->construct->privates = kept;
    return false;
}

static void copy_for_gang(struct assembly *a, struct expr *item, struct stmt *body)
{
    struct private_copy copy = private_create(clone_expr(item), a->starts, body);
    append(a->starts, copy_statement(copy.copy, copy.original));
}

/* Each GPU thread has its own arguments, so one that changes needs a home that the gang shares. */
static void copy_changed_arguments(struct assembly *a, struct stmt *body, capture_list captures)
{
    usage uses = usage_of(body);
    LIST_EACH(capture, captures)
        if (capture->kind != CAPTURE_REFERENCE && may_change(uses, capture->symbol))
            copy_for_gang(a, use(capture->symbol), body);
}

static struct stmt *sequence(stmt_list parts)
{
    struct stmt *block = new_stmt(STMT_BLOCK, parts.items[0]->first);
    LIST_EACH(part, parts)
        LIST_EACH(stmt, (*part)->children)
            append(block, *stmt);
    return block;
}

static bool find_gang_loop(struct stmt *stmt, void *found)
{
    if (is_construct(stmt, CONSTRUCT_LOOP) && (stmt->construct->levels & LEVEL_GANG) && !*(struct stmt **)found)
        *(struct stmt **)found = stmt;
    return true;
}

static void describe_launch(struct scheduler *scheduler, struct stmt *body, struct kernel_form *form)
{
    struct stmt *loop = NULL;
    visit_stmt(body, &(struct visitor){.stmt = find_gang_loop, .context = &loop});
    if (loop && is_invariant(nest_count(loop->construct->nest), usage_of(body)))
        form->iterations = nest_count(loop->construct->nest);
    if (scheduler->whole && (!scheduler->for_gpu || scheduler->whole->forks))
        scheduler->flags |= FERRY_KERNEL_LOOP;
}

static struct kernel_form schedule_form(const struct options *options, struct kernel *kernel, bool for_gpu)
{
    const struct token *at = kernel->token;
    struct stmt *body = clone_stmt(kernel->body), *wrapper = new_stmt(STMT_BLOCK, at);
    struct scheduler scheduler = {
        .options = options, .for_gpu = for_gpu, .kernel = kernel, .shows_threads = asks_who(body)};
    struct kernel_form form = {0};
    if (!scheduler.shows_threads) {
        keep_order_in_one_gang(kernel->region, body);
        merge_nests(body);
    }
    if (is_one_loop(&scheduler, body) && has_uneven_iterations(body))
        scheduler.flags |= FERRY_KERNEL_UNEVEN;
    tile_kernel(&scheduler, body);
    choose_levels(&scheduler, body);
    describe_launch(&scheduler, body, &form);
    if (for_gpu)
        form.leeway = find_leeway(&scheduler, body, &form);

    struct assembly a = {&scheduler,
                         usage_of(body),
                         new_stmt(STMT_BLOCK, at),
                         new_stmt(STMT_BLOCK, at),
                         new_stmt(STMT_BLOCK, at),
                         new_stmt(STMT_BLOCK, at),
                         false};
    visit_stmt(body, &(struct visitor){.stmt = lift_gang_reductions, .context = &a});
    LIST_EACH(item, kernel->privates)
        if (item->flags & PRIVATE_REDUCTION)
            reduce_among_gangs(&a, *item, body);
        else
            copy_for_gang(&a, item->item, body);
    privatise_tallies(&scheduler, body, a.starts, a.ends);
    if (for_gpu)
        copy_changed_arguments(&a, body, kernel->captures);
    if (options->checks_mappings && !for_gpu)
        mark_kernel_iterations(body, kernel);
    append(wrapper, body);
    form.body = sequence((stmt_list){(struct stmt *[]){a.declarations, a.starts, wrapper, a.ends}, 4, 4});
    expand_constructs(&scheduler, form.body);
    if (a.finish->children.count) {
        form.finish = sequence((stmt_list){(struct stmt *[]){clone_stmt(a.declarations), a.finish}, 2, 2});
        expand_constructs(&scheduler, form.finish);
        if (for_gpu)
            scheduler.flags |= FERRY_KERNEL_FINISH | (a.finish_is_long ? 0 : FERRY_KERNEL_SELF_FINISH);
    }
    /* Such code is slow to compile, and needs no more registers than AVX2 has. */
    if (scheduler.has_edges && kernel->widest_cpu > FERRY_CPU_AVX2)
        kernel->widest_cpu = FERRY_CPU_AVX2;
    form.flags = scheduler.flags;
    return form;
}

static struct stmt *schedule_routine(const struct options *options, const struct routine *routine, bool for_gpu)
{
    struct stmt *body = clone_stmt(routine->body), *block = new_stmt(STMT_BLOCK, body->first);
    struct scheduler scheduler = {.options = options, .for_gpu = for_gpu, .shows_threads = routine->asks_who};
    choose_levels(&scheduler, body);
    if (options->checks_mappings && !for_gpu)
        mark_iterations(body);
    expand_constructs(&scheduler, body);
    /* In OpenCL, a parameter is not in the memory that pointers reach. */
    usage uses = usage_of(body);
    struct assembly a = {.starts = block};
    LIST_EACH(parameter, routine->symbol->function->parameters)
        if (for_gpu && usage_find(uses, *parameter).escapes)
            copy_for_gang(&a, use(*parameter), body);
    append(block, body);
    return block;
}

static bool check_privates(struct stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_CONSTRUCT)
        check_private_parts(stmt->construct->privates, stmt->body);
    return true;
}

void schedule_kernels(struct module *module)
{
    LIST_EACH(entry, module->kernels) {
        struct kernel *kernel = *entry;
        check_private_parts(kernel->privates, kernel->body);
        visit_stmt(kernel->body, &(struct visitor){.stmt = check_privates});
        kernel->restricted = restricted_captures(kernel);
        kernel->work = estimate_work(kernel->body, usage_of(kernel->body));
        kernel->traffic = estimate_traffic(kernel->body);
        kernel->widest_cpu = module->options->optimization < 2 ? FERRY_CPU_BASELINE : widest_useful_cpu(kernel->body);
        kernel->cpu = schedule_form(module->options, kernel, false);
        kernel->gpu = schedule_form(module->options, kernel, true);
        /* Hints read the host's scalars, which may be stale. */
        if (module->options->checks_mappings)
            kernel->work = kernel->traffic = kernel->cpu.iterations = kernel->gpu.iterations = NULL;
    }
    LIST_EACH(routine, module->routines)
        if ((*routine)->body) {
            (*routine)->cpu_body = schedule_routine(module->options, *routine, false);
            (*routine)->gpu_body = schedule_routine(module->options, *routine, true);
        }
}
