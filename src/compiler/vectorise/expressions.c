/* expressions.c: evaluates C's expressions in all lanes. What registers cannot do runs one lane after another. */
#include "analysis/analysis.h"
#include "ir/library.h"
#include "ir/private.h"
#include "vectorise/strip.h"

#include <string.h>

static struct expr *operand(const struct expr *expr, int position)
{
    return expr->operands.items[position];
}

static bool is_complex_part(const struct expr *expr)
{
    return expr->kind == EXPR_UNARY && expr->op >= OP_REAL && operand(expr, 0)->type->kind == TYPE_COMPLEX;
}

/* ---- Places ---- */

bool is_addressable(struct expr *place)
{
    switch (place->kind) {
    case EXPR_NAME:
        return place->symbol->kind == SYMBOL_VARIABLE && !place->symbol->is_register;
    case EXPR_INDEX:
        return operand(place, 0)->type->kind == TYPE_POINTER && lane_type(operand(place, 1)->type);
    case EXPR_MEMBER:
        return !place->member->is_bit_field && is_addressable(operand(place, 0));
    case EXPR_UNARY:
        return is_complex_part(place) && is_addressable(operand(place, 0));
    default:
        return place->kind == EXPR_DEREFERENCE || place->kind == EXPR_COMPOUND || place->kind == EXPR_STRING;
    }
}

struct lane_address evaluate_address(struct strip *s, struct expr *place)
{
    if (place->kind == EXPR_DEREFERENCE)
        return evaluate(s, operand(place, 0))->address;
    if (place->kind == EXPR_INDEX) {
        struct lane_address base = evaluate(s, operand(place, 0))->address;
        return address_plus(s, base, evaluate(s, operand(place, 1)), size_of(s, place->type));
    }
    if (place->kind == EXPR_MEMBER || place->kind == EXPR_UNARY) {
        long offset =
            place->kind == EXPR_MEMBER ? place->member->offset : (place->op - OP_REAL) * type_size(place->type);
        return address_offset(s, evaluate_address(s, operand(place, 0)), offset);
    }
    if (place->kind == EXPR_COMPOUND) {
        struct variable *literal = declare_literal(s, place);
        initialise(s, literal, place->initializer);
        return literal->storage;
    }
    const struct variable *variable = place->kind == EXPR_NAME ? find_variable(s, place->symbol) : NULL;
    if (variable && !variable->storage.base)
        refuse(s, place->first, arena_format("it takes the address of '%s'", place->symbol->name));
    if (variable && variable->storage.base)
        return variable->storage;
    return address_of_scalar(s, place->kind == EXPR_STRING ? build_decay(place) : build_address(place));
}

/* A store through a pointer may change a variable that the kernel only refers to. */
static bool is_in_memory(const struct strip *s, const struct symbol *outer)
{
    const struct capture *capture = s->row->kernel ? find_capture(s->row->kernel->captures, outer) : NULL;
    return (capture ? capture->kind == CAPTURE_REFERENCE : outer->has_static_storage) || may_change(s->uses, outer);
}

static const struct value *evaluate_name(struct strip *s, struct expr *name)
{
    struct variable *variable = find_variable(s, name->symbol);
    if (variable)
        return read_variable(s, variable);
    return is_in_memory(s, name->symbol) ? load_value(s, evaluate_address(s, name), name->type)
                                         : uniform_value(s, name);
}

/* ---- Stores ---- */

static const struct value *updated(struct strip *s, enum operator op, const struct value *old,
                                   const struct value *amount)
{
    const struct type *type = old->type->kind == TYPE_POINTER               ? old->type
                              : op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT ? type_promoted(old->type)
                                                                            : amount->type;
    return convert_value(s, binary_value(s, op, type, convert_value(s, old, type), amount), old->type);
}

static const struct value *evaluate_amount(struct strip *s, const struct expr *store)
{
    if (store->kind != EXPR_STEP)
        return evaluate(s, operand(store, 1));
    const struct type *type = store->type->kind == TYPE_POINTER ? INT_TYPE : type_promoted(store->type);
    return uniform_value(s, cast_to(type, word(s->b, 1)));
}

