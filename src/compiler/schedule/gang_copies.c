/* gang_copies.c: privatisation for gangs, and the two-stage reduction among them.
 *
 *     loop gang reduce +(sum) { sum += a[i]; }
 * becomes
 *     own = 0; loop gang { own += a[i]; } partial = own;
 * and a finish, which runs once after all gangs:
 *     for (gang) sum += that gang's partial;
 *
 * The partial results live in the gangs' scratch. Combining them in gang order makes the result repeat from run to
 * run. */
#include "ir/private.h"
#include "ir/tree.h"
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

/* In OpenCL, a parameter is not in the memory that pointers reach. */
static void copy_escaping_parameters(struct assembly *a, struct stmt *body, const struct function *function)
{
    LIST_EACH(parameter, function->parameters)
        if (usage_find(a->declared, *parameter).escapes)
            copy_for_gang(a, use(*parameter), body);
}

static void copy_kernels_items(struct assembly *a, struct stmt *body, const struct kernel *kernel)
{
    visit_stmt(body, &(struct visitor){.stmt = lift_gang_reductions, .context = a});
    LIST_EACH(item, kernel->privates)
        if (item->flags & PRIVATE_REDUCTION)
            reduce_among_gangs(a, *item, body);
        else
            copy_for_gang(a, item->item, body);
    if (a->scheduler->for_gpu)
        copy_changed_arguments(a, body, kernel->captures);
}

void make_gang_copies(struct scheduler *scheduler)
{
    struct stmt *body = scheduler->body;
    const struct token *at = body->first;
    struct assembly a = {.scheduler = scheduler,
                         .declared = usage_of(body),
                         .declarations = new_stmt(STMT_BLOCK, at),
                         .starts = new_stmt(STMT_BLOCK, at),
                         .ends = new_stmt(STMT_BLOCK, at),
                         .finish = new_stmt(STMT_BLOCK, at)};
    if (scheduler->kernel)
        copy_kernels_items(&a, body, scheduler->kernel);
    else if (scheduler->for_gpu)
        copy_escaping_parameters(&a, body, scheduler->routine->symbol->function);
    surround_body(scheduler, a.declarations, NULL);
    surround_body(scheduler, a.starts, a.ends);
    if (!a.finish->children.count)
        return;
    scheduler->form->finish = clone_stmt(a.declarations);
    struct stmt *parts[] = {scheduler->finish_start, a.finish, scheduler->finish_end};
    for (int i = 0; i < COUNT_OF(parts); i++)
        for (int j = 0; parts[i] && j < parts[i]->children.count; j++)
            append(scheduler->form->finish, parts[i]->children.items[j]);
    if (scheduler->for_gpu)
        scheduler->flags |= FERRY_KERNEL_FINISH | (a.finish_is_long ? 0 : FERRY_KERNEL_SELF_FINISH);
}
