/* split.c: one thread begins an offloaded region, and as one kernel it would have only one gang's threads for its
 * parallel loops. Where the host can run the code around them, the region is marked splittable, and each loop gets a
 * kernel that fills the device. */
#include "analysis/analysis.h"
#include "c/diagnostic.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "plan/plan.h"

struct splitter {
    const struct region *region;
    usage uses;
    symbol_list pointers; /* whose values the host will hand to each kernel */
    bool has_wide_loop, is_unsafe;
};

static bool has_loop(struct stmt *stmt)
{
    return holds_construct(stmt, 1U << CONSTRUCT_LOOP);
}

static bool is_shared_loop(struct stmt *stmt)
{
    stmt = sole_statement(stmt);
    return is_construct(stmt, CONSTRUCT_LOOP) && (stmt->construct->levels & LEVEL_THREAD) && !stmt->construct->forks &&
           !stmt->construct->is_ordered && !observes_threads(stmt->body);
}

static bool only_reduces(const struct construct *fork)
{
    LIST_EACH(item, fork->privates)
        if (!(item->flags & PRIVATE_REDUCTION))
            return false;
    return true;
}

static void make_forking(struct stmt *loop, const struct construct *fork)
{
    loop->construct->forks = true;
    loop->construct->waits = false;
    loop->construct->value = clone_expr(fork->value);
    LIST_EACH(item, clone_privates(fork->privates))
        LIST_PUSH(loop->construct->privates, *item);
}

typedef bool declaration_test(const struct splitter *s, const struct stmt *declaration);

/* If `body` is declarations that pass the test and then one loop, gives that loop with each iteration declaring them.
 */
static struct stmt *with_declarations_inside(const struct splitter *s, struct stmt *body, declaration_test *may_move)
{
    body = sole_statement(body);
    if (body->kind != STMT_BLOCK || body->children.count < 2)
        return body;
    int last = body->children.count - 1;
    struct stmt *loop = with_declarations_inside(s, body->children.items[last], may_move);
    if (!is_construct(loop, CONSTRUCT_LOOP))
        return body;
    struct stmt header = {.kind = STMT_CONSTRUCT, .construct = loop->construct},
                *inner = new_stmt(STMT_BLOCK, loop->first);
    for (int i = 0; i < last; i++) {
        struct stmt *part = body->children.items[i];
        if (part->kind != STMT_DECLARATION || part->symbol->has_static_storage || !may_move(s, part) ||
            stmt_mentions(&header, part->symbol))
            return body;
        append(inner, part);
    }
    append(inner, loop->body);
    loop = moved(loop);
    loop->body = inner;
    return loop;
}

/* What each thread has for the sake of one shared loop may as well be each iteration's. */
static bool is_scratch(const struct splitter *s, const struct stmt *declaration)
{
    (void)s;
    return !declaration->initializer;
}

/* A fork that holds nothing but shared loops is a row of loops that each fork. */
static bool fuse_fork(struct stmt *stmt, void *context)
{
    if (!is_construct(stmt, CONSTRUCT_FORK))
        return stmt->kind != STMT_CONSTRUCT;
    const struct construct *fork = stmt->construct;
    struct stmt *body = with_declarations_inside(context, stmt->body, is_scratch);
    stmt_list parts = body->kind == STMT_BLOCK ? body->children : (stmt_list){&body, 1, 1};
    if ((fork->privates.count && (parts.count > 1 || !only_reduces(fork))) ||
        (fork->value && has_side_effects(fork->value)))
        return false;
    LIST_EACH(part, parts)
        if (!is_shared_loop(*part) || (fork->privates.count && sole_statement(*part)->construct->privates.count))
            return false;
    LIST_EACH(part, parts)
        make_forking(sole_statement(*part), fork);
    *stmt = *body;
    return false;
}

/* Whether the value is made of the region's arguments, and so is the same all through it. */
static bool is_fixed(const struct splitter *s, struct expr *value)
{
    usage needed = {0};
    usage_add_expr(&needed, value);
    LIST_EACH(used, needed) {
        const struct capture *capture = find_capture(s->region->captures, used->symbol);
        if (!capture || capture->kind == CAPTURE_REFERENCE)
            return false;
    }
    return is_invariant(value, s->uses);
}

/* Such as a parameter that is a variable-length array, and its extents, which the host could not declare. */
static bool is_fixed_view(const struct splitter *s, const struct stmt *declaration)
{
    struct expr *value = declaration->initializer ? declaration->initializer->value : NULL;
    if (!value || may_change(s->uses, declaration->symbol))
        return false;
    struct symbol *array = named_variable(value);
    return is_fixed(s, value) ||
           (array && array->type->kind == TYPE_ARRAY && declaration->symbol->type->kind == TYPE_POINTER);
}

static void check_device_part(struct splitter *s, usage uses)
{
    LIST_EACH(pointer, s->pointers)
        s->is_unsafe |= may_change(uses, *pointer);
}

