/* arithmetic.c: gives the operators that C leaves undefined for some operands the results that a GPU gives.
 *
 *     out[i] = (int)x[i] / n + (i >> 2);
 * becomes
 *     out[i] = ferry_quotient__int(ferry_float_to__int(x[i]), n) + (i >> 2);
 *
 * ferry_cuda_arithmetic.h defines those functions, which are then inlined. An operator whose operand is plainly in
 * range stays. */
#include "c/parse.h"
#include "c/typing.h"
#include "dialects/cuda/kernel.h"
#include "ir/library.h"
#include "normalise/inline.h"

#include <string.h>

struct rewrite {
    struct module *module;
    const struct grid *grid; /* or null */
    struct stmt *declarations;
    bool has_changed;
};

/* A conversion to a narrower type goes through 32 bits. */
static const char *version_suffix(const struct type *integer)
{
    if (type_size(integer) == sizeof(long))
        return type_is_signed(integer) ? "long" : "ulong";
    return type_is_signed(integer) ? "int" : "uint";
}

static bool is_machine_integer(const struct type *type)
{
    return type_is_integer(type) && type->kind != TYPE_BOOL && type_size(type) <= (long)sizeof(long);
}

static bool needs_saturation(const struct type *from, const struct type *to)
{
    return (from->kind == TYPE_FLOAT || from->kind == TYPE_DOUBLE) && is_machine_integer(to);
}

static bool is_constant_within(struct expr *value, long least, long most)
{
    long number = 0;
    return constant_integer_leniently(value, &number) && number >= least && number <= most;
}

/* Whether the amount of a shift is a constant, or is masked, so as to stay below the width. */
static bool is_below(struct expr *amount, long width)
{
    struct expr *inner = without_conversions(amount);
    if (inner->kind == EXPR_BINARY && inner->op == OP_BIT_AND)
        return is_below(inner->operands.items[0], width) || is_below(inner->operands.items[1], width);
    if (inner->kind == EXPR_BINARY && inner->op == OP_REMAINDER && !type_is_signed(inner->type))
        return is_constant_within(inner->operands.items[1], 1, width);
    return is_constant_within(amount, 0, width - 1);
}

static bool is_launch_extent(const struct rewrite *r, struct expr *value)
{
    for (int i = 0; r->grid && i < FERRY_FIRST_BLOCK; i++)
        if (named_variable(value) == r->grid->kernel.captures.items[i].symbol)
            return true;
    return false;
}

/* The function that must stand in for this operator on operands of this type, or null. */
static const char *function_for(const struct rewrite *r, enum operator op, const struct type *type, struct expr *right)
{
    long number = 0;
    if (!is_machine_integer(type))
        return NULL;
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
        return is_below(right, 8 * type_size(type)) ? NULL : op == OP_SHIFT_LEFT ? "shift_left" : "shift_right";
    if ((op != OP_DIVIDE && op != OP_REMAINDER) || is_launch_extent(r, right) ||
        (constant_integer_leniently(right, &number) && number != 0 && number != -1))
        return NULL;
    return op == OP_DIVIDE ? "quotient" : "remainder";
}

static void replace_by_call(struct rewrite *r, struct expr *expr, const char *name)
{
    struct expr *call = call_of_header_function(
        r->module, arena_format("ferry_%s__%s", name, version_suffix(expr->type)), expr->operands, expr->first);
    *expr = *build_conversion(call, expr->type);
    r->has_changed = true;
}

/* `target op= value` becomes `target = target op value`, through a pointer if finding the target has an effect. */
static void spell_out_update(const struct rewrite *r, struct expr *update)
{
    struct expr *target = update->operands.items[0], *finding = NULL;
    struct expr *object = target->kind == EXPR_MEMBER ? target->operands.items[0] : target;
    if (has_side_effects(object)) {
        struct symbol *pointer = new_variable("target", type_pointer(object->type), target->first);
        append(r->declarations, new_declaration(pointer, NULL));
        finding = build_assign(use(pointer), build_address(clone_expr(object)));
        *object = *build_dereference(use(pointer));
    }
    struct expr *store = build_assign(target, build_binary(update->op, clone_expr(target), update->operands.items[1]));
    *update = *(finding ? build_binary(OP_COMMA, finding, store) : store);
}

/* lrint and its kin round, and then convert. Null for any other call. */
static struct expr *rounded_value(const struct expr *call)
{
    struct library_function known;
    if (!called_function(call) || !library_lookup(called_function(call), &known) || !is_machine_integer(call->type))
        return NULL;
    const char *rounding = known.name + strspn(known.name, "l");
    bool rounds = !strncmp(rounding, "rint", strlen("rint")) || !strncmp(rounding, "round", strlen("round"));
    return rounds ? build_builtin_call(rounding, EXPRS(call->operands.items[1])) : NULL;
}

static bool rewrite_operator(struct expr *expr, void *context)
{
    struct rewrite *r = context;
    if (rounded_value(expr))
        *expr = *build_conversion(rounded_value(expr), expr->type);
    struct expr **operands = expr->operands.items;
    if (expr->kind == EXPR_UPDATE) {
        bool is_shift = expr->op == OP_SHIFT_LEFT || expr->op == OP_SHIFT_RIGHT;
        if (needs_saturation(operands[1]->type, expr->type) ||
            function_for(r, expr->op, is_shift ? type_promoted(expr->type) : operands[1]->type, operands[1]))
            spell_out_update(r, expr);
    } else if (expr->kind == EXPR_BINARY && function_for(r, expr->op, expr->type, operands[1])) {
        replace_by_call(r, expr, function_for(r, expr->op, expr->type, operands[1]));
    } else if (expr->kind == EXPR_CAST && needs_saturation(operands[0]->type, expr->type)) {
        replace_by_call(r, expr, arena_format("%s_to", type_basic_spelling(operands[0]->type->kind)));
    }
    return true;
}

static const struct stmt *body_of(struct symbol *callee, void *module)
{
    bool is_operator = is_header_function(callee) && strstr(callee->token->file->name, "arithmetic");
    return is_operator ? parse_function_body(((struct module *)module)->unit, callee->function) : NULL;
}

static enum call_fate choose_fate(const struct call_site *site, void *module)
{
    return body_of(site->callee, module) ? CALL_INLINED : CALL_STAYS;
}

static void keep_copy(struct stmt *copy, const struct call_site *site, void *module)
{
    (void)copy;
    (void)site;
    (void)module;
}

static void rewrite_operators(struct module *module, const struct grid *grid, struct stmt *body)
{
    struct rewrite r = {module, grid, new_stmt(STMT_BLOCK, body->first), false};
    visit_stmt(body, &(struct visitor){.expr = rewrite_operator, .context = &r});
    if (r.declarations->children.count) {
        append(r.declarations, moved(body));
        *body = *r.declarations;
    }
    if (r.has_changed)
        inline_calls(body, &(struct inlining){choose_fate, body_of, keep_copy, module, false});
}

void follow_gpu_arithmetic(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        rewrite_operators(module, *grid, (*grid)->codes[GRID_ON_OPENCL].body);
        rewrite_operators(module, *grid, (*grid)->codes[GRID_ON_CPU].body);
    }
    LIST_EACH(routine, module->routines)
        if ((*routine)->body && ((*routine)->symbol->spaces & FOR_DEVICE))
            rewrite_operators(module, NULL, (*routine)->body);
}
