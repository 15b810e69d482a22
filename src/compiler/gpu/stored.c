/* stored.c: lets variants see through structs and globals. A kernel loads their pointers and sizes on entry, as its
 * parameters. This tells the runtime where each pointer is stored, so that it can test what was attached there:
 *
 *     grid = p->grid;  u = grid->u;    gives    grid at p + 8;  u at grid + 16
 */
#include "analysis/effects.h"
#include "analysis/launch.h"
#include "gpu/variants.h"
#include "ir/private.h"
#include "ir/tree.h"

static struct expr *parameter_value(const struct kernel *kernel, const struct symbol *variable)
{
    LIST_EACH(parameter, kernel->parameters)
        if ((*parameter)->symbol == variable)
            return (*parameter)->initializer->value;
    return NULL;
}

static bool is_reference(const struct kernel *kernel, const struct symbol *variable)
{
    const struct capture *capture = find_capture(kernel->captures, variable);
    return capture && capture->kind == CAPTURE_REFERENCE;
}

/* The variable that holds the place or points to it, with only constant steps between; else null. */
static struct symbol *holder_at(struct expr *place, long *offset, bool *is_followed)
{
    long index = 0;
    if (place->kind == EXPR_MEMBER) {
        *offset += place->member->offset;
        return holder_at(place->operands.items[0], offset, is_followed);
    }
    if (place->kind == EXPR_NAME)
        return place->symbol;
    if (place->kind != EXPR_DEREFERENCE &&
        (place->kind != EXPR_INDEX || !constant_integer(place->operands.items[1], &index) || !type_size(place->type)))
        return NULL;
    struct expr *base = place->operands.items[0];
    *offset += index * type_size(place->type);
    if (is_decay(base))
        return holder_at(base->operands.items[0], offset, is_followed);
    *is_followed = true;
    return named_variable(base);
}

/* A parameter that an empty loop would not have loaded is zero then. */
static struct expr *load_in(struct expr *value)
{
    value = without_conversions(value);
    return value->kind == EXPR_CHOICE ? without_conversions(value->operands.items[1]) : value;
}

static bool add_stored(const struct kernel *kernel, const struct stmt *parameter, stored_list *stored)
{
    struct stored_pointer pointer = {.variable = parameter->symbol};
    bool is_followed = false;
    pointer.holder = holder_at(load_in(parameter->initializer->value), &pointer.offset, &is_followed);
    const struct capture *capture = pointer.holder ? find_capture(kernel->captures, pointer.holder) : NULL;
    bool is_known = capture && capture->kind == (is_followed ? CAPTURE_POINTER : CAPTURE_REFERENCE);
    LIST_EACH(earlier, *stored)
        is_known |= is_followed && earlier->variable == pointer.holder;
    LIST_PUSH(*stored, pointer);
    return is_known;
}

static void load_global_pointers(struct scheduler *scheduler)
{
    struct kernel *kernel = scheduler->kernel;
    LIST_EACH(used, usage_of(scheduler->body)) {
        struct symbol *global = used->symbol;
        if (global->type->kind != TYPE_POINTER || !global->has_static_storage || !is_reference(kernel, global) ||
            used->is_written || used->escapes || !is_quiet(use(global)) || type_is_variably_modified(global->type) ||
            find_private(kernel->privates, global) || find_private(scheduler->whole->privates, global))
            continue;
        struct symbol *value = new_variable(global->name, global->type, global->token);
        rename_variable(scheduler->body, global, value);
        LIST_PUSH(kernel->parameters, new_declaration(value, use(global)));
    }
}

struct search {
    const struct kernel *kernel;
    bool loads;
};

static bool find_pointer_load(struct expr *expr, void *context)
{
    struct search *search = context;
    bool is_in_memory =
        expr->kind == EXPR_NAME && expr->type->kind == TYPE_POINTER &&
        (find_capture(search->kernel->captures, expr->symbol) ? is_reference(search->kernel, expr->symbol)
                                                              : expr->symbol->has_static_storage);
    search->loads |= is_in_memory || loads_pointer(expr);
    return true;
}

bool find_stored_pointers(struct scheduler *scheduler, stored_list *out)
{
    const struct kernel *kernel = scheduler->kernel;
    struct search search = {.kernel = kernel};
    stored_list stored = {0};
    load_global_pointers(scheduler);
    visit_stmt(scheduler->body, &(struct visitor){.expr = find_pointer_load, .context = &search});
    LIST_EACH(parameter, kernel->parameters)
        if ((*parameter)->symbol->type->kind == TYPE_POINTER)
            search.loads |= !add_stored(kernel, *parameter, &stored);
        else
            visit_stmt(*parameter, &(struct visitor){.expr = find_pointer_load, .context = &search});
    if (!search.loads)
        *out = stored;
    return !search.loads;
}

/* ---- Sizes ---- */

struct estimator {
    const struct kernel *kernel;
    bool has_failed;
};

/* A pointer that no clause maps may be a device address, so the launch tests it before it follows it. */
static bool host_can_read(const struct kernel *kernel, struct expr *place)
{
    bool is_followed = false;
    const struct symbol *holder = holder_at(place, &(long){0}, &is_followed);
    const struct capture *capture = holder ? find_capture(kernel->captures, holder) : NULL;
    return capture && !facts_of(capture->symbol)->is_device_pointer && place->type->kind != TYPE_POINTER &&
           (!is_followed || (capture->kind == CAPTURE_POINTER && capture->rule != FERRY_ADDRESS_DEVICE &&
                             capture->rule != FERRY_ADDRESS_SNAPSHOT));
}

static bool estimate(struct expr *expr, void *context)
{
    struct estimator *e = context;
    struct expr *value = expr->kind == EXPR_NAME ? parameter_value(e->kernel, expr->symbol) : NULL;
    if (value) {
        overwrite(expr, clone_expr(value));
        return estimate(expr, e);
    }
    bool is_place = expr->kind == EXPR_NAME || is_memory_place(expr);
    e->has_failed |= is_place ? !host_can_read(e->kernel, expr) : expr->kind == EXPR_CALL;
    return !is_place;
}

struct expr *host_estimate(const struct kernel *kernel, const struct expr *value)
{
    struct estimator e = {.kernel = kernel};
    struct expr *copy = clone_expr(value);
    visit_expr(copy, &(struct visitor){.expr = estimate, .context = &e});
    return e.has_failed ? NULL : value_or_zero(copy);
}
