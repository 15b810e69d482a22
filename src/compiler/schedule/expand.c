/* expand.c: privatisation for threads. Each construct's private items become variables, with the statements that fill
 * and combine them, and each parallel loop becomes this thread's share of it.
 *
 *     loop thread reduce +(sum) (i = 0; < n) { sum += a[i]; }
 * becomes
 *     fork { own = 0; for (i in this thread's share) own += a[i]; combine { sum += own; } }
 */
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/walk.h"

struct expander {
    struct scheduler *scheduler;
    range_runner *deal;
    struct stmt *thread_scope; /* variables declared in it belong to one thread */
    bool is_alone;             /* in a fork that has only one thread */
};

static struct stmt *combination(const struct expander *e, const struct private_item *item, struct private_copy copy)
{
    const struct type *element = innermost_element(copy.copy->type);
    const struct token *at = copy.copy->first;
    bool is_number = !item->declared && (type_is_integer(element) || type_is_floating(element));
    /* A GPU's threads are too many to take turns at a whole array, so each element gets a tree. */
    if (e->scheduler->for_gpu && is_number && copy.copy->type->kind == TYPE_ARRAY) {
        struct symbol *index = new_variable("element", LONG_TYPE, at);
        struct private_copy part = {build_index(clone_expr(copy.original), use(index)),
                                    build_index(clone_expr(copy.copy), use(index)), copy.storage};
        return new_counted_loop(index, build_long(0, at), build_length(copy.copy->type, at), NULL,
                                combination(e, item, part));
    }
    struct stmt *merge = reduction_merge(item, copy.original, copy.copy);
    struct stmt *combine = new_construct(CONSTRUCT_COMBINE, merge, merge->first);
    combine->construct->op = item->op;
    if (is_number && copy.copy->type->kind != TYPE_ARRAY)
        combine->construct->operands = EXPRS(clone_expr(copy.original), clone_expr(copy.copy));
    return combine;
}

struct copies {
    struct stmt *prologue, *epilogue;
    struct iteration iteration;
};

static void add_to(struct stmt **block, struct stmt *stmt)
{
    if (!*block)
        *block = new_stmt(STMT_BLOCK, stmt->first);
    append(*block, stmt);
}

static struct copies make_copies(const struct expander *e, struct stmt *stmt, bool among_threads)
{
    const struct token *at = stmt->first;
    struct copies copies = {
        new_stmt(STMT_BLOCK, at), new_stmt(STMT_BLOCK, at), {.number = new_variable("iteration", LONG_TYPE, at)}};
    struct iteration *iteration = &copies.iteration;
    bool reads_and_writes = false;
    /* Tasks may use a thread's copies until a barrier has completed them. */
    if (among_threads && stmt->construct->privates.count && holds_construct(stmt->body, 1U << CONSTRUCT_TASK))
        append(copies.epilogue, new_construct(CONSTRUCT_BARRIER, NULL, at));
    LIST_EACH(item, stmt->construct->privates) {
        struct private_copy copy = private_create(item->item, copies.prologue, stmt->body);
        if (item->flags & PRIVATE_REDUCTION) {
            append(copies.prologue, reduction_start(item, copy.copy, copy.original));
            append(copies.epilogue,
                   among_threads ? combination(e, item, copy) : reduction_merge(item, copy.original, copy.copy));
            struct private_item own = *item;
            own.item = copy.copy;
            LIST_PUSH(iteration->reductions, own);
        } else if (item->linear_step) {
            struct expr *start = use(append_variable(copies.prologue, "start", clone_expr(copy.original)));
            struct expr *offset = fold(OP_MULTIPLY, use(iteration->number), item->linear_step);
            add_to(&iteration->start,
                   new_expression(build_assign(clone_expr(copy.copy), build_binary(OP_ADD, start, offset))));
        } else if (item->flags & PRIVATE_FIRST) {
            append(copies.prologue, copy_statement(copy.copy, copy.original));
        }
        if (item->flags & PRIVATE_LAST)
            add_to(&iteration->last, copy_statement(copy.original, copy.copy));
        reads_and_writes |= (item->flags & PRIVATE_FIRST) && (item->flags & PRIVATE_LAST);
    }
    if (reads_and_writes && among_threads)
        append(copies.prologue, new_construct(CONSTRUCT_BARRIER, NULL, at));
    stmt->construct->privates = (private_list){0};
    return copies;
}