/* An idle lane adds -0, which changes no number. */
static const struct value *add_in_order(struct strip *s, struct expr *sum, enum operator op, const struct value *amount)
{
    struct expr *nothing =
        cast_to(amount->type, build_real(op == OP_ADD ? -0.0L : 0, type_basic(TYPE_DOUBLE), sum->first));
    if (s->region->mask)
        amount = select_value(s, s->region->mask, amount, uniform_value(s, nothing));
    LIST_EACH(part, registers_of(s, amount))
        for (int lane = 0; lane < (*part)->type->length; lane++)
            emit(s->b, new_expression(build_update(op, sum, register_lane(s->b, *part, lane))));
    return amount;
}

static const struct value *evaluate_store(struct strip *s, struct expr *store)
{
    struct expr *place = operand(store, 0);
    const struct value *value = evaluate_amount(s, store), *old = NULL;
    struct variable *variable = place->kind == EXPR_NAME ? find_variable(s, place->symbol) : NULL;
    if (place->kind == EXPR_NAME && symbols_include(s->row->in_order, place->symbol))
        return add_in_order(s, place, store->op, value);
    struct lane_address address = variable ? variable->storage : evaluate_address(s, place);
    if (symbols_include(s->row->in_order, root_variable(place))) {
        update_in_turn(s, address, place->type, store->op, value);
        return value;
    }
    if (store->kind != EXPR_ASSIGN) {
        old = variable ? read_variable(s, variable) : load_value(s, address, place->type);
        value = updated(s, store->op, old, value);
    }
    value = convert_value(s, value, place->type);
    if (variable)
        write_variable(s, variable, value);
    else
        store_value(s, address, value);
    return store->kind == EXPR_STEP && store->is_postfix ? old : value;
}

/* ---- Conditional evaluation ---- */

static const struct value *evaluate_where(struct strip *s, const struct value *mask, struct expr *expr)
{
    enter_region(s, mask, true);
    const struct value *value = evaluate(s, expr);
    leave_region(s);
    return value;
}

static bool is_free_to_evaluate(struct expr *expr)
{
    return !has_side_effects(expr) && is_harmless(new_expression(expr));
}

static const struct value *branch_on_uniform(struct strip *s, struct expr *test, struct expr *sides[2])
{
    const struct type *type = sides[0]->type;
    struct expr *scalar =
        declare(s->b, "chosen", type->kind == TYPE_POINTER ? type_pointer(type_basic(TYPE_VOID)) : type);
    expr_list registers = declare_registers(s, "chosen", type);
    struct stmt *branches[2];
    bool are_uniform = true;
    for (int side = 0; side < 2; side++) {
        open_scope(s->b);
        const struct value *value = evaluate(s, sides[side]);
        if ((are_uniform &= value->shape == UNIFORM))
            emit_assignment(s->b, scalar, scalar_of(s, value));
        assign_registers(s, registers, value);
        branches[side] = close_scope(s->b);
    }
    emit_branch(s->b, test, 0.5, branches[0], branches[1]);
    return are_uniform ? convert_value(s, uniform_value(s, scalar), type) : varying_value(s, type, registers);
}

static const struct value *choose(struct strip *s, const struct value *test, struct expr *then, struct expr *otherwise)
{
    if (test->shape != UNIFORM) {
        const struct value *first = evaluate_where(s, test, then);
        return select_value(s, test, first, evaluate_where(s, mask_not(s, test), otherwise));
    }
    struct expr *scalar = scalar_of(s, test);
    if (scalar->kind == EXPR_INTEGER)
        return evaluate(s, scalar->integer ? then : otherwise);
    if (!is_free_to_evaluate(then) || !is_free_to_evaluate(otherwise))
        return branch_on_uniform(s, scalar, (struct expr *[]){then, otherwise});
    const struct value *first = evaluate(s, then), *second = evaluate(s, otherwise);
    if (first->shape == UNIFORM && second->shape == UNIFORM)
        return uniform_value(
            s, new_node(EXPR_CHOICE, OP_ADD, then->type, EXPRS(scalar, scalar_of(s, first), scalar_of(s, second))));
    const struct value *chosen = select_value(s, test, first, second);
    return chosen->line.first && !chosen->line.condition ? linear_value(chosen->type, chosen->line) : chosen;
}