static void check_header(struct splitter *s, struct expr *part)
{
    usage uses = {0};
    usage_add_expr(&uses, part);
    check_device_part(s, uses);
}

static bool steers_loops(struct stmt *stmt)
{
    return has_loop(stmt) || jumps_from(stmt, STMT_BREAK) || jumps_from(stmt, STMT_CONTINUE);
}

static void check_stmt(struct stmt *stmt, void *context)
{
    struct splitter *s = context;
    struct expr *store = stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN ? stmt->expr : NULL;
    if (store && symbols_include(s->pointers, named_variable(store->operands.items[0]))) {
        check_header(s, store->operands.items[1]);
    } else if (stmt->kind == STMT_DECLARATION && stmt->symbol->type->kind == TYPE_POINTER) {
        LIST_PUSH(s->pointers, stmt->symbol);
        check_header(s, stmt->initializer ? stmt->initializer->value : NULL);
    } else if (stmt->kind == STMT_BLOCK || (stmt->kind != STMT_CONSTRUCT && steers_loops(stmt))) {
        check_header(s, stmt->expr);
        check_header(s, stmt->step);
        LIST_EACH(start, stmt->children)
            if (stmt->kind == STMT_FOR && (*start)->kind == STMT_DECLARATION && (*start)->initializer)
                check_header(s, (*start)->initializer->value);
        each_substatement(stmt, check_stmt, s);
    } else {
        s->has_wide_loop |= is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->forks;
        check_device_part(s, usage_of(stmt));
    }
}

/* A hint outside any loop, such as omp_set_num_threads, speaks to the rest of its kernel. */
static bool find_hint(struct stmt *stmt, void *context)
{
    ((struct splitter *)context)->is_unsafe |=
        is_construct(stmt, CONSTRUCT_HINT) || is_construct(stmt, CONSTRUCT_TASK_WAIT) ||
        is_construct(stmt, CONSTRUCT_TASK_GROUP) || is_construct(stmt, CONSTRUCT_ORDERED);
    return !is_construct(stmt, CONSTRUCT_LOOP) && !is_construct(stmt, CONSTRUCT_FORK);
}

/* One thread's loop is not worth a launch for each of its starts. */
static bool keep_narrow_loop_inside(struct stmt *stmt, void *context)
{
    (void)context;
    if (is_construct(stmt, CONSTRUCT_LOOP) && !stmt->construct->forks)
        make_sequential(stmt);
    return stmt->kind != STMT_CONSTRUCT;
}

static void split_region(const struct module *module, const struct action *action)
{
    struct region *region = action->region;
    struct splitter s = {.region = region};
    visit_stmt(region->body, &(struct visitor){.stmt = fuse_fork});
    s.uses = usage_of(region->body);
    region->body = with_declarations_inside(&s, region->body, is_fixed_view);
    if (region->body->kind == STMT_CONSTRUCT)
        return;
    LIST_EACH(capture, region->captures)
        if (capture->kind == CAPTURE_POINTER)
            LIST_PUSH(s.pointers, capture->symbol);
    check_stmt(region->body, &s);
    visit_stmt(region->body, &(struct visitor){.stmt = find_hint, .context = &s});
    region->is_splittable = s.has_wide_loop && !s.is_unsafe && is_plannable(region->body);
    if (region->is_splittable)
        visit_stmt(region->body, &(struct visitor){.stmt = keep_narrow_loop_inside});
    else if (s.has_wide_loop && module->options->info)
        note_at(action->first, "one gang runs this region, because the host cannot run the code around its loops");
}

/* OpenMP's, since OpenACC's loops infer reductions. */
static bool is_parallel_for(const struct stmt *stmt)
{
    return is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->forks && !stmt->construct->infers_reductions;
}

static bool note_fork(struct stmt *stmt, void *routine)
{
    ((struct routine *)routine)->forks |= is_parallel_for(stmt) || is_construct(stmt, CONSTRUCT_FORK);
    return true;
}

/* Where a call is not inlined, only a fork gives the callee threads of a CPU. */
static bool fork_around_loop(struct stmt *stmt, void *context)
{
    (void)context;
    if (is_parallel_for(stmt)) {
        struct stmt *loop = moved(stmt);
        *stmt = *new_construct(CONSTRUCT_FORK, loop, loop->first);
        stmt->construct->value = loop->construct->value;
        loop->construct->value = NULL;
        loop->construct->forks = false;
    }
    return stmt->kind != STMT_CONSTRUCT;
}

void split_requests(struct module *module)
{
    LIST_EACH(routine, module->routines) {
        visit_stmt((*routine)->body, &(struct visitor){.stmt = note_fork, .context = *routine});
        if (facts_of((*routine)->symbol)->is_offloaded)
            visit_stmt((*routine)->body, &(struct visitor){.stmt = fork_around_loop});
    }
    LIST_EACH(action, module->regions)
        if ((*action)->request)
            split_region(module, *action);
}