static struct stmt *enclosed(struct copies copies, struct stmt *body)
{
    append(copies.prologue, body);
    LIST_EACH(stmt, copies.epilogue->children)
        append(copies.prologue, *stmt);
    return copies.prologue;
}

static void expand(struct stmt *stmt, void *context);

static void expand_loop(struct expander *e, struct stmt *stmt)
{
    struct construct *loop = stmt->construct;
    bool among_threads = (loop->levels & LEVEL_THREAD) && (loop->forks || !e->is_alone);
    struct copies copies = make_copies(e, stmt, among_threads);
    struct expander inner = *e;
    inner.thread_scope = loop->forks ? stmt : e->thread_scope;
    expand(stmt->body, &inner);
    struct stmt *result = enclosed(copies, iterate(e->scheduler, stmt, copies.iteration, e->deal));
    if (loop->waits && among_threads)
        append(result, new_construct(CONSTRUCT_BARRIER, NULL, stmt->last));
    if (loop->gpu_obstacle) {
        result = new_hint(NULL, result, stmt->first);
        result->construct->gpu_obstacle = loop->gpu_obstacle;
    }
    if (loop->forks) {
        result = new_construct(CONSTRUCT_FORK, result, stmt->first);
        result->construct->value = loop->value;
        result->construct->forks = true;
        result->construct->levels = LEVEL_THREAD; /* it holds one loop, so its callees have no barrier */
    }
    *stmt = *result;
}

/* OpenMP 5.2, 5.1.1: a task copies what is private where it is created. */
static void expand_task(struct expander *e, struct stmt *stmt)
{
    struct construct *task = stmt->construct;
    usage outside = usage_of(e->thread_scope);
    LIST_EACH(used, usage_of(stmt->body)) {
        struct symbol *variable = used->symbol;
        bool is_private =
            usage_find(outside, variable).is_declared || (variable->is_parameter && !e->scheduler->kernel);
        if (is_private && !used->is_declared && !task->shares_all && !variable->has_static_storage &&
            !facts_of(variable)->is_extent && !symbols_include(task->shared, variable) &&
            !find_private(task->privates, variable))
            LIST_PUSH(task->privates, (struct private_item){.item = use(variable), .flags = PRIVATE_FIRST});
    }
    struct copies copies = make_copies(e, stmt, false);
    LIST_EACH(declaration, copies.prologue->children)
        if ((*declaration)->kind == STMT_DECLARATION)
            LIST_PUSH(task->operands, use((*declaration)->symbol));
    struct expander inner = *e;
    inner.thread_scope = new_stmt(STMT_BLOCK, stmt->first);
    append(inner.thread_scope, clone_stmt(copies.prologue));
    append(inner.thread_scope, stmt->body);
    expand(stmt->body, &inner);
    *stmt = *enclosed(copies, moved(stmt));
}

static void expand(struct stmt *stmt, void *context)
{
    struct expander e = *(struct expander *)context;
    if (is_construct(stmt, CONSTRUCT_LOOP)) {
        expand_loop(&e, stmt);
    } else if (is_construct(stmt, CONSTRUCT_TASK)) {
        expand_task(&e, stmt);
    } else if (is_construct(stmt, CONSTRUCT_SCOPE)) {
        struct copies copies = make_copies(&e, stmt, !e.is_alone);
        *stmt = *enclosed(copies, stmt->body);
        each_substatement(stmt, expand, &e);
    } else if (is_construct(stmt, CONSTRUCT_FORK)) {
        e.is_alone = !stmt->construct->forks;
        struct copies copies = make_copies(&e, stmt, !e.is_alone);
        e.thread_scope = stmt->body = enclosed(copies, stmt->body);
        expand(stmt->body, &e);
    } else if (is_construct(stmt, CONSTRUCT_BARRIER) && e.is_alone) {
        *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    } else {
        each_substatement(stmt, expand, &e);
    }
}

void expand_constructs(struct scheduler *scheduler, range_runner *deal)
{
    struct stmt *finish = scheduler->kernel ? scheduler->form->finish : NULL;
    expand(scheduler->root, &(struct expander){scheduler, deal, scheduler->root, scheduler->kernel != NULL});
    if (finish)
        expand(finish, &(struct expander){scheduler, deal, finish, true});
}