static const struct value *evaluate_choice(struct strip *s, struct expr *choice)
{
    struct expr *test = operand(choice, 0), *then = operand(choice, 1), *otherwise = operand(choice, 2);
    bool is_ordering = test->kind == EXPR_BINARY && (test->op == OP_LESS || test->op == OP_GREATER) &&
                       type_is_arithmetic(then->type) && !has_side_effects(test);
    for (int side = 0; side < 2 && is_ordering; side++)
        if (expr_equal(operand(test, side), then) && expr_equal(operand(test, !side), otherwise) &&
            operand(test, 0)->type->kind == choice->type->kind) {
            const struct value *first = convert_value(s, evaluate(s, then), choice->type);
            return extreme_value(s, (test->op == OP_GREATER) != side ? OP_MAX : OP_MIN, first,
                                 convert_value(s, evaluate(s, otherwise), choice->type));
        }
    return choose(s, evaluate(s, test), cast_to(choice->type, then), cast_to(choice->type, otherwise));
}

static const struct value *evaluate_logic(struct strip *s, struct expr *logic)
{
    struct expr *right = operand(logic, 1);
    const struct value *left = evaluate(s, operand(logic, 0));
    if (left->shape != UNIFORM)
        return mask_binary(s, logic->op, left,
                           evaluate_where(s, logic->op == OP_AND ? left : mask_not(s, left), right));
    if (is_free_to_evaluate(right))
        return mask_binary(s, logic->op, left, evaluate(s, right));
    struct expr *truth = cast_to(INT_TYPE, cast_to(type_basic(TYPE_BOOL), right));
    struct expr *known = build_integer(logic->op == OP_OR, INT_TYPE, logic->first);
    return logic->op == OP_AND ? choose(s, left, truth, known) : choose(s, left, known, truth);
}

/* ---- Calls ---- */

static const struct value *evaluate_call(struct strip *s, struct expr *call)
{
    struct library_function known;
    bool is_known = library_lookup(called_function(call), &known), are_uniform = true;
    if (is_known && !strcmp(known.name, "expect"))
        return convert_value(s, evaluate(s, operand(call, 1)), call->type);
    const struct value **arguments = arena_allocate(sizeof(struct value *) * (size_t)call->operands.count);
    for (int i = 1; i < call->operands.count; i++) {
        arguments[i - 1] = evaluate(s, operand(call, i));
        are_uniform &= arguments[i - 1]->shape == UNIFORM;
    }
    const struct value *result = is_known && !are_uniform ? call_in_registers(s, call, known.name, arguments) : NULL;
    if (result)
        return result;
    struct turns turns = are_uniform ? (struct turns){0} : begin_turns(s);
    struct expr *scalar = new_node(EXPR_CALL, OP_ADD, call->type, EXPRS(operand(call, 0)));
    for (int i = 1; i < call->operands.count; i++)
        LIST_PUSH(scalar->operands, value_in_turn(s, &turns, arguments[i - 1]));
    if (!is_known)
        forget_memory(s);
    if (!are_uniform)
        return end_turns(s, &turns, scalar);
    return uniform_value(s, is_known ? define(s->b, scalar) : snapshot(s->b, unless_idle(s, scalar, word(s->b, 0))));
}

/* ---- Any expression ---- */

static bool needs_scalar_code(struct expr *expr)
{
    if (expr->kind == EXPR_ADDRESS || is_decay(expr))
        return !is_addressable(operand(expr, 0));
    if (is_memory_place(expr) || is_complex_part(expr) || expr->kind == EXPR_COMPOUND)
        return !is_addressable(expr);
    if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA)
        return false;
    if (expr->kind == EXPR_VERBATIM || (expr->kind == EXPR_UNARY && expr->op >= OP_REAL) ||
        (is_store(expr) && operand(expr, 0)->kind != EXPR_NAME && !is_addressable(operand(expr, 0))))
        return true;
    for (int i = expr->kind == EXPR_CALL; i < expr->operands.count; i++)
        if (!operand(expr, i) || !lane_type(operand(expr, i)->type))
            return true;
    return expr->kind == EXPR_CALL && (!called_function(expr) || !has_only_pure_calls(new_expression(expr)));
}

static const struct value *evaluate_cast(struct strip *s, struct expr *cast)
{
    struct expr *from = operand(cast, 0);
    const struct value *value =
        is_decay(cast) ? pointer_value(type_pointer(from->type->base), evaluate_address(s, from)) : evaluate(s, from);
    if (value->address.interleaved && cast->type->kind == TYPE_POINTER &&
        !type_compatible(value->type->base, cast->type->base))
        note_escape(s, value->address.interleaved);
    return convert_value(s, value, cast->type);
}

static const struct value *evaluate_binary(struct strip *s, struct expr *expr)
{
    if (expr->op == OP_AND || expr->op == OP_OR)
        return evaluate_logic(s, expr);
    if (expr->op == OP_COMMA) {
        evaluate_for_effect(s, operand(expr, 0));
        return evaluate(s, operand(expr, 1));
    }
    const struct value *left = evaluate(s, operand(expr, 0));
    return binary_value(s, expr->op, expr->type, left, evaluate(s, operand(expr, 1)));
}

static const struct value *evaluate_block(struct strip *s, struct expr *expr)
{
    const stmt_list children = expr->block->children;
    struct stmt *last = children.items[children.count - 1];
    if (last->kind != STMT_EXPRESSION || jumps_from(expr->block, STMT_BREAK) ||
        jumps_from(expr->block, STMT_CONTINUE)) {
        refuse(s, expr->first, "it jumps out of a statement expression");
        return uniform_value(s, cast_to(expr->type, word(s->b, 0)));
    }
    for (int i = 0; i < children.count - 1; i++)
        run_stmt(s, children.items[i]);
    return convert_value(s, evaluate(s, build_decay(last->expr)), expr->type);
}

const struct value *evaluate(struct strip *s, struct expr *expr)
{
    if (!lane_type(expr->type))
        return evaluate(s, expr->type->kind == TYPE_ARRAY ? build_decay(expr) : cast_to(type_basic(TYPE_BOOL), expr));
    const struct value *part =
        expr->kind == EXPR_CALL && intrinsic_of(expr) ? evaluate_across_lanes(s, expr) : evaluate_from_complex(s, expr);
    if (part || needs_scalar_code(expr))
        return part ? part : run_in_turn(s, NULL, expr);
    if (is_store(expr))
        return evaluate_store(s, expr);
    switch (expr->kind) {
    case EXPR_INTEGER:
    case EXPR_REAL:
        return uniform_value(s, expr);
    case EXPR_NAME:
        return evaluate_name(s, expr);
    case EXPR_CAST:
        return evaluate_cast(s, expr);
    case EXPR_BINARY:
        return evaluate_binary(s, expr);
    case EXPR_CHOICE:
        return evaluate_choice(s, expr);
    case EXPR_ADDRESS:
        return pointer_value(expr->type, evaluate_address(s, operand(expr, 0)));
    case EXPR_CALL:
        return evaluate_call(s, expr);
    case EXPR_SIZEOF:
        return uniform_value(s, size_of(s, expr->measured));
    case EXPR_BLOCK:
        return evaluate_block(s, expr);
    default:
        if (expr->kind == EXPR_UNARY && !is_complex_part(expr))
            return unary_value(s, expr->op, expr->type, evaluate(s, operand(expr, 0)));
        return load_value(s, evaluate_address(s, expr), expr->type);
    }
}

/* One that prefetch.c has made. The first lane's serves all. */
static bool is_prefetch(const struct expr *expr)
{
    const char *spelling = called_function(expr) ? facts_of(called_function(expr))->spelling : NULL;
    return spelling && !strcmp(spelling, "__builtin_prefetch");
}

void evaluate_for_effect(struct strip *s, struct expr *expr)
{
    if (!has_side_effects(expr))
        return;
    if (expr->kind == EXPR_CAST || (expr->kind == EXPR_BINARY && expr->op == OP_COMMA)) {
        LIST_EACH(part, expr->operands)
            evaluate_for_effect(s, *part);
    } else if (expr->kind == EXPR_BLOCK) {
        run_stmt(s, expr->block);
    } else if (is_prefetch(expr)) {
        struct expr *first = address_start(s, evaluate(s, operand(expr, 1))->address, 0);
        emit(s->b, new_expression(new_node(EXPR_CALL, OP_ADD, expr->type, EXPRS(operand(expr, 0), first))));
    } else if (lane_type(expr->type)) {
        evaluate(s, expr);
    } else if (is_complex_in_lanes(expr)) {
        evaluate_complex(s, expr);
    } else if (expr->kind == EXPR_ASSIGN && can_copy(expr->type) && is_addressable(operand(expr, 0)) &&
               is_addressable(operand(expr, 1))) {
        struct lane_address from = evaluate_address(s, operand(expr, 1));
        copy_aggregate(s, evaluate_address(s, operand(expr, 0)), from, expr->type);
    } else {
        run_in_turn(s, new_expression(expr), NULL);
    }
}
